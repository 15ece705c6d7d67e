// Package renumber gives AMDGPU debug information today's address-space numbers.
//
// Clang 14 wrote 1 for private and 2 for shared memory, which now mean generic and
// region. No number is taken at its word: each is derived from the storage that it
// describes, so a second run changes nothing. The package has no state.
package renumber

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/internal/ir/irtext"
)

// Applies says whether IR, old or new, is for AMDGPU and has debug information.
func Applies(text string) bool {
	return strings.Contains(text, `target triple = "amdgcn`) && strings.Contains(text, "!llvm.dbg.cu")
}

// A storage is the memory at an address. Its type is nil if it is not known.
type storage struct {
	space amdgpu.AddrSpace
	typ   *irtext.Type
}

type module struct {
	*irtext.Listing
	// types has the bodies of named types, with typed pointers if the original had them.
	types    map[string]*irtext.Type
	original *typedPointers
	// values has the storage that globals, and the current function's values, point to.
	values map[string]storage
	// aliases has the values that are casts of others, or offsets from them.
	aliases   map[string]string
	variables []variable
	// sawOld and sawNew record evidence of the two numberings.
	sawOld, sawNew bool
}

// A variable is debug information with the type that IR gives its value.
type variable struct {
	*irtext.Node
	typ *irtext.Type
}

// Text renumbers what LLVM has printed of original. The original only tells what
// its typed pointers point to, which LLVM forgets as it reads them.
func Text(printed, original string) (string, error) {
	l, err := irtext.NewListing(printed)
	if err != nil {
		return "", err
	}
	m := &module{Listing: l, types: map[string]*irtext.Type{}, values: map[string]storage{}}
	m.original = readTypedPointers(original, len(slices.DeleteFunc(l.Records(), func(r *irtext.Record) bool { return !wasPlainCall(r) })))
	maps.Copy(m.types, m.original.types)
	for _, line := range l.Types {
		name, body := typeDefinition(irtext.NewScanner(line))
		m.types[name] = cmp.Or(m.original.types[name], body)
	}
	m.globals()
	for _, f := range l.Functions {
		m.function(f)
	}
	m.renumberPointers()
	return l.String(), nil
}

// wasPlainCall says whether a record comes from llvm.dbg.declare or llvm.dbg.value.
func wasPlainCall(r *irtext.Record) bool {
	return r.Kind == irtext.DbgDeclare || r.Kind == irtext.DbgValue
}

// mark makes an expression that names an address space name the given one.
func (m *module) mark(e irtext.Expression, space amdgpu.AddrSpace) irtext.Expression {
	at, was := e.FindSpace()
	number := uint64(space.DWARF())
	if at < 0 || number == 0 {
		return e.WithoutSpaces()
	}
	m.sawOld = m.sawOld || was == oldPrivate && space == amdgpu.Private || was == oldShared && space == amdgpu.Shared
	m.sawNew = m.sawNew || was == number && space.PointerBits() == 32
	copy(e.Ops[at:], irtext.InSpace(number))
	return e
}

func (m *module) globals() {
	places := map[*irtext.Node]storage{}
	for _, g := range m.Globals {
		name, place := globalDefinition(irtext.NewScanner(g.Declaration))
		place.typ = cmp.Or(m.original.globals[name], place.typ)
		m.values[name] = place
		for _, attached := range g.Attached("dbg") {
			places[attached] = place
		}
	}
	for n := range m.Nodes("DIGlobalVariableExpression") {
		e, ok := irtext.ParseExpression(n.Get("expr"))
		if place, stored := places[n]; stored && ok {
			if e.WithoutSpaces().IsEmpty() {
				m.variables = append(m.variables, variable{n.Follow("var"), place.typ})
			}
			n.Set("expr", m.mark(e, place.space).String())
		} else if ok {
			n.Set("expr", e.WithoutSpaces().String())
		}
	}
}

func (m *module) function(f *irtext.Definition) {
	m.aliases = map[string]string{}
	var allocas []string
	for _, line := range f.Body {
		s := irtext.NewScanner(line)
		if name := s.Next().Text; name == "ret" {
			m.variables = append(m.variables, variable{f.Subprogram(), s.Type()})
		} else if s.Accept("=") && m.instruction(name, s) {
			allocas = append(allocas, name)
		}
	}
	for _, r := range f.Records {
		if r.Kind != irtext.DbgLabel {
			m.record(r)
		}
	}
	for _, name := range allocas {
		delete(m.values, name)
	}
}

