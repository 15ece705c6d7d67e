package debuginfo

import (
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// SpaceField is the field of a pointer type that holds its address space.
const SpaceField = "dwarfAddressSpace"

// Pointers gives each pointer type the address space of the pointer that is stored.
// It follows Declarations.
func Pointers(v Vendor) pass.Pass {
	return pass.Pass{Name: "debug-pointers", When: Present, Run: func(u *pass.Unit) error {
		return Edit(u, func(l *irtext.Listing) {
			restoreReferences(l)
			unknown := settleStatedSpaces(v, l)
			f := fitter{v, u.Module, map[fitting]*irtext.Node{}}
			f.fitVariables(l)
			// Reading these in a guessed space would show the wrong memory, so they become numbers.
			for _, pointer := range unknown {
				size := pointer.Get("size")
				pointer.Become("DIBasicType", `name: "address"`, "encoding: DW_ATE_unsigned")
				pointer.Set("size", size)
			}
		})
	}}
}

// restoreReferences makes a region's shared variables read as they do in the
// source. Under -g, clang puts a region's code in NAME_debug__, called by NAME.
// For a GPU it describes the references that NAME passes on as pointers.
func restoreReferences(l *irtext.Listing) {
	type parameter struct{ function, name string }
	parameterOf := func(variable *irtext.Node) parameter {
		return parameter{irtext.Unquote(variable.Follow("scope").Get("name")), variable.Get("name")}
	}
	references := map[parameter]*irtext.Node{}
	for variable := range l.Nodes("DILocalVariable") {
		if variable.Get("arg") != "" && variable.Follow("type").Get("tag") == "DW_TAG_reference_type" {
			p := parameterOf(variable)
			references[parameter{p.function + "_debug__", p.name}] = variable.Follow("type")
		}
	}
	for variable := range l.Nodes("DILocalVariable") {
		if reference := references[parameterOf(variable)]; reference != nil && variable.Get("arg") != "" && plainType(variable).IsPointer() {
			variable.Point("type", reference)
		}
	}
}

// plainType gives a variable's type without its typedefs and qualifiers.
func plainType(variable *irtext.Node) *irtext.Node {
	t := variable.Follow("type")
	// The verifier allows a cycle of typedefs.
	for seen := map[*irtext.Node]bool{}; t.Kind() == "DIDerivedType" && !t.IsPointer() && !seen[t]; t = t.Follow("baseType") {
		seen[t] = true
	}
	return t
}

// settleStatedSpaces gives every pointer type a number that suits the target,
// which is all that can be done where no storage tells. It returns the types
// that don't tell either.
func settleStatedSpaces(v Vendor, l *irtext.Listing) (unknown []*irtext.Node) {
	// Only in OpenCL does a pointer with no number mean global memory. A generic
	// pointer is right for that too, so mixed programs lose nothing.
	openCL := true
	for unit := range l.Nodes("DICompileUnit") {
		openCL = openCL && strings.Contains(unit.Get("language"), "OpenCL")
	}
	for t := range l.Nodes("DIDerivedType") {
		if !t.IsPointer() {
			continue
		}
		if space, known := v.StatedSpace(t, openCL); known {
			t.Set(SpaceField, spaceField(v, space))
		} else {
			t.Set(SpaceField, unknownSpace)
			unknown = append(unknown, t)
		}
	}
	return unknown
}

// unknownSpace differs from every vendor's numbers, so that fit always copies a type that has it.
const unknownSpace = "unknown"

func spaceField(v Vendor, space llvm.AddrSpace) string {
	if class := v.PointerClass(space); class != 0 {
		return strconv.FormatUint(class, 10)
	}
	return ""
}

// A fitter matches the types of debug information with the IR types of their storage.
type fitter struct {
	vendor Vendor
	module llvm.Module
	fitted map[fitting]*irtext.Node
}

type fitting struct {
	described *irtext.Node
	storage   llvm.Type
}

func (f fitter) fitVariables(l *irtext.Listing) {
	listed := l.Records()
	for i, r := range records(f.module) {
		if declared := r.Declared(); declared != 0 && declared.Opcode() == llvm.Alloca && listed[i].Expression.IsEmpty() {
			f.fitField(listed[i].Variable, "type", declared.AllocatedType())
		}
	}
	for i, global := range f.module.Globals() {
		for _, attached := range l.Globals[i].Attached("dbg") {
			if e, ok := irtext.ParseExpression(attached.Get("expr")); ok && e.IsEmpty() {
				f.fitField(attached.Follow("var"), "type", global.ValueType())
			}
		}
	}
}

func (f fitter) fitField(n *irtext.Node, key string, storage llvm.Type) {
	n.Point(key, f.fit(n.Follow(key), storage))
}

// fit gives a type whose pointers are those of the storage. Front ends share
// nodes between pointers of different spaces, so it changes copies.
func (f fitter) fit(described *irtext.Node, storage llvm.Type) *irtext.Node {
	for storage.Kind() == llvm.ArrayKind {
		storage = storage.Element()
	}
	key := fitting{described, storage}
	if kind := storage.Kind(); described == nil || kind != llvm.PointerKind && kind != llvm.StructKind {
		return described
	} else if known := f.fitted[key]; known != nil {
		return known
	}
	f.fitted[key] = described
	vary := func(field, value string) {
		if described.Get(field) != value {
			f.fitted[key] = described.Clone()
			f.fitted[key].Set(field, value)
		}
	}
	switch described.Get("tag") {
	case "DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type", "DW_TAG_atomic_type", "DW_TAG_array_type":
		// The storage of a Fortran array is its descriptor.
		if base := described.Follow("baseType"); base != nil && described.Get("dataLocation") == "" {
			vary("baseType", string(f.fit(base, storage).Ref()))
		}
	case "DW_TAG_structure_type", "DW_TAG_class_type":
		if storage.Kind() == llvm.StructKind {
			f.fitMembers(described, storage)
		}
	default:
		if described.IsPointer() && storage.Kind() == llvm.PointerKind {
			vary(SpaceField, spaceField(f.vendor, storage.Space()))
		}
	}
	return f.fitted[key]
}

// fitMembers changes the members themselves, which belong to one structure.
func (f fitter) fitMembers(structure *irtext.Node, storage llvm.Type) {
	fields := map[uint64]llvm.Type{}
	for i := range storage.Fields() {
		fields[8*f.module.OffsetOf(storage, i)] = storage.Field(i)
	}
	for _, member := range structure.Follow("elements").Elements() {
		offset, isConstant := member.Number("offset")
		size, _ := member.Number("size")
		if field := fields[offset]; isConstant && field != 0 && member.Get("tag") == "DW_TAG_member" && size == 8*f.module.SizeOf(field) {
			f.fitField(member, "baseType", field)
		}
	}
}
