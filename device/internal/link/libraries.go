package link

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	openMPLibrary = "openmp"
	mathLibrary   = "libm"
)

// variantSuffixes mark a library function's variants for callers with another
// ABI: x86-64's, and flang's for complex numbers.
var variantSuffixes = []string{".x86", ".flang"}

// libraries links the device libraries lazily: only what is used is even read.
type libraries struct {
	folder  string
	program *Program
	opened  map[string]llvm.Module
}

func (l *libraries) names() []string {
	if !l.program.target.GPU {
		return []string{openMPLibrary}
	}
	names := []string{openMPLibrary, "fortran", "libc", mathLibrary}
	// All of libclc is megabytes long, and only OpenCL C may call it.
	if len(l.program.Module.NamedMetadata("opencl.ocl.version")) > 0 {
		names = append(names, "opencl")
	}
	return names
}

func (l *libraries) open(name string) (llvm.Module, error) {
	if m := l.opened[name]; m != 0 {
		return m, nil
	}
	path := filepath.Join(l.folder, name+".bc")
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	m, err := llvm.ParseLazily(data, path)
	if err != nil {
		return 0, err
	}
	if l.opened == nil {
		l.opened = map[string]llvm.Module{}
	}
	l.opened[name] = m
	return m, nil
}

// linkAll links each library in turn until none defines anything still missing.
func (l *libraries) linkAll() error {
	m := l.program.Module
	for progress := true; progress; {
		progress = false
		for _, name := range l.names() {
			wanted := undefined(m)
			if len(wanted) == 0 {
				return nil
			}
			library, err := l.open(name)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(wanted, func(symbol llvm.Value) bool { return definitionIn(library, symbol.Name()) != 0 }) {
				continue
			}
			progress = true
			for _, symbol := range wanted {
				fitCalls(symbol, library)
			}
			l.makeOptional(library, name)
			delete(l.opened, name)
			if err := m.Link(library); err != nil {
				return err
			}
		}
	}
	return nil
}

// undefined lists the symbols that a module uses and lacks.
func undefined(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(slices.Concat(m.Functions(), m.Globals()), func(symbol llvm.Value) bool {
		name := symbol.Name()
		return !symbol.IsDeclaration() || !symbol.IsUsed() || ir.IsIntrinsic(name) || name == environmentName || name == "__nvvm_reflect"
	})
}

func definitionIn(library llvm.Module, name string) llvm.Value {
	for _, symbol := range []llvm.Value{library.Function(name), library.Global(name)} {
		if symbol != 0 && !symbol.IsDeclaration() && !symbol.Linkage().IsLocal() {
			return symbol
		}
	}
	return 0
}

// makeOptional has the linker take only the definitions that are used. Static
// variables get shared names, so that a library linked twice has one state.
func (l *libraries) makeOptional(library llvm.Module, name string) {
	l.program.adopt(library)
	ir.DropKeepLists(library)
	for _, symbol := range slices.Concat(library.Functions(), library.Globals(), library.Aliases()) {
		switch {
		case symbol.IsDeclaration():
		case !symbol.Linkage().IsLocal():
			symbol.SetLinkage(llvm.LinkOnceODR)
		case symbol.Kind() == llvm.GlobalKind && !symbol.IsReadOnly():
			symbol.SetName("__offcc_" + name + "_" + symbol.Name())
			symbol.SetLinkage(llvm.LinkOnceODR)
		}
	}
}

// fitCalls adapts the calls of a library function that assume another type:
// those from x86-64 IR, and Fortran's, whose logicals differ in width.
func fitCalls(declaration llvm.Value, library llvm.Module) {
	name := declaration.Name()
	definition := definitionIn(library, name)
	if definition == 0 || definition.Kind() != llvm.FunctionKind || declaration.Kind() != llvm.FunctionKind {
		return
	}
	m, want := declaration.Module(), definition.ValueType()
	calls := slices.DeleteFunc(ir.CallsOf(declaration), func(call llvm.Value) bool { return call.CallType() == want })
	if len(calls) == 0 {
		return
	}
	declaration.SetName("")
	fitting := m.AddFunction(name, want)
	ir.Replace(declaration, fitting)
	for _, call := range calls {
		fits := slices.IndexFunc(variantSuffixes, func(suffix string) bool {
			variant := definitionIn(library, name+suffix)
			return variant != 0 && variant.ValueType() == call.CallType()
		})
		if fits >= 0 {
			call.SetCallee(m.Declare(name+variantSuffixes[fits], call.CallType()))
		} else {
			// checkCallTypes reports the calls that this can't fit.
			ir.Redirect(call, fitting, call.Args())
		}
	}
}
