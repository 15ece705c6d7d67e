package hostcode

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/system/procmaps"
)

// Lines turns the locations of a trace's records into those to show. The zero value is
// ready, and it is safe for concurrent use.
type Lines struct {
	mu      sync.Mutex
	open    map[string]openFile
	objects map[string]*lineTable
	// held counts the bytes of the objects' sections.
	held uint64
}

// maxOpen bounds the files that are held.
const maxOpen = 256

type openFile struct {
	*os.File
	inode uint64
	size  int64
}

func livePath(path string) string { return strings.TrimSuffix(path, " (deleted)") }

// Hold opens a mapping's file, by the name source, and keeps it until Close.
func (l *Lines) Hold(m *procmaps.Mapping, source string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := livePath(m.Path)
	old, known := l.open[path]
	if known && old.inode == m.Inode || !known && len(l.open) >= maxOpen {
		return
	}
	file, info, err := OpenRegular(source)
	if err != nil {
		return
	}
	if known {
		files.Close(old)
	} else if l.open == nil {
		l.open = map[string]openFile{}
	}
	l.open[path] = openFile{file, m.Inode, info.Size()}
	delete(l.objects, path)
}

// Close releases the files that are held.
func (l *Lines) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, file := range l.open {
		files.Close(file)
	}
	l.open = nil
}

type lineTable struct {
	code      []elf.ProgHeader
	debug     *dwarf.Data
	functions []elf.Symbol
}

// Resolve gives "FILE:LINE" for a call's "OBJECT+0xOFFSET", or else the function
// that makes the call. A file below the working directory loses that prefix.
func (l *Lines) Resolve(location string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at := strings.LastIndex(location, "+0x"); at >= 0 {
		if offset, err := strconv.ParseUint(location[at+len("+0x"):], 16, 64); err == nil {
			location = cmp.Or(l.table(livePath(location[:at])).describe(offset), filepath.Base(location))
		}
	}
	if folder, err := os.Getwd(); err == nil && folder != "/" {
		return strings.TrimPrefix(location, folder+"/")
	}
	return location
}

func (l *Lines) table(path string) *lineTable {
	if t := l.objects[path]; t != nil {
		return t
	}
	if l.objects == nil || l.held > maxReadBytes/2 {
		l.objects, l.held = map[string]*lineTable{}, 0
	}
	t := new(lineTable)
	if file, ok := l.open[path]; !ok {
		With(path, func(o *Object) { l.held += t.read(o) })
	} else if o, err := Read(io.NewSectionReader(file, 0, file.size)); err == nil {
		l.held += t.read(o)
	}
	l.objects[path] = t
	return t
}

// read leaves out what is too large, and gives the size of what it keeps.
func (t *lineTable) read(o *Object) (held uint64) {
	for _, p := range o.Progs {
		if p.Type == elf.PT_LOAD {
			t.code = append(t.code, p.ProgHeader)
		}
	}
	var debugBytes, symbolBytes uint64
	for _, s := range o.Sections {
		switch size := min(s.Size, maxReadBytes); {
		case strings.HasPrefix(s.Name, ".debug_"):
			debugBytes += size
		case s.Name == ".symtab" || s.Name == ".strtab":
			// Symbols take several times their size once they are read.
			symbolBytes += 4 * size
		}
	}
	if symbolBytes < maxReadBytes {
		t.functions, _ = o.Symbols()
		held = symbolBytes
	}
	if debugBytes > 0 && debugBytes+symbolBytes < maxReadBytes {
		t.debug, _ = o.DWARF()
		held += debugBytes
	}
	return held
}

func (t *lineTable) describe(offset uint64) string {
	for _, p := range t.code {
		if offset-p.Off >= p.Filesz {
			continue
		}
		// The address is that of the instruction after the call.
		call := offset - p.Off + p.Vaddr - 1
		if line := t.lineAt(call); line != "" {
			return line
		}
		for _, f := range t.functions {
			if elf.ST_TYPE(f.Info) == elf.STT_FUNC && call-f.Value < f.Size {
				return fmt.Sprintf("%s+%#x", f.Name, call+1-f.Value)
			}
		}
	}
	return ""
}

func (t *lineTable) lineAt(pc uint64) (line string) {
	if t.debug == nil {
		return ""
	}
	// debug/dwarf may panic on damaged data, which then has no lines.
	defer func() { _ = recover() }()
	unit, err := t.debug.Reader().SeekPC(pc)
	if err != nil {
		return ""
	}
	rows, err := t.debug.LineReader(unit)
	if rows == nil || err != nil {
		return ""
	}
	// A unit's sequences are in no order, which LineReader.SeekPC does not allow for.
	var row dwarf.LineEntry
	for last := (dwarf.LineEntry{EndSequence: true}); rows.Next(&row) == nil; last = row {
		if !last.EndSequence && last.Address <= pc && pc < row.Address && last.File != nil && last.Line != 0 {
			return fmt.Sprintf("%s:%d", filepath.Clean(last.File.Name), last.Line)
		}
	}
	return ""
}
