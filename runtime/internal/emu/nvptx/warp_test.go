package nvptx

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/emu"
	"github.com/offcc/offcc/runtime/internal/emu/emutest"
)

const warpFunctions = `
.shared .align 4 .b32 word[128];
.func gather() { barrier.sync 1; ret; }
.func (.param .b32 r) neighbour(.param .b32 a) {
	.reg .b32 %r; ld.param.b32 %r, [a]; shfl.sync.bfly.b32 %r, %r, 1, 31, -1; st.param.b32 [r], %r; ret;
}
.func forever() { call forever, (); }`

const (
	odd    = "and.b32 %r7, %t, 1; setp.ne.u32 %p1, %r7, 0; "
	mine   = "mov.b32 %r6, word; mad.lo.u32 %r5, %t, 4, %r6; "
	result = " st.b32 [%out], %r1;"
)

// warpCases run in a block of 72 threads, whose last warp has 8.
var warpCases = []struct {
	name, body string
	want       func(t uint64) uint64
}{
	{"threads converge where their paths meet, wherever the text has it",
		odd + "@%p1 bra late; join: activemask.b32 %r1;" + result + "ret; late: bra join;",
		func(t uint64) uint64 { return pick(t < 64, 0xffffffff, 0xff) }},
	{"threads converge after a loop",
		"mov.b32 %r2, %t; bra loop; done: activemask.b32 %r1;" + result + "ret; loop: setp.eq.u32 %p1, %r2, 0; @%p1 bra done; sub.u32 %r2, %r2, 1; bra loop;",
		func(t uint64) uint64 { return pick(t < 64, 0xffffffff, 0xff) }},
	{"threads converge after a compare-and-swap loop",
		"ld.shared.b32 %r2, [word]; retry: mov.b32 %r3, %r2; add.u32 %r4, %r3, 1; atom.shared.cas.b32 %r2, [word], %r3, %r4;" +
			"setp.ne.u32 %p1, %r2, %r3; @%p1 bra retry; activemask.b32 %r1;" + result,
		func(t uint64) uint64 { return pick(t < 64, 0xffffffff, 0xff) }},
	{"a branch splits the active mask", odd + "@%p1 bra other; activemask.b32 %r1; bra join; other: activemask.b32 %r1; join:" + result,
		func(t uint64) uint64 { return pick(t < 64, 0x55555555, 0x55) << (t & 1) }},
	{"a lock within a warp",
		"st.shared.v2.b32 [word], {0, 0}; bar.sync 0; spin: atom.shared.cas.b32 %r2, [word], 0, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra spin;" +
			"ld.shared.b32 %r2, [word+4]; nanosleep.u32 1; add.u32 %r2, %r2, 1; st.shared.b32 [word+4], %r2; atom.shared.exch.b32 %r2, [word], 0;" +
			"bar.sync 0; ld.shared.b32 %r1, [word+4];" + result,
		func(uint64) uint64 { return 72 }},
	{"two spins on plain loads, for a thread behind both",
		"st.shared.b32 [word], 0; bar.sync 0; setp.eq.u32 %p2, %t, 31; @%p2 bra set;" + odd + "@%p1 bra two;" +
			"one: ld.shared.b32 %r1, [word]; setp.eq.u32 %p1, %r1, 0; @%p1 bra one;" +
			"two: ld.shared.b32 %r1, [word]; setp.eq.u32 %p1, %r1, 0; @%p1 bra two; set: mov.b32 %r1, 5; st.shared.b32 [word], 5;" + result,
		func(uint64) uint64 { return 5 }},
	{"one barrier from different places and calls",
		odd + mine + "@%p1 bra other; st.shared.b32 [%r5], %t; barrier.sync 1; bra join; other: st.shared.b32 [%r5], %t; call gather, ();" +
			"join: sub.u32 %r2, 71, %t; mad.lo.u32 %r2, %r2, 4, %r6; ld.shared.b32 %r1, [%r2];" + result,
		func(t uint64) uint64 { return 71 - t }},
	{"barriers do not wait for threads or warps that exit",
		odd + "setp.ge.or.u32 %p1, %t, 64, %p1; @%p1 bra leave; barrier.red.popc.u32 %r1, 0, !%p1;" + result + "ret; leave: nanosleep.u32 1; exit;",
		func(t uint64) uint64 { return pick(t < 64 && t&1 == 0, 32, 0) }},
	{"a counted barrier between a producer and a consumer",
		"setp.lt.u32 %p1, %t, 32; @%p1 bra take; setp.lt.u32 %p1, %t, 64; @%p1 ret; st.shared.b32 [word], 9; bar.arrive 3, 64; ret;" +
			"take: bar.sync 3, 64; ld.shared.b32 %r1, [word];" + result,
		func(t uint64) uint64 { return pick(t < 32, 9, 0) }},
	{"reductions at barriers",
		"setp.eq.u32 %p1, %t, 70; bar.red.or.pred %p2, 0, %p1; bar.red.and.pred %p3, 0, !%p1; selp.b32 %r1, 2, 0, %p2; @%p3 mov.b32 %r1, 1;" + result,
		func(uint64) uint64 { return 2 }},
	{"shuffle down in segments of 8", "shfl.sync.down.b32 %r1|%p1, %t, 3, 0x181f, -1; @!%p1 add.u32 %r1, %r1, 1000;" + result,
		func(t uint64) uint64 { return pick(t%8 < 5, t+3, t+1000) }},
	{"shuffle up", "shfl.sync.up.b32 %t, %t, 2, 0, -1; mov.b32 %r1, %t;" + result,
		func(t uint64) uint64 { return pick(t%32 < 2, t, t-2) }},
	{"shuffle by index", "shfl.sync.idx.b32 %r1, %t, 6, 0x1c1f, -1;" + result, func(t uint64) uint64 { return t&^3 + 2 }},
	{"one shuffle from different places and calls",
		odd + "@%p1 bra other; shfl.sync.bfly.b32 %r1, %t, 1, 31, -1; bra join;" +
			"other: { .param .b32 a; .param .b32 r; st.param.b32 [a], %t; call (r), neighbour, (a); ld.param.b32 %r1, [r]; } join:" + result,
		func(t uint64) uint64 { return t ^ 1 }},
	{"votes within two masks", odd + "selp.b32 %r2, 0xaaaaaaaa, 0x55555555, %p1; setp.lt.u32 %p2, %t, 36; vote.sync.ballot.b32 %r1, %p2, %r2;" + result,
		func(t uint64) uint64 { return []uint64{0x55555555, 5, 0}[t/32] << (t & 1) }},
	{"all, any and uni", "setp.lt.u32 %p0, %t, 36; vote.sync.all.pred %p1, %p0, -1; vote.sync.any.pred %p2, %p0, -1; vote.sync.uni.pred %p3, %p0, -1;" +
		"selp.b32 %r1, 1, 0, %p1; @%p2 or.b32 %r1, %r1, 2; @%p3 or.b32 %r1, %r1, 4;" + result,
		func(t uint64) uint64 { return []uint64{7, 2, 4}[t/32] }},
	{"match", "shr.u32 %r2, %t, 2; match.any.sync.b32 %r1, %r2, -1;" + result, func(t uint64) uint64 { return 0xf << (t % 32 &^ 3) }},
	{"redux", "redux.sync.add.u32 %r1, %t, -1;" + result, func(t uint64) uint64 { return []uint64{496, 1520, 540}[t/32] }},
	{"a warp's own barrier",
		odd + mine + "@%p1 bra other; bar.warp.sync -1; ld.shared.b32 %r1, [%r5+4];" + result + "ret; other: st.shared.b32 [%r5], %t; bar.warp.sync -1;",
		func(t uint64) uint64 { return pick(t&1 == 0, t+1, 0) }},
	{"lane masks", "mov.b32 %r1, %lanemask_le; mov.b32 %r2, %warpid; popc.b32 %r1, %r1; mad.lo.u32 %r1, %r2, 32, %r1;" + result,
		func(t uint64) uint64 { return t + 1 }},
	{"a register set in one turn of a loop keeps its value for the next",
		"mov.b32 %r2, 0; loop: setp.eq.u32 %p1, %r2, 0; add.u32 %r4, %r2, 50; st.b32 [%out], %r4; @%p1 mov.b32 %r3, 7; st.b32 [%out], %r3;" +
			"add.u32 %r5, %r2, 90; st.shared.b32 [word], %r5; add.u32 %r2, %r2, 1; @%p1 bra loop;",
		func(uint64) uint64 { return 7 }},
}

