// Package hostcode reads what a tracer needs from a program or library: where
// its probes and entry points lie, its offload entries, and its source lines.
//
// Places are offsets in the file, as uprobes and /proc/PID/maps give them. The
// package has no state, and an Object is for one goroutine at a time.
package hostcode

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/offcc/offcc/internal/format/elffile"
	"github.com/offcc/offcc/internal/system/files"
)

// maxReadBytes bounds the sections that are read for one purpose, and so the tracer's memory.
const maxReadBytes = 48 << 20

var le = binary.LittleEndian

// An Object is an open program or library.
type Object struct {
	*elffile.File
	source io.ReaderAt
}

// OpenRegular opens a file that a process has named, which must not make the tracer wait.
func OpenRegular(path string) (*os.File, os.FileInfo, error) {
	if files.IsSpecial(path) {
		return nil, nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		files.Close(file)
		return nil, nil, err
	}
	return file, info, nil
}

// Read reads the headers of a file, which must stay open.
func Read(file *io.SectionReader) (*Object, error) {
	parsed, err := elffile.Open(file)
	if err != nil {
		return nil, err
	}
	return &Object{parsed, file}, nil
}

// With calls use on the object at path, if there is one.
func With(path string, use func(*Object)) {
	file, info, err := OpenRegular(path)
	if err != nil {
		return
	}
	defer files.Close(file)
	if object, err := Read(io.NewSectionReader(file, 0, info.Size())); err == nil {
		use(object)
	}
}

// offsetOf gives the place in the file of an address in a segment that has a flag.
func (o *Object) offsetOf(addr uint64, flag elf.ProgFlag) (uint64, bool) {
	for _, p := range o.Progs {
		if p.Type == elf.PT_LOAD && p.Flags&flag != 0 && addr-p.Vaddr < p.Filesz {
			return addr - p.Vaddr + p.Off, true
		}
	}
	return 0, false
}

func (o *Object) content(name string) []byte {
	s := o.Section(name)
	if s == nil || s.FileSize > maxReadBytes {
		return nil
	}
	data, _ := o.Content(s)
	return data
}

// A Probe is a USDT probe.
type Probe struct {
	Name, Arguments   string
	Offset, Semaphore uint64
}

// Probes gives the probes of one provider, all of which must have semaphores.
func (o *Object) Probes(provider string) ([]Probe, error) {
	const headerBytes, addressBytes, version = 12, 24, 3
	padded := func(size uint32) uint64 { return (uint64(size) + 3) &^ 3 }
	var probes []Probe
	for notes := o.content(".note.stapsdt"); len(notes) > 0; {
		if len(notes) < headerBytes || headerBytes+padded(le.Uint32(notes))+padded(le.Uint32(notes[4:])) > uint64(len(notes)) {
			return nil, fmt.Errorf("%w: a note of .note.stapsdt is cut short", elffile.ErrDamaged)
		}
		kind, body := le.Uint32(notes[8:]), notes[headerBytes+padded(le.Uint32(notes)):]
		body, notes = body[:le.Uint32(notes[4:])], body[padded(le.Uint32(notes[4:])):]
		texts := bytes.SplitN(body[min(addressBytes, len(body)):], []byte{0}, 4)
		if kind != version || len(texts) < 4 || string(texts[0]) != provider {
			continue
		}
		// Prelinking moves the code, and leaves the notes as they were.
		var moved uint64
		if base := o.Section(".stapsdt.base"); base != nil {
			moved = base.Addr - le.Uint64(body[8:])
		}
		offset, inCode := o.offsetOf(le.Uint64(body)+moved, elf.PF_X)
		semaphore, inData := o.offsetOf(le.Uint64(body[16:])+moved, elf.PF_W)
		if !inCode || !inData || !o.isNop(offset) {
			return nil, fmt.Errorf("%w: probe %q or its semaphore is not where its note says", elffile.ErrDamaged, texts[1])
		}
		probes = append(probes, Probe{string(texts[1]), string(texts[2]), offset, semaphore})
	}
	return probes, nil
}

// isNop keeps a breakpoint out of the middle of an instruction.
func (o *Object) isNop(offset uint64) bool {
	var code [1]byte
	_, err := o.source.ReadAt(code[:], int64(offset))
	return err == nil && code[0] == 0x90
}

// Exports gives the places of the named functions, if the object exports the first of them.
func (o *Object) Exports(names ...string) map[string]uint64 {
	// Most libraries are ruled out without making a string of each symbol.
	if !bytes.Contains(o.content(".dynstr"), []byte(names[0]+"\x00")) {
		return nil
	}
	symbols, _ := o.DynamicSymbols()
	found := map[string]uint64{}
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) == elf.STT_FUNC && slices.Contains(names, s.Name) {
			if offset, ok := o.offsetOf(s.Value, elf.PF_X); ok {
				found[s.Name] = offset
			}
		}
	}
	if found[names[0]] == 0 {
		return nil
	}
	return found
}

// RunPath gives the folders that the object names for its libraries.
func (o *Object) RunPath() (folders []string) {
	const entryBytes = 16
	names := o.content(".dynstr")
	for entry := range slices.Chunk(o.content(".dynamic"), entryBytes) {
		if len(entry) < entryBytes {
			break
		}
		if tag := elf.DynTag(le.Uint64(entry)); tag == elf.DT_RUNPATH || tag == elf.DT_RPATH {
			list, _ := o.Name(names[min(le.Uint64(entry[8:]), uint64(len(names))):])
			return strings.Split(list, ":")
		}
	}
	return nil
}
