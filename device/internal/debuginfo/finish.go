package debuginfo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// An address is how a #dbg_declare reaches its variable.
type address struct {
	// inFrame says that the operand is a slot of the frame.
	inFrame bool
	// holder, if set, is a new slot that holds the operand, a pointer into space.
	holder string
	space  llvm.AddrSpace
}

// finish readies an optimised module for the back end. It consumes m.
func (p *Pass) finish(m llvm.Module, linesOnly bool) (llvm.Module, error) {
	// The back end may run above level 0, and not every front end protects its functions.
	for _, fn := range ir.Definitions(m) {
		if p.OptLevel == 0 && fn.HasDebugInfo() {
			fn.RemoveAttrs(llvm.OnFunction, "alwaysinline", "optsize", "minsize", "optdebug")
			fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("optnone"), llvm.NewAttr("noinline"))
		}
	}
	var offsets map[llvm.Value]uint64
	if p.nvptx {
		nameForPTX(m)
	} else {
		offsets = p.layOutLDS(m)
	}
	var addresses []address
	holders := map[llvm.Value]address{}
	for _, r := range records(m) {
		addresses = append(addresses, p.findAddress(r, holders))
		if r.Declared() != 0 && r.Declared().IsConstant() {
			delete(holders, r.Declared())
		}
	}
	l := newListing(m)
	p.noteShared(l, m, offsets)
	for i, r := range l.records {
		if r.kind != labelRecord && !isUndefined(r.args[operandArg]) && !p.nameSpaces(l, r, addresses[i]) {
			fragment := expression{fragment: parseExpression(r.args[expressionArg]).fragment}
			r.kind, r.args = valueRecord, []string{"i8 poison", r.args[variableArg], fragment.String(), r.args[len(r.args)-1]}
		}
		r.deleted = linesOnly
	}
	if linesOnly {
		for unit := range l.each("DICompileUnit") {
			if unit.get("emissionKind") == "FullDebug" {
				unit.set("emissionKind", "LineTablesOnly")
				unit.set("globals", "")
			}
		}
	}
	return l.parse(m, p.Target.Name)
}

// findAddress keeps a variable's address in the frame of an unoptimised function.
// The back end would lose a register's value, or can't describe a pair of them.
func (p *Pass) findAddress(r llvm.Record, holders map[llvm.Value]address) address {
	pointer, fn := r.Declared(), r.Instruction.Function()
	switch {
	case pointer == 0 || pointer.Type().Kind() != llvm.PointerKind:
		return address{}
	case isFrameSlot(pointer):
		return address{inFrame: true}
	case !isOptnone(fn), pointer.IsConstant() && ir.Base(pointer).Kind() != llvm.GlobalKind:
		return address{}
	}
	if known, ok := holders[pointer]; ok {
		return known
	}
	slot := llvm.Before(fn.Entry().First()).Alloca(llvm.Int(64), 0)
	slot.DropLocation()
	after := slot
	if pointer.Kind() == llvm.InstructionKind {
		after = pointer
	}
	for after.Next().Opcode() == llvm.Phi {
		after = after.Next()
	}
	next, kept := after.Next(), pointer
	b := llvm.Before(next)
	if p.nvptx {
		kept = b.Convert(pointer, ir.Ptr())
	}
	b.Store(b.Convert(kept, llvm.Int(64)), slot)
	// A breakpoint on the next line must come after the store.
	for added := after.Next(); added != next; added = added.Next() {
		added.DropLocation()
	}
	holders[pointer] = address{inFrame: true, holder: operand(slot), space: kept.Type().Space()}
	return holders[pointer]
}

// nameSpaces says in a record's expression where each pointer leads, except
// into the frame, which the repair recognises: the back end still moves slots into
// registers. It reports false if the location would be wrong.
func (p *Pass) nameSpaces(l *listing, r *record, a address) bool {
	e := parseExpression(r.args[expressionArg])
	space, isAddress := pointerSpace(r.args[operandArg])
	if r.kind != declareRecord && !slices.ContainsFunc(e.ops, usesMemory) {
		return p.isPlainValue(l, r)
	}
	if !isAddress || slices.ContainsFunc(e.ops, func(op string) bool { return usesMemory(op) && op != opDeref }) {
		return false
	}
	var ops []string
	if a.holder != "" {
		r.args[operandArg], space, ops = a.holder, a.space, []string{opDeref}
	}
	if p.nvptx {
		// A variable has one address class, so all pointers are taken as generic.
		r.args[expressionArg] = expression{append(ops, e.ops...), e.fragment}.String()
		return r.kind == declareRecord && a.inFrame
	}
	inFrame := a.inFrame && a.holder == ""
	for _, op := range e.ops {
		if op == opDeref && !inFrame {
			ops = append(ops, inSpace(p.number(space))...)
		} else {
			ops = append(ops, op)
		}
		if op == opDeref {
			space, inFrame = target.Generic, false
		}
	}
	// A value's last load is its memory location, and has just been named.
	named := r.kind != declareRecord && e.ops[len(e.ops)-1] == opDeref
	if !inFrame && !named && !slices.Contains(e.ops, opStackValue) {
		ops = append(ops, inSpace(p.number(space))...)
	}
	r.args[expressionArg] = expression{ops, e.fragment}.String()
	return true
}

// pointerSpace reads the type of an operand such as "ptr addrspace(5) %x".
func pointerSpace(operand string) (llvm.AddrSpace, bool) {
	rest, ok := strings.CutPrefix(operand, "ptr ")
	if rest, numbered := strings.CutPrefix(rest, "addrspace("); numbered {
		digits, _, _ := strings.Cut(rest, ")")
		space, _ := strconv.Atoi(digits)
		return llvm.AddrSpace(space), ok
	}
	return target.Generic, ok
}

// isPlainValue says whether the registers of a record's operands hold what the variable's type promises.
func (p *Pass) isPlainValue(l *listing, r *record) bool {
	values := []string{r.args[operandArg]}
	if list, ok := strings.CutPrefix(values[0], "!DIArgList("); ok {
		values = splitList(list)
	}
	t := l.follow(l.node(r.args[variableArg]), "type")
	for t.kind == "DIDerivedType" && !isPointer(t) {
		t = l.follow(t, "baseType")
	}
	return !slices.ContainsFunc(values, func(value string) bool {
		// AMDGPU keeps a condition as a mask, with a bit for each lane.
		if strings.HasPrefix(value, "i1 %") {
			return !p.nvptx
		}
		space, isAddress := pointerSpace(value)
		narrow := amdgpu.AddrSpace(space).PointerBits() < 64
		return isAddress && narrow && isPointer(t) && t.get(spaceField) != p.spaceField(space)
	})
}
