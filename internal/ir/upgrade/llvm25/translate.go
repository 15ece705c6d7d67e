package llvm25

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// LineTag starts the name of the metadata that TranslateTagged attaches. The line's number ends it.
const LineTag = "!offcc.line."

// faults keeps the first error. Work goes on after it, with stand-ins, and its result is dropped.
type faults struct{ err *irtext.Error }

func (f *faults) fail(line int, format string, args ...any) {
	if f.err == nil {
		f.err = &irtext.Error{Line: line, Message: fmt.Sprintf(format, args...)}
	}
}

type translator struct {
	*faults
	module *Module
	types  *typeTable
	debug  *debugInfo
	tagged bool

	globals   map[string]*global
	functions map[string]*function
	output    []statement
	// written has the globals that are in the output, or waiting in unwritten.
	written   map[*global]bool
	unwritten []*global
	// declared has the library functions that instructions have turned into.
	declared    map[string]bool
	temporaries int
}

// Translate writes the module for today's LLVM, except that it leaves constant
// expressions as they are. Its error is an *irtext.Error.
func (m *Module) Translate() (string, error) { return m.translate(false) }

// TranslateTagged also marks each instruction with its line, since LLVM's
// verifier names an instruction only by printing it.
func (m *Module) TranslateTagged() (string, error) { return m.translate(true) }

// LineOf gives the line of a global or function, named with its @, or 0.
func (m *Module) LineOf(name string) int {
	if i := slices.IndexFunc(m.globals, func(g *global) bool { return g.name == name }); i >= 0 {
		return m.globals[i].line
	}
	if i := slices.IndexFunc(m.functions, func(f *function) bool { return f.name == name }); i >= 0 {
		return m.functions[i].line
	}
	return 0
}

func (m *Module) translate(tagged bool) (string, error) {
	t := &translator{faults: &faults{}, module: m, tagged: tagged, output: slices.Clone(m.verbatim),
		globals: map[string]*global{}, functions: map[string]*function{}, written: map[*global]bool{}, declared: map[string]bool{}}
	t.types = newTypeTable(m, t.faults)
	for _, g := range m.globals {
		if t.globals[g.name] != nil {
			t.fail(g.line, "%s is defined twice", g.name)
		}
		t.globals[g.name] = g
	}
	for _, f := range m.functions {
		// A function could be declared more than once, and before its definition.
		if earlier := t.functions[f.name]; earlier == nil || len(earlier.blocks) == 0 {
			t.functions[f.name] = f
		}
	}
	t.debug = newDebugInfo(m, t.globals, t.faults)

	for _, d := range m.types {
		if hasIdentity(d.body) {
			t.write(d.line, d.name+" = type "+t.types.compose(d.body, t.types.spell))
		}
	}
	for _, f := range m.functions {
		// LLVM declares an intrinsic, in today's form, where it is first called.
		if t.functions[f.name] == f && !strings.HasPrefix(f.name, "@llvm.") || len(f.blocks) > 0 {
			t.function(f)
		}
	}
	for _, g := range m.globals {
		if !isDescription(g) && (!isConstructorList(g) || g.value != nil) {
			t.keep(g)
		}
	}
	for i := 0; i < len(t.unwritten); i++ {
		t.global(t.unwritten[i])
	}
	metadata := t.debug.finish()
	if t.err != nil {
		return "", t.err
	}
	return t.text() + metadata, nil
}

// isDescription says whether a global is needed only if the program refers to it.
func isDescription(g *global) bool {
	return strings.HasPrefix(g.name, "@llvm.dbg.") || g.section == `"llvm.metadata"` && !strings.HasPrefix(g.name, "@llvm.")
}

func (t *translator) keep(g *global) {
	if g != nil && !t.written[g] {
		t.written[g] = true
		t.unwritten = append(t.unwritten, g)
	}
}

func (t *translator) write(line int, text string) {
	t.output = append(t.output, statement{line, text})
}

func (t *translator) text() string {
	slices.SortStableFunc(t.output, func(a, b statement) int { return cmp.Compare(a.line, b.line) })
	var text strings.Builder
	line := 1
	for _, s := range t.output {
		for ; line < s.line; line++ {
			text.WriteByte('\n')
		}
		text.WriteString(s.text + " ")
	}
	for _, name := range []string{"@malloc", "@free"} {
		if t.declared[name] && t.functions[name] == nil && t.globals[name] == nil {
			text.WriteString("\n" + t.allocatorDeclaration(name))
		}
	}
	return text.String() + "\n"
}

func (l linkage) prefix() string { return words(l.kind, l.visibility, l.storage) }

func (t *translator) global(g *global) {
	if g.keyword == "alias" {
		t.alias(g)
		return
	}
	contents := t.types.spell(g.typ)
	if isConstructorList(g) && g.value != nil {
		contents = t.constructors(g)
	} else if g.value != nil {
		contents += " " + t.value(g.value)
	}
	t.write(g.line, words(g.name, "=", g.prefix(), when(g.threadLocal, "thread_local"), addressSpace(g.space), g.keyword, contents)+
		when(g.section != "", ", section "+g.section)+alignment(g.align)+t.debug.attachments[g.name])
}

