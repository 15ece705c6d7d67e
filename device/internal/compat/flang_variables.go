package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangVariables gives entries to the `declare target` variables of a main program or procedure, which flang leaves
// without. The IR does not say which those are, but they alone are both list items and named by a region's own code.
var FlangVariables = pass.Pass{Name: "flang-local-variables", Run: func(u *pass.Unit) error {
	m := u.Module
	regions := ir.Regions(m)
	if !ir.IsFromFlang(m) || len(regions) == 0 {
		return nil
	}
	var kernels []llvm.Value
	for _, r := range regions {
		if fn := m.Function(r.Kernel()); fn != 0 {
			kernels = append(kernels, fn)
		}
	}
	onDevice := ir.Reach(kernels, ir.FunctionsNamedBy)
	for _, global := range m.Globals() {
		if !strings.HasPrefix(global.Name(), "_Q") || !global.Linkage().IsLocal() || global.IsReadOnly() || m.SizeOf(global.ValueType()) == 0 {
			continue
		}
		var listed, used bool
		for _, use := range ir.AddressUses(global) {
			if use.User.Kind() == llvm.InstructionKind {
				listed = listed || use.StoresAddress() && strings.HasPrefix(ir.Base(use.User.Operand(1)).Name(), ".offload_baseptrs")
				used = used || slices.Contains(onDevice, use.User.Function())
			}
		}
		if listed && used {
			// A kernel's name makes the variable's unique in the program.
			global.SetName(global.Name() + "_" + strings.TrimPrefix(regions[0].Kernel(), ir.RegionPrefix))
			addVariableEntry(m, global)
		}
	}
	return nil
}}

func addVariableEntry(m llvm.Module, variable llvm.Value) {
	const version, openMPKind = 1, 1
	short := llvm.Int(16)
	content := llvm.ConstStruct(llvm.Int64(0), llvm.ConstInt(short, version), llvm.ConstInt(short, openMPKind), llvm.Int32(0),
		variable, ir.StringGlobal(m, variable.Name(), 0), llvm.Int64(int64(m.SizeOf(variable.ValueType()))), llvm.Int64(0), llvm.Null(ir.Ptr()))
	entry := m.AddGlobal(".offloading.entry."+variable.Name(), content.Type(), 0)
	entry.SetInitializer(content)
	entry.SetReadOnly(true)
	entry.SetLinkage(llvm.Weak)
	entry.SetSection("llvm_offload_entries")
	entry.SetAlign(8)
}
