package ptx

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

type parser struct {
	scanner
	module *Module
	// initialised lists the variables whose relocations are yet to be checked.
	initialised []*Variable
	body
}

// Parse reads a module. The text may end in NUL bytes, as a driver wants it to.
// An error in the text is an *Error.
func Parse(text []byte) (*Module, error) {
	if len(text) > MaxTextBytes {
		return nil, fmt.Errorf("PTX of %d bytes is over the limit of %d", len(text), MaxTextBytes)
	}
	p := &parser{
		scanner: scanner{text: strings.TrimRight(string(text), "\x00"), line: 1},
		module: &Module{
			AddressBits: 32,
			Files:       map[uint32]string{},
			variables:   map[string]*Variable{},
			functions:   map[string]*Function{},
		},
	}
	p.next()
	p.header()
	for p.token.kind != endToken {
		p.topLevel()
	}
	p.checkInitialisers()
	if p.err != nil {
		return nil, p.err
	}
	return p.module, nil
}

func (p *parser) header() {
	m := p.module
	p.expect(".version")
	major, minor, _ := strings.Cut(p.token.text, ".")
	var majorErr, minorErr error
	m.Version.Major, majorErr = strconv.Atoi(major)
	m.Version.Minor, minorErr = strconv.Atoi(minor)
	if majorErr != nil || minorErr != nil {
		p.expected("a version such as 7.8")
	}
	p.next()
	p.expect(".target")
	m.Target = p.name()
	for p.accept(",") {
		if p.name() == "debug" {
			m.Debug = true
		}
	}
	if p.accept(".address_size") {
		if !p.is("32") && !p.is("64") {
			p.expected("32 or 64")
		}
		m.AddressBits = int(p.integer())
	}
}

func (p *parser) topLevel() {
	switch {
	case p.accept(".file"):
		p.file()
	case p.accept(".section"):
		p.section()
	case p.accept(".pragma"):
		p.pragma()
	case p.accept(".alias"):
		p.alias()
	default:
		extern := p.accept(".extern")
		_ = extern || p.accept(".visible") || p.accept(".weak") || p.accept(".common")
		switch {
		case p.is(".entry") || p.is(".func"):
			p.function()
		case p.is(".global") || p.is(".const") || p.is(".shared"):
			for _, v := range p.declarations() {
				v.Extern = extern
				p.addVariable(v)
			}
		default:
			p.expected("a function, a variable or a directive")
		}
	}
}

func (p *parser) pragma() {
	for p.quoted(); p.accept(","); {
		p.quoted()
	}
	p.expect(";")
}

func (p *parser) file() {
	number := p.uint32("the file number")
	path := p.quoted()
	if p.token.kind == stringToken {
		if name := p.quoted(); strings.HasPrefix(name, "/") || path == "" {
			path = name
		} else {
			path += "/" + name
		}
	}
	for p.accept(",") { // the time stamp and the size
		p.integer()
	}
	p.module.Files[number] = path
}

func (p *parser) alias() {
	line := p.token.line
	name := p.name()
	p.expect(",")
	target := p.name()
	p.expect(";")
	alias, aliasee := p.module.functions[name], p.module.functions[target]
	switch {
	case alias == nil || alias.Kernel || alias.Scope != nil || alias.Aliasee != nil:
		p.failAt(line, "alias %s must be declared as a function without a body", quote(name))
	case aliasee == nil || aliasee.Kernel || aliasee.Scope == nil:
		p.failAt(line, "alias %s names %s, which is not a function defined above", quote(name), quote(target))
	default:
		alias.Aliasee = aliasee
	}
}

func (p *parser) addVariable(v *Variable) {
	m := p.module
	switch old := m.variables[v.Name]; {
	case m.functions[v.Name] != nil || old != nil && !old.Extern && !v.Extern:
		p.failAt(v.Line, "%s is defined twice", quote(v.Name))
	case old == nil:
		m.variables[v.Name] = v
		m.Variables = append(m.Variables, v)
	case old.Space != v.Space:
		p.failAt(v.Line, "%s was declared in %s memory", quote(v.Name), old.Space)
	case !v.Extern:
		*old = *v
	}
}

// declarations reads a statement that declares variables in memory.
func (p *parser) declarations() []*Variable {
	var variables []*Variable
	element := p.element()
	for {
		v, unsized := p.declarator(element)
		if p.accept("=") {
			p.initialiser(v, unsized)
		}
		variables = append(variables, v)
		if !p.accept(",") {
			p.expect(";")
			return variables
		}
	}
}

