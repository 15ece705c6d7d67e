package debuginfo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	spaceField = "dwarfAddressSpace"
	// constantMark stands in IR for AMDGPU's constant memory, which has no DWARF
	// address space of its own. The repair turns it into another attribute.
	constantMark = uint64(amdgpu.Constant)
)

// pointerTypes gives pointer types their address spaces.
type pointerTypes struct {
	*Pass
	*listing
	module llvm.Module
	fitted map[fitting]*node
}

type fitting struct {
	described *node
	storage   llvm.Type
}

func isPointer(n *node) bool {
	return slices.Contains([]string{"DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type"}, n.get("tag"))
}

// newPointerTypes first makes every type's number one that suits the target.
// That is all that can be done for a pointer that is only ever pointed to.
func (p *Pass) newPointerTypes(l *listing, m llvm.Module) *pointerTypes {
	// Only in OpenCL does a pointer with no number mean global memory. A generic
	// pointer is right for that too, so mixed programs lose nothing.
	openCL := true
	for unit := range l.each("DICompileUnit") {
		openCL = openCL && strings.Contains(unit.get("language"), "OpenCL")
	}
	for t := range l.each("DIDerivedType") {
		if isPointer(t) {
			t.set(spaceField, p.spaceField(p.statedSpace(t, openCL)))
		}
	}
	return &pointerTypes{Pass: p, listing: l, module: m, fitted: map[fitting]*node{}}
}

func (p *Pass) statedSpace(pointer *node, openCL bool) llvm.AddrSpace {
	stated := pointer.get(spaceField)
	switch {
	case p.nvptx:
		for _, space := range []nvptx.AddrSpace{nvptx.Global, nvptx.Shared, nvptx.Constant, nvptx.Private} {
			if stated == p.spaceField(llvm.AddrSpace(space)) {
				return llvm.AddrSpace(space)
			}
		}
	case pointer.get("size") != "32":
		if openCL && stated == "" {
			return llvm.AddrSpace(amdgpu.Global)
		}
	// clang 14 numbered private memory 1 and shared memory 2.
	case stated == "1" || stated == p.spaceField(llvm.AddrSpace(amdgpu.Private)):
		return llvm.AddrSpace(amdgpu.Private)
	default:
		return target.Shared
	}
	return target.Generic
}

func (p *Pass) spaceField(space llvm.AddrSpace) string {
	number := p.number(space)
	if !p.nvptx && amdgpu.AddrSpace(space) == amdgpu.Constant {
		number = constantMark
	}
	if number == 0 {
		return ""
	}
	return strconv.FormatUint(number, 10)
}

func (t *pointerTypes) fitVariable(variable *node, storage llvm.Type) {
	if described := t.follow(variable, "type"); described.kind != "" {
		variable.set("type", t.fit(described, storage).ref)
	}
}

// fit gives a type whose pointers are those of the storage. Front ends share
// nodes between pointers of different spaces, so it changes copies.
func (t *pointerTypes) fit(described *node, storage llvm.Type) *node {
	for storage.Kind() == llvm.ArrayKind {
		storage = storage.Element()
	}
	key := fitting{described, storage}
	if kind := storage.Kind(); kind != llvm.PointerKind && kind != llvm.StructKind {
		return described
	} else if known := t.fitted[key]; known != nil {
		return known
	}
	t.fitted[key] = described
	switch described.get("tag") {
	case "DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type", "DW_TAG_atomic_type", "DW_TAG_array_type":
		// The storage of a Fortran array is its descriptor.
		if base := t.follow(described, "baseType"); described.get("dataLocation") == "" && t.fit(base, storage) != base {
			t.fitted[key] = t.variant(described, "baseType", t.fit(base, storage).ref)
		}
	case "DW_TAG_structure_type", "DW_TAG_class_type":
		if storage.Kind() == llvm.StructKind {
			t.fitMembers(described, storage)
		}
	default:
		if isPointer(described) && storage.Kind() == llvm.PointerKind && described.get(spaceField) != t.spaceField(storage.Space()) {
			t.fitted[key] = t.variant(described, spaceField, t.spaceField(storage.Space()))
		}
	}
	return t.fitted[key]
}

// fitMembers changes the members themselves, which belong to one structure.
func (t *pointerTypes) fitMembers(structure *node, storage llvm.Type) {
	fields := map[uint64]llvm.Type{}
	for i := range storage.Fields() {
		fields[8*t.module.OffsetOf(storage, i)] = storage.Field(i)
	}
	for _, element := range t.follow(structure, "elements").fields {
		member := t.node(element)
		offset, _ := strconv.ParseUint(member.get("offset"), 10, 64)
		base := t.follow(member, "baseType")
		if field := fields[offset]; field != 0 && member.get("tag") == "DW_TAG_member" && base.kind != "" &&
			member.get("size") == strconv.FormatUint(8*t.module.SizeOf(field), 10) {
			member.set("baseType", t.fit(base, field).ref)
		}
	}
}
