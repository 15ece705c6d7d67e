package ir

import (
	"slices"

	"github.com/offcc/offcc/internal/ir/llvm"
)

// Components gives the strongly connected components that some nodes reach, each
// before those that it leads to. A component starts with the node by which it was entered.
func Components[N comparable](from []N, next func(N) []N) [][]N {
	const finished = 1 << 30
	var components [][]N
	var open []N
	places := map[N]int{}
	var visit func(N) int
	visit = func(node N) int {
		if place, seen := places[node]; seen {
			return place
		}
		own := len(open)
		places[node], open = own, append(open, node)
		lowest := own
		for _, successor := range next(node) {
			lowest = min(lowest, visit(successor))
		}
		if lowest < own {
			return lowest
		}
		components = append(components, slices.Clone(open[own:]))
		for _, member := range open[own:] {
			places[member] = finished
		}
		open = open[:own]
		return finished
	}
	for _, node := range from {
		visit(node)
	}
	slices.Reverse(components)
	return components
}

// IsCycle says whether a component leads back to itself.
func IsCycle[N comparable](component []N, next func(N) []N) bool {
	return len(component) > 1 || slices.Contains(next(component[0]), component[0])
}

// A Loop is a cycle of blocks. Each way round it passes its header, or stays within an inner loop.
type Loop struct {
	Header llvm.Block
	Blocks []llvm.Block
	has    map[llvm.Block]bool
}

// Has says whether a block is in the loop.
func (l Loop) Has(block llvm.Block) bool { return l.has[block] }

// Loops finds a function's loops, those with several entries too. It also orders the reachable blocks
// so that only an edge to a header leads back, and all of a loop comes before its exits.
func Loops(fn llvm.Value) (loops []Loop, order []llvm.Block) {
	var descend func(header llvm.Block, within func(llvm.Block) bool)
	descend = func(header llvm.Block, within func(llvm.Block) bool) {
		next := func(block llvm.Block) []llvm.Block {
			return slices.DeleteFunc(block.Successors(), func(to llvm.Block) bool { return to == header || !within(to) })
		}
		order = append(order, header)
		for _, blocks := range Components(next(header), next) {
			if !IsCycle(blocks, next) {
				order = append(order, blocks...)
				continue
			}
			loop := Loop{blocks[0], blocks, map[llvm.Block]bool{}}
			for _, block := range blocks {
				loop.has[block] = true
			}
			loops = append(loops, loop)
			descend(loop.Header, loop.Has)
		}
	}
	descend(fn.Entry(), func(llvm.Block) bool { return true })
	return loops, order
}
