// Package elffile reads 64-bit little-endian ELF files that may be damaged.
//
// debug/elf trusts its input: it may panic, it inflates any section that says it
// is compressed, and it copies a name for each header that points at it. Here the
// work and the memory stay proportional to the file's size.
//
// The package has no state. A File is for one goroutine at a time.
package elffile

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxExpansion bounds all that is read from a file, as a multiple of its size.
// It leaves room for names that share bytes, and for compressed DWARF.
const MaxExpansion = 64

// A File is an elf.File whose ways to read contents are replaced with bounded ones.
type File struct {
	*elf.File
	r *io.SectionReader
	// allowance is the number of bytes that may still be read.
	allowance uint64
}

// Parse is Open for a file in memory.
func Parse(data []byte) (*File, error) {
	return Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// Open reads a file's headers.
func Open(r *io.SectionReader) (f *File, err error) {
	t, err := ReadTable(r)
	if err != nil {
		return nil, err
	}
	if !holds(r, t.Header.Phoff, uint64(t.Header.Phnum)*uint64(max(t.Header.Phentsize, 1))) {
		return nil, errCutShort
	}
	f = &File{r: r, allowance: MaxExpansion * uint64(r.Size())}
	if len(t.Sections) > 0 && t.Header.Shstrndx != 0 {
		_, names, err := t.Names(r)
		if err != nil {
			return nil, err
		}
		for _, s := range t.Sections {
			if _, err := f.Name(names[min(int(s.Name), len(names)):]); err != nil {
				return nil, err
			}
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			f, err = nil, fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	if f.File, err = elf.NewFile(r); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return f, nil
}

// Spend counts work that a caller does on the file's bytes against the limit.
func (f *File) Spend(size uint64) error {
	if size > f.allowance {
		f.allowance = 0
		return fmt.Errorf("%w: its names and sections overlap or expand past the limit of %d times its size", ErrDamaged, MaxExpansion)
	}
	f.allowance -= size
	return nil
}

// Name gives the string that ends at the first NUL of some of the file's bytes.
func (f *File) Name(text []byte) (string, error) {
	name, _, ended := bytes.Cut(text, []byte{0})
	if !ended {
		return "", fmt.Errorf("%w: a name runs past the end of its section", ErrDamaged)
	}
	if err := f.Spend(uint64(len(name))); err != nil {
		return "", err
	}
	return string(name), nil
}

// Content gives a section's bytes as they are stored.
func (f *File) Content(s *elf.Section) ([]byte, error) {
	if s.Type == elf.SHT_NOBITS {
		return nil, nil
	}
	if !holds(f.r, s.Offset, s.FileSize) {
		return nil, fmt.Errorf("%w: section %q is cut short", ErrDamaged, s.Name)
	}
	if err := f.Spend(s.FileSize); err != nil {
		return nil, err
	}
	return ReadAt(f.r, s.Offset, s.FileSize)
}

// records gives the first table of a type, in records of a size, and the names that it links to.
func (f *File) records(kind elf.SectionType, size int) (table, names []byte, err error) {
	s := f.SectionByType(kind)
	if s == nil {
		return nil, nil, nil
	}
	if int(s.Link) >= len(f.Sections) || s.FileSize%uint64(size) != 0 {
		return nil, nil, fmt.Errorf("%w: section %q is not a whole table with its names", ErrDamaged, s.Name)
	}
	if table, err = f.Content(s); err == nil {
		names, err = f.Content(f.Sections[s.Link])
	}
	return table, names, err
}

// Symbols gives the symbol table without symbol 0, or nothing if the file has none.
func (f *File) Symbols() ([]elf.Symbol, error) { return f.symbols(elf.SHT_SYMTAB) }

// DynamicSymbols does the same for the loader's table. It leaves out their versions.
func (f *File) DynamicSymbols() ([]elf.Symbol, error) { return f.symbols(elf.SHT_DYNSYM) }

func (f *File) symbols(kind elf.SectionType) ([]elf.Symbol, error) {
	table, names, err := f.records(kind, elf.Sym64Size)
	if err != nil || len(table) == 0 {
		return nil, err
	}
	// From 65,280 sections on, a second table has each symbol's.
	var extended []byte
	if s := f.SectionByType(elf.SHT_SYMTAB_SHNDX); s != nil && kind == elf.SHT_SYMTAB {
		if extended, err = f.Content(s); err != nil {
			return nil, err
		}
	}
	symbols := make([]elf.Symbol, 0, len(table)/elf.Sym64Size-1)
	for s := range slices.Chunk(table[elf.Sym64Size:], elf.Sym64Size) {
		name, err := f.Name(names[min(int(le.Uint32(s)), len(names)):])
		if err != nil {
			return nil, err
		}
		section := elf.SectionIndex(le.Uint16(s[6:]))
		if at := 4 * (len(symbols) + 1); section == elf.SHN_XINDEX && at+4 <= len(extended) {
			section = elf.SectionIndex(le.Uint32(extended[at:]))
		}
		symbols = append(symbols, elf.Symbol{Name: name, Info: s[4], Other: s[5], Section: section, Value: le.Uint64(s[8:]), Size: le.Uint64(s[16:])})
	}
	return symbols, nil
}

// ImportedLibraries gives the names of the libraries that the file needs.
func (f *File) ImportedLibraries() ([]string, error) {
	const recordSize = 16
	table, names, err := f.records(elf.SHT_DYNAMIC, recordSize)
	if err != nil {
		return nil, err
	}
	var needed []string
	for record := range slices.Chunk(table, recordSize) {
		if elf.DynTag(le.Uint64(record)) == elf.DT_NEEDED {
			name, err := f.Name(names[min(le.Uint64(record[8:]), uint64(len(names))):])
			if err != nil {
				return nil, err
			}
			needed = append(needed, name)
		}
	}
	return needed, nil
}

// DWARF reads the debug information, once it has seen how large that is when inflated.
func (f *File) DWARF() (*dwarf.Data, error) {
	for _, s := range f.Sections {
		if strings.HasPrefix(s.Name, ".zdebug") {
			return nil, fmt.Errorf("section %q has GNU's old compression, which is not supported", s.Name)
		}
		if s.Type != elf.SHT_NOBITS {
			if err := f.Spend(s.Size); err != nil {
				return nil, err
			}
		}
	}
	if _, err := f.Symbols(); err != nil {
		return nil, err
	}
	return f.File.DWARF()
}
