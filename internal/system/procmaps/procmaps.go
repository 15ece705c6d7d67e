// Package procmaps reads which files a process has mapped as code. It has no state.
package procmaps

import (
	"fmt"
	"os"
	"strings"
)

// A Mapping is part of a file in a process's memory.
type Mapping struct {
	Start, End, Offset uint64
	Inode              uint64
	// Path ends in " (deleted)" if the file has lost its name.
	Path string
}

// Place names an address in the mapping as "PATH+0xOFFSET", which outlives the process.
func (m *Mapping) Place(addr uint64) string {
	return fmt.Sprintf("%s+%#x", m.Path, addr-m.Start+m.Offset)
}

// Code is a process's executable mappings of files.
type Code []Mapping

// Read takes a process's number, or "self".
func Read(process string) (Code, error) {
	text, err := os.ReadFile("/proc/" + process + "/maps")
	var code Code
	for line := range strings.Lines(string(text)) {
		var m Mapping
		var access, device string
		slash := strings.IndexByte(line, '/')
		if slash < 0 {
			continue
		}
		_, err := fmt.Sscanf(line[:slash], "%x-%x %s %x %s %d", &m.Start, &m.End, &access, &m.Offset, &device, &m.Inode)
		if err == nil && strings.Contains(access, "x") {
			m.Path = strings.TrimSuffix(line[slash:], "\n")
			code = append(code, m)
		}
	}
	return code, err
}

// Holding gives the last mapping that holds an address, or nil.
func (c Code) Holding(addr uint64) *Mapping {
	for i := len(c) - 1; i >= 0; i-- {
		if c[i].Start <= addr && addr < c[i].End {
			return &c[i]
		}
	}
	return nil
}
