package llvm25

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// ErrOtherDialect is Parse's answer to text that may be today's IR.
var ErrOtherDialect = errors.New("not in the dialect of LLVM 2.5")

type parser struct {
	*irtext.Scanner
	module Module
	// old records that something was seen which today's LLVM refuses or misreads.
	old bool
	// These count the unnamed things so far.
	typeNumber, globalNumber, localNumber int
	typeNames                             map[string]*irtext.Type
}

// Parse reads a module. Its error is an *irtext.Error or ErrOtherDialect. The
// latter means that the text failed before anything peculiar to LLVM 2 was seen,
// or has not even a typed pointer. Later versions' output fails within its first
// lines, so Parse is a cheap test of the dialect.
func Parse(text string) (*Module, error) {
	p := &parser{Scanner: irtext.NewScanner(text), typeNames: map[string]*irtext.Type{}}
	for !p.Done() {
		p.topLevel()
	}
	switch {
	case p.SawOpaquePointer || !p.old && (p.Err != nil || !p.SawTypedPointer):
		return nil, ErrOtherDialect
	case p.Err != nil:
		return nil, p.Err
	}
	return &p.module, nil
}

func (p *parser) topLevel() {
	line := p.Token.Line
	switch {
	case p.Accept("target"):
		if !p.Is("triple", "datalayout") {
			p.Fail("expected triple or datalayout, found %s", p.Token)
		}
		what := p.Next().Text
		p.Expect("=")
		text := p.Take(irtext.String, "a string")
		if what == "datalayout" {
			p.module.layout = irtext.Unquote(text)
		}
		p.module.verbatim = append(p.module.verbatim, statement{line, "target " + what + " = " + text})
	case p.Accept("module"):
		p.Expect("asm")
		p.module.verbatim = append(p.module.verbatim, statement{line, "module asm " + p.Take(irtext.String, "a string")})
	case p.Accept("deplibs"):
		// Only LLVM's own linker read this list.
		p.old = true
		p.Expect("=")
		p.Expect("[")
		p.List("]", func() { p.Take(irtext.String, "a library's name") })
	case p.Is("type"):
		p.old = true
		p.typeDefinition(line, "")
	case p.Token.Kind == irtext.Local:
		p.typeDefinition(line, p.definedName())
	case p.Token.Kind == irtext.Global:
		p.global(line, p.definedName())
	case p.Is("declare", "define"):
		p.function()
	case p.Is("!"):
		p.refuseMetadata()
	default:
		p.global(line, "")
		p.old = p.old || p.Err == nil
	}
}

func (p *parser) refuseMetadata() {
	p.Fail("metadata in IR with untyped loads, as LLVM 2.6 to 3.6 wrote it, is not supported\nnote: assemble the file with that version's llvm-as, and give offcc the bitcode if it is from LLVM 3.0 or later")
}

func (p *parser) definedName() string {
	name := p.Next().Text
	if p.Previous.Kind == irtext.String {
		// Until LLVM 2.2 a quoted name had no sigil where it was defined.
		name, p.old = irtext.NewScanner("%"+name).Token.Text, true
	}
	p.Expect("=")
	return name
}

// number gives an unnamed thing the next number, and checks the number of one that has it written.
func (p *parser) number(line int, sigil, name string, next *int) string {
	expected := sigil + strconv.Itoa(*next)
	if name != "" && name != sigil+`""` {
		if _, err := strconv.ParseUint(name[1:], 10, 64); err != nil {
			return name
		}
		if name != expected {
			p.FailAt(line, "%s is out of order: the next number is %s", name, expected)
		}
	}
	*next++
	return expected
}

func (p *parser) typeDefinition(line int, name string) {
	p.Expect("type")
	d := &typeDefinition{line, p.number(line, "%", name, &p.typeNumber), p.Type()}
	if p.typeNames[d.name] != nil {
		p.FailAt(line, "type %s is defined twice", d.name)
	}
	p.old = p.old || p.Err == nil && hasUpReference(d.body)
	p.typeNames[d.name] = d.body
	p.module.types = append(p.module.types, d)
}

func hasUpReference(t *irtext.Type) bool {
	return t != nil && (t.Kind == irtext.UpReference || hasUpReference(t.Elem) || slices.ContainsFunc(t.Fields, hasUpReference))
}

// known looks through the type names defined so far.
func (p *parser) known(t *irtext.Type) *irtext.Type {
	for i := 0; i < irtext.MaxDepth && t.Kind == irtext.Named && p.typeNames[t.Name] != nil; i++ {
		t = p.typeNames[t.Name]
	}
	return t
}

