package session

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// gdb's limits on what one value prints, and ours on what it reads to find repeats.
const (
	maxElements = 200
	maxDepth    = 20
	minRepeats  = 10
	maxReads    = 4096
)

// Formats lists the letters that Format takes, as after gdb's print/.
const Formats = "xdutoc"

type printer struct {
	format byte
	// elements and reads are what is left of the limits.
	elements, reads int
}

// Format prints the value as gdb does, in a format or with 0 naturally. It fails
// if the value as a whole can't be read; being optimised away is not a failure.
func (v *Value) Format(format byte) (string, error) {
	p := printer{format, maxElements, maxReads}
	text, err := p.value(v, 0)
	if errors.Is(err, expr.ErrAbsent) || errors.Is(err, errNotAllocated) {
		return describeFailure(err), nil
	}
	if v = v.referent(); err == nil && v.kind() == info.Pointer && format == 0 && !v.Type.Plain().Elem.Plain().IsChar {
		text = "(" + v.frame.typeName(v.Type) + ") " + text
	}
	return text, err
}

// String prints the value for a list of variables, with any failure in its place.
func (v *Value) String() string {
	return (&printer{0, maxElements, maxReads}).nested(v, 0)
}

// Brief is String, with "..." for aggregates.
func (v *Value) Brief() string {
	if kind := v.referent().kind(); kind == info.Array || kind == info.Record {
		return "..."
	}
	return v.String()
}

// TypeName spells the value's type, or its referent's.
func (v *Value) TypeName() string { return v.frame.typeName(v.referent().Type) }

// typeName says where a pointer points, unless it is generic.
func (f *Frame) typeName(t *info.Type) string {
	if plain := t.Plain(); plain.Kind == info.Pointer && f.image != nil {
		if space, err := f.image.PointsInto(plain); err == nil && space != debugwire.Generic {
			return string(space) + " " + t.String()
		}
	}
	return t.String()
}

func describeFailure(err error) string {
	switch {
	case errors.Is(err, expr.ErrAbsent):
		return "<optimized out>"
	case errors.Is(err, errNotAllocated):
		return "<not allocated>"
	}
	return "<error: " + err.Error() + ">"
}

func (p *printer) nested(v *Value, depth int) string {
	text, err := p.value(v, depth)
	if err != nil {
		return describeFailure(err)
	}
	return text
}

func (p *printer) value(v *Value, depth int) (string, error) {
	v = v.referent()
	if p.reads--; v.problem != nil {
		return "", v.problem
	}
	switch t := v.Type.Plain(); {
	case len(v.location) == 1 && v.location[0].Kind == expr.Absent:
		return "", expr.ErrAbsent
	case depth > maxDepth || p.reads < -maxReads:
		return "...", nil
	case t.Kind == info.Array:
		return p.array(v, depth)
	case t.Kind == info.String:
		return p.characters(v)
	case t.Kind == info.Record:
		var fields []string
		for _, m := range t.Members {
			fields = append(fields, strings.TrimPrefix(memberName(m)+" = "+p.nested(v.field(m), depth+1), " = "))
		}
		return "{" + strings.Join(fields, ", ") + "}", nil
	case t.Kind == info.Complex:
		half := &info.Type{Kind: info.Float, Bytes: t.Bytes / 2}
		return p.nested(v.part(half, 0), depth+1) + " + " + p.nested(v.part(half, 4*t.Bytes), depth+1) + "i", nil
	case t.Bytes == 16 && (t.Kind == info.Signed || t.Kind == info.Unsigned):
		return wideInteger(v)
	case v.isScalar():
		return p.scalar(v)
	}
	return "", fmt.Errorf("a value of type %v can't be printed", v.Type)
}

func wideInteger(v *Value) (string, error) {
	content, err := v.bytes(16)
	if err != nil {
		return "", err
	}
	slices.Reverse(content)
	n := new(big.Int).SetBytes(content)
	if v.isSigned() && n.Bit(127) != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 128))
	}
	return n.String(), nil
}

func (p *printer) scalar(v *Value) (string, error) {
	t := v.Type.Plain()
	n, err := v.word()
	if err != nil {
		return "", err
	}
	if t.Kind == info.Float {
		x, _ := v.real()
		if p.format == 0 {
			return formatFloat(x, t.Bytes), nil
		}
		n = uint64(int64(x))
	}
	unsigned, decimal := n&(math.MaxUint64>>(64-8*t.Bytes)), strconv.FormatUint(n, 10)
	if v.isSigned() || t.Kind == info.Float {
		decimal = strconv.FormatInt(int64(n), 10)
	}
	switch named := slices.IndexFunc(t.Enumerators, func(e info.Enumerator) bool { return uint64(e.Value) == n }); {
	case p.format == 'd':
		return strconv.FormatInt(int64(n<<(64-8*t.Bytes))>>(64-8*t.Bytes), 10), nil
	case p.format != 0 && p.format != 'c':
		return fmt.Sprintf(map[byte]string{'x': "%#x", 'u': "%d", 't': "%b", 'o': "%#o"}[p.format], unsigned), nil
	case p.format == 'c' || t.IsChar:
		return decimal + " '" + escape([]byte{byte(n)}, '\'') + "'", nil
	case named >= 0:
		return t.Enumerators[named].Name, nil
	case t.Kind == info.Bool && v.frame.fortran():
		return "." + strings.ToUpper(strconv.FormatBool(n != 0)) + ".", nil
	case t.Kind == info.Bool && n <= 1:
		return strconv.FormatBool(n != 0), nil
	case t.Kind == info.Pointer:
		return fmt.Sprintf("%#x", n) + pointedText(v), nil
	}
	return decimal, nil
}

