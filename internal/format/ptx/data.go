package ptx

import (
	"math"
	"math/bits"
)

func (d *Data) appendValue(value, size uint64) {
	for i := range size {
		d.Bytes = append(d.Bytes, byte(value>>(8*i)))
	}
}

func (d *Data) appendRelocation(r Relocation, size uint64) {
	r.Offset, r.Size = uint64(len(d.Bytes)), uint8(size)
	d.Relocations = append(d.Relocations, r)
	d.appendValue(0, size)
}

// initialiser reads what follows the = of a variable (PTX ISA, "Initializers").
func (p *parser) initialiser(v *Variable, unsized bool) {
	if v.Space != Global && v.Space != Const {
		p.fail("%s is in %s memory, which can't be initialised", quote(v.Name), v.Space)
	}
	if p.accept("{") {
		for more := !p.is("}"); more; more = p.accept(",") {
			p.initialValue(v)
		}
		p.expect("}")
	} else {
		p.initialValue(v)
	}
	if size := uint64(len(v.Init.Bytes)); unsized {
		v.Size = size
	} else if size > v.Size {
		p.failAt(v.Line, "the initialiser of %s has %d bytes, and the variable %d", quote(v.Name), size, v.Size)
	}
	if len(v.Init.Relocations) > 0 {
		p.initialised = append(p.initialised, v)
	}
}

func (p *parser) initialValue(v *Variable) {
	size := v.Type.Bytes()
	if p.token.kind == wordToken {
		v.Init.appendRelocation(p.addressValue(), size)
		return
	}
	literal := p.number()
	if !p.accept("(") {
		v.Init.appendValue(literal.Bits(v.Type), size)
		return
	}
	// A mask such as 0xFF00(x) picks one byte of an address in a packed struct.
	shift := bits.TrailingZeros64(literal.Value)
	if shift%8 != 0 || literal.Value>>shift != 0xFF || size != 1 {
		p.fail("a mask must pick one byte, for an element of one byte")
	}
	if p.token.kind == wordToken {
		r := p.addressValue()
		r.Shift = uint8(shift)
		v.Init.appendRelocation(r, size)
	} else {
		v.Init.appendValue(p.integer()>>shift, size)
	}
	p.expect(")")
}

// Bits gives a literal's bits as a value of type t. As in ptxas, a float is
// converted only between 32 and 64 bits, and is cut short for a 16-bit type.
func (o *Operand) Bits(t Type) uint64 {
	switch {
	case o.Kind == Float64Operand && t.Bits() == 32:
		return uint64(math.Float32bits(float32(math.Float64frombits(o.Value))))
	case o.Kind == Float32Operand && t == F64:
		return math.Float64bits(float64(math.Float32frombits(uint32(o.Value))))
	}
	return o.Value
}

func (p *parser) addressValue() Relocation {
	r := Relocation{Symbol: p.name()}
	if r.Symbol == "generic" && p.accept("(") {
		r.Symbol, r.Generic = p.name(), true
		p.expect(")")
	}
	r.Addend = int64(p.addend())
	return r
}

func (p *parser) checkInitialisers() {
	for _, v := range p.initialised {
		for _, r := range v.Init.Relocations {
			if p.module.variables[r.Symbol] == nil && p.module.functions[r.Symbol] == nil {
				p.failAt(v.Line, "the initialiser of %s names %s, which is not declared", quote(v.Name), quote(r.Symbol))
			}
		}
	}
}

// section reads a DWARF section (PTX ISA, "Debugging Directives").
func (p *parser) section() {
	if p.token.kind != directiveToken {
		p.expected("a section's name")
	}
	s := &Section{Name: p.next().text, Labels: map[string]uint64{}}
	s.Start = p.token.offset + len("{")
	p.expect("{")
	for p.err == nil && !p.is("}") {
		if p.token.kind == wordToken {
			s.Labels[p.name()] = uint64(len(s.Bytes))
			p.expect(":")
			continue
		}
		if !p.is(".b8") && !p.is(".b16") && !p.is(".b32") && !p.is(".b64") {
			p.expected("data or a label")
		}
		size := p.typeName().Bytes()
		for more := true; more; more = p.accept(",") {
			p.sectionValue(s, size)
		}
	}
	s.End = p.next().offset
	p.module.Sections = append(p.module.Sections, s)
}

func (p *parser) sectionValue(s *Section, size uint64) {
	if p.token.kind != wordToken && p.token.kind != directiveToken {
		s.appendValue(p.integer(), size)
		return
	}
	r := Relocation{Symbol: p.next().text}
	if p.accept("-") {
		if p.token.kind == wordToken {
			r.Minus = p.name()
		} else {
			r.Addend = -int64(p.integer())
		}
	}
	r.Addend += int64(p.addend())
	s.appendRelocation(r, size)
}
