package nvptx

import "github.com/offcc/offcc/internal/format/ptx"

// A registerFile gives a function's virtual registers their slots.
//
// Most registers are set and last used within one stretch of code that no
// branch enters. Those share slots, which keeps frames small enough to cache.
type registerFile struct {
	lives []life
	count slot
	// free lists the shared slots not in use, and held the instruction's temporaries.
	free, held []slot
	carry      slot
}

const noSlot slot = -1

type life struct {
	slot        slot
	wide        bool
	seen        bool
	first, last int
	// brief says that the register lies within one stretch, and that its first
	// instruction names it once.
	brief bool
}

func newRegisterFile(f *ptx.Function, share bool) registerFile {
	r := registerFile{lives: make([]life, len(f.Registers)), carry: noSlot}
	for i, register := range f.Registers {
		r.lives[i] = life{slot: noSlot, wide: register.Type == ptx.B128}
	}
	entered := branchTargets(f)
	stretch := 0
	for i := range f.Body {
		if entered[i] {
			stretch = i
		}
		f.Body[i].Walk(func(o *ptx.Operand) {
			if o.Kind != ptx.RegisterOperand {
				return
			}
			l := &r.lives[o.Register]
			if !l.seen {
				l.seen, l.first, l.brief = true, i, share && !l.wide
			} else if l.first < stretch || l.first == i {
				l.brief = false
			}
			l.last = i
		})
	}
	return r
}

func branchTargets(f *ptx.Function) []bool {
	entered := make([]bool, len(f.Body)+1)
	for i := range f.Body {
		for _, o := range f.Body[i].Operands {
			if o.Kind == ptx.LabelOperand && o.Symbol.Label.Prototype == nil {
				entered[o.Symbol.Label.Index] = true
				for _, target := range o.Symbol.Label.Targets {
					entered[target.Symbol.Label.Index] = true
				}
			}
		}
	}
	return entered
}

func (r *registerFile) fresh() slot {
	r.count++
	return r.count - 1
}

func (r *registerFile) borrow() slot {
	n := len(r.free)
	if n == 0 {
		return r.fresh()
	}
	s := r.free[n-1]
	r.free = r.free[:n-1]
	return s
}

// read gives a register's slot. A 128-bit register also has the next one.
func (r *registerFile) read(id ptx.RegisterID) slot {
	l := &r.lives[id]
	if l.slot == noSlot {
		// It is read before it is set, so its value may come round a loop.
		l.slot, l.brief = r.fresh(), false
		if l.wide {
			r.fresh()
		}
	}
	return l.slot
}

func (r *registerFile) write(id ptx.RegisterID, always bool) slot {
	if l := &r.lives[id]; l.slot == noSlot && l.brief && always {
		l.slot = r.borrow()
	}
	return r.read(id)
}

// temporary gives a slot for the current instruction alone.
func (r *registerFile) temporary() slot {
	s := r.borrow()
	r.held = append(r.held, s)
	return s
}

// carryFlag gives the slot of the condition code register.
func (r *registerFile) carryFlag() slot {
	if r.carry == noSlot {
		r.carry = r.fresh()
	}
	return r.carry
}

// retire frees the slots that nothing uses after an instruction.
func (r *registerFile) retire(index int, in *ptx.Instruction) {
	r.free, r.held = append(r.free, r.held...), r.held[:0]
	in.Walk(func(o *ptx.Operand) {
		if o.Kind != ptx.RegisterOperand {
			return
		}
		if l := &r.lives[o.Register]; l.brief && l.last == index && l.slot != noSlot {
			r.free, l.brief = append(r.free, l.slot), false
		}
	})
}
