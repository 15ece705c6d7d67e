package llvm25

import "github.com/offcc/offcc/internal/ir/irtext"

func (p *parser) body(f *function) {
	closing := "}"
	if p.Accept("begin") {
		closing, p.old = "end", true
	} else {
		p.Expect("{")
	}
	for more := true; more; more = !p.Done() && !p.Is(closing) {
		f.blocks = append(f.blocks, p.block())
	}
	f.lastLine = p.Token.Line
	p.Expect(closing)
}

func (p *parser) block() *block {
	b := &block{line: p.Token.Line}
	if p.Token.Kind == irtext.Label {
		b.name = "%" + p.Next().Text
	}
	b.name = p.number(b.line, "%", b.name, &p.localNumber)
	for {
		i := p.instruction()
		b.instructions = append(b.instructions, i)
		if isTerminator(i.opcode) || p.Err != nil {
			return b
		}
	}
}

func (p *parser) instruction() *instruction {
	i := &instruction{line: p.Token.Line}
	if p.Token.Kind == irtext.Local || p.Token.Kind == irtext.String {
		i.name = p.definedName()
	}
	if p.Accept("volatile") {
		i.modifiers, p.old = []string{"volatile"}, true
		if !p.Is("load", "store") {
			p.Fail("expected load or store after volatile, found %s", p.Token)
		}
	}
	i.opcode = p.Take(irtext.Word, "an instruction")
	hasResult := true
	switch i.opcode {
	case "ret", "br", "switch", "unreachable":
		p.terminator(i)
		hasResult = false
	case "load", "store", "alloca", "malloc", "free":
		p.memoryAccess(i)
		hasResult = i.opcode != "store" && i.opcode != "free"
	case "tail", "call":
		hasResult = p.call(i)
	case "phi":
		p.phi(i)
	case "va_arg":
		i.operands = []*value{p.typedValue()}
		p.Expect(",")
		i.typ = p.Type()
	case "getresult":
		i.opcode, p.old = "extractvalue", true
		p.operands(&i.operation, false)
	default:
		p.ordinaryInstruction(i)
	}
	if p.Is(",") && p.Peek().Text == "!" {
		p.refuseMetadata()
	}
	if hasResult {
		i.name = p.number(i.line, "%", i.name, &p.localNumber)
	} else if i.name != "" {
		p.FailAt(i.line, "%s names an instruction that has no result", i.name)
	}
	return i
}

func (p *parser) ordinaryInstruction(i *instruction) {
	switch {
	case i.opcode == "invoke" || i.opcode == "unwind":
		// Today's invoke needs a personality in the function's header, which would have ended the parse.
		p.old = true
		p.FailAt(i.line, "%s is not supported: the exception handling of LLVM 2 has no equivalent today", i.opcode)
	case i.opcode == "vicmp" || i.opcode == "vfcmp":
		p.old = true
		p.FailAt(i.line, "%s is not supported\nnote: write %s, then sext", i.opcode, i.opcode[1:])
	case formOf(i.opcode) == otherForm:
		p.FailAt(i.line, "%.40q is not an instruction of LLVM 2.5", i.opcode)
	}
	p.modifiers(&i.operation)
	p.operands(&i.operation, false)
}

func (p *parser) terminator(i *instruction) {
	operand := func() { i.operands = append(i.operands, p.typedValue()) }
	switch i.opcode {
	case "ret":
		if t := p.Type(); !p.known(t).Is("void") {
			i.operands = []*value{p.value(t)}
		}
		for len(i.operands) > 0 && p.Is(",") && p.Peek().Text != "!" {
			p.Next()
			operand()
			p.old = true
		}
	case "br":
		for operand(); p.Is(",") && p.Peek().Text != "!"; operand() {
			p.Next()
		}
	case "switch":
		operand()
		p.Expect(",")
		operand()
		for p.Expect("["); !p.Done() && !p.Is("]"); operand() {
			operand()
			p.Expect(",")
		}
		p.Expect("]")
	}
}

func (p *parser) memoryAccess(i *instruction) {
	t := p.Type()
	switch i.opcode {
	case "alloca", "malloc":
		i.typ = t
		if next := p.Peek().Text; p.Is(",") && next != "align" && next != "!" {
			p.Next()
			i.operands = []*value{p.typedValue()}
		}
	case "load":
		p.noteUntyped(i.opcode)
		i.operands = []*value{p.value(t)}
	case "free":
		i.operands = []*value{p.value(t)}
	case "store":
		i.operands = []*value{p.value(t)}
		p.Expect(",")
		i.operands = append(i.operands, p.typedValue())
	}
	p.old = p.old || i.opcode == "malloc" || i.opcode == "free"
	if p.Accept(",") {
		i.align = p.alignment()
	}
}

// phi reads each incoming value, then its block.
func (p *parser) phi(i *instruction) {
	i.typ = p.Type()
	for more := true; more; more = p.Accept(",") {
		p.Expect("[")
		i.operands = append(i.operands, p.value(i.typ))
		p.Expect(",")
		i.operands = append(i.operands, p.value(i.typ))
		p.Expect("]")
	}
}

func (p *parser) call(i *instruction) (hasResult bool) {
	c := &call{tail: i.opcode == "tail"}
	if c.tail {
		p.Expect("call")
	}
	i.opcode, i.call = "call", c
	p.signatureStart(&c.signature)
	c.callee = p.value(nil)
	p.Expect("(")
	p.List(")", func() {
		t := p.Type()
		attributes := p.parameterAttributes()
		argument := p.value(t)
		// They followed the value until LLVM 2.2.
		if trailing := p.parameterAttributes(); len(trailing) > 0 {
			attributes, p.old = append(attributes, trailing...), true
		}
		c.parameters = append(c.parameters, parameter{argument, attributes})
	})
	p.signatureEnd(&c.signature)
	result := c.result
	if whole := calledType(result, p.known); whole != nil {
		// Today this spelling is that of a call which returns a pointer to a function.
		p.old = p.old || whole.Variadic && p.known(result).Kind == irtext.Pointer
		result = whole.Elem
	}
	return !p.known(result).Is("void")
}

// calledType gives the function type that a call spells out, or nil if it gives only the result.
func calledType(t *irtext.Type, resolve func(*irtext.Type) *irtext.Type) *irtext.Type {
	if t = resolve(t); t.Kind == irtext.Pointer && t.Elem != nil {
		t = resolve(t.Elem)
	}
	if t.Kind != irtext.Function {
		return nil
	}
	return t
}
