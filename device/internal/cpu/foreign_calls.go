package cpu

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ForeignCalls lets a kernel call through the host's pointer to another library's `indirect` function, which would
// else run the host's code. It follows the optimiser, so that it keeps no call from being made direct.
var ForeignCalls = pass.Pass{Name: "translate-foreign-calls", Run: func(u *pass.Unit) error {
	var lookup llvm.Value
	for _, fn := range ir.Definitions(u.Module) {
		for _, call := range fn.Instructions() {
			if op := call.Opcode(); op != llvm.Call && op != llvm.Invoke || call.Callee().IsConstant() || call.Callee().Kind() == llvm.InlineAsmKind {
				continue
			}
			if lookup == 0 {
				lookup, u.Manifest.Foreign = addLookup(u.Module), foreignTable
			}
			call.SetCallee(llvm.Before(call).Call(lookup, call.Callee()))
		}
	}
	return nil
}}

const foreignTable = "__offcc_foreign_functions"

// addLookup defines a function that searches the table, whose form offload.Manifest.Foreign gives.
func addLookup(m llvm.Module) llvm.Value {
	null := llvm.Null(ir.Ptr())
	table := m.AddGlobal(foreignTable, ir.Ptr(), 0)
	table.SetInitializer(null)
	table.SetVisibility(llvm.Protected)
	table.SetExternallyInitialized()
	fn := m.AddFunction("offcc.foreign_function", llvm.Signature(ir.Ptr(), ir.Ptr()))
	fn.SetLinkage(llvm.Internal)
	fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("nounwind"))
	host := fn.Params()[0]
	entry, row, next, found, absent := fn.AddBlock("entry"), fn.AddBlock("row"), fn.AddBlock("next"), fn.AddBlock("found"), fn.AddBlock("absent")

	b := llvm.AtEnd(entry)
	first := b.Load(ir.Ptr(), table)
	b.Branch(b.Compare(llvm.Equal, first, null), absent, row)

	b = llvm.AtEnd(row)
	pair := b.Phi(ir.Ptr())
	key := b.Load(ir.Ptr(), pair)
	b.Branch(b.Compare(llvm.Equal, key, host), found, next)

	b = llvm.AtEnd(next)
	pair.AddIncoming(first, entry)
	pair.AddIncoming(b.GEP(ir.Ptr(), pair, llvm.Int64(2)), next)
	b.Branch(b.Compare(llvm.Equal, key, null), absent, row)

	b = llvm.AtEnd(found)
	b.ReturnValue(b.Load(ir.Ptr(), b.GEP(ir.Ptr(), pair, llvm.Int64(1))))
	llvm.AtEnd(absent).ReturnValue(host)
	return fn
}