func (p *parser) linkage(l *linkage) {
	for {
		switch {
		case p.Is("private", "internal", "linkonce", "linkonce_odr", "weak", "weak_odr", "common", "appending", "extern_weak", "external", "available_externally"):
			l.kind = p.Token.Text
		case p.Is("linker_private"):
			l.kind, p.old = "private", true
		case p.Is("dllimport", "dllexport"):
			l.storage = p.Token.Text
		case p.Is("default", "hidden", "protected"):
			l.visibility = p.Token.Text
		default:
			if l.visibility != "" && (l.kind == "internal" || l.kind == "private") {
				l.visibility, p.old = "", true
			}
			return
		}
		p.Next()
	}
}

func (p *parser) global(line int, name string) {
	g := &global{line: line, name: p.number(line, "@", name, &p.globalNumber)}
	p.module.globals = append(p.module.globals, g)
	p.linkage(&g.linkage)
	g.threadLocal = p.Accept("thread_local")
	g.space = p.AddressSpace()
	if !p.Is("global", "constant", "alias") {
		p.Fail("expected a type, a global or a function, found %s", p.Token)
	}
	if g.keyword = p.Next().Text; g.keyword == "alias" {
		p.alias(g)
		return
	}
	g.typ = p.Type()
	if g.storage == "dllimport" && g.kind == "" {
		g.kind, p.old = "external", true
	}
	if g.kind != "external" && g.kind != "extern_weak" {
		g.value = p.value(g.typ)
	}
	for p.Accept(",") {
		if p.Accept("section") {
			g.section = p.Take(irtext.String, "a section's name")
		} else {
			g.align = p.alignment()
		}
	}
	p.old = p.old || strings.HasPrefix(g.name, "@llvm.dbg.") || p.Err == nil && p.isShortConstructorList(g)
}

func (p *parser) isShortConstructorList(g *global) bool {
	t := p.known(g.typ)
	return isConstructorList(g) && t.Kind == irtext.Array && len(p.known(t.Elem).Fields) == 2
}

func isConstructorList(g *global) bool {
	return g.name == "@llvm.global_ctors" || g.name == "@llvm.global_dtors"
}

func (p *parser) alias(g *global) {
	p.linkage(&g.linkage)
	if p.Is("bitcast", "getelementptr") {
		// The expression has no type in front.
		g.value = p.value(nil)
		g.typ = g.value.operation.typ
	} else {
		g.typ = p.Type()
		if p.Is(",") {
			p.Fail("this alias is in a later dialect than the lines before it")
		}
		g.value = p.value(g.typ)
	}
	p.old = p.old || p.Err == nil
}

func (p *parser) alignment() uint64 {
	if p.Is("!") {
		p.refuseMetadata()
	}
	p.Expect("align")
	return p.Count()
}

func (p *parser) function() {
	f := &function{line: p.Token.Line}
	p.module.functions = append(p.module.functions, f)
	defined := p.Next().Text == "define"
	p.linkage(&f.linkage)
	p.signatureStart(&f.signature)
	f.name = p.number(f.line, "@", p.Take(irtext.Global, "a function's name"), &p.globalNumber)
	p.localNumber = 0
	p.Expect("(")
	p.List(")", func() {
		if f.variadic = p.Accept("..."); f.variadic {
			return
		}
		v := &value{kind: localName, line: p.Token.Line, typ: p.Type()}
		f.parameters = append(f.parameters, parameter{v, p.parameterAttributes()})
		if p.Token.Kind == irtext.Local {
			v.text = p.Next().Text
		}
		v.text = p.number(v.line, "%", v.text, &p.localNumber)
	})
	p.signatureEnd(&f.signature)
	for p.Is("section", "align", "gc") {
		if p.Is("align") {
			f.attributes = append(f.attributes, fmt.Sprint("align ", p.alignment()))
		} else {
			f.attributes = append(f.attributes, p.Next().Text+" "+p.Take(irtext.String, "a string"))
		}
	}
	p.old = p.old || isOldIntrinsic(f.name, len(f.parameters))
	if defined {
		p.body(f)
	}
}

// signatureStart reads what comes before a function's name.
func (p *parser) signatureStart(s *signature) {
	switch {
	case p.Is("ccc", "fastcc", "coldcc", "x86_stdcallcc", "x86_fastcallcc", "arm_apcscc", "arm_aapcscc", "arm_aapcs_vfpcc"):
		s.convention = p.Next().Text
	case p.Accept("cc"):
		s.convention = fmt.Sprint("cc ", p.Count())
	}
	for p.Is("zeroext", "signext", "inreg", "noalias") {
		s.resultAttributes = append(s.resultAttributes, p.Next().Text)
	}
	s.result = p.Type()
}

