package scan

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestPreprocessed(t *testing.T) {
	for text, want := range map[string]bool{
		"#pragma omp target teams\n":                                    true,
		"int x;\n#pragma omp begin declare target\n":                    true,
		"#pragma omp metadirective when(device={kind(gpu)}: target)\n":  true,
		"[[ omp :: directive(\ntarget)]] ;":                             true,
		"[[using omp: decl(declare_target)]] int x;":                    true,
		"#pragma omp parallel for private(my_target)\nint target;\n":    false,
		"const char *s = \"#pragma omp target\"; [[gnu::target(\"\")]]": false,
	} {
		if got := Preprocessed([]byte(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestHintsSpanTexts(t *testing.T) {
	var h Hints
	h.Add([]byte("#include <omp.h>\nint target, compare;"))
	if h.Possible() {
		t.Error("a header's name is no directive")
	}
	h.Add([]byte(`#define OMP(x) _Pragma(STRING(omp x))`))
	if !h.Possible() || h.DeviceOnly {
		t.Errorf("got %+v", h)
	}
}

func TestVectorFunctionsAreNoHint(t *testing.T) {
	var h Hints
	if h.Add([]byte(`#define SIMD _Pragma ("omp declare simd notinbranch") // for this target`)); h.Possible() {
		t.Error("every file that includes math.h would be preprocessed")
	}
}

func TestPreamble(t *testing.T) {
	// The preamble ends at the bar, and a text without one has none.
	for _, text := range []string{
		"#include <vector>\n|int x;\n#include <map>\n",
		"/* a\n#include <no> */ // b\r\n\n # include <omp.h> // c\r\n#include <a/b.hpp>\r\n|\n// d\n",
		"#include <vector>\n|#define A\n#include <map>\n",
		"#include <vector>\n|#include \"own.hpp\" // <own.hpp>\n",
		"#include <vector>\n|// joined \\\n#include <map>\n",
		"#include <vector>\n|#include <map> /* open\n#include <set>\n*/",
		"#include <vector>\n|// old Mac\rint x;\n#include <map>\n",
		"#include <stdio.h>\n#include <omp.h>\n",
		"#include <stdio.h>\n#include <vector> // \\\n",
		"#if 0\n#include <vector>\n#endif\n",
		"#include <vector>",
		"/* #include <vector>\n",
		"",
	} {
		want, _, has := strings.Cut(text, "|")
		if !has {
			want = ""
		}
		if got := Preamble([]byte(strings.Replace(text, "|", "", 1))); string(got) != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzPreamble(f *testing.F) {
	f.Add([]byte("/* a */\n#include <vector> // b\nint x;"))
	f.Fuzz(func(t *testing.T, source []byte) {
		got := Preamble(source)
		if got != nil && (!bytes.HasPrefix(source, got) || !bytes.HasSuffix(got, []byte("\n")) || !bytes.Equal(Preamble(got), got)) {
			t.Errorf("%q: got %q", source, got)
		}
	})
}

func TestMarkedFiles(t *testing.T) {
	text := "\ufeff# 1 \"k.c\"\r\n# 1 \"\\303\\251 \\\"q\\\".h\" 1\n  #  line 7 \"grammar.y\"\n# 9 \"k.c\" 2\n#include \"not.h\"\n#line 3\n"
	if got, want := MarkedFiles([]byte(text)), []string{"k.c", `é "q".h`, "grammar.y"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
