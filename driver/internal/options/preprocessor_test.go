package options

import (
	"strings"
	"testing"
)

func TestWithoutMacros(t *testing.T) {
	for flags, want := range map[string]string{
		"-O2 -D A -DB -U C -include x.h -Iinc":                     "-O2 -Iinc",
		"-Xclang -include-pch -Xclang x.pch -Xclang -undef":        "-Xclang -undef",
		"-Wp,-DA,-undef,-include,x.h -Wp,-dD -Xpreprocessor -P -g": "-Wp,-undef -g",
		"-frewrite-includes -MJ entry.json -ftime-trace -mllvm -C": "-mllvm -C",
	} {
		if got := strings.Join(WithoutMacros(strings.Fields(flags)), " "); got != want {
			t.Errorf("%s: got %s, want %s", flags, got, want)
		}
	}
}
