package device

import (
	"slices"

	"github.com/offcc/offcc/device/internal/link"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/vendors"
)

// splitPasses make one target's device IR from an IR file.
func splitPasses() []pass.Pass {
	return []pass.Pass{}
}

// linkPasses make one target's code from device IR.
func linkPasses(v vendors.Vendor) []pass.Pass {
	own, dwarf := v.Passes(), v.DWARF()
	return slices.Concat(
		// Make one program, and find what the host can name in it.
		[]pass.Pass{
			link.Join,
			link.ConstructorKernels,
			link.MoveGlobals,
		},
		own.Joined,
		[]pass.Pass{
			link.MoveWrittenConstants,
			link.PlainKernels,
			link.FindRoots,
			link.Internalise,
			link.IndirectCalls,

			// Lower it to calls of the device libraries.
			link.LowerOpenMP,
			link.LowerMath,
			link.MathNames,
			link.VendorMath,
			link.AddProbes,

			// Add those libraries.
			link.LinkLibraries,
			link.FillTables,
			link.LinkLibraries,
			link.DefineEnvironment,
			link.DescribeSymbols,
			link.DropProcessors,
			link.AddCallers,
			link.Internalise,
			link.CheckCalls,
		},
		own.Linked,
		dwarf.Linked,

		// Optimise the whole, once.
		[]pass.Pass{
			link.FindMissing,
			link.Optimise,
			link.ReportMissing,
			link.CheapenDivisions,
		},
		own.Optimised,

		// Generate code.
		[]pass.Pass{link.FinishManifest},
		dwarf.Final,
		own.Final,
		[]pass.Pass{link.GenerateCode},
		own.Generated,
		dwarf.Generated,
	)
}
