package session

import (
	"strings"
	"testing"
)

func show(text string) string {
	v, err := new(Session).Evaluate(text, nil)
	if err == nil {
		text, err = v.Format(0)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

// The answers are C's.
func TestArithmetic(t *testing.T) {
	for text, want := range map[string]string{
		"1 + 2 * 3 - 4": "3", "-7 / 2": "-3", "-7 % 2": "-1", "7 / 2.0": "3.5", "1 << 4 | 1": "17", "~0u": "4294967295",
		"-1 < 1u": "0", "-1 < 1": "1", "2147483648 + 1": "2147483649", "0x10 == 020": "1", "-16 >> 2": "-4",
		"(char)321": "65 'A'", "(unsigned short)-1": "65535", "(int)-2.9": "-2", "'\\n' + 0": "10", "0.1f": "0.1", "1e100": "1e+100",
		"0 && 1 / 0": "0", "1 || 1 / 0": "1", "0 ? 1 / 0 : 5": "5", "!3": "0", "sizeof 1L": "8", "1 /= 2": "1",
		"1 / 0": "error: division by zero", "1.5 % 2": "error: % needs integers", "(1": "error: a syntax error", "1 2": "error: a syntax error",
		"1 # 2": "error: invalid character", "x": "error: no symbol", "*1": "error: attempt to take contents", "$3": "error: history",
		strings.Repeat("(", 5000): "error: the expression passes the limit",
	} {
		if got := show(text); got != want && (!strings.HasPrefix(want, "error") || !strings.HasPrefix(got, want)) {
			t.Errorf("%.20s is %s, want %s", text, got, want)
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, seed := range []string{"a.b[1]->c(2, 3) @ 4", "(unsigned long *)1 + -2.5e3 ? '\\0' : $1", "&*sizeof 1 = 2 << 70"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if show(text) == "" {
			t.Errorf("%q gives neither a value nor an error", text)
		}
	})
}
