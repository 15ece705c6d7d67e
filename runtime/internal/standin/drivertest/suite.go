package drivertest

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
	"github.com/offcc/offcc/runtime/internal/standin"
)

// Run runs the suite.
func (b *Backend) Run(t *testing.T) {
	tests := map[string]func(*testing.T){
		"random work keeps its order":        b.testRandomWork,
		"copies of every size":               b.testCopySizes,
		"globals and launch shapes":          b.testLaunches,
		"refused launches":                   b.testRefusedLaunches,
		"many goroutines on two GPUs":        b.testConcurrency,
		"steady state":                       b.testSteadyState,
		"closing releases everything":        b.testClose,
		"out of memory":                      b.testOutOfMemory,
		"trap":                               b.testTrap,
		"memory fault":                       b.testMemoryFault,
		"lost GPU":                           b.testLostGPU,
		"no GPU":                             b.testNoGPU,
		"streams and events":                 b.testStreams,
		"streams and events of the emulator": b.testEmulatorStreams,
		"no unified memory":                  b.testNoUnifiedMemory,
	}
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		t.Run(name, tests[name])
	}
}

// WantError checks that an error has each of the given phrases.
func WantError(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got error %v, want one with %q", err, phrase)
		}
	}
}

// testRandomWork compares long runs of unsynchronised work with a model.
func (b *Backend) testRandomWork(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	kernel := r.Kernel("scale_add")
	random := rand.New(rand.NewPCG(3, 4))
	var buffers [3]backend.DeviceAddr
	var model [3]uint32
	for i := range buffers {
		buffers[i] = r.Buffer(4)
		Must(t, r.Queue.CopyToDevice(buffers[i], encode(0)))
	}
	var got [][]byte
	var want []uint32
	for step := range uint32(600) {
		i := random.IntN(len(buffers))
		switch random.IntN(6) {
		case 0:
			model[i] = step
			Must(t, r.Queue.CopyToDevice(buffers[i], encode(step)))
		case 1:
			next := (i + 1) % len(buffers)
			model[next] = model[i]
			Must(t, r.Queue.CopyOnDevice(buffers[next], buffers[i], 4))
		case 2:
			got, want = append(got, make([]byte, 4)), append(want, model[i])
			Must(t, r.Queue.CopyFromDevice(got[len(got)-1], buffers[i]))
		default:
			model[i] = 3*model[i] + step
			launch := Launch(1, buffers[i], step)
			Must(t, r.Queue.Launch(kernel, launch))
			clear(launch.Args)
		}
	}
	runtime.GC()
	Must(t, r.Queue.Sync())
	if got := decode(bytes.Join(got, nil)); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func (r *Rig) subject(lazy bool) backendtest.Subject {
	return backendtest.Subject{Device: r.Device, ScaleAdd: r.Kernel("scale_add"), Trap: r.Kernel("trap"), Lazy: lazy}
}

func (b *Backend) testStreams(t *testing.T) {
	backendtest.TestStreams(t, func(t *testing.T) backendtest.Subject { return b.Rig(t, standin.Config{}).subject(true) })
}

// The vendor's emulator is tested here, since it runs the same image.
func (b *Backend) testEmulatorStreams(t *testing.T) {
	backendtest.TestStreams(t, func(t *testing.T) backendtest.Subject {
		device := b.Emulator(backend.Options{})
		t.Cleanup(func() { Must(t, device.Close()) })
		module, err := device.Load(b.Image(t))
		Must(t, err)
		return (&Rig{Device: device, Module: module, t: t}).subject(false)
	})
}

func (b *Backend) testCopySizes(t *testing.T) {
	b.Rig(t, standin.Config{}).CheckCopies()
}

// CheckCopies sends unaligned data of many sizes there and back.
func (r *Rig) CheckCopies() {
	t := r.t
	const largest = 9<<20 + 3
	first, second := r.Buffer(largest+1)+1, r.Buffer(largest)
	pinned, err := r.AllocHost(largest)
	Must(t, err)
	random := rand.NewChaCha8([32]byte{5})
	for _, size := range []int{0, 1, 257, 512<<10 + 1, 1 << 20, largest} {
		src, dst := make([]byte, size+1)[1:], make([]byte, size)
		_, _ = random.Read(src) // never fails
		// The data passes through host memory with no Sync in between.
		Must(t, r.Queue.CopyToDevice(first, src))
		Must(t, r.Queue.CopyOnDevice(second, first, uint64(size)))
		Must(t, r.Queue.CopyFromDevice(pinned.Bytes[:size], second))
		Must(t, r.Queue.CopyToDevice(first-1, pinned.Bytes[:size]))
		Must(t, r.Queue.CopyFromDevice(dst, first-1))
		Must(t, r.Queue.Sync())
		if !bytes.Equal(dst, src) {
			t.Errorf("%d bytes came back changed", size)
		}
	}
}

func (b *Backend) testLaunches(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	counter, err := r.Module.Global("counter")
	Must(t, err)
	one := backend.Dim3{1, 1, 1}
	Must(t, r.Queue.Launch(r.Kernel("count"), &backend.Launch{Grid: one, Block: one}))
	r.Expect(counter, 41)

	out := r.Buffer(24)
	launch := Launch(1, out)
	launch.Grid, launch.Block = backend.Dim3{2, 3, 4}, backend.Dim3{5, 6, 7}
	Must(t, r.Queue.Launch(r.Kernel("shape"), launch))
	r.Expect(out, 2, 3, 4, 5, 6, 7)

	const sharedBytes = 60 << 10
	launch = Launch(1, out, sharedBytes/4-1)
	launch.SharedBytes = sharedBytes
	Must(t, r.Queue.Launch(r.Kernel("through_shared"), launch))
	r.Expect(out, 7)

	Must(t, r.Queue.Launch(r.Kernel("recurse"), Launch(1, out, 12)))
	r.Expect(out, 144)
}

// A mistake in a launch must not cost the device.
func (b *Backend) testRefusedLaunches(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	_, err := r.Module.Kernel("absent")
	WantError(t, err, "kernel absent")
	_, err = r.Module.Global("absent")
	WantError(t, err, "variable absent")
	t.Setenv(backend.StackVariable, "lots")
	_, err = r.Module.Kernel("recurse")
	WantError(t, err, backend.StackVariable)
	t.Setenv(backend.StackVariable, "")

	kernel, out := r.Kernel("through_shared"), r.Buffer(4)
	WantError(t, r.Queue.Launch(kernel, Launch(2048, out, 0)), "through_shared", "2048")
	WantError(t, r.Queue.Launch(kernel, Launch(0, out, 0)), "through_shared")
	WantError(t, r.Queue.Launch(kernel, Launch(1, out)), "12 bytes of arguments")
	launch := Launch(1, out, 0)
	launch.SharedBytes = 1 << 20
	WantError(t, r.Queue.Launch(kernel, launch), "shared memory")
	launch.SharedBytes = 4
	Must(t, r.Queue.Launch(kernel, launch))
	r.Expect(out, 7)
}

func (b *Backend) testConcurrency(t *testing.T) {
	rigs := b.rigs(t, standin.Config{GPUs: []string{b.GPU, b.GPU}})
	WantError(t, rigs[0].Queue.Launch(rigs[1].Kernel("shape"), Launch(1, 0)), "another device")
	const goroutines, launches = 12, 24
	var all sync.WaitGroup
	for i := range goroutines {
		r := rigs[i%2]
		kernel, addr := r.Kernel("scale_add"), r.Buffer(4)
		stream, err := r.Stream()
		Must(t, err)
		all.Go(func() {
			want, got := uint32(i), make([]byte, 4)
			errs := []error{stream.CopyToDevice(addr, encode(want))}
			for step := range uint32(launches) {
				want = 3*want + step
				errs = append(errs, onNewThread(func() error { return stream.Launch(kernel, Launch(1, addr, step)) }))
			}
			errs = append(errs, stream.CopyFromDevice(got, addr), stream.Sync())
			if err := errors.Join(errs...); err != nil || decode(got)[0] != want {
				t.Errorf("goroutine %d: got %v, want %d; error %v", i, decode(got), want, err)
			}
		})
	}
	all.Wait()
	const each = goroutines * launches / 2
	if got := rigs[0].Server.Report().Kernels; !slices.Equal(got, []int{each, each}) {
		t.Errorf("the GPUs ran %v kernels", got)
	}
}

// onNewThread works on a thread that ends afterwards, since it stays locked.
func onNewThread(work func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		result <- work()
	}()
	return <-result
}