// signatureEnd reads the attributes after the parameters.
func (p *parser) signatureEnd(s *signature) {
	for {
		switch {
		case p.Is("zeroext", "signext", "inreg"):
			// The result's attributes stood here until LLVM 2.4.
			s.resultAttributes, p.old = append(s.resultAttributes, p.Next().Text), true
		case p.Is("noreturn", "nounwind", "readnone", "readonly", "noinline", "alwaysinline", "optsize", "ssp", "sspreq", "noredzone", "noimplicitfloat", "naked"):
			s.attributes = append(s.attributes, p.Next().Text)
		default:
			return
		}
	}
}

func (p *parser) parameterAttributes() []string {
	var attributes []string
	for {
		switch {
		case p.Is("zeroext", "signext", "inreg", "noalias", "nocapture", "nest"):
			attributes = append(attributes, p.Next().Text)
		case p.Is("byval", "sret"):
			attributes = append(attributes, p.Next().Text)
			p.old = p.old || !p.Is("(")
		case p.Is("align"):
			attributes = append(attributes, fmt.Sprint("align ", p.alignment()))
		default:
			return attributes
		}
	}
}

func (p *parser) typedValue() *value { return p.value(p.Type()) }

func (p *parser) value(t *irtext.Type) *value {
	p.Enter()
	defer p.Leave()
	v := &value{line: p.Token.Line, typ: t, text: p.Token.Text}
	elements := func(closing string) {
		v.kind = aggregate
		p.List(closing, func() { v.operands = append(v.operands, p.typedValue()) })
	}
	switch {
	case p.Token.Kind == irtext.Local:
		v.kind = localName
		p.Next()
	case p.Token.Kind == irtext.Global:
		v.kind = globalName
		p.Next()
	case p.Token.Kind == irtext.Number || p.Is("true", "false", "null", "undef", "zeroinitializer"):
		p.Next()
	case p.Accept("c"):
		v.kind, v.text = byteString, p.Take(irtext.String, "a string")
	case p.Accept("{"):
		elements("}")
	case p.Accept("["):
		elements("]")
	case p.Accept("<"):
		if p.Accept("{") {
			v.text = "<{"
			elements("}")
			p.Expect(">")
		} else {
			elements(">")
		}
	case p.Accept("asm"):
		if v.kind = assembly; p.Accept("sideeffect") {
			v.text += " sideeffect"
		}
		v.text += " " + p.Take(irtext.String, "the assembly text")
		p.Expect(",")
		v.constraints = p.Take(irtext.String, "the constraints")
	case p.Token.Kind == irtext.Word && formOf(v.text) != otherForm:
		v.kind, v.opcode = expression, p.Next().Text
		p.modifiers(&v.operation)
		p.Expect("(")
		p.operands(&v.operation, true)
		p.Expect(")")
	default:
		p.Fail("expected a value, found %s", p.Token)
	}
	return v
}

func (p *parser) modifiers(o *operation) {
	if formOf(o.opcode) == comparisonForm {
		o.modifiers = append(o.modifiers, p.Take(irtext.Word, "a predicate"))
	}
	for p.Is("nsw", "nuw", "exact", "inbounds") {
		o.modifiers = append(o.modifiers, p.Next().Text)
	}
}

// operands reads those of an opcode that may be an instruction's or a constant's.
func (p *parser) operands(o *operation, constant bool) {
	t := p.Type()
	if o.opcode == "getelementptr" {
		p.noteUntyped(o.opcode)
	}
	o.operands = []*value{p.value(t)}
	switch formOf(o.opcode) {
	case binaryForm, comparisonForm:
		if p.Expect(","); constant {
			t = p.Type()
		}
		o.operands = append(o.operands, p.value(t))
		p.old = p.old || isIntegerSpelling(o.opcode) && isFloating(t, p.known)
	case castForm:
		p.Expect("to")
		o.typ = p.Type()
	default:
		for p.Accept(",") {
			if p.Is("!") {
				p.refuseMetadata()
			} else if formOf(o.opcode) == indexedForm && p.Token.Kind == irtext.Number {
				o.indices = append(o.indices, p.Count())
			} else {
				o.operands = append(o.operands, p.typedValue())
			}
		}
	}
}

// noteUntyped follows the first type of a load or getelementptr, which since LLVM 3.7 has a comma after it.
func (p *parser) noteUntyped(opcode string) {
	if p.Is(",") {
		p.Fail("this %s is in a later dialect than the lines before it", opcode)
	}
	p.old = p.old || p.Err == nil
}

// isIntegerSpelling says whether an opcode served floating point too, before LLVM 2.6.
func isIntegerSpelling(opcode string) bool {
	return opcode == "add" || opcode == "sub" || opcode == "mul"
}

func isFloating(t *irtext.Type, resolve func(*irtext.Type) *irtext.Type) bool {
	if t = resolve(t); t.Kind == irtext.Vector {
		t = resolve(t.Elem)
	}
	return t.IsFloat()
}
