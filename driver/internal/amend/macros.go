package amend

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	macroLine  = regexp.MustCompile(`^#(define|undef) (\w+)`)
	identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)
)

// KeepPragmaMacros takes text that was preprocessed with -dD, and leaves a macro defined only around each pragma that may use it.
// The preprocessor expands those of OpenMP's pragmas, but not the N of `unroll N` or `pack(N)`.
func KeepPragmaMacros(text []byte) []byte {
	definitions := map[string]string{}
	var edits []edit
	for _, t := range tokenise(text) {
		if t.text[0] != '#' {
			continue
		}
		if parts := macroLine.FindStringSubmatch(t.text); parts != nil {
			if delete(definitions, parts[2]); parts[1] == "define" {
				definitions[parts[2]] = t.text
			}
			edits = append(edits, edit{t.start, t.end(), ""})
		} else if strings.HasPrefix(t.text, "#pragma") && len(findSites(tokens{t})) == 0 {
			before, after := "", ""
			for _, name := range macrosOf(t.text, definitions) {
				before, after = before+definitions[name]+"\n", after+"\n#undef "+name
			}
			if before != "" {
				edits = append(edits, edit{t.start, t.end(), before + t.marker() + t.text + after + t.marker()})
			}
		}
	}
	return apply(text, edits)
}

// HasDoubtfulPragmas says whether RestoreMacros may change a text.
func HasDoubtfulPragmas(text []byte) bool { return len(doubtfulPragmas(tokenise(text))) > 0 }

// RestoreMacros takes each pragma that may use a macro which pop_macro has restored, since -dD does not show
// that, from a second preprocessing in which the pragmas' macros were expanded.
func RestoreMacros(text, expanded []byte) []byte {
	byPlace := func(list tokens) map[string]tokens {
		pragmas := map[string]tokens{}
		for _, t := range list {
			if strings.HasPrefix(t.text, "#pragma") {
				pragmas[t.marker()] = append(pragmas[t.marker()], t)
			}
		}
		return pragmas
	}
	list := tokenise(text)
	before, after := byPlace(list), byPlace(tokenise(expanded))
	var edits []edit
	for _, t := range doubtfulPragmas(list) {
		if i := slices.Index(before[t.marker()], t); i < len(after[t.marker()]) {
			edits = append(edits, edit{t.start, t.end(), after[t.marker()][i].text})
		}
	}
	return apply(text, edits)
}

// doubtfulPragmas lists the pragmas, other than OpenMP's, that may use a macro whose definition has changed.
func doubtfulPragmas(list tokens) (pragmas tokens) {
	// history has all of a macro's lines so far.
	history := map[string]string{}
	for _, t := range list {
		if t.text[0] != '#' {
			continue
		}
		if parts := macroLine.FindStringSubmatch(t.text); parts != nil {
			history[parts[2]] += t.text + "\n"
		} else if strings.HasPrefix(t.text, "#pragma") && len(findSites(tokens{t})) == 0 &&
			slices.ContainsFunc(macrosOf(t.text, history), func(name string) bool { return strings.Count(history[name], "\n") > 1 }) {
			pragmas = append(pragmas, t)
		}
	}
	return pragmas
}

// macrosOf lists the macros that a line may expand.
func macrosOf(line string, definitions map[string]string) []string {
	used := map[string]bool{}
	for work := []string{line}; len(work) > 0; work = work[1:] {
		names := identifier.FindAllString(work[0], -1)
		if strings.Contains(work[0], "##") {
			// Pasting can make any name.
			return slices.Sorted(maps.Keys(definitions))
		}
		for _, name := range names {
			if definitions[name] != "" && !used[name] {
				used[name], work = true, append(work, definitions[name])
			}
		}
	}
	return slices.Sorted(maps.Keys(used))
}