// After the first region, a region creates nothing in the driver.
func (b *Backend) testSteadyState(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	kernel := r.Kernel("scale_add")
	region := func() map[string]int {
		stream, err := r.Stream()
		Must(t, err)
		addr, data := r.Buffer(1000), encode(1)
		Must(t, errors.Join(stream.CopyToDevice(addr, data), stream.Launch(kernel, Launch(1, addr, 1)),
			stream.CopyFromDevice(data, addr), stream.Sync(), r.Free(addr)))
		stream.Release()
		return r.Server.Report().Calls
	}
	before := region()
	for name, count := range region() {
		creates := strings.Contains(strings.ToLower(name), "alloc") || strings.Contains(strings.ToLower(name), "create")
		if creates && count != before[name] {
			t.Errorf("the second region called %s", name)
		}
	}
}

func (b *Backend) testClose(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	host, err := r.AllocHost(8)
	Must(t, err)
	Must(t, r.Queue.Launch(r.Kernel("scale_add"), Launch(2, host.Addr, 5)))
	Must(t, r.Queue.CopyOnDevice(r.Buffer(8), host.Addr, 0))
	Must(t, r.Queue.CopyToDevice(r.Buffer(4), encode(1)))
	event, err := r.Queue.Record()
	Must(t, err)
	Must(t, errors.Join(r.Queue.Wait(event), event.Release(), r.Queue.Sync()))
	if got := decode(host.Bytes); !slices.Equal(got, []uint32{5, 5}) {
		t.Errorf("the host's memory holds %v", got)
	}
	r.Queue.Release()
	Must(t, errors.Join(r.Free(r.Buffer(100)), r.FreeHost(host), r.Module.Unload(), r.Close()))
	if live := r.Server.Report().Live; len(live) != 0 {
		t.Errorf("left behind: %v", live)
	}
}

