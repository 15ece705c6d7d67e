// Package link makes one target's code from device IR: it joins the modules,
// lowers their OpenMP calls, adds what they use of the device libraries,
// optimises the whole once, and generates code.
//
// Like package llvm, it is for one goroutine.
package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/instrument"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Options describe one link.
type Options struct {
	Inputs    []string
	Target    *target.Traits
	OptLevel  int
	Libraries string
	// VendorMath is the path of libdevice or OCML, or empty.
	VendorMath string
	// Probes holds the instrumentation of those inputs that have any.
	Probes map[string]offload.Probes
	// KeepVariables is as in debuginfo.Options.
	KeepVariables bool
}

// A Program is a linked and optimised module.
type Program struct {
	Module   llvm.Module
	Manifest *offload.Manifest
	machine  llvm.Machine
	target   *target.Traits
	// debug is nil without debug information.
	debug *debuginfo.Pass
	// kernels and variables are in the order of the manifest's.
	kernels, variables []llvm.Value
}

// Link does all but code generation.
func Link(o Options) (*Program, error) {
	t := o.Target
	llvm.SetOptions(t.Options...)
	machine, err := t.Machine(o.OptLevel)
	if err != nil {
		return nil, err
	}
	p := &Program{machine: machine, target: t, Manifest: &offload.Manifest{Version: offload.ManifestVersion}}
	if p.Module, err = p.join(o.Inputs, o.Probes); err != nil {
		return nil, err
	}
	m := p.Module
	libs := &libraries{folder: o.Libraries, program: p}

	p.addConstructorKernels()
	ir.MoveGlobals(m, t.GlobalSpace)
	storeHalvesAsBits(m, t)
	moveWrittenConstants(m, t)
	if t.GPU {
		p.preparePlainKernels()
	}
	p.findRoots()
	if err := p.internalise(); err != nil {
		return nil, err
	}
	p.translateIndirectCalls()
	if t.GPU {
		runtime, err := libs.open(openMPLibrary)
		if err != nil {
			return nil, err
		}
		if p.Manifest.Kernels, err = openmp.Lower(m, runtime, t, p.kernels); err != nil {
			return nil, err
		}
		lowerMath(m, t)
		if err := libs.useCNames(); err != nil {
			return nil, err
		}
		if o.VendorMath != "" {
			if err := libs.linkVendorMath(o.VendorMath); err != nil {
				return nil, err
			}
		}
	} else {
		openmp.LowerForCPU(m)
		p.Manifest.Kernels = make([]offload.Kernel, len(p.kernels))
	}
	if err := p.addProbes(o); err != nil {
		return nil, err
	}
	if err := libs.linkAll(); err != nil {
		return nil, err
	}
	if p.fillTableGaps() {
		if err := libs.linkAll(); err != nil {
			return nil, err
		}
	}
	if err := p.prepareForOptimiser(); err != nil {
		return nil, err
	}
	hoistSlots(m, t)
	if p.debug = debuginfo.New(m, debuginfo.Options{Target: t, OptLevel: o.OptLevel, KeepVariables: o.KeepVariables}); p.debug != nil {
		if m, err = p.debug.Prepare(m); err != nil {
			return nil, err
		}
		p.Module, p.kernels, p.variables = m, nil, nil
	}
	// Callers are named now, while they still exist.
	missing := p.findMissing()

	// The first round makes the runtime's calls of its callbacks direct.
	pipeline := fmt.Sprintf("always-inline,always-inline,globaldce,default<O%d>,globaldce", o.OptLevel)
	if err := machine.Run(m, pipeline); err != nil {
		return nil, err
	}
	if err := missing.stillUsed(m); err != nil {
		return nil, err
	}
	if t.GPU && o.OptLevel >= 2 {
		cheapenDivisions(m)
	}
	hoistSlots(m, t)
	padTraps(m, t)
	showSynchronisation(m, t)
	splitWideOrs(m, t)
	fenceZeroMinuends(m, t)
	if !t.GPU {
		reportFaults(m)
	}
	p.finishManifest()
	return p, nil
}

// Emit generates the program's code.
func (p *Program) Emit(assembly bool) ([]byte, error) {
	kind := llvm.Object
	if assembly || p.target.TextOnly {
		kind = llvm.Assembly
	}
	generate := func(m llvm.Module) ([]byte, error) {
		if err := guardBackEnd(p.machine, m, p.target); err != nil {
			return nil, err
		}
		code, err := p.machine.Emit(m, kind)
		if p.target.TextOnly {
			code = hideQuotesInPaths(code)
		}
		return code, err
	}
	if p.debug != nil {
		return p.debug.Emit(p.Module, kind, generate)
	}
	return generate(p.Module)
}

