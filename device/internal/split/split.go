// Package split separates an IR file into its host and device parts.
//
// Where the file holds no device code, it derives some from the host's: each
// entry names a host function, the region's fallback, which becomes a kernel.
// The result has the form that clang's device pass gives, so the device link
// treats both alike. Like package llvm, it is for one goroutine.
package split

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// readInput reads an IR file, and refuses kernels that neither half could use.
func readInput(path string) (llvm.Module, error) {
	m, err := ir.Read(path)
	if err != nil {
		return 0, err
	}
	return m, checkPlainKernels(m, path)
}

// Device gives one target's part of an IR file.
func Device(path string, t *target.Traits) (llvm.Module, error) {
	m, err := readInput(path)
	if err != nil {
		return 0, err
	}
	if target.IsGPUTriple(m.Triple()) {
		return fromDeviceIR(m, t, path)
	}
	code, embedded, err := embeddedCode(m, t, path)
	if err != nil {
		return 0, err
	}
	if code != nil {
		return ir.Parse(code, path)
	}
	entries, err := readEntries(m, path)
	if err != nil {
		return 0, err
	}
	if err := checkFallbacks(m, entries, path); err != nil {
		if len(embedded) > 0 {
			return 0, fmt.Errorf("%s: this IR holds device code for %s, but none for %s\nnote: emit it again with --offload-arch=%[3]s",
				path, strings.Join(embedded, ", "), t.Name)
		}
		return 0, err
	}
	if err := derive(m, entries, t); err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// derive turns a host module into a device module. Functions with external
// linkage all stay, since another file's regions may call them.
func derive(m llvm.Module, entries []entry, t *target.Traits) error {
	keepDeviceConstructors(m, entries)
	ir.DropKeepLists(m)
	m.DropAssembly()
	for _, object := range embeddedObjects(m) {
		object.SetSection("")
		object.SetLinkage(llvm.Private)
	}
	var kernels []llvm.Value
	for _, e := range entries {
		if !e.global.IsUsed() {
			e.global.Delete()
		}
		if e.isKernel() {
			kernels = append(kernels, makeKernel(m.Function(e.name)))
		} else if e.size > 0 {
			exportVariable(m, e)
		}
	}
	answerAsDevice(m)
	if t.GPU {
		exportPlainVariables(m)
	} else if err := dropDeviceCode(m); err != nil {
		return err
	} else if m.Triple() == "" {
		m.SetTriple(t.Spec.Triple)
	}
	if err := ir.RunPasses(m, "globaldce"); err != nil {
		return err
	}
	if t.GPU {
		if err := deriveForGPU(m, kernels, t); err != nil {
			return err
		}
	}
	if err := m.Verify(); err != nil {
		return fmt.Errorf("internal error: the split for %s made invalid IR: %w", t.Name, err)
	}
	return nil
}

func deriveForGPU(m llvm.Module, kernels []llvm.Value, t *target.Traits) error {
	// No exception is thrown on a GPU: __cxa_throw fails the link if it is reached.
	if err := dropUnwinding(m); err != nil {
		return err
	}
	forks := findForks(m)
	reductions := findReductions(m, forks)
	configs := make([]openmp.Config, len(kernels))
	for i, kernel := range kernels {
		configs[i] = openmp.Config{SPMD: runOnAllThreads(kernel, forks, reductions), MaxThreads: maxThreads(kernel, forks)}
	}

	retargetFunctions(m, t)
	convertLoops(m, forks)
	convertReductions(m, reductions)
	convertForks(m, forks)
	if err := runOnAll(m, "function(unreachableblockelim)"); err != nil {
		return err
	}
	if err := ir.RunPasses(m, "globaldce"); err != nil {
		return err
	}
	machine, err := t.Machine(0)
	if err != nil {
		return err
	}
	machine.Adopt(m)
	moveSlots(m, t)
	ir.MoveGlobals(m, t.GlobalSpace)
	for i, kernel := range kernels {
		openmp.Enclose(kernel, t, configs[i])
	}
	return nil
}

// makeKernel gives a region's host function the leading pointer that kernels take.
func makeKernel(fallback llvm.Value) llvm.Value {
	m, name := fallback.Module(), fallback.Name()
	fallback.SetName("")
	kernel := m.AddFunction(name, llvm.Signature(llvm.Void(), slices.Insert(fallback.ValueType().Params(), 0, ir.Ptr())...))
	kernel.TakeBody(fallback)
	kernel.CopyTraits(fallback)
	kernel.SetLinkage(llvm.WeakODR)
	kernel.SetVisibility(llvm.Protected)
	kernel.AddAttrs(llvm.OnFunction, fallback.Attrs(llvm.OnFunction)...)
	for i, param := range fallback.Params() {
		moved := kernel.Params()[i+1]
		moved.SetName(param.Name())
		param.ReplaceWith(moved)
		kernel.AddAttrs(llvm.OnParam(i+1), fallback.Attrs(llvm.OnParam(i))...)
	}
	fallback.ReplaceWith(m.Declare(ir.UnsupportedName("a target region inside device code"), fallback.ValueType()))
	fallback.Delete()
	return kernel
}

// answerAsDevice replaces the host's variant of omp_is_initial_device, which omp.h inlines.
func answerAsDevice(m llvm.Module) {
	for _, fn := range m.Functions() {
		if strings.HasPrefix(fn.Name(), "omp_is_initial_device") || strings.Contains(fn.Name(), "omp_is_initial_device$ompvariant$") {
			for _, call := range ir.CallsOf(fn) {
				ir.Replace(call, llvm.Null(call.Type()))
			}
			// C++ may invoke it, or take its address.
			for _, inst := range fn.Instructions() {
				if inst.Opcode() == llvm.Ret {
					inst.SetOperand(0, llvm.Null(inst.Operand(0).Type()))
				}
			}
		}
	}
}
