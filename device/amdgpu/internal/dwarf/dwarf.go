// Package dwarf has AMDGPU's passes over debug information, which follow the
// DWARF extensions of LLVM's "User Guide for AMDGPU Backend". Package debuginfo
// has the plan, and the passes that vendors share.
//
// Like package llvm, it is for one goroutine.
package dwarf

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Passes lists the passes in order.
func Passes() pass.Stages {
	return pass.Stages{
		Linked:    []pass.Pass{debuginfo.Units(vendor{}), debuginfo.Declarations, debuginfo.Pointers(vendor{}), debuginfo.SharedLocals},
		Final:     []pass.Pass{debuginfo.Optnone, layOutLDS, debuginfo.SharedPlaces, debuginfo.Locations(vendor{}), linesOnly},
		Generated: []pass.Pass{repairObject},
	}
}

// linesOnly takes the variables out of assembly text, which the repair can't edit.
var linesOnly = pass.Pass{
	Name: "debug-lines-only",
	When: func(u *pass.Unit) bool { return u.Assembly && debuginfo.Present(u) },
	Run: func(u *pass.Unit) error {
		return debuginfo.Edit(u, func(l *irtext.Listing) {
			for _, r := range l.Records() {
				r.Deleted = true
			}
			// The back end crashes on a variable that an optimised function retains, in a unit of lines.
			for function := range l.Nodes("DISubprogram") {
				function.Set("retainedNodes", "")
			}
			for unit := range l.Nodes("DICompileUnit") {
				if unit.Get("emissionKind") == "FullDebug" {
					unit.Set("emissionKind", "LineTablesOnly")
					unit.Set("globals", "")
				}
			}
		})
	},
}

// vendor implements debuginfo.Vendor.
type vendor struct{}

func (vendor) SettleUnits(_ *pass.Unit, l *irtext.Listing) {
	const key, version, keepLargest = "Dwarf Version", "i32 5", "i32 7"
	if !debuginfo.SetModuleFlag(l, key, version) {
		l.AddNamed("llvm.module.flags", l.Add(irtext.Tuple, keepLargest, "!"+irtext.Quote(key), version))
	}
}

// constantClass stands in IR for constant memory, which has no DWARF address
// space of its own. The repair turns it into another attribute.
const constantClass = uint64(amdgpu.Constant)

func (vendor) PointerClass(space llvm.AddrSpace) uint64 {
	if amdgpu.AddrSpace(space) == amdgpu.Constant {
		return constantClass
	}
	return spaceNumber(space)
}

func spaceNumber(space llvm.AddrSpace) uint64 { return uint64(amdgpu.AddrSpace(space).DWARF()) }

// StatedSpace goes by the width first, since any wide pointer can be read as a generic one.
func (vendor) StatedSpace(pointer *irtext.Node, openCL bool) (llvm.AddrSpace, bool) {
	// These are clang 14's numbers.
	const oldPrivate, oldShared = 1, 2
	stated, _ := pointer.Number(debuginfo.SpaceField)
	switch narrow := pointer.Get("size") == "32"; {
	case !narrow && openCL && stated == 0:
		return target.Global, true
	case !narrow:
		return target.Generic, true
	case stated == oldPrivate || stated == uint64(amdgpu.Private.DWARF()):
		return llvm.AddrSpace(amdgpu.Private), true
	case stated == oldShared || stated == uint64(amdgpu.Shared.DWARF()):
		return target.Shared, true
	}
	return 0, false
}

func (vendor) IsFlat(space llvm.AddrSpace) bool {
	return space == target.Generic || space == target.Global || space == target.Constant
}

func (vendor) SpillSpace(space llvm.AddrSpace) llvm.AddrSpace { return space }

// DescribesValue refuses a condition, which the back end keeps as a mask with a bit for each lane.
func (vendor) DescribesValue(r *irtext.Record) bool {
	return !slices.ContainsFunc(r.Operand.Values(), func(value irtext.Operand) bool { return strings.HasPrefix(string(value), "i1 %") })
}

// DescribeMemory names the space of each access that is not to the frame. The
// repair names that one, since the back end may still move an alloca into registers.
func (v vendor) DescribeMemory(r *irtext.Record, a debuginfo.Address) bool {
	if !v.isDescribed(a.Space) || !v.isDescribed(a.Holds) {
		return false
	}
	var ops []irtext.Op
	if a.Spill != "" {
		r.Operand, ops = a.Spill, []irtext.Op{irtext.OpDeref}
	}
	space, next, inFrame := a.Space, a.Holds, a.InFrame
	for _, op := range r.Expression.Ops {
		switch {
		case op != irtext.OpDeref:
			ops = append(ops, op)
			continue
		case !inFrame:
			ops = append(ops, irtext.InSpace(spaceNumber(space))...)
		case v.IsFlat(next):
			ops = append(ops, op)
		default:
			ops = append(ops, irtext.NewOp("DW_OP_deref_size", narrowPointerBytes))
		}
		space, next, inFrame = next, target.Generic, false
	}
	// A value's last load is its memory location, and has just been named.
	named := r.Kind != irtext.DbgDeclare && r.Expression.Ops[len(r.Expression.Ops)-1] == irtext.OpDeref
	if !inFrame && !named && !slices.Contains(ops, irtext.OpStackValue) {
		ops = append(ops, irtext.InSpace(spaceNumber(space))...)
	}
	r.Expression.Ops = ops
	return true
}

// isDescribed says whether DWARF has a number for the space. Buffer pointers, for one, have none.
func (v vendor) isDescribed(space llvm.AddrSpace) bool {
	return v.IsFlat(space) || spaceNumber(space) != 0
}
