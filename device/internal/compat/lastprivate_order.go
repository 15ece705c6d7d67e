package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// LastprivateOrder sorts the shared blocks of a team's lastprivate variables by their first use. clang
// takes them in the order of addresses in its own memory, which differs from run to run.
var LastprivateOrder = pass.Pass{Name: "sort-lastprivates", Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		if strings.Contains(fn.Name(), "_omp_outlined") && slices.ContainsFunc(fn.Blocks(), func(b llvm.Block) bool { return b.Name() == ".omp.lastprivate.then" }) {
			for _, blocks := range runsOfBlocks(fn) {
				sortBlocks(blocks)
				pass.State[Source](u).Reordered = true
			}
		}
	}
	return nil
}}

// runsOfBlocks gives the calls that take shared blocks of constant size, where several stand together.
func runsOfBlocks(fn llvm.Value) (runs [][]llvm.Value) {
	var run []llvm.Value
	for _, inst := range fn.Instructions() {
		if inst.CalleeName() == "__kmpc_alloc_shared" && inst.Operand(0).IsConstant() {
			run = append(run, inst)
			continue
		}
		if len(run) > 1 {
			runs = append(runs, run)
		}
		run = nil
	}
	return runs
}

func sortBlocks(blocks []llvm.Value) {
	var sorted, frees []llvm.Value
	end := blocks[len(blocks)-1].Next()
	for _, inst := range end.Function().Instructions() {
		for _, operand := range inst.Operands() {
			switch {
			case !slices.Contains(blocks, operand):
			case inst.CalleeName() == "__kmpc_free_shared":
				frees = append(frees, inst)
			case !slices.Contains(sorted, operand):
				sorted = append(sorted, operand)
			}
		}
	}
	// The blocks are a stack, so they can move only if all are freed together.
	if len(frees) != len(blocks) || len(sorted) != len(blocks) || slices.ContainsFunc(frees[1:], func(free llvm.Value) bool { return !slices.Contains(frees, free.Previous()) }) {
		return
	}
	after := frees[len(frees)-1].Next()
	for _, block := range sorted {
		block.SetName(strings.TrimRight(block.Name(), "0123456789") + ".shared")
		block.MoveBefore(end)
		free := frees[slices.IndexFunc(frees, func(free llvm.Value) bool { return free.Operand(0) == block })]
		free.MoveBefore(after)
		after = free
	}
}
