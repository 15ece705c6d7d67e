package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// askedThreads gives the most threads that a kernel's own code may ask for, or 0 if it never does.
// The front ends see only a num_threads clause that directly follows the target construct.
func (k *kernel) askedThreads() (most uint32) {
	var counts []llvm.Value
	for _, f := range k.root.reachInPlace() {
		for _, r := range f.regions {
			counts = append(counts, r.call.Operand(parallelThreads))
		}
		for _, call := range f.callsTo("omp_set_num_threads") {
			counts = append(counts, call.Args()...)
		}
	}
	known := true
	ir.Reach(counts, func(count llvm.Value) (sources []llvm.Value) {
		if n, constant := count.Int(); constant {
			most = max(most, uint32(min(max(n, 0), target.MaxBlockThreads)))
			return nil
		}
		variable := loadedFrom(count)
		if variable == 0 || variable.Opcode() != llvm.Alloca {
			known = false
			return nil
		}
		for _, use := range ir.AddressUses(variable) {
			if op := use.User.Opcode(); op == llvm.Store {
				sources = append(sources, use.User.Operand(0))
			} else if op != llvm.Load && !isLifetime(use.User) {
				known = false
			}
		}
		return sources
	})
	if !known {
		return target.MaxBlockThreads
	}
	return most
}

// startsTeams says whether a kernel has a teams construct, whose code the front ends put in a function of its own.
func (k *kernel) startsTeams() bool {
	return slices.ContainsFunc(k.root.reachInPlace(), func(f *function) bool { return strings.Contains(f.Function.Name(), "omp_outlined") })
}
