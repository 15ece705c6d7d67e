// Package image tells the file format of a device image, and reads what its kernels need of a GPU.
//
// It has no state, and is safe for concurrent use.
package image

import (
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/offload"
)

// A Format is a kind of file that an offload container can hold.
type Format interface {
	// Name is also the extension of such a file.
	Name() string
	// Kernels gives the resources of each kernel, by symbol. It is empty if the format has no such figures.
	Kernels(data []byte) (map[string]*Resources, error)
}

// Resources are what one kernel needs.
type Resources struct {
	Registers       uint64 `json:"registers"`
	ScalarRegisters uint64 `json:"scalar_registers,omitempty"`
	SharedBytes     uint64 `json:"shared_bytes"`
	StackBytes      uint64 `json:"stack_bytes"`
	DynamicStack    bool   `json:"dynamic_stack"`
	// RegisterText gives the counts of registers in the vendor's words.
	RegisterText string `json:"-"`
}

// The formats.
var (
	CodeObject Format = codeObject{}
	PTX        Format = ptxText{}
	Cubin      Format = cubinFile{}
	Bitcode    Format = unmeasured("bc")
	// CPULibrary is an image for the CPU device, and CPUObject is code for one that is not linked yet.
	CPULibrary Format = unmeasured("so")
	CPUObject  Format = unmeasured("o")
	// Unknown is what another toolchain may store, such as SPIR-V. It can be copied out, but not read.
	Unknown Format = unmeasured("bin")
)

// FormatOf tells an image's format from what its container says of it.
func FormatOf(stored *offload.Image) Format {
	isObject := stored.Kind == offload.Object
	for _, row := range []struct {
		matches bool
		format  Format
	}{
		{stored.Kind == offload.Bitcode, Bitcode},
		{stored.Kind == offload.PTX, PTX},
		{stored.Kind == offload.Cubin || isObject && stored.Triple == nvptx.Triple, Cubin},
		{isObject && stored.Triple == amdgpu.Triple, CodeObject},
		{isObject && isForCPU(stored) && stored.Manifest != nil, CPULibrary},
		{isObject && isForCPU(stored) && stored.Manifest == nil, CPUObject},
	} {
		if row.matches {
			return row.format
		}
	}
	return Unknown
}

// Arch names an image's architecture for people and in file names: gfx90a, sm_90 or x86_64.
func Arch(stored *offload.Image) string {
	if stored.Arch == "" || isForCPU(stored) {
		return tripleArch(stored)
	}
	return stored.Arch
}

func isForCPU(stored *offload.Image) bool { return tripleArch(stored) == "x86_64" }

func tripleArch(stored *offload.Image) string {
	arch, _, _ := strings.Cut(stored.Triple, "-")
	return arch
}
