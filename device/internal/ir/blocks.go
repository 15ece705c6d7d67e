package ir

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// If adds a block that runs before an instruction when a condition holds, and gives that block's terminator.
func If(condition, before llvm.Value) llvm.Value {
	tail := before.Block()
	head := llvm.SplitBefore(before, "if")
	then := before.Function().AddBlock("then")
	then.MoveAfter(head)
	llvm.AtEnd(head).Branch(condition, then, tail)
	llvm.AtEnd(then).Jump(tail)
	return then.Terminator()
}

// Repeat adds an empty loop before an instruction. It gives the counter, and the terminator of the body's one block.
func Repeat(count, before llvm.Value) (index, end llvm.Value) {
	fn, tail := before.Function(), before.Block()
	head := llvm.SplitBefore(before, "before")
	test, body, step := fn.AddBlock("repeat"), fn.AddBlock("body"), fn.AddBlock("step")
	test.MoveAfter(head)
	body.MoveAfter(test)
	step.MoveAfter(body)
	llvm.AtEnd(head).Jump(test)
	b := llvm.AtEnd(test)
	index = b.Phi(count.Type())
	b.Branch(b.Compare(llvm.UnsignedLess, index, count), body, tail)
	llvm.AtEnd(body).Jump(step)
	b = llvm.AtEnd(step)
	index.AddIncoming(llvm.Null(count.Type()), head)
	index.AddIncoming(b.Binary(llvm.Add, index, llvm.ConstInt(count.Type(), 1)), step)
	b.Jump(test)
	return index, body.Terminator()
}

// BlocksUntil lists the blocks that control may reach from some others before it comes to end.
func BlocksUntil(end llvm.Block, from ...llvm.Block) []llvm.Block {
	return Reach(from, func(b llvm.Block) []llvm.Block {
		return slices.DeleteFunc(b.Successors(), func(next llvm.Block) bool { return next == end })
	})
}

// Reroute changes the edges from some blocks to old, which has no phis, into edges to another.
func Reroute(blocks []llvm.Block, old, to llvm.Block) {
	for _, block := range blocks {
		for i, next := range block.Successors() {
			if next == old {
				block.Terminator().SetSuccessor(i, to)
			}
		}
	}
}

// ReplaceOperand changes each of an instruction's uses of one value.
func ReplaceOperand(inst, old, with llvm.Value) {
	for i, operand := range inst.Operands() {
		if operand == old {
			inst.SetOperand(i, with)
		}
	}
}

// IsDestructorCall says whether an instruction calls a C++ destructor, perhaps through an alias.
func IsDestructorCall(inst llvm.Value) bool {
	return (inst.Opcode() == llvm.Call || inst.Opcode() == llvm.Invoke) && strings.Contains(Demangle(inst.Callee().Name()), "::~")
}
