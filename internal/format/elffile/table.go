package elffile

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// Magic starts a 64-bit little-endian file.
const Magic = elf.ELFMAG + "\x02\x01"

// The sizes of the file's header and of each section's.
const (
	HeaderSize        = 64
	SectionHeaderSize = 64
)

// ErrDamaged is wrapped by every error about a malformed file.
var ErrDamaged = errors.New("damaged ELF file")

var errCutShort = fmt.Errorf("%w: it is cut short", ErrDamaged)

var le = binary.LittleEndian

// A Table is the part of a file that says where the rest is.
type Table struct {
	Header   elf.Header64
	Sections []elf.Section64
}

// ReadTable is far cheaper than Open, since it reads no names.
func ReadTable(r *io.SectionReader) (*Table, error) {
	t := new(Table)
	raw, err := ReadAt(r, 0, HeaderSize)
	if err != nil {
		return nil, err
	}
	if string(raw[:len(Magic)]) != Magic {
		return nil, fmt.Errorf("%w: it does not start as a 64-bit little-endian one does", ErrDamaged)
	}
	if _, err := binary.Decode(raw, le, &t.Header); err != nil || t.Header.Shoff == 0 {
		return t, err
	}
	if t.Header.Shentsize != SectionHeaderSize {
		return nil, fmt.Errorf("%w: its section headers have %d bytes", ErrDamaged, t.Header.Shentsize)
	}
	count := uint64(t.Header.Shnum)
	if count == 0 {
		// With 65,280 sections or more, the first one's size is their number.
		if raw, err = ReadAt(r, t.Header.Shoff, SectionHeaderSize); err != nil {
			return nil, err
		}
		count = min(le.Uint64(raw[32:]), uint64(r.Size()))
	}
	if raw, err = ReadAt(r, t.Header.Shoff, count*SectionHeaderSize); err != nil {
		return nil, err
	}
	t.Sections = make([]elf.Section64, 0, count)
	for h := range slices.Chunk(raw, SectionHeaderSize) {
		t.Sections = append(t.Sections, elf.Section64{
			Name: le.Uint32(h), Type: le.Uint32(h[4:]), Flags: le.Uint64(h[8:]), Addr: le.Uint64(h[16:]),
			Off: le.Uint64(h[24:]), Size: le.Uint64(h[32:]), Link: le.Uint32(h[40:]), Info: le.Uint32(h[44:]),
			Addralign: le.Uint64(h[48:]), Entsize: le.Uint64(h[56:]),
		})
	}
	return t, nil
}

// Names gives the header and the content of the section that holds the sections' names.
func (t *Table) Names(r *io.SectionReader) (*elf.Section64, []byte, error) {
	index := int(t.Header.Shstrndx)
	if index == int(elf.SHN_XINDEX) && len(t.Sections) > 0 {
		index = int(t.Sections[0].Link)
	}
	if index == 0 || index >= len(t.Sections) {
		return nil, nil, fmt.Errorf("%w: it has no section names", ErrDamaged)
	}
	header := &t.Sections[index]
	if elf.SectionFlag(header.Flags)&elf.SHF_COMPRESSED != 0 {
		return nil, nil, fmt.Errorf("%w: its section names are compressed", ErrDamaged)
	}
	names, err := ReadAt(r, header.Off, header.Size)
	return header, names, err
}

// ReadAt allocates only once it knows that the bytes are there.
func ReadAt(r *io.SectionReader, offset, size uint64) ([]byte, error) {
	if !holds(r, offset, size) {
		return nil, errCutShort
	}
	data := make([]byte, size)
	_, err := io.ReadFull(io.NewSectionReader(r, int64(offset), int64(size)), data)
	return data, err
}

func holds(r *io.SectionReader, offset, size uint64) bool {
	total := uint64(r.Size())
	return offset <= total && size <= total-offset
}