// instruction notes where a result points, and says whether it is an alloca.
func (m *module) instruction(name string, s *irtext.Scanner) bool {
	switch s.Next().Text {
	case "alloca":
		place := storage{typ: s.Type()}
		for !s.Done() && !s.Is("addrspace") {
			s.Next()
		}
		place.space = amdgpu.AddrSpace(s.AddressSpace())
		m.values[name] = place
		return true
	case "addrspacecast", "bitcast":
		s.Type()
		m.aliases[name] = baseName(s)
	case "getelementptr":
		for s.Is("inbounds", "nuw", "nusw") {
			s.Next()
		}
		s.Type()
		s.Expect(",")
		s.Type()
		m.aliases[name] = baseName(s)
	}
	return false
}

// baseName gives a value's name, or the global that a constant expression starts from.
func baseName(s *irtext.Scanner) string {
	if s.Is("addrspacecast", "getelementptr") {
		for !s.Done() && s.Token.Kind != irtext.Global {
			s.Next()
		}
	}
	return s.Token.Text
}

// storageAt gives what an operand, with its type, points to.
func (m *module) storageAt(operand irtext.Operand) storage {
	s := irtext.NewScanner(string(operand))
	place := storage{space: amdgpu.AddrSpace(s.Type().Count)}
	direct := s.Token.Kind != irtext.Word
	name := baseName(s)
	// Only unreachable code can have a cycle of aliases.
	for steps := len(m.aliases); m.aliases[name] != "" && steps > 0; steps-- {
		name, direct = m.aliases[name], false
	}
	if found, ok := m.values[name]; ok {
		// Behind a cast or an offset the variable may be only a part of the storage.
		if place.space = found.space; direct {
			place.typ = found.typ
		}
	}
	return place
}

// record renumbers a debug record's expression, and notes the type of its variable.
func (m *module) record(r *irtext.Record) {
	var written, typ *irtext.Type
	if wasPlainCall(r) {
		written = m.original.nextOperand()
	}
	plain, operandType := r.Expression.WithoutSpaces(), irtext.NewScanner(string(r.Operand)).Type()
	switch {
	case r.Kind == irtext.DbgDeclare:
		place := m.storageAt(r.Operand)
		if r.Expression, typ = m.mark(r.Expression, place.space), place.typ; written != nil {
			typ = written.Elem
		}
	case operandType.Kind == irtext.Pointer && slices.ContainsFunc(plain.Ops, irtext.Op.Loads):
		r.Expression = m.mark(r.Expression, m.storageAt(r.Operand).space)
	default:
		// The optimiser has moved the variable out of memory, and left the expression.
		r.Expression, typ = plain, cmp.Or(written, operandType)
	}
	if plain.IsEmpty() {
		m.variables = append(m.variables, variable{r.Variable, typ})
	}
}

func typeDefinition(s *irtext.Scanner) (name string, body *irtext.Type) {
	name = s.Next().Text
	s.Expect("=")
	s.Expect("type")
	return name, s.Type()
}

func globalDefinition(s *irtext.Scanner) (name string, place storage) {
	name = s.Next().Text
	for !s.Done() && !s.Accept("global") && !s.Accept("constant") {
		if s.Is("addrspace") {
			place.space = amdgpu.AddrSpace(s.AddressSpace())
		} else {
			s.Next()
		}
	}
	place.typ = s.Type()
	return name, place
}

// typedPointers has types as an old file wrote them.
type typedPointers struct {
	types, globals map[string]*irtext.Type
	// operands has the type of the location in each llvm.dbg.declare and llvm.dbg.value.
	operands []*irtext.Type
}

// readTypedPointers takes what it can from lines laid out as LLVM printed them.
// The calls are matched with the debug records by order, if they are as many.
func readTypedPointers(text string, records int) *typedPointers {
	t := &typedPointers{types: map[string]*irtext.Type{}, globals: map[string]*irtext.Type{}}
	for line := range strings.Lines(text) {
		s := irtext.NewScanner(line)
		switch {
		case strings.HasPrefix(line, "%"):
			if name, body := typeDefinition(s); s.Err == nil {
				t.types[name] = body
			}
		case strings.HasPrefix(line, "@"):
			if name, place := globalDefinition(s); s.Err == nil {
				t.globals[name] = place.typ
			}
		case s.Accept("call") || s.Accept("tail") && s.Accept("call"):
			if callee := s.Peek().Text; callee == "@llvm.dbg.declare" || callee == "@llvm.dbg.value" {
				s.Expect("void")
				s.Next()
				s.Expect("(")
				s.Expect("metadata")
				typ := s.Type()
				if s.Err != nil || typ.Elem == nil {
					typ = nil
				}
				t.operands = append(t.operands, typ)
			}
		}
	}
	if len(t.operands) != records {
		t.operands = nil
	}
	return t
}

func (t *typedPointers) nextOperand() *irtext.Type {
	if len(t.operands) == 0 {
		return nil
	}
	next := t.operands[0]
	t.operands = t.operands[1:]
	return next
}
