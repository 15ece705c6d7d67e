package elffile

import (
	"debug/dwarf"
	"path"
)

// LineAt gives the source line of an address, or "" if the file has no usable
// line table. It reads the DWARF anew, so it suits reports, not loops.
func (f *File) LineAt(addr uint64) (file string, line int) {
	// Damaged debug information must not hide the fault being reported.
	defer func() { _ = recover() }()
	debug, err := f.DWARF()
	if err != nil {
		return "", 0
	}
	unit, err := debug.Reader().SeekPC(addr)
	if err != nil {
		return "", 0
	}
	lines, err := debug.LineReader(unit)
	if err != nil || lines == nil {
		return "", 0
	}
	// LineReader.SeekPC needs sequences in order, which a linker doesn't promise.
	var row, previous dwarf.LineEntry
	for inSequence := false; lines.Next(&row) == nil; inSequence = !row.EndSequence {
		if inSequence && previous.Address <= addr && addr < row.Address && file != "" {
			return file, line
		}
		if !inSequence {
			file = ""
		}
		// Line 0 marks code that several lines share; the line before is the best guess.
		if row.Line != 0 && row.File != nil {
			file, line = SourcePath(unit, row.File), row.Line
		}
		previous = row
	}
	return "", 0
}

// SourcePath gives the path of a file in a unit's line table. In DWARF 5, Go 1.26
// puts the unit's folder before the name of its main file even if that is absolute.
func SourcePath(unit *dwarf.Entry, file *dwarf.LineFile) string {
	name, _ := unit.Val(dwarf.AttrName).(string)
	folder, _ := unit.Val(dwarf.AttrCompDir).(string)
	if path.IsAbs(name) && path.Clean(file.Name) == path.Join(folder, name) {
		return name
	}
	return file.Name
}
