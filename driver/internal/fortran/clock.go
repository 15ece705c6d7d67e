package fortran

import (
	"bytes"
	"slices"
)

// MayUseClock says whether a text, or a list of flags, may expand __DATE__, __TIME__ or __TIMESTAMP__.
// flang reads the clock for every source, so only the text can tell.
func MayUseClock(text []byte) bool {
	if bytes.Contains(text, []byte("__DATE__")) || bytes.Contains(text, []byte("__TIME")) {
		return true
	}
	// A macro that pastes can spell any name. Comments often have rows of #.
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\\\r\n"), nil), []byte("\\\n"), nil)
	return slices.ContainsFunc(slices.Collect(bytes.Lines(text)), func(line []byte) bool {
		before, _, pastes := bytes.Cut(line, []byte("##"))
		return pastes && (bytes.Contains(bytes.ToLower(before), []byte("define")) || bytes.Contains(before, []byte("-D")))
	})
}
