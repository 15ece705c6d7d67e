package link

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// StaticDestructors has the image's last kernel run the destructors that code gives to
// __cxa_atexit, latest first. It calls each directly, so that the lowering sees what they reach.
// Destructor functions run after them, as on the host.
var StaticDestructors = pass.Pass{Name: "static-destructors", Run: staticDestructors}

func staticDestructors(u *pass.Unit) error {
	m := u.Module
	names := []string{atUnload}
	if register := m.Function("__cxa_atexit"); register != 0 && register.IsDeclaration() {
		names = append(names, "__cxa_atexit")
	}
	// Any other call is the program's own, which a GPU's link then refuses.
	calls := slices.DeleteFunc(ir.Calls(m, names...), func(call llvm.Value) bool {
		args := call.Args()
		return len(args) != 3 || ir.Strip(args[0]).Kind() != llvm.FunctionKind || !args[1].IsConstant()
	})
	if len(calls) == 0 {
		return nil
	}
	destroy := addStaticDestroyer(m, calls)
	for i, call := range calls {
		noteStatic(u, call, int64(i+1))
		ir.Replace(call, llvm.Null(call.Type()))
	}

	if u.Manifest.Fini == "" {
		u.Manifest.Fini = addCallingKernel(u, finiKernel, []llvm.Value{destroy})
		u.Kernels = append(u.Kernels, m.Function(finiKernel))
		return nil
	}
	listed := programCalls(m.Function(u.Manifest.Fini))
	llvm.Before(listed[0]).Call(destroy)
	llvm.Before(listed[len(listed)-1].Next()).Call(destroy)
	return nil
}

// programCalls lists what a kernel of addCallingKernel was made to call.
func programCalls(kernel llvm.Value) []llvm.Value {
	return slices.DeleteFunc(ir.Select(kernel, llvm.Call), func(call llvm.Value) bool { return ir.HasPrefix(call.CalleeName(), "__kmpc_target_") })
}

// noteStatic puts a struct offcc_static on the list.
func noteStatic(u *pass.Unit, before llvm.Value, number int64) {
	empty := llvm.ConstStruct(llvm.Null(ir.Ptr()), llvm.Int64(0))
	node := u.Module.AddGlobal("offcc.static", empty.Type(), u.Target.GlobalSpace)
	node.SetInitializer(empty)
	node.SetLinkage(llvm.Internal)
	ir.CallNamed(llvm.Before(before), u.Module, "__offcc_static_constructed", llvm.Void(), llvm.ConstPointerCast(node, ir.Ptr()), llvm.Int64(number))
}

// addStaticDestroyer adds a function that destroys statics until the list gives 0. They are numbered from 1.
func addStaticDestroyer(m llvm.Module, registrations []llvm.Value) llvm.Value {
	fn := ir.Helper(m, "offcc.destroy_statics")
	next, done := fn.AddBlock("next"), fn.AddBlock("done")
	llvm.AtEnd(fn.Entry()).Jump(next)
	llvm.AtEnd(done).Return()
	var cases []llvm.Case
	for i, call := range registrations {
		block := fn.AddBlock("destroy")
		b, destructor := llvm.AtEnd(block), ir.Strip(call.Args()[0])
		b.Call(destructor, call.Args()[1:2][:min(len(destructor.Params()), 1)]...)
		b.Jump(next)
		cases = append(cases, llvm.Case{Value: llvm.Int64(int64(i + 1)), To: block})
	}
	b := llvm.AtEnd(next)
	b.Switch(ir.CallNamed(b, m, "__offcc_static_to_destroy", llvm.Int(64)), done, cases)
	return fn
}
