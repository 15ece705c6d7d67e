package nvptx

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/runtime/internal/emu"
)

// A compiler turns instructions into ops. Its first error sticks, and its
// methods give harmless values from then on, so that callers need not check.
type compiler struct {
	module    *module
	constants map[uint64]slot
	err       error

	function  *function
	code      []op
	registers registerFile
	jumps     []*jump
	// deadEnds lists, in order, the ops from which nothing falls through.
	deadEnds []int32

	in    *ptx.Instruction
	index int
	// modifiers holds those of the instruction that nothing has claimed yet.
	modifiers []string
	guard     op
}

func (m *module) compile() error {
	c := &compiler{module: m, constants: map[uint64]slot{}}
	c.constant(0)
	for _, f := range m.byAddress {
		if c.compileFunction(f); c.err != nil {
			return c.err
		}
	}
	return nil
}

func (c *compiler) compileFunction(f *function) {
	body := f.source.Body
	c.function, c.code, c.jumps, c.deadEnds = f, make([]op, 0, len(body)+len(body)/8+1), nil, nil
	// DWARF may name any register, which must then keep its value.
	c.registers = newRegisterFile(f.source, !c.module.source.Debug)
	opOf := make([]int32, len(body)+1)
	for i := range body {
		start := len(c.code)
		opOf[i] = int32(start)
		if c.compileInstruction(i, &body[i]); c.err != nil {
			return
		}
		if len(c.code) > start {
			c.code[start].first = true
		}
	}
	opOf[len(body)] = int32(len(c.code))
	c.compileInstruction(len(body), &ptx.Instruction{Opcode: "ret"})
	c.link(opOf)
	f.code, f.slots = c.code, int(c.registers.count)
	f.registerSlots = c.registers.keptSlots(c.module.source.Debug)
}

func (c *compiler) compileInstruction(index int, in *ptx.Instruction) {
	c.in, c.index, c.guard = in, index, op{}
	if g := in.Guard; g != nil {
		c.guard = op{guarded: true, negated: g.Negated, guard: c.registers.read(g.Register)}
	}
	c.modifiers = slices.AppendSeq(c.modifiers[:0], strings.SplitSeq(in.Opcode, "."))
	name := c.modifiers[0]
	c.modifiers = slices.Delete(c.modifiers, 0, 1)
	c.dispatch(name)
	if len(c.modifiers) > 0 {
		c.unsupported("the emulator has no %s with .%s", name, c.modifiers[0])
	}
	c.registers.retire(index, in)
}

func (c *compiler) dispatch(name string) {
	switch name {
	case "add", "sub", "mul", "mad", "div", "min", "max", "abs", "neg":
		if c.lastType().Float() {
			c.floatArithmetic(name)
		} else {
			c.integerArithmetic(name)
		}
	case "rem", "addc", "subc", "madc", "mul24", "mad24", "sad":
		c.integerArithmetic(name)
	case "fma", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh", "copysign":
		c.floatArithmetic(name)
	case "and", "or", "xor", "not", "cnot", "shl", "shr":
		c.logic(name)
	case "popc", "clz", "bfind", "brev":
		c.countBits(name)
	case "bfe", "bfi", "bmsk", "szext", "shf", "lop3", "prmt", "fns":
		c.bitField(name)
	case "dp4a", "dp2a":
		c.dotProduct(name)
	case "setp":
		c.setPredicate()
	case "set":
		c.set()
	case "selp":
		c.selectByPredicate()
	case "testp":
		c.testClass()
	case "mov":
		c.move()
	case "cvt":
		c.convert()
	case "cvta":
		c.convertAddress()
	case "isspacep":
		c.testSpace()
	case "ld", "ldu":
		c.load()
	case "st":
		c.store()
	case "atom", "red":
		c.atomic(name == "atom")
	case "fence", "membar":
		c.fence()
	case "prefetch", "prefetchu": // a hint, which never faults
		c.modifiers = c.modifiers[:0]
	default:
		c.dispatchControl(name)
	}
}