func TestWarps(t *testing.T) {
	for _, c := range warpCases {
		t.Run(c.name, func(t *testing.T) { mustLoad(t, wrap(warpFunctions, c.body)).expect(t, "k", 72, c.want) })
	}
}

func TestFaults(t *testing.T) {
	const last = "setp.eq.u32 %p1, %t, 39; @%p1 "
	for _, c := range []struct {
		body  string
		cause error
		want  string
	}{
		{last + "trap;", emu.ErrTrap, "lane 7 (thread 39)"},
		{"st.b64 [%out+8], 0;", emu.ErrBadAccess, "lane 7 (thread 39)"},
		{last + "ld.b32 %r1, [%out+2];", emu.ErrBadAccess, "misaligned"},
		{"mov.b64 %d1, 0; ld.global.b32 %r1, [%d1];", emu.ErrBadAccess, "null pointer"},
		{"st.shared.b32 [word+512], 0;", emu.ErrBadAccess, "offset 0x200 of shared memory, which has 512 bytes"},
		{"ld.shared.b32 %r1, [word+-4];", emu.ErrBadAccess, "of shared memory"},
		{"cvta.shared.u64 %d1, word; ld.global.b32 %r1, [%d1];", emu.ErrBadAccess, "outside device memory"},
		{".local .b32 a; ld.local.b32 %r1, [a+4096];", emu.ErrBadAccess, "of local memory"},
		{".local .b32 a; cvta.local.u64 %d1, a; atom.add.u32 %r1, [%d1], 1;", emu.ErrBadAccess, "atomic update at offset 0x0 of local"},
		{"cvta.param.u64 %d1, buffer; st.b32 [%d1], 0;", emu.ErrBadAccess, "read-only"},
		{"p: .callprototype _ (); call %out, (), p;", emu.ErrBadAccess, "not a device function"},
		{"t: .branchtargets a; a: brx.idx 1, t;", emu.ErrBadAccess, "entry 1 of a table of 1"},
		{"call forever, ();", emu.ErrStackOverflow, "function forever"},
		{"alloca.u64 %d1, -1;", emu.ErrStackOverflow, "more than 524288 bytes"},
		{"setp.lt.u32 %p1, %t, 32; @%p1 bar.sync 0; bar.sync 1;", emu.ErrDeadlock, "@%p1 bar.sync 0"},
		{odd + "@%p1 bar.warp.sync -1; barrier.sync 0;", emu.ErrDeadlock, "bar.warp.sync"},
		{"a: bra a;", emu.ErrStepLimit, "bra a"},
		{"bar.sync 0, 33;", nil, "invalid barrier 0 for 33 threads"},
		{"bar.warp.sync 3;", nil, "not in its own member mask"},
	} {
		t.Setenv(emu.StepsVariable, "100000")
		m, err := tryLoad(t, wrap(`.file 1 "a.c"`+warpFunctions, ".loc 1 12 3\n"+c.body))
		if err != nil {
			t.Fatal(err)
		}
		err = m.launch("k", shape(1, 40), make([]uint64, 40))
		var fault *emu.Fault
		if !errors.As(err, &fault) || c.cause != nil && !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %v and %q", c.body, err, c.cause, c.want)
		} else if fault.Function == "k" && (fault.File != "a.c" || fault.Line != 12 || fault.PC != 15) {
			t.Errorf("%s: the site is %+v", c.body, fault.Site)
		}
	}
}

