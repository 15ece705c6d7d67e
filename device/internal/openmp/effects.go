package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// scopes has the widest synchronisation that may happen while each function runs.
type scopes map[*function]scope

func (p *program) findScopes() scopes { return p.findScopesBy(p.scopeOf) }

func (p *program) findScopesBy(scopeOf func(llvm.Value) scope) scopes {
	own, found := scopes{}, scopes{}
	for _, f := range p.order {
		for _, inst := range f.Function.Instructions() {
			own[f] = max(own[f], scopeOf(inst))
		}
	}
	for _, least := range []scope{teamScope, deviceScope, atomicUpdate} {
		for f := range p.reaching(func(f *function) bool { return own[f] >= least }) {
			found[f] = least
		}
	}
	return found
}

// scopeWhileLive gives the widest synchronisation between the start and the end of
// a local's lifetime. One with no lifetime markers lives as long as its function runs.
func (p *program) scopeWhileLive(f *function, local llvm.Value, during scopes) scope {
	var starts, ends []llvm.Value
	for _, use := range ir.AddressUses(local) {
		switch name := use.User.CalleeName(); {
		case strings.HasPrefix(name, "llvm.lifetime.start"):
			starts = append(starts, use.User)
		case strings.HasPrefix(name, "llvm.lifetime.end"):
			ends = append(ends, use.User)
		}
	}
	if len(starts) == 0 {
		return during[f]
	}
	widest := noScope
	for _, inst := range ir.Reach(starts, func(inst llvm.Value) []llvm.Value {
		if slices.Contains(ends, inst) {
			return nil
		}
		return ir.Following(inst)
	}) {
		widest = max(widest, p.scopeOf(inst))
		if inst.Opcode() != llvm.Call {
			continue
		}
		if callee, name := p.functions[inst.Callee()], inst.CalleeName(); callee != nil {
			widest = max(widest, during[callee])
		} else if name == "" || strings.HasPrefix(name, "__kmpc_") || p.usageOf(name) == sorts {
			// It may run any of the function's callees.
			return during[f]
		}
	}
	return widest
}

// A scope says how far an instruction may synchronise. Each includes those before it.
type scope int

const (
	noScope scope = iota
	teamScope
	deviceScope
	atomicUpdate
)

// quietCalls start the names of the runtime's functions that synchronise with no thread. Any other may.
var quietCalls = []string{"omp_get_", "omp_in_", "omp_is_", "__kmpc_get_", "__kmpc_global_thread_num", "__kmpc_target_", ParallelEntry,
	"__kmpc_for_static_", "__kmpc_distribute_", "__kmpc_omp_", "__kmpc_task", "__kmpc_push_", "__kmpc_alloc", "__kmpc_free"}

func (p *program) scopeOf(inst llvm.Value) scope {
	switch op := inst.Opcode(); op {
	case llvm.AtomicRMW, llvm.CmpXchg:
		return atomicUpdate
	case llvm.Fence:
		return deviceScope
	case llvm.Load, llvm.Store:
		if !inst.IsAtomicOrVolatile() {
			return noScope
		}
		if operands := inst.Operands(); ir.Base(operands[len(operands)-1]).Type().Space() == target.Shared {
			return teamScope
		}
		return deviceScope
	case llvm.Call:
		return p.scopeOfCall(inst)
	}
	return noScope
}

func (p *program) scopeOfCall(call llvm.Value) scope {
	switch callee, name := call.Callee(), call.CalleeName(); {
	case callee.Kind() == llvm.InlineAsmKind:
		return deviceScope
	case name == "" && p.hiddenCallees[len(call.CallType().Params())]:
		return atomicUpdate
	case name == "", !callee.IsDeclaration():
	case isLockRoutine(name), ir.HasPrefix(name, "__atomic_", "__sync_"):
		return atomicUpdate
	case ir.HasPrefix(name, "__kmpc_critical", "__kmpc_end_critical", "__kmpc_flush", "__cxa_guard_", "offcc_fence"):
		return deviceScope
	case ir.IsIntrinsic(name):
		// A vendor's barriers, fences and atomics lack one of these attributes.
		if callee.Attr(llvm.OnFunction, "convergent") != 0 {
			return teamScope
		}
		if callee.Attr(llvm.OnFunction, "nosync") == 0 && !ir.HasPrefix(name, "llvm.mem", "llvm.trap", "llvm.ubsantrap", "llvm.debugtrap") && !ir.IsMarker(name) {
			return deviceScope
		}
	case (ir.IsRuntimeCall(call) || strings.HasPrefix(name, "offcc_")) && !ir.HasPrefix(name, quietCalls...):
		return teamScope
	}
	return noScope
}

func isLockRoutine(name string) bool {
	return strings.HasPrefix(name, "omp_") && strings.Contains(name, "_lock")
}
