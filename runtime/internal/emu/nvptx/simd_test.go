package nvptx

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// A whole warp takes the vector instructions, and two halves the portable code.
func TestVectorInstructionsMatchPortableCode(t *testing.T) {
	if !emu.HasAVX2() {
		testtool.Skip(t, testtool.Machine, "the host lacks AVX2")
	}
	wideLanes.Store(warpSize)
	type operation struct {
		laneFunc
		result ptx.Type
	}
	var operations []operation
	include := func(result ptx.Type, functions ...laneFunc) {
		for _, f := range functions {
			operations = append(operations, operation{f, result})
		}
	}
	include(ptx.B64, add, subtract, and, or, xor, multiplyLow, shiftLeft, selectLanes)
	include(ptx.B32, addSingle, subtractSingle, multiplySingle, divideSingle, fuseSingle)
	include(ptx.F64, addDouble, subtractDouble, multiplyDouble, divideDouble, fuseDouble)
	for _, source := range []ptx.Type{ptx.S8, ptx.U8, ptx.S16, ptx.U16, ptx.S32, ptx.U32, ptx.S64, ptx.U64} {
		for _, name := range []string{"extend", "shr", "wide", "eq", "lt"} {
			include(ptx.B64, typed(name, source))
		}
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var in [3]vector
		for i := range 3 * warpSize {
			in[i%3][i/3] = []uint64{r.Uint64(), r.Uint64N(70) | r.Uint64N(2)<<40, in[0][i/3] ^ r.Uint64N(2)<<r.IntN(64),
				awkward(r, formatOf(ptx.F32)), awkward(r, formatOf(ptx.F64))}[r.IntN(5)]
		}
		a, b, c := &in[0], &in[1], &in[2]
		for n, o := range operations {
			var got, want vector
			o.laneFunc(&got, a, b, c, 0, 32)
			o.laneFunc(&want, a, b, c, 0, 16)
			o.laneFunc(&want, a, b, c, 16, 32)
			for i := range got {
				bothNaN := o.result == ptx.F64 && math.IsNaN(toDouble(got[i])) && math.IsNaN(toDouble(want[i]))
				if widen(o.result, got[i]) != widen(o.result, want[i]) && !bothNaN {
					t.Fatalf("operation %d of %#x, %#x and %#x gives %#x, want %#x", n, a[i], b[i], c[i], got[i], want[i])
				}
			}
		}
		var got, want vector
		some, every, signs := subtractBase(&want, a, b[0], c[0], 0, 31)
		want[31] = a[31] + b[0]
		portable := fmt.Sprint(some|want[31], every&want[31], signs|(c[0]-want[31]))
		if vectors := fmt.Sprint(subtractBase(&got, a, b[0], c[0], 0, 32)); vectors != portable || got != want {
			t.Fatalf("subtractBase gives %s, want %s", vectors, portable)
		}
	}
}
