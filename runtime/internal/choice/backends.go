package choice

import (
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/cpu"
	"github.com/offcc/offcc/runtime/internal/cuda"
	"github.com/offcc/offcc/runtime/internal/emu/amdgcn"
	"github.com/offcc/offcc/runtime/internal/emu/nvptx"
	"github.com/offcc/offcc/runtime/internal/hsa"
)

// A Backend is one kind of device.
type Backend struct {
	// Name is the value of OFFCC_DEVICE.
	Name string
	// Triple starts the triples of the images that it may run.
	Triple        string
	GPU, Emulated bool
	Open          func(backend.Options) ([]backend.Device, error)
}

// allBackends is the one list of back ends. An image that none of them claims can't run.
func allBackends() []Backend {
	return []Backend{
		{Name: "cuda", Triple: "nvptx", GPU: true, Open: cuda.Open},
		{Name: "hsa", Triple: "amdgcn", GPU: true, Open: hsa.Open},
		{Name: "cpu", Triple: "x86_64", Open: cpu.Open},
		{Name: "emu:amdgcn", Triple: "amdgcn", Emulated: true, Open: emulator(amdgcn.New)},
		{Name: "emu:nvptx", Triple: "nvptx", Emulated: true, Open: emulator(nvptx.New)},
	}
}

func emulator(create func(backend.Options) backend.Device) func(backend.Options) ([]backend.Device, error) {
	return func(options backend.Options) ([]backend.Device, error) { return []backend.Device{create(options)}, nil }
}
