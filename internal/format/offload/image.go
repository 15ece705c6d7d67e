// Package offload holds the formats that the compiler writes and the runtime
// reads: LLVM's offload container, and offcc's manifest of an image.
//
// Values are immutable once built, and safe to share between goroutines.
package offload

// ImageKind is the container's code for what an image holds.
type ImageKind uint16

// The kinds, numbered as in LLVM's container.
const (
	Object  ImageKind = 1 // an AMDGPU code object or a CPU shared object
	Bitcode ImageKind = 2
	Cubin   ImageKind = 3
	PTX     ImageKind = 5
)

// An Image is device code for one architecture.
type Image struct {
	Kind   ImageKind
	Triple string
	// Arch is a processor such as sm_90, or a target ID such as gfx90a:xnack+.
	Arch string
	// Manifest is nil for bitcode, which is not linked yet.
	Manifest *Manifest
	// Origin is set for bitcode that offcc compiled.
	Origin *Origin
	Data   []byte
}

// originKey is the container string that holds an Origin, as JSON.
const originKey = "offcc-origin"

// An Origin is what the link must know of a compile, since link lines lose their flags.
type Origin struct {
	OptLevel int  `json:"opt_level"`
	Fortran  bool `json:"fortran,omitempty"`
	// KeepVariables records --cuda-noopt-device-debug.
	KeepVariables bool `json:"keep_variables,omitempty"`
	// FromIR says that the input was IR, not source.
	FromIR bool `json:"from_ir,omitempty"`
	// Probes is the instrumentation that the link adds to this code.
	Probes Probes `json:"probes,omitempty"`
}
