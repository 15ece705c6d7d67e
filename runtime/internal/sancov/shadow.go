package sancov

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"

	"github.com/offcc/offcc/internal/format/offload"
)

// A shadow is a shared object that stands for an image on the host. It has a stub
// for each block and site, with the name and line of the device's code, so
// consumers tell their PCs apart, and symbolisers can read them.
type shadow struct {
	files   []string
	places  []offload.SourceLine
	symbols []elf.Sym64
	names   []byte
}

// stubCode calls its third argument with the first two: push %rbp; mov %rsp,%rbp; call *%rdx; pop %rbp; ret.
const (
	stubCode     = "\x55\x48\x89\xe5\xff\xd2\x5d\xc3"
	stubBytes    = len(stubCode)
	returnOffset = 6
)

// The file is loaded as it lies: a writable page of headers, then the stubs.
const (
	dynamicOffset = 512
	textOffset    = 4096
)

// The sections, in order.
const (
	inText = 1 + iota
	inSymbols
	inAbbreviations
	inInfo
	inLines
	inNames
	sectionCount
)

func newShadow(files []string) *shadow {
	return &shadow{files: files, symbols: []elf.Sym64{{}}, names: []byte{0}}
}

func (s *shadow) name(text string) uint32 {
	s.names = append(s.names, text+"\x00"...)
	return uint32(len(s.names) - len(text) - 1)
}

func (s *shadow) addFunction(name string, places []offload.SourceLine) {
	s.symbols = append(s.symbols, elf.Sym64{Name: s.name(name), Info: elf.ST_INFO(elf.STB_GLOBAL, elf.STT_FUNC), Shndx: inText,
		Value: uint64(textOffset + len(s.places)*stubBytes), Size: uint64(len(places) * stubBytes)})
	s.places = append(s.places, places...)
}

// pack appends values of fixed size, which can't fail.
func pack(b []byte, values ...any) []byte {
	for _, value := range values {
		b, _ = binary.Append(b, binary.LittleEndian, value)
	}
	return b
}

// dwarfUnit puts the length and version before a unit of DWARF 4.
func dwarfUnit(body []byte) []byte {
	return append(pack(nil, uint32(2+len(body)), uint16(4)), body...)
}

// lineTable is as in DWARF 4, section 6.2. Each row sets its registers outright.
func (s *shadow) lineTable() []byte {
	const copyRow, advancePC, advanceLine, setFile, setAddress, endSequence, opcodeBase = 1, 2, 3, 4, 2, 1, 5
	// Instruction length, operations, is_stmt, line base and range, the opcodes' operands, and no folders.
	header := []byte{1, 1, 1, 0, 1, opcodeBase, 0, 1, 1, 1, 0}
	for _, file := range s.files {
		header = append(header, file+"\x00\x00\x00\x00"...)
	}
	header = append(header, 0)
	table := pack(nil, uint32(len(header)), header, []byte{0, 9, setAddress}, uint64(textOffset))
	line := int64(1)
	for _, place := range s.places {
		table = binary.AppendUvarint(append(table, setFile), uint64(place.File)+1)
		table = append(appendSigned(append(table, advanceLine), int64(place.Line)-line), copyRow, advancePC, byte(stubBytes))
		line = int64(place.Line)
	}
	return dwarfUnit(append(table, 0, 1, endSequence))
}

// appendSigned appends a signed LEB128.
func appendSigned(b []byte, n int64) []byte {
	for ; n < -64 || n >= 64; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}

func (s *shadow) bytes() []byte {
	const formAddress, formData8, formOffset = 0x01, 0x07, 0x17
	var text []byte
	for range s.places {
		text = append(text, stubCode...)
	}
	contents := [sectionCount][]byte{inText: text, inSymbols: pack(nil, s.symbols), inLines: s.lineTable(),
		inAbbreviations: {1, byte(dwarf.TagCompileUnit), 0,
			byte(dwarf.AttrLowpc), formAddress, byte(dwarf.AttrHighpc), formData8, byte(dwarf.AttrStmtList), formOffset, 0, 0, 0},
		inInfo: dwarfUnit(pack(nil, uint32(0), []byte{8, 1}, uint64(textOffset), uint64(len(text)), uint32(0)))}
	sections := [sectionCount]elf.Section64{
		inText:          {Name: s.name(".text"), Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC | elf.SHF_EXECINSTR), Addr: textOffset},
		inSymbols:       {Name: s.name(".symtab"), Type: uint32(elf.SHT_SYMTAB), Link: inNames, Info: 1, Entsize: elf.Sym64Size},
		inAbbreviations: {Name: s.name(".debug_abbrev"), Type: uint32(elf.SHT_PROGBITS)},
		inInfo:          {Name: s.name(".debug_info"), Type: uint32(elf.SHT_PROGBITS)},
		inLines:         {Name: s.name(".debug_line"), Type: uint32(elf.SHT_PROGBITS)},
		inNames:         {Name: s.name(".strtab"), Type: uint32(elf.SHT_STRTAB)},
	}
	contents[inNames] = s.names
	file := make([]byte, textOffset)
	for i := inText; i < sectionCount; i++ {
		sections[i].Off, sections[i].Size = uint64(len(file)), uint64(len(contents[i]))
		file = append(append(file, contents[i]...), make([]byte, -len(contents[i])&7)...)
	}

	// The loader insists on symbols, and finds only the zeros after this table.
	const zeros = dynamicOffset + 128
	dynamic := pack(nil, []elf.Dyn64{{Tag: int64(elf.DT_SYMTAB), Val: zeros}, {Tag: int64(elf.DT_SYMENT), Val: elf.Sym64Size},
		{Tag: int64(elf.DT_STRTAB), Val: zeros}, {Tag: int64(elf.DT_STRSZ), Val: 1}, {}})
	segment := func(kind elf.ProgType, flags elf.ProgFlag, offset, size int, align uint64) elf.Prog64 {
		return elf.Prog64{Type: uint32(kind), Flags: uint32(elf.PF_R | flags), Off: uint64(offset), Vaddr: uint64(offset),
			Filesz: uint64(size), Memsz: uint64(size), Align: align}
	}
	segments := []elf.Prog64{segment(elf.PT_LOAD, elf.PF_W, 0, textOffset, textOffset), segment(elf.PT_LOAD, elf.PF_X, textOffset, len(text), textOffset),
		segment(elf.PT_DYNAMIC, elf.PF_W, dynamicOffset, len(dynamic), 8), segment(elf.PT_GNU_STACK, elf.PF_W, 0, 0, 16)}
	const headerBytes, segmentBytes, sectionBytes = 64, 56, 64
	header := elf.Header64{Type: uint16(elf.ET_DYN), Machine: uint16(elf.EM_X86_64), Version: uint32(elf.EV_CURRENT), Ehsize: headerBytes,
		Phoff: headerBytes, Phentsize: segmentBytes, Phnum: uint16(len(segments)),
		Shoff: uint64(len(file)), Shentsize: sectionBytes, Shnum: sectionCount, Shstrndx: inNames}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	copy(file, pack(nil, header, segments))
	copy(file[dynamicOffset:], dynamic)
	return pack(file, sections)
}
