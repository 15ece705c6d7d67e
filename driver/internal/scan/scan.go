// Package scan tells from text whether a source needs a device pass.
//
// Only preprocessed text can settle it, since macros build directives and a
// declare target function leaves no trace in host IR. But preprocessing costs a
// process, and raw text usually rules offload out. The package has no state.
package scan

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"

	"github.com/offcc/offcc/device"
)

// Hints are words, seen anywhere in raw text, that offload can't do without.
// Only pasting a word together from pieces hides it from them.
type Hints struct {
	omp, target bool
	// DeviceOnly says that one text has both words and tests a macro of the
	// device pass, so the host's preprocessed text may not show its directives.
	DeviceOnly bool
}

// Add looks at one more text.
func (h *Hints) Add(text []byte) {
	omp := false
	for at := range words(text, "omp") {
		// glibc's math.h declares vector functions.
		omp = omp || !bytes.HasPrefix(text[at:], []byte("omp.h")) && !bytes.HasPrefix(text[at:], []byte("omp declare simd "))
	}
	target := namesTarget(text)
	h.omp, h.target = h.omp || omp, h.target || target
	if omp && target {
		for _, macro := range device.Macros() {
			h.DeviceOnly = h.DeviceOnly || bytes.Contains(text, []byte(macro))
		}
	}
}

// namesTarget counts the selector target_device, which package amend answers with a region.
func namesTarget(text []byte) bool {
	return hasWord(text, "target") || hasWord(text, "declare_target") || hasWord(text, "target_device")
}

// OpenMP says whether the texts so far could make any directive but declare simd.
func (h *Hints) OpenMP() bool { return h.omp }

// Possible says whether the texts so far could make an offload directive.
func (h *Hints) Possible() bool {
	return h.omp && h.target
}

// Preprocessed says whether the output of -E has an offload directive.
func Preprocessed(text []byte) bool {
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#pragma omp ")); ok {
			// The preprocessor leaves _Pragma's and #pragma's alike on lines of their own.
			if namesTarget(rest) {
				return true
			}
		}
	}
	// Attributes, as in [[omp::directive(target)]], may span lines.
	for at := range words(text, "omp") {
		rest := bytes.TrimLeft(text[at+len("omp"):], " \t\n")
		if bytes.HasPrefix(rest, []byte(":")) {
			attribute, _, _ := bytes.Cut(rest, []byte("]]"))
			if namesTarget(attribute) {
				return true
			}
		}
	}
	return false
}

// Fortran says whether a Fortran source may have offload. It may inherit
// directives from an included file, or from the module of a submodule.
func Fortran(text []byte) bool {
	text = bytes.ToLower(text)
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("omp") && has("target") || has("include") || has("submodule")
}

// Limits on Guess, which must stay far cheaper than a front end.
const (
	maxGuessFiles = 200
	maxGuessDirs  = 32
)

// Guess says whether a source probably has offload, from it and the headers that
// it seems to include from dirs. A wrong guess costs time, and nothing else.
func Guess(source string, dirs []string) bool {
	dirs = dirs[:min(len(dirs), maxGuessDirs)]
	first, err := os.ReadFile(source)
	if err != nil {
		return false
	}
	type file struct {
		dir  string
		text []byte
	}
	queue, seen := []file{{filepath.Dir(source), first}}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		for line := range bytes.Lines(queue[0].text) {
			if hasWord(line, "omp") && (hasWord(line, "target") || bytes.Contains(line, []byte("nowait("))) {
				return true
			}
			name := includedName(line)
			if name == "" || seen[name] || len(seen) >= maxGuessFiles {
				continue
			}
			seen[name] = true
			for _, dir := range append([]string{queue[0].dir}, dirs...) {
				path := filepath.Join(dir, name)
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
					text, _ := os.ReadFile(path)
					queue = append(queue, file{filepath.Dir(path), text})
					break
				}
			}
		}
	}
	return false
}

func includedName(line []byte) string {
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("#"))
	if !ok {
		return ""
	}
	if rest, ok = bytes.CutPrefix(bytes.TrimSpace(rest), []byte("include")); !ok {
		return ""
	}
	return headerName(rest)
}

// headerName reads the "name" or <name> that starts text, after any blanks and parenthesis.
func headerName(text []byte) string {
	text = bytes.TrimLeft(text, " \t(")
	if len(text) == 0 || text[0] != '"' && text[0] != '<' {
		return ""
	}
	end := bytes.IndexAny(text[1:], "\">\n")
	return string(text[1 : 1+max(end, 0)])
}

func hasWord(text []byte, word string) bool {
	for range words(text, word) {
		return true
	}
	return false
}

// words yields each place where word stands as a whole identifier.
func words(text []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; ; {
			at := bytes.Index(text[from:], []byte(word))
			if at < 0 {
				return
			}
			at += from
			from = at + len(word)
			whole := (at == 0 || !isIdentifier(text[at-1])) && (from == len(text) || !isIdentifier(text[from]))
			if whole && !yield(at) {
				return
			}
		}
	}
}

func isIdentifier(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
