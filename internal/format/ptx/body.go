package ptx

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// body is the parser's state within a function.
type body struct {
	current  *Function
	blocks   []*block
	location *Location
	// scratch holds the operands of the lists being read, and arena the
	// finished ones, so that an instruction costs no allocation of its own.
	scratch, arena []Operand
}

// A block holds the names of one scope while it is being read.
type block struct {
	scope     *Scope
	registers map[string]RegisterID
	// declared holds the registers that have no number yet. A family such as
	// %r<9> is under its prefix, with its count.
	declared  map[string]registerFamily
	variables map[string]*Variable
	labels    map[string]*Label
	// forward lists the uses of labels, which may be defined further on.
	forward []labelUse
}

type registerFamily struct {
	kind Type
	// count is zero for a single register.
	count uint32
}

type labelUse struct {
	symbol *Symbol
	line   int
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

func (p *parser) innermost() *block { return p.blocks[len(p.blocks)-1] }

func (p *parser) functionBody(f *Function) {
	p.current, p.location = f, nil
	parameters := new(block)
	for _, v := range slices.Concat(f.Results, f.Params) {
		put(&parameters.variables, v.Name, v)
	}
	p.blocks = append(p.blocks[:0], parameters)
	f.Scope = p.block()
	for _, use := range parameters.forward {
		p.failAt(use.line, "%s is not declared", quote(use.symbol.Name))
	}
}

func (p *parser) block() *Scope {
	if len(p.blocks) > MaxNesting {
		p.fail("blocks are nested more than %d deep", MaxNesting)
	}
	outer, b := p.innermost(), &block{scope: new(Scope)}
	p.blocks = append(p.blocks, b)
	p.expect("{")
	for p.err == nil && !p.accept("}") {
		p.statement(b)
	}
	p.blocks = p.blocks[:len(p.blocks)-1]
	for _, use := range b.forward {
		if use.symbol.Label = b.labels[use.symbol.Name]; use.symbol.Label == nil {
			outer.forward = append(outer.forward, use)
		}
	}
	return b.scope
}

func (p *parser) statement(b *block) {
	switch {
	case p.token.kind == wordToken:
		if word := p.next(); p.accept(":") {
			p.label(b, word)
		} else {
			p.instruction(word, word, nil)
		}
	case p.is("@"):
		first := p.next()
		guard := p.term()
		if guard.Kind != RegisterOperand || p.current.Registers[guard.Register].Type != Pred {
			p.failAt(first.line, "a guard must be a predicate register")
		}
		if p.token.kind != wordToken {
			p.expected("an instruction")
		}
		p.instruction(first, p.next(), &guard)
	case p.is("{"):
		if child := p.block(); len(child.Variables)+len(child.Children) > 0 {
			b.scope.Children = append(b.scope.Children, child)
		}
	case p.accept(".loc"):
		p.loc()
	case p.accept(".reg"):
		p.registers(b)
	case p.accept(".pragma"):
		p.pragma()
	case p.is(".param") || p.is(".local") || p.is(".shared"):
		for _, v := range p.declarations() {
			if b.variables[v.Name] != nil {
				p.failAt(v.Line, "%s is defined twice", quote(v.Name))
			}
			put(&b.variables, v.Name, v)
			b.scope.Variables = append(b.scope.Variables, v)
		}
	case p.accept(";"):
	default:
		p.expected("a statement")
	}
}

func (p *parser) loc() {
	l := &Location{Position: p.position()}
	if p.accept(",") {
		p.expect("function_name")
		l.FunctionLabel = p.next().text
		l.FunctionOffset = p.addend()
		p.expect(",")
		p.expect("inlined_at")
		l.InlinedAt = p.position()
	}
	p.location = l
}

func (p *parser) position() Position {
	return Position{p.uint32("the file number"), p.uint32("the line"), p.uint32("the column")}
}

func (p *parser) registers(b *block) {
	kind := p.typeName()
	for more := true; more; more = p.accept(",") {
		family := registerFamily{kind: kind}
		name := p.name()
		if p.accept("<") {
			family.count = uint32(p.bounded("the number of registers", math.MaxInt32))
			p.expect(">")
			if family.count == 0 {
				continue
			}
		}
		put(&b.declared, name, family)
	}
	p.expect(";")
}

func (p *parser) label(b *block, name token) {
	l := &Label{Name: name.text, Index: len(p.current.Body)}
	if b.labels[l.Name] != nil {
		p.failAt(name.line, "label %s is defined twice", name)
	}
	put(&b.labels, l.Name, l)
	switch {
	case p.accept(".branchtargets"):
		for more := true; more; more = p.accept(",") {
			l.Targets = append(l.Targets, p.labelOperand(p.token.line, p.name()))
		}
		p.expect(";")
	case p.accept(".callprototype"):
		l.Prototype = new(Signature)
		if p.is("(") {
			l.Prototype.Results = p.parameters()
		}
		p.expect("_")
		if p.is("(") {
			l.Prototype.Params = p.parameters()
		}
		p.accept(".noreturn")
		p.expect(";")
	default:
		p.current.Labels = append(p.current.Labels, l)
	}
}

func (p *parser) instruction(first, opcode token, guard *Operand) {
	in := Instruction{Opcode: opcode.text, Guard: guard, Line: first.line, Location: p.location}
	if !p.is(";") {
		in.Operands = p.list(p.operand)
	}
	in.Text = p.text[first.offset:p.token.offset]
	p.expect(";")
	p.current.Body = append(p.current.Body, in)
}

// list reads one or more items with commas between them.
func (p *parser) list(item func() Operand) []Operand {
	start := len(p.scratch)
	for more := true; more; more = p.accept(",") {
		if len(p.scratch)-start == MaxOperands {
			p.fail("more than %d operands", MaxOperands)
		}
		o := item()
		p.scratch = append(p.scratch, o)
	}
	items := p.keep(p.scratch[start:]...)
	p.scratch = p.scratch[:start]
	return items
}

func (p *parser) keep(operands ...Operand) []Operand {
	if cap(p.arena)-len(p.arena) < len(operands) {
		p.arena = make([]Operand, 0, max(len(operands), 256))
	}
	start := len(p.arena)
	p.arena = append(p.arena, operands...)
	return slices.Clip(p.arena[start:])
}

func (p *parser) operand() Operand {
	var o Operand
	switch {
	case p.accept("["):
		base := p.term()
		o = Operand{Kind: AddressOperand, Value: p.addend(), Elements: p.keep(base)}
		if p.is(",") {
			p.fail("texture and surface operands are not supported")
		}
		p.expect("]")
	case p.accept("{"):
		o = Operand{Kind: VectorOperand, Elements: p.list(p.term)}
		p.expect("}")
	case p.accept("("):
		o = Operand{Kind: ListOperand}
		if !p.is(")") {
			o.Elements = p.list(p.term)
		}
		p.expect(")")
	default:
		if o = p.term(); o.Kind == VariableOperand {
			o.Value = p.addend()
		} else if p.accept("|") {
			o = Operand{Kind: PairOperand, Elements: p.keep(o, p.term())}
		}
	}
	return o
}

// term reads an operand that holds no others.
func (p *parser) term() Operand {
	if p.token.kind == numberToken || p.is("-") {
		return p.number()
	}
	negated := p.accept("!")
	if p.token.kind != wordToken {
		p.expected("an operand")
		return Operand{Kind: SinkOperand}
	}
	word := p.next()
	o := p.lookUp(word)
	if o.Negated = negated; negated && (o.Kind != RegisterOperand || p.current.Registers[o.Register].Type != Pred) {
		p.failAt(word.line, "%s follows !, and is not a predicate", word)
	}
	return o
}

func (p *parser) lookUp(word token) Operand {
	name := word.text
	for _, b := range slices.Backward(p.blocks) {
		if id, ok := p.register(b, name); ok {
			return Operand{Kind: RegisterOperand, Register: id}
		}
		if v := b.variables[name]; v != nil {
			return Operand{Kind: VariableOperand, Symbol: &Symbol{Name: name, Variable: v}}
		}
	}
	if v := p.module.variables[name]; v != nil {
		return Operand{Kind: VariableOperand, Symbol: &Symbol{Name: name, Variable: v}}
	}
	if f := p.module.functions[name]; f != nil {
		return Operand{Kind: FunctionOperand, Symbol: &Symbol{Name: name, Function: f}}
	}
	switch {
	case name == "_":
		return Operand{Kind: SinkOperand}
	case name == "WARP_SZ":
		return Operand{Kind: IntegerOperand, Value: 32}
	case name[0] == '%':
		return Operand{Kind: SpecialOperand, Symbol: &Symbol{Name: name}}
	}
	return p.labelOperand(word.line, name)
}

func (p *parser) labelOperand(line int, name string) Operand {
	b, symbol := p.innermost(), &Symbol{Name: name}
	b.forward = append(b.forward, labelUse{symbol, line})
	return Operand{Kind: LabelOperand, Symbol: symbol}
}

// register finds a block's register, and numbers it at its first use.
func (p *parser) register(b *block, name string) (RegisterID, bool) {
	if id, ok := b.registers[name]; ok {
		return id, true
	}
	family, ok := b.declared[name]
	if !ok || family.count != 0 {
		prefix := strings.TrimRight(name, "0123456789")
		family = b.declared[prefix]
		if family.count == 0 {
			return 0, false
		}
		if n, err := strconv.ParseUint(name[len(prefix):], 10, 32); err != nil || uint32(n) >= family.count {
			return 0, false
		}
	}
	id := RegisterID(len(p.current.Registers))
	p.current.Registers = append(p.current.Registers, Register{name, family.kind})
	put(&b.registers, name, id)
	return id, true
}
