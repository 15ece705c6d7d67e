package link

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// preparePlainKernels gives kernels without OpenMP their calling convention,
// and makes each parameter that points to shared memory an offset into the
// launch's dynamic shared memory, whose address the host can't know.
func (p *Program) preparePlainKernels() {
	var dynamic llvm.Value
	for _, fn := range ir.Definitions(p.Module) {
		if fn.Attr(llvm.OnFunction, ir.PlainKernelAttr) != 0 {
			fn.SetCallConv(p.target.KernelConv)
		}
		if fn.CallConv() != p.target.KernelConv {
			continue
		}
		for i, param := range fn.Params() {
			if param.Type() != llvm.Pointer(target.Shared) {
				continue
			}
			if dynamic == 0 {
				dynamic = p.Module.AddGlobal("__offcc_dynamic_shared", llvm.Array(llvm.Int(8), 0), target.Shared)
				dynamic.SetAlign(16)
			}
			// An offset is not a pointer that these could describe.
			fn.RemoveAttrs(llvm.OnParam(i), "noalias", "nonnull", "dereferenceable", "captures")
			b := llvm.Before(ir.AfterSlots(fn))
			offset := b.Convert(param, llvm.Int(32))
			address := b.GEP(llvm.Int(8), dynamic, offset)
			param.ReplaceWith(address)
			offset.SetOperand(0, param)
		}
	}
}
