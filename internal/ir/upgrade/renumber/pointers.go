package renumber

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/internal/ir/irtext"
)

// These are clang 14's numbers. It gave global, constant and generic memory none.
const oldPrivate, oldShared = "1", "2"

const spaceField = "dwarfAddressSpace"

func isPointer(n *node) bool {
	return n.get("tag") == "DW_TAG_pointer_type" || strings.HasSuffix(n.get("tag"), "reference_type")
}

// isCurrent says whether a pointer type's number and width go together only today.
func isCurrent(pointer *node) bool {
	number := pointer.get(spaceField)
	return number != "" && number != oldShared && (number != oldPrivate || pointer.number("size") != 32)
}

func spaceNumber(space amdgpu.AddrSpace) string {
	if space.DWARF() == 0 {
		return ""
	}
	return fmt.Sprint(space.DWARF())
}

// A matcher walks a type of the debug information together with the type that IR gives it.
type matcher struct {
	*module
	matched map[match]string
	// laidOut has the structs whose members are done. Each has one IR type, so they change in place.
	laidOut map[*node]bool
	layouts map[*irtext.Type]layout
}

type match struct {
	described *node
	typ       *irtext.Type
}

// renumberPointers gives each variable copies of its pointer types, since one node may serve several spaces.
func (m *module) renumberPointers() {
	originals := m.metadata.nodes
	w := &matcher{m, map[match]string{}, map[*node]bool{}, map[*irtext.Type]layout{}}
	done := map[*node]bool{}
	for _, v := range m.variables {
		if v.node == nil || v.typ == nil || done[v.node] {
			continue
		}
		if done[v.node] = true; v.kind == "DISubprogram" {
			w.signature(v.node, 0, v.typ)
			continue
		}
		if position := v.number("arg"); position > 0 {
			w.signature(m.metadata.find(v.get("scope")), position, v.typ)
		}
		v.set("type", w.match(v.get("type"), v.typ, 0))
	}
	for _, n := range originals {
		if isPointer(n) {
			m.sawNew = m.sawNew || isCurrent(n)
			m.sawOld = m.sawOld || !isCurrent(n) && n.get(spaceField) != ""
		}
	}
	// The originals are still used where no storage tells the space. The width tells
	// the old numbers from the new, and a global address is also a generic one.
	for _, n := range originals {
		switch number := n.get(spaceField); {
		case !isPointer(n) || isCurrent(n):
		case number == oldPrivate:
			n.set(spaceField, spaceNumber(amdgpu.Private))
		case number == oldShared:
			n.set(spaceField, spaceNumber(amdgpu.Shared))
		case m.sawOld && !m.sawNew:
			n.set(spaceField, spaceNumber(amdgpu.Generic))
		}
	}
}

// signature matches the result of a subprogram, at position 0, or a parameter.
func (w *matcher) signature(subprogram *node, position uint64, typ *irtext.Type) {
	if subprogram == nil || subprogram.kind != "DISubprogram" {
		return
	}
	signature := w.metadata.find(subprogram.get("type"))
	types := w.metadata.find(signature.get("types"))
	if types == nil || position >= uint64(len(types.fields)) {
		return
	}
	matched := w.match(types.fields[position], typ, 0)
	if matched == types.fields[position] {
		return
	}
	if signature.line >= 0 {
		signature, types = w.metadata.clone(signature), w.metadata.clone(types)
		signature.set("types", types.name)
		subprogram.set("type", signature.name)
	}
	types.fields[position] = matched
}

func (w *matcher) resolve(typ *irtext.Type) *irtext.Type {
	if typ != nil && typ.Kind == irtext.Named {
		return w.types[typ.Name]
	}
	return typ
}

// match gives the name of a node like the named one, with the address spaces of typ.
func (w *matcher) match(name string, typ *irtext.Type, depth int) string {
	key := match{w.metadata.find(name), w.resolve(typ)}
	if key.described == nil || key.typ == nil || depth > irtext.MaxDepth {
		return name
	}
	if w.matched[key] == "" {
		w.matched[key] = name
		w.matched[key] = w.rebuild(key.described, key.typ, depth+1).name
	}
	return w.matched[key]
}

func (w *matcher) rebuild(n *node, typ *irtext.Type, depth int) *node {
	switch tag := n.get("tag"); {
	case isPointer(n):
		space := amdgpu.AddrSpace(typ.Count)
		if size := n.number("size"); typ.Kind != irtext.Pointer || size != 0 && size != uint64(space.PointerBits()) {
			return n
		}
		pointer := w.metadata.clone(n)
		if !isCurrent(n) {
			pointer.set(spaceField, spaceNumber(space))
		}
		pointer.set("baseType", w.match(n.get("baseType"), typ.Elem, depth))
		return pointer
	case tag == "DW_TAG_structure_type" || tag == "DW_TAG_class_type":
		w.members(n, typ, depth)
		return n
	case tag == "DW_TAG_array_type":
		for typ != nil && typ.Kind == irtext.Array {
			typ = w.resolve(typ.Elem)
		}
	case n.kind != "DIDerivedType":
		return n
	}
	base := w.match(n.get("baseType"), typ, depth)
	if base != n.get("baseType") {
		n = w.metadata.clone(n)
		n.set("baseType", base)
	}
	return n
}

// members pairs a struct's members with its IR fields by their offsets.
func (w *matcher) members(n *node, typ *irtext.Type, depth int) {
	if typ.Kind != irtext.Struct || w.laidOut[n] || w.layout(typ).size*8 != n.number("size") {
		return
	}
	w.laidOut[n] = true
	fields := map[uint64]*irtext.Type{}
	for i, offset := range w.layout(typ).offsets {
		fields[offset*8] = typ.Fields[i]
	}
	for _, name := range w.metadata.elements(n, "elements") {
		member := w.metadata.find(name)
		if tag := member.get("tag"); tag == "DW_TAG_member" || tag == "DW_TAG_inheritance" {
			member.set("baseType", w.match(member.get("baseType"), fields[member.number("offset")], depth))
		}
	}
}

// A layout is in bytes.
type layout struct {
	size, align uint64
	offsets     []uint64
}

// layout follows AMDGPU's data layout, where all but aggregates are aligned to their size.
func (w *matcher) layout(typ *irtext.Type) layout {
	typ = w.resolve(typ)
	if known, ok := w.layouts[typ]; ok {
		return known
	}
	l := layout{align: 1}
	if w.layouts[typ] = l; typ == nil {
		return l
	}
	natural := func(bytes uint64) layout {
		size := uint64(1) << min(bits.Len64(max(bytes, 1)-1), 32)
		return layout{size: size, align: size}
	}
	switch typ.Kind {
	case irtext.Pointer:
		l = natural(uint64(amdgpu.AddrSpace(typ.Count).PointerBits() / 8))
	case irtext.Vector:
		l = natural(typ.Count * w.layout(typ.Elem).size)
	case irtext.Array:
		l.size, l.align = typ.Count*w.layout(typ.Elem).size, w.layout(typ.Elem).align
	case irtext.Struct:
		for _, field := range typ.Fields {
			f := w.layout(field)
			if !typ.Packed {
				l.size, l.align = alignUp(l.size, f.align), max(l.align, f.align)
			}
			l.offsets, l.size = append(l.offsets, l.size), l.size+f.size
		}
		l.size = alignUp(l.size, l.align)
	default:
		l = natural((typ.Bits() + 7) / 8)
	}
	w.layouts[typ] = l
	return l
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) / align * align }
