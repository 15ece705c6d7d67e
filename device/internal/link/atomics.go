package link

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// widestAtomic is the size in bytes of the widest atomic instruction that every GPU has.
const widestAtomic = 8

// WideAtomics does under a lock the atomic operations that are too wide for an instruction, or misaligned.
// The library's __atomic functions take the same lock for an address.
var WideAtomics = pass.Pass{Name: "lock-wide-atomics", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		for _, inst := range fn.Instructions() {
			if inst.Ordering() == llvm.NotAtomic {
				continue
			}
			place, value := 0, inst
			switch inst.Opcode() {
			case llvm.Store:
				place, value = 1, inst.Operand(0)
			case llvm.CmpXchg:
				value = inst.Operand(1)
			}
			if size := u.Module.SizeOf(value.Type()); size > widestAtomic || inst.Align() < size {
				if err := lockAtomic(inst, place); err != nil {
					return err
				}
			}
		}
	}
	return nil
}}

// lockAtomic moves an instruction to a function of its own, in which LLVM then makes it plain.
func lockAtomic(inst llvm.Value, place int) error {
	m, operands := inst.Function().Module(), inst.Operands()
	types := make([]llvm.Type, len(operands))
	for i, operand := range operands {
		types[i] = operand.Type()
	}
	locked := m.AddFunction("locked.atomic", llvm.Signature(inst.Type(), types...))
	locked.SetLinkage(llvm.Internal)
	locked.AddAttrs(llvm.OnFunction, llvm.NewAttr("alwaysinline"), llvm.NewAttr("convergent"), llvm.NewAttr("nounwind"))
	inst.ReplaceWith(llvm.Before(inst).Call(locked, operands...))

	body := locked.AddBlock("entry")
	b := llvm.AtEnd(body)
	address := b.Convert(locked.Params()[place], ir.Ptr())
	ir.CallNamed(b, m, "__offcc_lock_address", llvm.Void(), address)
	inst.MoveToEnd(body)
	inst.DropLocation()
	for i, param := range locked.Params() {
		inst.SetOperand(i, param)
	}
	b = llvm.AtEnd(body)
	ir.CallNamed(b, m, "__offcc_unlock_address", llvm.Void(), address)
	if inst.Type() == llvm.Void() {
		b.Return()
	} else {
		b.ReturnValue(inst)
	}
	return locked.RunPasses("lower-atomic")
}
