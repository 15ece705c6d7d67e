package amend

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestSections(t *testing.T) {
	for item, want := range map[string]section{
		"a[2:n]":            {"a[2]", []dimension{{"2", "n", "", "a"}}, false},
		"a[i][:n][:]":       {"a[i][0][0]", []dimension{{"", "n", "", "a[i]"}, {"", "", "", "a[i][0]"}}, false},
		"p[i:1][0:n:1]":     {"p[i][0]", []dimension{{"0", "n", "1", "p[i]"}}, false},
		"s->p[c?1:2:n:k]":   {"s->p[c?1:2]", []dimension{{"c?1:2", "n", "k", "s->p"}}, true},
		"a[0:n][N::k]":      {"a[0][N::k]", []dimension{{"0", "n", "", "a"}}, true},
		"(a[0:n])[b[1]: m]": {"(a[0])[b[1]]", []dimension{{"0", "n", "", "(a)"}, {"b[1]", "m", "", "(a[0])"}}, true},
	} {
		if got := parseSection(tokenise([]byte(item))); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", item, got, want)
		}
	}
}

func TestFindings(t *testing.T) {
	const region = "#pragma omp target\n"
	for text, want := range map[string]Findings{
		"#pragma omp target update to(a[0:n]) nowait(1)\n":                       {},
		"char *s = R\"x(\n#pragma omp for nowait(c)\n)x\";\n":                    {},
		"#pragma omp target_update to(present: a[0:n:k])\n":                      {Amended: true},
		"[[using omp: sequence(directive(parallel), directive(for nowait(c)))]]": {Amended: true},
		"#pragma omp target map(to:" + strings.Repeat("p[:1],", 9) + "x)\n":      {},
		"#pragma omp target " + strings.Repeat("map(p[:1]) ", 10) + "\n":         {Crowded: true},
		region + region: {},
		"# 4 \"a.c\"\n" + region + "# 4 \"a.c\"\n" + region:   {SharedLine: true},
		"# 4 \"a.h\"\n" + region + "# 4 \"a.h\" 1\n" + region: {},
	} {
		amended, got, err := Directives([]byte(text))
		if err != nil || got != want || (string(amended) != text) != want.Amended {
			t.Errorf("%q: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}

func TestLinesStay(t *testing.T) {
	amended, _, _ := Directives([]byte("# 7 \"a.c\"\n#pragma omp target nowait(c)\nbody;\n[[omp::directive(target update\nto(a[0:2:k]))]];\nafter;\n"))
	for _, token := range tokenise(amended) {
		if want := map[string]int{"body": 8, "after": 11}[token.text]; want != 0 && token.line != want {
			t.Errorf("%s is on line %d, want %d", token.text, token.line, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, line := range []string{"metadirective when(construct={parallel}: target nowait(c))\n;", "target update to(iterator(i=0:2): a[i][0:2:k])",
		"declare variant(f) match(target_device={kind(gpu)})", "metadirective when(target_device={kind(gpu)}: parallel)\n{ static int n; }"} {
		if _, _, err := Directives([]byte("# 3 \"a.c\"\n#pragma omp " + line + "\n")); err == nil || !strings.HasPrefix(err.Error(), "a.c:3: ") {
			t.Errorf("%s: got %v, want an error at its line", line, err)
		}
	}
}

func TestStatementEnd(t *testing.T) {
	for _, statement := range []string{
		"x = [] { a; }(), b;", "for (;;) if (a) b; else do c; while (d);", "if constexpr (a) {} else if (b) {}",
		"#pragma omp for\n[[likely]] while (a) again: switch (b) {}", "try {} catch (A) {} catch (...) {}",
	} {
		if got, want := tokenise([]byte(statement+" next;")).statementEnd(0), len(tokenise([]byte(statement)))-1; got != want {
			t.Errorf("%q ends at token %d, want %d", statement, got, want)
		}
	}
}

// In these, @ stands for a type's new name, and ^ for what makes a variable inline.
func TestNames(t *testing.T) {
	name, inline := regexp.MustCompile(` __offcc_unnamed_\w+ `), regexp.MustCompile(`inline (__attribute__\(\(__used__\)\) )?`)
	for _, want := range []string{
		"struct@ { int x; union { int a, b; }; } s; enum@ { A }; typedef struct { int y; } T; typedef struct@ { int y; } *P;",
		"auto global = [] {}; namespace a::b { ^auto f = [] {}; ^static int g{[] { return 1; }()}; int table[2] = {x[0]}; }",
		"namespace { int f(int v = h([] {})); void g() { auto l = [] {}; } struct S { int m = [] {}(); }; extern \"C\" { ^F h([] {}); } }",
	} {
		got := string(Names([]byte(strings.NewReplacer("@", "", "^", "").Replace(want)), "unit", true))
		if got = inline.ReplaceAllString(name.ReplaceAllString(got, "@"), "^"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func FuzzAmend(f *testing.F) {
	for _, seed := range []string{"#pragma omp target update to(a[0:2:k) nowait(", "[[omp::directive(", "namespace { struct {", "u8R\"", "#pragma omp target\n#pragma omp metadirective when(user={condition(x)}, device={kind(gpu)}: teams)\n;", "'\\"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if amended, found, err := Directives(text); err == nil && !found.Amended && string(amended) != string(text) {
			t.Error("the text changed, though nothing was amended")
		}
		Names(text, "unit", true)
	})
}

func TestPragmaMacros(t *testing.T) {
	text := "# 1 \"a.c\"\n#define N 4\n#define TWICE(x) (x * N)\n#define GONE 1\n#undef GONE\n#pragma omp for\n#pragma unroll TWICE(GONE)\nN;\n"
	var got []string
	for _, token := range tokenise(KeepPragmaMacros([]byte(text))) {
		if got = append(got, token.text); token.text == "N" && token.line != 7 {
			t.Errorf("the statement is on line %d, want 7", token.line)
		}
	}
	want := []string{"#pragma omp for", "#define N 4", "#define TWICE(x) (x * N)", "#pragma unroll TWICE(GONE)", "#undef N", "#undef TWICE", "N", ";"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAlignBeforeAllocators(t *testing.T) {
	const directive, header = "# 3 \"a.c\"\n#pragma omp allocate(x) align(64)\n", "enum { omp_null_allocator };"
	if _, _, err := Directives([]byte("{\n" + directive + "}" + header)); err == nil || !strings.HasPrefix(err.Error(), "a.c:3: ") {
		t.Errorf("a local: got %v, want an error at its line", err)
	}
	if _, found, err := Directives([]byte(directive + header)); err != nil || found.Amended {
		t.Errorf("a global: got %+v and %v, want no change", found, err)
	}
}
