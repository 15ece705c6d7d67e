// Package ar reads static libraries: System V archives with GNU's or BSD's long
// names, and GNU's thin archives. An Archive is immutable.
package ar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// The first bytes of an archive.
const (
	Magic     = "!<arch>\n"
	ThinMagic = "!<thin>\n"
)

// A member's header has its name in 16 bytes, its size in 10 at offset 48, and ends in "`\n".
const (
	headerSize = 60
	maxName    = 4096
)

// ErrDamaged is wrapped by every error about a malformed archive.
var ErrDamaged = errors.New("damaged archive")

// An Archive is a list of members.
type Archive struct {
	// Thin says that the members' names are paths of files that hold their content.
	Thin    bool
	Members []Member
	// index is the symbol table's member, whose numbers are indexWidth bytes wide.
	index      Member
	indexWidth int
}

// A Member is Size bytes at Offset in the archive, or in the named file if that is thin.
type Member struct {
	Name         string
	Offset, Size int64
	header       int64
}

// Read lists the members of an archive of the given size.
func Read(r io.ReaderAt, size int64) (*Archive, error) {
	header := make([]byte, headerSize)
	magic := header[:len(Magic)]
	if _, err := r.ReadAt(magic, 0); err != nil || string(magic) != Magic && string(magic) != ThinMagic {
		return nil, fmt.Errorf("%w: it does not start with the magic text", ErrDamaged)
	}
	a := &Archive{Thin: string(magic) == ThinMagic}
	var names []byte
	for at := int64(len(Magic)); at < size; at += at & 1 {
		if _, err := r.ReadAt(header, at); err != nil || string(header[58:]) != "`\n" {
			return nil, fmt.Errorf("%w: the header at offset %d is cut short or malformed", ErrDamaged, at)
		}
		m := Member{Name: strings.TrimRight(string(header[:16]), " "), Offset: at + headerSize, header: at}
		var ok bool
		m.Size, ok = number(strings.TrimSpace(string(header[48:58])))
		at = m.Offset
		if !a.Thin || m.Name == "/" || m.Name == "//" || m.Name == "/SYM64/" {
			at += m.Size
		}
		if !ok || at > size {
			return nil, fmt.Errorf("%w: the member at offset %d runs past the end", ErrDamaged, m.header)
		}
		switch m.Name {
		case "/":
			a.index, a.indexWidth = m, 4
		case "/SYM64/":
			a.index, a.indexWidth = m, 8
		case "//":
			names = make([]byte, m.Size)
			if _, err := io.ReadFull(io.NewSectionReader(r, m.Offset, m.Size), names); err != nil {
				return nil, err
			}
		default:
			if !a.resolveName(&m, r, names) {
				return nil, fmt.Errorf("%w: the member at offset %d has a bad name, or one over %d bytes", ErrDamaged, m.header, maxName)
			}
			a.Members = append(a.Members, m)
		}
	}
	if a.lacksLastDefiner(r, size) {
		return nil, fmt.Errorf("%w: it ends before a member that its symbol table names", ErrDamaged)
	}
	return a, nil
}

// lacksLastDefiner is the only way to tell that an archive was cut between two members.
func (a *Archive) lacksLastDefiner(r io.ReaderAt, size int64) bool {
	width := int64(a.indexWidth)
	field := func(n uint64) uint64 {
		text := make([]byte, width)
		if width == 0 || n >= uint64(a.index.Size/width) {
			return 0
		}
		_, _ = r.ReadAt(text, a.index.Offset+int64(n)*width) // what can't be read stays zero
		return bigEndian(text)
	}
	return field(field(0)) >= uint64(size)
}

func (a *Archive) resolveName(m *Member, r io.ReaderAt, names []byte) bool {
	if text, ok := strings.CutPrefix(m.Name, "#1/"); ok && !a.Thin {
		length, ok := number(text)
		if !ok || length > min(m.Size, maxName) {
			return false
		}
		name := make([]byte, length)
		_, err := io.ReadFull(io.NewSectionReader(r, m.Offset, length), name)
		m.Name, m.Offset, m.Size = string(bytes.TrimRight(name, "\x00")), m.Offset+length, m.Size-length
		return err == nil
	}
	if a.Thin {
		m.Offset = 0
	}
	if text, ok := strings.CutPrefix(m.Name, "/"); ok {
		// In a thin archive, /NAME:HEADER is a member of an ordinary archive.
		text, inner, nested := strings.Cut(strings.TrimRight(text, " /"), ":")
		start, ok := number(text)
		if !ok || start >= int64(len(names)) {
			return false
		}
		name, _, ended := bytes.Cut(names[start:min(start+maxName, int64(len(names)))], []byte("\n"))
		if m.Name = string(name); nested {
			m.Offset, ok = number(inner)
			m.Offset += headerSize
		}
		if !ok || !ended {
			return false
		}
	}
	m.Name = strings.TrimSuffix(m.Name, "/")
	return true
}

