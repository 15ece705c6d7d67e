package lanes

import (
	_ "embed"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

//go:embed schedule.ll
var scheduleIR []byte

// The function that schedule.ll defines, and the state of a lane that has left its root.
const (
	chooser  = "offcc.lane_runs"
	finished = -1
)

// A machine is a function whose cuts have become states.
type machine struct {
	fn llvm.Value
	// cuts starts with the function's own start.
	cuts []cut
	// stack is where the frames of routines lie, and room holds the offset of the lane's newest.
	stack, room llvm.Value
	// overflows says that fn is the overflow of a routine that yields.
	overflows bool
	// leave ends a block by putting its lane in a state.
	leave func(from llvm.Block, state llvm.Value)
}

// A cut is an edge at which a lane may stop.
type cut struct {
	from, to llvm.Block
	state    llvm.Value
	// At a cut where a routine returns, call ends from. Its value goes to result, on the way to after.
	call, result llvm.Value
	after        llvm.Block
}

// A scheduler numbers the states of all of a program's machines.
type scheduler struct {
	*program
	states int64
	// routines are found by the functions that stand in for them.
	routines map[llvm.Value]*routine
	// stackBytes and frameAlign suit every routine.
	stackBytes, frameAlign uint64
}

func (p *program) schedule(kernels []llvm.Value) error {
	roots, recursive, err := p.flatten(kernels)
	if err != nil {
		return err
	}
	if err := p.linkChooser(); err != nil {
		return err
	}
	s := &scheduler{program: p, routines: map[llvm.Value]*routine{}}
	routines := s.newRoutines(recursive)
	var machines []*machine
	for _, r := range routines {
		roots, machines = append(roots, r.standIn), append(machines, &r.machine)
	}
	for _, fn := range roots {
		machines = append(machines, &machine{fn: fn})
	}
	for _, r := range routines {
		if r.overflow != r.standIn {
			machines = append(machines, &machine{fn: r.overflow, overflows: true})
		}
	}
	for _, m := range machines {
		if err := s.findCuts(m); err != nil {
			return err
		}
	}
	s.layOut(routines)
	for _, r := range routines {
		s.makeStep(r)
	}
	var pins []llvm.Value
	for _, m := range machines[len(routines):] {
		pins = append(pins, m.pinVariables()...)
		s.makeLoop(m)
	}
	for _, m := range machines {
		s.openCuts(m)
	}
	for _, r := range routines {
		r.moveToFrame()
	}
	if err := ir.RunPasses(p.module, "always-inline"); err != nil {
		return err
	}
	for _, m := range machines {
		if err := m.fn.RunPasses("mem2reg"); err != nil {
			return err
		}
	}
	for _, pin := range pins {
		pin.Delete()
	}
	return ir.RunPasses(p.module, "globaldce")
}

// mostCarried bounds a root's cuts times the values that it carries in registers from one to another. Each such
// value is live through the whole loop, and the back end's time grows faster than that product.
const mostCarried = 2000

// pinVariables keeps those values on the stack if they are too many. It gives the uses that stop their promotion.
func (m *machine) pinVariables() (pins []llvm.Value) {
	predecessors := m.predecessors()
	carried := slices.DeleteFunc(ir.Select(m.fn, llvm.Alloca), func(alloca llvm.Value) bool {
		return slices.ContainsFunc(alloca.Users(), func(user llvm.Value) bool { return user.Opcode() != llvm.Load && user.Opcode() != llvm.Store }) ||
			!m.outlastsStep(alloca, predecessors)
	})
	if len(carried)*len(m.cuts) <= mostCarried {
		return nil
	}
	for _, alloca := range carried {
		pins = append(pins, llvm.Before(m.cuts[0].to.Terminator()).Cast(llvm.PtrToInt, alloca, llvm.Int(32)))
	}
	return pins
}

func (p *program) linkChooser() error {
	choice, err := llvm.Parse(scheduleIR, "schedule.ll")
	if err != nil {
		return err
	}
	choice.CopyTarget(p.module)
	if err := p.module.Link(choice); err != nil {
		return err
	}
	p.module.Function(chooser).SetLinkage(llvm.Internal)
	return nil
}

// splitBefore gives the new block that jumps to the one that now starts with inst.
func splitBefore(inst llvm.Value, name string) llvm.Block {
	head := llvm.SplitBefore(inst, name)
	llvm.AtEnd(head).Jump(inst.Block())
	return head
}

// findCuts splits a function's blocks at its cuts, and has values cross blocks in memory, so that any edge may be changed.
// States rise along the way through the function, and lanes at different meetings go on in that order.
func (s *scheduler) findCuts(m *machine) error {
	ir.HoistAllocas(m.fn)
	recastAllocas(m.fn)
	start := m.fn.Entry().First()
	for start.Opcode() == llvm.Alloca {
		start = start.Next()
	}
	add := func(c cut, kind stop) {
		c.state = llvm.Int32(s.states*int64(stopKinds) + int64(kind))
		m.cuts, s.states = append(m.cuts, c), s.states+1
	}
	add(cut{from: splitBefore(start, "allocas")}, atOnce)
	_, order := ir.Loops(m.fn)
	for _, block := range order {
		for _, inst := range block.Instructions() {
			kind, stops := stopBefore(inst)
			switch {
			case inst.Opcode() != llvm.Call:
			case s.routines[inst.Callee()] != nil:
				c, next := cut{call: inst}, inst.Next()
				if inst.IsUsed() {
					c.result = newSlot(m.fn, inst.Type())
					next = llvm.Before(next).Load(inst.Type(), c.result)
					inst.ReplaceWith(next)
				}
				c.from = splitBefore(next, "call")
				add(c, atOnce)
			case stops:
				add(cut{from: splitBefore(inst, "cut")}, kind)
			case s.meets[inst.Callee()]:
				add(cut{from: splitBefore(inst, "cut")}, meeting)
			}
		}
	}
	// Only now is it known where each cut leads, since a split moves the start of a block.
	for i := range m.cuts {
		c := &m.cuts[i]
		c.to = c.from.Successors()[0]
		if c.call != 0 {
			c.after, c.to = c.to, m.fn.AddBlock("returned")
			llvm.AtEnd(c.to).Jump(c.after)
		}
	}
	return m.fn.RunPasses("reg2mem")
}

// recastAllocas casts each alloca to a generic pointer where that is used, which spares a register for each from cut to cut.
func recastAllocas(fn llvm.Value) {
	for _, cast := range ir.Select(fn, llvm.AddrSpaceCast) {
		if cast.Operand(0).Opcode() != llvm.Alloca {
			continue
		}
		for _, user := range cast.Users() {
			if i := slices.Index(user.Operands(), cast); i >= 0 && user.Opcode() != llvm.Phi {
				user.SetOperand(i, llvm.Before(user).Convert(cast.Operand(0), cast.Type()))
			}
		}
	}
}

func newSlot(fn llvm.Value, t llvm.Type) llvm.Value {
	return llvm.Before(fn.Entry().First()).Alloca(t, 0)
}

func (m *machine) cases() []llvm.Case {
	cases := make([]llvm.Case, len(m.cuts))
	for i, c := range m.cuts {
		cases[i] = llvm.Case{Value: c.state, To: c.to}
	}
	return cases
}

// makeLoop puts the rounds around a root's code. Lanes leave them only at one place, so that
// the back end can't put off what a lane does on its way out, such as unlocking or failing, until all have left.
func (s *scheduler) makeLoop(m *machine) {
	fn, i32, i64 := m.fn, llvm.Int(32), llvm.Int(64)
	blocks := fn.Blocks()
	state, turn, rejoined := newSlot(fn, i32), newSlot(fn, i32), newSlot(fn, i64)
	m.room = newSlot(fn, i32)
	round, resume, next, done := fn.AddBlock("round"), fn.AddBlock("resume"), fn.AddBlock("next"), fn.AddBlock("done")
	m.leave = func(from llvm.Block, to llvm.Value) {
		b := llvm.AtEnd(from)
		b.Store(to, state)
		b.Jump(next)
	}
	var result llvm.Value
	if t := fn.ValueType().Result(); t != llvm.Void() {
		result = newSlot(fn, t)
	}
	for _, block := range blocks {
		if last := block.Terminator(); last.Opcode() == llvm.Ret || last.Opcode() == llvm.Unreachable {
			if last.Opcode() == llvm.Ret && result != 0 {
				llvm.Before(last).Store(last.Operand(0), result)
			}
			last.Delete()
			m.leave(block, llvm.Int32(finished))
		}
	}

	cases := m.cases()
	for _, r := range s.routinesOf(m) {
		if m.stack == 0 {
			m.stack = newSlot(fn, llvm.Array(llvm.Int(8), s.stackBytes))
			m.stack.SetAlign(s.frameAlign)
		}
		step := fn.AddBlock("step")
		b := llvm.AtEnd(step)
		m.leave(step, b.Call(r.fn, b.Load(i32, state), m.stack, m.room))
		for _, c := range r.cuts {
			cases = append(cases, llvm.Case{Value: c.state, To: step})
		}
	}

	fn.Entry().Terminator().Delete()
	b := llvm.AtEnd(fn.Entry())
	b.Store(m.cuts[0].state, state)
	b.Store(llvm.Int32(0), turn)
	b.Store(llvm.Int64(0), rejoined)
	b.Store(llvm.Int32(int64(s.stackBytes)), m.room)
	b.Jump(round)

	b = llvm.AtEnd(round)
	b.Branch(b.Call(s.module.Function(chooser), b.Load(i32, state), b.Load(i32, m.room), turn, rejoined), resume, next)
	b = llvm.AtEnd(resume)
	b.Switch(b.Load(i32, state), cases[0].To, cases[1:])
	b = llvm.AtEnd(next)
	b.Branch(b.Compare(llvm.Equal, b.Load(i32, state), llvm.Int32(finished)), done, round)
	if b = llvm.AtEnd(done); result != 0 {
		b.ReturnValue(b.Load(result.AllocatedType(), result))
	} else {
		b.Return()
	}
	if m.overflows {
		s.limitYields(m, state, resume.Terminator())
	}
}

// openCuts has lanes stop at each cut.
func (s *scheduler) openCuts(m *machine) {
	for _, c := range m.cuts[1:] {
		if c.call != 0 {
			s.pushFrame(m, c)
			continue
		}
		c.from.Terminator().Delete()
		m.leave(c.from, c.state)
	}
}
