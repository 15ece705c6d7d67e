package irtext

import (
	"slices"
	"strconv"
	"strings"
)

const recordPrefix = "    #dbg_"

// A RecordKind is what follows #dbg_ in a debug record.
type RecordKind string

// The kinds of debug records.
const (
	DbgDeclare      RecordKind = "declare"
	DbgDeclareValue RecordKind = "declare_value"
	DbgValue        RecordKind = "value"
	DbgAssign       RecordKind = "assign"
	DbgLabel        RecordKind = "label"
)

// A Record is a line such as `#dbg_declare(ptr %x, !12, !DIExpression(), !13)`.
type Record struct {
	Kind RecordKind
	// Variable is the DILabel of a DbgLabel, which has no operand or expression.
	Variable, Location *Node
	Operand            Operand
	Expression         Expression
	// Address and AddressExpression are the memory that a DbgAssign writes.
	Address           Operand
	AddressExpression Expression
	// Deleted leaves the record out of the listing's text.
	Deleted bool

	assignID string
	function *Definition
}

func (l *Listing) readRecord(line string) (*Record, bool) {
	kind, list, _ := strings.Cut(line[len(recordPrefix):], "(")
	args := split(strings.TrimSuffix(list, ")"), ", ")
	r, ok := &Record{Kind: RecordKind(kind)}, true
	switch {
	case r.Kind == DbgLabel && len(args) == 2:
		r.Variable, r.Location = l.Node(Ref(args[0])), l.Node(Ref(args[1]))
		return r, r.Variable != nil && r.Location != nil
	case r.Kind == DbgAssign && len(args) == 7:
		r.assignID, r.Address = args[3], Operand(args[4])
		r.AddressExpression, ok = ParseExpression(args[5])
	case r.Kind != DbgDeclare && r.Kind != DbgDeclareValue && r.Kind != DbgValue || len(args) != 4:
		return nil, false
	}
	expression, isExpression := ParseExpression(args[2])
	r.Operand, r.Variable, r.Expression, r.Location = Operand(args[0]), l.Node(Ref(args[1])), expression, l.Node(Ref(args[len(args)-1]))
	return r, ok && isExpression && r.Variable != nil && r.Location != nil
}

func (r *Record) String() string {
	args := []string{string(r.Operand), string(r.Variable.Ref()), r.Expression.String()}
	switch r.Kind {
	case DbgLabel:
		args = args[1:2]
	case DbgAssign:
		args = append(args, r.assignID, string(r.Address), r.AddressExpression.String())
	}
	return recordPrefix + string(r.Kind) + "(" + strings.Join(append(args, string(r.Location.Ref())), ", ") + ")"
}

// DropLocation makes the record say that its part of the variable is nowhere from here on.
func (r *Record) DropLocation() {
	r.Kind, r.Operand, r.Expression.Ops = DbgValue, "i8 poison", nil
}

// RepeatInScope copies the record, as it is now, to each block that has an instruction in its variable's scope.
func (r *Record) RepeatInScope() {
	l, done := r.function.listing, false
	for i, line := range r.function.Body {
		// A label starts a block, and the further lines of an instruction are indented more or close a bracket.
		instruction, indented := strings.CutPrefix(line, "  ")
		done = done && indented
		if done || !indented || instruction[0] == ' ' || instruction[0] == ']' || strings.Contains(line, " = phi ") || strings.Contains(line, " = landingpad ") {
			continue
		}
		_, attached, _ := strings.Cut(line, ", !dbg ")
		ref, _, _ := strings.Cut(attached, ",")
		if at := r.function.lines[i]; r.covers(l.Node(Ref(ref))) {
			l.statements[at], done = verbatim(r.String()+"\n"+l.statements[at].String()), true
		}
	}
}

// covers says whether a location is in the scope of the record's variable.
func (r *Record) covers(location *Node) bool {
	scope := location.Follow("scope")
	for scope != nil && scope != r.Variable.Follow("scope") {
		scope = scope.Follow("scope")
	}
	return scope != nil && location.Follow("inlinedAt") == r.Location.Follow("inlinedAt")
}

// An Operand is a value with its type, such as `ptr %x`, or a DIArgList of them.
type Operand string

// IsUndefined says whether the operand stands for no value.
func (o Operand) IsUndefined() bool {
	return o == "!{}" || strings.HasSuffix(string(o), " poison") || strings.HasSuffix(string(o), " undef")
}

