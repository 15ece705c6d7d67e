package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The calls that start a task reduction. Each takes a count and an array of items last.
const groupStart, modifierStart = "__kmpc_taskred_init", "__kmpc_taskred_modifier_init"

// The fields of an item, which is libomp's kmp_taskred_input_t. The first is the variable that tasks name.
const (
	_ = iota
	itemOriginal
	itemSize
	_
	_
	itemCombiner
	itemFlags
	itemFields
)

// lengthPrefix starts the name of the thread-local variable from which an item's functions read its length.
const lengthPrefix = "reduction_size"

// TaskReductions repairs the task reductions that run on libomp.
//
// With the `task` modifier, clang names only each thread's private copy, so libomp knows nothing of the
// variable that a task in another function asks for. Each original now has an item of its own.
//
// Only tasks set the length of an array section, so a thread that ran none combines too little, or too much.
// The group's own thread now sets it, and makes all the copies at once.
var TaskReductions = pass.Pass{Name: "task-reductions", Run: func(u *pass.Unit) error {
	m := u.Module
	if load := findLostMember(m); load != 0 {
		return pass.Errorf(load, "has an in_reduction whose variable clang has lost, as it does a class's member\nnote: name a local reference to it")
	}
	starts := slices.DeleteFunc(ir.Calls(m, groupStart, modifierStart), func(start llvm.Value) bool { return start.HasTag(repairedTag) })
	if len(starts) == 0 {
		return nil
	}
	tasksStores := slices.DeleteFunc(lengthUses(m), func(inst llvm.Value) bool { return inst.Opcode() != llvm.Store })
	for _, start := range starts {
		g := readGroup(start)
		if g == nil {
			return pass.Errorf(start, "has a task reduction in a form that offcc can't repair")
		}
		for _, item := range g.items {
			if err := g.setLength(item); err != nil {
				return err
			}
		}
		if start.CalleeName() == modifierStart {
			g.addOriginals()
		}
		start.Tag(repairedTag)
	}
	for _, store := range tasksStores {
		store.Delete()
	}
	return nil
}}

// findLostMember finds where a task captures the static reference that clang invents for a member, and never sets. It gives 0 for none.
func findLostMember(m llvm.Module) llvm.Value {
	if m.Function(taskCopy) == 0 {
		return 0
	}
	for _, global := range m.Globals() {
		if !strings.HasPrefix(global.Name(), "_ZZN") || global.IsDeclaration() || global.Initializer() != llvm.Null(ir.Ptr()) {
			continue
		}
		uses := ir.AddressUses(global)
		if len(uses) > 0 && !slices.ContainsFunc(uses, func(use ir.Use) bool { return !isCapturedLoad(use.User) }) {
			return uses[0].User
		}
	}
	return 0
}

func isCapturedLoad(inst llvm.Value) bool {
	return inst.Opcode() == llvm.Load && slices.ContainsFunc(storesOf(inst), func(store llvm.Value) bool {
		field := store.Operand(1)
		return field.Opcode() == llvm.GEP && strings.HasPrefix(field.IndexedType().StructName(), "struct.anon")
	})
}

// DropTaskLengths removes those thread-local lengths for a GPU. A task runs at once there, and
// updates its group's own variable, so the functions that would read them are never called.
var DropTaskLengths = pass.Pass{Name: "drop-task-lengths", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, inst := range slices.Backward(lengthUses(u.Module)) {
		if inst.IsUsed() {
			inst.ReplaceWith(llvm.Null(inst.Type()))
		}
		inst.Delete()
	}
	return nil
}}

// lengthOf gives the variable for a length that an address is the thread's instance of, or 0.
func lengthOf(address llvm.Value) llvm.Value {
	if address = ir.Strip(address); calling("llvm.threadlocal.address", "__kmpc_threadprivate_cached")(address) {
		address = ir.Strip(address.Args()[len(address.Args())-1])
	}
	if address.Kind() == llvm.GlobalKind && strings.Contains(address.Name(), lengthPrefix) && strings.Contains(address.Name(), "artificial") {
		return address
	}
	return 0
}

// lengthUses lists the calls that find lengths, and then the loads and stores of them.
func lengthUses(m llvm.Module) []llvm.Value {
	var lengths []llvm.Value
	for _, global := range m.Globals() {
		if lengthOf(global) != 0 {
			lengths = append(lengths, global)
		}
	}
	return slices.DeleteFunc(ir.Reach(lengths, func(v llvm.Value) []llvm.Value {
		if lengthOf(v) == 0 {
			return nil
		}
		return v.Users()
	}), func(v llvm.Value) bool { return v.Kind() != llvm.InstructionKind })
}

// A group is a task reduction.
type group struct {
	start, array llvm.Value
	ends         []llvm.Value
	// items has the store of each field, or 0.
	items [][itemFields]llvm.Value
}

