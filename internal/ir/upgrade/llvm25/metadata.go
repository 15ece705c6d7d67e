package llvm25

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// A node is a reference to metadata, such as !7. It is empty for none.
type node = string

// debugInfo turns descriptors into metadata.
type debugInfo struct {
	descriptors
	// texts has each node's definition, by number.
	texts  []string
	byText map[string]node
	nodes  map[*descriptor]node
	// pending has the descriptors that have a number and no text yet. Types
	// refer to each other in cycles and in long chains, so they can't recurse.
	pending []pendingNode

	// units has those that were compiled, as opposed to included. variables and
	// enumerations are the lists of each.
	units                   []*descriptor
	variables, enumerations map[*descriptor][]node
	// attachments has the text that follows a global's definition.
	attachments map[string]string
	// arguments numbers each function's parameters from 1.
	arguments map[*descriptor]int
	source    *sourceMap
}

type pendingNode struct {
	*descriptor
	number int
}

func newDebugInfo(m *Module, globals map[string]*global, f *faults) *debugInfo {
	info := &debugInfo{descriptors: descriptors{f, globals, map[*global]*descriptor{}}, byText: map[string]node{}, nodes: map[*descriptor]node{},
		variables: map[*descriptor][]node{}, enumerations: map[*descriptor][]node{}, attachments: map[string]string{}, arguments: map[*descriptor]int{}}
	byTag := map[tag][]*descriptor{}
	for _, g := range m.globals {
		if d := info.decode(g); d != nil {
			byTag[d.tag] = append(byTag[d.tag], d)
		}
	}
	all := byTag[tagUnit]
	if info.units = slices.DeleteFunc(slices.Clone(all), func(d *descriptor) bool { return !d.flag("main") }); len(info.units) == 0 {
		info.units = all[:min(len(all), 1)]
	}
	// A front end described parameters in their order, and gave them no number.
	counts := map[*descriptor]int{}
	for _, d := range byTag[tagArgument] {
		counts[d.subprogram()]++
		info.arguments[d] = counts[d.subprogram()]
	}
	info.source = newSourceMap(&info.descriptors, m, byTag[tagSubprogram])
	for _, d := range byTag[tagGlobalVariable] {
		info.globalVariable(d)
	}
	for _, d := range byTag[tagEnumeration] {
		unit := info.compiledUnit(d.unit(), d.global.line)
		info.enumerations[unit] = append(info.enumerations[unit], info.node(d))
	}
	return info
}

// add makes a node that differs from all others.
func (info *debugInfo) add(text string) node {
	info.texts = append(info.texts, text)
	return fmt.Sprint("!", len(info.texts)-1)
}

// share makes a node, or finds one like it.
func (info *debugInfo) share(text string) node {
	if info.byText[text] == "" {
		info.byText[text] = info.add(text)
	}
	return info.byText[text]
}

func (info *debugInfo) list(items []node) node {
	return info.share("!{" + commas(each(items, orNull)) + "}")
}

func orNull(n node) string { return cmp.Or(n, "null") }

// record spells a node from pairs of a key and a value, without the empty values.
func record(kind string, pairs ...string) string {
	var fields []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			fields = append(fields, pair[0]+": "+pair[1])
		}
	}
	return "!" + kind + "(" + commas(fields) + ")"
}

func quoted(text string) string { return when(text != "", irtext.Quote(text)) }

func decimal[T int | int64 | tag](n T) string { return fmt.Sprint(n) }

func (info *debugInfo) node(d *descriptor) node {
	if d != nil && info.nodes[d] == "" {
		info.pending = append(info.pending, pendingNode{d, len(info.texts)})
		info.nodes[d] = info.add("")
	}
	return info.nodes[d]
}

func (info *debugInfo) file(unit *descriptor) node {
	if unit == nil {
		return ""
	}
	return info.share(record("DIFile", "filename", irtext.Quote(unit.text("file")), "directory", irtext.Quote(unit.text("directory"))))
}

// compiledUnit gives the unit that holds what a file declares.
func (info *debugInfo) compiledUnit(unit *descriptor, line int) *descriptor {
	if len(info.units) == 0 {
		info.fail(line, "this debug information belongs to no compile unit")
		return nil
	}
	if slices.Contains(info.units, unit) {
		return unit
	}
	return info.units[0]
}

// home gives the file of a declaration that must have one.
func (info *debugInfo) home(d *descriptor) *descriptor {
	return cmp.Or(d.unit(), info.compiledUnit(nil, d.global.line))
}

