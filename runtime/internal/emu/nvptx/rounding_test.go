package nvptx

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/internal/testing/testtool"
)

var roundingBlocks = flag.Int("rounding-blocks", 8, "number of blocks of 256 operand triples to round")

// roundedCases have * for the direction, and leave their results in %r0 or %d0.
var roundedCases = []string{
	"add.*.f32 %r0, %r1, %r2", "sub.*.f32 %r0, %r1, %r2", "mul.*.f32 %r0, %r1, %r2", "div.*.f32 %r0, %r1, %r2",
	"fma.*.f32 %r0, %r1, %r2, %r3", "sqrt.*.f32 %r0, %r1", "rcp.*.f32 %r0, %r1",
	"cvt.*.f32.f64 %r0, %d1", "cvt.*.f32.s64 %r0, %d1", "cvt.*.f32.s32 %r0, %r1", "cvt.*i.f32.f32 %r0, %r1",
	"add.*.f64 %d0, %d1, %d2", "sub.*.f64 %d0, %d1, %d2", "mul.*.f64 %d0, %d1, %d2", "div.*.f64 %d0, %d1, %d2",
	"fma.*.f64 %d0, %d1, %d2, %d3", "sqrt.*.f64 %d0, %d1", "rcp.*.f64 %d0, %d1",
	"cvt.*.f64.s64 %d0, %d1", "cvt.*i.f64.f64 %d0, %d1",
}

// awkward gives a float with long runs of equal bits, often at an end of the range.
func awkward(r *rand.Rand, f format) uint64 {
	top := int(lowBits(f.exponent))
	exponents := []int{0, r.IntN(3), top - r.IntN(3), r.IntN(top), f.bias(), f.bias() + r.IntN(60) - 30, f.bias() / 2, max(f.bias()-120-r.IntN(40), 0)}
	fractions := []uint64{0, r.Uint64(), 1 << r.IntN(64), ^uint64(0) << r.IntN(64), lowBits(r.UintN(64)), r.Uint64() << r.IntN(64)}
	return pick(r.IntN(2) == 0, f.signBit(), 0) | uint64(exponents[r.IntN(8)])<<f.fraction | fractions[r.IntN(6)]&lowBits(f.fraction)
}

func TestRoundingMatchesHost(t *testing.T) {
	var instructions []string
	for _, direction := range []string{"rn", "rz", "rm", "rp"} {
		for _, c := range roundedCases {
			instructions = append(instructions, strings.Replace(c, "*", direction, 1))
		}
	}
	stride, threads := len(instructions), 256**roundingBlocks
	body := fmt.Sprintf("mov.b32 %%r1, %%ctaid.x; mad.lo.u32 %%t, %%r1, 256, %%t; mad.wide.u32 %%out, %%t, %d, %%buffer;", 8*stride)
	for i := range 3 {
		body += fmt.Sprintf("ld.b64 %%d%d, [%%out+%d]; cvt.u32.u64 %%r%[1]d, %%d%[1]d;", i+1, 8*i)
	}
	for i, in := range instructions {
		if body += in + ";"; strings.Contains(in, "%r0") {
			body += "cvt.u64.u32 %d0, %r0; testp.notanumber.f32 %p1, %r0;"
		} else {
			body += "testp.notanumber.f64 %p1, %d0;"
		}
		body += fmt.Sprintf("@%%p1 mov.b64 %%d0, -1; st.b64 [%%out+%d], %%d0;", 8*i)
	}

	r, words := rand.New(rand.NewPCG(1, 2)), make([]uint64, stride*threads)
	var triples []string
	for thread := range threads {
		f := formatOf([]ptx.Type{ptx.F32, ptx.F64}[thread%2])
		a, b, c := awkward(r, f), awkward(r, f), awkward(r, f)
		if r.IntN(4) == 0 { // nearly cancel the product
			c = f.encode(toNearest, -f.decode(a)*f.decode(b))
		}
		copy(words[stride*thread:], []uint64{a, b, c})
		triples = append(triples, fmt.Sprintf("%d %d %d", a, b, c))
	}
	if err := mustLoad(t, wrap("", body)).launch("k", shape(uint32(*roundingBlocks), 256), words); err != nil {
		t.Fatal(err)
	}
	host := filepath.Join(t.TempDir(), "rounding")
	testtool.Run(t, "", testtool.LLVM(t, "clang"), "-Wall", "-Werror", "testdata/rounding.c", "-lm", "-o", host)
	answers := strings.Fields(testtool.Run(t, strings.Join(triples, "\n"), host))
	for i, got := range words {
		if want, err := strconv.ParseUint(answers[i], 10, 64); err != nil || got != want {
			t.Fatalf("%s of %s gives %#x, and the host %#x", instructions[i%stride], triples[i/stride], got, want)
		}
	}
}

func TestEveryHalfSurvivesWidening(t *testing.T) {
	for _, f := range []format{formatOf(ptx.F16), formatOf(ptx.BF16)} {
		for value := range uint64(1 << 16) {
			x := f.decode(value)
			if want := pick(math.IsNaN(x), f.nan(), value); f.encode(toZero, x) != want {
				t.Fatalf("%#x of format %v is %v, which encodes as %#x", value, f, x, f.encode(toZero, x))
			}
		}
	}
}
