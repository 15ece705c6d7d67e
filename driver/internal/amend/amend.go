// Package amend edits preprocessed C and C++, where clang drops what the source says
// before it writes any IR, or names one thing differently in its host and device passes.
//
// Every edit keeps the file and line of the code around it. The package has no state.
package amend

import (
	"bytes"
	"cmp"
	"slices"
)

// An edit replaces the bytes from start to end.
type edit struct {
	start, end int
	text       string
}

// apply makes edits that don't overlap.
func apply(text []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var result []byte
	from := 0
	for _, e := range edits {
		result, from = append(append(result, text[from:e.start]...), e.text...), e.end
	}
	return append(result, text[from:]...)
}

// Findings say what a text needs.
type Findings struct {
	// Amended says that Directives has changed the text.
	Amended bool
	// Crowded says that a region maps so many items that clang may use freed memory.
	Crowded bool
	// SharedLine says that two regions are on one line, as a macro's are.
	SharedLine bool
}

// Directives respells the clauses that clang accepts and then ignores, in whole or in part.
func Directives(text []byte) ([]byte, Findings, error) {
	expanded, err := expandMetadirectives(text)
	if err == nil && bytes.Contains(expanded, []byte("allocate")) {
		expanded, err = amendAlignments(expanded)
	}
	if err != nil {
		return nil, Findings{}, err
	}
	expanded = amendTaskReductions(expanded)
	found := Findings{Amended: !bytes.Equal(expanded, text)}
	text = expanded
	var edits []edit
	regions := lineCounter{}
	for _, site := range findSites(tokenise(text)) {
		changed, spelt := false, ""
		for _, d := range site.directives {
			amended, err := d.amend()
			if err != nil {
				return nil, found, err
			}
			changed, spelt = changed || amended != "", spelt+cmp.Or(amended, d.pragma())
			found.Crowded = found.Crowded || d.isCrowded()
			found.SharedLine = regions.before(d) > 0 || found.SharedLine
		}
		if changed {
			edits = append(edits, site.replace(spelt))
		}
	}
	found.Amended = found.Amended || len(edits) > 0
	return apply(text, edits), found, nil
}

// Concerns says whether Directives may find anything in a `#pragma omp` line that uses no macro.
func Concerns(line []byte) bool {
	_, found, err := Directives(line)
	// What a metadirective, a scan or an alignment needs depends on the lines around it.
	return err != nil || found != Findings{} || bytes.Contains(line, []byte("metadirective")) || bytes.Contains(line, []byte("inscan")) ||
		bytes.Contains(line, []byte("allocate")) && bytes.Contains(line, []byte("align"))
}

// amend gives the directive's replacement, or nothing if it needs none.
func (d directive) amend() (string, error) {
	if err := cmp.Or(d.checkVariants(), d.checkDeclaredVariant()); err != nil {
		return "", err
	}
	setUp := d.amendSections()
	spelt := d.amendNowait()
	if setUp == "" {
		return spelt, nil
	}
	return d.marker() + "{" + setUp + cmp.Or(spelt, d.pragma()) + "}", nil
}