// sourceName is the name that the programmer wrote: a static local's other name is like count.1442.
func sourceName(d *descriptor) string { return cmp.Or(d.text("display"), d.text("name")) }

func linkageName(d *descriptor) string {
	return when(d.text("linkage") != sourceName(d), d.text("linkage"))
}

func (info *debugInfo) globalVariable(d *descriptor) {
	if d.baseType() == nil || sourceName(d) == "" {
		// There is nothing that a debugger could show, and LLVM refuses such a variable.
		return
	}
	unit := info.compiledUnit(d.unit(), d.global.line)
	variable := info.add("distinct " + record("DIGlobalVariable", "name", quoted(sourceName(d)), "linkageName", quoted(linkageName(d)),
		"scope", info.node(cmp.Or(d.subprogram(), unit)), "file", info.file(info.home(d)), "line", decimal(d.line()), "type", info.node(d.baseType()),
		"isLocal", fmt.Sprint(d.flag("local")), "isDefinition", fmt.Sprint(d.flag("definition"))))
	expression := info.add(record("DIGlobalVariableExpression", "var", variable, "expr", "!DIExpression()"))
	info.variables[unit] = append(info.variables[unit], expression)
	if address := d.fields["address"]; address != nil && d.flag("definition") {
		info.attachments[address.stripped().text] += ", !dbg " + expression
	}
}

// localVariable describes d in a scope, which is its context unless that is faulty or never entered.
func (info *debugInfo) localVariable(d *descriptor, scope node, ownScope bool) node {
	return info.share(record("DILocalVariable", "name", quoted(d.text("name")), "arg", when(ownScope && info.arguments[d] > 0, decimal(info.arguments[d])),
		"scope", scope, "file", info.file(info.home(d)), "line", decimal(d.line()), "type", info.node(d.baseType())))
}

func (info *debugInfo) definition(name, linkage string, unit *descriptor, line int64, typ node, flags, spFlags string, at int) string {
	compiled := info.compiledUnit(unit, at)
	return "distinct " + record("DISubprogram", "name", quoted(name), "linkageName", quoted(linkage), "scope", info.file(unit), "file", info.file(unit),
		"line", decimal(line), "type", typ, "scopeLine", decimal(line), "flags", flags,
		"spFlags", "DISPFlagDefinition"+spFlags+when(compiled != nil && compiled.flag("optimised"), " | DISPFlagOptimized"), "unit", info.node(compiled))
}

func (info *debugInfo) signature(types ...node) node {
	return info.share(record("DISubroutineType", "types", info.list(types)))
}

func (info *debugInfo) describe(d *descriptor) string {
	switch d.tag {
	case tagUnit:
		if d.integer("language") == 0 {
			// LLVM's verifier lets this pass, and its back end then crashes.
			d.fail(d.global.line, "the compile unit %s names no language", d.global.name)
		}
		return "distinct " + record("DICompileUnit", "language", decimal(d.integer("language")), "file", info.file(d), "producer", quoted(d.text("producer")),
			"isOptimized", fmt.Sprint(d.flag("optimised")), "flags", quoted(d.text("flags")), "emissionKind", "FullDebug",
			"enums", info.list(info.enumerations[d]), "globals", info.list(info.variables[d]), "nameTableKind", "None")
	case tagSubprogram:
		// Version 6 gave only the result's type. Without the flag, gdb would pass a float as a double.
		typ, flags := info.node(d.baseType()), "DIFlagPrototyped"
		if typ == "" || d.baseType().tag != tagSubroutine {
			typ, flags = info.signature(typ), ""
		}
		return info.definition(sourceName(d), linkageName(d), info.home(d), d.line(), typ, flags, when(d.flag("local"), " | DISPFlagLocalToUnit"), d.global.line)
	case tagBlock:
		return "distinct " + record("DILexicalBlock", "scope", info.node(info.source.scope(d.refer("context"))), "file", info.file(info.home(d.subprogram())))
	case tagEnumerator:
		return record("DIEnumerator", "name", irtext.Quote(d.text("name")), "value", decimal(d.integer("value")))
	case tagBase:
		return record("DIBasicType", "name", quoted(d.text("name")), "size", decimal(d.integer("size")), "encoding", decimal(d.integer("encoding")))
	case tagSubroutine:
		return record("DISubroutineType", "types", info.list(info.elements(d, func(e *descriptor) bool { return e == nil || e.tag.isType() })))
	}
	return info.describeType(d)
}

// These are the bits of a type's flags field.
const privateFlag, protectedFlag, forwardFlag = 1, 2, 4

