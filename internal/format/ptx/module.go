// Package ptx parses NVIDIA's PTX assembly, as LLVM's NVPTX back end writes it.
//
// Parse checks the syntax and binds every name to its declaration. It gives no
// meaning to opcodes, which is the emulator's job. Line directives and DWARF
// sections are kept. A parsed Module is immutable, and safe to share between
// goroutines.
package ptx

import "fmt"

// Limits on what Parse accepts.
const (
	MaxTextBytes     = 1 << 30 // of a module's text
	MaxNesting       = 64      // of blocks within a function
	MaxOperands      = 4096    // in one list, such as a call's arguments
	MaxVariableBytes = 1 << 40
	MaxAlignment     = 1 << 20
)

// An Error is a fault in a module's text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("PTX line %d: %s", e.Line, e.Message) }

// A Module is one PTX file.
type Module struct {
	Version Version
	// Target is the architecture of the .target directive, such as "sm_90a".
	Target string
	// Debug says that the target has the debug option, which goes with full DWARF.
	Debug       bool
	AddressBits int
	// Variables and Functions hold one entry a name, however often it is declared.
	Variables []*Variable
	Functions []*Function
	// Files maps the numbers that line directives use to paths.
	Files    map[uint32]string
	Sections []*Section

	variables map[string]*Variable
	functions map[string]*Function
}

// Variable gives the module-scope variable of that name, or nil.
func (m *Module) Variable(name string) *Variable { return m.variables[name] }

// Function gives the function or kernel of that name, or nil.
func (m *Module) Function(name string) *Function { return m.functions[name] }

// A Version is a version of the PTX ISA.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// A Variable is an object in memory, or a parameter.
type Variable struct {
	Name  string
	Line  int
	Space Space
	Type  Type
	// Size is zero for an array of unknown length, as dynamic shared memory is.
	Size, Align uint64
	// Extern says that the module declares the variable and does not define it.
	Extern bool
	// Init holds the first bytes of the initial value; the rest are zero.
	Init Data
}

// Data is bytes, some of which stand for addresses.
type Data struct {
	Bytes       []byte
	Relocations []Relocation
}

// A Relocation says that Size bytes at Offset hold the value
// (Symbol - Minus + Addend) >> Shift, least significant byte first.
type Relocation struct {
	Offset      uint64
	Size, Shift uint8
	// Generic asks for the symbol's generic address, and not that in its own space.
	Generic bool
	// In a section, a symbol may also be a label, a function's variable or a section.
	Symbol, Minus string
	Addend        int64
}

// A Section is a DWARF section, such as ".debug_info".
type Section struct {
	Name string
	Data
	// Labels gives the offsets of the labels that the section defines.
	Labels map[string]uint64
	// Start and End bound the text between the section's braces.
	Start, End int
}

// A Signature is what a function takes and returns.
type Signature struct {
	Results, Params []*Variable
}

// A Function is a kernel (.entry) or a device function (.func).
type Function struct {
	Name   string
	Line   int
	Kernel bool
	Signature
	// MaxThreads and RequiredThreads are .maxntid and .reqntid, or zero.
	MaxThreads, RequiredThreads [3]uint32
	// Aliasee is the function for which this one is another name, or nil.
	Aliasee *Function

	// Scope is the body's outermost block. It is nil if there is no body.
	Scope *Scope
	// Registers lists the registers that the body uses.
	Registers []Register
	Labels    []*Label
	Body      []Instruction
}

// Definition gives the function that a call to f runs.
func (f *Function) Definition() *Function {
	if f.Aliasee != nil {
		return f.Aliasee
	}
	return f
}

// A Scope is a block in braces. Sibling scopes are never live together.
type Scope struct {
	Variables []*Variable
	Children  []*Scope
}

// A Register is a virtual register.
type Register struct {
	Name string
	Type Type
}

// A RegisterID is an index into a function's Registers.
type RegisterID int32

// A Label names a place in a body, a jump table or a call prototype.
type Label struct {
	Name string
	// Index is the index in the body of the next instruction.
	Index int
	// Targets holds the labels of a .branchtargets directive.
	Targets []Operand
	// Prototype is set by a .callprototype directive.
	Prototype *Signature
}

// A Position is a place in a source file, which Module.Files names.
type Position struct{ File, Line, Column uint32 }

// A Location is what a .loc directive says.
type Location struct {
	Position
	// For inlined code, FunctionLabel plus FunctionOffset locates the callee's
	// name in .debug_str, and InlinedAt is the call.
	FunctionLabel  string
	FunctionOffset uint64
	InlinedAt      Position
}

// An Instruction is one statement of a body.
type Instruction struct {
	// Opcode includes the modifiers, as in "ld.global.v2.f32".
	Opcode string
	// Guard is the predicate after @, or nil.
	Guard    *Operand
	Operands []Operand
	// Line and Text give the statement's place and spelling in the module.
	Line int
	Text string
	// Location is nil before the function's first line directive.
	Location *Location
}

// An OperandKind says which fields of an Operand apply.
type OperandKind uint8

// The kinds of operand.
const (
	RegisterOperand OperandKind = iota // Register, and Negated for !p
	IntegerOperand                     // Value
	Float32Operand                     // Value holds the bits
	Float64Operand                     // Value holds the bits
	VariableOperand                    // Symbol.Variable, plus Value
	FunctionOperand                    // Symbol.Function
	LabelOperand                       // Symbol.Label
	SpecialOperand                     // Symbol.Name, such as %tid.x
	SinkOperand                        // _
	AddressOperand                     // [Elements[0] + Value]
	VectorOperand                      // {Elements}
	ListOperand                        // (Elements)
	PairOperand                        // Elements[0]|Elements[1]
)

// An Operand is an argument of an instruction.
type Operand struct {
	Kind     OperandKind
	Negated  bool
	Register RegisterID
	Value    uint64
	Symbol   *Symbol
	Elements []Operand
}

// A Symbol is a name in an operand, with what it was found to mean.
type Symbol struct {
	Name     string
	Variable *Variable
	Function *Function
	Label    *Label
}

// Walk calls visit for each operand that holds no others, the guard included.
func (in *Instruction) Walk(visit func(*Operand)) {
	if in.Guard != nil {
		visit(in.Guard)
	}
	walk(in.Operands, visit)
}

func walk(operands []Operand, visit func(*Operand)) {
	for i := range operands {
		if o := &operands[i]; o.Kind >= AddressOperand {
			walk(o.Elements, visit)
		} else {
			visit(o)
		}
	}
}
