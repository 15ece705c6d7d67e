// Package host handles the host's side of an offload program: device code
// embedded in objects, the inputs of a link and which of them the linker takes,
// entry tables, and the object that registers images with the runtime.
//
// It reads and writes 64-bit little-endian ELF itself, and starts no process.
// It has no state.
package host

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/format/elffile"
	"github.com/offcc/offcc/internal/format/offload"
)

// sectionOffloading is SHT_LLVM_OFFLOADING, by which LLVM's tools find containers.
const sectionOffloading elf.SectionType = 0x6fff4c0b

// sectionExclude is SHF_EXCLUDE, which keeps a section out of a linked program.
const sectionExclude = 0x80000000

// The sections of the entry table: since LLVM 20, and before.
const (
	entriesSection       = "llvm_offload_entries"
	legacyEntriesSection = "omp_offloading_entries"
)

const bitcodeMagic = "BC\xc0\xde"

// An Object is a file, or an archive's member, that a link takes.
type Object struct {
	Name   string
	Images []*offload.Image
	// Bitcode is the whole of an object for link-time optimisation. Only LLVM
	// can read its device code, so Images is left to the caller.
	Bitcode []byte
	// LegacyEntries says that it has an entry table from before LLVM 20.
	LegacyEntries bool
	// Marks are the places of target constructs that were compiled for the host alone. Only ScanMarks reads them.
	Marks []string
}

func hasPrefix(r *io.SectionReader, magic string) bool {
	start, err := elffile.ReadAt(r, 0, uint64(len(magic)))
	return err == nil && string(start) == magic
}

// readObject gives nil for a file that holds no device code.
func readObject(name string, r *io.SectionReader) (object *Object, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	if hasPrefix(r, bitcodeMagic) {
		// Bitcode keeps the names of its globals as plain bytes.
		data, err := elffile.ReadAt(r, 0, uint64(r.Size()))
		if err != nil || !bytes.Contains(data, []byte("llvm.embedded.object")) {
			return nil, err
		}
		return &Object{Name: name, Bitcode: data, LegacyEntries: bytes.Contains(data, []byte(legacyEntriesSection))}, nil
	}
	if !hasPrefix(r, elffile.Magic) {
		return nil, nil
	}
	t, err := elffile.ReadTable(r)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(t.Sections, func(s elf.Section64) bool { return s.Type == uint32(sectionOffloading) }) {
		return nil, nil
	}
	_, names, err := t.Names(r)
	if err != nil {
		return nil, err
	}
	object = &Object{Name: name}
	budget := uint64(r.Size())
	for _, s := range t.Sections {
		if s.Type != uint32(sectionOffloading) {
			named := names[min(int(s.Name), len(names)):]
			object.LegacyEntries = object.LegacyEntries || bytes.HasPrefix(named, []byte(legacyEntriesSection+"\x00"))
			continue
		}
		if s.Size > budget {
			return nil, fmt.Errorf("%w: its sections overlap or are cut short", elffile.ErrDamaged)
		}
		budget -= s.Size
		section, err := elffile.ReadAt(r, s.Off, s.Size)
		if err != nil {
			return nil, err
		}
		images, err := offload.Decode(section)
		if err != nil {
			return nil, fmt.Errorf("section %s: %w", offload.Section, err)
		}
		object.Images = append(object.Images, images...)
	}
	return object, nil
}

// callsAny says whether a relocatable object leaves a symbol with one of the prefixes undefined.
func callsAny(r *io.SectionReader, prefixes []string) bool {
	if hasPrefix(r, bitcodeMagic) {
		data, _ := elffile.ReadAt(r, 0, uint64(r.Size()))
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.Contains(data, []byte(prefix)) })
	}
	file, err := elffile.Open(r)
	if err != nil {
		return false
	}
	symbols, _ := file.Symbols()
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		return s.Section == elf.SHN_UNDEF && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) })
	})
}

// Embed adds a section of containers to a relocatable object. Doing so after the
// host's compile lets that run beside the device passes.
func Embed(object, containers []byte) ([]byte, error) {
	r := io.NewSectionReader(bytes.NewReader(object), 0, int64(len(object)))
	if !hasPrefix(r, elffile.Magic) {
		return nil, errors.New("the host's object is not 64-bit little-endian ELF, and offcc offloads only from x86-64 Linux")
	}
	t, err := elffile.ReadTable(r)
	if err != nil {
		return nil, err
	}
	header, names, err := t.Names(r)
	if err != nil {
		return nil, err
	}
	// The names and the table are written anew. Where they end the file, as they
	// do in what LLVM and GNU as write, their old place is used again.
	end := uint64(elffile.HeaderSize)
	for i := range t.Sections {
		if s := &t.Sections[i]; s != header && i > 0 && s.Type != uint32(elf.SHT_NOBITS) {
			end = max(end, min(s.Off+s.Size, uint64(len(object))))
		}
	}
	out := slices.Clone(object[:end])
	added := elf.Section64{Name: uint32(len(names)), Type: uint32(sectionOffloading), Flags: sectionExclude, Addralign: offload.Alignment}
	out = place(out, header, append(names, offload.Section+"\x00"...))
	out = place(out, &added, containers)
	t.Sections = append(t.Sections, added)
	return finish(t, out)
}

// place appends a section's content to a file, and records where.
func place(file []byte, section *elf.Section64, content []byte) []byte {
	file = pad(file, int(section.Addralign))
	section.Off, section.Size = uint64(len(file)), uint64(len(content))
	return append(file, content...)
}

func pad(data []byte, alignment int) []byte {
	alignment = min(max(alignment, 1), 4096)
	return append(data, make([]byte, (alignment-len(data)%alignment)%alignment)...)
}

// finish appends the table to a file, and writes the header at its start.
func finish(t *elffile.Table, file []byte) ([]byte, error) {
	file = pad(file, 8)
	t.Header.Shoff, t.Header.Shnum = uint64(len(file)), uint16(len(t.Sections))
	if len(t.Sections) >= int(elf.SHN_LORESERVE) {
		t.Header.Shnum, t.Sections[0].Size = 0, uint64(len(t.Sections))
	}
	if _, err := binary.Encode(file, binary.LittleEndian, &t.Header); err != nil {
		return nil, err
	}
	return binary.Append(file, binary.LittleEndian, t.Sections)
}
