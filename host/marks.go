package host

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/format/elffile"
)

// An object whose target constructs were compiled with no offload target has a mark, which says where the first of them is.
// The mark is part of the object's recorded command line. That takes no memory at run time, and
// outlasts assembly, link-time optimisation, a partial link and the link of a shared library.
const (
	markStart, markEnd = "offcc_target_on_host=", ";"
	markSection        = ".GCC.command.line"
)

// Mark gives the mark for a construct's place, as one word that needs no escapes.
func Mark(place string) string {
	return markStart + strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(`\"'`+markEnd, r) {
			return '?'
		}
		return r
	}, place) + markEnd
}

// readMarked gives nil for a file with no mark. It leaves a damaged file for the linker to report.
func readMarked(name string, r *io.SectionReader) (*Object, error) {
	object := &Object{Name: name}
	var records []byte
	if hasPrefix(r, bitcodeMagic) {
		// Bitcode keeps the strings of its metadata as plain bytes.
		records, _ = elffile.ReadAt(r, 0, uint64(r.Size()))
		object.Bitcode = records
	} else if hasPrefix(r, elffile.Magic) {
		records = recordedCommands(r)
	}
	for _, rest := range bytes.Split(records, []byte(markStart))[1:] {
		if place, _, ok := bytes.Cut(rest, []byte(markEnd)); ok && !slices.Contains(object.Marks, string(place)) {
			object.Marks = append(object.Marks, string(place))
		}
	}
	if len(object.Marks) == 0 {
		return nil, nil
	}
	return object, nil
}

func recordedCommands(r *io.SectionReader) []byte {
	t, err := elffile.ReadTable(r)
	if err != nil {
		return nil
	}
	_, names, _ := t.Names(r)
	var records []byte
	for _, s := range t.Sections {
		if bytes.HasPrefix(names[min(int(s.Name), len(names)):], []byte(markSection+"\x00")) && int64(len(records)) < r.Size() {
			content, _ := elffile.ReadAt(r, s.Off, s.Size)
			records = append(records, content...)
		}
	}
	return records
}
