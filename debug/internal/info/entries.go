package info

import (
	"cmp"
	"debug/dwarf"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/offcc/offcc/debug/expr"
)

// An entry is a debugging information entry in its tree.
type entry struct {
	*dwarf.Entry
	unit     *unit
	parent   *entry
	children []*entry
}

// A unit is a compilation unit.
type unit struct {
	*reader
	root    *entry
	start   uint64
	version int
	format  expr.Format
	files   map[uint32]string
	fortran bool
}

type reader struct {
	*Image
	data     *dwarf.Data
	sections map[string][]byte
	entries  map[dwarf.Offset]*entry
	types    map[*entry]*Type
}

// readDWARF takes the files of PTX, whose line table is already read, or else nil.
func (m *Image) readDWARF(sections map[string][]byte, files map[uint32]string) error {
	if len(sections[".debug_info"]) == 0 {
		return nil
	}
	r := &reader{Image: m, sections: sections, entries: map[dwarf.Offset]*entry{}, types: map[*entry]*Type{}}
	units, err := r.readUnits(files)
	for _, u := range units {
		if err == nil {
			err = r.collect(u.root)
		}
	}
	if err != nil {
		return fmt.Errorf("damaged debug information: %w", err)
	}
	names := map[string]bool{}
	for _, f := range m.Functions {
		f.Walk(func(s *Scope) { names[s.Name], names[s.linkageName] = true, true })
	}
	for _, f := range m.Functions {
		f.Walk(func(s *Scope) {
			s.Wrapper = s.IsFunction && (names[s.Name+"_debug__"] || s.linkageName == "" && names["__clang_ocl_kern_imp_"+s.Name])
		})
	}
	return nil
}

func (r *reader) readUnits(files map[uint32]string) (units []*unit, err error) {
	s := r.sections
	if r.data, err = dwarf.New(s[".debug_abbrev"], nil, nil, s[".debug_info"], s[".debug_line"], nil, s[".debug_ranges"], s[".debug_str"]); err != nil {
		return nil, err
	}
	for _, name := range []string{".debug_addr", ".debug_line_str", ".debug_str_offsets", ".debug_rnglists"} {
		if err := r.data.AddSection(name, s[name]); err != nil {
			return nil, err
		}
	}
	var open []*entry
	for entries := r.data.Reader(); ; {
		raw, err := entries.Next()
		switch {
		case raw == nil || err != nil:
			return units, err
		case raw.Tag == 0:
			open = open[:max(len(open)-1, 0)]
			continue
		case len(open) >= MaxNesting:
			return nil, fmt.Errorf("entries nest more than %d deep", MaxNesting)
		}
		e := &entry{Entry: raw}
		if r.entries[raw.Offset] = e; len(open) > 0 {
			e.parent = open[len(open)-1]
			e.unit, e.parent.children = e.parent.unit, append(e.parent.children, e)
		} else if e.unit, err = r.newUnit(e, entries.AddressSize(), files); err != nil {
			return nil, err
		} else {
			units = append(units, e.unit)
		}
		if raw.Children {
			open = append(open, e)
		}
	}
}

func (r *reader) newUnit(root *entry, addressSize int, files map[uint32]string) (u *unit, err error) {
	u = &unit{reader: r, root: root, format: expr.Format{AddressSize: addressSize}, files: files}
	info := r.sections[".debug_info"]
	for next := uint64(0); next <= uint64(root.Offset); next += 4 + uint64(le.Uint32(info[next:])) {
		if le.Uint32(info[next:]) == math.MaxUint32 {
			return nil, errors.New("64-bit DWARF is not supported")
		}
		u.start, u.version = next, int(le.Uint16(info[next+4:]))
	}
	// The DW_LANG numbers of Fortran 77 to 2018.
	language, _ := root.Val(dwarf.AttrLanguage).(int64)
	u.fortran = slices.Contains([]int64{0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d}, language)
	// PTX has directives in place of a line table.
	if files == nil {
		u.files, err = r.readLines(r.data, root.Entry)
	}
	return u, err
}

// address reads the unit's table in .debug_addr.
func (u *unit) address(index uint64) (uint64, error) {
	base, _ := u.root.number(dwarf.AttrAddrBase)
	table := u.sections[".debug_addr"]
	if base > uint64(len(table)) || index >= (uint64(len(table))-base)/8 {
		return 0, fmt.Errorf("the table of addresses has no entry %d", index)
	}
	return le.Uint64(table[base+8*index:]), nil
}

