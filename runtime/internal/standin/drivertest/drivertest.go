// Package drivertest is the suite that the CUDA and HSA back ends both pass,
// each over its stand-in, and the check of their declarations against vendors'
// headers. Only tests import it.
package drivertest

import (
	_ "embed"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/standin"
)

//go:embed testdata/kernels.c
var kernelSource string

// A Backend is the code under test.
type Backend struct {
	Vendor standin.Vendor
	// GPU is the architecture of the usual stand-in device.
	GPU string
	// Open lists the devices of the library at the given path.
	Open func(library string, options backend.Options) ([]backend.Device, error)
	// Emulator makes the vendor's emulated device.
	Emulator func(backend.Options) backend.Device

	once  sync.Once
	image *offload.Image
}

// Image gives the test kernels, built for sm_75 or gfx90a.
func (b *Backend) Image(t testing.TB) *offload.Image {
	t.Helper()
	b.once.Do(func() {
		pointer, word := offload.Param{Size: 8, Pointer: true}, offload.Param{Offset: 8, Size: 4}
		image := &offload.Image{Manifest: &offload.Manifest{Kernels: []offload.Kernel{
			{Symbol: "scale_add", Params: []offload.Param{pointer, word}},
			{Symbol: "count"},
			{Symbol: "shape", Params: []offload.Param{pointer}},
			{Symbol: "through_shared", Params: []offload.Param{pointer, word}},
			{Symbol: "recurse", Params: []offload.Param{pointer, word}, DynamicStack: true},
			{Symbol: "trap", Params: []offload.Param{pointer}},
		}}}
		output := filepath.Join(t.TempDir(), "image")
		args := []string{"-std=gnu23", "-O2", "-Wall", "-Werror", "-ffreestanding", "-nogpulib", "-xc", "-", "-o", output}
		if b.Vendor == standin.CUDA {
			image.Kind, image.Triple, image.Arch = offload.PTX, nvptx.Triple, "sm_75"
			args = append(args, "-S", "-march=sm_75", "--cuda-feature=+ptx78")
		} else {
			image.Kind, image.Triple, image.Arch = offload.Object, amdgpu.Triple, "gfx90a"
			args = append(args, "-mcpu=gfx90a")
		}
		testtool.Run(t, kernelSource, testtool.LLVM(t, "clang"), append(args, "--target="+image.Triple)...)
		var err error
		image.Data, err = os.ReadFile(output)
		Must(t, err)
		b.image = image
	})
	if b.image == nil {
		t.Fatal("the test kernels did not build")
	}
	return b.image
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Serve starts a stand-in, with one usual GPU if config.GPUs is nil. The test
// fails if it breaks a rule.
func (b *Backend) Serve(t testing.TB, config standin.Config) *standin.Server {
	t.Helper()
	config.Vendor = b.Vendor
	if config.GPUs == nil {
		config.GPUs = []string{b.GPU}
	}
	server, err := standin.Start(t.TempDir(), config)
	Must(t, err)
	t.Cleanup(func() {
		Must(t, server.Close())
		for _, violation := range server.Report().Violations {
			t.Error(violation)
		}
		for _, fault := range server.Report().Faults {
			t.Log(fault)
		}
	})
	return server
}

// A Rig is a device with the test kernels loaded.
type Rig struct {
	backend.Device
	Server *standin.Server
	Module backend.Module
	Queue  backend.Stream
	t      testing.TB
}

// Rig sets up the first device of a new stand-in.
func (b *Backend) Rig(t testing.TB, config standin.Config) *Rig {
	t.Helper()
	return b.rigs(t, config)[0]
}

func (b *Backend) rigs(t testing.TB, config standin.Config) []*Rig {
	t.Helper()
	server := b.Serve(t, config)
	devices, err := b.Open(server.Library(), backend.Options{})
	Must(t, err)
	var rigs []*Rig
	for _, device := range devices {
		r := &Rig{Device: device, Server: server, t: t}
		r.Module, err = device.Load(b.Image(t))
		Must(t, err)
		r.Queue, err = device.Stream()
		Must(t, err)
		rigs = append(rigs, r)
	}
	return rigs
}

// Buffer allocates device memory.
func (r *Rig) Buffer(size int) backend.DeviceAddr {
	r.t.Helper()
	addr, err := r.Alloc(uint64(size))
	Must(r.t, err)
	return addr
}

// Kernel finds one of the test kernels.
func (r *Rig) Kernel(name string) backend.Kernel {
	r.t.Helper()
	kernel, err := r.Module.Kernel(name)
	Must(r.t, err)
	return kernel
}

// Launch describes one block of threads. The arguments are padded as a C struct's are.
func Launch(threads uint32, pointer backend.DeviceAddr, more ...uint32) *backend.Launch {
	args := binary.LittleEndian.AppendUint64(nil, uint64(pointer))
	for _, value := range more {
		args = binary.LittleEndian.AppendUint64(args, uint64(value))
	}
	return &backend.Launch{Grid: backend.Dim3{1, 1, 1}, Block: backend.Dim3{threads, 1, 1}, Args: args}
}

// Expect waits for the stream, and checks the words at an address.
func (r *Rig) Expect(addr backend.DeviceAddr, want ...uint32) {
	r.t.Helper()
	data := make([]byte, 4*len(want))
	Must(r.t, r.Queue.CopyFromDevice(data, addr))
	Must(r.t, r.Queue.Sync())
	if got := decode(data); !slices.Equal(got, want) {
		r.t.Errorf("the device holds %v, want %v", got, want)
	}
}

func encode(values ...uint32) []byte {
	var data []byte
	for _, value := range values {
		data = binary.LittleEndian.AppendUint32(data, value)
	}
	return data
}

func decode(data []byte) []uint32 {
	var values []uint32
	for word := range slices.Chunk(data, 4) {
		values = append(values, binary.LittleEndian.Uint32(word))
	}
	return values
}