func number(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 62)
	return int64(n), err == nil
}

// Rewrite writes an ordinary archive with the same members in the same order, and
// the same symbol table. member gives each one's new name, of up to 15 bytes, and content.
func (a *Archive) Rewrite(out io.WriterAt, r io.ReaderAt, member func(i int) (name string, content []byte, err error)) error {
	// The symbol table comes first, but holds the members' offsets, so it is written last.
	at := int64(len(Magic))
	put := func(name string, content []byte, at int64) (end int64, err error) {
		record := fmt.Appendf(nil, "%-16s%-12d%-6d%-6d%-8d%-10d`\n%s", name, 0, 0, 0, 644, len(content), content)
		if len(record)%2 == 1 {
			record = append(record, '\n')
		}
		_, err = out.WriteAt(record, at)
		return at + int64(len(record)), err
	}
	if a.indexWidth != 0 {
		at += headerSize + a.index.Size + a.index.Size&1
	}
	moved := map[int64]int64{}
	for i, m := range a.Members {
		name, content, err := member(i)
		if err != nil {
			return err
		}
		moved[m.header] = at
		if at, err = put(name+"/", content, at); err != nil {
			return err
		}
	}
	if _, err := out.WriteAt([]byte(Magic), 0); err != nil || a.indexWidth == 0 {
		return err
	}
	index, err := a.movedIndex(r, moved)
	if err == nil {
		_, err = put(a.index.Name, index, int64(len(Magic)))
	}
	return err
}

// readIndex reads the symbol table: a count, that many big-endian offsets of
// headers, and the symbols' names. offsets and names are parts of index.
func (a *Archive) readIndex(r io.ReaderAt) (index, offsets, names []byte, err error) {
	index = make([]byte, a.index.Size)
	width := a.indexWidth
	if _, err := r.ReadAt(index, a.index.Offset); err != nil || len(index) < width || bigEndian(index[:width]) >= uint64(len(index)/width) {
		return nil, nil, nil, fmt.Errorf("%w: the symbol table is cut short", ErrDamaged)
	}
	end := width * (1 + int(bigEndian(index[:width])))
	return index, index[width:end], index[end:], nil
}

func bigEndian(field []byte) uint64 {
	return binary.BigEndian.Uint64(append(make([]byte, 8-len(field), 8), field...))
}

// movedIndex gives the symbol table with its offsets changed.
func (a *Archive) movedIndex(r io.ReaderAt, moved map[int64]int64) ([]byte, error) {
	index, offsets, _, err := a.readIndex(r)
	for field := range slices.Chunk(offsets, a.indexWidth) {
		to, ok := moved[int64(bigEndian(field))]
		if !ok || len(field) == 4 && to>>32 != 0 {
			return nil, fmt.Errorf("%w: the symbol table names no member, or one past 4 GiB", ErrDamaged)
		}
		copy(field, binary.BigEndian.AppendUint64(nil, uint64(to))[8-len(field):])
	}
	return index, err
}

// Definers maps each symbol of the table to the first member that defines it.
func (a *Archive) Definers(r io.ReaderAt) (map[string]int, error) {
	if a.indexWidth == 0 {
		return nil, nil
	}
	_, offsets, names, err := a.readIndex(r)
	definers := map[string]int{}
	for field := range slices.Chunk(offsets, a.indexWidth) {
		var name []byte
		name, names, _ = bytes.Cut(names, []byte{0})
		i, found := slices.BinarySearchFunc(a.Members, int64(bigEndian(field)), func(m Member, header int64) int { return cmp.Compare(m.header, header) })
		if _, seen := definers[string(name)]; found && !seen {
			definers[string(name)] = i
		}
	}
	return definers, err
}
