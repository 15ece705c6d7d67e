package ptx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	endToken       tokenKind = iota
	wordToken                // a name, or an opcode with its modifiers
	directiveToken           // a word that starts with a dot
	numberToken
	stringToken
	punctuationToken
)

type token struct {
	kind   tokenKind
	text   string
	line   int
	offset int
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end of the text"
	}
	return quote(t.text)
}

func quote(text string) string { return fmt.Sprintf("%.120q", text) }

// A scanner cuts text into tokens. Its first error sticks, and from then on it
// is at the end of the text, so that the parser need only check in its loops.
type scanner struct {
	text   string
	offset int
	line   int
	token  token
	err    *Error
	// anyPunctuation makes a token of a character that the parser has no use for.
	anyPunctuation bool
}

func (s *scanner) failAt(line int, format string, args ...any) {
	if s.err == nil {
		s.err = &Error{Line: line, Message: fmt.Sprintf(format, args...)}
	}
	s.offset = len(s.text)
	s.token = token{line: line, offset: s.offset}
}

func (s *scanner) fail(format string, args ...any) { s.failAt(s.token.line, format, args...) }

func (s *scanner) expected(what string) { s.fail("expected %s, found %s", what, s.token) }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNameByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$'
}

func (s *scanner) at(offset int) byte {
	if offset < len(s.text) {
		return s.text[offset]
	}
	return 0
}

func (s *scanner) skipSpace() {
	for {
		switch c := s.at(s.offset); {
		case c == '\n':
			s.line++
			s.offset++
		case c == ' ' || c == '\t' || c == '\r':
			s.offset++
		case c == '/' && s.at(s.offset+1) == '/':
			length := strings.IndexByte(s.text[s.offset:], '\n')
			if length < 0 {
				length = len(s.text) - s.offset
			}
			s.offset += length
		case c == '/' && s.at(s.offset+1) == '*':
			comment, _, closed := strings.Cut(s.text[s.offset+2:], "*/")
			if !closed {
				s.failAt(s.line, "comment is not closed")
				return
			}
			s.line += strings.Count(comment, "\n")
			s.offset += len(comment) + 4
		default:
			return
		}
	}
}

// next returns the current token and moves to the one after it.
func (s *scanner) next() token {
	current := s.token
	s.skipSpace()
	if s.offset == len(s.text) {
		s.token = token{line: s.line, offset: s.offset}
		return current
	}
	start, end, kind := s.offset, s.offset+1, punctuationToken
	switch c := s.text[start]; {
	case isDigit(c):
		kind, end = numberToken, s.numberEnd(start)
	case c == '.':
		kind = directiveToken
		for isNameByte(s.at(end)) {
			end++
		}
	case isNameByte(c) || c == '%':
		kind, end = wordToken, s.wordEnd(start)
	case c == '"':
		kind = stringToken
		for ; s.at(end) != '"'; end++ {
			if s.at(end) == '\\' {
				end++
			}
			if end >= len(s.text) || s.text[end] == '\n' {
				s.failAt(s.line, "string is not closed")
				return current
			}
		}
		end++
	case !s.anyPunctuation && strings.IndexByte(",;:(){}[]<>+-=@!|", c) < 0:
		s.failAt(s.line, "unexpected character %q", s.text[start:end])
		return current
	}
	s.offset = end
	s.token = token{kind, s.text[start:end], s.line, start}
	return current
}

func (s *scanner) wordEnd(start int) int {
	for end := start + 1; ; end++ {
		if c := s.at(end); c == ':' && s.at(end+1) == ':' {
			end++
		} else if !isNameByte(c) && c != '.' {
			return end
		}
	}
}

func (s *scanner) numberEnd(start int) int {
	prefixed := s.at(start) == '0' && strings.IndexByte("xfdb", s.at(start+1)|0x20) >= 0
	for end := start + 1; ; end++ {
		c := s.at(end)
		exponentSign := (c == '+' || c == '-') && !prefixed && s.at(end-1)|0x20 == 'e'
		if !isNameByte(c) && c != '.' && !exponentSign {
			return end
		}
	}
}

func (s *scanner) is(text string) bool { return s.token.text == text }

func (s *scanner) accept(text string) bool {
	if !s.is(text) {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(text string) {
	if !s.accept(text) {
		s.expected(quote(text))
	}
}

// name reads an identifier that is being declared.
func (s *scanner) name() string {
	if s.token.kind != wordToken || strings.ContainsAny(s.token.text, ".:") {
		s.expected("a name of letters, digits, _ and $")
	}
	return s.next().text
}

// number reads a literal, with its sign (PTX ISA, "Constants").
func (s *scanner) number() Operand {
	negative := s.accept("-")
	if s.token.kind != numberToken {
		s.expected("a number")
		return Operand{Kind: IntegerOperand}
	}
	o, ok := parseNumber(s.token.text)
	if !ok {
		s.fail("bad number %s", s.token)
	}
	s.next()
	switch {
	case !negative:
	case o.Kind == Float32Operand:
		o.Value ^= 1 << 31
	case o.Kind == Float64Operand:
		o.Value ^= 1 << 63
	default:
		o.Value = -o.Value
	}
	return o
}

func parseNumber(text string) (Operand, bool) {
	var prefix byte
	if len(text) > 2 && text[0] == '0' {
		prefix = text[1] | 0x20
	}
	switch {
	case strings.Contains(text, "_") || prefix == 'o':
		return Operand{Kind: IntegerOperand}, false // Go's spellings, which strconv would take
	case prefix == 'f':
		value, err := strconv.ParseUint(text[2:], 16, 32)
		return Operand{Kind: Float32Operand, Value: value}, err == nil && len(text) == 10
	case prefix == 'd':
		value, err := strconv.ParseUint(text[2:], 16, 64)
		return Operand{Kind: Float64Operand, Value: value}, err == nil && len(text) == 18
	case prefix != 'x' && strings.ContainsAny(text, ".eE"):
		value, err := strconv.ParseFloat(text, 64)
		return Operand{Kind: Float64Operand, Value: math.Float64bits(value)}, err == nil
	}
	value, err := strconv.ParseUint(strings.TrimSuffix(text, "U"), 0, 64)
	return Operand{Kind: IntegerOperand, Value: value}, err == nil
}

func (s *scanner) integer() uint64 {
	first := s.token
	o := s.number()
	if o.Kind != IntegerOperand {
		s.failAt(first.line, "expected an integer, found %s", first)
	}
	return o.Value
}

// bounded reads an integer of at most limit.
func (s *scanner) bounded(what string, limit uint64) uint64 {
	line := s.token.line
	value := s.integer()
	if value > limit {
		s.failAt(line, "%s is %d, and the limit is %d", what, int64(value), limit)
		return 0
	}
	return value
}

func (s *scanner) uint32(what string) uint32 { return uint32(s.bounded(what, math.MaxUint32)) }

// addend reads any number of terms such as +8, +-8 and -8.
func (s *scanner) addend() uint64 {
	var sum uint64
	for s.accept("+") || s.is("-") {
		sum += s.integer()
	}
	return sum
}

// quoted reads a string, undoing the escapes that LLVM writes.
func (s *scanner) quoted() string {
	if s.token.kind != stringToken {
		s.expected("a string")
		return ""
	}
	text := s.next().text
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text[1 : len(text)-1]
}
