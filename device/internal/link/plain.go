package link

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// PlainKernels gives kernels without OpenMP their calling convention,
// and makes each parameter that points to shared memory an offset into the
// launch's dynamic shared memory, whose address the host can't know.
var PlainKernels = pass.Pass{Name: "plain-kernels", When: pass.OnGPU, Run: plainKernels}

func plainKernels(u *pass.Unit) error {
	var dynamic llvm.Value
	for _, fn := range ir.Definitions(u.Module) {
		if fn.Attr(llvm.OnFunction, ir.PlainKernelAttr) != 0 {
			fn.SetCallConv(u.Target.KernelConv)
		}
		if fn.CallConv() != u.Target.KernelConv {
			continue
		}
		for i, param := range fn.Params() {
			if param.Type() != llvm.Pointer(target.Shared) {
				continue
			}
			if dynamic == 0 {
				dynamic = u.Module.AddGlobal("__offcc_dynamic_shared", llvm.Array(llvm.Int(8), 0), target.Shared)
				dynamic.SetAlign(16)
			}
			// An offset is not a pointer that these could describe.
			fn.RemoveAttrs(llvm.OnParam(i), "noalias", "nonnull", "dereferenceable", "captures")
			b := llvm.Before(ir.AfterAllocas(fn))
			offset := b.Convert(param, llvm.Int(32))
			address := b.GEP(llvm.Int(8), dynamic, offset)
			param.ReplaceWith(address)
			offset.SetOperand(0, param)
		}
	}
	return nil
}
