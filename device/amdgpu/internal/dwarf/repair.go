package dwarf

import (
	"debug/dwarf"
	"fmt"
	"math/bits"
	"slices"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/debuginfo/die"
	"github.com/offcc/offcc/device/internal/pass"
)

const (
	attrMemorySpace     dwarf.Attr = 0x3e0f // DW_AT_LLVM_memory_space
	memorySpaceConstant uint8      = 2
	// The DWARF numbers of s32 and s33.
	stackRegister, frameRegister uint64 = 64, 65
	narrowPointerBytes                  = 4
)

// repairObject puts frames in private memory and shared variables in LDS, and completes the pointer types.
var repairObject = pass.Pass{
	Name: "repair-dwarf",
	When: func(u *pass.Unit) bool { return !u.Assembly && debuginfo.Present(u) },
	Run: func(u *pass.Unit) error {
		code, err := die.EditObject(u.Code, func(tree *die.Tree, lists []expr.List) error { return repairEntries(u, tree, lists) })
		if err != nil {
			return debuginfo.InternalError(err)
		}
		u.Code = code
		return nil
	},
}

func repairEntries(u *pass.Unit, tree *die.Tree, lists []expr.List) error {
	processor, known := amdgpu.Lookup(u.Target.Spec.Processor)
	if !known {
		return fmt.Errorf("unknown AMD GPU %q", u.Target.Spec.Processor)
	}
	shared, err := debuginfo.TakeShared(u.Module, tree)
	if err != nil {
		return err
	}
	frames := map[*die.Entry]frame{}
	tree.Walk(func(e, function *die.Entry) {
		pieces, isShared := shared[e]
		switch location := e.Attr(dwarf.AttrLocation); {
		case e == function:
			frames[e] = repairFrameBase(e, processor.StackScale())
		case isShared:
			setLocation(e, dwarf.AttrLocation, debuginfo.SharedLocation(pieces, inLDS))
		case !debuginfo.IsVariable(e):
			repairPointer(e)
		case location == nil:
		case location.Form.IsBlock():
			setLocation(e, dwarf.AttrLocation, frames[function].repair(location.Bytes))
		case location.Form != die.Loclistx || location.Number() >= uint64(len(lists)) || !frames[function].repairList(&lists[location.Number()]):
			e.Remove(dwarf.AttrLocation)
		}
	})
	return nil
}

// inLDS gives nil for a variable that LLVM has laid out itself.
func inLDS(piece debuginfo.SharedPiece) expr.Expression {
	if piece.Symbol != "" {
		return nil
	}
	return append(expr.Expression{expr.Literal(piece.Offset)}, inSpace(amdgpu.Shared)...)
}

// inSpace ends a memory location with the name of its space.
func inSpace(space amdgpu.AddrSpace) expr.Expression {
	return debuginfo.LoadFrom(space.DWARF(), expr.Op{Code: expr.Deref})
}

// setLocation removes the attribute if there is no location.
func setLocation(e *die.Entry, name dwarf.Attr, location expr.Expression) {
	if encoded, err := location.Encode(expr.Format{}); err == nil && len(encoded) > 0 {
		e.Set(name, die.Exprloc, die.Data{Bytes: encoded})
	} else {
		e.Remove(name)
	}
}

// repairPointer adds what LLVM leaves out: a narrow pointer's size, and constant memory.
func repairPointer(e *die.Entry) {
	class := e.Attr(dwarf.AttrAddrClass)
	if class == nil {
		return
	}
	switch class.Number() {
	case constantClass:
		e.Remove(dwarf.AttrAddrClass)
		e.SetByte(attrMemorySpace, memorySpaceConstant)
	case uint64(amdgpu.Shared.DWARF()), uint64(amdgpu.Private.DWARF()), uint64(amdgpu.Region.DWARF()):
		e.SetByte(dwarf.AttrByteSize, narrowPointerBytes)
	}
}

// A frame says how the back end addresses a function's allocas and spills.
// The zero value is a frame of unknown form, in which nothing has a location.
type frame struct {
	// atZero is true of kernels that need no frame register.
	atZero   bool
	register uint64
}

