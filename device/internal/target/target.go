// Package target describes a device to the passes over IR, so that they test
// traits rather than vendors. A Traits value is immutable.
package target

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The address spaces that both GPU vendors number alike.
const (
	Generic  llvm.AddrSpace = llvm.AddrSpace(amdgpu.Generic)
	Global   llvm.AddrSpace = llvm.AddrSpace(amdgpu.Global)
	Shared   llvm.AddrSpace = llvm.AddrSpace(amdgpu.Shared)
	Constant llvm.AddrSpace = llvm.AddrSpace(amdgpu.Constant)
)

// MaxBlockThreads is the largest block of both GPU vendors.
const MaxBlockThreads = 1024

// Traits are the facts about one target that passes depend on.
type Traits struct {
	// Name is the target as users spell it.
	Name string
	Spec llvm.MachineSpec
	GPU  bool
	// KernelConv is the calling convention of kernels.
	KernelConv llvm.CallConv
	// StackSpace and GlobalSpace are where IR must put allocas and globals.
	StackSpace, GlobalSpace llvm.AddrSpace
	WavefrontSize           uint32
	// DeviceScope is the scope of atomics that only the device's own threads share.
	DeviceScope string
	// Lockstep says that a lane can't wait for another of its wavefront.
	Lockstep bool
	// DynamicSlots says that an alloca's size may vary. On AMDGPU, LLVM 22 scales
	// such a slot's address or its size by the wavefront's, so the heap is used.
	DynamicSlots bool
	// StackAtomics says that an atomic update may address the stack.
	StackAtomics bool
	// TextOnly says that the back end writes only assembly.
	TextOnly bool
	// SimulatesTraps says that the back end expands each trap into a loop.
	SimulatesTraps bool
	// Structurises says that the back end runs StructurizeCFG.
	Structurises bool
	// MisfoldsSub says that the back end takes `0.0 - x` for a negation.
	MisfoldsSub bool
	// MisfoldsOr says that the back end may fold `or x, -1` to x after selection.
	MisfoldsOr bool
	// LeastCodeGenLevel is the lowest level at which the back end is reliable.
	// Functions marked optnone keep their variables in memory at any level.
	LeastCodeGenLevel int
	// ModuleFlags are integer flags that the back end reads.
	ModuleFlags map[string]int64
	// Options are for LLVM's own command line.
	Options []string
	// BlockLimit gives the attribute that bounds a kernel's block.
	BlockLimit func(threads uint32) (key, value string)
}

// AMDGPU describes a target ID.
func AMDGPU(arch string) (*Traits, error) {
	id, err := amdgpu.ParseTargetID(arch)
	if err != nil {
		return nil, err
	}
	// Version 6 loads only on ROCm 6.3 and later, and only generic targets need it.
	codeObjectVersion := int64(500)
	if id.Processor.IsGeneric() {
		codeObjectVersion = 600
	}
	features := id.Features()
	if id.Processor.Generation >= 11 {
		// With 16-bit registers, LLVM 22.1 truncates copies at -O0, as in bswap.i64.
		features = append(features, "-real-true16")
	}
	return &Traits{
		Name: arch,
		Spec: llvm.MachineSpec{Backend: "AMDGPU", Triple: amdgpu.Triple,
			Processor: id.Processor.Name, Feature: strings.Join(features, ",")},
		GPU:            true,
		KernelConv:     llvm.AMDGPUKernel,
		StackSpace:     llvm.AddrSpace(amdgpu.Private),
		GlobalSpace:    llvm.AddrSpace(amdgpu.Global),
		WavefrontSize:  id.Processor.WavefrontSize(),
		DeviceScope:    "agent",
		Lockstep:       true,
		StackAtomics:   true,
		Structurises:   true,
		MisfoldsSub:    true,
		MisfoldsOr:     true,
		SimulatesTraps: id.Processor.Generation == 11,
		// At level 0, LLVM 22.1 reloads spilled lane masks from the wrong slot in loops.
		LeastCodeGenLevel: 1,
		// LLVM 22.1's SDWA peephole drops a sign extension that it folds into a float instruction.
		Options:     []string{"-amdgpu-sdwa-peephole=false"},
		ModuleFlags: map[string]int64{"amdhsa_code_object_version": codeObjectVersion},
		BlockLimit: func(threads uint32) (string, string) {
			return "amdgpu-flat-work-group-size", fmt.Sprintf("1,%d", threads)
		},
	}, nil
}

// NVPTX describes an sm processor.
func NVPTX(arch string) (*Traits, error) {
	processor, ok := nvptx.Lookup(arch)
	if !ok {
		return nil, fmt.Errorf("unknown NVIDIA GPU %q", arch)
	}
	return &Traits{
		Name:          arch,
		Spec:          llvm.MachineSpec{Backend: "NVPTX", Triple: nvptx.Triple, Processor: arch, Feature: processor.PTX.Feature()},
		GPU:           true,
		KernelConv:    llvm.PTXKernel,
		WavefrontSize: nvptx.WarpSize,
		DeviceScope:   "device",
		DynamicSlots:  true,
		TextOnly:      true,
		// LLVM 22 can't select conversions between i128 and floats for NVPTX.
		Options: []string{"-expand-fp-convert-bits=64"},
		BlockLimit: func(threads uint32) (string, string) {
			return "nvvm.maxntid", fmt.Sprint(threads)
		},
	}, nil
}

// CPU describes the CPU device.
func CPU(triple string) *Traits {
	return &Traits{Name: "x86_64", Spec: llvm.MachineSpec{Backend: "X86", Triple: triple, Processor: "x86-64"}}
}

// Machine makes the target's code generator.
func (t *Traits) Machine(optLevel int) (llvm.Machine, error) {
	spec := t.Spec
	spec.OptLevel = max(optLevel, t.LeastCodeGenLevel)
	return llvm.NewMachine(spec)
}

// Suits says whether IR with a triple was written for this kind of device.
func (t *Traits) Suits(triple string) bool {
	arch, _, _ := strings.Cut(t.Spec.Triple, "-")
	return strings.HasPrefix(triple, arch)
}

// IsGPUTriple says whether a triple is one of a GPU vendor.
func IsGPUTriple(triple string) bool {
	return strings.HasPrefix(triple, "amdgcn") || strings.HasPrefix(triple, "nvptx")
}
