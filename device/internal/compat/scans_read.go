package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// scanMark is the call with which clang counts a scan's rounds of combining.
const scanMark = "llvm.log2.f64"

// A scan is clang's code for one loop.
type scan struct {
	function llvm.Value
	// start begins the first loop, and finish ends the second.
	start, finish llvm.Value
	// combined says that the buffers are made outside the region.
	combined bool

	// rounds counts the turns of the outer loop between the two.
	rounds               []llvm.Value
	outer, combine, exit llvm.Block
	// position counts the inner loop down from last, and latch ends each turn.
	position, last, latch llvm.Value

	variables []*scanned
	copies    []rowCopy
	// firstTests ask whether an exclusive scan is at its first iteration.
	firstTests []llvm.Value

	// table is the repair's own local, for the addresses of the team's buffers.
	table llvm.Value
}

// A scanned is one variable. A row of its buffer has length units, each an object or an array of them.
type scanned struct {
	length           llvm.Value
	unit, object     llvm.Type
	unitBytes, align uint64
	// These are nil where the type needs none.
	constructor, destructor, assignment *method

	buffer, original llvm.Value
	// late has the instructions that follow the buffer's allocation.
	late map[llvm.Value]bool
	// sum and addend are the rows that are combined, and rows those that are copied.
	sum, addend llvm.Value
	rows        []llvm.Value
	// lifeCalls construct and destroy the objects, in loops that stop at ends.
	lifeCalls, ends []llvm.Value
}

// A method is a call of a member function, to be repeated on other objects.
type method struct {
	signature llvm.Type
	callee    llvm.Value
	args      []llvm.Value
}

// A rowCopy is where a loop stores a private copy in a row, or loads it.
type rowCopy struct {
	at, iteration, private llvm.Value
	variable               int
	stores, exclusive      bool
}

// findScan gives nil for a logarithm of the program's own.
func findScan(log llvm.Value) *scan {
	s := &scan{function: log.Function(), rounds: []llvm.Value{log}}
	for range 3 {
		users := s.rounds[len(s.rounds)-1].Users()
		if len(users) != 1 {
			return nil
		}
		s.rounds = append(s.rounds, users[0])
	}
	// A program's variables are in memory, so its own loops have no phis yet.
	again := s.rounds[3]
	s.rounds = s.rounds[:3]
	if again.Opcode() != llvm.ICmp || again.Operand(0).Opcode() != llvm.Add || again.Operand(0).Operand(0).Opcode() != llvm.Phi {
		return nil
	}
	s.outer = again.Operand(0).Operand(0).Block()
	if !slices.Equal(log.Block().Successors(), []llvm.Block{s.outer}) || len(s.outer.Successors()) != 2 ||
		s.outer.Successors()[1] != again.Block() || len(again.Block().Successors()) != 2 {
		return nil
	}
	s.combine, s.exit = s.outer.Successors()[0], again.Block().Successors()[1]
	code := listing(s.function.Instructions())
	s.position = s.combine.First()
	s.start, s.finish = code.previous(log, calling("__kmpc_for_static_init")), code.next(log, calling("__kmpc_for_static_fini"))
	if s.position.Opcode() != llvm.Phi || len(s.position.Operands()) != 2 || s.start == 0 || s.finish == 0 {
		return nil
	}
	s.last, s.latch = s.position.Operand(0), s.position.IncomingBlock(1).Terminator()
	return s
}

// read finds the variables. It describes what it can't make out, or gives "".
func (s *scan) read() string {
	code := listing(s.function.Instructions())
	for _, inst := range s.combine.Instructions() {
		if !isRow(inst) {
			continue
		}
		switch index, length := rowIndex(inst); {
		case index == s.position:
			s.variables = append(s.variables, newScanned(inst, length))
		case index.Opcode() == llvm.Sub && index.Operand(0) == s.position && len(s.variables) > 0:
			s.variables[len(s.variables)-1].addend = inst
		}
	}
	if len(s.variables) == 0 || slices.ContainsFunc(s.variables, func(v *scanned) bool { return v.addend == 0 }) {
		return "combining code of an unknown form"
	}
	var previous llvm.Value
	for _, row := range slices.Concat(code.between(s.start, s.rounds[0]), code.between(s.latch, s.finish)) {
		i := slices.IndexFunc(s.variables, func(v *scanned) bool { return isRow(row) && ir.Strip(row.Operand(0)) == ir.Strip(v.sum.Operand(0)) })
		if i < 0 {
			continue
		}
		if i == 0 {
			previous = 0
		}
		c, what := s.readCopy(code, row, i, previous)
		if what != "" {
			return what
		}
		s.copies, previous = append(s.copies, c), c.private
	}
	for _, v := range s.variables {
		if what := v.readBuffer(); what != "" {
			return what
		}
		s.combined = v.buffer.Function() != s.function
	}
	return ""
}

func isRow(inst llvm.Value) bool { return inst.Opcode() == llvm.GEP && len(inst.Operands()) == 2 }

