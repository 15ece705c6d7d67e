package amend

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A place is a line as the line markers give it.
type place struct {
	// file is in quotes, as in a marker.
	file   string
	line   int
	system bool
	// inclusion counts the files entered so far, since one may be read twice.
	inclusion int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", strings.Trim(p.file, `"`), p.line) }

// marker starts a new line that counts as the place.
func (p place) marker() string {
	if p.system {
		return fmt.Sprintf("\n# %d %s 3\n", p.line, p.file)
	}
	return fmt.Sprintf("\n# %d %s\n", p.line, p.file)
}

// A token is a word, a number, a literal, "::", one other character, or a whole line that starts with '#'.
type token struct {
	text  string
	start int
	// spaced says that white space comes before it.
	spaced bool
	place
}

func (t token) end() int     { return t.start + len(t.text) }
func (t token) isWord() bool { return t.text != "" && isWordByte(t.text[0]) && !isDigit(t.text[0]) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z'
}

var lineMarker = regexp.MustCompile(`^#\s*(\d+) ("(?:[^"\\]|\\.)*")(.*)`)

type tokens []token

func tokenise(source []byte) (list tokens) {
	text, at := string(source), place{line: 1}
	startsLine, spaced := true, false
	for i := 0; i < len(text); {
		c, length := text[i], 1
		switch {
		case c == '\n':
			at.line, startsLine, spaced = at.line+1, true, true
		case c <= ' ':
			spaced = true
		case c == '#' && startsLine:
			line, _, _ := strings.Cut(text[i:], "\n")
			if parts := lineMarker.FindStringSubmatch(line); parts == nil {
				list = append(list, token{line, i, true, at})
			} else {
				number, _ := strconv.Atoi(parts[1])
				at = place{parts[2], number - 1, strings.Contains(parts[3], "3"), at.inclusion + strings.Count(parts[3], "1")}
			}
			length = len(line)
		default:
			length = tokenLength(text[i:])
			list = append(list, token{text[i : i+length], i, spaced, at})
			at.line += bytes.Count(source[i:i+length], []byte("\n"))
			startsLine, spaced = false, false
		}
		i += length
	}
	return list
}

func tokenLength(text string) int {
	n := 1
	switch c := text[0]; {
	case c == '"' || c == '\'':
		for ; n < len(text) && text[n] != c && text[n] != '\n'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		return min(n+1, len(text))
	case isWordByte(c):
		for n < len(text) && (isWordByte(text[n]) || isDigit(c) && (text[n] == '.' || text[n] == '\'')) {
			n++
		}
		if strings.HasPrefix(text[n-1:], `R"`) && strings.Contains(" R LR uR UR u8R ", " "+text[:n]+" ") {
			delimiter, body, _ := strings.Cut(text[n+1:], "(")
			_, rest, _ := strings.Cut(body, ")"+delimiter+`"`)
			return len(text) - len(rest)
		}
	case strings.HasPrefix(text, "::"):
		return 2
	}
	return n
}

// String spells the tokens on one line.
func (list tokens) String() string {
	var text strings.Builder
	for i, t := range list {
		if t.spaced && i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(t.text)
	}
	return text.String()
}

// is says whether the tokens from i on start with the texts.
func (list tokens) is(i int, texts ...string) bool {
	for k, text := range texts {
		if i < 0 || i+k >= len(list) || list[i+k].text != text {
			return false
		}
	}
	return true
}

func (t token) opens() bool  { return t.text == "(" || t.text == "[" || t.text == "{" }
func (t token) closes() bool { return t.text == ")" || t.text == "]" || t.text == "}" }

// closer gives the index of the bracket that closes the one at i, or the length if none does. Any other token closes itself.
func (list tokens) closer(i int) int {
	for depth := 0; i < len(list); i++ {
		if list[i].opens() {
			depth++
		} else if list[i].closes() {
			depth--
		}
		if depth <= 0 {
			break
		}
	}
	return i
}

// split cuts at each separator that is in no bracket, and in no conditional expression.
func (list tokens) split(separator string) (parts []tokens) {
	from, conditionals := 0, 0
	for i := 0; i < len(list); i = list.closer(i) + 1 {
		switch text := list[i].text; {
		case text == "?":
			conditionals++
		case text == ":" && conditionals > 0:
			conditionals--
		case text == separator && conditionals == 0:
			parts, from = append(parts, list[from:i]), i+1
		}
	}
	return append(parts, list[from:])
}
