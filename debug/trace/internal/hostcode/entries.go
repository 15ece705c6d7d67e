package hostcode

import (
	"debug/elf"
	"slices"

	"github.com/offcc/offcc/internal/system/procmaps"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

// maxEntries bounds the entries that are read from one object.
const maxEntries = 1 << 15

// An Entry is a kernel, whose size is zero, or a variable that is always on the device.
type Entry struct {
	Addr, Size uint64
	Name       string
}

// Entries gives the entries of either layout, at their addresses in the process that has mapped the object's code so.
func (o *Object) Entries(code *procmaps.Mapping) (entries []Entry) {
	const pageBytes = 4096
	i := slices.IndexFunc(o.Progs, func(p *elf.Prog) bool {
		return p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && p.Off&^(pageBytes-1) == code.Offset
	})
	if i < 0 {
		return nil
	}
	bias := code.Start - o.Progs[i].Vaddr&^(pageBytes-1)
	for _, layout := range []struct {
		section         string
		size, addrField int
	}{{"llvm_offload_entries", 56, 16}, {"omp_offloading_entries", 32, 0}} {
		rows := o.content(layout.section)
		if len(rows) > 0 {
			o.relocate(rows, o.Section(layout.section).Addr)
		}
		for ; len(rows) >= layout.size && len(entries) < maxEntries; rows = rows[layout.size:] {
			if fields := rows[layout.addrField:]; le.Uint64(fields) != 0 {
				entries = append(entries, Entry{bias + le.Uint64(fields), le.Uint64(fields[16:]), o.textAt(le.Uint64(fields[8:]))})
			}
		}
	}
	return entries
}

// relocate fills in the pointers of a section as if the object were loaded at zero.
func (o *Object) relocate(section []byte, addr uint64) {
	const relaBytes = 24
	symbols := o.content(".dynsym")
	for rela := range slices.Chunk(o.content(".rela.dyn"), relaBytes) {
		if len(rela) < relaBytes || len(section) < 8 || le.Uint64(rela)-addr > uint64(len(section)-8) {
			continue
		}
		info, value := le.Uint64(rela[8:]), le.Uint64(rela[16:])
		if at := uint64(elf.R_SYM64(info)) * elf.Sym64Size; at+elf.Sym64Size <= uint64(len(symbols)) {
			value += le.Uint64(symbols[at+8:])
		}
		le.PutUint64(section[le.Uint64(rela)-addr:], value)
	}
}

func (o *Object) textAt(addr uint64) string {
	offset, ok := o.offsetOf(addr, elf.PF_R)
	if !ok {
		return ""
	}
	text := make([]byte, tracewire.MaxText, tracewire.MaxText+1)
	n, _ := o.source.ReadAt(text, int64(offset))
	name, _ := o.Name(append(text[:n], 0))
	return name
}
