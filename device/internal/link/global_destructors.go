package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// atUnload takes the arguments of __cxa_atexit. StaticDestructors replaces its calls.
const atUnload = "offcc.at_unload"

// registerGlobalDestructors has each global's destructor registered when the global is made, as on the host. For a
// device, clang lists them apart from those of local statics, and an inline variable's once in each module.
//
// It needs the order in which clang wrote the functions: a destructor's stub follows its global's initialiser.
func registerGlobalDestructors(m llvm.Module) {
	list := m.Global("llvm.global_dtors")
	if list == 0 || list.IsDeclaration() {
		return
	}
	rows := map[llvm.Value]bool{}
	for i := range list.ValueType().Len() {
		rows[ir.Strip(list.Initializer().Element(i).Element(1))] = true
	}
	var made llvm.Value
	for _, fn := range ir.Definitions(m) {
		if strings.HasPrefix(fn.Name(), "__cxx_global_var_init") {
			made = endOfInitialisation(fn)
		} else if rows[fn] && made != 0 && strings.HasPrefix(fn.Name(), "__dtor_") {
			ir.CallNamed(llvm.Before(made), m, atUnload, llvm.Int(32), fn, llvm.Null(ir.Ptr()), llvm.Null(ir.Ptr()))
			delete(rows, fn)
		}
	}
	var kept []llvm.Value
	for i := range list.ValueType().Len() {
		if row := list.Initializer().Element(i); rows[ir.Strip(row.Element(1))] {
			kept = append(kept, row)
		}
	}
	if len(kept) < list.ValueType().Len() {
		content, space := llvm.ConstArray(list.ValueType().Element(), kept...), list.Type().Space()
		list.Delete()
		list = m.AddGlobal("llvm.global_dtors", content.Type(), space)
		list.SetInitializer(content)
		list.SetLinkage(llvm.Appending)
	}
}

// endOfInitialisation gives the instruction that runs last if an initialiser makes its global, or 0 if there are several.
func endOfInitialisation(fn llvm.Value) llvm.Value {
	ends := ir.Returns(fn)
	guarded := slices.ContainsFunc(ir.Select(fn, llvm.Load), func(load llvm.Value) bool {
		return load.Block() == fn.Entry() && strings.HasPrefix(ir.Strip(load.Operand(0)).Name(), "_ZGV")
	})
	if guarded && len(ends) == 1 {
		// The guard's tests branch straight to the return, and only the way through the constructor jumps there.
		last := []llvm.Block{ends[0].Block()}
		ends = nil
		for _, block := range fn.Blocks() {
			if slices.Equal(block.Successors(), last) {
				ends = append(ends, block.Terminator())
			}
		}
	}
	if len(ends) != 1 {
		return 0
	}
	return ends[0]
}
