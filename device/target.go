// Package device turns LLVM IR into code for GPUs and for the CPU device: the
// split of host IR, the device link, and the libraries that it links.
//
// Work loads LLVM, whose fatal errors end the process, so call it in a process
// of its own and from one goroutine. The rest is safe for concurrent use.
package device

import "github.com/offcc/offcc/internal/build/toolchain"

// A Vendor is a kind of device, named as in its triple.
type Vendor string

// A Target is what one image is built for.
type Target struct {
	Vendor Vendor
	// Arch is a processor, with its features where the vendor has any, and empty for the CPU.
	Arch string
}

// Triple is the target's LLVM triple.
func (t Target) Triple() string { return t.Vendor.facts().Triple }

// String names the target for people and in file names: gfx90a, sm_90 or x86_64.
func (t Target) String() string {
	if t.Arch == "" {
		return string(t.Vendor)
	}
	return t.Arch
}

// BuildLibraries builds a vendor's device libraries into dir, starting tools through run.
func BuildLibraries(v Vendor, tools *toolchain.Toolchain, dir string, run func(argv []string) error) error {
	found, err := v.find()
	if err != nil {
		return err
	}
	return found.Recipe().Build(tools, dir, run)
}

// LibrariesName is their name in a store. It changes whenever BuildLibraries would build something else.
func LibrariesName(v Vendor, tools *toolchain.Toolchain, store *toolchain.Store) string {
	found, err := v.find()
	if err != nil {
		// BuildLibraries reports it.
		return string(v)
	}
	recipe := found.Recipe()
	return string(v) + "-" + recipe.ID() + "-" + store.Fingerprint(recipe.Inputs(tools))
}
