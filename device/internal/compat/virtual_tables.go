package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// HostTables lets the runtime find the host's virtual tables. The link names most by their symbols, and one that
// has none gets an entry. Also, clang defines a mapped class's tables in each source that maps it, which would not link.
var HostTables = pass.Pass{Name: "host-tables", Run: func(u *pass.Unit) error {
	m := u.Module
	if slices.ContainsFunc(ir.Exports(m), func(e ir.Export) bool { return e.Flags&ir.TableFlag != 0 }) {
		allowRepeatedTables(m)
	}
	for _, table := range ir.VirtualTables(m) {
		if name := localTableName(u, table); name != "" {
			ir.AddEntry(m, ir.Entry{Name: name, Address: table, NameAddress: ir.StringGlobal(m, name, 0), Size: int64(m.SizeOf(table.ValueType())), Flags: ir.TableFlag})
		}
	}
	return nil
}}

// DeviceTables keeps a device's virtual tables for the link, since another source's kernel may meet an object of their class.
var DeviceTables = pass.Pass{Name: "device-tables", Run: func(u *pass.Unit) error {
	m := u.Module
	allowRepeatedTables(m)
	for _, table := range ir.VirtualTables(m) {
		if name := localTableName(u, table); name != "" {
			ir.AddHolder(m, ir.Export{Name: name, Flags: ir.TableFlag}, table, table.Type().Space())
		}
		if table.Linkage() == llvm.LinkOnceODR && !ir.IsStandard(table.Name()) {
			table.SetLinkage(llvm.WeakODR)
		}
	}
	// Sources that map a header's variable give its class's holder one name.
	for _, holder := range ir.TableHolders(m) {
		holder.SetLinkage(llvm.WeakODR)
	}
	return nil
}}

func allowRepeatedTables(m llvm.Module) {
	for _, v := range m.Globals() {
		if ir.HasPrefix(v.Name(), "_ZTV", "_ZTC", "_ZTT", "_ZTI", "_ZTS") && !v.IsDeclaration() && v.Linkage() == llvm.External {
			v.SetLinkage(llvm.WeakODR)
		}
	}
}

// localTableName names the entry of a table that has no symbol, in a form that KernelNames makes the source's own.
// It is empty for any other, and for one whose name has a number that the two sides may count differently.
func localTableName(u *pass.Unit, table llvm.Value) string {
	files, name := pass.State[Source](u).Files, table.Name()
	if len(files) == 0 || !table.Linkage().IsLocal() || ir.IsStandard(name) || strings.Contains(name, "$_") {
		return ""
	}
	return fileID{files[0].Device, files[0].Inode}.kernelPrefix() + name + "_table"
}

// HostAssembly takes out of a GPU's virtual functions the inline assembly that the host has too. clang
// writes every function of a class's table for the device, and so those that only the host can run.
var HostAssembly = pass.Pass{Name: "host-assembly", Run: func(u *pass.Unit) error {
	m := u.Module
	if !u.Target.IsGPUTriple(m.Triple()) || len(ir.VirtualTables(m)) == 0 {
		return nil
	}
	var own []llvm.Value
	pointedTo := slices.DeleteFunc(ir.NewGraph(m, "").Nodes, func(n *ir.Node) bool { return !ir.IsPointedTo(n.Function) })
	for _, node := range ir.Reach(pointedTo, func(n *ir.Node) []*ir.Node { return n.Callees }) {
		own = append(own, assemblyIn(node.Function)...)
	}
	if len(own) == 0 {
		return nil
	}
	host, err := pass.State[Source](u).ReadHost()
	if err != nil {
		return err
	}
	onHost := map[string]bool{}
	for _, fn := range ir.Definitions(host) {
		for _, call := range assemblyIn(fn) {
			onHost[call.Callee().AssemblyText()] = true
		}
	}
	for _, call := range own {
		if text := call.Callee().AssemblyText(); onHost[text] {
			ir.MarkUnsupported(call, fmt.Sprintf("x86 inline assembly %q", text))
			if call.IsUsed() {
				call.ReplaceWith(llvm.Poison(call.Type()))
			}
			call.Delete()
		}
	}
	return nil
}}

func assemblyIn(fn llvm.Value) []llvm.Value {
	return slices.DeleteFunc(ir.Select(fn, llvm.Call), func(call llvm.Value) bool {
		return call.Callee().Kind() != llvm.InlineAsmKind || call.Callee().AssemblyText() == ""
	})
}
