package amend

import (
	"regexp"
	"strings"
	"testing"
)

func TestPrivateGlobals(t *testing.T) {
	const globals = "int plain, named;\n@declare target(named)\n@declare target\nint a[2] = {1, 2}, g, (*call)(int);\nextern \"C\" int c;\n@end declare target\n"
	const block, nested = "@declare target\nvoid f() {\n", "\n@parallel\nuse(g, c, call, named, plain);}"
	// Each stand-in comes with the first word of the directive that follows it.
	standIn := regexp.MustCompile(`(?s)typedef __typeof__\((\w+)\)|#pragma omp (\w+)`)
	for source, want := range map[string]string{
		"void f() {\n@target parallel private(g, c, call, named, plain)" + nested: "g c call named target",
		"void f() {\n@target\n@teams reduction(+ : g)" + nested:                   "g target",
		"void f() {\n@target\n@parallel\n@single firstprivate(g)" + nested:        "g parallel",
		"void f() {\n@target\n@parallel\n@single private(g)" + nested:             "g single",
		"void f(int n) { if (n * g)\n@target parallel private(g)" + nested:        "g target",
		"void f() { {int g;}\n@target parallel private(g)" + nested:               "g target",
		"void f() { int x = 1, *g;\n@target parallel private(g)" + nested:         "",
		"void f(int x, int g) {\n@target parallel private(g)" + nested:            "",
		"void f() {\n@parallel private(g)" + nested:                               "",
		"void f() {\n@target parallel private(g)\nuse(g);}":                       "",
		block + "@for\nfor (plain = 0; plain < 2; plain++) use(plain);}":          "plain for",
		block + "@for reduction(+ : g)\nfor (int i = 0; i < 2; i++) g++;}":        "",
		block + "@single firstprivate(g)\ng++;}":                                  "g single",
		block + "@for lastprivate(g)\nfor (int i = 0; i < 2; i++) g = i;}":        "g for",
		block + "@for reduction(+ : g)\nfor (int i = 0; i < 2; i++)" + nested:     "refused",
	} {
		text := strings.ReplaceAll(globals+source, "@", "#pragma omp ")
		amended, err := PrivateGlobals([]byte(text), false)
		got, pending := "", false
		for _, parts := range standIn.FindAllStringSubmatch(string(amended), -1) {
			if parts[1] != "" || pending {
				got += " " + parts[1] + parts[2]
			}
			pending = parts[1] != ""
		}
		if err != nil {
			got = "refused"
		}
		if got = strings.TrimSpace(got); got != want || want == "" && string(amended) != text {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
