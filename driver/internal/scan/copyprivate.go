package scan

import (
	"bytes"
	"regexp"
	"sync"
)

// These match a line of Fortran in lower case, with no blanks.
var deviceLines = sync.OnceValue(func() (lines struct{ start, other, end, copyprivate *regexp.Regexp }) {
	lines.start = regexp.MustCompile(`^[!c*]\$omp(target|declaretarget($|device_type))`)
	lines.other = regexp.MustCompile(`^[!c*]\$omptarget(data|enter|exit|update)`)
	lines.end = regexp.MustCompile(`^([!c*]\$ompendtarget($|[^d])|end(subroutine|function|program|$))`)
	lines.copyprivate = regexp.MustCompile(`^[!c*]\$omp.*copyprivate\(`)
	return lines
})

// DeviceCopyprivate gives the first line of Fortran text with a copyprivate clause that may be in device code, or 0.
func DeviceCopyprivate(text []byte) int {
	lines, onDevice, number := deviceLines(), false, 0
	for line := range bytes.Lines(bytes.ToLower(text)) {
		number++
		switch line = bytes.Join(bytes.Fields(line), nil); {
		case lines.start.Match(line) && !lines.other.Match(line):
			onDevice = true
		case lines.end.Match(line):
			onDevice = false
		case onDevice && lines.copyprivate.Match(line):
			return number
		}
	}
	return 0
}
