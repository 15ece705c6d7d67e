package llvm25

import (
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// A tag is the low half of a descriptor's first field: DWARF's tag (DWARF 5,
// section 7.5.3), or from 0x100 on one of LLVM's own.
type tag uint16

const (
	tagAnchor         tag = 0x00
	tagArray          tag = 0x01
	tagClass          tag = 0x02
	tagEnumeration    tag = 0x04
	tagBlock          tag = 0x0b
	tagMember         tag = 0x0d
	tagPointer        tag = 0x0f
	tagReference      tag = 0x10
	tagUnit           tag = 0x11
	tagStructure      tag = 0x13
	tagSubroutine     tag = 0x15
	tagTypedef        tag = 0x16
	tagUnion          tag = 0x17
	tagInheritance    tag = 0x1c
	tagSubrange       tag = 0x21
	tagBase           tag = 0x24
	tagConst          tag = 0x26
	tagEnumerator     tag = 0x28
	tagSubprogram     tag = 0x2e
	tagGlobalVariable tag = 0x34
	tagVolatile       tag = 0x35
	tagRestrict       tag = 0x37
	tagLocal          tag = 0x100
	tagArgument       tag = 0x101
	tagResult         tag = 0x102
	tagVector         tag = 0x103
)

// A field is a part of a descriptor, whose position depends on the tag.
type field string

// layout names the fields after the first. Those in brackets came during 2.5's development.
func (t tag) layout() string {
	const typeFields = "context name unit line size align offset flags "
	switch t {
	case tagUnit:
		return "anchor language file directory producer [main] [optimised] [flags]"
	case tagSubprogram:
		return "anchor context name display linkage unit line type local definition"
	case tagGlobalVariable:
		return "anchor context name display linkage unit line type local definition address"
	case tagLocal, tagArgument, tagResult:
		return "context name unit line type"
	case tagBlock:
		return "context"
	case tagSubrange:
		return "lower upper"
	case tagEnumerator:
		return "name value"
	case tagBase:
		return typeFields + "encoding"
	case tagMember, tagPointer, tagReference, tagTypedef, tagInheritance, tagConst, tagVolatile, tagRestrict:
		return typeFields + "type"
	case tagArray, tagVector, tagClass, tagEnumeration, tagStructure, tagUnion, tagSubroutine:
		return typeFields + "type elements"
	}
	return ""
}

func (t tag) isType() bool { return strings.Contains(t.layout(), " size ") }

// A descriptor is a constant global that describes part of the source. A fault
// in a field is reported when the field is read, which then gives nothing.
type descriptor struct {
	*descriptors
	global *global
	tag    tag
	fields map[field]*value
}

// descriptors decodes globals as they are asked for.
type descriptors struct {
	*faults
	globals map[string]*global
	decoded map[*global]*descriptor
}

// These are the format's versions in LLVM 2.0 to 2.4, and in 2.5 and 2.6.
const oldestVersion, newestVersion = 6, 7

// decode returns nil if g is not a descriptor.
func (all *descriptors) decode(g *global) *descriptor {
	if d, ok := all.decoded[g]; ok || g == nil || g.value == nil || g.value.text != "{" || len(g.value.operands) == 0 || !isDescription(g) {
		return d
	}
	all.decoded[g] = nil
	first, err := strconv.ParseUint(g.value.operands[0].text, 10, 32)
	if err != nil {
		return nil
	}
	d := &descriptor{all, g, tag(first), map[field]*value{}}
	if version := first >> 16; version < oldestVersion || version > newestVersion {
		all.fail(g.line, "%s is a debug descriptor of version %d, and only %d and %d are supported", g.name, version, oldestVersion, newestVersion)
	} else if d.tag.layout() == "" && d.tag != tagAnchor {
		all.fail(g.line, "%s is a debug descriptor with tag %#x, which is not supported", g.name, uint16(d.tag))
	}
	values := g.value.operands[1:]
	for i, name := range strings.Fields(d.tag.layout()) {
		if i < len(values) {
			d.fields[field(strings.Trim(name, "[]"))] = values[i]
		} else if name[0] != '[' {
			all.fail(g.line, "the debug descriptor %s ends before its %s field", g.name, name)
		}
	}
	all.decoded[g] = d
	return d
}

// at gives the descriptor that a pointer refers to, or nil for a null pointer.
func (all *descriptors) at(pointer *value) *descriptor {
	if pointer == nil || pointer.stripped().isZero() {
		return nil
	}
	target := pointer.stripped()
	d := all.decode(all.globals[target.text])
	if d == nil {
		all.fail(pointer.line, "expected a debug descriptor, found %.60s", target.text)
	}
	return d
}

// expect is at for a pointer that must refer to one of the given tags.
func (all *descriptors) expect(pointer *value, what string, tags ...tag) *descriptor {
	d := all.at(pointer)
	if d == nil || !slices.Contains(tags, d.tag) {
		all.fail(pointer.line, "expected the descriptor of %s, found %.60s", what, pointer.stripped().text)
		return nil
	}
	return d
}

func (d *descriptor) refer(f field) *descriptor { return d.at(d.fields[f]) }

func (d *descriptor) integer(f field) int64 {
	v := d.fields[f]
	if v == nil || v.isZero() {
		return 0
	}
	if v.text == "true" {
		return 1
	}
	n, err := strconv.ParseInt(v.text, 10, 64)
	if err != nil {
		d.fail(v.line, "the %s field of %s is not an integer", f, d.global.name)
	}
	return n
}

func (d *descriptor) flag(f field) bool { return d.integer(f) != 0 }

// line is 0, for none, if the field is negative.
func (d *descriptor) line() int64 { return max(int64(int32(d.integer("line"))), 0) }

// contents gives the initialiser of the global that a field points to, or nil if there is nothing in it.
func (d *descriptor) contents(f field, kind valueKind, what string) *value {
	v := d.fields[f]
	if v == nil || v.stripped().isZero() {
		return nil
	}
	g := d.globals[v.stripped().text]
	if g == nil || g.value == nil || g.value.kind != kind && !g.value.isZero() {
		d.fail(v.line, "the %s field of %s does not point to %s", f, d.global.name, what)
		return nil
	}
	if g.value.isZero() {
		return nil
	}
	return g.value
}

func (d *descriptor) text(f field) string {
	contents := d.contents(f, byteString, "a string")
	if contents == nil {
		return ""
	}
	text, _, _ := strings.Cut(irtext.Unquote(contents.text), "\x00")
	return text
}

// elements may have nil among them, which stands for void.
func (d *descriptor) elements() []*descriptor {
	var elements []*descriptor
	if contents := d.contents("elements", aggregate, "an array"); contents != nil {
		for _, element := range contents.operands {
			elements = append(elements, d.at(element))
		}
	}
	return elements
}

// unit gives the compile unit, which in this format stands for a file, or nil.
func (d *descriptor) unit() *descriptor {
	if d.refer("unit") == nil {
		return nil
	}
	return d.expect(d.fields["unit"], "a compile unit", tagUnit)
}

// subprogram gives the function that d is, or is local to, or nil.
func (d *descriptor) subprogram() *descriptor {
	for depth := 0; d != nil && d.tag != tagSubprogram; depth++ {
		if depth > irtext.MaxDepth {
			d.fail(d.global.line, "%s is its own context, or is nested more than %d deep", d.global.name, irtext.MaxDepth)
			return nil
		}
		d = d.refer("context")
	}
	return d
}

// baseType gives the type that a descriptor has or is derived from, or nil for void.
func (d *descriptor) baseType() *descriptor {
	base := d.refer("type")
	if base != nil && !base.tag.isType() {
		d.fail(d.global.line, "the type field of %s refers to %s, which is not a type", d.global.name, base.global.name)
		return nil
	}
	return base
}

// baseSize gives the size in bits of the type under d's typedefs and qualifiers.
// It also refuses a type derived from itself, on which LLVM would not end.
func (d *descriptor) baseSize() int64 {
	size, found := int64(0), false
	for base, depth := d.baseType(), 0; base != nil; base, depth = base.baseType(), depth+1 {
		if depth > irtext.MaxDepth {
			d.fail(d.global.line, "%s is derived from itself, or through more than %d types", d.global.name, irtext.MaxDepth)
			break
		}
		if !found && base.tag != tagTypedef && base.tag != tagConst && base.tag != tagVolatile && base.tag != tagRestrict {
			size, found = base.integer("size"), true
		}
	}
	return size
}
