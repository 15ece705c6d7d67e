package ir

import "github.com/offcc/offcc/internal/ir/llvm"

// EntrySection holds the host's entry table, since LLVM 20.
const EntrySection = "llvm_offload_entries"

// An Entry is one row of that table.
type Entry struct {
	Name                 string
	Address, NameAddress llvm.Value
	Size, Flags, Data    int64
}

// AddEntry adds a row to a host's module.
func AddEntry(m llvm.Module, e Entry) {
	const version, openMPKind = 1, 1
	short := llvm.Int(16)
	content := llvm.ConstStruct(llvm.Int64(0), llvm.ConstInt(short, version), llvm.ConstInt(short, openMPKind), llvm.Int32(e.Flags),
		e.Address, e.NameAddress, llvm.Int64(e.Size), llvm.Int64(e.Data), llvm.Null(Ptr()))
	global := m.AddGlobal(".offloading.entry."+e.Name, content.Type(), 0)
	global.SetInitializer(content)
	global.SetReadOnly(true)
	global.SetLinkage(llvm.Weak)
	global.SetSection(EntrySection)
	global.SetAlign(8)
}
