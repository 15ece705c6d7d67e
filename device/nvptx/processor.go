// Package nvptx holds the facts about NVIDIA's GPUs that the compiler and the
// runtime share: processors, PTX versions, compatibility and address spaces.
// Its sources are the PTX ISA and the CUDA programming guide.
//
// It has no state and loads nothing, so it is safe for concurrent use.
package nvptx

import (
	"fmt"
	"strings"
)

// Triple is the target triple of NVPTX device code.
const Triple = "nvptx64-nvidia-cuda"

// WarpSize is the number of threads in a warp, on every processor.
const WarpSize = 32

// A Capability is a compute capability as an sm name spells it: 8.6 is 86.
type Capability int

func (c Capability) major() int { return int(c) / 10 }

// String gives the name of the plain processor, such as sm_86.
func (c Capability) String() string { return fmt.Sprintf("sm_%d", int(c)) }

// A PTXVersion is a version of the PTX ISA: 7.8 is 78.
type PTXVersion int

// String gives the form of the .version directive.
func (v PTXVersion) String() string { return fmt.Sprintf("%d.%d", v/10, v%10) }

// Feature is LLVM's target feature for the version, such as "+ptx78".
func (v PTXVersion) Feature() string { return fmt.Sprintf("+ptx%d", int(v)) }

// A Processor is a target of code generation.
type Processor struct {
	Name       string
	Capability Capability
	// PTX is the version to emit: the oldest that has the processor, but at least
	// 7.8, so that the code loads on as many drivers as it can.
	PTX PTXVersion
}

var processors = [...]Processor{
	{"sm_70", 70, 78},
	{"sm_72", 72, 78},
	{"sm_75", 75, 78},
	{"sm_80", 80, 78},
	{"sm_86", 86, 78},
	{"sm_87", 87, 78},
	{"sm_88", 88, 90},
	{"sm_89", 89, 78},
	{"sm_90", 90, 78}, {"sm_90a", 90, 80},
	{"sm_100", 100, 86}, {"sm_100a", 100, 86}, {"sm_100f", 100, 88},
	{"sm_101", 101, 86}, {"sm_101a", 101, 86}, {"sm_101f", 101, 88},
	{"sm_103", 103, 88}, {"sm_103a", 103, 88}, {"sm_103f", 103, 88},
	{"sm_110", 110, 90}, {"sm_110a", 110, 90}, {"sm_110f", 110, 90},
	{"sm_120", 120, 87}, {"sm_120a", 120, 87}, {"sm_120f", 120, 88},
	{"sm_121", 121, 88}, {"sm_121a", 121, 88}, {"sm_121f", 121, 88},
}

// Lookup finds a processor by name.
func Lookup(name string) (Processor, bool) {
	for _, p := range &processors {
		if p.Name == name {
			return p, true
		}
	}
	return Processor{}, false
}

// Names lists the processors, oldest first.
func Names() []string {
	names := make([]string, len(processors))
	for i, p := range &processors {
		names[i] = p.Name
	}
	return names
}

// AllMajor is a set whose cubins cover every desktop and server GPU from sm_70
// on. It has sm_75 because ptxas 13 no longer makes the sm_70 cubin that would
// serve there.
func AllMajor() []string {
	return []string{"sm_70", "sm_75", "sm_80", "sm_90", "sm_100", "sm_120"}
}

func (p Processor) archSpecific() bool   { return strings.HasSuffix(p.Name, "a") }
func (p Processor) familySpecific() bool { return strings.HasSuffix(p.Name, "f") }