// describeType leaves out the context, which was wherever the type was first
// used, and the alignment, which today means one that the programmer asked for.
func (info *debugInfo) describeType(d *descriptor) string {
	kind, t, size, baseSize := "DICompositeType", d.tag, d.integer("size"), d.baseSize()
	var flags, offset, elements, storage string
	switch t {
	case tagArray, tagVector:
		t, flags, elements = tagArray, when(t == tagVector, "DIFlagVector"), info.subranges(d)
		if d.baseType() == nil {
			d.fail(d.global.line, "the array %s has no element type", d.global.name)
		}
	case tagEnumeration:
		elements = info.list(info.elements(d, func(e *descriptor) bool { return e != nil && e.tag == tagEnumerator }))
	case tagStructure, tagUnion, tagClass:
		if d.integer("flags")&forwardFlag != 0 {
			flags = "DIFlagFwdDecl"
		} else {
			elements = info.list(info.members(d))
		}
	case tagMember, tagInheritance:
		kind, offset = "DIDerivedType", decimal(d.integer("offset"))
		if t == tagMember && 0 < size && size < baseSize {
			flags, storage = "DIFlagBitField", fmt.Sprint("i64 ", d.integer("offset")/baseSize*baseSize)
		}
		flags = strings.ReplaceAll(words(flags, when(d.integer("flags")&privateFlag != 0, "DIFlagPrivate"), when(d.integer("flags")&protectedFlag != 0, "DIFlagProtected")), " ", " | ")
	default:
		kind = "DIDerivedType"
	}
	name := when(t != tagPointer && t != tagReference && t != tagConst && t != tagVolatile && t != tagRestrict && t != tagArray, d.text("name"))
	declared := d.line() > 0 && d.unit() != nil
	return record(kind, "tag", decimal(t), "name", quoted(name), "file", when(declared, info.file(d.unit())), "line", when(declared, decimal(d.line())),
		"baseType", orNull(info.node(d.baseType())), "size", decimal(size), "offset", offset, "flags", flags, "elements", elements, "extraData", storage)
}

func (info *debugInfo) elements(d *descriptor, belongs func(*descriptor) bool) []node {
	return each(d.elements(), func(e *descriptor) node {
		if !belongs(e) {
			d.fail(d.global.line, "%s has an element of the wrong kind", d.global.name)
			return ""
		}
		return info.node(e)
	})
}

// members passes over C++'s methods and static members, which are described where they are defined.
func (info *debugInfo) members(d *descriptor) []node {
	var members []node
	for _, e := range d.elements() {
		switch {
		case e != nil && (e.tag == tagMember || e.tag == tagInheritance):
			members = append(members, info.node(e))
		case e == nil || e.tag != tagSubprogram && e.tag != tagGlobalVariable:
			d.fail(d.global.line, "%s has an element that is not a member", d.global.name)
		}
	}
	return members
}

func (info *debugInfo) subranges(array *descriptor) node {
	var ranges []node
	for i, d := range array.elements() {
		if d == nil || d.tag != tagSubrange {
			array.fail(array.global.line, "the array %s has an element that is not a subrange", array.global.name)
			break
		}
		lower, upper := d.integer("lower"), d.integer("upper")
		count := max(upper-lower+1, 0)
		// An unknown bound was written as 0, like that of one element. Only the size tells them apart.
		if i == 0 && upper == 0 && array.integer("size") == 0 {
			count = -1
		}
		ranges = append(ranges, info.share(record("DISubrange", "count", decimal(count), "lowerBound", when(lower != 0, decimal(lower)))))
	}
	if len(ranges) == 0 {
		ranges = []node{info.share("!DISubrange(count: -1)")}
	}
	return info.list(ranges)
}

// finish gives the text of all the metadata.
func (info *debugInfo) finish() string {
	if len(info.units) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "!llvm.dbg.cu = !{%s}\n!llvm.module.flags = !{%s, %s}\n", commas(each(info.units, info.node)),
		info.add(`!{i32 7, !"Dwarf Version", i32 4}`), info.add(`!{i32 2, !"Debug Info Version", i32 3}`))
	lines := map[int]int{}
	for i := 0; i < len(info.pending) && info.err == nil; i++ {
		p := info.pending[i]
		described := info.describe(p.descriptor)
		info.texts[p.number], lines[p.number] = described, p.global.line
	}
	for number, definition := range info.texts {
		fmt.Fprintf(&text, "!%d = %s%s\n", number, definition, when(lines[number] > 0, fmt.Sprint(" ; ", LineTag, lines[number])))
	}
	return text.String()
}