// element reads what precedes a variable's name, starting at its space.
func (p *parser) element() Variable {
	var v Variable
	var ok bool
	if v.Space, ok = SpaceNamed(strings.TrimPrefix(p.token.text, ".")); !ok {
		p.expected("a state space")
	}
	p.next()
	length := uint64(1)
	for p.token.kind == directiveToken {
		switch {
		case p.accept(".align"):
			v.Align = p.alignment()
		case p.accept(".v2"):
			length = 2
		case p.accept(".v4"):
			length = 4
		case p.accept(".attribute"):
			p.expect("(")
			p.expect(".managed")
			p.expect(")")
		case p.accept(".ptr"): // what follows describes the pointer's target
			_ = p.accept(".global") || p.accept(".shared") || p.accept(".const") || p.accept(".local")
			if p.accept(".align") {
				p.alignment()
			}
		case v.Type == NoType:
			v.Type = p.typeName()
		default:
			p.expected("a name")
		}
	}
	if v.Type.Bytes() == 0 {
		p.expected("the type of a value in memory")
		v.Type = B8
	}
	v.Size = v.Type.Bytes() * length
	v.Align = max(v.Align, v.Size)
	return v
}

func (p *parser) typeName() Type {
	t, ok := TypeNamed(strings.TrimPrefix(p.token.text, "."))
	if !ok || p.token.kind != directiveToken {
		p.expected("a type")
	}
	p.next()
	return t
}

func (p *parser) alignment() uint64 {
	line := p.token.line
	align := p.bounded("the alignment", MaxAlignment)
	if bits.OnesCount64(align) != 1 {
		p.failAt(line, "alignment %d is not a power of two", align)
	}
	return align
}

// declarator reads a name and its dimensions.
func (p *parser) declarator(element Variable) (v *Variable, unsized bool) {
	v = &element
	v.Line = p.token.line
	v.Name = p.name()
	for p.accept("[") {
		if p.is("]") {
			v.Size, unsized = 0, true
		} else {
			v.Size *= p.bounded("the length of "+quote(v.Name), MaxVariableBytes/max(v.Size, 1))
		}
		p.expect("]")
	}
	return v, unsized
}

func (p *parser) function() {
	f := &Function{Line: p.token.line, Kernel: p.next().text == ".entry"}
	if !f.Kernel && p.is("(") {
		f.Results = p.parameters()
	}
	f.Name = p.name()
	if p.is("(") {
		f.Params = p.parameters()
	}
	p.tuning(f)

	m := p.module
	old := m.functions[f.Name]
	defines := p.is("{")
	switch {
	case m.variables[f.Name] != nil || old != nil && defines && old.Definition().Scope != nil:
		p.failAt(f.Line, "%s is defined twice", quote(f.Name))
	case old == nil:
		m.functions[f.Name] = f
		m.Functions = append(m.Functions, f)
	case old.Kernel != f.Kernel || !old.Matches(&f.Signature):
		p.failAt(f.Line, "%s does not match its declaration at line %d", quote(f.Name), old.Line)
	case defines:
		*old = *f
		f = old
	}
	if defines {
		p.functionBody(f)
	} else {
		p.expect(";")
	}
}

// Matches says whether two signatures pass values of the same sizes.
func (s *Signature) Matches(other *Signature) bool {
	same := func(a, b *Variable) bool { return a.Size == b.Size }
	return slices.EqualFunc(s.Params, other.Params, same) && slices.EqualFunc(s.Results, other.Results, same)
}

func (p *parser) parameters() []*Variable {
	var list []*Variable
	p.expect("(")
	for more := !p.is(")"); more; more = p.accept(",") {
		if !p.is(".param") {
			p.expected(".param")
		}
		if len(list) == MaxOperands {
			p.fail("more than %d parameters", MaxOperands)
		}
		v, _ := p.declarator(p.element())
		list = append(list, v)
	}
	p.expect(")")
	return list
}

// tuning reads the directives between a function's parameters and its body.
func (p *parser) tuning(f *Function) {
	for p.token.kind == directiveToken {
		switch directive := p.next(); directive.text {
		case ".maxntid":
			f.MaxThreads = p.dimensions()
		case ".reqntid":
			f.RequiredThreads = p.dimensions()
		case ".minnctapersm", ".maxnctapersm", ".maxnreg", ".maxclusterrank", ".reqnctapercluster":
			p.dimensions()
		case ".noreturn", ".explicitcluster", ".blocksareclusters":
		case ".pragma":
			p.pragma()
		default:
			p.failAt(directive.line, "unknown directive %s on function %s", directive, quote(f.Name))
		}
	}
}

func (p *parser) dimensions() [3]uint32 {
	size := [3]uint32{1, 1, 1}
	for i := 0; i == 0 || i < len(size) && p.accept(","); i++ {
		size[i] = uint32(p.bounded("the dimension", 1<<20))
	}
	return size
}
