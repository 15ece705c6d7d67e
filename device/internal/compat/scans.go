package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Scans repairs the worksharing loops that have a `scan`. clang runs the loop twice: the first
// stores each iteration's input in a row of a buffer, and the second reads its prefix back. But
//
//   - each thread has its own buffer, unless the loop is combined with its `parallel`;
//   - the buffer is on the stack, and its size is garbage if the loop has no iterations;
//   - the prefixes leave out the original's value, swap the combiner's operands, and need two iterations;
//   - for a global variable, it copies the original where it means the private copy.
//
// So only the two loops and the combining code are kept. The team has one buffer, on the heap, and its
// first thread fills in the prefixes with one pass, in which the original variable is the running total.
var Scans = pass.Pass{Name: "scans", Run: func(u *pass.Unit) error {
	for _, log := range ir.Calls(u.Module, scanMark, "llvm.experimental.constrained.log2.f64") {
		s := findScan(log)
		if s == nil {
			continue
		}
		if what := s.read(); what != "" {
			return pass.Errorf(log, "has a scan that offcc can't repair, with %s", what)
		}
		// As in a reduction, the body may name a global in place of its copy.
		code := listing(s.function.Instructions())
		for _, c := range s.copies {
			privatise(code.lifeOf(c.private, code.next(c.at, calling("__kmpc_for_static_fini"))), s.variables[c.variable].constantOriginal(), c.private)
		}
		for _, v := range s.variables {
			v.dropBuffer()
		}
		s.addBuffers()
		s.copyRows()
		s.accumulate()
		if err := s.function.RunPasses("unreachableblockelim"); err != nil {
			return err
		}
	}
	return nil
}}

// constantOriginal gives the original's address if any function may use that, and else null.
func (v *scanned) constantOriginal() llvm.Value {
	if v.original.IsConstant() {
		return v.original
	}
	return llvm.Null(ir.Ptr())
}

// dropBuffer deletes all that clang does with its buffer, which then stands for the original variable.
func (v *scanned) dropBuffer() {
	original := v.hoist(v.original)
	for _, row := range v.rows {
		effects := effectsOf(row)
		if len(effects) > 0 {
			if a := assignmentAt(row.Function().Instructions(), effects[0]); a != nil {
				effects = a.steps
			}
		}
		for _, effect := range effects {
			deleteEffect(effect)
		}
		row.SetOperand(1, llvm.Null(row.Operand(1).Type()))
	}
	for _, call := range v.lifeCalls {
		deleteEffect(call)
	}
	// The loops that made and destroyed the rows are left with one empty turn.
	for _, end := range v.ends {
		end.SetOperand(1, llvm.ConstInt(end.Operand(1).Type(), 1))
	}
	for _, user := range v.buffer.Users() {
		if user.CalleeName() == "__kmpc_free_shared" {
			user.Delete()
		}
	}
	ir.MakeGeneric(v.buffer, original)
}

// hoist computes a value where the buffer is allocated.
func (v *scanned) hoist(value llvm.Value) llvm.Value {
	if !v.late[value] {
		return value
	}
	if store := onlyStore(value); v.late[store] {
		return v.hoist(store.Operand(0))
	}
	operands := value.Operands()
	for i, operand := range operands {
		operands[i] = v.hoist(operand)
	}
	copied := llvm.Before(v.buffer).Duplicate(value)
	for i, operand := range operands {
		copied.SetOperand(i, operand)
	}
	return copied
}

func deleteEffect(inst llvm.Value) {
	if inst.Opcode() == llvm.Invoke {
		llvm.Before(inst).Jump(inst.Block().Successors()[0])
	}
	if inst.IsUsed() {
		inst.ReplaceWith(llvm.Poison(inst.Type()))
	}
	inst.Delete()
}

// addBuffers makes the team's buffers where the first loop is known to have iterations, and frees them after
// the second. Row 0 is for the original's first value, and row i+1 for iteration i.
func (s *scan) addBuffers() {
	m := s.function.Module()
	table := llvm.Array(ir.Ptr(), uint64(len(s.variables)))
	s.table = ir.NewAlloca(s.function, table, 0)
	llvm.Before(ir.AfterAllocas(s.function)).Store(llvm.Null(ir.Ptr()), s.table)

	b := llvm.Before(s.start)
	t, rows := teamAt(b, m, s.start.Operand(0)), b.Binary(llvm.Add, s.lastIteration(b), llvm.Int64(2))
	isFirst := t.isFirst(b)
	end := ir.If(isFirst, s.start)
	for i, v := range s.variables {
		b := llvm.Before(end)
		// C wants a whole number of alignments, which is at least one.
		align := max(v.align, m.SizeOf(ir.Ptr()))
		bytes := b.Binary(llvm.Add, b.Binary(llvm.Or, b.Binary(llvm.Mul, rows, v.rowBytes(b)), llvm.Int64(int64(align-1))), llvm.Int64(1))
		block := ir.CallNamed(b, m, "aligned_alloc", ir.Ptr(), llvm.Int64(int64(align)), bytes)
		b.Store(block, b.GEP(ir.Ptr(), s.table, llvm.Int32(int64(i))))
		const fatal = 2
		message := ir.StringGlobal(m, "the heap has no room for a scan's buffer; on a GPU, raise OFFCC_HEAP_SIZE", ir.Strip(t.location).Type().Space())
		failed := ir.If(b.Compare(llvm.Equal, block, llvm.Null(ir.Ptr())), end)
		ir.CallNamed(llvm.Before(failed), m, "__kmpc_error", llvm.Void(), t.location, llvm.Int32(fatal), message)
		v.each(v.constructor, end, rows, block)
	}
	t.broadcast(s.start, s.table, m.SizeOf(table), isFirst)

	after := s.finish.Next()
	b = llvm.Before(after)
	t, rows = teamAt(b, m, s.start.Operand(0)), b.Binary(llvm.Add, s.lastIteration(b), llvm.Int64(2))
	t.barrier(b)
	end = ir.If(t.isFirst(b), after)
	for i, v := range s.variables {
		block := s.row(llvm.Before(end), i, llvm.Int64(0))
		v.each(v.destructor, end, rows, block)
		ir.CallNamed(llvm.Before(end), m, "free", llvm.Void(), block)
	}
	llvm.Before(after).Store(llvm.Null(ir.Ptr()), s.table)
}