func (p *Program) join(inputs []string, probes map[string]offload.Probes) (llvm.Module, error) {
	var joined llvm.Module
	for _, path := range inputs {
		m, err := ir.Read(path)
		if err != nil {
			return 0, err
		}
		if !p.target.Suits(m.Triple()) {
			return 0, fmt.Errorf("%s: this is device code for %q, not for %s", path, m.Triple(), p.target.Name)
		}
		ir.DropKeepLists(m)
		instrument.Mark(m, probes[path])
		p.adopt(m)
		if joined == 0 {
			joined = m
		} else if err := joined.Link(m); err != nil {
			return 0, err
		}
	}
	if joined == 0 {
		joined = llvm.NewModule("")
		p.adopt(joined)
	}
	joined.SetName(p.target.Name)
	for key, value := range p.target.ModuleFlags {
		const mustAgree = 1
		joined.AddNamedMetadata("llvm.module.flags", llvm.Int32(mustAgree), llvm.NodeString(key), llvm.Int32(value))
	}
	return joined, nil
}

// adopt gives a module the target's triple and layout, and disarms the flags
// that the link sets itself. The C API can't remove a flag, so they are renamed.
func (p *Program) adopt(m llvm.Module) {
	p.machine.Adopt(m)
	for _, flag := range m.NamedMetadata("llvm.module.flags") {
		key := flag.NodeOperands()[1].NodeText()
		// The first two would start OpenMPOpt, which assumes LLVM's own runtime.
		if _, ours := p.target.ModuleFlags[key]; ours || key == "openmp" || key == "openmp-device" {
			const keepLargest = 7
			flag.SetNodeOperand(0, llvm.Int32(keepLargest))
			flag.SetNodeOperand(1, llvm.NodeString("front-end."+key))
		}
	}
}

func (p *Program) addProbes(o Options) error {
	if len(o.Probes) == 0 {
		return nil
	}
	described, variables, err := instrument.Device(p.Module, p.target)
	p.Manifest.Coverage, p.variables = described, append(p.variables, variables...)
	return err
}

// findRoots finds what the host can name: the kernels, and the variables with entries.
func (p *Program) findRoots() {
	m := p.Module
	for _, fn := range ir.Definitions(m) {
		isKernel := p.target.GPU && fn.CallConv() == p.target.KernelConv
		if !p.target.GPU && !fn.Linkage().IsLocal() {
			isKernel = strings.HasPrefix(fn.Name(), ir.RegionPrefix) || fn.Name() == p.Manifest.Init || fn.Name() == p.Manifest.Fini
		}
		if isKernel {
			p.kernels = append(p.kernels, fn)
		}
	}
	seen := map[llvm.Value]bool{}
	for _, export := range ir.Exports(m) {
		// Each team has its own copy of a variable in shared memory, which the host can't name.
		if variable := m.Global(export.Name); variable != 0 && !variable.IsDeclaration() && !seen[variable] && variable.Type().Space() != target.Shared {
			seen[variable] = true
			p.variables = append(p.variables, variable)
		}
	}
}

// internalise hides all but the roots, and drops what they don't reach.
func (p *Program) internalise() error {
	m := p.Module
	roots := map[llvm.Value]bool{}
	for _, root := range slices.Concat(p.kernels, p.variables) {
		roots[root] = true
	}
	for _, symbol := range slices.Concat(m.Functions(), m.Globals(), m.Aliases()) {
		switch linkage := symbol.Linkage(); {
		case roots[symbol]:
			symbol.SetLinkage(llvm.External)
			symbol.SetVisibility(llvm.Protected)
		case symbol.IsDeclaration(), linkage == llvm.Appending, linkage == llvm.Private:
		case linkage == llvm.AvailableExternally && !p.target.GPU:
		default:
			symbol.SetLinkage(llvm.Internal)
		}
	}
	// A GPU has no aliases of functions, and the lowering must see the real callee.
	for _, alias := range m.Aliases() {
		alias.ReplaceWith(llvm.ConstPointerCast(alias.Aliasee(), alias.Type()))
	}
	return ir.RunPasses(m, "globaldce")
}

// translateIndirectCalls lets device code call through the host's pointer to
// an `indirect` function.
func (p *Program) translateIndirectCalls() {
	const lookup = "__llvm_omp_indirect_call_lookup"
	if !slices.ContainsFunc(ir.Exports(p.Module), func(e ir.Export) bool { return e.Flags&ir.IndirectFlag != 0 }) {
		return
	}
	for _, fn := range ir.Definitions(p.Module) {
		for _, call := range fn.Instructions() {
			if op := call.Opcode(); op != llvm.Call && op != llvm.Invoke {
				continue
			}
			if callee := call.Callee(); !callee.IsConstant() && callee.Kind() != llvm.InlineAsmKind && callee.CalleeName() != lookup {
				call.SetCallee(ir.CallNamed(llvm.Before(call), p.Module, lookup, ir.Ptr(), callee))
			}
		}
	}
}

func (p *Program) prepareForOptimiser() error {
	m := p.Module
	p.defineEnvironment()
	p.nameSymbols()
	if p.target.GPU {
		for _, fn := range m.Functions() {
			// With none of their own, all functions get the machine's, and can be inlined.
			fn.RemoveAttrs(llvm.OnFunction, "target-cpu", "target-features")
		}
	} else {
		p.addCallers()
	}
	if err := p.internalise(); err != nil {
		return err
	}
	if err := p.checkCallTypes(); err != nil {
		return err
	}
	if err := m.Verify(); err != nil {
		return errors.Join(fmt.Errorf("internal error: the device link for %s made invalid IR", p.target.Name), err)
	}
	return nil
}
