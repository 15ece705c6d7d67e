package link

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ConstructorKernels moves the module's constructors and destructors into a
// kernel each, which the runtime launches once the image's variables are mapped.
var ConstructorKernels = pass.Pass{Name: "constructor-kernels", Run: constructorKernels}

const finiKernel = "__offcc_fini"

func constructorKernels(u *pass.Unit) error {
	constructors, err := takeFunctionList(u.Module, "llvm.global_ctors")
	if err != nil {
		return err
	}
	destructors, err := takeFunctionList(u.Module, "llvm.global_dtors")
	if err != nil {
		return err
	}
	slices.Reverse(destructors)
	u.Manifest.Init = addCallingKernel(u, "__offcc_init", constructors)
	u.Manifest.Fini = addCallingKernel(u, finiKernel, destructors)
	return nil
}

// takeFunctionList removes such a list, and gives its functions by priority.
func takeFunctionList(m llvm.Module, name string) ([]llvm.Value, error) {
	list := m.Global(name)
	if list == 0 || list.IsDeclaration() {
		return nil, nil
	}
	var rows []llvm.Value
	for i := range list.ValueType().Len() {
		rows = append(rows, list.Initializer().Element(i))
	}
	priority := func(row llvm.Value) int64 { n, _ := row.Element(0).Int(); return n }
	slices.SortStableFunc(rows, func(a, b llvm.Value) int { return cmp.Compare(priority(a), priority(b)) })
	var functions []llvm.Value
	for _, row := range rows {
		fn := ir.Strip(row.Element(1))
		for fn.Kind() == llvm.AliasKind {
			fn = ir.Strip(fn.Aliasee())
		}
		switch {
		case fn == llvm.Null(fn.Type()):
		case fn.Kind() != llvm.FunctionKind:
			return nil, fmt.Errorf("%s lists `%s`, which is not a function", name, fn)
		case len(fn.Params()) > 0 && (fn.IsDeclaration() || slices.ContainsFunc(fn.Params(), isRead)):
			return nil, fmt.Errorf("%s runs when the device's image is loaded or unloaded, and so can't have the program's arguments\n"+
				"note: declare it with no parameters", describe(fn))
		default:
			functions = append(functions, fn)
		}
	}
	list.Delete()
	return functions, nil
}

// isRead looks past the store by which a front end gives each parameter a variable.
func isRead(param llvm.Value) bool {
	return slices.ContainsFunc(param.Users(), func(user llvm.Value) bool {
		if user.Opcode() != llvm.Store || ir.Strip(user.Operand(1)).Opcode() != llvm.Alloca {
			return true
		}
		return slices.ContainsFunc(ir.AddressUses(ir.Strip(user.Operand(1))), func(use ir.Use) bool { return use.User != user })
	})
}

// describe names a function, with its line where that is known.
func describe(fn llvm.Value) string {
	if position := fn.Position(); position != "" {
		return ir.DescribeFunction(fn) + " (" + position + ")"
	}
	return ir.DescribeFunction(fn)
}

func addCallingKernel(u *pass.Unit, name string, functions []llvm.Value) string {
	if len(functions) == 0 {
		return ""
	}
	kernel := u.Module.AddFunction(name, llvm.Signature(llvm.Void(), ir.Ptr()))
	b := llvm.AtEnd(kernel.AddBlock("entry"))
	for _, fn := range functions {
		var unread []llvm.Value
		for _, t := range fn.ValueType().Params() {
			unread = append(unread, llvm.Null(t))
		}
		b.Call(fn, unread...)
	}
	b.Return()
	if u.Target.GPU {
		openmp.Enclose(kernel, u.Target, openmp.Config{MaxThreads: 1})
	}
	return kernel.Name()
}