func (c *compiler) dispatchControl(name string) {
	switch name {
	case "bra":
		c.branch()
	case "brx":
		c.branchIndexed()
	case "call":
		c.call()
	case "ret":
		c.flag("uni")
		c.operands(0)
		c.transfer((*warp).ret)
	case "exit":
		c.operands(0)
		c.transfer((*warp).exit)
	case "trap", "brkpt":
		c.operands(0)
		c.transfer(func(_ *warp, lanes laneMask) error { return emu.LaneFault(lanes.first(), emu.ErrTrap) })
	case "alloca":
		c.alloca()
	case "stacksave":
		c.stackSave()
	case "stackrestore":
		c.stackRestore()
	case "bar", "barrier":
		c.barrier()
	case "shfl":
		c.shuffle()
	case "vote":
		c.vote()
	case "match":
		c.match()
	case "redux":
		c.reduce()
	case "elect":
		c.elect()
	case "activemask":
		c.activeMask()
	case "nanosleep":
		c.sleep()
	default:
		c.unsupported("the emulator has no %s", name)
	}
}

func (c *compiler) report(cause error) {
	if c.err == nil {
		c.err = fmt.Errorf("PTX line %d, in %s: %.200q: %w", c.in.Line, c.function.source.Name, strings.Join(strings.Fields(c.in.Text), " "), cause)
	}
}

// fail refuses an instruction that is malformed.
func (c *compiler) fail(format string, args ...any) { c.report(fmt.Errorf(format, args...)) }

// unsupported refuses an instruction that may be valid PTX.
func (c *compiler) unsupported(format string, args ...any) {
	c.report(fmt.Errorf("%w: %s", emu.ErrUnsupported, fmt.Sprintf(format, args...)))
}

// flag claims a modifier, and says whether the instruction has it.
func (c *compiler) flag(name string) bool { return c.choice(name) != "" }

// choice claims the first modifier that is among names, or gives "".
func (c *compiler) choice(names ...string) string {
	for i, modifier := range c.modifiers {
		if slices.Contains(names, modifier) {
			c.modifiers = slices.Delete(c.modifiers, i, i+1)
			return modifier
		}
	}
	return ""
}

// require is choice for a modifier that must be there.
func (c *compiler) require(names ...string) string {
	name := c.choice(names...)
	if name == "" {
		c.unsupported("it needs .%s", strings.Join(names, " or ."))
		return names[0]
	}
	return name
}

// takeType claims the first type, which must be among those allowed.
func (c *compiler) takeType(allowed ...ptx.Type) ptx.Type {
	for i, modifier := range c.modifiers {
		if t, ok := ptx.TypeNamed(modifier); ok {
			if !slices.Contains(allowed, t) {
				break
			}
			c.modifiers = slices.Delete(c.modifiers, i, i+1)
			return t
		}
	}
	c.unsupported("its type must be one of %v", slices.Clone(allowed))
	return allowed[0]
}

func (c *compiler) lastType() ptx.Type {
	for _, modifier := range slices.Backward(c.modifiers) {
		if t, ok := ptx.TypeNamed(modifier); ok {
			return t
		}
	}
	return ptx.NoType
}

func (c *compiler) emit(o op) {
	o.guard, o.guarded, o.negated = c.guard.guard, c.guard.guarded, c.guard.negated
	o.instruction = int32(c.index)
	c.code = append(c.code, o)
}

// compute emits d = f(sources), and gives d.
func (c *compiler) compute(f laneFunc, d slot, sources ...slot) slot {
	s := [3]slot{zero, zero, zero}
	copy(s[:], sources)
	c.emit(op{compute: f, d: d, a: s[0], b: s[1], c: s[2]})
	return d
}

// simple compiles an instruction whose operands are a destination and sources.
func (c *compiler) simple(f laneFunc, result ptx.Type, sources ...ptx.Type) {
	c.operands(1 + len(sources))
	var slots [3]slot
	for i, t := range sources {
		slots[i] = c.src(1+i, t)
	}
	c.compute(f, c.dst(0, result), slots[:len(sources)]...)
}

func (c *compiler) execute(run executeFunc) { c.emit(op{execute: run}) }

// control emits an op that may change the strand.
func (c *compiler) control(run executeFunc) { c.emit(op{execute: run, last: true}) }
