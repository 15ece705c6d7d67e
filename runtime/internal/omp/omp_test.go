package omp

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
	"github.com/offcc/offcc/runtime/internal/cpu"
	"github.com/offcc/offcc/runtime/internal/engine"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// An arena lays out a C program's data.
type arena struct{ next hostmem.Addr }

func newArena(t testing.TB) *arena { return &arena{backendtest.HostMemory(t, 1<<20)} }

func put[T any](a *arena, values ...T) Span {
	span := Span{a.next, a.next + hostmem.Addr(uintptr(len(values))*unsafe.Sizeof(values[0]))}
	for i, value := range values {
		hostmem.Slice[T](span.Begin, uint64(len(values)))[i] = value
	}
	a.next = (span.End + 16) &^ 15
	return span
}

func (a *arena) text(s string) hostmem.Addr { return put(a, []byte(s)...).Begin }

// descriptor lays out what a program registers: one image for the fake device.
func (a *arena) descriptor(t testing.TB, manifest offload.Manifest, entries ...rawEntry) hostmem.Addr {
	manifest.Version = offload.ManifestVersion
	container, err := offload.Encode(&offload.Image{Kind: offload.Object, Triple: "fake", Arch: "fake", Manifest: &manifest, Data: []byte{1}})
	if err != nil {
		t.Fatal(err)
	}
	images := put(a, deviceImage{container: put(a, container...)})
	return put(a, binaryDescriptor{imageCount: 1, images: images.Begin, entries: put(a, entries...)}).Begin
}

func newRuntime(t testing.TB, env map[string]string, stderr io.Writer, devices ...backend.Device) *Runtime {
	r, err := New(func(name string) string { return env[name] }, stderr)
	if err != nil {
		t.Fatal(err)
	}
	if len(devices) > 0 {
		set := new(deviceSet)
		for i, d := range devices {
			set.list = append(set.list, newDevice(engine.NewDevice(d, engine.Config{Number: i}), false))
		}
		r.devices.Store(set)
	}
	return r
}

