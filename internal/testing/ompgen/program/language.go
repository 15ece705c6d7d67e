package program

import "slices"

// A Language decides what a program may say.
type Language int

const (
	C Language = iota
	// CPlusPlus has classes, lambdas, references and templates too.
	CPlusPlus
	// Fortran has no unsigned integers, and nothing in it may overflow. It has array assignments, logical and complex
	// numbers, default values and allocatable components. Its programs leave out what flang 22 can't compile.
	Fortran
)

func (l Language) scalars() []Scalar {
	if l == Fortran {
		return append(l.members(), Logical, C32, C64)
	}
	return l.members()
}

// members gives the types of a structure's fields, all of which have some operation in common.
func (l Language) members() []Scalar {
	if l == Fortran {
		return []Scalar{I8, I16, I32, I32, I32, I32, I64, Wide, Wide, F32, F64, F64}
	}
	return []Scalar{U8, U8, U16, U32, U32, U32, U64, I8, I16, I32, I32, I64, F32, F64}
}

// counters gives the types of a loop's index.
func (l Language) counters() []Scalar {
	if l == Fortran {
		return []Scalar{I32, I32, I32, I32, I32, I64, I64, I16}
	}
	return []Scalar{I32, I32, I32, I32, U32, I64, U64, I16}
}

// word gives the type that keeps all of a value.
func (l Language) word() Scalar {
	if l == Fortran {
		return Wide
	}
	return U32
}

// defines says whether an update has a meaning, however often and in whatever order it is made.
func (l Language) defines(op Op, elem Scalar) bool {
	switch op {
	case Add:
		return l != Fortran || elem != I8 && elem != I16 && elem != Logical
	case Mul:
		return elem == U8 || elem == U32 || elem == U64 || l == Fortran && (elem == I32 || elem == I64)
	case Min, Max:
		return elem < Logical
	}
	return !elem.Float()
}

// mixer gives an update that loses neither of its operands.
func (l Language) mixer(elem Scalar) Op {
	if l.defines(Add, elem) {
		return Add
	}
	return Xor
}

// reduces says whether a record can have a declared reduction. flang's have no arrays.
func (l Language) reduces(t *Type) bool {
	return l != Fortran || !slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Len > 0 || !l.defines(Add, f.Elem) })
}

// allows says whether a construct may have a kind of clause.
func (l Language) allows(c *Construct, kind ClauseKind) bool {
	if l != Fortran {
		return kind != Linear
	}
	switch kind {
	case ConditionalLastprivate, ScanReduction, ReductionForTasks, TaskReduction:
		return false
	case Reduction:
		return !c.Leaves.Has(Taskloop)
	}
	return true
}

// nearest gives the leaves that stand in for a construct that the language lacks.
func (l Language) nearest(leaves Leaves) Leaves {
	if l == Fortran && leaves.Has(Taskloop) {
		return Taskloop
	}
	return leaves
}

// deepest gives the most loops that a construct may collapse.
func (l Language) deepest(leaves Leaves) int {
	if l == Fortran && leaves.Has(Taskloop) {
		return 1
	}
	return 3
}
