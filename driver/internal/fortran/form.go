package fortran

import (
	"regexp"
	"strings"
)

// A Form is the number of columns that count in a source of fixed form, or Free.
type Form int

// Free is the form of most sources.
const Free Form = 0

// labelColumns come before the text of a line in fixed form.
const labelColumns = 6

var (
	sentinel      = regexp.MustCompile(`(?i)^\s*!\$omp(&|\s+&?)`)
	fixedSentinel = regexp.MustCompile(`(?i)^[!c*]\$omp[^\r\n]`)
)

// isComment says whether a line is blank, a comment or a directive.
func (f Form) isComment(line string) bool {
	trimmed := strings.TrimSpace(line)
	return trimmed == "" || trimmed[0] == '!' || f != Free && strings.ContainsAny(line[:1], "cC*")
}

// joinDirective gives the text of the directive that starts some lines, and how many it takes. That is 0 for no directive.
func (f Form) joinDirective(lines []string) (text string, count int) {
	if f != Free {
		return f.joinFixed(lines)
	}
	for i, line := range lines {
		start := sentinel.FindString(line)
		if start == "" {
			if i > 0 && f.isComment(line) {
				continue
			}
			break
		}
		part, _, _ := strings.Cut(line[len(start):], "!")
		part, more := strings.CutSuffix(strings.TrimRight(part, " \t\r\n"), "&")
		if !strings.HasSuffix(start, "&") {
			text += " "
		}
		if text += part; !more {
			return text, i + 1
		}
	}
	return "", 0
}

func (f Form) joinFixed(lines []string) (text string, count int) {
	for i, line := range lines {
		if !fixedSentinel.MatchString(line) {
			if i > 0 && strings.HasPrefix(line, "#") && i+1 < len(lines) && continues(lines[i+1]) {
				return "", 0
			} else if i > 0 && f.isComment(line) {
				continue
			}
			break
		}
		if continues(line) != (i > 0) {
			break
		}
		part, _, _ := strings.Cut(line[labelColumns:min(len(line), int(f))], "!")
		text, count = text+strings.TrimRight(part, "\r\n"), i+1
	}
	return text, count
}

func continues(line string) bool {
	return fixedSentinel.MatchString(line) && !strings.ContainsAny(line[labelColumns-1:labelColumns], " 0\t")
}

// layOut gives the lines of a statement or directive.
func (f Form) layOut(line string) string {
	if f == Free {
		return line + "\n"
	}
	label := "     "
	if rest, found := strings.CutPrefix(line, "!$omp "); found {
		label, line = "!$omp", rest
	}
	text := label + " "
	for width := int(f) - labelColumns; len(line) > width; line = line[width:] {
		text += line[:width] + "\n" + label + "&"
	}
	return text + line + "\n"
}
