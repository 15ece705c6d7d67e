package runtime_test

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
	offrt "github.com/offcc/offcc/runtime"
)

// outsideTests stands in for a test, which examples do not have.
type outsideTests struct{ testing.TB }

func (outsideTests) Helper()                           {}
func (outsideTests) Fatal(args ...any)                 { log.Fatal(args...) }
func (outsideTests) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

var (
	kernelsFile = sync.OnceValue(func() []byte { return build("kernels.cl") })
	// mixedFile also has a region, a variable and a constructor that prints.
	mixedFile = sync.OnceValue(func() []byte { return build("kernels.cl", "region.c") })
)

func build(sources ...string) []byte {
	dir, err := os.MkdirTemp("", "offcc-test")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "kernels.so")
	testbuild.Compile(outsideTests{}, "testdata", append(sources, "-O2", "-shared", "-fPIC", "--offload-arch=gfx90a,sm_75", "-o", path)...)
	data, err := os.ReadFile(path)
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
	return data
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func blocks(n int) offrt.Shape { return offrt.Shape{Grid: offrt.Dim3{X: n}, Block: offrt.Dim3{X: 64}} }

func TestLaunchOnBothEmulators(t *testing.T) {
	module := must(offrt.ParseModule(mixedFile()))
	if archs := module.Archs(); !slices.Equal(archs, []string{"gfx90a", "sm_75"}) {
		t.Errorf("architectures are %v", archs)
	}
	in := make([]int32, 256)
	for i := range in {
		in[i] = int32(i)
	}
	want := slices.Clone(in)
	for part := range slices.Chunk(want, 64) {
		slices.Reverse(part)
	}
	for _, name := range []string{"emu:amdgcn", "emu:nvptx"} {
		var printed strings.Builder
		device := must(module.Open(offrt.Options{Device: name, Stdout: &printed}))
		if device.Info().Backend != name || printed.String() != "table ends with 7\n" {
			t.Errorf("%s: %+v printed %q", name, device.Info(), printed.String())
		}
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				out := make([]int32, len(in))
				if err := device.Launch("reverse", blocks(4), offrt.In(in), offrt.Out(out)); err != nil || !slices.Equal(out, want) {
					t.Errorf("%s: got %v, %v", name, out, err)
				}
			})
		}
		group.Wait()
		table, got := must(offrt.Global[int32](device, "table")), make([]int32, 3)
		if err := errors.Join(table.Write(2, []int32{-1}), table.Read(1, got), device.Close()); err != nil || !slices.Equal(got, []int32{3, -1, 7}) {
			t.Errorf("%s: the table holds %v, %v", name, got, err)
		}
	}
}