// lastIteration repeats clang's subtraction from the count, which comes too late for the first loop.
func (s *scan) lastIteration(b llvm.Builder) llvm.Value {
	if s.last.IsConstant() {
		return s.last
	}
	return b.Binary(llvm.Sub, s.last.Operand(0), llvm.Int64(1))
}

func (v *scanned) rowBytes(b llvm.Builder) llvm.Value {
	return b.Binary(llvm.Mul, v.length, llvm.Int64(int64(v.unitBytes)))
}

func (s *scan) row(b llvm.Builder, variable int, index llvm.Value) llvm.Value {
	block := b.Load(ir.Ptr(), b.GEP(ir.Ptr(), s.table, llvm.Int32(int64(variable))))
	return b.GEP(llvm.Int(8), block, b.Binary(llvm.Mul, index, s.variables[variable].rowBytes(b)))
}

// each calls a member function, if there is one, on every object of some rows. The call's
// first arguments step through the rows that start at the addresses.
func (v *scanned) each(f *method, before, rows llvm.Value, addresses ...llvm.Value) {
	if f == nil {
		return
	}
	b := llvm.Before(before)
	perUnit := llvm.Int64(int64(v.unitBytes / max(before.Function().Module().SizeOf(v.object), 1)))
	index, end := ir.Repeat(b.Binary(llvm.Mul, b.Binary(llvm.Mul, rows, v.length), perUnit), before)
	b = llvm.Before(end)
	args := slices.Clone(f.args)
	for i, address := range addresses {
		args[i] = b.GEP(v.object, address, index)
	}
	b.CallAs(f.signature, f.callee, args...)
}

func (v *scanned) assign(before, to, from llvm.Value) {
	if v.assignment != nil {
		v.each(v.assignment, before, llvm.Int64(1), to, from)
		return
	}
	b := llvm.Before(before)
	b.CopyBytes(to, from, v.rowBytes(b), before.Function().Module().AlignOf(v.object))
}

// copyRows has the first loop store its private copies, and the second load them.
func (s *scan) copyRows() {
	for _, c := range s.copies {
		b, v := llvm.Before(c.at), s.variables[c.variable]
		index, private := c.iteration, b.Convert(c.private, ir.Ptr())
		if !c.exclusive {
			index = b.Binary(llvm.Add, index, llvm.Int64(1))
		}
		if row := s.row(b, c.variable, index); c.stores {
			v.assign(c.at, row, private)
		} else {
			v.assign(c.at, private, row)
		}
	}
	// The first iteration of an exclusive scan has a row too.
	for _, test := range s.firstTests {
		ir.Replace(test, llvm.Null(test.Type()))
	}
}

// accumulate runs clang's combining code once for each iteration, in place of its rounds.
func (s *scan) accumulate() {
	m, at := s.function.Module(), s.rounds[0]
	b := llvm.Before(at)
	t := teamAt(b, m, s.start.Operand(0))
	end := ir.If(b.Binary(llvm.And, t.isFirst(b), isSet(b, b.Load(ir.Ptr(), s.table))), at)
	if !s.combined {
		t.barrier(llvm.Before(at))
	}
	// By now the base of each row is the original variable.
	for i, v := range s.variables {
		v.assign(end, s.row(llvm.Before(end), i, llvm.Int64(0)), v.sum.Operand(0))
	}
	b = llvm.Before(end)
	index, end := ir.Repeat(b.Binary(llvm.Add, s.lastIteration(b), llvm.Int64(1)), end)
	b = llvm.Before(end)
	next := b.Binary(llvm.Add, index, llvm.Int64(1))
	rows, originals := make([]llvm.Value, len(s.variables)), make([]llvm.Value, len(s.variables))
	for i, v := range s.variables {
		rows[i], originals[i] = s.row(llvm.Before(end), i, next), v.sum.Operand(0)
		stepByObjects(v.addend, v.object)
		ir.Replace(v.sum, originals[i])
		ir.Replace(v.addend, rows[i])
	}
	ir.Replace(s.position, llvm.Int64(0))
	llvm.AtEnd(llvm.SplitBefore(end, "combine")).Jump(s.combine)
	jump(s.latch, end.Block())
	for i, v := range s.variables {
		v.assign(end, rows[i], originals[i])
	}
	jump(at.Block().Terminator(), s.exit)
	for _, inst := range s.rounds {
		deleteEffect(inst)
	}
	// The rounds' first block has phis for the edge that has gone.
	for s.outer.First().Opcode() == llvm.Phi {
		deleteEffect(s.outer.First())
	}
}

func jump(terminator llvm.Value, to llvm.Block) {
	llvm.Before(terminator).Jump(to)
	terminator.Delete()
}

// stepByObjects mends the loop over an array of fixed size, where clang steps the addend by whole arrays.
func stepByObjects(addend llvm.Value, object llvm.Type) {
	for _, phi := range addend.Users() {
		for _, step := range phi.Users() {
			if phi.Opcode() == llvm.Phi && step.Opcode() == llvm.GEP && len(step.Operands()) == 2 {
				ir.Replace(step, llvm.Before(step).GEP(object, phi, step.Operand(1)))
			}
		}
	}
}