// Values lists the operands of a DIArgList, or else the operand itself.
func (o Operand) Values() []Operand {
	list, isList := strings.CutPrefix(string(o), "!DIArgList(")
	if !isList {
		return []Operand{o}
	}
	var values []Operand
	for _, value := range split(strings.TrimSuffix(list, ")"), ", ") {
		values = append(values, Operand(value))
	}
	return values
}

// AddressSpace is the space that the operand points into, if it is a pointer.
func (o Operand) AddressSpace() (space uint64, isPointer bool) {
	t := NewScanner(string(o)).Type()
	return t.Count, t.Kind == Pointer
}

// An Expression is a DIExpression.
type Expression struct {
	Ops []Op
	// Fragment is the final DW_OP_LLVM_fragment, or zero for the whole variable.
	Fragment Fragment
}

// A Fragment is a range of a variable's bits.
type Fragment struct{ Offset, Bits uint64 }

// An Op is an operation with its arguments, such as `DW_OP_plus_uconst, 8`.
type Op string

// Operations that have no arguments.
const (
	OpDeref      Op = "DW_OP_deref"
	OpStackValue Op = "DW_OP_stack_value"
	opSwap       Op = "DW_OP_swap"
	opXderef     Op = "DW_OP_xderef"
)

// NewOp spells an operation that has numbers for arguments.
func NewOp(name string, arguments ...uint64) Op {
	for _, n := range arguments {
		name += ", " + strconv.FormatUint(n, 10)
	}
	return Op(name)
}

// Arguments gives the operation's numbers, if it has that name and only numbers follow it.
func (op Op) Arguments(name string) (numbers []uint64, ok bool) {
	list, ok := strings.CutPrefix(string(op), name+", ")
	for text := range strings.SplitSeq(list, ", ") {
		n, err := strconv.ParseUint(text, 10, 64)
		if !ok || err != nil {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}

// Loads says whether the operation reads memory.
func (op Op) Loads() bool { return strings.Contains(string(op), "deref") }

const (
	expressionPrefix = "!DIExpression("
	fragmentName     = "DW_OP_LLVM_fragment"
)

// ParseExpression reads a DIExpression. LLVM prints a malformed one as bare numbers, which this refuses.
func ParseExpression(text string) (e Expression, ok bool) {
	list, ok := strings.CutPrefix(text, expressionPrefix)
	for _, item := range split(strings.TrimSuffix(list, ")"), ", ") {
		switch {
		case strings.HasPrefix(item, "DW_OP_"):
			e.Ops = append(e.Ops, Op(item))
		case len(e.Ops) == 0:
			return e, false
		default:
			e.Ops[len(e.Ops)-1] += Op(", " + item)
		}
	}
	if last := len(e.Ops) - 1; last >= 0 {
		if bits, _ := e.Ops[last].Arguments(fragmentName); len(bits) == 2 && bits[1] > 0 {
			e.Ops, e.Fragment = e.Ops[:last], Fragment{bits[0], bits[1]}
		}
	}
	return e, ok
}

func (e Expression) String() string {
	var ops []string
	for _, op := range e.Ops {
		ops = append(ops, string(op))
	}
	if e.Fragment.Bits > 0 {
		ops = append(ops, string(NewOp(fragmentName, e.Fragment.Offset, e.Fragment.Bits)))
	}
	return expressionPrefix + strings.Join(ops, ", ") + ")"
}

// IsEmpty says whether the expression leaves its operand as it is, for the whole variable.
func (e Expression) IsEmpty() bool { return len(e.Ops) == 0 && e.Fragment.Bits == 0 }

// InSpace gives the operations that load from an address space or, at the end
// of a memory location, name its space. The number is DWARF's.
func InSpace(number uint64) []Op { return []Op{NewOp("DW_OP_constu", number), opSwap, opXderef} }

// FindSpace gives the index and the number of the first operations that InSpace would give, or -1.
func (e Expression) FindSpace() (index int, number uint64) {
	for i := range len(e.Ops) - 2 {
		if numbers, ok := e.Ops[i].Arguments("DW_OP_constu"); ok && e.Ops[i+1] == opSwap && e.Ops[i+2] == opXderef {
			return i, numbers[0]
		}
	}
	return -1, 0
}

// WithoutSpaces removes what front ends add to name an address space. None of them means it as a load.
func (e Expression) WithoutSpaces() Expression {
	for i, _ := e.FindSpace(); i >= 0; i, _ = e.FindSpace() {
		e.Ops = slices.Concat(e.Ops[:i], e.Ops[i+len(InSpace(0)):])
	}
	return e
}
