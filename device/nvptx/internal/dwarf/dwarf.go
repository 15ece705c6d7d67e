// Package dwarf has NVPTX's passes over debug information, which follow NVIDIA's
// PTX interoperability guide. Package debuginfo has the plan, and the passes that
// vendors share.
//
// Like package llvm, it is for one goroutine.
package dwarf

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Passes lists the passes in order.
func Passes() pass.Stages {
	return pass.Stages{
		Linked:    []pass.Pass{debuginfo.Units(vendor{}), debuginfo.Declarations, debuginfo.Pointers(vendor{}), debuginfo.SharedLocals},
		Final:     []pass.Pass{debuginfo.Optnone, nameShared, debuginfo.SharedPlaces, debuginfo.Locations(vendor{})},
		Generated: []pass.Pass{repairPTX},
	}
}

// nameShared gives the variables in shared memory names that the back end will
// leave alone, since the repair refers to them by name.
var nameShared = pass.Pass{Name: "debug-shared-names", When: debuginfo.Present, Run: func(u *pass.Unit) error {
	for i, global := range debuginfo.SharedGlobals(u.Module) {
		name := strings.Map(func(c rune) rune {
			if c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
				return c
			}
			return '_'
		}, global.Name())
		if global.Linkage().IsLocal() && (name == "" || name != global.Name() || global.Linkage() == llvm.Private) {
			global.SetLinkage(llvm.Internal)
			global.SetName(fmt.Sprintf("_%s$%d", name, i))
		}
	}
	return nil
}}

// vendor implements debuginfo.Vendor.
type vendor struct{}

// SettleUnits leaves the version alone: the back end always writes DWARF 2.
func (vendor) SettleUnits(u *pass.Unit, l *irtext.Listing) {
	someUnoptimised := slices.ContainsFunc(ir.Definitions(u.Module), debuginfo.IsOptnone)
	for unit := range l.Nodes("DICompileUnit") {
		// With anything more than line directives, ptxas refuses to optimise.
		optimised := u.OptLevel > 0 && (unit.Get("isOptimized") == "true" || !someUnoptimised)
		if optimised && !u.KeepVariables && unit.Get("emissionKind") != "NoDebug" {
			unit.Set("emissionKind", "DebugDirectivesOnly")
		}
		// PTX has no section for macros, and ptxas refuses the one that LLVM would write.
		unit.Set("macros", "")
	}
}

func (vendor) PointerClass(space llvm.AddrSpace) uint64 {
	return uint64(nvptx.AddrSpace(space).DWARF())
}

// StatedSpace takes a pointer for generic unless it has the number of another space.
func (vendor) StatedSpace(pointer *irtext.Node, _ bool) (llvm.AddrSpace, bool) {
	stated, _ := pointer.Number(debuginfo.SpaceField)
	for _, space := range []nvptx.AddrSpace{nvptx.Global, nvptx.Shared, nvptx.Constant, nvptx.Private} {
		if stated == uint64(space.DWARF()) {
			return llvm.AddrSpace(space), true
		}
	}
	return target.Generic, true
}

func (vendor) IsFlat(space llvm.AddrSpace) bool {
	return space == target.Generic || space == target.Global
}

// SpillSpace is generic, since a variable has one address class for all the pointers that it follows.
func (vendor) SpillSpace(llvm.AddrSpace) llvm.AddrSpace { return target.Generic }

// DescribesValue refuses an assignment to memory. The back end may describe the
// memory, and in DWARF 2 the repair can't tell that from a computed value.
func (vendor) DescribesValue(r *irtext.Record) bool {
	return r.Kind != irtext.DbgAssign || r.Address.IsUndefined()
}

// DescribeMemory allows only what starts from the frame, whose symbol tells the repair that it is memory.
func (v vendor) DescribeMemory(r *irtext.Record, a debuginfo.Address) bool {
	if a.Spill != "" {
		r.Operand, r.Expression.Ops = a.Spill, slices.Insert(r.Expression.Ops, 0, irtext.OpDeref)
	}
	return (a.InFrame || a.Spill != "") && v.IsFlat(a.Holds)
}
