package link

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Internalise hides all but the roots, and drops what they don't reach.
var Internalise = pass.Pass{Name: "internalise", Run: internalise}

func internalise(u *pass.Unit) error {
	m := u.Module
	roots := map[llvm.Value]bool{}
	for _, root := range slices.Concat(u.Kernels, u.Variables) {
		roots[root] = true
	}
	for _, symbol := range slices.Concat(m.Functions(), m.Globals(), m.Aliases()) {
		switch linkage := symbol.Linkage(); {
		case roots[symbol]:
			symbol.SetLinkage(llvm.External)
			symbol.SetVisibility(llvm.Protected)
		case symbol.IsDeclaration(), linkage == llvm.Appending, linkage == llvm.Private:
		case linkage == llvm.AvailableExternally && !u.Target.GPU:
		default:
			symbol.SetLinkage(llvm.Internal)
		}
	}
	// A GPU has no aliases of functions, and the lowering must see the real callee.
	for _, alias := range m.Aliases() {
		alias.ReplaceWith(llvm.ConstPointerCast(alias.Aliasee(), alias.Type()))
	}
	return ir.RunPasses(m, "globaldce")
}
