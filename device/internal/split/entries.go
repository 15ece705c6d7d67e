package split

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The sections of the entry table since LLVM 20, and before.
const entrySection, oldEntrySection = ir.EntrySection, "omp_offloading_entries"

// The flags of an entry. Before LLVM 18, constructors and destructors had entries.
const (
	constructorFlag = 2
	destructorFlag  = 4
	requiresFlag    = 16
)

// An entry is one row of the host's table of kernels and variables.
type entry struct {
	global      llvm.Value
	old         bool
	address     llvm.Value
	nameAddress llvm.Value
	name        string
	size, flags int64
	data        int64
}

func (e entry) isKernel() bool {
	return e.size == 0 && e.flags&(constructorFlag|destructorFlag|ir.IndirectFlag|requiresFlag) == 0
}

// readEntries lists a host module's entries, of either layout.
func readEntries(u *pass.Unit) ([]entry, error) {
	m, path := u.Module, u.Inputs[0]
	var entries []entry
	for _, global := range m.Globals() {
		section := global.Section()
		if section != entrySection && section != oldEntrySection || global.IsDeclaration() || m.SizeOf(global.ValueType()) == 0 {
			continue
		}
		e, ok := readEntry(global)
		if !ok {
			return nil, fmt.Errorf("%s: @%s is in section %s, but is not an offload entry", path, global.Name(), section)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readEntry(global llvm.Value) (entry, bool) {
	const newFields, oldFields = 9, 5
	layout, field := global.ValueType(), global.Initializer().Element
	if layout.Kind() != llvm.StructKind {
		return entry{}, false
	}
	numeric := true
	number := func(i int) int64 {
		n, ok := field(i).Int()
		numeric = numeric && ok
		return n
	}
	var e entry
	switch layout.Fields() {
	case newFields:
		e = entry{flags: number(3), address: field(4), nameAddress: field(5), size: number(6), data: number(7)}
	case oldFields:
		e = entry{old: true, address: field(0), nameAddress: field(1), size: number(2), flags: number(3), data: number(4)}
	default:
		return entry{}, false
	}
	e.global = global
	text := ir.Base(e.nameAddress)
	if !numeric || text.Kind() != llvm.GlobalKind || text.IsDeclaration() {
		return entry{}, false
	}
	name, ok := text.Initializer().Bytes()
	e.name = strings.TrimRight(name, "\x00")
	// An entry of requirements has an empty name, which LLVM keeps as zeros.
	return e, ok || e.flags&requiresFlag != 0
}

// writeEntry adds an entry in today's layout.
func writeEntry(m llvm.Module, e entry) {
	ir.AddEntry(m, ir.Entry{Name: e.name, Address: e.address, NameAddress: e.nameAddress, Size: e.size, Flags: e.flags, Data: e.data})
}

// checkFallbacks makes sure that each region's host function is still as the
// front end wrote it, since its device code will be derived from that.
func checkFallbacks(m llvm.Module, entries []entry, path string) error {
	for _, e := range entries {
		if !e.isKernel() {
			continue
		}
		// The optimiser changes the convention of the functions it is free to rewrite.
		if fn := m.Function(e.name); fn == 0 || fn.IsDeclaration() || fn.CallConv() != llvm.CCall {
			return fmt.Errorf("%s: this IR has been optimised and holds no device code, so the body of %s is gone\n"+
				"note: emit it with `offcc -S -emit-llvm`, or with clang and `-Xclang -disable-llvm-passes`", path, e.name)
		}
	}
	return nil
}