func rowIndex(row llvm.Value) (index, length llvm.Value) {
	if index = row.Operand(1); index.Opcode() == llvm.Mul {
		return index.Operand(0), index.Operand(1)
	}
	return index, llvm.Int64(1)
}

func newScanned(sum, length llvm.Value) *scanned {
	v := &scanned{sum: sum, length: length, unit: sum.IndexedType(), object: sum.IndexedType()}
	for v.object.Kind() == llvm.ArrayKind {
		v.object = v.object.Element()
	}
	v.unitBytes = sum.Function().Module().SizeOf(v.unit)
	return v
}

// effectsOf lists the stores and calls that copy a row, or copy to it.
func effectsOf(row llvm.Value) []llvm.Value {
	var effects []llvm.Value
	for _, use := range ir.AddressUses(row) {
		switch use.User.Opcode() {
		case llvm.Load:
			effects = append(effects, storesOf(use.User)...)
		case llvm.Store, llvm.Call, llvm.Invoke:
			effects = append(effects, use.User)
		}
	}
	return effects
}

// firstCopy gives the first of those, with the addresses at which it starts to write and to read. It gives 0s for none.
func firstCopy(code listing, row llvm.Value) (effect, to, from llvm.Value) {
	effects := effectsOf(row)
	if effect = code.next(row, func(inst llvm.Value) bool { return slices.Contains(effects, inst) }); effect == 0 {
		return 0, 0, 0
	}
	switch a := assignmentAt(code, effect); {
	case a != nil:
		to, from = a.to, a.from
	case effect.Opcode() == llvm.Store && uncast(effect.Operand(0)).Opcode() == llvm.Load:
		to, from = effect.Operand(1), uncast(effect.Operand(0)).Operand(0)
	case effect.Opcode() != llvm.Store && len(effect.Args()) >= 2:
		to, from = effect.Operand(0), effect.Operand(1)
	default:
		return 0, 0, 0
	}
	start := func(address llvm.Value) llvm.Value {
		if base := ir.Base(address); base.Opcode() == llvm.Phi {
			return base.Operand(0)
		}
		return address
	}
	return effect, start(to), start(from)
}

// readCopy reads one of a loop's copies. previous is the private copy of the variable before, or 0.
func (s *scan) readCopy(code listing, row llvm.Value, variable int, previous llvm.Value) (c rowCopy, what string) {
	v := s.variables[variable]
	c = rowCopy{at: row, variable: variable, stores: slices.Index(code, row) < slices.Index(code, s.latch)}
	c.iteration, _ = rowIndex(row)
	if c.exclusive = c.iteration.Opcode() == llvm.Sub; c.exclusive {
		c.iteration = c.iteration.Operand(0)
		for _, user := range c.iteration.Users() {
			if user.Opcode() == llvm.ICmp && !slices.Contains(s.firstTests, user) {
				s.firstTests = append(s.firstTests, user)
			}
		}
	}
	effect, private, from := firstCopy(code, row)
	if effect == 0 {
		return c, "a copy of an unknown form"
	}
	if c.stores {
		private = from
	}
	c.private = objectOf(private)
	if effect.Opcode() != llvm.Store && v.assignment == nil {
		a := assignmentAt(code, effect)
		if a != nil {
			v.assignment = a.outline()
		}
		if v.assignment == nil && (a != nil || !ir.IsIntrinsic(effect.CalleeName())) {
			return c, "a class whose operator= has an unknown form; let it take and return references"
		}
	}
	if c.private.Opcode() != llvm.Alloca && !ir.HasPrefix(c.private.CalleeName(), "__kmpc_") {
		if c.private = newPrivate(code, c, v, previous); c.private == 0 {
			return c, "a global variable whose private copy it can't find"
		}
	}
	v.rows = append(v.rows, row)
	return c, ""
}

// usesLocal tests for an instruction that does something with a local, other than to convert its address or mark its lifetime.
func usesLocal(alloca llvm.Value) func(llvm.Value) bool {
	return func(inst llvm.Value) bool {
		return inst.Opcode() != llvm.AddrSpaceCast && !ir.IsMarker(inst.CalleeName()) &&
			slices.ContainsFunc(inst.Operands(), func(operand llvm.Value) bool { return ir.Strip(operand) == alloca })
	}
}

