package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// conditionalType starts the name, as clang spells it, of the type of a conditional lastprivate's
// copy. That holds the value, and a flag which an inner region sets when it assigns the value.
const conditionalType = "struct.lasprivate.conditional"

// ConditionalLastprivates repairs lastprivate(conditional: x). clang keeps the latest iteration and its value
// in global variables, which every team shares and nothing resets. It also overlooks assignments of complex
// numbers, and changes x though no iteration did. Each thread now keeps its own, and the team compares them at the end.
var ConditionalLastprivates = pass.Pass{Name: "conditional-lastprivates", Run: func(u *pass.Unit) error {
	if !u.Module.HasStruct(conditionalType) {
		return nil
	}
	for _, fn := range ir.Definitions(u.Module) {
		var found []*conditional
		for _, alloca := range ir.Select(fn, llvm.Alloca) {
			if !strings.HasPrefix(alloca.AllocatedType().StructName(), conditionalType) || alloca.HasTag(repairedTag) {
				continue
			}
			for _, private := range separateConstructs(alloca) {
				c := readConditional(private)
				if c == nil {
					return pass.Errorf(private, "has a conditional lastprivate in a form that offcc can't repair")
				}
				found = append(found, c)
			}
		}
		for _, c := range found {
			c.repair()
		}
		if len(found) > 0 {
			dropSharedState(fn)
		}
	}
	ir.DeleteGlobals(u.Module, sharedStatePrefixes...)
	return nil
}}

// separateConstructs gives each construct a copy of its own. clang has one for all of a function's that name the same variable.
func separateConstructs(alloca llvm.Value) []llvm.Value {
	fn, first := alloca.Function(), &conditional{private: alloca}
	starts := map[llvm.Value]bool{}
	for _, store := range ir.Select(fn, llvm.Store) {
		if first.isFlag(store.Operand(1)) && store.Operand(0).IsInt(0) {
			starts[ir.Strip(store.Operand(1))] = true
		}
	}
	var copies []llvm.Value
	for _, inst := range fn.Instructions() {
		switch {
		case starts[inst] && copies == nil:
			copies = append(copies, alloca)
		case starts[inst]:
			copies = append(copies, ir.Strip(ir.NewAlloca(fn, alloca.AllocatedType(), alloca.Align())))
		}
		for i, operand := range inst.Operands() {
			if len(copies) > 1 && ir.Strip(operand) == alloca {
				inst.SetOperand(i, llvm.Before(inst).Convert(copies[len(copies)-1], operand.Type()))
			}
		}
	}
	if copies == nil {
		return []llvm.Value{alloca}
	}
	return copies
}

// The names of those globals and their lock, on the host and on a GPU.
var sharedStatePrefixes = []string{"pl_cond.", ".pl_cond.", ".gomp_critical_user_pl_cond.", "pl_cond_", "_pl_cond_", "_gomp_critical_user_pl_cond_"}

func isSharedState(address llvm.Value) bool {
	global := ir.Base(address)
	return global.Kind() == llvm.GlobalKind && global.Linkage() == llvm.Common && ir.HasPrefix(global.Name(), sharedStatePrefixes...)
}

// A conditional is one variable of one construct.
type conditional struct {
	private llvm.Value
	// start clears the flag as the construct begins, and flagTests load it.
	start     llvm.Value
	flagTests []llvm.Value
	// assigned has an instruction after each assignment.
	assigned []llvm.Value
	// results load the value at the end, for the original variable.
	results []llvm.Value
	// barrier precedes those, and counter holds the iteration's number. A simd loop, which has one thread, needs neither.
	barrier, counter llvm.Value
}

// readConditional gives nil for an unknown form.
func readConditional(private llvm.Value) *conditional {
	c, code := &conditional{private: private}, listing(private.Function().Instructions())
	// As in a reduction, the body may name a global in place of its copy. The copy's last load is for the original.
	final := code.previous(code[len(code)-1], func(inst llvm.Value) bool { return inst.Opcode() == llvm.Load && objectOf(inst.Operand(0)) == private })
	if final != 0 && len(storesOf(final)) == 1 && storesOf(final)[0].Operand(1).IsConstant() {
		privatise(code.lifeOf(private, final.Block().First()), ir.Base(storesOf(final)[0].Operand(1)), private)
		code = private.Function().Instructions()
	}
	var loads []llvm.Value
	for _, inst := range code {
		switch op := inst.Opcode(); {
		case op == llvm.Load && c.isFlag(inst.Operand(0)):
			c.flagTests = append(c.flagTests, inst)
		case op == llvm.Load && objectOf(inst.Operand(0)) == private:
			if stores := storesOf(inst); len(stores) == 1 && isSharedState(stores[0].Operand(1)) {
				c.assigned = append(c.assigned, inst)
			} else {
				loads = append(loads, inst)
			}
		case op != llvm.Store || objectOf(inst.Operand(1)) != private:
		case inst.Operand(0).Opcode() == llvm.Load && isSharedState(inst.Operand(0).Operand(0)):
		case c.start == 0 && c.isFlag(inst.Operand(1)):
			c.start = inst
		case c.start != 0 && inst.Block() != c.start.Block() && private.AllocatedType().Field(0).Kind() == llvm.StructKind:
			c.assigned = append(c.assigned, inst.Next())
		}
	}
	if c.start == 0 || len(loads) == 0 {
		return nil
	}
	last := loads[len(loads)-1]
	c.results = slices.DeleteFunc(loads, func(load llvm.Value) bool { return load.Block() != last.Block() })
	for _, inst := range code.between(c.start, last) {
		if inst.CalleeName() == "__kmpc_barrier" && inst.Next().Opcode() == llvm.Br && len(inst.Block().Successors()) == 2 {
			c.barrier, c.counter = inst, counterOf(inst.Next().Operand(0))
		}
	}
	if c.counter == 0 && (c.barrier != 0 || slices.ContainsFunc(code.between(c.start, last), calling(loopStarts...))) {
		return nil
	}
	return c
}