// repairFrameBase makes the frame base an address in the thread's private
// memory. LLVM names a register that may count the bytes of a whole wavefront.
func repairFrameBase(function *die.Entry, scale uint32) frame {
	stated := function.Attr(dwarf.AttrFrameBase)
	if stated == nil {
		if function.Attr(dwarf.AttrLowpc) != nil && len(function.Children) > 0 {
			setLocation(function, dwarf.AttrFrameBase, expr.Expression{expr.Literal(0)})
		}
		return frame{atZero: true}
	}
	base, err := expr.Decode(stated.Bytes, expr.Format{})
	if err != nil || len(base) != 1 || base[0].Code != expr.Regx {
		function.Remove(dwarf.AttrFrameBase)
		return frame{}
	}
	base[0].Code = expr.Bregx
	if scale > 1 {
		base = append(base, expr.Literal(uint64(bits.TrailingZeros32(scale))), expr.Op{Code: expr.Shr})
	}
	setLocation(function, dwarf.AttrFrameBase, base)
	return frame{register: base[0].A}
}

// repairList reports whether any location is left.
func (f frame) repairList(list *expr.List) bool {
	present := false
	var kept expr.List
	for _, entry := range *list {
		setsBase := entry.Kind == expr.BaseAddress || entry.Kind == expr.BaseAddressx
		if entry.Expression = debuginfo.MapPieces(entry.Expression, f.repairPiece); setsBase || entry.Expression != nil {
			kept, present = append(kept, entry), present || !setsBase
		}
	}
	*list = kept
	return present
}

func (f frame) repair(encoded []byte) expr.Expression {
	e, err := expr.Decode(encoded, expr.Format{})
	switch {
	case err != nil:
		return nil
	case f.atZero && len(e) == 0:
		return f.repairPiece(expr.Expression{{Code: expr.Fbreg}})
	}
	return debuginfo.MapPieces(e, func(piece expr.Expression) expr.Expression {
		// With no frame register, LLVM writes an offset in the frame and nothing to add it to.
		if f.atZero && piece[0].Code == expr.PlusUconst {
			piece[0].Code = expr.Fbreg
		} else if f.atZero && debuginfo.IsDeref(piece[0]) {
			piece = slices.Insert(piece, 0, expr.Op{Code: expr.Fbreg})
		}
		return f.repairPiece(piece)
	})
}

// repairPiece puts what is in the frame in private memory. The IR has named the
// space of all other memory, so a location that still lacks one is dropped.
func (f frame) repairPiece(e expr.Expression) expr.Expression {
	// A symbol is in global memory, which is DWARF's default space.
	if e[0].Code == expr.Addrx && !slices.ContainsFunc(e, debuginfo.IsDeref) {
		return e
	}
	var repaired expr.Expression
	inFrame := false
	for _, op := range e {
		switch {
		case op.Code == expr.Fbreg && f == (frame{}):
			return nil
		case op.Code == expr.Bregx && f.register != 0 && op.A == f.register:
			op = expr.Op{Code: expr.Fbreg, A: op.B}
		case op.Code == expr.Regx && f.register != 0 && op.A == f.register && len(e) == 1:
			return expr.Expression{{Code: expr.Fbreg}, {Code: expr.StackValue}}
		case op.Code == expr.Bregx && f.register != 0 && (op.A == stackRegister || op.A == frameRegister), debuginfo.IsDeref(op) && !inFrame:
			return nil
		}
		if debuginfo.IsDeref(op) {
			repaired = append(repaired, debuginfo.LoadFrom(amdgpu.Private.DWARF(), op)...)
		} else {
			repaired = append(repaired, op)
		}
		inFrame = op.Code == expr.Fbreg || inFrame && op.Code == expr.PlusUconst
	}
	switch last := len(repaired) - 1; {
	case inFrame:
		return append(repaired, inSpace(amdgpu.Private)...)
	case !debuginfo.IsMemory(e):
		return repaired
	case e[len(e)-1].Code != expr.Xderef || last < 3:
		return nil
	case repaired[last-2].Code == expr.Lit0:
		// The default space needs no name.
		return repaired[:last-2]
	}
	return repaired
}
