package host

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sort"

	"github.com/offcc/offcc/host/internal/ar"
	"github.com/offcc/offcc/internal/format/elffile"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// An Entry is one row of an entry table: a kernel if its size is zero, and else a variable.
type Entry struct {
	Name  string
	Size  uint64
	Flags uint32
}

// A File is the device code and entries of a program, library, object or archive member.
type File struct {
	Object
	Entries []Entry
}

// Read describes the file at path, or each member that has device code if it is
// an archive. The file may also be bare containers.
func Read(path string) ([]*File, error) {
	if files.IsSpecial(path) {
		return nil, fmt.Errorf("%q is not a regular file", path)
	}
	file, r, err := openSection(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %q: %w", path, files.Cause(err))
	}
	defer files.Close(file)
	if !hasPrefix(r, ar.Magic) && !hasPrefix(r, ar.ThinMagic) {
		f, err := readFile(path, r)
		return []*File{f}, err
	}
	a, err := readArchive(path, r, readObject)
	if err != nil {
		return nil, err
	}
	var list []*File
	for i, object := range a.objects {
		if object == nil {
			continue
		}
		err := a.withMember(r, a.Members[i], func(member *io.SectionReader) error {
			f, err := readFile(object.Name, member)
			list = append(list, f)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

func readFile(name string, r *io.SectionReader) (*File, error) {
	f := &File{Object: Object{Name: name}}
	var err error
	switch {
	case hasPrefix(r, offload.Magic):
		var section []byte
		if section, err = elffile.ReadAt(r, 0, uint64(r.Size())); err == nil {
			f.Images, err = offload.Decode(section)
		}
	case hasPrefix(r, elffile.Magic):
		var object *Object
		if object, err = readObject(name, r); err != nil {
			return nil, err
		} else if object != nil {
			f.Object = *object
		}
		f.Entries, err = readEntries(r)
	case hasPrefix(r, bitcodeMagic):
		return nil, fmt.Errorf("%s is LLVM bitcode, whose device code only LLVM can read\nnote: compile it first, with offcc -c -x ir", name)
	default:
		return nil, fmt.Errorf("%s is not a 64-bit ELF file, an archive or an offload container", name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// An entryLayout gives the offsets of an entry's fields.
type entryLayout struct{ size, name, bytes, flags int }

func layoutOf(section string) (entryLayout, bool) {
	switch section {
	case entriesSection:
		return entryLayout{size: 56, flags: 12, name: 24, bytes: 32}, true
	case legacyEntriesSection:
		return entryLayout{size: 32, name: 8, bytes: 16, flags: 24}, true
	}
	return entryLayout{}, false
}

// An entryReader follows pointers in a file that has not been loaded. After an error it reads nothing.
type entryReader struct {
	file     *elffile.File
	contents map[*elf.Section][]byte
	// loaded lists the sections that have bytes in memory, by address.
	loaded []*elf.Section
	err    error
}

func readEntries(r *io.SectionReader) ([]Entry, error) {
	file, err := elffile.Open(r)
	if err != nil {
		return nil, err
	}
	e := &entryReader{file: file, contents: map[*elf.Section][]byte{}}
	e.loaded = slices.DeleteFunc(slices.Clone(file.Sections), func(s *elf.Section) bool {
		return s.Flags&elf.SHF_ALLOC == 0 || s.Type == elf.SHT_NOBITS || s.Size == 0
	})
	slices.SortStableFunc(e.loaded, func(a, b *elf.Section) int { return cmp.Compare(a.Addr, b.Addr) })
	var entries []Entry
	var pointers map[spot][]byte
	for index, section := range file.Sections {
		layout, ok := layoutOf(section.Name)
		if !ok {
			continue
		}
		if pointers == nil {
			pointers = e.relocations()
		}
		table := e.table(section)
		for at := 0; at+layout.size <= len(table) && e.err == nil; at += layout.size {
			le := binary.LittleEndian
			text, relocated := pointers[e.spotOf(index, section.Addr+uint64(at+layout.name))]
			if !relocated {
				text = e.atAddress(le.Uint64(table[at+layout.name:]))
			}
			name, err := file.Name(text)
			if err != nil {
				return nil, fmt.Errorf("entry %d of %s: %w", at/layout.size, section.Name, cmp.Or(e.err, err))
			}
			entries = append(entries, Entry{name, le.Uint64(table[at+layout.bytes:]), le.Uint32(table[at+layout.flags:])})
		}
	}
	return entries, e.err
}

// table is content for a section whose every record costs memory, so it counts for more against the file's limit.
func (e *entryReader) table(section *elf.Section) []byte {
	const weight = 8
	data := e.content(section)
	if e.err == nil {
		e.err = e.file.Spend(weight * uint64(len(data)))
	}
	return data
}

func (e *entryReader) content(section *elf.Section) []byte {
	data, ok := e.contents[section]
	if !ok && e.err == nil {
		data, e.err = e.file.Content(section)
		e.contents[section] = data
	}
	return data
}

func (e *entryReader) from(section *elf.Section, offset uint64) []byte {
	data := e.content(section)
	return data[min(offset, uint64(len(data))):]
}

func (e *entryReader) sectionAt(address uint64) *elf.Section {
	after := sort.Search(len(e.loaded), func(i int) bool { return e.loaded[i].Addr > address })
	if after == 0 || address-e.loaded[after-1].Addr >= e.loaded[after-1].Size {
		return nil
	}
	return e.loaded[after-1]
}

func (e *entryReader) atAddress(address uint64) []byte {
	if s := e.sectionAt(address); s != nil {
		return e.from(s, address-s.Addr)
	}
	return nil
}

// A spot is an offset in a section of an object, or an address in a linked file, whose section is then 0.
type spot struct {
	section int
	offset  uint64
}

func (e *entryReader) isLinked() bool { return e.file.Type != elf.ET_REL }

func (e *entryReader) spotOf(section int, offset uint64) spot {
	if e.isLinked() {
		section = 0
	}
	return spot{section, offset}
}

func isEntryTable(s *elf.Section) bool {
	if s == nil {
		return false
	}
	_, ok := layoutOf(s.Name)
	return ok
}

// relocations maps the places in entry tables that relocations fill to the bytes that they point at.
func (e *entryReader) relocations() map[spot][]byte {
	const relaSize = 24
	sections := e.file.Sections
	var symbols []elf.Symbol
	if !e.isLinked() {
		symbols, e.err = e.file.Symbols()
	}
	targets := map[spot][]byte{}
	for _, section := range sections {
		if section.Type != elf.SHT_RELA || !e.isLinked() && (int(section.Info) >= len(sections) || !isEntryTable(sections[section.Info])) {
			continue
		}
		for data := e.table(section); len(data) >= relaSize && e.err == nil; data = data[relaSize:] {
			le := binary.LittleEndian
			at, info, addend := e.spotOf(int(section.Info), le.Uint64(data)), le.Uint64(data[8:]), le.Uint64(data[16:])
			if e.isLinked() && elf.R_X86_64(elf.R_TYPE64(info)) == elf.R_X86_64_RELATIVE && isEntryTable(e.sectionAt(at.offset)) {
				targets[at] = e.atAddress(addend)
			} else if i := int(elf.R_SYM64(info)) - 1; i >= 0 && i < len(symbols) && int(symbols[i].Section) < len(sections) {
				targets[at] = e.from(sections[symbols[i].Section], symbols[i].Value+addend)
			}
		}
	}
	return targets
}