// readGroup gives nil for an unknown form.
func readGroup(start llvm.Value) *group {
	m, args := start.Function().Module(), start.Args()
	g := &group{start: start, array: ir.Strip(args[len(args)-1])}
	if g.array.Opcode() != llvm.Alloca || g.array.AllocatedType().Kind() != llvm.ArrayKind {
		return nil
	}
	g.items = make([][itemFields]llvm.Value, g.array.AllocatedType().Len())
	word := int64(m.SizeOf(ir.Ptr()))
	for _, use := range ir.AddressUses(g.array) {
		if _, offset, exact := ir.Locate(m, use.Operand); use.User.Opcode() == llvm.Store && exact && offset >= 0 && offset/word/itemFields < int64(len(g.items)) {
			g.items[offset/word/itemFields][offset/word%itemFields] = use.User
		}
	}
	if slices.ContainsFunc(g.items, func(item [itemFields]llvm.Value) bool { return slices.Contains(item[:itemFlags], 0) }) {
		return nil
	}
	if start.CalleeName() == modifierStart {
		g.ends = matchingEnds(start, modifierStart, "__kmpc_task_reduction_modifier_fini")
	} else {
		g.ends = matchingEnds(start, "__kmpc_taskgroup", "__kmpc_end_taskgroup")
	}
	return g
}

// matchingEnds lists the calls that close the construct that an instruction is in, passing over those of inner ones.
func matchingEnds(inside llvm.Value, opens, closes string) []llvm.Value {
	var ends []llvm.Value
	seen := map[llvm.Block]bool{}
	var walk func(inst llvm.Value, depth int)
	walk = func(inst llvm.Value, depth int) {
		block := inst.Block()
		for ; inst != 0; inst = inst.Next() {
			switch name := inst.CalleeName(); {
			case name == opens:
				depth++
			case name == closes && depth == 0:
				ends = append(ends, inst)
				return
			case name == closes:
				depth--
			}
		}
		for _, next := range block.Successors() {
			if !seen[next] {
				seen[next] = true
				walk(next.First(), depth)
			}
		}
	}
	walk(inside.Next(), 0)
	return ends
}

// setLength sets an item's length, if it has one, while the group lasts. The last is put back, since groups nest.
func (g *group) setLength(item [itemFields]llvm.Value) error {
	combiner := item[itemCombiner].Operand(0)
	if combiner.Kind() != llvm.FunctionKind {
		return nil
	}
	loads := ir.Select(combiner, llvm.Load)
	i := slices.IndexFunc(loads, func(load llvm.Value) bool { return lengthOf(load.Operand(0)) != 0 })
	if i < 0 {
		return nil
	}
	length := lengthFor(item[itemSize].Operand(0))
	if length == 0 || item[itemFlags] == 0 {
		return pass.Errorf(g.start, "has a task reduction of an array section in a form that offcc can't repair")
	}
	// The only flag has a thread make its copy when it first needs one.
	item[itemFlags].SetOperand(0, llvm.Int32(0))
	place := func(b llvm.Builder) llvm.Value {
		address := loads[i].Operand(0)
		if address.Opcode() != llvm.Call {
			return address
		}
		thread := g.start.Operand(slices.IndexFunc(g.start.Args(), func(arg llvm.Value) bool { return !ir.IsPointer(arg) }))
		if address = b.Duplicate(address); len(address.Args()) > 1 {
			address.SetOperand(1, thread)
		}
		return address
	}
	last := ir.NewAlloca(g.start.Function(), length.Type(), 0)
	b := llvm.Before(g.start)
	address := place(b)
	b.Store(b.Load(length.Type(), address), last)
	b.Store(length, address)
	for _, end := range g.ends {
		b := llvm.Before(end.Next())
		b.Store(b.Load(length.Type(), last), place(b))
	}
	return nil
}

// lengthFor finds the length that clang computed with a size: from it for an array, and before it for a section.
func lengthFor(size llvm.Value) llvm.Value {
	if size.Kind() != llvm.InstructionKind {
		return 0
	}
	for _, user := range size.Users() {
		if user.Opcode() == llvm.UDiv {
			return user
		}
	}
	if size.Opcode() == llvm.Mul {
		return size.Operand(0)
	}
	return 0
}

// addOriginals puts an item for each original ahead of the others. The last thread to finish
// adds the tasks' copies to it, so none may go on to add its own copy until then.
func (g *group) addOriginals() {
	fn, count := g.start.Function(), len(g.items)
	m, half := fn.Module(), g.array.AllocatedType()
	both := ir.NewAlloca(fn, llvm.Array(half, 2), 0)
	b, args := llvm.Before(g.start), g.start.Args()
	for i := range 2 {
		b.Copy(b.GEP(half, both, llvm.Int32(int64(i))), args[len(args)-1], m.SizeOf(half), g.array.Align())
	}
	for i, item := range g.items {
		b.Store(item[itemOriginal].Operand(0), b.GEP(half.Element(), both, llvm.Int32(int64(i))))
	}
	g.start.SetOperand(len(args)-2, llvm.Int32(int64(2*count)))
	g.start.SetOperand(len(args)-1, both)
	for _, end := range g.ends {
		ir.CallNamed(llvm.Before(end.Next()), m, "__kmpc_cancel_barrier", llvm.Int(32), end.Operand(0), end.Operand(1))
	}
}