func TestRunawayRecursionHasBoundedMemory(t *testing.T) {
	var body strings.Builder
	for i := range 4000 { // registers that are read first share no slots
		fmt.Fprintf(&body, "mov.b32 %%r0, %%r%d;", i)
	}
	m := mustLoad(t, wrap(".func f() { .reg .b32 %r<4000>; call f, ();"+body.String()+"}", "call f, ();"))
	if err := m.launch("k", shape(1, 1024), []uint64{0}); !errors.Is(err, emu.ErrStackOverflow) || !strings.Contains(err.Error(), "emulator's limit") {
		t.Errorf("got %v", err)
	}
}

func TestLaunchRefusesWhatAGPUWould(t *testing.T) {
	m := mustLoad(t, header+`.shared .b8 tile[50000]; .func f() {}
		.entry greedy() { st.shared.b8 [tile], 0; } .entry two(.param .u64 a, .param .u32 b) {}
		.entry fixed() .reqntid 64 {} .entry small() .maxntid 8, 4 {}`)
	tooMuchShared := shape(1, 1)
	tooMuchShared.SharedBytes = 1 << 20
	for _, c := range []struct {
		kernel string
		launch backend.Launch
		want   string
	}{
		{"f", shape(1, 1), "has no kernel f"},
		{"greedy", shape(1, 1), "50000 bytes of shared variables"},
		{"two", shape(1, 1), "takes 12 bytes of arguments, and was given 8"},
		{"fixed", shape(1, 32), "requires blocks of [64 1 1]"},
		{"small", shape(1, 33), "limit of 32"},
		{"small", tooMuchShared, "1048576 bytes of shared memory"},
		{"small", shape(1<<31, 1), "exceeds the limits"},
	} {
		if err := m.launch(c.kernel, c.launch, []uint64{0}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.kernel, err, c.want)
		}
	}
}

