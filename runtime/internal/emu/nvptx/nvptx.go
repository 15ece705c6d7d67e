// Package nvptx emulates an NVIDIA GPU by running PTX, following NVIDIA's PTX ISA.
//
// Loading a module checks every instruction and compiles it to operations on
// whole warps, so that running meets no unknown opcode and no unresolved name.
// Threads of a warp that diverge run as separate strands, which merge again in
// program order, and each of which is sure to make progress.
//
// A loaded module is immutable. A block and its warps belong to one goroutine.
package nvptx

import (
	"fmt"

	target "github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// The emulated device has the limits of sm_90.
const (
	warpSize        = target.WarpSize
	maxBlockThreads = 1024
	maxStaticShared = 48 << 10
	maxSharedBytes  = 227 << 10
	maxStackBytes   = 512 << 10
	maxParamBytes   = 32764
	maxConstBytes   = 64 << 10
	barrierCount    = 16
)

// New makes an emulated device.
func New(options backend.Options) backend.Device { return emu.New(isa{}, options) }

type isa struct{}

func (isa) Info() backend.Info {
	return backend.Info{
		Backend:        "emu:nvptx",
		Name:           "offcc PTX emulator",
		Arch:           "sm_90",
		ComputeUnits:   uint32(emu.Cores()),
		ThreadsPerUnit: maxBlockThreads,
		ClockHz:        1e9,
		Emulated:       true,
	}
}

// Rank takes PTX for any processor, since they differ only in which
// instructions they have. It prefers the newest up to sm_90, whose limits the
// device has.
func (isa) Rank(image *offload.Image) (int, error) {
	if image.Kind == offload.Cubin {
		return 0, fmt.Errorf("the emulator runs PTX, and not the machine code of %s", image.Arch)
	}
	processor, ok := target.Lookup(image.Arch)
	if image.Kind != offload.PTX || !ok {
		return 0, fmt.Errorf("it is not PTX for a known NVIDIA processor (build with --offload-arch=sm_75)")
	}
	if processor.Capability > 90 {
		return 1, nil
	}
	return int(processor.Capability), nil
}

func (i isa) Load(memory *emu.Memory, image *offload.Image) (backend.Module, error) {
	if _, err := i.Rank(image); err != nil {
		return nil, fmt.Errorf("can't load the %s image: %w", image.Arch, err)
	}
	if emu.HasAVX2() {
		wideLanes.Store(warpSize)
	}
	m, err := load(memory, image.Data)
	if err != nil {
		return nil, fmt.Errorf("can't load the %s image: %w", image.Arch, err)
	}
	return m, nil
}
