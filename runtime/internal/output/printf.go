package output

/*
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum argument_type { AS_INT, AS_LONG, AS_DOUBLE, AS_LONG_DOUBLE, AS_POINTER, AS_STRING };

static int format_one(char *out, size_t room, const char *spec, enum argument_type type, uint64_t word, const char *text) {
	double real;
	long double extended;
	switch (type) {
	case AS_INT:
		return snprintf(out, room, spec, (int)word);
	case AS_LONG:
		return snprintf(out, room, spec, (long)word);
	case AS_DOUBLE:
		memcpy(&real, &word, sizeof real);
		return snprintf(out, room, spec, real);
	case AS_LONG_DOUBLE:
		memcpy(&extended, text, sizeof extended);
		return snprintf(out, room, spec, extended);
	case AS_POINTER:
		return snprintf(out, room, spec, (void *)word);
	default:
		return snprintf(out, room, spec, text);
	}
}
*/
import "C"

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"
)

// appendFormatted appends what the host's printf makes of a format, whose arguments are
// the remaining fields, and gives printf's result. Like printf, it stops at a conversion that fails.
func appendFormatted(out, format []byte, arguments *fields) (_ []byte, result int, err error) {
	for begin := len(out); ; {
		text, rest, found := bytes.Cut(format, []byte("%"))
		if out = append(out, text...); len(out)-begin > math.MaxInt32 {
			return out, failed, nil
		}
		if !found {
			return out, len(out) - begin, nil
		}
		c := conversion{rest: rest, arguments: arguments}
		known := c.parse()
		switch spelling := format[len(text) : len(format)-len(c.rest)]; {
		case c.verb == 'm':
			return out, failed, fmt.Errorf("device code has no errno, so its printf can't write %q", spelling)
		case !known:
			return out, failed, fmt.Errorf("a device's printf has the conversion %q, which is not one of C17's or POSIX's", spelling)
		case arguments.short:
			return out, failed, fmt.Errorf("a device's printf has sent no argument for %q\nnote: link the program again, if an earlier offcc made it", spelling)
		case c.verb == 0:
			return out, failed, nil
		case c.verb != 'n': // the device stores that count itself
			if out, known = c.appendTo(out); !known {
				return out, failed, nil
			}
		}
		format = c.rest
	}
}

// A conversion is one % specification. Its spec is rebuilt from checked parts,
// so that snprintf never reads an argument other than the one it is given.
type conversion struct {
	rest      []byte
	arguments *fields

	spec []byte
	verb byte // zero if the format ends first
	as   C.enum_argument_type
	word uint64
	text []byte
}

// take consumes a run of the given characters.
func (c *conversion) take(set string) []byte {
	run := c.rest[:len(c.rest)-len(bytes.TrimLeft(c.rest, set))]
	c.rest = c.rest[len(run):]
	return run
}

func (c *conversion) skip(prefix string) (found bool) {
	c.rest, found = bytes.CutPrefix(c.rest, []byte(prefix))
	return found
}

const digits = "0123456789"

// skipPosition passes over "N$". The device has already put the arguments in the order of their uses.
func (c *conversion) skipPosition() {
	if before := c.rest; len(c.take(digits)) == 0 || !c.skip("$") {
		c.rest = before
	}
}

// number reads a width or a precision, which is 0 if absent. One that no int holds is left for snprintf to refuse.
func (c *conversion) number() (n int) {
	if c.skip("*") {
		c.skipPosition()
		return int(int32(c.arguments.word()))
	}
	for _, digit := range c.take(digits) {
		n = min(n*10+int(digit-'0'), math.MaxInt32+1)
	}
	return n
}

// parse reports whether the conversion is one that devices know.
func (c *conversion) parse() bool {
	c.skipPosition()
	c.spec = append([]byte{'%'}, c.take("-+ #0'I")...)
	if width := c.number(); width != 0 {
		// A negative width reads as the "-" flag, which is what C makes of it.
		c.spec = strconv.AppendInt(c.spec, int64(width), 10)
	}
	if c.skip(".") {
		if precision := c.number(); precision >= 0 {
			c.spec = strconv.AppendInt(append(c.spec, '.'), int64(precision), 10)
		}
	}
	length := string(c.take("hljztqLZ"))
	if len(c.rest) == 0 {
		return true
	}
	c.verb, c.rest = c.rest[0], c.rest[1:]
	c.spec = append(append(c.spec, length...), c.verb, 0)
	return c.readArgument(length)
}

func (c *conversion) readArgument(length string) bool {
	is := func(verbs string, lengths ...string) bool {
		return strings.IndexByte(verbs, c.verb) >= 0 && slices.Contains(lengths, length)
	}
	const integers, reals = "diuoxXbB", "fFeEgGaA"
	switch {
	case c.verb == 'n':
	case is("s", "", "l"), is("S", ""):
		c.as = C.AS_STRING
		if text := c.arguments.bytes(); text != nil {
			// These zeros end a wide string too, even a damaged one.
			c.text = append(slices.Clip(text), make([]byte, 8)...)
		}
	case is(integers, "", "h", "hh"), is("c", "", "l"), is("C", ""):
		c.as, c.word = C.AS_INT, c.arguments.word()
	case is(integers, "l", "ll", "j", "z", "t", "q", "L", "Z"):
		c.as, c.word = C.AS_LONG, c.arguments.word()
	case is(reals, "", "l"):
		c.as, c.word = C.AS_DOUBLE, c.arguments.word()
	case is(reals, "L"):
		c.as = C.AS_LONG_DOUBLE
		for range 2 {
			c.text = binary.LittleEndian.AppendUint64(c.text, c.arguments.word())
		}
	case is("p", ""):
		c.as, c.word = C.AS_POINTER, c.arguments.word()
	default:
		// What is no conversion at all, as in "50%\n", the host prints as it stands.
		return length == "" && (c.verb > unicode.MaxASCII || !unicode.IsLetter(rune(c.verb))) && strings.IndexByte("$*.-+ #'"+digits, c.verb) < 0
	}
	return true
}

// appendTo fails for a character that the locale can't encode, or a field too long for an int.
func (c *conversion) appendTo(out []byte) (_ []byte, ok bool) {
	for needed := 64; ; {
		out = slices.Grow(out, needed)
		room := out[len(out):cap(out)]
		size := int(C.format_one(cString(room), C.size_t(len(room)), cString(c.spec), c.as, C.uint64_t(c.word), cString(c.text)))
		if size < len(room) {
			return out[:len(out)+max(size, 0)], size >= 0
		}
		needed = size + 1
	}
}

// cString lends C a slice for the length of one call.
func cString(text []byte) *C.char {
	return (*C.char)(unsafe.Pointer(unsafe.SliceData(text)))
}
