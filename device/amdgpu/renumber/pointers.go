package renumber

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/internal/ir/irtext"
)

// These are clang 14's numbers. It gave global, constant and generic memory none.
const oldPrivate, oldShared = 1, 2

const spaceField = "dwarfAddressSpace"

// isCurrent says whether a pointer type's number and width go together only today.
func isCurrent(pointer *irtext.Node) bool {
	number, _ := pointer.Number(spaceField)
	return pointer.Get(spaceField) != "" && number != oldShared && (number != oldPrivate || pointer.Get("size") != "32")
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
	matched map[match]*irtext.Node
	// laidOut has the structs whose members are done. Each has one IR type, so they change in place.
	laidOut map[*irtext.Node]bool
	layouts map[*irtext.Type]layout
}

type match struct {
	described *irtext.Node
	typ       *irtext.Type
}

// renumberPointers gives each variable copies of its pointer types, since one node may serve several spaces.
func (m *module) renumberPointers() {
	originals := slices.DeleteFunc(slices.Collect(m.Nodes("DIDerivedType")), func(n *irtext.Node) bool { return !n.IsPointer() })
	w := &matcher{m, map[match]*irtext.Node{}, map[*irtext.Node]bool{}, map[*irtext.Type]layout{}}
	done := map[*irtext.Node]bool{}
	for _, v := range m.variables {
		if v.Node == nil || v.typ == nil || done[v.Node] {
			continue
		}
		if done[v.Node] = true; v.Kind() == "DISubprogram" {
			w.signature(v.Node, 0, v.typ)
			continue
		}
		if position, _ := v.Number("arg"); position > 0 {
			w.signature(v.Follow("scope"), position, v.typ)
		}
		v.Point("type", w.match(v.Follow("type"), v.typ, 0))
	}
	for _, n := range originals {
		m.sawNew = m.sawNew || isCurrent(n)
		m.sawOld = m.sawOld || !isCurrent(n) && n.Get(spaceField) != ""
	}
	// The originals are still used where no storage tells the space. The width tells
	// the old numbers from the new, and a global address is also a generic one.
	for _, n := range originals {
		switch number, _ := n.Number(spaceField); {
		case isCurrent(n):
		case number == oldPrivate:
			n.Set(spaceField, spaceNumber(amdgpu.Private))
		case number == oldShared:
			n.Set(spaceField, spaceNumber(amdgpu.Shared))
		case m.sawOld && !m.sawNew:
			n.Set(spaceField, spaceNumber(amdgpu.Generic))
		}
	}
}

// signature matches the result of a subprogram, at position 0, or a parameter.
// Subprograms share their types, so it changes a copy.
func (w *matcher) signature(subprogram *irtext.Node, position uint64, typ *irtext.Type) {
	types := subprogram.Follow("type").Follow("types").Elements()
	if position >= uint64(len(types)) {
		return
	}
	if matched := w.match(types[position], typ, 0); matched != types[position] {
		signature := subprogram.Follow("type").Clone()
		signature.Point("types", signature.Follow("types").Clone())
		signature.Follow("types").Fields()[position] = string(matched.Ref())
		subprogram.Point("type", signature)
	}
}

func (w *matcher) resolve(typ *irtext.Type) *irtext.Type {
	if typ != nil && typ.Kind == irtext.Named {
		return w.types[typ.Name]
	}
	return typ
}

// match gives a node like the described one, with the address spaces of typ.
func (w *matcher) match(described *irtext.Node, typ *irtext.Type, depth int) *irtext.Node {
	key := match{described, w.resolve(typ)}
	if described == nil || key.typ == nil || depth > irtext.MaxDepth {
		return described
	}
	if w.matched[key] == nil {
		w.matched[key] = described
		w.matched[key] = w.rebuild(described, key.typ, depth+1)
	}
	return w.matched[key]
}

func (w *matcher) rebuild(n *irtext.Node, typ *irtext.Type, depth int) *irtext.Node {
	switch tag := n.Get("tag"); {
	case n.IsPointer():
		space := amdgpu.AddrSpace(typ.Count)
		if size, _ := n.Number("size"); typ.Kind != irtext.Pointer || size != 0 && size != uint64(space.PointerBits()) {
			return n
		}
		pointer := n.Clone()
		if !isCurrent(n) {
			pointer.Set(spaceField, spaceNumber(space))
		}
		pointer.Point("baseType", w.match(n.Follow("baseType"), typ.Elem, depth))
		return pointer
	case tag == "DW_TAG_structure_type" || tag == "DW_TAG_class_type":
		w.members(n, typ, depth)
		return n
	case tag == "DW_TAG_array_type":
		for typ != nil && typ.Kind == irtext.Array {
			typ = w.resolve(typ.Elem)
		}
	case n.Kind() != "DIDerivedType":
		return n
	}
	if base := w.match(n.Follow("baseType"), typ, depth); base != n.Follow("baseType") {
		n = n.Clone()
		n.Point("baseType", base)
	}
	return n
}

// members pairs a struct's members with its IR fields by their offsets.
func (w *matcher) members(n *irtext.Node, typ *irtext.Type, depth int) {
	if size, _ := n.Number("size"); typ.Kind != irtext.Struct || w.laidOut[n] || w.layout(typ).size*8 != size {
		return
	}
	w.laidOut[n] = true
	fields := map[uint64]*irtext.Type{}
	for i, offset := range w.layout(typ).offsets {
		fields[offset*8] = typ.Fields[i]
	}
	for _, member := range n.Follow("elements").Elements() {
		offset, isConstant := member.Number("offset")
		if tag := member.Get("tag"); isConstant && (tag == "DW_TAG_member" || tag == "DW_TAG_inheritance") {
			member.Point("baseType", w.match(member.Follow("baseType"), fields[offset], depth))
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