func (u *unit) baseType(offset uint64) (expr.BaseType, error) {
	e := u.entries[dwarf.Offset(u.start+offset)]
	if e == nil || e.Tag != dwarf.TagBaseType {
		return expr.BaseType{}, fmt.Errorf("no base type is at offset %#x", offset)
	}
	size, _ := e.number(dwarf.AttrByteSize)
	t := expr.BaseType{Encoding: expr.Unsigned, Size: int(size)}
	switch kindOfBase(e) {
	case Signed:
		t.Encoding = expr.Signed
	case Float:
		t.Encoding = expr.Float
	}
	return t, nil
}

// origin is the entry that this one completes, or nil.
func (e *entry) origin() *entry {
	for _, attr := range []dwarf.Attr{dwarf.AttrAbstractOrigin, dwarf.AttrSpecification} {
		if offset, ok := e.Val(attr).(dwarf.Offset); ok {
			return e.unit.entries[offset]
		}
	}
	return nil
}

// holder finds the entry, this or an origin, that has an attribute. It is this one if none does.
func (e *entry) holder(attr dwarf.Attr) *entry {
	const longestChain = 8
	for found, steps := e, 0; found != nil && steps < longestChain; found, steps = found.origin(), steps+1 {
		if found.Val(attr) != nil {
			return found
		}
	}
	return e
}

func (e *entry) name() string {
	name, _ := e.holder(dwarf.AttrName).Val(dwarf.AttrName).(string)
	return name
}

func (e *entry) number(attr dwarf.Attr) (uint64, bool) {
	switch n := e.holder(attr).Val(attr).(type) {
	case int64:
		return uint64(n), true
	case uint64:
		return n, true
	}
	return 0, false
}

func (e *entry) flag(attr dwarf.Attr) bool { return e.holder(attr).Val(attr) == true }

func (e *entry) position(fileAttr, lineAttr dwarf.Attr) (string, int) {
	line, _ := e.number(lineAttr)
	if file, ok := e.number(fileAttr); ok {
		return e.holder(fileAttr).unit.files[uint32(file)], int(line)
	}
	return "", int(line)
}

// qualifiedName puts the namespaces, classes and modules of an entry's declaration before its name.
func (e *entry) qualifiedName() string {
	names := []string{e.name()}
	enclosing := []dwarf.Tag{dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType, dwarf.TagUnionType, dwarf.TagModule}
	for p := e.holder(dwarf.AttrName).parent; p != nil && slices.Contains(enclosing, p.Tag) && names[0] != ""; p = p.parent {
		if p.name() != "" {
			names = slices.Insert(names, 0, p.name())
		}
	}
	return strings.Join(names, "::")
}

