package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangSharedDummies lets other threads use a procedure's dummy arguments, if it may synchronise with them.
// flang marks dummies noalias, with which LLVM moves their loads and stores across barriers and locks.
var FlangSharedDummies = pass.Pass{Name: "flang-shared-dummies", When: isFromFlang, Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		if ir.IsMLIROutlined(fn) || !slices.ContainsFunc(fn.Instructions(), maySynchronise) {
			continue
		}
		for i := range fn.Params() {
			fn.RemoveAttrs(llvm.OnParam(i), "noalias")
		}
	}
	return nil
}}

func maySynchronise(inst llvm.Value) bool {
	switch inst.Opcode() {
	case llvm.Load, llvm.Store:
		return inst.IsAtomicOrVolatile()
	case llvm.AtomicRMW, llvm.CmpXchg, llvm.Fence:
		return true
	case llvm.Call:
		name := inst.CalleeName()
		return name == "" || !ir.HasPrefix(name, "llvm.", "_FortranA") && name != "malloc" && name != "free" && !ir.IsPure(inst.Callee())
	}
	return false
}
