package split

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// plainKernels lists the kernels that are not OpenMP regions.
func plainKernels(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(ir.Definitions(m), func(fn llvm.Value) bool {
		isKernel := fn.Attr(llvm.OnFunction, ir.PlainKernelAttr) != 0 || fn.CallConv().IsKernel()
		return !isKernel || strings.HasPrefix(fn.Name(), ir.RegionPrefix)
	})
}

// plainVariables lists the variables that the host may look up by name: those
// in global or constant memory that other modules can see.
func plainVariables(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(m.Globals(), func(global llvm.Value) bool {
		space := global.Type().Space()
		return space != target.Global && space != target.Constant || global.IsDeclaration() || global.Linkage() != llvm.External ||
			m.SizeOf(global.ValueType()) == 0
	})
}

// CheckKernels refuses plain kernels that neither host nor device could use.
var CheckKernels = pass.Pass{Name: "check-kernels", Run: func(u *pass.Unit) error { return checkPlainKernels(u.Module, u.Inputs[0]) }}

func checkPlainKernels(m llvm.Module, path string) error {
	for _, kernel := range plainKernels(m) {
		signature := kernel.ValueType()
		switch {
		case signature.Result().Kind() != llvm.VoidKind || signature.IsVariadic():
			return fmt.Errorf("%s: kernel %q has type `%s`\nnote: a kernel returns void, and has a fixed number of parameters", path, kernel.Name(), signature)
		case kernel.Linkage().IsLocal():
			return fmt.Errorf("%s: kernel %q is local to its module, so no program could find it\nnote: give it external linkage", path, kernel.Name())
		case len(ir.CallsOf(kernel)) > 0:
			return fmt.Errorf("%s: %s calls the kernel %q\nnote: move the kernel's body to a function that both call",
				path, ir.DescribeSite(ir.CallsOf(kernel)[0]), kernel.Name())
		}
	}
	return nil
}

// A handle is the host's stand-in for a plain kernel or variable.
type handle struct {
	name string
	size uint64 // 0 for a kernel
}

func handlesOf(m llvm.Module) []handle {
	var handles []handle
	for _, kernel := range plainKernels(m) {
		handles = append(handles, handle{name: kernel.Name()})
	}
	for _, variable := range plainVariables(m) {
		handles = append(handles, handle{variable.Name(), m.SizeOf(variable.ValueType())})
	}
	return handles
}

// addHandles gives each an entry, and a host address for that entry to hold.
func addHandles(host llvm.Module, handles []handle) {
	for _, h := range handles {
		// The name is not the kernel's own, which may be that of a host function.
		symbol := host.AddGlobal(".offloading.handle."+h.name, llvm.Array(llvm.Int(8), max(h.size, 1)), target.Generic)
		symbol.SetInitializer(llvm.Null(symbol.ValueType()))
		symbol.SetLinkage(llvm.Weak)
		symbol.SetVisibility(llvm.Hidden)
		writeEntry(host, entry{name: h.name, address: symbol, nameAddress: ir.StringGlobal(host, h.name, target.Generic), size: int64(h.size)})
	}
}

// dropDeviceCode removes from a host module its plain kernels, and the
// functions and variables that only a device can have.
func dropDeviceCode(m llvm.Module) error {
	seeds := plainKernels(m)
	for _, symbol := range slices.Concat(m.Functions(), m.Globals()) {
		if symbol.Type().Space() != target.Generic || symbol.IsDeclaration() && isPortableBuiltin(symbol.Name()) {
			seeds = append(seeds, symbol)
		}
	}
	if len(seeds) == 0 {
		return nil
	}
	for _, v := range ir.Reach(seeds, dependants) {
		if kind := v.Kind(); (kind == llvm.FunctionKind || kind == llvm.GlobalKind) && !v.IsDeclaration() {
			v.SetLinkage(llvm.Internal)
		}
	}
	return ir.RunPasses(m, "globaldce")
}

// dependants lists the functions, and the constants on the way to them, that use v.
func dependants(v llvm.Value) []llvm.Value {
	var found []llvm.Value
	for _, user := range v.Users() {
		if user.Kind() == llvm.InstructionKind {
			found = append(found, user.Function())
		} else if user.Kind() == llvm.ExpressionKind {
			found = append(found, user)
		}
	}
	// Code that names a region's fallback, or main, is the host's whatever it calls.
	return slices.DeleteFunc(found, func(fn llvm.Value) bool { return fn.Name() == "main" || strings.HasPrefix(fn.Name(), ir.RegionPrefix) })
}

// isPortableBuiltin tells the functions of rt/openmp/portable.c from those of offcc.h.
func isPortableBuiltin(name string) bool {
	return slices.Contains([]string{
		"offcc_thread_id", "offcc_block_id", "offcc_block_size", "offcc_grid_size", "offcc_lane_id", "offcc_wavefront_size",
		"offcc_barrier", "offcc_fence", "offcc_shuffle", "offcc_shuffle_down", "offcc_shuffle_xor", "offcc_ballot",
	}, name)
}

// exportPlainVariables has the device link keep them, under their names.
func exportPlainVariables(m llvm.Module) {
	for _, variable := range plainVariables(m) {
		ir.AddExport(m, ir.Export{Name: variable.Name()})
	}
}

// fromDeviceIR gives a target's part of IR that was compiled for a GPU.
func fromDeviceIR(m llvm.Module, t *target.Traits, path string) (llvm.Module, error) {
	if !t.GPU {
		empty := llvm.NewModule(path)
		empty.SetTriple(t.Spec.Triple)
		return empty, nil
	}
	if !t.Suits(m.Triple()) {
		return 0, fmt.Errorf("%s: this is IR for %s, and can't be compiled for %s\nnote: name only its vendor in -fopenmp-targets", path, m.Triple(), t.Name)
	}
	exportPlainVariables(m)
	return m, nil
}

// hostOfDeviceIR makes the host's part of such IR, which is only entries.
func hostOfDeviceIR(m llvm.Module, host *target.Traits, path string) (llvm.Module, error) {
	if slices.ContainsFunc(ir.Definitions(m), func(fn llvm.Value) bool { return strings.HasPrefix(fn.Name(), ir.RegionPrefix) }) {
		return 0, fmt.Errorf("%s: this is OpenMP device code for %s, with no host code\nnote: give offcc the host's IR, from `offcc -S -emit-llvm`", path, m.Triple())
	}
	entries := llvm.NewModule("")
	entries.SetTriple(host.Spec.Triple)
	addHandles(entries, handlesOf(m))
	return entries, nil
}