func (t *translator) alias(g *global) {
	if g.typ == nil {
		t.fail(g.line, "an alias of a getelementptr is not supported")
		return
	}
	target := g.value.stripped()
	aliasee := when(target.kind != expression, t.types.spell(g.typ))
	t.write(g.line, words(g.name, "=", g.prefix(), "alias", t.types.spell(t.types.pointee(g.typ))+",", aliasee, t.value(target)))
}

// constructors gives a list of constructors or destructors the third field that it has today.
func (t *translator) constructors(g *global) string {
	var entries []string
	for _, entry := range g.value.operands {
		if len(entry.operands) == 2 {
			entries = append(entries, fmt.Sprintf("{ i32, ptr, ptr } { %s, ptr null }", t.typedValues(entry.operands)))
		} else if !entry.isZero() {
			t.fail(entry.line, "an element of %s must hold a priority and a function", g.name)
		}
	}
	return fmt.Sprintf("[%d x { i32, ptr, ptr }] [%s]", len(entries), commas(entries))
}

func alignment(bytes uint64) string { return when(bytes != 0, fmt.Sprint(", align ", bytes)) }

func (t *translator) function(f *function) {
	defined := len(f.blocks) > 0
	parameters := each(f.parameters, func(p parameter) string { return words(t.parameterType(p), when(defined, p.text)) })
	if f.variadic {
		parameters = append(parameters, "...")
	}
	header := words(f.prefix(), f.convention, words(f.resultAttributes...), t.types.spell(f.result), f.name+"("+commas(parameters)+")", words(f.attributes...))
	if !defined {
		t.write(f.line, "declare "+header)
		return
	}
	places := t.debug.place(f)
	t.write(f.line, words("define", header, places.subprogram, "{"))
	for _, b := range f.blocks {
		t.write(b.line, b.name[1:]+":")
		for _, i := range b.instructions {
			if isDebugIntrinsic(i.callee()) {
				t.declaration(i, places.declarations[i])
				continue
			}
			suffix := when(places.locations[i] != "", ", !dbg "+places.locations[i]) + when(t.tagged, fmt.Sprintf(", %s%d !{}", LineTag, i.line))
			for _, text := range t.instruction(f, i) {
				t.write(i.line, text+suffix)
			}
		}
	}
	t.write(f.lastLine, "}")
}

func (t *translator) declaration(i *instruction, d *declaration) {
	if d != nil {
		t.write(i.line, fmt.Sprintf("#dbg_declare(%s, %s, !DIExpression(), %s)", t.typedValue(d.address), d.variable, d.location))
	}
}

func (t *translator) parameterType(p parameter) string {
	return words(t.types.spell(p.typ), words(each(p.attributes, func(attribute string) string {
		if attribute == "byval" || attribute == "sret" {
			return attribute + "(" + t.types.spellMemory(t.types.pointee(p.typ)) + ")"
		}
		return attribute
	})...))
}

func (t *translator) typedValue(v *value) string { return t.types.spell(v.typ) + " " + t.value(v) }

func (t *translator) typedValues(values []*value) string { return commas(each(values, t.typedValue)) }

func (t *translator) value(v *value) string {
	switch v.kind {
	case globalName:
		t.keep(t.globals[v.text])
	case byteString:
		return "c" + v.text
	case assembly:
		return v.text + ", " + v.constraints
	case aggregate:
		closing := map[string]string{"{": "}", "[": "]", "<": ">", "<{": "}>"}[v.text]
		return words(v.text, t.typedValues(v.operands), closing)
	case expression:
		opcode, operands := t.operation(&v.operation, true)
		return opcode + " (" + operands + ")"
	}
	return v.text
}

// operation spells what may be an instruction or a constant expression.
func (t *translator) operation(o *operation, constant bool) (opcode, operands string) {
	opcode, first := o.opcode, o.operands[0]
	switch formOf(opcode) {
	case binaryForm, comparisonForm:
		if isIntegerSpelling(opcode) && isFloating(first.typ, t.types.resolve) {
			opcode = "f" + opcode
		}
		operands = words(t.typedValue(first)+",", when(constant, t.types.spell(o.operands[1].typ)), t.value(o.operands[1]))
	case castForm:
		from, to := t.types.resolve(first.typ), t.types.resolve(o.typ)
		if opcode == "bitcast" && from.Kind == irtext.Pointer && to.Kind == irtext.Pointer && from.Count != to.Count {
			opcode = "addrspacecast"
		}
		operands = t.typedValue(first) + " to " + t.types.spell(o.typ)
	default:
		operands = t.typedValues(o.operands)
		if opcode == "getelementptr" {
			operands = t.types.spellMemory(t.types.pointee(first.typ)) + ", " + operands
		}
		for _, index := range o.indices {
			operands += fmt.Sprint(", ", index)
		}
	}
	return words(opcode, words(o.modifiers...)), operands
}
