package engine

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

func TestGeometry(t *testing.T) {
	info := &backend.Info{ComputeUnits: 10, ThreadsPerUnit: 2048}
	limits := backend.KernelLimits{MaxBlockThreads: 1024, WavefrontSize: 64}
	spmd, generic, serial := offload.Kernel{Mode: offload.SPMD}, offload.Kernel{Mode: offload.Generic}, offload.Kernel{Mode: offload.Serial}
	for _, c := range []struct {
		name        string
		kernel      offload.Kernel
		request     Request
		grid, block uint32
	}{
		{"no loop fills the device", spmd, Request{}, 80, 256},
		{"a short loop", spmd, Request{TripCount: 257}, 2, 256},
		{"a huge loop is capped", spmd, Request{TripCount: 1<<64 - 1}, 320, 256},
		{"a plain loop gets a team for each chunk", offload.Kernel{Mode: offload.SPMD, Turns: 1}, Request{TripCount: 1<<20 + 1}, 4097, 256},
		{"a collapsed loop gets longer teams", offload.Kernel{Mode: offload.SPMD, Turns: 16}, Request{TripCount: 1 << 24}, 4096, 256},
		{"but enough to fill the device", offload.Kernel{Mode: offload.SPMD, Turns: 16}, Request{TripCount: 1 << 16}, 256, 256},
		{"the stride fits a counter", offload.Kernel{Mode: offload.SPMD, Turns: 1}, Request{TripCount: 1<<64 - 1}, 1 << 22, 256},
		{"generic teams take an iteration each", generic, Request{TripCount: 7}, 7, 128 + 64},
		{"the main wavefront needs room", generic, Request{Teams: backend.Dim3{1}, Threads: backend.Dim3{5000}}, 1, 1024},
		{"one generic thread", generic, Request{Teams: backend.Dim3{1}, Threads: backend.Dim3{1}}, 1, 65},
		{"serial", serial, Request{Threads: backend.Dim3{99}}, 320, 1},
		{"clauses beat the environment", spmd, Request{Teams: backend.Dim3{3}, Threads: backend.Dim3{40}, DefaultTeams: 9, DefaultThreads: 9}, 3, 40},
		{"the environment beats the trip count", spmd, Request{DefaultTeams: 9, DefaultThreads: 7, TripCount: 1e6}, 9, 7},
		{"OMP_THREAD_LIMIT bounds clauses", spmd, Request{Teams: backend.Dim3{1}, Threads: backend.Dim3{40}, ThreadLimit: 8}, 1, 8},
		{"the kernel bounds all", offload.Kernel{Mode: offload.SPMD, MaxThreads: 32}, Request{TripCount: 64}, 2, 32},
	} {
		grid, block := c.request.geometry(&c.kernel, limits, info)
		if grid != (backend.Dim3{c.grid, 1, 1}) || block != (backend.Dim3{c.block, 1, 1}) {
			t.Errorf("%s: got %v blocks of %v, want %d of %d", c.name, grid, block, c.grid, c.block)
		}
	}
}

func TestHeapBytes(t *testing.T) {
	for text, want := range map[string]uint64{"": 64 << 20, "2G": 2 << 30, "3m": 3 << 20, "1048576": 1 << 20,
		"1K": 0, "M": 0, "-1M": 0, "1.5G": 0, "99999999999999G": 0} {
		if got, err := heapBytes(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
		}
	}
}

func load(t *testing.T, fake *backendtest.Device, config Config, manifest *offload.Manifest, indirect ...Indirect) (*Queue, *Module) {
	t.Helper()
	q := &Queue{Device: NewDevice(fake, config)}
	refused := &offload.Image{Kind: offload.Cubin, Manifest: manifest}
	m, err := q.Load([]*offload.Image{refused, {Triple: "amdgcn-amd-amdhsa", Arch: "gfx90a", Manifest: manifest, Data: []byte{0}}})
	if err == nil {
		err = q.Start(m, indirect)
	}
	if err != nil {
		t.Fatal(err)
	}
	return q, m
}

