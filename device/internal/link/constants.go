package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// MoveWrittenConstants serves `allocate(omp_const_mem_alloc: x)`, for which
// clang has the kernel store to constant memory, which no GPU allows.
var MoveWrittenConstants = pass.Pass{Name: "move-written-constants", When: pass.OnGPU, Run: moveWrittenConstants}

func moveWrittenConstants(u *pass.Unit) error {
	isGeneric := func(v llvm.Value) bool { return v.Opcode() == llvm.AddrSpaceCast && v.Type() == ir.Ptr() }
	for _, global := range u.Module.Globals() {
		if global.Type().Space() != target.Constant || global.IsReadOnly() || !global.Linkage().IsLocal() {
			continue
		}
		casts := global.Users()
		if slices.ContainsFunc(casts, func(user llvm.Value) bool { return !isGeneric(user) }) {
			// Some code needs it to stay in constant memory.
			if write := findWrite(global); write != 0 {
				return pass.Errorf(write, "may write to %s, which is in constant memory", ir.Demangle(global.Name()))
			}
			continue
		}
		writable := u.Module.AddGlobal(global.Name(), global.ValueType(), u.Target.GlobalSpace)
		writable.SetInitializer(global.Initializer())
		writable.CopyTraits(global)
		for _, cast := range casts {
			cast.ReplaceWith(llvm.ConstPointerCast(writable, ir.Ptr()))
		}
	}
	return nil
}

// findWrite gives an instruction that writes to a variable in constant memory, or
// that passes on a generic pointer through which others could.
func findWrite(global llvm.Value) llvm.Value {
	for _, use := range ir.AddressUses(global) {
		user := use.User
		if user.Kind() != llvm.InstructionKind {
			continue
		}
		switch op := user.Opcode(); {
		case op == llvm.Load, op == llvm.ICmp, strings.HasPrefix(user.CalleeName(), "llvm.memcpy") && user.Operand(0) != use.Operand:
		case use.Operand.Type() == ir.Ptr(), op == llvm.Store && !use.StoresAddress(), op == llvm.AtomicRMW, op == llvm.CmpXchg,
			strings.HasPrefix(user.CalleeName(), "llvm.mem") && user.Operand(0) == use.Operand:
			return user
		}
	}
	return 0
}
