package hsaco

import (
	"debug/elf"
	"fmt"

	"github.com/offcc/offcc/internal/format/elffile"
)

// The relocation types that a linked code object can hold.
const (
	relNone       = 0
	relAbs32Lo    = 1
	relAbs32Hi    = 2
	relAbs64      = 3
	relAbs32      = 6
	relRelative64 = 13
)

type relocation struct {
	addr  uint64
	kind  uint32
	value uint64
	// inImage says that value is relative to the image's base.
	inImage bool
	// undefined names a symbol that the image lacks.
	undefined string
}

func (o *Object) readRelocations(file *elffile.File, data []byte, symbols []elf.Symbol) error {
	total := uint64(0)
	for _, section := range file.Sections {
		if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		table, ok := slice(data, section.Offset, section.FileSize)
		if total += section.FileSize; !ok || len(table)%relocationBytes != 0 || total > uint64(len(data)) {
			return fmt.Errorf("section %q is truncated", section.Name)
		}
		for ; len(table) > 0; table = table[relocationBytes:] {
			if err := o.addRelocation(table, symbols); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Object) addRelocation(entry []byte, symbols []elf.Symbol) error {
	r := relocation{addr: le.Uint64(entry), kind: le.Uint32(entry[8:]), value: le.Uint64(entry[16:])}
	width := uint64(4)
	switch r.kind {
	case relNone:
		return nil
	case relAbs64, relRelative64:
		width = 8
	case relAbs32, relAbs32Lo, relAbs32Hi:
	default:
		return fmt.Errorf("the relocation at %#x has unsupported type %d", r.addr, r.kind)
	}
	index := int(le.Uint32(entry[12:]))
	switch {
	case r.addr > o.MemoryBytes || width > o.MemoryBytes-r.addr || index > len(symbols):
		return fmt.Errorf("the relocation at %#x is out of range", r.addr)
	case r.kind == relRelative64:
		r.inImage = true
	case index > 0:
		s := symbols[index-1]
		r.value += s.Value
		r.inImage = s.Section != elf.SHN_UNDEF && s.Section != elf.SHN_ABS
		if s.Section == elf.SHN_UNDEF && elf.ST_BIND(s.Info) != elf.STB_WEAK {
			r.undefined = s.Name
		}
	}
	o.relocations = append(o.relocations, r)
	return nil
}

// Load fills MemoryBytes of zeroed memory, which the device sees at base.
func (o *Object) Load(memory []byte, base uint64) error {
	for _, s := range o.Segments {
		copy(memory[s.Addr:], s.Data)
	}
	for _, r := range o.relocations {
		if r.undefined != "" {
			return fmt.Errorf("AMDGPU code object: undefined symbol %q", r.undefined)
		}
		value := r.value
		if r.inImage {
			value += base
		}
		switch r.kind {
		case relAbs64, relRelative64:
			le.PutUint64(memory[r.addr:], value)
		case relAbs32Hi:
			le.PutUint32(memory[r.addr:], uint32(value>>32))
		default:
			le.PutUint32(memory[r.addr:], uint32(value))
		}
	}
	return nil
}
