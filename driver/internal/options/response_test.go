package options

import (
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/testing/testtool"
)

// expandFirst expands @a, where the texts are the files a, b, c and so on.
func expandFirst(limit responseLimits, texts ...string) ([]string, error) {
	e := expander{limit: limit, open: func(path string) (io.ReadCloser, error) {
		if len(path) != 1 || int(path[0]-'a') >= len(texts) {
			return nil, fs.ErrNotExist
		}
		return io.NopCloser(strings.NewReader(texts[path[0]-'a'])), nil
	}}
	err := e.expand([]string{"@a"}, 0)
	return e.words, err
}

func TestResponseFileEncodings(t *testing.T) {
	const clean = "-c 'é\nb' c\\\nd\n@absent\n"
	var little, big []byte
	for _, c := range "\ufeff" + clean {
		little, big = append(little, byte(c), byte(c>>8)), append(big, byte(c>>8), byte(c))
	}
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), string(little), string(big)} {
		if got, err := expandFirst(defaultLimits, text); err != nil || !slices.Equal(got, []string{"-c", "é\nb", "c\nd", "@absent"}) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
	if got, err := expandFirst(defaultLimits, "caf\xe9.c"); err != nil || got[0] != "caf\xe9.c" {
		t.Errorf("a path that is not UTF-8 became %q, %v", got, err)
	}
}

var smallLimits = responseLimits{depth: 32, files: 100, words: 2000, bytes: 64 << 10}

func TestResponseFileLimits(t *testing.T) {
	for want, texts := range map[string][]string{
		`"a": it ends inside a " quote`: {`-DX="a`},
		"NUL":                           {"-\x00c\x00"},
		`"a" includes itself`:           {"@b", "@a"},
		"and 100 files":                 {"@b @b", strings.Repeat("@c ", 60), ""},
		"limit of 2000 words":           {"@b @b", strings.Repeat("x ", 1000)},
		"MiB":                           {"@b @b", strings.Repeat(" ", 32<<10)},
	} {
		if _, err := expandFirst(smallLimits, texts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error is %v, want %s", err, want)
		}
	}
}

// FuzzExpand takes its input as several files, with a bar between each two.
func FuzzExpand(f *testing.F) {
	f.Add([]byte("\ufeff-c 'a b' \"c\\\"d\" e\\ f '' @b\r\n|@c @z|\xff\xfe-\x00c\x00"))
	f.Add([]byte("@b @b|@c @c|@a"))
	testtool.FuzzParser(f, func(t *testing.T, input []byte) {
		words, err := expandFirst(smallLimits, strings.Split(string(input), "|")...)
		if err != nil {
			return
		}
		var quoted []byte
		for _, word := range words {
			quoted = append(quoted, plan.Quote(word)+"\n"...)
		}
		if again, err := Split(quoted); err != nil || !slices.Equal(again, words) {
			t.Fatalf("%q became %q, %v", words, again, err)
		}
	})
}
