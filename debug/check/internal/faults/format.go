package faults

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/checkwire"
)

// relative shortens the path of a file within a folder.
func relative(folder, file string) string {
	if short, err := filepath.Rel(folder, file); err == nil && filepath.IsLocal(short) {
		return short
	}
	return filepath.Clean(file)
}

// Text gives a report as a compiler would print it, with paths relative to a folder.
func (r *Report) Text(folder string) string {
	var text strings.Builder
	at := func(p Place) string { return fmt.Sprintf("%s:%d", relative(folder, p.File), p.Line) }
	line := func(p Place, label, message string) {
		where := "offcc"
		if p.Line != 0 {
			where = at(p)
		}
		fmt.Fprintf(&text, "%s: %s: %s\n", where, label, message)
	}
	line(r.Place, string(r.Severity), fmt.Sprintf("%s [%s]", r.Message, r.Kind))
	if t := r.Thread; t != nil {
		fmt.Fprintf(&text, "  by %s, in kernel %s\n", who(t.Team, t.Thread), r.Kernel)
		for i, f := range t.Stack {
			fmt.Fprintf(&text, "    #%d %s", i, f.Function)
			if f.Line != 0 {
				fmt.Fprintf(&text, " at %s", at(f.Place))
			}
			if f.Inlined {
				text.WriteString(" (inlined)")
			}
			text.WriteByte('\n')
		}
	}
	for _, note := range r.Notes {
		line(note.Place, "note", note.Message)
	}
	if r.Fix != "" {
		fmt.Fprintf(&text, "  fix: %s\n", r.Fix)
	}
	return info.Printable(text.String())
}

// Errors counts the reports that are not warnings.
func Errors(reports []*Report) (n int) {
	for _, r := range reports {
		if r.Severity == Error {
			n++
		}
	}
	return n
}

// Summary is the last line of a run.
func Summary(reports []*Report, status int) string {
	errors := Errors(reports)
	text := fmt.Sprintf("offcc check: %s, %s", count(uint64(errors), "error"), count(uint64(len(reports)-errors), "warning"))
	if status != 0 && errors == 0 {
		text += fmt.Sprintf("; the program ended with status %d", status)
	}
	if slices.ContainsFunc(reports, func(r *Report) bool { return r.Line == 0 }) {
		text = "offcc: note: build with -g for source lines and the names of variables\n" + text
	}
	return text + "\n"
}

// encode can't fail, since documents hold only text and integers.
func encode[T any](document T) []byte {
	text, _ := json.MarshalIndent(document, "", "  ")
	return append(text, '\n')
}

// JSON gives the reports of a run that ended with an exit status.
func JSON(reports []*Report, status int) []byte {
	return encode(struct {
		Version int       `json:"version"`
		Status  int       `json:"status"`
		Reports []*Report `json:"reports"`
	}{1, status, append([]*Report{}, reports...)})
}

// These types are the part of SARIF 2.1.0 that reports use.
type (
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID checkwire.Kind `json:"id"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifLogical struct {
		Name string `json:"name"`
	}
	sarifLocation struct {
		Physical *sarifPhysical `json:"physicalLocation,omitempty"`
		Logical  []sarifLogical `json:"logicalLocations,omitempty"`
		Message  *sarifText     `json:"message,omitempty"`
	}
	sarifFrame struct {
		Location sarifLocation `json:"location"`
	}
	sarifStack struct {
		Message sarifText    `json:"message"`
		Frames  []sarifFrame `json:"frames"`
	}
	sarifResult struct {
		Rule      checkwire.Kind  `json:"ruleId"`
		Level     Severity        `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
		Stacks    []sarifStack    `json:"stacks,omitempty"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules,omitempty"`
			} `json:"driver"`
		} `json:"tool"`
		Results []sarifResult `json:"results"`
	}
)

// sarifMessage escapes the brackets that would start a link.
func sarifMessage(text string) sarifText {
	return sarifText{strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text)}
}

func sarifPlace(folder string, p Place, function string) (l sarifLocation) {
	if p.Line != 0 {
		uri := url.URL{Path: relative(folder, p.File)}
		if filepath.IsAbs(uri.Path) {
			uri.Scheme = "file"
		}
		l.Physical = new(sarifPhysical)
		l.Physical.Artifact.URI, l.Physical.Region.StartLine = uri.String(), p.Line
	}
	if function != "" {
		l.Logical = []sarifLogical{{function}}
	}
	return l
}

// SARIF gives the reports as a log, with paths relative to a folder.
func SARIF(reports []*Report, folder string) []byte {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "offcc check"
	for _, r := range reports {
		if !slices.Contains(driver.Rules, sarifRule{r.Kind}) {
			driver.Rules = append(driver.Rules, sarifRule{r.Kind})
		}
		message := r.Message + "."
		if r.Fix != "" {
			message += " Fix: " + r.Fix + "."
		}
		result := sarifResult{Rule: r.Kind, Level: r.Severity, Message: sarifMessage(message), Locations: []sarifLocation{sarifPlace(folder, r.Place, r.Kernel)}}
		for _, note := range r.Notes {
			l := sarifPlace(folder, note.Place, "")
			l.Message = new(sarifMessage(note.Message))
			result.Related = append(result.Related, l)
		}
		if t := r.Thread; t != nil {
			stack := sarifStack{sarifMessage(who(t.Team, t.Thread)), []sarifFrame{}}
			for _, f := range t.Stack {
				stack.Frames = append(stack.Frames, sarifFrame{sarifPlace(folder, f.Place, f.Function)})
			}
			result.Stacks = []sarifStack{stack}
		}
		run.Results = append(run.Results, result)
	}
	return encode(struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}{"2.1.0", []sarifRun{run}})
}