func (c *conditional) isFlag(address llvm.Value) bool {
	address = ir.Strip(address)
	return address.Opcode() == llvm.GEP && address.IndexedType() == c.private.AllocatedType() &&
		objectOf(address) == c.private && len(address.Operands()) == 3 && address.Operand(2).IsInt(1)
}

var loopStarts = []string{"__kmpc_for_static_init", "__kmpc_dispatch_next"}

// counterOf goes from the test for a loop's last iteration to the call that sets that
// flag, to the lower bound which it sets too, and to the variable that starts from this.
func counterOf(isLast llvm.Value) llvm.Value {
	if isLast.Opcode() != llvm.ICmp || isLast.Operand(0).Opcode() != llvm.Load {
		return 0
	}
	flag := isLast.Operand(0).Operand(0)
	for _, call := range slices.DeleteFunc(flag.Users(), func(user llvm.Value) bool { return !calling(loopStarts...)(user) }) {
		lower := call.Operand(slices.Index(call.Args(), flag) + 1)
		for _, load := range lower.Users() {
			if stores := storesOf(load); load.Opcode() == llvm.Load && len(stores) == 1 {
				return stores[0].Operand(1)
			}
		}
	}
	return 0
}

func (c *conditional) repair() {
	fn, word := c.private.Function(), llvm.Int(64)
	m, valueType := fn.Module(), c.private.AllocatedType().Field(0)
	size, align := m.SizeOf(valueType), c.private.Align()
	c.private.Tag(repairedTag)
	// rank is one more than the latest iteration in which the thread assigned, or 0.
	rank, latest := ir.NewAlloca(fn, word, 0), ir.NewAlloca(fn, valueType, align)
	llvm.Before(c.start).Store(llvm.Int64(0), rank)
	// It is copied whether or not the thread assigns.
	llvm.Before(c.start).Store(llvm.Null(valueType), latest)
	for _, test := range c.flagTests {
		llvm.Before(test.Next()).Store(llvm.Null(test.Type()), test.Operand(0))
	}
	for _, at := range c.assigned {
		now := llvm.Int64(1)
		if c.counter != 0 {
			// A thread may get its chunks in any order.
			b := llvm.Before(at)
			now = b.Binary(llvm.Add, b.Convert(b.Load(ir.Strip(c.counter).AllocatedType(), c.counter), word), now)
			at = ir.If(b.Compare(llvm.UnsignedAtMost, b.Load(word, rank), now), at)
		}
		b := llvm.Before(at)
		b.Store(now, rank)
		b.Copy(latest, b.Convert(c.private, ir.Ptr()), size, align)
	}
	if c.barrier != 0 {
		c.agree(rank, latest, size)
	}
	for _, load := range c.results {
		b := llvm.Before(load)
		b.Copy(b.Convert(c.private, ir.Ptr()), latest, size, align)
		for _, store := range storesOf(load) {
			b := llvm.Before(store)
			end := ir.If(isSet(b, b.Load(word, rank)), store)
			llvm.Before(end).Duplicate(store)
			store.Delete()
		}
	}
}

// agree gives every thread the team's highest rank, and the value that goes with it.
// They meet in a word of the first thread's, which the construct's own barrier keeps alive.
func (c *conditional) agree(rank, latest llvm.Value, size uint64) {
	fn, word := c.private.Function(), llvm.Int(64)
	highest, where := ir.NewAlloca(fn, word, 0), ir.NewAlloca(fn, ir.Ptr(), 0)
	b := llvm.Before(c.barrier)
	t := team{fn.Module(), c.barrier.Operand(0), c.barrier.Operand(1)}
	b.Store(llvm.Int64(0), highest)
	b.Store(highest, where)
	t.broadcast(c.barrier, where, t.module.SizeOf(ir.Ptr()), t.isFirst(b))
	b = llvm.Before(c.barrier)
	own, shared := b.Load(word, rank), b.Load(ir.Ptr(), where)
	b.Raise(shared, own)
	t.barrier(b)
	best := b.Load(word, shared)
	b.Store(best, rank)
	isBest := b.Compare(llvm.Equal, own, best)
	t.broadcast(ir.If(isSet(b, best), c.barrier), latest, size, isBest)
}

// dropSharedState leaves clang's test of the iteration always true, with no lock around it.
func dropSharedState(fn llvm.Value) {
	code := listing(fn.Instructions())
	var dead []llvm.Value
	for _, inst := range code {
		switch op := inst.Opcode(); {
		case op == llvm.Load && isSharedState(inst.Operand(0)), op == llvm.Store && isSharedState(inst.Operand(1)):
			dead = append(dead, inst)
		case calling("__kmpc_critical", "__kmpc_end_critical")(inst) && isSharedState(inst.Operand(2)):
			dead = append(dead, inst)
			// On a GPU, a loop has the team's threads come to the lock in turn.
			if lanes := code.previous(inst, calling("__kmpc_warp_active_thread_mask")); lanes != 0 && inst.CalleeName() == "__kmpc_critical" {
				thread := lanes.Next()
				thread.ReplaceWith(llvm.Int32(0))
				thread.Next().ReplaceWith(llvm.Int32(1))
				dead = slices.Concat(dead, lanes.Users(), []llvm.Value{lanes, thread, thread.Next()})
			}
		}
	}
	for _, inst := range dead {
		if inst.IsUsed() {
			inst.ReplaceWith(llvm.Null(inst.Type()))
		}
		inst.Delete()
	}
}