func (b *Backend) testOutOfMemory(t *testing.T) {
	r := b.Rig(t, standin.Config{MemoryBytes: 64 << 20})
	Must(t, r.Free(r.Buffer(4<<20)))
	r.Buffer(62 << 20)
	for _, size := range []uint64{4 << 20, 1 << 50} {
		if _, err := r.Alloc(size); !errors.Is(err, backend.ErrOutOfMemory) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
	out := r.Buffer(24)
	Must(t, r.Queue.Launch(r.Kernel("shape"), Launch(1, out)))
	r.Expect(out, 1)
}

// fails runs a kernel that must fail, and checks that the GPU stays failed.
func (r *Rig) fails(name string, launch *backend.Launch) error {
	kernel, addr := r.Kernel(name), r.Buffer(4)
	Must(r.t, r.Queue.Launch(kernel, launch))
	Must(r.t, r.Queue.CopyFromDevice(make([]byte, 4), addr))
	err := r.Queue.Sync()
	if later := errors.Join(r.Queue.Launch(kernel, launch), r.Queue.Sync()); err == nil || later == nil {
		r.t.Errorf("the kernel gave %v, and the next one %v", err, later)
	}
	return err
}

func (b *Backend) testTrap(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	host, err := r.AllocHost(4)
	Must(t, err)
	err = r.fails("trap", Launch(1, host.Addr))
	if got := decode(host.Bytes)[0]; got != 99 {
		t.Errorf("after %v, the host's memory holds %d", err, got)
	}
}

func (b *Backend) testMemoryFault(t *testing.T) {
	r := b.Rig(t, standin.Config{})
	WantError(t, r.fails("shape", Launch(1, 0xdead000)), "memory", "OFFCC_DEVICE=emu:")
}

func (b *Backend) testLostGPU(t *testing.T) {
	rigs := b.rigs(t, standin.Config{GPUs: []string{b.GPU, b.GPU}, LoseAtKernel: 2})
	lost, other := rigs[0], rigs[1]
	out := lost.Buffer(24)
	Must(t, lost.Queue.Launch(lost.Kernel("shape"), Launch(1, out)))
	lost.Expect(out, 1)
	t.Log(lost.fails("shape", Launch(1, out)))
	out = other.Buffer(24)
	Must(t, other.Queue.Launch(other.Kernel("shape"), Launch(1, out)))
	other.Expect(out, 1)
}

func (b *Backend) testNoGPU(t *testing.T) {
	_, err := b.Open(b.Serve(t, standin.Config{GPUs: []string{}}).Library(), backend.Options{})
	WantError(t, err, "sees no GPU")
	_, err = b.Open(t.TempDir()+"/libabsent.so", backend.Options{})
	WantError(t, err, "not installed")
}

func (b *Backend) testNoUnifiedMemory(t *testing.T) {
	devices, err := b.Open(b.Serve(t, standin.Config{}).Library(), backend.Options{UnifiedMemory: true})
	Must(t, err)
	_, err = devices[0].Rank(b.Image(t))
	WantError(t, err, "requires unified shared memory")
}
