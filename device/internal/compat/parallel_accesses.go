package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ParallelAccesses takes back the promise that a loop's iterations share no memory, where they may share a local.
// clang makes it for every access of a simd or dynamic loop, but gives all iterations one copy of a private array,
// of a reduction's, and of the body's own variables. Without it, the vectoriser looks for dependences itself.
var ParallelAccesses = pass.Pass{Name: "doubt-parallel-accesses", Run: func(u *pass.Unit) error {
	const group = "llvm.access.group"
	var graph *ir.Graph
	for _, fn := range ir.Definitions(u.Module) {
		promised := slices.DeleteFunc(fn.Instructions(), func(inst llvm.Value) bool { return !inst.HasTag(group) })
		if len(promised) == 0 {
			continue
		}
		if graph == nil {
			graph = ir.NewGraph(u.Module, "")
		}
		// Inlining passes the promise on to a callee's accesses.
		if slices.ContainsFunc(graph.Node(fn).Reach(), hasPrivateMemory) {
			for _, inst := range promised {
				inst.Untag(group)
			}
		}
	}
	return nil
}}

// hasPrivateMemory counts the copies that the runtime gives out. A dynamic loop may use any memory of its thread's own.
func hasPrivateMemory(n *ir.Node) bool {
	return slices.ContainsFunc(n.Allocas, mayStayInMemory) || slices.ContainsFunc(n.LibraryCalls, func(call llvm.Value) bool {
		return ir.IsRuntimeCall(call) && ir.IsPointer(call) || strings.HasPrefix(call.CalleeName(), "__kmpc_dispatch_next")
	})
}

// mayStayInMemory is false for a local that only the runtime may see in memory: its bounds, and its lists of variables.
func mayStayInMemory(alloca llvm.Value) bool {
	return slices.ContainsFunc(ir.AddressUses(alloca), func(use ir.Use) bool {
		if _, _, exact := ir.Locate(alloca.Function().Module(), use.Operand); !exact {
			return true
		}
		switch user := use.User; user.Opcode() {
		case llvm.Load:
			return false
		case llvm.Store:
			return use.StoresAddress() && !isRuntimeList(ir.Base(user.Operand(1)))
		default:
			return !ir.IsRuntimeCall(user) && !ir.IsMarker(user.CalleeName()) && !ir.HasPrefix(user.CalleeName(), "llvm.memcpy.", "llvm.memset.")
		}
	})
}

func isRuntimeList(v llvm.Value) bool {
	return v.Opcode() == llvm.Alloca && !slices.ContainsFunc(ir.AddressUses(v), func(use ir.Use) bool {
		return use.StoresAddress() || use.User.Opcode() != llvm.Store && !ir.IsRuntimeCall(use.User)
	})
}
