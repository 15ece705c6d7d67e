package cuda

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/standin/drivertest"
)

// idleRegions gives the calls of two regions, on a driver that takes no time.
func idleRegions(t testing.TB) (empty, mapped func()) {
	library := filepath.Join(t.TempDir(), "libcuda.so")
	const others = `#include "functions.h"
		#define X(name, params, args) __attribute__((weak)) int name(void) { return 0; }
		OFFCC_CUDA_FUNCTIONS(X)`
	testtool.Run(t, others, "cc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-I.", "testdata/idle.c", "-xc", "-", "-o", library)
	devices, err := under.Open(library, backend.Options{})
	drivertest.Must(t, err)
	device := devices[0]
	module, err := device.Load(under.Image(t))
	drivertest.Must(t, err)
	kernel, err := module.Kernel("shape")
	drivertest.Must(t, err)
	launch, data := drivertest.Launch(1, 0), make([]byte, 64)

	region := func(work func(backend.Stream) error) func() {
		return func() {
			stream, err := device.Stream()
			if err == nil {
				err = errors.Join(work(stream), stream.Sync())
				stream.Release()
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	empty = region(func(stream backend.Stream) error { return stream.Launch(kernel, launch) })
	mapped = region(func(stream backend.Stream) error {
		addr, err := device.Alloc(64)
		return errors.Join(err, stream.CopyToDevice(addr, data), stream.Launch(kernel, launch),
			stream.CopyFromDevice(data, addr), stream.Sync(), device.Free(addr))
	})
	return empty, mapped
}

func TestRegionsAllocateNothing(t *testing.T) {
	empty, mapped := idleRegions(t)
	if e, m := testing.AllocsPerRun(100, empty), testing.AllocsPerRun(100, mapped); e != 0 || m != 0 {
		t.Errorf("an empty region allocates %v times, and one that maps data %v times", e, m)
	}
}

func BenchmarkOwnCost(b *testing.B) {
	empty, mapped := idleRegions(b)
	for name, region := range map[string]func(){"empty": empty, "mapped": mapped} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				region()
			}
		})
	}
}
