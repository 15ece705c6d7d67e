package lanes

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

type functionSet map[llvm.Value]bool

// A program knows which functions may, themselves or through their callees, poll memory, yield, or meet other lanes.
type program struct {
	module               llvm.Module
	pointedTo            map[llvm.Type][]llvm.Value
	callees, callers     map[llvm.Value][]llvm.Value
	polls, yields, meets functionSet
}

// survey also has each loop that may wait for another thread yield at its start.
func survey(m llvm.Module) *program {
	p := &program{module: m, pointedTo: map[llvm.Type][]llvm.Value{},
		callees: map[llvm.Value][]llvm.Value{}, callers: map[llvm.Value][]llvm.Value{}}
	functions := ir.Definitions(m)
	for _, fn := range functions {
		if !fn.CallConv().IsKernel() && ir.IsPointedTo(fn) {
			p.pointedTo[fn.ValueType()] = append(p.pointedTo[fn.ValueType()], fn)
		}
	}
	var polls, yields, meets []llvm.Value
	for _, fn := range functions {
		for _, inst := range fn.Instructions() {
			for _, callee := range p.targets(inst) {
				p.callees[fn], p.callers[callee] = append(p.callees[fn], callee), append(p.callers[callee], fn)
			}
			switch kind, stops := stopBefore(inst); {
			case stops && kind == meeting:
				meets = append(meets, fn)
			case stops && kind == yielding:
				yields = append(yields, fn)
			case isPoll(inst):
				polls = append(polls, fn)
			}
		}
	}
	p.polls, p.meets = p.reaching(polls), p.reaching(meets)
	for _, fn := range functions {
		if !p.polls[fn] {
			continue
		}
		loops, _ := ir.Loops(fn)
		for _, loop := range slices.DeleteFunc(loops, func(l ir.Loop) bool { return !p.mayWait(l) }) {
			first := loop.Header.First()
			for first.Opcode() == llvm.Phi {
				first = first.Next()
			}
			llvm.Before(first).Assembly(markers[yielding])
			yields = append(yields, fn)
		}
	}
	p.yields = p.reaching(yields)
	return p
}

// targets lists the defined functions that an instruction may call.
func (p *program) targets(inst llvm.Value) []llvm.Value {
	switch {
	case !ir.CallsProgram(inst):
		return nil
	case inst.Callee().Kind() == llvm.FunctionKind:
		return []llvm.Value{inst.Callee()}
	case inst.Callee().Kind() == llvm.AliasKind && inst.Callee().Aliasee().Kind() == llvm.FunctionKind:
		return []llvm.Value{inst.Callee().Aliasee()}
	}
	return p.pointedTo[inst.CallType()]
}

func (p *program) reaching(seeds []llvm.Value) functionSet {
	found := functionSet{}
	for _, fn := range ir.Reach(seeds, func(fn llvm.Value) []llvm.Value { return p.callers[fn] }) {
		found[fn] = true
	}
	return found
}

// isPoll says whether an instruction lets a thread learn what another has just written.
func isPoll(inst llvm.Value) bool {
	switch inst.Opcode() {
	case llvm.Load:
		return inst.IsAtomicOrVolatile() && ir.Base(inst.Operand(0)).Opcode() != llvm.Alloca && !inst.HasTag(ownTag)
	case llvm.AtomicRMW, llvm.CmpXchg:
		return inst.IsUsed() && !inst.HasTag(ownTag)
	case llvm.Fence:
		return !inst.HasTag(ownTag)
	}
	return false
}

// mayWait holds for a loop that polls, unless it is sure to end whatever other threads do.
// A wrong yes costs only time.
func (p *program) mayWait(loop ir.Loop) bool {
	var polls []llvm.Value
	var latches, exits []llvm.Block
	for _, block := range loop.Blocks {
		for _, inst := range block.Instructions() {
			if isPoll(inst) || slices.ContainsFunc(p.targets(inst), func(fn llvm.Value) bool { return p.polls[fn] }) {
				polls = append(polls, inst)
			}
		}
		if slices.Contains(block.Successors(), loop.Header) {
			latches = append(latches, block)
		}
		if slices.ContainsFunc(block.Successors(), func(to llvm.Block) bool { return !loop.Has(to) }) {
			exits = append(exits, block)
		}
	}
	switch {
	case len(polls) == 0:
		return false
	case len(latches) > 1:
		return true
	case len(polls) == 1 && isRetry(loop, latches[0], polls[0]):
		return false
	}
	// The choice among exits may itself depend on a poll, so one must be tested in every turn.
	return !slices.Contains(exits, loop.Header) && !slices.Contains(exits, latches[0]) ||
		slices.ContainsFunc(exits, func(exit llvm.Block) bool { return !isCounted(loop, exit.Terminator().Operand(0)) })
}

// isCounted says whether a value follows from those before a loop by arithmetic alone.
func isCounted(loop ir.Loop, value llvm.Value) bool {
	counted := true
	ir.Reach([]llvm.Value{value}, func(v llvm.Value) []llvm.Value {
		if v.Kind() != llvm.InstructionKind || !loop.Has(v.Block()) {
			return nil
		}
		switch op := v.Opcode(); {
		case v.IsBinary(), v.IsCast(), op == llvm.ICmp, op == llvm.Select, op == llvm.GEP, op == llvm.Freeze,
			op == llvm.Phi && v.Block() == loop.Header, ir.IsIntrinsic(v.CalleeName()) && ir.IsPure(v.Callee()):
			return v.Operands()
		}
		counted = false
		return nil
	})
	return counted
}

// isRetry recognises a loop that repeats only when a compare-and-swap fails, and then expects
// the value that it found. It fails again only if another thread has succeeded.
func isRetry(loop ir.Loop, latch llvm.Block, swap llvm.Value) bool {
	const found, succeeded = 0, 1
	isField := func(v llvm.Value, field int) bool {
		v = ir.Strip(v)
		return v.Opcode() == llvm.ExtractValue && v.Operand(0) == swap && v.FieldPath()[0] == field
	}
	branch, edges := latch.Terminator(), latch.Successors()
	if swap.Opcode() != llvm.CmpXchg || len(edges) != 2 || branch.Opcode() != llvm.Br || loop.Has(edges[0]) || !isField(branch.Operand(0), succeeded) {
		return false
	}
	expected := ir.Strip(swap.Operand(1))
	if expected.Opcode() != llvm.Phi || expected.Block() != loop.Header {
		return false
	}
	for i, value := range expected.Operands() {
		if expected.IncomingBlock(i) == latch {
			return isField(value, found)
		}
	}
	return false
}
