package bundle

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	want := &Bundle{Language: "c", Folder: "/a b", Passes: []Pass{{"host", []byte("int a;\n")}, {"gfx90a", []byte("int \x00\xff;\n")}},
		Files: []File{{"\xe9.c", "/a b/?.c"}}, Compilers: []string{"omp.h"}, Macros: []string{"__gfx"}, Sided: []string{"-DA", "-DB"}}
	text := string(want.Append([]byte("int a;\n"), []string{"gpu.h"}))
	if !strings.HasPrefix(text, "int a;\n\n# 1 \"gpu.h\"\n") {
		t.Errorf("the text does not start with what is shown and the marker:\n%s", text)
	}
	for name, c := range map[string]struct {
		text string
		err  error
	}{
		"as written":   {text, nil},
		"as saved":     {"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n", nil},
		"edited":       {strings.Replace(text, "int a", "int b", 1), ErrEdited},
		"added to":     {text + "int b;\n", ErrEdited},
		"twice":        {text + text, ErrEdited},
		"cut short":    {text[:len(text)-20], ErrDamaged},
		"with no mark": {strings.Replace(text, opening, "\n", 1), ErrEdited},
	} {
		got, err := Read([]byte(c.text))
		if !Has([]byte(c.text)) || !errors.Is(err, c.err) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and the error %v, want the error %v", name, got, err, c.err)
		}
	}
}
