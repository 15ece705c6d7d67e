package nvptx

import (
	"github.com/offcc/offcc/internal/format/ptx"
)

func (c *compiler) operands(count int) {
	if len(c.in.Operands) != count {
		c.fail("it has %d operands, and takes %d", len(c.in.Operands), count)
	}
}

func (c *compiler) operand(i int) *ptx.Operand {
	if i >= len(c.in.Operands) {
		c.fail("operand %d is missing", i+1)
		return &ptx.Operand{Kind: ptx.SinkOperand}
	}
	return &c.in.Operands[i]
}

func (c *compiler) immediate(i int) uint64 {
	o := c.operand(i)
	if o.Kind != ptx.IntegerOperand {
		c.fail("operand %d must be an integer", i+1)
	}
	return o.Value
}

func (c *compiler) constant(value uint64) slot {
	s, ok := c.constants[value]
	if !ok {
		var v vector
		v.fill(allLanes, value)
		s = ^slot(len(c.module.constants))
		c.module.constants = append(c.module.constants, v)
		c.constants[value] = s
	}
	return s
}

// typeOf gives the declared type of a register operand, else NoType.
func (c *compiler) typeOf(o *ptx.Operand) ptx.Type {
	if o.Kind != ptx.RegisterOperand {
		return ptx.NoType
	}
	return c.function.source.Registers[o.Register].Type
}

// checkRegister allows a register wider than the value, as ld, st and cvt do.
func (c *compiler) checkRegister(o *ptx.Operand, t ptx.Type) {
	r := c.function.source.Registers[o.Register]
	if r.Type.Bits() < t.Bits() || (r.Type == ptx.Pred) != (t == ptx.Pred) {
		c.fail("register %s has type .%s, which can't hold a .%s", r.Name, r.Type, t)
	}
}

func (c *compiler) src(i int, t ptx.Type) slot { return c.source(c.operand(i), t) }

// source gives the slot of a value, first emitting any op that it takes to make it.
func (c *compiler) source(o *ptx.Operand, t ptx.Type) slot {
	switch o.Kind {
	case ptx.RegisterOperand:
		c.checkRegister(o, t)
		s := c.registers.read(o.Register)
		if o.Negated {
			return c.compute(xor, c.registers.temporary(), s, c.constant(1))
		}
		return s
	case ptx.IntegerOperand, ptx.Float32Operand, ptx.Float64Operand:
		if t == ptx.Pred {
			return c.constant(bit(o.Value != 0))
		}
		if t == ptx.B128 || t.Float() && o.Kind == ptx.IntegerOperand && t.Element().Bits() > 16 {
			c.fail("the literal is not of type .%s", t)
		}
		return c.constant(o.Bits(t))
	}
	if t == ptx.Pred || t == ptx.B128 {
		c.fail("an operand of type .%s must be a register", t)
		return zero
	}
	switch o.Kind {
	case ptx.FunctionOperand:
		if f := c.callee(o); f != nil {
			return c.constant(f.address)
		}
	case ptx.VariableOperand:
		p := c.placeOf(o)
		if p.anchor == absolute {
			return c.constant(p.offset)
		}
		return c.uniform(func(w *warp) uint64 { return w.address(p) })
	case ptx.SpecialOperand:
		return c.special(o.Symbol.Name)
	default:
		c.fail("an operand is not a value")
	}
	return zero
}

// uniform emits an op that gives all lanes the same value.
func (c *compiler) uniform(value func(w *warp) uint64) slot {
	d := c.registers.temporary()
	c.execute(func(w *warp, lanes laneMask) error {
		w.vector(d).fill(lanes, value(w))
		return nil
	})
	return d
}

func (c *compiler) dst(i int, t ptx.Type) slot { return c.destination(c.operand(i), t) }

func (c *compiler) destination(o *ptx.Operand, t ptx.Type) slot {
	if o.Kind == ptx.RegisterOperand && !o.Negated {
		c.checkRegister(o, t)
		return c.registers.write(o.Register, c.in.Guard == nil)
	}
	if o.Kind != ptx.SinkOperand || t == ptx.B128 {
		c.fail("a destination must be a register")
	}
	return c.registers.temporary()
}

// pair reads a first operand of the form d|p, whose predicate is optional.
func (c *compiler) pair(t ptx.Type) (d, p slot) {
	if o := c.operand(0); o.Kind == ptx.PairOperand {
		return c.destination(&o.Elements[0], t), c.destination(&o.Elements[1], ptx.Pred)
	}
	return c.dst(0, t), c.registers.temporary()
}

// A place is an address within a space, which may depend on the call or the kernel.
type place struct {
	// anchor is absolute, frameBase, or the number of a shared variable.
	anchor int
	offset uint64
}

const (
	absolute  = -1
	frameBase = -2
)

func (w *warp) address(p place) uint64 {
	switch p.anchor {
	case absolute:
		return p.offset
	case frameBase:
		return w.frame.base + p.offset
	}
	return uint64(w.block.kernel.sharedOffsets[p.anchor]) + p.offset
}

// inFrame says whether a variable is on the stack, as all parameters but a kernel's are.
func (c *compiler) inFrame(v *ptx.Variable) bool {
	if v.Space != ptx.Param {
		return v.Space == ptx.Local
	}
	if f := c.function.source; f.Kernel {
		for _, parameter := range f.Params {
			if parameter == v {
				return false
			}
		}
	}
	return true
}

// placeOf gives the address of a variable operand in its own space.
func (c *compiler) placeOf(o *ptx.Operand) place {
	v, m := o.Symbol.Variable, c.module
	switch {
	case v.Space == ptx.Shared:
		if _, ok := m.shared[v]; !ok {
			m.shared[v] = len(m.shared)
		}
		return place{m.shared[v], o.Value}
	case c.inFrame(v):
		return place{frameBase, c.function.offsets[v] + o.Value}
	case v.Space == ptx.Param:
		return place{absolute, c.function.offsets[v] + o.Value}
	case v.Extern:
		c.fail("variable %s is declared, and not defined", v.Name)
	}
	return place{absolute, m.addresses[v] + o.Value}
}
