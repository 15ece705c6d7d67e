// Package renumber gives AMDGPU debug information today's address-space numbers.
//
// Clang 14 wrote 1 for private and 2 for shared memory, which now mean generic and
// region. No number is taken at its word: each is derived from the storage that it
// describes, so a second run changes nothing. The package rewrites LLVM's own
// printed form, which has one statement to a line. It has no state.
package renumber

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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
	lines []string
	// types has the bodies of named types, with typed pointers if the original had them.
	types    map[string]*irtext.Type
	original *typedPointers
	metadata metadata
	// values has the storage that globals, and the current function's values, point to.
	values map[string]storage
	// aliases has the values that are casts of others, or offsets from them.
	aliases map[string]string
	// described has the globals' expressions that have been given a storage.
	described map[*node]bool
	variables []variable
	// marker matches the operations that name an address space.
	marker *regexp.Regexp
	// sawOld and sawNew record evidence of the two numberings.
	sawOld, sawNew bool
}

// A variable is debug information with the type that IR gives its value.
type variable struct {
	*node
	typ *irtext.Type
}

// Text renumbers what LLVM has printed of original. The original only tells what
// its typed pointers point to, which LLVM forgets as it reads them.
func Text(printed, original string) string {
	m := &module{lines: strings.Split(printed, "\n"), types: map[string]*irtext.Type{}, values: map[string]storage{}, described: map[*node]bool{},
		marker: regexp.MustCompile(`DW_OP_constu, (\d+), DW_OP_swap, DW_OP_xderef\b(, )?`)}
	m.metadata.read(m.lines)
	m.original = readTypedPointers(original, strings.Count(printed, "\n    #dbg_declare(")+strings.Count(printed, "\n    #dbg_value("))
	maps.Copy(m.types, m.original.types)
	for i := 0; i < len(m.lines); i++ {
		switch line := m.lines[i]; {
		case strings.HasPrefix(line, "%"):
			s := irtext.NewScanner(line)
			name, body := typeDefinition(s)
			m.types[name] = cmp.Or(m.original.types[name], body)
		case strings.HasPrefix(line, "@"):
			m.global(line)
		case strings.HasPrefix(line, "define "):
			i = m.function(i)
		}
	}
	for _, n := range m.metadata.nodes {
		if n.kind == "DIGlobalVariableExpression" && !m.described[n] {
			n.set("expr", m.unmark(n.get("expr")))
		}
	}
	m.renumberPointers()
	return m.metadata.write(m.lines)
}

// mark makes an expression that names an address space name the given one.
func (m *module) mark(expression string, space amdgpu.AddrSpace) string {
	match := m.marker.FindStringSubmatchIndex(expression)
	if match == nil || space.DWARF() == 0 {
		return m.unmark(expression)
	}
	was, number := expression[match[2]:match[3]], fmt.Sprint(space.DWARF())
	m.sawOld = m.sawOld || was == oldPrivate && space == amdgpu.Private || was == oldShared && space == amdgpu.Shared
	m.sawNew = m.sawNew || was == number && space.PointerBits() == 32
	return expression[:match[2]] + number + expression[match[3]:]
}

func (m *module) unmark(expression string) string {
	return strings.Replace(m.marker.ReplaceAllString(expression, ""), ", )", ")", 1)
}

const emptyExpression = "!DIExpression()"

func (m *module) global(line string) {
	s := irtext.NewScanner(line)
	name, place := globalDefinition(s)
	place.typ = cmp.Or(m.original.globals[name], place.typ)
	m.values[name] = place
	for _, n := range m.attachments(s) {
		m.described[n] = true
		n.set("expr", m.mark(n.get("expr"), place.space))
		if m.unmark(n.get("expr")) == emptyExpression {
			m.variables = append(m.variables, variable{m.metadata.find(n.get("var")), place.typ})
		}
	}
}

// attachments gives the nodes after each !dbg in the rest of a line.
func (m *module) attachments(s *irtext.Scanner) []*node {
	var nodes []*node
	for !s.Done() {
		if s.Next().Text == "!" && s.Accept("dbg") && s.Accept("!") {
			if n := m.metadata.find("!" + s.Next().Text); n != nil {
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

// function returns the number of the function's last line.
func (m *module) function(first int) int {
	m.aliases = map[string]string{}
	var slots []string
	last := first
	for ; last < len(m.lines)-1 && m.lines[last] != "}"; last++ {
		s := irtext.NewScanner(m.lines[last])
		if name := s.Next().Text; name == "ret" {
			for _, subprogram := range m.attachments(irtext.NewScanner(m.lines[first])) {
				m.variables = append(m.variables, variable{subprogram, s.Type()})
			}
		} else if s.Accept("=") && m.instruction(name, s) {
			slots = append(slots, name)
		}
	}
	for i := first; i < last; i++ {
		if strings.HasPrefix(m.lines[i], "    #dbg_") {
			m.lines[i] = m.record(m.lines[i])
		}
	}
	for _, name := range slots {
		delete(m.values, name)
	}
	return last
}

// instruction notes where a result points, and says whether it is a stack slot.
func (m *module) instruction(name string, s *irtext.Scanner) bool {
	switch s.Next().Text {
	case "alloca":
		slot := storage{typ: s.Type()}
		for !s.Done() && !s.Is("addrspace") {
			s.Next()
		}
		slot.space = amdgpu.AddrSpace(s.AddressSpace())
		m.values[name] = slot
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
func (m *module) storageAt(operand string) storage {
	s := irtext.NewScanner(operand)
	place := storage{space: amdgpu.AddrSpace(s.Type().Count)}
	direct := s.Token.Kind != irtext.Word
	name := baseName(s)
	for steps := 0; m.aliases[name] != "" && steps < irtext.MaxDepth; steps++ {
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

// record renumbers a debug record, whose operands start with a location, a variable and an expression.
func (m *module) record(line string) string {
	kind, rest, _ := strings.Cut(line, "(")
	operands := splitList(strings.TrimSuffix(rest, ")"))
	if len(operands) < 4 {
		return line
	}
	var written *irtext.Type
	if !strings.HasSuffix(kind, "_assign") {
		written = m.original.nextOperand()
	}
	var typ *irtext.Type
	plain, operandType := m.unmark(operands[2]), irtext.NewScanner(operands[0]).Type()
	switch {
	case strings.HasSuffix(kind, "_declare"):
		place := m.storageAt(operands[0])
		if operands[2], typ = m.mark(operands[2], place.space), place.typ; written != nil {
			typ = written.Elem
		}
	case operandType.Kind == irtext.Pointer && strings.Contains(plain, "DW_OP_deref"):
		operands[2] = m.mark(operands[2], m.storageAt(operands[0]).space)
	default:
		// The optimiser has moved the variable out of memory, and left the expression.
		operands[2], typ = plain, cmp.Or(written, operandType)
	}
	if plain == emptyExpression {
		m.variables = append(m.variables, variable{m.metadata.find(operands[1]), typ})
	}
	return kind + "(" + strings.Join(operands, ", ") + ")"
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