func TestEnvironmentAndConstructors(t *testing.T) {
	t.Setenv("OFFCC_HEAP_SIZE", "1M")
	var ran []string
	note := func(name string) backendtest.Kernel {
		return func(*backend.Launch) error { ran = append(ran, name); return nil }
	}
	fake := &backendtest.Device{Kernels: map[string]backendtest.Kernel{"init": note("init"), "fini": note("fini")}}
	manifest := &offload.Manifest{Environment: "env", Heap: true, Init: "init", Fini: "fini",
		Kernels: []offload.Kernel{{Name: "init", Symbol: "init", Mode: offload.Serial}, {Name: "fini", Symbol: "fini", Mode: offload.Plain}}}
	q, m := load(t, fake, Config{Number: 1, Count: 3}, manifest, Indirect{9, 90}, Indirect{4, 40})
	addr, err := m.loaded.Global("env")
	if err != nil {
		t.Fatal(err)
	}
	env := hostmem.Slice[uint64](hostmem.Addr(addr), 8)
	if env[0] != 1|3<<32 || env[1] != 100e6 || env[3] != 1<<20 || env[7] != 2 {
		t.Errorf("the environment is %d", env)
	}
	if slices.Max(hostmem.Addr(env[2]).Bytes(1<<20/64)) != 0 {
		t.Error("the heap's header is not zeroed")
	}
	if table := hostmem.Slice[uint64](hostmem.Addr(env[6]), 4); !slices.Equal(table, []uint64{4, 40, 9, 90}) {
		t.Errorf("the table of indirect functions is %d", table)
	}
	if err := errors.Join(q.Finish(q.RunDestructors(m)), m.Unload(), q.Device.Close()); err != nil {
		t.Fatal(err)
	}
	if counts := fake.Counts(); !slices.Equal(ran, []string{"init", "fini"}) || counts.Allocations != 0 {
		t.Errorf("ran %v, and left %+v", ran, counts)
	}
}

func TestLaunchEnvironmentIsReusedUnlessAKernelFails(t *testing.T) {
	fake := new(backendtest.Device)
	var outcome error
	var envs []backend.DeviceAddr
	fake.Kernels = map[string]backendtest.Kernel{"k": func(l *backend.Launch) error {
		addr := backend.DeviceAddr(binary.LittleEndian.Uint64(l.Args))
		envs = append(envs, addr)
		env, err := fake.Memory(addr, 64+16*int(l.Grid[0]))
		if err != nil || env[0] != 0 {
			t.Fatalf("the launch environment is short or dirty: %v", err)
		}
		if outcome != nil {
			env[0] = 1
		}
		return outcome
	}}
	q, m := load(t, fake, Config{}, &offload.Manifest{Kernels: []offload.Kernel{
		{Name: "k", Symbol: "k", Mode: offload.SPMD, ReadsLaunchEnv: true, ReductionBytes: 16}}})
	for i, teams := range []uint32{2, 2, 5000, 2, 2} {
		if outcome = nil; i == 3 {
			outcome = errors.New("trap")
		}
		if err := q.RunRegion(m.Kernel("k"), &Request{Teams: backend.Dim3{teams}}, nil); !errors.Is(err, outcome) {
			t.Fatalf("launch %d: %v", i, err)
		}
	}
	if envs[0] != envs[1] || fake.Counts().Allocations != 1 {
		t.Errorf("environments %#x, and %+v", envs, fake.Counts())
	}
}

func TestPlainLaunch(t *testing.T) {
	var got []byte
	var events []string
	fake := &backendtest.Device{Kernels: map[string]backendtest.Kernel{"k": func(l *backend.Launch) error { got = l.Args; return nil }}}
	q, m := load(t, fake, Config{Listener: func(e Event) { events = append(events, e.String()) }}, &offload.Manifest{Kernels: []offload.Kernel{
		{Name: "k", Symbol: "k", Mode: offload.Plain, MaxThreads: 256, Params: []offload.Param{{Size: 1}, {Offset: 4, Size: 4}}}}})
	k, one, good := m.Kernel("k"), backend.Dim3{1, 1, 1}, [][]byte{{7}, {1, 2, 3, 4}}
	if err := q.RunPlain(k, backend.Dim3{2, 3, 1}, one, 0, good); err != nil || !slices.Equal(got, []byte{7, 0, 0, 0, 1, 2, 3, 4}) {
		t.Errorf("arguments %v, %v", got, err)
	}
	if want := []string{"device 0: load gfx90a bytes=1", "device 0: launch k grid=2x3x1 block=1", "device 0: done k"}; !slices.Equal(events, want) {
		t.Errorf("events are %q", events)
	}
	for want, err := range map[string]error{
		"takes 2 arguments, not 1": q.RunPlain(k, one, one, 0, good[:1]),
		"argument 1 of kernel k":   q.RunPlain(k, one, one, 0, [][]byte{{7}, {7}}),
		"is empty":                 q.RunPlain(k, backend.Dim3{0, 1, 1}, one, 0, good),
		"at most 256 threads":      q.RunPlain(k, one, backend.Dim3{16, 16, 2}, 0, good),
		"not an OpenMP region":     q.RunRegion(k, &Request{}, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
