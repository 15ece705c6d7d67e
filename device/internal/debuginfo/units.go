package debuginfo

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Units asks the back end for the one form of DWARF that the repair reads.
func Units(v Vendor) pass.Pass {
	return pass.Pass{Name: "debug-units", When: Present, VerifyFirst: true, Run: func(u *pass.Unit) error {
		return Edit(u, func(l *irtext.Listing) {
			SetModuleFlag(l, "DWARF64", "i32 0")
			for unit := range l.Nodes("DICompileUnit") {
				// An index of names holds the offsets of entries, which the repair moves.
				unit.Set("nameTableKind", "None")
				unit.Set("splitDebugFilename", "")
			}
			v.SettleUnits(u, l)
		})
	}}
}

// SetModuleFlag changes a flag's value, and reports whether the module has that flag.
func SetModuleFlag(l *irtext.Listing, key, value string) (found bool) {
	for _, flag := range l.Named("llvm.module.flags") {
		if fields := flag.Fields(); fields[1] == "!"+irtext.Quote(key) {
			fields[2], found = value, true
		}
	}
	return found
}

// Optnone keeps the back end from optimising an -O0 build. It may run above
// level 0, and not every front end marks its functions.
var Optnone = pass.Pass{
	Name: "debug-optnone",
	When: func(u *pass.Unit) bool { return u.OptLevel == 0 && Present(u) },
	Run: func(u *pass.Unit) error {
		for _, fn := range ir.Definitions(u.Module) {
			if fn.HasDebugInfo() {
				fn.RemoveAttrs(llvm.OnFunction, "alwaysinline", "optsize", "minsize", "optdebug")
				fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("optnone"), llvm.NewAttr("noinline"))
			}
		}
		return nil
	},
}
