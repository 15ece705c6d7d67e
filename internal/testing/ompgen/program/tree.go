// Package program makes random OpenMP programs as trees, works out what they print, and shrinks them.
// It knows no language's syntax. Nothing in it is shared between programs, so each may have its own goroutine.
package program

// A Program runs its body on the host.
type Program struct {
	Seed     uint64
	Language Language
	// Zero is 0, but no compiler can know that.
	Zero *Var
	Body Block
}

// Mark starts the line that comes before each program's output, and has its seed.
const Mark = "seed "

// A Scalar is the type of one number. Floats hold only small whole numbers, so their sums are exact in any order.
type Scalar int

const (
	U8 Scalar = iota
	U16
	U32
	U64
	I8
	I16
	I32
	I64
	F32
	F64
	Wide // a signed integer of 64 bits, which keeps all 32 of a value
	Logical
	C32 // complex; the imaginary part is twice the real one
	C64
)

// Size is in bytes. Logical and complex numbers are shown as integers of 8 bytes.
func (s Scalar) Size() int { return [...]int{1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 8, 8, 8}[s] }

// Float says whether it is real or complex.
func (s Scalar) Float() bool { return s == F32 || s == F64 || s >= C32 }

// A Field is one number if Len is 0, and else an array.
type Field struct {
	Elem Scalar
	Len  int
}

// Count gives how many numbers it holds.
func (f Field) Count() int { return max(f.Len, 1) }

// A Form is how a type holds its fields.
type Form int

const (
	Bare         Form = iota // the one field, with nothing around it
	Struct                   // a plain structure
	Class                    // has constructors and an assignment operator
	SelfPointing             // a class that reaches its arrays through pointers into itself
	Pointers                 // a structure of pointers to arrays on the heap
	Locks                    // an array of simple locks
	NestLocks                // an array of nestable locks
	Addresses                // an array for an Exchange
	Initialised              // a structure whose numbers start as their Default
	Allocatables             // a structure that owns arrays on the heap, which are copied and mapped with it
)

// A Type is a variable's fields.
type Type struct {
	ID     int
	Form   Form
	Fields []Field
}

// Scalar says whether it is one bare number.
func (t *Type) Scalar() bool { return t.Form == Bare && t.Fields[0].Len == 0 }

// Record says whether it is a structure or class that can be copied.
func (t *Type) Record() bool {
	return t.Form == Struct || t.Form == Class || t.Form == SelfPointing || t.Form == Initialised || t.Form == Allocatables
}

// Default gives the first value of each number in a field of an Initialised type.
func (t *Type) Default(field int) Number { return Number(7*t.ID + field) }

// offset gives how many numbers come before a field.
func (t *Type) offset(field int) int {
	n := 0
	for _, f := range t.Fields[:field] {
		n += f.Count()
	}
	return n
}

func (t *Type) count() int { return t.offset(len(t.Fields)) }

// A Home is where a variable lives.
type Home int

const (
	Stack    Home = iota
	Heap          // the host's
	Global        // declare target; it starts as zeros, and no statement declares it
	Constant      // a loop's index, or another scalar that no statement changes
)

// A Var is a variable.
type Var struct {
	ID   int
	Type *Type
	Home Home
}

// A Place is one number in a variable. Index is nil unless the field is an array.
type Place struct {
	Var   *Var
	Field int
	Index Expr
}

// Elem gives the number's type.
func (p Place) Elem() Scalar { return p.Var.Type.Fields[p.Field].Elem }

// A Size is a number that the generator knows. Plus is nil or the program's Zero, which hides it from the compiler.
type Size struct {
	Value int
	Plus  *Var
}

// An Op is an operation on two numbers. Those up to Max are commutative and associative.
type Op int

const (
	Add Op = iota
	Mul
	And
	Or
	Xor
	Min
	Max
	Sub
	Div
	Rem
	Shr
	Equal
)

// An Expr is immutable, and gives 32 unsigned bits. On their way to a place they are narrowed: to 16 signed bits for
// I32 and I64, and to six for floats, so that sums never overflow; and to one for Logical. For U64 they are multiplied
// by Spread, and a load gives the exclusive or of its halves.
type Expr interface{ expr() }

// Spread takes a value into both halves of a U64.
const Spread = 0x500000003

type (
	// A Number is a literal.
	Number uint32
	// A Binary has no Min or Max.
	Binary struct {
		Op   Op
		X, Y Expr
	}
	// A Query is one of OpenMP's routines.
	Query int
	// An Apply calls a function.
	Apply struct {
		Func *Func
		Arg  Expr
	}
	// A Print writes a line with a decimal number from the device, and gives its length.
	Print struct{ Value Expr }
	// A Total combines Count numbers of an array, from Place on, with Add, Xor, Min or Max.
	Total struct {
		Op    Op
		Place Place
		Count int
	}
)

