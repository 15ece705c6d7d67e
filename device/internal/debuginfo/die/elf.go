package die

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/offcc/offcc/debug/expr"
)

const (
	listsSection = ".debug_loclists"
	// listsHeader is the size of the header of .debug_loclists, which ends in the number of lists.
	listsHeader = 12
)

// EditObject lets edit change the entries and the location lists of a 64-bit
// ELF relocatable. An attribute of form Loclistx is an index into the lists.
func EditObject(object []byte, edit func(*Tree, []expr.List) error) ([]byte, error) {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, err
	}
	content := map[string][]byte{}
	for _, s := range file.Sections {
		if _, twice := content[s.Name]; twice && s.Name == InfoSection || RefersToEntries(s.Name) {
			return nil, fmt.Errorf("the repair can't keep the section %s up to date", s.Name)
		}
		if s.Type != elf.SHT_NOBITS {
			content[s.Name] = object[s.Offset:][:s.FileSize]
		}
	}
	if len(content[InfoSection]) == 0 {
		return object, nil
	}
	if content[".rela"+listsSection] != nil {
		return nil, errors.New("location lists with relocations are not supported")
	}
	lists, err := decodeLists(content[listsSection])
	if err != nil {
		return nil, err
	}
	info := Data{content[InfoSection], decodeRelocations(content[".rela"+InfoSection])}
	info, abbreviations, err := Edit(info, content[AbbrevSection], func(tree *Tree) error { return edit(tree, lists) })
	if err != nil {
		return nil, err
	}
	changed := map[string][]byte{InfoSection: info.Bytes, AbbrevSection: abbreviations, ".rela" + InfoSection: encodeRelocations(info.Relocations)}
	if len(lists) > 0 {
		if changed[listsSection], err = encodeLists(content[listsSection][:listsHeader], lists); err != nil {
			return nil, err
		}
	}
	return replaceSections(object, file, changed), nil
}

func decodeRelocations(section []byte) []Relocation {
	var relocations []Relocation
	for r := range slices.Chunk(section, binary.Size(elf.Rela64{})) {
		relocations = append(relocations, Relocation{Offset: le.Uint64(r), Info: le.Uint64(r[8:]), Addend: int64(le.Uint64(r[16:]))})
	}
	slices.SortStableFunc(relocations, func(a, b Relocation) int { return cmp.Compare(a.Offset, b.Offset) })
	return relocations
}

func encodeRelocations(relocations []Relocation) (section []byte) {
	for _, r := range relocations {
		section = le.AppendUint64(le.AppendUint64(le.AppendUint64(section, r.Offset), r.Info), uint64(r.Addend))
	}
	return section
}

// decodeLists reads the one table that LLVM writes for all units (DWARF 5, section 7.29).
func decodeLists(section []byte) ([]expr.List, error) {
	if len(section) == 0 {
		return nil, nil
	}
	if len(section) < listsHeader || int(le.Uint32(section)) != len(section)-4 {
		return nil, errors.New(listsSection + " is not one table")
	}
	table, count := section[listsHeader:], int(le.Uint32(section[listsHeader-4:]))
	if 4*count > len(table) {
		return nil, errTruncated
	}
	lists := make([]expr.List, count)
	for i := range lists {
		var err error
		if lists[i], err = expr.DecodeList(table[min(int(le.Uint32(table[4*i:])), len(table)):], 5, expr.Format{}); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func encodeLists(header []byte, lists []expr.List) ([]byte, error) {
	table := make([]byte, 4*len(lists))
	for i, list := range lists {
		le.PutUint32(table[4*i:], uint32(len(table)))
		encoded, err := list.Encode(expr.Format{})
		if err != nil {
			return nil, err
		}
		table = append(table, encoded...)
	}
	section := slices.Concat(header, table)
	le.PutUint32(section, uint32(len(section)-4))
	return section, nil
}

// replaceSections puts new contents at the end of the file. The linker leaves the old ones behind.
func replaceSections(object []byte, file *elf.File, contents map[string][]byte) []byte {
	const tableOffsetField, offsetField, sizeField = 0x28, 0x18, 0x20
	object = slices.Clone(object)
	for i, s := range file.Sections {
		content, ok := contents[s.Name]
		if !ok {
			continue
		}
		object = append(object, make([]byte, -len(object)&7)...)
		header := object[int(le.Uint64(object[tableOffsetField:]))+i*binary.Size(elf.Section64{}):]
		le.PutUint64(header[offsetField:], uint64(len(object)))
		le.PutUint64(header[sizeField:], uint64(len(content)))
		object = append(object, content...)
	}
	return object
}