// collect finds the functions and the globals under an entry that has no code.
func (r *reader) collect(parent *entry) error {
	for _, e := range parent.children {
		var err error
		switch {
		case e.Tag == dwarf.TagPointerType || e.Tag == dwarf.TagReferenceType || e.Tag == dwarf.TagRvalueReferenceType:
			r.Pointers = append(r.Pointers, r.typeOf(e, 0))
		case e.Tag == dwarf.TagVariable && e.Val(dwarf.AttrDeclaration) == nil:
			v := r.variable(e, nil)
			// The locals of a function that is only on the host are of no interest.
			if v.Name = e.qualifiedName(); parent.Tag != dwarf.TagSubprogram || len(v.Locations) > 0 {
				r.Globals = append(r.Globals, v)
			}
		case e.Tag == dwarf.TagSubprogram && (e.Val(dwarf.AttrLowpc) != nil || e.Val(dwarf.AttrRanges) != nil):
			var function *Scope
			if function, err = r.scope(e, nil); err == nil && len(function.Spans) > 0 {
				r.Functions = append(r.Functions, function)
			}
		case e.Val(dwarf.AttrInline) == nil:
			err = r.collect(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) scope(e *entry, parent *Scope) (s *Scope, err error) {
	s = &Scope{Parent: parent, IsFunction: e.Tag != dwarf.TagLexDwarfBlock, Fortran: e.unit.fortran}
	ranges, err := r.data.Ranges(e.Entry)
	if err != nil {
		return nil, err
	}
	for _, span := range ranges {
		s.Spans = append(s.Spans, Span{Low: span[0], High: span[1]})
	}
	if s.IsFunction {
		// DWARF 2 has no standard attribute for it.
		const attrMIPSLinkageName = 0x2007
		for _, attr := range []dwarf.Attr{dwarf.AttrLinkageName, attrMIPSLinkageName} {
			if name, ok := e.holder(attr).Val(attr).(string); ok {
				s.linkageName = name
			}
		}
		s.Name = cmp.Or(e.qualifiedName(), s.linkageName)
		s.File, s.Line = e.position(dwarf.AttrDeclFile, dwarf.AttrDeclLine)
		s.CallFile, s.CallLine = e.position(dwarf.AttrCallFile, dwarf.AttrCallLine)
		if base, ok := e.Val(dwarf.AttrFrameBase).([]byte); ok {
			if s.FrameBase, err = expr.Decode(base, e.unit.format); err != nil {
				return nil, fmt.Errorf("the frame base of %q: %w", s.Name, err)
			}
		}
	}
	return s, r.fill(s, e)
}

func (r *reader) fill(s *Scope, e *entry) error {
	completed := map[*entry]bool{}
	for _, child := range e.children {
		switch completed[child.origin()] = true; child.Tag {
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			s.Variables = append(s.Variables, r.variable(child, s))
		case dwarf.TagCommonDwarfBlock:
			if err := r.fill(s, child); err != nil {
				return err
			}
		case dwarf.TagLexDwarfBlock, dwarf.TagInlinedSubroutine:
			inner, err := r.scope(child, s)
			if err != nil {
				return err
			}
			if len(inner.Spans) > 0 {
				s.Children = append(s.Children, inner)
			}
		default:
			// Local classes have methods.
			if err := r.collect(&entry{Entry: e.Entry, children: []*entry{child}}); err != nil {
				return err
			}
		}
	}
	// Static variables, and those optimised away, are only in the abstract instance.
	if offset, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok && r.entries[offset] != nil {
		for _, child := range r.entries[offset].children {
			if !completed[child] && (child.Tag == dwarf.TagVariable || child.Tag == dwarf.TagFormalParameter) {
				s.Variables = append(s.Variables, r.variable(child, s))
			}
		}
		if s.IsFunction {
			r.adoptStatics(s, r.entries[offset])
		}
	}
	return nil
}

// adoptStatics gives an inlined call the variables with fixed storage whose
// blocks it lacks. LLVM omits a block when no variable has a location of its own.
func (r *reader) adoptStatics(function *Scope, abstract *entry) {
	for _, child := range abstract.children {
		if child.Tag == dwarf.TagLexDwarfBlock {
			r.adoptStatics(function, child)
		}
		if child.Tag != dwarf.TagVariable || child.Val(dwarf.AttrLocation) == nil {
			continue
		}
		v, present := r.variable(child, function), false
		function.Walk(func(s *Scope) {
			present = present || slices.ContainsFunc(s.Variables, func(other *Variable) bool { return other.Declaration == v.Declaration })
		})
		if !present {
			function.Variables = append(function.Variables, v)
		}
	}
}

func (r *reader) variable(e *entry, scope *Scope) *Variable {
	v := &Variable{Name: e.name(), Type: r.typeIn(e, 0), Parameter: e.Tag == dwarf.TagFormalParameter, Artificial: e.flag(dwarf.AttrArtificial),
		Scope: scope, Declaration: uint64(e.holder(dwarf.AttrName).Offset), unit: e.unit}
	v.File, v.Line = e.position(dwarf.AttrDeclFile, dwarf.AttrDeclLine)
	v.Class = r.Vendor.defaultSpace
	if class, stated := e.number(dwarf.AttrAddrClass); stated && class != r.Vendor.registerClass {
		v.Class = expr.Space(class)
	}
	switch constant := e.holder(dwarf.AttrConstValue).Val(dwarf.AttrConstValue).(type) {
	case int64:
		v.Constant = le.AppendUint64(le.AppendUint64(nil, uint64(constant)), uint64(constant>>63))
	case []byte:
		v.Constant = constant
	}
	v.Locations, v.Damage = e.locations()
	return v
}

func (e *entry) locations() ([]expr.Range, error) {
	u, field := e.unit, e.AttrField(dwarf.AttrLocation)
	if field == nil {
		return nil, nil
	}
	if encoded, single := field.Val.([]byte); single {
		location, err := expr.Decode(encoded, u.format)
		if len(location) == 0 {
			return nil, err
		}
		return []expr.Range{{High: math.MaxUint64, Expression: location}}, nil
	}
	section := u.sections[".debug_loclists"]
	if u.version < 5 {
		section = u.sections[".debug_loc"]
	}
	offset, _ := e.number(dwarf.AttrLocation)
	if size := uint64(len(section)); field.Class == dwarf.ClassLocList {
		table, _ := u.root.number(dwarf.AttrLoclistsBase)
		if table > size || offset >= (size-table)/4 {
			return nil, fmt.Errorf("there is no location list %d", offset)
		}
		offset = table + uint64(le.Uint32(section[table+4*offset:]))
	}
	list, err := expr.DecodeList(section[min(offset, uint64(len(section))):], u.version, u.format)
	if err != nil {
		return nil, err
	}
	base, _ := u.root.number(dwarf.AttrLowpc)
	return list.Ranges(base, u.address)
}