// newPrivate finds a private copy that the copy itself fails to name. Each iteration sets the loop's
// variables, and then initialises its private copies in order, before it uses any local of the program's.
func newPrivate(code listing, c rowCopy, v *scanned, previous llvm.Value) llvm.Value {
	counter := uncast(c.iteration)
	if counter.Opcode() != llvm.Load {
		return 0
	}
	from := code.previous(c.at, func(inst llvm.Value) bool {
		return inst.Opcode() == llvm.ICmp && inst.Predicate() != llvm.Equal && inst.Operand(0).Opcode() == llvm.Load &&
			inst.Operand(0).Operand(0) == counter.Operand(0)
	})
	seen := map[llvm.Value]bool{}
	for _, inst := range code.between(from, c.at) {
		if inst.Opcode() == llvm.AddrSpaceCast || ir.IsMarker(inst.CalleeName()) {
			continue
		}
		for _, operand := range inst.Operands() {
			local := ir.Strip(operand)
			if local.Opcode() != llvm.Alloca || seen[local] {
				continue
			}
			seen[local] = true
			computed := inst.Opcode() == llvm.Store && !inst.Operand(0).IsConstant() &&
				(uncast(inst.Operand(0)).Opcode() != llvm.Load || !uncast(inst.Operand(0)).Operand(0).IsConstant())
			if local != previous && (previous == 0 || seen[previous]) && local.AllocatedType() == v.unit && !computed &&
				code.previous(inst, usesLocal(local)) == 0 {
				return local
			}
		}
	}
	return 0
}

// readBuffer reads what the buffer's own function does with it.
func (v *scanned) readBuffer() string {
	if v.buffer = allocationOf(v.sum.Operand(0)); v.buffer == 0 {
		return "a buffer that it can't find"
	}
	// A type's alignment divides its size.
	if v.align = max(v.unitBytes&-v.unitBytes, 1); v.buffer.Opcode() == llvm.Alloca {
		v.align = v.buffer.Align()
	}
	code := listing(v.buffer.Function().Instructions())
	v.late = map[llvm.Value]bool{}
	for _, inst := range code[slices.Index(code, v.buffer):] {
		v.late[inst] = true
	}
	for _, inst := range code {
		if !isRow(inst) || wholeOf(inst.Operand(0)) != v.buffer || inst == v.sum || inst == v.addend || slices.Contains(v.rows, inst) {
			continue
		}
		if _, to, from := firstCopy(code, inst); from != 0 && ir.IsPointer(from) && ir.Base(from) == v.buffer {
			v.original, v.rows = to, append(v.rows, inst)
		} else {
			v.ends = append(v.ends, inst)
		}
	}
	if v.original == 0 || !v.canHoist(v.original) {
		return "an array section whose lower bound has a condition or may throw; put that in a variable"
	}
	copying := map[llvm.Value]bool{}
	for _, row := range append([]llvm.Value{v.sum, v.addend}, v.rows...) {
		for _, use := range ir.AddressUses(row) {
			copying[use.User] = true
		}
	}
	for _, use := range ir.AddressUses(v.buffer) {
		call := use.User
		if op := call.Opcode(); op != llvm.Call && op != llvm.Invoke || copying[call] || ir.Base(use.Operand).Opcode() != llvm.Phi {
			continue
		}
		f := &method{call.CallType(), call.Callee(), call.Args()}
		switch v.lifeCalls = append(v.lifeCalls, call); {
		case slices.ContainsFunc(f.args[1:], func(arg llvm.Value) bool { return !arg.IsConstant() }):
			return "a class whose default constructor computes its arguments; give it one that has none"
		case ir.IsDestructorCall(call):
			v.destructor = f
		default:
			v.constructor = f
		}
	}
	return ""
}

// wholeOf goes from an array's first element back to the array.
func wholeOf(address llvm.Value) llvm.Value {
	for address = ir.Strip(address); address.Opcode() == llvm.GEP && !isRow(address); {
		address = ir.Strip(address.Operand(0))
	}
	return address
}

func (v *scanned) canHoist(value llvm.Value) bool {
	if !v.late[value] {
		return true
	}
	if store := onlyStore(value); v.late[store] {
		return v.canHoist(store.Operand(0))
	}
	op := value.Opcode()
	return op != llvm.Phi && op != llvm.Invoke && op != llvm.Alloca &&
		!slices.ContainsFunc(value.Operands(), func(operand llvm.Value) bool { return !v.canHoist(operand) })
}

// allocationOf follows a captured address out of its region, to what allocates it. It gives 0 if that fails.
func allocationOf(address llvm.Value) llvm.Value {
	object := objectOf(address)
	if object.Opcode() == llvm.Alloca || object.CalleeName() == allocShared {
		return object
	}
	if object.Kind() != llvm.ArgumentKind {
		return 0
	}
	fn := object.Owner()
	// Two parameters come before those that a region captures.
	captured := slices.Index(fn.Params(), object) - 2
	for _, call := range fn.Users() {
		var passed []llvm.Value
		switch name := call.CalleeName(); {
		case name == openmp.ParallelEntry:
			passed = ir.ListedCopies(call.Operand(slices.Index(call.Args(), fn) + 2))
		case name == "__kmpc_fork_call":
			passed = call.Args()[3:]
		case name == fn.Name() && captured >= 0:
			passed = call.Args()[2:]
		}
		if 0 <= captured && captured < len(passed) {
			if found := allocationOf(passed[captured]); found != 0 {
				return found
			}
		}
	}
	return 0
}
