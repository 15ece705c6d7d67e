package die

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/internal/format/ptx"
)

// EditPTX lets edit change the entries of PTX text, and editListed each expression of its location lists.
func EditPTX(text []byte, edit func(*Tree), editListed func(expr.Expression) expr.Expression) ([]byte, error) {
	info, err := readSection(text, infoSection)
	if err != nil || len(info.Bytes) == 0 {
		return text, err
	}
	abbreviations, err := readSection(text, abbrevSection)
	if err != nil {
		return nil, err
	}
	tree, err := parse(info, abbreviations.Bytes)
	if err != nil {
		return nil, err
	}
	edit(tree)
	info, abbreviations.Bytes = tree.encode()
	text = writeSection(writeSection(text, infoSection, info), abbrevSection, abbreviations)
	return editLocationLists(text, editListed)
}

// editLocationLists may change sizes, since entries name their lists by label.
// Only a location's length and operations are single bytes in .debug_loc.
func editLocationLists(text []byte, edit func(expr.Expression) expr.Expression) (_ []byte, err error) {
	start, end := findSection(text, ".debug_loc")
	body := regexp.MustCompile(`(?:\n\.b8 \d+[^\n]*){2,}`).ReplaceAllFunc(text[start:end], func(lines []byte) []byte {
		var counted []byte
		for _, line := range bytes.Split(lines, []byte("\n.b8 "))[1:] {
			b, _ := strconv.Atoi(string(bytes.Fields(line)[0]))
			counted = append(counted, byte(b))
		}
		e, errDecode := expr.Decode(counted[2:], expr.Format{})
		encoded, errEncode := edit(e).Encode(expr.Format{})
		err = errors.Join(err, errDecode, errEncode)
		return appendBytes(nil, append(le.AppendUint16(nil, uint16(len(encoded))), encoded...))
	})
	return slices.Concat(text[:start], body, text[end:]), err
}

func appendBytes(text, data []byte) []byte {
	const bytesPerLine = 24
	for line := range slices.Chunk(data, bytesPerLine) {
		text = fmt.Appendf(text, "\n.b8 %d", line[0])
		for _, b := range line[1:] {
			text = fmt.Appendf(text, ",%d", b)
		}
	}
	return text
}

// findSection gives the bounds of what lies between a section's braces.
func findSection(text []byte, name string) (start, end int) {
	opening := []byte("\n\t.section\t" + name + "\n\t{")
	if start = bytes.Index(text, opening); start < 0 {
		return 0, 0
	}
	start += len(opening)
	return start, start + max(bytes.Index(text[start:], []byte("\n\t}")), 0)
}

// readSection parses the section alone, since inline assembly elsewhere may be beyond package ptx.
func readSection(text []byte, name string) (Data, error) {
	start, end := findSection(text, name)
	m, err := ptx.Parse(fmt.Appendf(nil, ".version 7.8\n.target sm_90\n.section %s {%s\n}\n", name, text[start:end]))
	if err != nil {
		return Data{}, fmt.Errorf("%s: %w", name, err)
	}
	section := m.Sections[0]
	data := Data{Bytes: section.Bytes}
	for _, r := range section.Relocations {
		data.Relocations = append(data.Relocations, Relocation{Offset: r.Offset, Addend: r.Addend, Symbol: r.Symbol, Size: r.Size})
	}
	if len(section.Labels) > 0 || slices.ContainsFunc(section.Relocations, func(r ptx.Relocation) bool { return r.Minus != "" }) {
		return Data{}, errors.New(name + ": labels and their differences are not supported")
	}
	return data, nil
}

func writeSection(text []byte, name string, data Data) []byte {
	var body []byte
	var at uint64
	for _, r := range data.Relocations {
		body = fmt.Appendf(appendBytes(body, data.Bytes[at:r.Offset]), "\n.b%d %s", 8*r.Size, r.Symbol)
		if r.Addend != 0 {
			body = fmt.Appendf(body, "%+d", r.Addend)
		}
		at = r.Offset + uint64(r.Size)
	}
	body = appendBytes(body, data.Bytes[at:])
	start, end := findSection(text, name)
	return slices.Concat(text[:start], body, text[end:])
}