const (
	ThreadNum Query = iota
	NumThreads
	TeamNum
	NumTeams
	OnDevice
)

func (Number) expr() {}
func (Place) expr()  {}
func (Binary) expr() {}
func (Query) expr()  {}
func (Apply) expr()  {}
func (Print) expr()  {}
func (Total) expr()  {}

// A Func touches only its own variables, so that it can be called from inside and outside parallel regions.
// If it is Recursive, it adds its own result for Param-1, unless Param is a multiple of 4.
type Func struct {
	ID            int
	Param, Result *Var
	Body          Block
	Recursive     bool
}

// A Block is a scope.
type Block []Stmt

// A Stmt is a pointer to one of the types below, or to a Construct.
type Stmt interface{ parts() parts }

type (
	// A Declare has a Value only for a scalar.
	Declare struct {
		Var   *Var
		Value Expr
	}
	// A Fill, on the host, sets number k of each field f to (Seed + f + k) * FillFactor >> 8.
	Fill struct {
		Var  *Var
		Seed uint32
	}
	// A Show, on the host, prints a line for each field: the variable's ID, and the FNV-1a hash of the field's bytes.
	Show struct{ Var *Var }
	// An Assign stores a value.
	Assign struct {
		Place Place
		Value Expr
	}
	// An Elementwise is an array assignment. It works out Value for each Index below Count for which Mask, if it has one,
	// is not 0, and only then stores the values.
	Elementwise struct {
		Index       *Var
		Count       int
		Place       Place
		Value, Mask Expr
	}
	// An Update combines a value into a place. An atomic one may keep the old value in Capture, a scalar of its type.
	Update struct {
		Place   Place
		Op      Op
		Value   Expr
		Atomic  Ordering
		Capture *Var
	}
	// An If takes Then unless Cond is 0.
	If struct {
		Cond       Expr
		Then, Else Block
	}
	// A Serial is an ordinary loop.
	Serial struct {
		Loop Loop
		Body Block
	}
	// A Call runs its body in a function of its own. That gets Copy by value, and the address of all else that it uses.
	// With Returns, the function's result is its copy, which is assigned to the original.
	Call struct {
		Style   CallStyle
		Copy    *Var
		Returns bool
		Body    Block
	}
	// An Alias has a body that reaches Var through an address that has travelled.
	Alias struct {
		Var   *Var
		Route Route
		Body  Block
	}
	// An Exchange has each thread put its Var's address in Table. Between two barriers, Var in the body is the next thread's.
	Exchange struct {
		Var, Table *Var
		Route      Route
		Body       Block
	}
	// A WithLocks declares and initialises locks for its body.
	WithLocks struct {
		Var  *Var
		Body Block
	}
	// A Critical is unnamed if Name is 0.
	Critical struct {
		Name int
		Body Block
	}
	// A Locked holds a lock during its body.
	Locked struct {
		Lock  Place
		Style LockStyle
		Body  Block
	}
	// A Barrier is the directive.
	Barrier struct{}
	// A Scan is the directive that parts a loop's body.
	Scan struct {
		Var       *Var
		Exclusive bool
	}
	// A Motion is a target update of a bare array, or of all of any variable if Count is 0.
	Motion struct {
		Var                  *Var
		ToDevice             bool
		First, Count, Stride Size
	}
)

// FillFactor scatters the numbers of a Fill.
const FillFactor = 2654435761

// An Ordering is an atomic construct's memory order.
type Ordering int

const (
	NotAtomic Ordering = iota
	Relaxed
	SeqCst
)

// A CallStyle is the kind of a Call's function. Those from ByReference on need classes.
type CallStyle int

const (
	Direct CallStyle = iota
	NotInlined
	ThroughPointer
	ByReference
	Lambda
	LambdaToTemplate
)

// A Route is how an address is stored and fetched again.
type Route int

const (
	AsPointer Route = iota
	AsInteger
	ByAtomic
	ByMemcpy
	ByCall
	ByChain // behind ten more pointers
	routes
)

// A LockStyle is where a lock is set and unset.
type LockStyle int

const (
	InPlace LockStyle = iota
	InHelpers
	InGuardObject
)

// A Loop has Count iterations, in which Index is First, First+Step and so on.
type Loop struct {
	Index       *Var
	First, Step int
	Count       Size
	// Inclusive compares with the last value, and not with the one after it.
	Inclusive bool
}
