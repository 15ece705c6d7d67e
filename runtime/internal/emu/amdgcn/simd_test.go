package amdgcn

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unsafe"

	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/emu"
	"github.com/offcc/offcc/runtime/internal/emu/amdgcn/gcn"
)

func hostOrSkip(t *testing.T) primitives {
	host, ok := hostPrimitives()
	if !ok {
		testtool.Skip(t, testtool.Machine, "the processor has no AVX2")
	}
	return host
}

func randomFrame(r *rand.Rand) (f frame, lanes uint64) {
	f.first = r.IntN(maxLanes)
	f.end = f.first + 1 + r.IntN(maxLanes-f.first)
	return f, ^uint64(0) >> (maxLanes - f.end) >> f.first << f.first
}

func randomOperand(r *rand.Rand, t valueType) (p pair) {
	width, fraction := 32<<bit(t.wide()), map[valueType]int{typeF32: 23, typeF64: 52}[t]
	for i := range maxLanes {
		put(&p, i, edgeValue(r, width, fraction))
	}
	return p
}

func sameLane(t valueType, a, b *pair, lane int) bool {
	switch {
	case t == typeF32 && isNaN(get[float32](a, lane)):
		return isNaN(get[float32](b, lane))
	case t == typeF64 && isNaN(get[float64](a, lane)):
		return isNaN(get[float64](b, lane))
	}
	return t == typeMask || a[0][lane] == b[0][lane] && (!t.wide() || a[1][lane] == b[1][lane])
}

// The operations test compares the fast versions with the host; this carries
// the result over to the portable ones.
func TestFastOperationsMatchPortable(t *testing.T) {
	host, r := hostOrSkip(t), rand.New(rand.NewPCG(3, 4))
	seen := map[string]bool{}
	for _, arch := range gcn.Archs() {
		for word := range strings.FieldsSeq(string(must(os.ReadFile("gcn/opcodes/" + arch.Name + ".txt"))(t))) {
			name := strings.TrimSuffix(word, "_e64")
			if fast := host.faster(name); fast != nil && !seen[name] && !strings.HasSuffix(name, "_e32") {
				seen[name] = true
				compareLaneFuncs(t, r, name, fast)
			}
		}
	}
	if len(seen) < 100 {
		t.Errorf("only %d instructions were compared", len(seen))
	}
}

func compareLaneFuncs(t *testing.T, r *rand.Rand, name string, fast laneFunc) {
	s := vectorSemantics(name)
	for range 40 {
		f, lanes := randomFrame(r)
		if s.src[2] == typeMask {
			f.maskIn = r.Uint64()
		}
		a, b, c := randomOperand(r, s.src[0]), randomOperand(r, s.src[1]), randomOperand(r, s.src[2])
		g, got, want := f, a, pair{}
		s.compute(&f, &want, &a, &b, &c)
		fast(&g, &got, &got, &b, &c)
		for i := f.first; i < f.end; i++ {
			if !sameLane(s.dst, &got, &want, i) || (f.maskOut^g.maskOut)&lanes>>i&1 != 0 {
				t.Fatalf("%s of %#x, %#x and %#x differs", name, get[uint64](&a, i), get[uint64](&b, i), get[uint64](&c, i))
			}
		}
	}
}

func TestFastPrimitivesMatchPortable(t *testing.T) {
	host, r := hostOrSkip(t), rand.New(rand.NewPCG(5, 6))
	memory := must(emu.Map(4096))(t)
	defer emu.Unmap(memory)
	for i := range memory {
		memory[i] = byte(r.Uint32())
	}
	type outcome struct {
		filled, merged, offsets vec
		narrow, wide            pair
		lowest, highest         uint32
		alike                   bool
	}
	for range 500 {
		f, _ := randomFrame(r)
		f.first, f.end = f.first&^7, (f.end+7)&^7
		source, lanes, add := randomOperand(r, typeU64), r.Uint64()>>r.IntN(64), r.Uint32()>>1
		var at pair
		for i, stride := 0, r.Uint32N(4)*4; i < maxLanes; i++ {
			at[0][i], at[1][i] = uint32(i)*stride+bit(r.IntN(30) == 0)*r.Uint32N(99), bit(r.IntN(60) == 0)
		}
		run := func(p primitives) (o outcome) {
			p.broadcast(&f, &o.filled, add)
			p.maskAndFlip(&f, &o.merged, &source[0], add, uint32(lanes))
			p.merge(&o.merged, &source[1], lanes)
			o.lowest, o.highest, o.alike = p.bounds(&f, &o.offsets, &at[0], &at[1], add)
			p.gather32(&f, &o.narrow, &o.offsets, o.lowest, uint64(uintptr(unsafe.Pointer(&memory[0]))))
			p.gather64(&f, &o.wide, &o.offsets, o.lowest, uint64(uintptr(unsafe.Pointer(&memory[0]))))
			return o
		}
		if got, want := run(host), run(portablePrimitives()); got != want {
			t.Fatalf("lanes %d to %d:\n got %v\nwant %v", f.first, f.end, got, want)
		}
	}
}
