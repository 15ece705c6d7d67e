package dwarf

import (
	"bytes"
	"debug/dwarf"
	"slices"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/debuginfo/die"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// registerClass is ADDR_reg_space in NVIDIA's guide.
const registerClass = 2

// repairPTX gives each variable the address class of its storage. LLVM states
// the space that the storage had in IR, which for a global is often generic.
var repairPTX = pass.Pass{Name: "repair-dwarf", When: debuginfo.Present, Run: func(u *pass.Unit) error {
	code, err := repair(u.Module, u.Code)
	if err != nil {
		return debuginfo.InternalError(err)
	}
	u.Code = code
	return nil
}}

func repair(m llvm.Module, text []byte) ([]byte, error) {
	// Most optimised builds have only line directives, and need no parsing.
	if !bytes.Contains(text, []byte(die.InfoSection)) {
		return text, nil
	}
	outline, err := ptx.ParseOutline(text)
	if err != nil {
		return nil, err
	}
	return editSections(text, outline, func(tree *die.Tree) error {
		shared, err := debuginfo.TakeShared(m, tree)
		tree.Walk(func(e, _ *die.Entry) {
			pieces, isShared := shared[e]
			l := location{spaces: outline.Spaces}
			switch stated := e.Attr(dwarf.AttrLocation); {
			case isShared:
				l.set(e, debuginfo.SharedLocation(pieces, l.inShared))
			case !debuginfo.IsVariable(e):
			case stated == nil:
				e.Remove(dwarf.AttrAddrClass)
			case stated.Form.IsBlock():
				l.set(e, l.decode(stated.Data))
			}
		})
		return err
	}, func(listed expr.Expression) expr.Expression { return debuginfo.MapPieces(listed, repairListed) })
}

// repairListed repairs a piece in a location list. Those have no symbols, so none is in known memory.
func repairListed(e expr.Expression) expr.Expression {
	if e[0].Code == expr.Addr || slices.ContainsFunc(e, debuginfo.IsDeref) {
		return nil
	}
	return markValue(e)
}

// markValue ends a computed value with DW_OP_stack_value, which LLVM leaves out of
// DWARF 2. All that doesn't start from a symbol is a value: DescribeMemory saw to that.
func markValue(e expr.Expression) expr.Expression {
	if e[0].Code == expr.Addr || !debuginfo.IsMemory(e) {
		return e
	}
	return append(e, expr.Op{Code: expr.StackValue})
}

// A location is one under repair. Each of its DW_OP_addr holds an index into symbols.
type location struct {
	spaces  map[string]ptx.Space
	symbols []die.Relocation
	class   uint32
}

// decode gives nil unless each DW_OP_addr has a symbol, and nothing else has.
func (l *location) decode(data die.Data) expr.Expression {
	e, err := expr.Decode(data.Bytes, expr.Format{})
	count := 0
	for i := range e {
		if e[i].Code == expr.Addr {
			e[i].A = uint64(count)
			count++
		}
	}
	if err != nil || count != len(data.Relocations) {
		return nil
	}
	l.symbols = data.Relocations
	return e
}

func (l *location) inShared(piece debuginfo.SharedPiece) expr.Expression {
	l.symbols = append(l.symbols, die.Relocation{Symbol: piece.Symbol, Size: addressBytes})
	e := expr.Expression{{Code: expr.Addr, A: uint64(len(l.symbols) - 1)}}
	if piece.Offset != 0 {
		e = append(e, expr.Op{Code: expr.PlusUconst, A: piece.Offset})
	}
	return e
}

var addrSpaces = map[ptx.Space]nvptx.AddrSpace{ptx.Global: nvptx.Global, ptx.Const: nvptx.Constant, ptx.Shared: nvptx.Shared, ptx.Local: nvptx.Private}

// classify finds a piece's address class, and drops the piece if an earlier one has another.
func (l *location) classify(e expr.Expression) expr.Expression {
	firstLoad := slices.IndexFunc(e, debuginfo.IsDeref)
	var class uint32
	if e = markValue(e); e[0].Code == expr.Addr {
		space, declared := l.spaces[l.symbols[e[0].A].Symbol]
		if !declared {
			return nil
		}
		if class = addrSpaces[space].DWARF(); firstLoad >= 0 {
			e, class = slices.Replace(e, firstLoad, firstLoad+1, debuginfo.LoadFrom(class, e[firstLoad])...), nvptx.Generic.DWARF()
		}
	} else if firstLoad >= 0 {
		return nil
	}
	if !debuginfo.IsMemory(e) {
		class = registerClass
	}
	if l.class != 0 && l.class != class {
		return nil
	}
	l.class = class
	return e
}

// set gives an entry a location and its address class, or neither.
func (l *location) set(entry *die.Entry, e expr.Expression) {
	entry.Remove(dwarf.AttrLocation, dwarf.AttrAddrClass)
	var data die.Data
	for _, op := range debuginfo.MapPieces(e, l.classify) {
		if op.Code == expr.Addr {
			symbol := l.symbols[op.A]
			symbol.Offset = uint64(len(data.Bytes) + 1)
			data.Relocations = append(data.Relocations, symbol)
		}
		encoded, err := expr.Expression{op}.Encode(expr.Format{})
		if err != nil {
			return
		}
		data.Bytes = append(data.Bytes, encoded...)
	}
	if len(data.Bytes) == 0 {
		return
	}
	entry.SetByte(dwarf.AttrAddrClass, uint8(l.class))
	if len(data.Bytes) < 1<<8 {
		entry.Set(dwarf.AttrLocation, die.Block1, data)
	} else {
		entry.Set(dwarf.AttrLocation, die.Block, data)
	}
}
