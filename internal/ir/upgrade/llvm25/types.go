package llvm25

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// maxTypeBytes bounds a type's spelling, which names for arrays could make exponential.
const maxTypeBytes = 1 << 16

// A typeTable spells old types in today's way.
//
// In LLVM 2 two structs with the same members were one type, whatever their
// names. Today they differ, so every value of one shape takes the first name that
// the shape has.
type typeTable struct {
	*faults
	definitions map[string]*irtext.Type
	shapes      map[*irtext.Type]shape
	shapeByKey  map[string]shape
	spellings   map[shape]string
	depth       int
}

// A shape numbers a class of types that are the same once pointers are opaque.
type shape int

func newTypeTable(m *Module, f *faults) *typeTable {
	t := &typeTable{faults: f, definitions: map[string]*irtext.Type{}, shapes: map[*irtext.Type]shape{}, shapeByKey: map[string]shape{}, spellings: map[shape]string{}}
	for _, d := range m.types {
		t.definitions[d.name] = d.body
	}
	for _, d := range m.types {
		if s := t.shape(d.body); hasIdentity(d.body) && t.spellings[s] == "" {
			t.spellings[s] = d.name
		}
	}
	return t
}

// hasIdentity says whether today's IR can give a type a name.
func hasIdentity(t *irtext.Type) bool { return t.Kind == irtext.Struct || t.Is("opaque") }

// standIn takes the place of a type that has been reported as faulty.
func standIn(line int) *irtext.Type { return &irtext.Type{Name: "i8", Line: line} }

func (t *typeTable) resolve(typ *irtext.Type) *irtext.Type {
	for steps := 0; typ.Kind == irtext.Named; steps++ {
		body := t.definitions[typ.Name]
		if body == nil || steps > irtext.MaxDepth {
			t.fail(typ.Line, "type %s is not defined", typ.Name)
			return standIn(typ.Line)
		}
		typ = body
	}
	return typ
}

// pointee gives what a pointer type points to.
func (t *typeTable) pointee(typ *irtext.Type) *irtext.Type {
	pointer := t.resolve(typ)
	if pointer.Kind != irtext.Pointer || pointer.Elem == nil {
		t.fail(typ.Line, "expected a typed pointer, found %s", t.spell(typ))
		return standIn(typ.Line)
	}
	if pointer.Elem.Kind == irtext.UpReference && pointer.Elem.Count == 1 {
		return pointer
	}
	return pointer.Elem
}

func (t *typeTable) shape(typ *irtext.Type) shape {
	typ = t.resolve(typ)
	if s, ok := t.shapes[typ]; ok || t.err != nil {
		return s
	}
	t.depth++
	defer func() { t.depth-- }()
	if t.depth > irtext.MaxDepth {
		t.fail(typ.Line, "this type contains itself, or is nested more than %d deep", irtext.MaxDepth)
		return 0
	}
	key := t.compose(typ, func(part *irtext.Type) string { return fmt.Sprint("#", t.shape(part)) })
	if typ.Is("opaque") {
		key = fmt.Sprint(key, len(t.shapeByKey))
	}
	if t.shapeByKey[key] == 0 {
		t.shapeByKey[key] = shape(len(t.shapeByKey) + 1)
	}
	t.shapes[typ] = t.shapeByKey[key]
	return t.shapes[typ]
}

// spell gives the type of a value.
func (t *typeTable) spell(typ *irtext.Type) string {
	s := t.shape(typ)
	if t.spellings[s] == "" && t.err == nil {
		if t.spellings[s] = t.compose(t.resolve(typ), t.spell); len(t.spellings[s]) > maxTypeBytes {
			t.fail(typ.Line, "this type is longer than %d bytes when written out", maxTypeBytes)
		}
	}
	if t.err != nil {
		return ""
	}
	return t.spellings[s]
}

// spellMemory gives a type that only lays memory out, and so can keep its own name.
func (t *typeTable) spellMemory(typ *irtext.Type) string {
	if body := t.definitions[typ.Name]; typ.Kind == irtext.Named && body != nil && hasIdentity(body) {
		return typ.Name
	}
	return t.spell(typ)
}

// compose spells a resolved type, given a way to spell its parts.
func (t *typeTable) compose(typ *irtext.Type, part func(*irtext.Type) string) string {
	fields := each(typ.Fields, part)
	switch typ.Kind {
	case irtext.Pointer:
		return words("ptr", addressSpace(typ.Count))
	case irtext.Array:
		return fmt.Sprintf("[%d x %s]", typ.Count, part(typ.Elem))
	case irtext.Vector:
		return fmt.Sprintf("<%d x %s>", typ.Count, part(typ.Elem))
	case irtext.Struct:
		if typ.Packed {
			return "<{ " + commas(fields) + " }>"
		}
		return "{ " + commas(fields) + " }"
	case irtext.Function:
		if typ.Variadic {
			fields = append(fields, "...")
		}
		return part(typ.Elem) + " (" + commas(fields) + ")"
	case irtext.UpReference:
		t.fail(typ.Line, `the up-reference \%d is not behind a pointer`, typ.Count)
	}
	return typ.Name
}

func addressSpace(space uint64) string {
	if space == 0 {
		return ""
	}
	return fmt.Sprintf("addrspace(%d)", space)
}

func each[T any](items []T, spell func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return texts
}

func commas(items []string) string { return strings.Join(items, ", ") }

// words joins the parts that are not empty.
func words(parts ...string) string {
	var text strings.Builder
	for _, part := range parts {
		if part != "" && text.Len() > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(part)
	}
	return text.String()
}

// when gives text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
