package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"slices"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/device/internal/debuginfo/die"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// This file has what the vendors' repairs of generated DWARF share.

const tagAnnotation dwarf.Tag = 0x6000 // DW_TAG_LLVM_annotation

// IsVariable says whether an entry's DW_AT_location is that of data.
func IsVariable(e *die.Entry) bool {
	return e.Tag == dwarf.TagVariable || e.Tag == dwarf.TagFormalParameter || e.Tag == dwarf.TagCommonDwarfBlock
}

// TakeShared finds the variables in shared memory, and their inlined instances,
// and gives the pieces of each, which may be none. It removes the annotations and
// the placeholder values that marked them.
func TakeShared(m llvm.Module, tree *die.Tree) (map[*die.Entry][]SharedPiece, error) {
	byKey, err := sharedPieces(m)
	if err != nil {
		return nil, err
	}
	places := map[*die.Entry][]SharedPiece{}
	tree.Walk(func(e, _ *die.Entry) {
		e.Children = slices.DeleteFunc(e.Children, func(child *die.Entry) bool {
			// The annotations of front ends have strings for values.
			key := child.Attr(dwarf.AttrConstValue)
			if child.Tag != tagAnnotation || key == nil || key.Form != die.Udata || !IsVariable(e) {
				return false
			}
			places[e] = byKey[key.Number()]
			return true
		})
	})
	tree.Walk(func(e, _ *die.Entry) {
		if origin := e.Attr(dwarf.AttrAbstractOrigin); origin != nil {
			if pieces, ok := places[origin.Target]; ok {
				places[e] = pieces
			}
		}
	})
	for e := range places {
		e.Remove(dwarf.AttrConstValue)
	}
	return places, nil
}

// SharedLocation joins the pieces of a variable, each at the address that locate
// gives. It is nil if locate gives nil, or if two pieces claim the same bits.
func SharedLocation(pieces []SharedPiece, locate func(SharedPiece) expr.Expression) expr.Expression {
	if len(pieces) == 1 && pieces[0].Bits == 0 {
		return locate(pieces[0])
	}
	var e expr.Expression
	endPiece := func(bits uint64) {
		if bits%8 != 0 {
			e = append(e, expr.Op{Code: expr.BitPiece, A: bits})
		} else if bits != 0 {
			e = append(e, expr.Op{Code: expr.Piece, A: bits / 8})
		}
	}
	var done uint64
	for _, piece := range slices.SortedFunc(slices.Values(pieces), func(a, b SharedPiece) int { return cmp.Compare(a.Fragment.Offset, b.Fragment.Offset) }) {
		address := locate(piece)
		if address == nil || piece.Bits == 0 || piece.Fragment.Offset < done {
			return nil
		}
		endPiece(piece.Fragment.Offset - done)
		e = append(e, address...)
		endPiece(piece.Bits)
		done = piece.Fragment.Offset + piece.Bits
	}
	return e
}

// MapPieces replaces each simple location within e, where nil makes one absent.
// The result is nil if nothing is left, or if e has branches, which would miss their targets.
func MapPieces(e expr.Expression, change func(expr.Expression) expr.Expression) expr.Expression {
	if slices.ContainsFunc(e, func(op expr.Op) bool { return op.Code == expr.Bra || op.Code == expr.Skip }) {
		return nil
	}
	var result expr.Expression
	present := false
	for len(e) > 0 {
		end := slices.IndexFunc(e, func(op expr.Op) bool { return op.Code == expr.Piece || op.Code == expr.BitPiece })
		next := end + 1
		if end < 0 {
			end, next = len(e), len(e)
		}
		if end > 0 {
			changed := change(slices.Clone(e[:end]))
			result, present = append(result, changed...), present || changed != nil
		}
		result, e = append(result, e[end:next]...), e[next:]
	}
	if !present {
		return nil
	}
	return result
}

// LoadFrom gives the operations that do what a DW_OP_deref or DW_OP_deref_size does, in another space.
func LoadFrom(space uint32, deref expr.Op) expr.Expression {
	load := expr.Op{Code: expr.Xderef}
	if deref.Code == expr.DerefSize {
		load = expr.Op{Code: expr.XderefSize, A: deref.A}
	}
	return expr.Expression{expr.Literal(uint64(space)), {Code: expr.Swap}, load}
}

// IsDeref says whether an operation loads from the default space.
func IsDeref(op expr.Op) bool { return op.Code == expr.Deref || op.Code == expr.DerefSize }

// IsMemory says whether a simple location is an address, rather than a register or a value.
func IsMemory(e expr.Expression) bool {
	last := e[len(e)-1].Code
	return last != expr.StackValue && last != expr.ImplicitValue && last != expr.Regx && (last < expr.Reg0 || last >= expr.Breg0)
}