func formatFloat(x float64, size uint64) string {
	bits, notation := 32, byte('f')
	if size == 8 {
		bits = 64
	}
	if magnitude := math.Abs(x); magnitude != 0 && (magnitude < 1e-4 || magnitude >= 1e17) {
		notation = 'e'
	}
	return strings.NewReplacer("+Inf", "inf", "Inf", "inf", "NaN", "nan").Replace(strconv.FormatFloat(x, notation, -1, bits))
}

// pointedText gives the string that a pointer to characters leads to, as far as it can be read.
func pointedText(v *Value) string {
	first := v.pointee()
	var text []byte
	for first.Type.Plain().IsChar && len(text) < maxElements {
		c, err := first.part(first.Type, 8*uint64(len(text))).word()
		if err != nil {
			break
		} else if c == 0 {
			return ` "` + escape(text, '"') + `"`
		}
		text = append(text, byte(c))
	}
	if len(text) == 0 {
		return ""
	}
	return ` "` + escape(text, '"') + `"...`
}

func escape(text []byte, quote byte) string {
	var escaped []byte
	for _, c := range text {
		switch named := strings.IndexByte("\a\b\t\n\v\f\r", c); {
		case c == quote || c == '\\':
			escaped = append(escaped, '\\', c)
		case named >= 0:
			escaped = append(escaped, '\\', "abtnvfr"[named])
		case c < ' ' || c > '~':
			escaped = fmt.Appendf(escaped, `\%03o`, c)
		default:
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

func quoted(first *Value, length int64, quote byte) (string, error) {
	content, err := first.bytes(uint64(min(max(length, 0), maxElements)))
	text := string(quote) + escape(bytes.TrimRight(content, "\x00"), quote) + string(quote)
	if length > maxElements {
		text += "..."
	}
	return text, err
}

// characters prints a Fortran string, whose length may be in a variable or in its descriptor.
func (p *printer) characters(v *Value) (string, error) {
	t := v.Type.Plain()
	length, err := v.bound(t.Count, int64(t.Bytes))
	space, _, _ := v.address()
	if err == nil && t.Count.Expression != nil {
		// DW_AT_string_length gives the place of the length.
		var n uint64
		n, err = v.frame.inMemory(longType(), space, uint64(length)).word()
		length = int64(n)
	}
	if err == nil && t.Data != nil {
		var address uint64
		address, err = v.compute(t.Data)
		v = v.frame.inMemory(t, v.frame.image.Vendor.Generic, address)
	}
	if err != nil {
		return "", err
	}
	return quoted(v, length, '\'')
}

func (p *printer) array(v *Value, depth int) (string, error) {
	t := v.Type.Plain()
	s, err := v.shape(0)
	switch {
	case err != nil:
		return "", err
	case s.count < 0:
		if _, address, ok := s.first.address(); ok {
			return fmt.Sprintf("%#x", address), nil
		}
		return "", expr.ErrAbsent
	case t.Elem.Plain().IsChar && p.format == 0 && !t.Fortran:
		return quoted(s.first, s.count, '"')
	}
	if _, _, inMemory := s.first.address(); inMemory && s.count > 0 {
		if _, err := s.first.bytes(1); err != nil {
			return "", err
		}
	}
	var items []string
	var i int64
	for i < s.count && p.elements > 0 && p.reads > 0 {
		text, run := p.nested(s.element(t, i), depth+1), int64(1)
		for left := p.elements; i+run < s.count && p.reads > 0; run++ {
			same := p.nested(s.element(t, i+run), depth+1) == text
			if p.elements = left; !same {
				break
			}
		}
		if run >= minRepeats {
			items, p.elements = append(items, fmt.Sprintf("%s <repeats %d times>", text, run)), p.elements-minRepeats
		} else {
			items, p.elements = append(items, slices.Repeat([]string{text}, int(run))...), p.elements-int(run)
		}
		i += run
	}
	text := strings.Join(items, ", ")
	if i < s.count {
		text += "..."
	}
	if t.Fortran {
		return "(" + text + ")", nil
	}
	return "{" + text + "}", nil
}
