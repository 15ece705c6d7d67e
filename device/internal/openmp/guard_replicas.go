package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// largestReplica keeps broadcasts short. A larger variable is the leader's alone.
const largestReplica = 64

// uniformCalls start the names of the runtime's functions that give all of a team's
// threads the same result outside regions, and write only through their arguments.
var uniformCalls = []string{TeamsInit, "__kmpc_distribute_static_fini", "__kmpc_for_static_fini", "__kmpc_global_thread_num", "__kmpc_target_deinit",
	"__kmpc_get_hardware_num_threads_in_block", "__kmpc_push_num_teams", "__kmpc_push_proc_bind", "omp_get_team_num", "omp_get_num_teams"}

func isUniformCall(inst llvm.Value) bool {
	return ir.IsRuntimeCall(inst) && ir.HasPrefix(inst.CalleeName(), uniformCalls...)
}

func isCopy(inst llvm.Value) bool {
	return ir.HasPrefix(inst.CalleeName(), "llvm.memcpy.", "llvm.memmove.")
}

// accesses gives the addresses that an instruction reads and writes, if it does no more than that and compute.
func accesses(inst llvm.Value) (read, written []llvm.Value, known bool) {
	switch op, name := inst.Opcode(), inst.CalleeName(); {
	case op == llvm.Load:
		return inst.Operands(), nil, true
	case op == llvm.Store:
		return nil, inst.Operands()[1:], true
	case op != llvm.Call:
		return nil, nil, !slices.Contains([]llvm.Opcode{llvm.Alloca, llvm.AtomicRMW, llvm.CmpXchg, llvm.Fence, llvm.VAArg, llvm.Freeze}, op)
	case isCopy(inst):
		return inst.Args()[1:2], inst.Args()[:1], true
	case strings.HasPrefix(name, "llvm.memset."):
		return nil, inst.Args()[:1], true
	case name == ParallelEntry:
		return inst.Args()[parallelArgs : parallelArgs+1], nil, true
	case isUniformCall(inst) && strings.HasPrefix(name, TeamsInit) && len(inst.Args()) > InitStride:
		bounds := inst.Args()[initLast : InitStride+1]
		return bounds, bounds, true
	}
	// An intrinsic with no arguments may read the thread's number.
	return nil, nil, isUniformCall(inst) || ir.IsIntrinsic(inst.CalleeName()) && ir.IsPure(inst.Callee()) && len(inst.Args()) > 0
}

// isReplica says whether each thread may have its own copy of an alloca: it is
// small or a region's arguments, and each access names a fixed part of it.
func isReplica(alloca llvm.Value) bool {
	size, fixed := ir.AllocaSize(alloca)
	if !fixed || alloca.Block() != alloca.Function().Entry() {
		return false
	}
	small := size <= largestReplica
	for _, use := range ir.AddressUses(alloca) {
		if isLifetime(use.User) {
			continue
		}
		read, written, _ := accesses(use.User)
		object, _, exact := ir.Locate(alloca.Function().Module(), use.Operand)
		if object != alloca || !exact || use.StoresAddress() || !slices.Contains(read, use.Operand) && !slices.Contains(written, use.Operand) {
			return false
		}
		small = small || use.User.CalleeName() == ParallelEntry
	}
	return small
}

func isLifetime(inst llvm.Value) bool { return strings.HasPrefix(inst.CalleeName(), "llvm.lifetime.") }

// findReplicas gives the function a first block that holds its allocas, and
// every address within a replica, which no thread may take from another.
func (g *guard) findReplicas() {
	g.replicas = map[llvm.Value]bool{}
	body := g.fn.Entry()
	allocas := slices.DeleteFunc(body.Instructions(), func(inst llvm.Value) bool { return inst.Opcode() != llvm.Alloca || !inst.Operand(0).IsConstant() })
	var addresses []llvm.Value
	for _, alloca := range allocas {
		if !isReplica(alloca) {
			continue
		}
		g.replicas[alloca] = true
		for _, use := range ir.AddressUses(alloca) {
			if isLifetime(use.User) {
				use.User.Delete()
			}
		}
		addresses = append(addresses, ir.Reach([]llvm.Value{alloca}, func(v llvm.Value) []llvm.Value {
			return slices.DeleteFunc(v.Users(), func(user llvm.Value) bool {
				return ir.Base(user) != alloca || slices.ContainsFunc(user.Operands()[1:], func(index llvm.Value) bool { return !index.IsConstant() })
			})
		})[1:]...)
	}
	head := llvm.SplitBefore(body.First(), "locals")
	for _, inst := range slices.Concat(allocas, addresses) {
		inst.MoveToEnd(head)
	}
	llvm.AtEnd(head).Jump(body)
}

