package device

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/device/internal/vendors"
)

// Vendors lists the kinds of device.
func Vendors() []Vendor {
	var all []Vendor
	for _, v := range vendors.All {
		all = append(all, Vendor(vendors.Name(v)))
	}
	return all
}

// VendorOf reads a triple, or its first word.
func VendorOf(triple string) (Vendor, bool) {
	if v := vendors.Named(triple); v != nil {
		return Vendor(vendors.Name(v)), true
	}
	return "", false
}

// ForBackend gives the vendor whose images run on a value of OFFCC_DEVICE, if there is just one.
func ForBackend(name string) (Vendor, bool) {
	for _, v := range Vendors() {
		if slices.Contains(v.facts().Backends, name) {
			return v, true
		}
	}
	return "", false
}

func (v Vendor) find() (vendors.Vendor, error) {
	if found := vendors.Named(string(v)); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("unknown device vendor %q", v)
}

// facts are empty for an unknown vendor, for which all that makes a command or code fails.
func (v Vendor) facts() target.Facts {
	found, err := v.find()
	if err != nil {
		return target.Facts{}
	}
	return found.Facts()
}

// IsGPU is false for the CPU device.
func (v Vendor) IsGPU() bool { return v.facts().GPU }

// Default is the vendor's target when nothing names an architecture.
func (v Vendor) Default() Target { return Target{v, v.facts().DefaultArch} }

// Host is the CPU device, whose code is the host's.
var Host = Target{Vendor: Vendor(vendors.Name(vendors.Host))}

// ErrUnknownArch is wrapped by ParseArch for a name that is no processor's, as against one with bad features.
var ErrUnknownArch = target.ErrUnknownArch

// ParseArch reads a GPU's architecture.
func ParseArch(name string) (Target, error) {
	v, arch, err := vendors.ParseArch(name)
	if err != nil {
		return Target{}, err
	}
	return Target{Vendor(vendors.Name(v)), arch}, nil
}

// TargetOf says what an image with a triple and an architecture was built for.
func TargetOf(triple, arch string) (Target, bool) {
	v, ok := VendorOf(triple)
	if ok && len(v.facts().Archs) == 0 {
		return Target{Vendor: v}, true
	}
	t, err := ParseArch(arch)
	return t, ok && err == nil && t.Vendor == v
}

// ArchNames lists every vendor's processors.
func ArchNames() []string {
	var names []string
	for _, v := range Vendors() {
		names = append(names, v.facts().Archs...)
	}
	return names
}

// AllMajor is what --offload-arch=all-major stands for.
func AllMajor() []Target {
	var targets []Target
	for _, v := range Vendors() {
		for _, arch := range v.facts().AllMajor {
			targets = append(targets, Target{v, arch})
		}
	}
	return targets
}

// Macros lists the starts of the macros that only a device pass defines.
func Macros() []string {
	var macros []string
	for _, v := range Vendors() {
		macros = append(macros, v.facts().Macros...)
	}
	return macros
}

// IsGPU is false for the CPU device.
func (t Target) IsGPU() bool { return t.Vendor.IsGPU() }

// Processor is the architecture without its features.
func (t Target) Processor() string {
	processor, _, _ := strings.Cut(t.Arch, ":")
	return processor
}

// Flag is the option of offcc that asks for the target.
func (t Target) Flag() string {
	if t.Arch == "" {
		return "-fopenmp-targets=" + string(t.Vendor)
	}
	return "--offload-arch=" + t.Arch
}

// Serves says whether bitcode built for t can go into the image of another target.
func (t Target) Serves(wanted Target) bool {
	v, err := t.Vendor.find()
	return err == nil && t.Vendor == wanted.Vendor && v.Serves(t.Arch, wanted.Arch)
}

// RunsOn says whether t's images run on a GPU, whose architecture is as the runtime gives it.
func (t Target) RunsOn(gpu string) bool {
	v, err := t.Vendor.find()
	return err == nil && v.RunsOn(t.Arch, gpu)
}

// The data in which vendors describe their tools.
type (
	// FrontEnd holds a target's flags for the drivers of clang and flang.
	FrontEnd = target.FrontEnd
	// Toolkits are the places of vendors' software that the command line names.
	Toolkits = target.Toolkits
	// FinishOptions describe how generated code becomes images.
	FinishOptions = target.FinishOptions
	// Finishing is the plan that does it.
	Finishing = target.Finishing
	// A Step is one of its commands.
	Step = target.Step
	// An ImageFile is one of its results.
	ImageFile = target.ImageFile
)

// FrontEnd gives the flags of the target's compiles.
func (t Target) FrontEnd() (FrontEnd, error) {
	v, err := t.Vendor.find()
	if err != nil {
		return FrontEnd{}, err
	}
	return v.FrontEnd(t.Arch)
}

// FindVendorMath gives the path of the vendor's math library, or "" for a vendor that has none.
func (t Target) FindVendorMath(kits Toolkits) (string, error) {
	v, err := t.Vendor.find()
	if err != nil {
		return "", err
	}
	return v.FindMath(kits)
}

// Finish plans the commands that turn a Link's output into images. It starts no process.
func (t Target) Finish(o FinishOptions) (Finishing, error) {
	v, err := t.Vendor.find()
	if err != nil {
		return Finishing{}, err
	}
	return v.Finish(t.Arch, o)
}

func (t Target) traits(o PassOptions) (vendors.Vendor, *target.Traits, error) {
	v, err := t.Vendor.find()
	if err != nil {
		return nil, nil, err
	}
	traits, err := vendors.Traits(v, t.Arch, o.NoWorkarounds)
	return v, traits, err
}
