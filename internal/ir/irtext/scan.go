// Package irtext reads and edits LLVM's assembly language.
//
// A Scanner reads the tokens and types of any version's text. It stops at its
// first error, and from then on gives only End tokens, so a parser may check for
// errors once, at its end.
//
// A Listing edits what today's LLVM prints, and is offcc's only editor of that.
// Prefer the binding, package llvm, wherever the C API can do the job.
//
// The package has no state. Each Scanner and Listing is for one goroutine.
package irtext

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxDepth bounds the nesting of types and of constants.
const MaxDepth = 200

// A Kind is a class of tokens.
type Kind uint8

// The kinds of tokens.
const (
	End    Kind = iota
	Word        // a keyword, or "..."
	Number      // an integer or a floating-point literal
	String      // with its quotes
	Local       // %name or %0
	Global      // @name or @0
	Label       // name: without the colon
	Mark        // any other character
)

// A Token is a piece of the text. Names lose quotes that they don't need, so
// that equal names have equal Text.
type Token struct {
	Kind       Kind
	Text       string
	Line       int
	Start, End int
}

func (t Token) String() string {
	if t.Kind == End {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", t.Text)
}

// An Error is a fault at a line of the input.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// A Scanner gives tokens one at a time. A copy of one looks ahead.
type Scanner struct {
	// Token is the next token to be taken, and Previous the last one taken.
	Token, Previous Token
	// Err is the first error.
	Err *Error
	// These say which spellings Type has read.
	SawTypedPointer, SawOpaquePointer bool

	text     string
	at, line int
	depth    int
}

// NewScanner starts at the first token of text.
func NewScanner(text string) *Scanner {
	s := &Scanner{text: text, line: 1}
	s.Next()
	return s
}

// Fail records an error at the next token's line, and ends the input.
func (s *Scanner) Fail(format string, args ...any) { s.FailAt(s.Token.Line, format, args...) }

// FailAt is Fail for a given line.
func (s *Scanner) FailAt(line int, format string, args ...any) {
	if s.Err == nil {
		s.Err = &Error{line, fmt.Sprintf(format, args...)}
	}
	s.at = len(s.text)
	s.Token = Token{Line: line, Start: s.at, End: s.at}
}

// Done says whether the input has ended.
func (s *Scanner) Done() bool { return s.Token.Kind == End }

// Is says whether the next token is one of the given words or marks.
func (s *Scanner) Is(texts ...string) bool {
	if s.Token.Kind == Word || s.Token.Kind == Mark {
		for _, text := range texts {
			if s.Token.Text == text {
				return true
			}
		}
	}
	return false
}

// Accept takes the next token if it is the given word or mark.
func (s *Scanner) Accept(text string) bool {
	found := s.Is(text)
	if found {
		s.Next()
	}
	return found
}

// Expect takes the given word or mark, or fails.
func (s *Scanner) Expect(text string) {
	if !s.Accept(text) {
		s.Fail("expected %q, found %s", text, s.Token)
	}
}

// Take takes a token of the given kind, or fails naming what was wanted.
func (s *Scanner) Take(kind Kind, wanted string) string {
	if s.Token.Kind != kind {
		s.Fail("expected %s, found %s", wanted, s.Token)
	}
	return s.Next().Text
}

// Count takes a whole number.
func (s *Scanner) Count() uint64 {
	n, err := strconv.ParseUint(s.Token.Text, 10, 64)
	if s.Token.Kind != Number || err != nil {
		s.Fail("expected a whole number, found %s", s.Token)
	}
	s.Next()
	return n
}

// List calls item for each item of a list with commas, and takes the closing mark.
func (s *Scanner) List(closing string, item func()) {
	for more := !s.Is(closing); more; more = s.Accept(",") {
		item()
	}
	s.Expect(closing)
}

// Enter counts one more level of nesting, until Leave.
func (s *Scanner) Enter() {
	if s.depth++; s.depth > MaxDepth {
		s.Fail("this is nested more than %d deep", MaxDepth)
	}
}

// Leave undoes Enter.
func (s *Scanner) Leave() { s.depth-- }

// Peek gives the token after the next.
func (s *Scanner) Peek() Token {
	ahead := *s
	ahead.Next()
	return ahead.Token
}

// Next takes a token.
func (s *Scanner) Next() Token {
	s.Previous = s.Token
	s.skipSpace()
	token := Token{Line: s.line, Start: s.at}
	if s.at == len(s.text) {
		token.Line = max(s.Previous.Line, 1)
	} else {
		token.Kind, token.Text = s.scan()
	}
	if token.End = s.at; s.Err == nil {
		s.Token = token
	}
	return s.Previous
}

func (s *Scanner) skipSpace() {
	for ; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '\n':
			s.line++
		case ' ', '\t', '\r':
		case ';':
			for s.at+1 < len(s.text) && s.text[s.at+1] != '\n' {
				s.at++
			}
		default:
			return
		}
	}
}

func (s *Scanner) scan() (Kind, string) {
	c := s.text[s.at]
	switch {
	case c == '%' || c == '@':
		kind, start := Local, s.at
		if c == '@' {
			kind = Global
		}
		if s.at++; s.looksAt('"') {
			return kind, string(c) + plainName(s.quoted())
		}
		if s.name() == "" {
			return Mark, string(c)
		}
		return kind, s.text[start:s.at]
	case c == '"':
		text := s.quoted()
		if s.looksAt(':') {
			s.at++
			return Label, plainName(text)
		}
		return String, text
	case isNameByte(c):
		start := s.at
		text := s.name()
		if s.looksAt(':') {
			s.at++
			return Label, text
		}
		if !isDigit(c) && c != '-' {
			return Word, text
		}
		if s.looksAt('+') {
			s.at++
			s.name()
		}
		return Number, s.text[start:s.at]
	}
	s.at++
	return Mark, s.text[s.at-1 : s.at]
}

func (s *Scanner) looksAt(c byte) bool { return s.at < len(s.text) && s.text[s.at] == c }

func (s *Scanner) name() string {
	start := s.at
	for s.at < len(s.text) && isNameByte(s.text[s.at]) {
		s.at++
	}
	return s.text[start:s.at]
}

// quoted reads a string, and spells it on one line.
func (s *Scanner) quoted() string {
	length := strings.IndexByte(s.text[s.at+1:], '"')
	if length < 0 {
		s.FailAt(s.line, "this string has no closing quote")
		return `""`
	}
	text := s.text[s.at : s.at+length+2]
	s.at += len(text)
	s.line += strings.Count(text, "\n")
	return strings.ReplaceAll(text, "\n", `\0A`)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '.' || c == '_' || c == '-' || c == '$'
}

func plainName(quoted string) string {
	name := quoted[1 : len(quoted)-1]
	if name == "" || isDigit(name[0]) || strings.ContainsFunc(name, func(r rune) bool { return r > 0x7f || !isNameByte(byte(r)) }) {
		return quoted
	}
	return name
}

// Unquote gives the bytes that a String token, or a name without its sigil, stands for.
func Unquote(text string) string {
	text = strings.TrimSuffix(strings.TrimPrefix(text, `"`), `"`)
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && strings.HasPrefix(text[i+1:], `\`) {
			i++
		} else if c == '\\' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		plain.WriteByte(c)
	}
	return plain.String()
}

// Quote spells bytes as a String token.
func Quote(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted = fmt.Appendf(quoted, `\%02X`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	return string(append(quoted, '"'))
}
