package link

import (
	"cmp"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// addConstructorKernels moves the module's constructors and destructors into a
// kernel each, which the runtime launches once the image's variables are mapped.
func (p *Program) addConstructorKernels() {
	p.Manifest.Init = p.addCallingKernel("__offcc_init", takeFunctionList(p.Module, "llvm.global_ctors"))
	destructors := takeFunctionList(p.Module, "llvm.global_dtors")
	slices.Reverse(destructors)
	p.Manifest.Fini = p.addCallingKernel("__offcc_fini", destructors)
}

// takeFunctionList removes such a list, and gives its functions by priority.
func takeFunctionList(m llvm.Module, name string) []llvm.Value {
	list := m.Global(name)
	if list == 0 || list.IsDeclaration() {
		return nil
	}
	var rows []llvm.Value
	for i := range list.ValueType().Len() {
		rows = append(rows, list.Initializer().Element(i))
	}
	priority := func(row llvm.Value) int64 { n, _ := row.Element(0).Int(); return n }
	slices.SortStableFunc(rows, func(a, b llvm.Value) int { return cmp.Compare(priority(a), priority(b)) })
	var functions []llvm.Value
	for _, row := range rows {
		if fn := ir.Strip(row.Element(1)); fn.Kind() == llvm.FunctionKind && len(fn.Params()) == 0 {
			functions = append(functions, fn)
		}
	}
	list.Delete()
	return functions
}

func (p *Program) addCallingKernel(name string, functions []llvm.Value) string {
	if len(functions) == 0 {
		return ""
	}
	kernel := p.Module.AddFunction(name, llvm.Signature(llvm.Void(), ir.Ptr()))
	b := llvm.AtEnd(kernel.AddBlock("entry"))
	for _, fn := range functions {
		b.Call(fn)
	}
	b.Return()
	if p.target.GPU {
		openmp.Enclose(kernel, p.target, openmp.Config{MaxThreads: 1})
	}
	return kernel.Name()
}