func TestGridOfThreeDimensions(t *testing.T) {
	var body string
	for _, axis := range []string{"z", "y", "x"} {
		body += strings.ReplaceAll("mov.b32 %r2, %nctaid.*; mov.b32 %r3, %ctaid.*; mad.lo.u32 %r1, %r1, %r2, %r3;"+
			"mov.b32 %r2, %ntid.*; mov.b32 %r3, %tid.*; mad.lo.u32 %r1, %r1, %r2, %r3;", "*", axis)
	}
	m := mustLoad(t, wrap(".extern .shared .b8 extra[];", "mov.b32 %r1, 0;"+body+
		"st.shared.b8 [extra+99], 1; mov.b32 %r2, %dynamic_smem_size; mad.wide.u32 %d1, %r1, 8, %buffer; red.add.u32 [%d1], %r2;"))
	words := make([]uint64, 2*3*4*5*3*7)
	if err := m.launch("k", backend.Launch{Grid: backend.Dim3{2, 3, 4}, Block: backend.Dim3{5, 3, 7}, SharedBytes: 100}, words); err != nil {
		t.Fatal(err)
	}
	if slices.Min(words) != 100 || slices.Max(words) != 100 {
		t.Errorf("threads do not cover the grid once: %v", words)
	}
}

func TestCompiledPrograms(t *testing.T) {
	for _, flags := range [][]string{{"-O0", "-g"}, {"-O2"}} {
		m := mustLoad(t, compileC(t, "testdata/programs.c", flags...))
		m.expect(t, "recursion", 40, func(t uint64) uint64 { return 1<<(t%9) - 1 })
		m.expect(t, "dynamic_stack", 40, func(t uint64) uint64 { return t*(t+1)/2 + 3 })
		m.expect(t, "variadic", 40, func(t uint64) uint64 { return []uint64{0, 1, 3, 3 + t}[t%4] })
		m.expect(t, "pointers", 40, func(t uint64) uint64 { return 20 + 30 + 'b' + pick(t&1 == 0, 2*t, t*t) })
		words := []uint64{0, 0, 0}
		if err := m.launch("contention", shape(6, 50), words); err != nil || !slices.Equal(words, []uint64{0, 300, 300}) {
			t.Errorf("%v: a lock and a counter give %v, %v", flags, words, err)
		}
	}
}

// A recorder is an observer that notes what it is told.
type recorder struct {
	emutest.Sanitizer
	lines     []uint64
	accesses  []seenAccess
	atBarrier int
}

type seenAccess struct {
	lane       int
	op         emu.Op
	space      emu.Space
	addr, size uint64
}

func (r *recorder) Instruction(wave emu.Wave, pc uint64, _ emu.LaneMask) error {
	if wave.Site().PC != pc {
		return errors.New("the wave is not at the instruction")
	}
	r.lines = append(r.lines, pc)
	return nil
}

func (r *recorder) Accesses(_ emu.Inspector, b *emu.Batch) error {
	for _, space := range []emu.Space{emu.Shared, emu.Private} {
		for lanes := b.Lanes[space]; lanes != 0; lanes &= lanes - 1 {
			r.accesses = append(r.accesses, seenAccess{lanes.First(), b.Op, space, b.Addr[lanes.First()], b.Size})
		}
	}
	return nil
}

func (r *recorder) Barrier(_ emu.Inspector, lanes emu.LaneMask) {
	r.atBarrier += bits.OnesCount64(uint64(lanes))
}

func TestObserver(t *testing.T) {
	m := mustLoad(t, wrap(".shared .b32 word[4];", "cvta.shared.u64 %d1, word;\nst.b32 [%d1+8], 1;\nbar.sync 0;"))
	r := new(recorder)
	m.Device.(*emu.Device).Observe(r)
	m.expect(t, "k", 2, func(uint64) uint64 { return 0 })
	write := func(lane int) seenAccess { return seenAccess{lane, emu.Write, emu.Shared, 8, 4} }
	if !slices.Equal(r.lines, []uint64{7, 7, 7, 8, 9, 10}) || !slices.Equal(r.accesses, []seenAccess{write(0), write(1)}) || r.atBarrier != 2 {
		t.Errorf("the observer saw %+v", r)
	}
}