// dropThreadNumbers spares a broadcast of the number that calls of the runtime take, and that it ignores.
func (g *guard) dropThreadNumbers() {
	for _, call := range ir.Select(g.fn, llvm.Call) {
		if !isUniformCall(call) && call.CalleeName() != ParallelEntry || len(call.Args()) < 2 {
			continue
		}
		if number := call.Operand(1); number.Opcode() == llvm.Load && number.Type() == llvm.Int(32) {
			call.SetOperand(1, llvm.Int32(0))
			if !number.IsUsed() {
				number.Delete()
			}
		}
	}
}

// demotePhis puts variables in the place of phis, so that edges can be moved freely.
func demotePhis(fn llvm.Value) {
	for _, phi := range ir.Select(fn, llvm.Phi) {
		variable := llvm.Before(fn.Entry().First()).Alloca(phi.Type(), 0)
		for i, value := range phi.Operands() {
			llvm.Before(phi.IncomingBlock(i).Terminator()).Store(value, variable)
		}
		first := phi
		for first.Opcode() == llvm.Phi {
			first = first.Next()
		}
		ir.Replace(phi, llvm.Before(first).Load(phi.Type(), variable))
	}
}

// demoteResults puts in replicas the values that leave their sections.
func (g *guard) demoteResults() {
	for _, s := range g.stretches {
		for _, blocks := range s {
			inside := setOf(blocks)
			for _, inst := range blocks.instructions() {
				g.demote(inst, slices.DeleteFunc(inst.Users(), func(user llvm.Value) bool { return inside[user.Block()] }))
			}
		}
	}
}

func (g *guard) demote(inst llvm.Value, users []llvm.Value) {
	if len(users) == 0 {
		return
	}
	replica := llvm.Before(g.fn.Entry().First()).Alloca(inst.Type(), 0)
	g.replicas[replica] = true
	g.alone[llvm.Before(inst.Next()).Store(inst, replica)] = true
	for _, user := range users {
		if i := slices.Index(user.Operands(), inst); i >= 0 {
			load := llvm.Before(user).Load(inst.Type(), replica)
			user.SetOperand(i, load)
			g.alone[load] = g.alone[user]
		}
	}
}

func (s section) instructions() []llvm.Value {
	var all []llvm.Value
	for _, block := range s {
		all = append(all, block.Instructions()...)
	}
	return all
}

// replicasAt gives the replicas that some addresses point into.
func (g *guard) replicasAt(addresses []llvm.Value) []llvm.Value {
	var found []llvm.Value
	for _, address := range addresses {
		if object := ir.Base(address); g.replicas[object] {
			found = append(found, object)
		}
	}
	return found
}

// readByAll finds the replicas that must be right in every thread. A debugger may read any variable.
func (g *guard) readByAll() map[llvm.Value]bool {
	var addresses []llvm.Value
	for _, inst := range g.fn.Instructions() {
		if !g.alone[inst] {
			read, _, _ := accesses(inst)
			addresses = append(addresses, read...)
		}
	}
	if g.debugged {
		for _, record := range g.fn.Records() {
			if declared := record.Declared(); declared != 0 {
				addresses = append(addresses, declared)
			}
		}
	}
	return setOf(g.replicasAt(addresses))
}

func (g *guard) writtenIn(s stretch) []llvm.Value {
	var replicas []llvm.Value
	for _, blocks := range s {
		for _, inst := range blocks.instructions() {
			_, written, _ := accesses(inst)
			replicas = append(replicas, g.replicasAt(written)...)
		}
	}
	return ir.Reach(replicas, func(llvm.Value) []llvm.Value { return nil })
}