func fake(kernels map[string]backendtest.Kernel) *backendtest.Device {
	return &backendtest.Device{Description: backend.Info{Backend: "fake", Arch: "fake"}, Kernels: kernels}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withRegion registers a library of one region, and gives a construct for it.
func withRegion(t *testing.T, r *Runtime, a *arena) *Target {
	id := a.text("id")
	manifest := offload.Manifest{Kernels: []offload.Kernel{{Name: "__omp_offloading_1_2_do_it_l7", Symbol: "k", Mode: offload.SPMD}}}
	must(t, r.Register(a.descriptor(t, manifest, rawEntry{kind: kindOpenMP, addr: id, name: a.text(manifest.Kernels[0].Name)}), Span{}, false))
	return &Target{Region: id, Teams: [3]int32{-1}}
}

func TestEntriesOfBothLayouts(t *testing.T) {
	var log strings.Builder
	a := newArena(t)
	r := newRuntime(t, map[string]string{"OFFCC_LOG": "entries"}, &log)
	descriptor := a.descriptor(t, offload.Manifest{},
		rawEntry{kind: kindOpenMP, addr: 1, name: a.text("k")},
		rawEntry{kind: 2, addr: 2, name: a.text("of CUDA")},
		rawEntry{kind: kindOpenMP, addr: 3, name: a.text("p"), size: 8, flags: flagLink},
		rawEntry{kind: kindOpenMP, name: a.text(".requires"), flags: flagRequires, data: 8})
	legacy := put(a, legacyEntry{addr: 4, name: a.text("g"), size: 12}, legacyEntry{addr: 5, name: a.text("c"), flags: flagConstructor})
	must(t, r.Register(descriptor, legacy, false))
	const want = `offcc: entry: kernel k host=0x1
offcc: entry: link p bytes=8 host=0x3
offcc: entry: requires 0x8
offcc: entry: global g bytes=12 host=0x4
offcc: entry: constructor c host=0x5
`
	if log.String() != want || r.requirements != requiresUnifiedMemory {
		t.Errorf("requirements %#x, and:\n%s", r.requirements, log.String())
	}
	legacy.End--
	if err := r.Register(descriptor, legacy, false); err == nil || !strings.Contains(err.Error(), "damaged offload table") {
		t.Errorf("a truncated table: %v", err)
	}
}

func TestOldConstructorsAndUnloading(t *testing.T) {
	var ran []string
	kernels, a := map[string]backendtest.Kernel{}, newArena(t)
	variable := put(a, int64(0)).Begin
	manifest := offload.Manifest{Globals: []offload.Global{{Name: "v", Symbol: "v", Size: 8}}}
	entries := []rawEntry{{kind: kindOpenMP, addr: variable, name: a.text("v"), size: 8}}
	for _, name := range []string{"c1", "d1", "c2", "d2"} {
		kernels[name] = func(*backend.Launch) error { ran = append(ran, name); return nil }
		manifest.Kernels = append(manifest.Kernels, offload.Kernel{Name: name, Symbol: name, Mode: offload.Serial})
		entries = append(entries, rawEntry{kind: kindOpenMP, name: a.text(name), flags: flagConstructor << (name[0] - 'c')})
	}
	d := fake(kernels)
	r, descriptor := newRuntime(t, nil, nil, d), a.descriptor(t, manifest, entries...)
	for range 2 {
		ran = nil
		must(t, r.Register(descriptor, Span{}, false))
		loaded, err := r.MappedPointer(0, variable)
		must(t, errors.Join(err, r.Unregister(descriptor, false)))
		unloaded, err := r.MappedPointer(0, variable)
		must(t, err)
		if loaded == 0 || unloaded != 0 || d.Counts().Modules != 0 || !slices.Equal(ran, []string{"c1", "c2", "d2", "d1"}) {
			t.Fatalf("mapped at %#x, then %#x; ran %v; %+v", loaded, unloaded, ran, d.Counts())
		}
	}
}

func TestPrivateArguments(t *testing.T) {
	a := newArena(t)
	data, small, large := put(a, int64(5)).Begin, put(a, []byte("abc")...).Begin, put(a, slices.Repeat([]byte{9}, 5000)...).Begin
	lambda, descriptor := put(a, 77, data).Begin, put(a, data, 88).Begin
	var args []hostmem.Addr
	d := fake(map[string]backendtest.Kernel{"k": func(l *backend.Launch) error {
		for rest := l.Args[8:]; len(rest) > 0; rest = rest[8:] {
			args = append(args, hostmem.Addr(binary.LittleEndian.Uint64(rest)))
		}
		if args[0] != 42 || string(args[2].Bytes(3)) != "abc" || args[3].Bytes(5000)[4999] != 9 || args[4]%16 != 0 ||
			!slices.Equal(hostmem.Slice[hostmem.Addr](args[4], 2), []hostmem.Addr{77, args[1]}) ||
			!slices.Equal(hostmem.Slice[hostmem.Addr](args[5], 2), []hostmem.Addr{args[1], 88}) {
			t.Errorf("the arguments %#x hold the wrong data", args)
		}
		return nil
	}})
	r := newRuntime(t, nil, nil, d)
	const firstprivate = mapping.KernelParam | mapping.Private | mapping.To
	ran, err := r.Run(withRegion(t, r, a), []mapping.Item{
		{Base: 42, Begin: 42, Size: 4, Type: mapping.KernelParam | mapping.Literal},
		{Base: data, Begin: data, Size: 8, Type: mapping.KernelParam | mapping.To},
		{Base: small, Begin: small, Size: 3, Type: firstprivate},
		{Base: large, Begin: large, Size: 5000, Type: firstprivate},
		{Base: lambda, Begin: lambda, Size: 16, Type: firstprivate},
		{Base: lambda + 8, Begin: data, Size: 8, Type: mapping.PointerAndObject | mapping.Literal | mapping.Implicit},
		{Base: descriptor, Begin: data, Size: 16, Type: mapping.KernelParam | mapping.Private | mapping.Attach},
	})
	if !ran || err != nil || len(args) != 6 || d.Counts().Allocations != 0 {
		t.Errorf("ran %v, %v, with %d arguments; %+v", ran, err, len(args), d.Counts())
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	a := newArena(t)
	r := newRuntime(t, nil, nil, fake(nil))
	target := withRegion(t, r, a)
	items := []mapping.Item{{Begin: 0x10000, Size: 8, Type: mapping.Present, Name: hostmem.Name(a.text(";a[0:2];f.c;1;2;;"))}}
	_, err := r.Run(target, items)
	if want := "in do_it, line 7: device 0 (fake): a[0:2] (8 bytes at 0x10000) is not mapped"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
	target.Device, target.Location = 5, hostmem.Location(put(a, ident(a.text(";f.c;do_it;7;1;;"))).Begin)
	if _, err = r.Run(target, nil); !errors.Is(err, ErrBadDevice) || !strings.HasPrefix(err.Error(), "f.c:7: ") {
		t.Errorf("got %v", err)
	}
}

func ident(source hostmem.Addr) [3]hostmem.Addr { return [3]hostmem.Addr{2: source} }

func TestCopyBetweenDevices(t *testing.T) {
	r, a := newRuntime(t, nil, nil, fake(nil), fake(nil)), newArena(t)
	const size = chunkBytes + 8
	first, err := r.Alloc(0, size)
	must(t, err)
	second, err := r.Alloc(1, size)
	must(t, err)
	p0, p1, host := Pointer{0, uint64(first)}, Pointer{1, uint64(second)}, a.text("ab......")
	must(t, r.Fill(p0, 'x', size))
	must(t, r.Copy(p0, Pointer{2, uint64(host)}, 1, []Row{{size - 1, 0}, {size - 3, 1}}))
	must(t, r.Copy(p1, p0, size, []Row{{}}))
	must(t, r.Copy(Pointer{InitialDevice, uint64(host)}, p1, 8, []Row{{0, size - 8}}))
	if got := host.CString(); got != "xxxxxbxa" {
		t.Errorf("got %q", got)
	}
}

// idle is the cpu device with kernels that do nothing.
type idle struct {
	backend.Device
	stream backend.Stream
}

type idleStream struct{ backend.Stream }

func (idle) Rank(*offload.Image) (int, error) { return 1, nil }

func (idle) Load(image *offload.Image) (backend.Module, error) {
	return fake(map[string]backendtest.Kernel{"k": nil}).Load(image)
}

func (idleStream) Launch(backend.Kernel, *backend.Launch) error { return nil }

func (d idle) Stream() (backend.Stream, error) { return d.stream, nil }

func TestRegionAllocatesNothing(t *testing.T) {
	devices, err := cpu.Open(backend.Options{})
	must(t, err)
	stream, err := devices[0].Stream()
	must(t, err)
	r, a := newRuntime(t, nil, nil, idle{devices[0], idleStream{stream}}), newArena(t)
	target, data := withRegion(t, r, a), put(a, make([]int64, 16)...).Begin
	holder := put(a, data, 0).Begin
	items := []mapping.Item{
		{Base: holder, Begin: holder, Size: 16, Type: mapping.KernelParam | mapping.To | mapping.From},
		{Base: holder, Begin: data, Size: 64, Type: mapping.PointerAndObject | mapping.To | mapping.From},
		{Base: data + 64, Begin: data + 64, Size: 64, Type: mapping.KernelParam | mapping.Private | mapping.To},
	}
	d, p, err := r.target(0)
	must(t, err)
	// The race detector makes sync.Pool forgetful, so this keeps one construct.
	c := r.beginConstruct(d, 0)
	run := func() {
		request := r.request(target)
		must(t, c.queue.Finish(c.run(p.regions[target.Region].kernel, &request, items)))
	}
	run()
	if n := testing.AllocsPerRun(100, run); n != 0 {
		t.Errorf("a region makes %v allocations", n)
	}
}

func TestStridedSections(t *testing.T) {
	a := newArena(t)
	element := dimension{0, 1, 4}
	for _, c := range []struct {
		section string
		dims    []dimension
		// want lists each run's offset and size; nil means ambiguous.
		want []uint64
	}{
		{"a[3:3:2]", []dimension{{3, 3, 8}, element}, []uint64{12, 4, 20, 4, 28, 4}},
		{"g[0:2:2][1:4] of int[6][8]", []dimension{{0, 2, 64}, {1, 4, 4}, element}, []uint64{4, 16, 68, 16}},
		{"g[1:2][2:3] of int[6][8]", []dimension{{1, 2, 32}, {2, 3, 4}, element}, []uint64{40, 12, 72, 12}},
		{"g[1:2][0:8] of int[6][8]", []dimension{{1, 2, 32}, {0, 8, 4}, element}, []uint64{32, 64}},
		{"g[1:2][0:4] of int[6][8], or g[1:2:2][0:4] of int[12][4]", []dimension{{1, 2, 32}, {0, 4, 4}, element}, nil},
		{"a[3:0:2]", []dimension{{3, 0, 8}, element}, []uint64{}},
	} {
		const base = 0x10000
		runs, err := expandStrided([]mapping.Item{{Base: base, Begin: put(a, c.dims...).Begin, Size: uint64(len(c.dims)), Type: mapping.Strided | mapping.To}})
		var got []uint64
		for _, run := range runs {
			got = append(got, uint64(run.Begin-base), run.Size)
		}
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%s: got %v, %v; want %v", c.section, got, err, c.want)
		}
	}
}

// Under the race detector, this checks the lock-free path against registration.
func TestRegionsWhileLibrariesComeAndGo(t *testing.T) {
	d := fake(map[string]backendtest.Kernel{"k": func(l *backend.Launch) error {
		*hostmem.At[int64](hostmem.Addr(binary.LittleEndian.Uint64(l.Args[8:])))++
		return nil
	}})
	r, a := newRuntime(t, nil, nil, d), newArena(t)
	target, counts := withRegion(t, r, a), put(a, make([]int64, 4)...).Begin
	const rounds = 300
	var group sync.WaitGroup
	for i := range hostmem.Addr(4) {
		variable := a.text("1234567")
		descriptor := a.descriptor(t, offload.Manifest{Globals: []offload.Global{{Name: "v", Symbol: "v", Size: 8}}},
			rawEntry{kind: kindOpenMP, addr: variable, name: a.text("v"), size: 8})
		group.Go(func() {
			for range rounds {
				err := r.Register(descriptor, Span{}, false)
				_, failure := r.Run(target, []mapping.Item{{Base: counts + 8*i, Begin: counts + 8*i, Size: 8, Type: mapping.KernelParam | mapping.To | mapping.From}})
				if err := errors.Join(err, failure, r.Unregister(descriptor, false)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if got := hostmem.Slice[int64](counts, 4); slices.Min(got) != rounds || d.Counts().Modules != 1 || d.Counts().Allocations != 0 {
		t.Errorf("counted %v, and left %+v", got, d.Counts())
	}
}

// BenchmarkManyKernels registers a program of n regions, and runs each once.
func BenchmarkManyKernels(b *testing.B) {
	for _, n := range []int{200, 2000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a := newArena(b)
			var manifest offload.Manifest
			var entries []rawEntry
			for i := range n {
				name := fmt.Sprint("__omp_offloading_1_2_f_l", i)
				manifest.Kernels = append(manifest.Kernels, offload.Kernel{Name: name, Symbol: "k", Mode: offload.SPMD})
				entries = append(entries, rawEntry{kind: kindOpenMP, addr: hostmem.Addr(i + 1), name: a.text(name)})
			}
			descriptor := a.descriptor(b, manifest, entries...)
			b.ReportAllocs()
			for b.Loop() {
				r := newRuntime(b, nil, nil, fake(map[string]backendtest.Kernel{"k": func(*backend.Launch) error { return nil }}))
				must(b, r.Register(descriptor, Span{}, false))
				for _, e := range entries {
					_, err := r.Run(&Target{Region: e.addr}, nil)
					must(b, err)
				}
			}
		})
	}
}