func TestErrorsAreValues(t *testing.T) {
	module := must(offrt.ParseModule(mixedFile()))
	if _, err := module.Open(offrt.Options{Device: "cpu"}); !errors.Is(err, offrt.ErrNoDevice) {
		t.Errorf("a device with no image: %v", err)
	}
	options := offrt.Options{Device: "emu", Stdout: new(strings.Builder)}
	device, other := must(module.Open(options)), must(module.Open(options))
	if _, err := offrt.Alloc[int64](device, 1<<50); !errors.Is(err, offrt.ErrOutOfMemory) {
		t.Errorf("a huge buffer: %v", err)
	}
	x, two, one := []float32{1}, offrt.Value(float32(2)), offrt.Value(int32(1))
	buffer, freed := must(offrt.Alloc[float32](other, 1)), must(offrt.Alloc[float32](device, 1))
	entries := module.Entries()
	region := entries[slices.IndexFunc(entries, func(e offrt.Entry) bool { return e.Kind == offrt.RegionEntry })]
	for want, err := range map[string]error{
		"no kernel named":          device.Launch("scales", blocks(1)),
		"is an OpenMP region":      device.Launch(region.Name, blocks(1)),
		"takes 3 arguments, not 1": device.Launch("scale", blocks(1), two),
		"has 8 bytes":              device.Launch("scale", blocks(1), offrt.In(x), two, offrt.Value(1)),
		"is a pointer":             device.Launch("scale", blocks(1), offrt.Value(int64(0)), two, one),
		"can't hold a string":      device.Launch("scale", blocks(1), offrt.In([]string{""}), two, one),
		"another device":           device.Launch("scale", blocks(1), buffer, two, one),
		"freed buffer":             errors.Join(freed.Free(), device.Launch("scale", blocks(1), freed, two, one)),
		"out of range":             device.Launch("scale", blocks(-1), offrt.In(x), two, one),
		"out of bounds":            device.Launch("scale", blocks(1), offrt.InOut(x), two, offrt.Value(int32(9))),
		"do not fit":               buffer.Write(1, x),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if x[0] != 1 {
		t.Errorf("a failed launch changed its slice to %v", x)
	}
	if err := errors.Join(device.Close(), other.Close()); err != nil {
		t.Error(err)
	}
	if err := buffer.Read(0, x); !errors.Is(err, offrt.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func FuzzParseModule(f *testing.F) {
	f.Add(must(offload.Encode(&offload.Image{Kind: offload.PTX, Triple: "nvptx64-nvidia-cuda", Arch: "sm_75", Data: []byte("x"),
		Manifest: &offload.Manifest{Version: 1, Kernels: []offload.Kernel{{Name: "k", Mode: offload.Plain}}}})))
	f.Add([]byte("\x7fELF\x02\x01\x01"))
	f.Add([]byte{})
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		if module, err := offrt.ParseModule(data); err == nil && len(module.Archs()) == 0 {
			t.Errorf("accepted a module with no image, and %d entries", len(module.Entries()))
		}
	})
}

func TestStreams(t *testing.T) {
	module := must(offrt.ParseModule(kernelsFile()))
	for _, name := range []string{"emu:amdgcn", "emu:nvptx"} {
		device := must(module.Open(offrt.Options{Device: name}))
		first, second := must(device.NewStream()), must(device.NewStream())
		buffer, got := must(offrt.Alloc[float32](device, 3)), make([]float32, 3)
		scale := func(s *offrt.Stream, factor float32, n int32) error {
			return s.Launch("scale", blocks(1), buffer, offrt.Value(factor), offrt.Value(n))
		}
		start := must(first.Record())
		err := errors.Join(buffer.WriteAsync(first, 0, []float32{1, 2, 3}), scale(first, 2, 3), buffer.FillAsync(first, 1, 1, 0))
		end := must(first.Record())
		err = errors.Join(err, second.Wait(end), scale(second, 5, 3), buffer.ReadAsync(second, 0, got))
		for done := false; !done && err == nil; {
			done, err = second.Query()
		}
		if took := must(end.Since(start)); err != nil || took <= 0 || !slices.Equal(got, []float32{10, 0, 30}) {
			t.Errorf("%s: got %v in %v: %v", name, got, took, err)
		}

		other := must(module.Open(offrt.Options{Device: name}))
		foreign := must(other.NewStream())
		for want, err := range map[string]error{
			"a stream can't take":                  first.Launch("scale", blocks(1), offrt.InOut(got), offrt.Value(float32(1)), offrt.Value(int32(1))),
			"the event belongs to another device":  foreign.Wait(end),
			"the buffer belongs to another device": buffer.FillAsync(foreign, 0, 1, 0),
			"do not fit":                           buffer.Fill(2, -1, 0),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}

		// Free waits for the kernel, whose fault is still the stream's to report.
		if err := errors.Join(scale(first, 1, 9), buffer.Free()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if err := first.Sync(); err == nil || !strings.Contains(err.Error(), "out of bounds") {
			t.Errorf("%s: the fault is %v", name, err)
		}
		if err := errors.Join(first.Close(), end.Sync(), device.Close(), other.Close()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if !errors.Is(second.Sync(), offrt.ErrClosed) || !errors.Is(end.Sync(), offrt.ErrClosed) {
			t.Errorf("%s: a stream or an event outlived its device", name)
		}
	}
}
