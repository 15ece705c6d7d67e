package drivertest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

// RunC builds and runs a program that may include the headers of the current
// folder, and returns its output.
func RunC(t testing.TB, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "check")
	args := append([]string{"-Wall", "-Werror", "-I.", "-xc", "-", "-o", program}, flags...)
	testtool.Run(t, "#include <stddef.h>\n#include <stdio.h>\n"+source, testtool.LLVM(t, "clang"), args...)
	return testtool.Run(t, "", program)
}

// CompareTypes checks every constant, type and field that types.h declares
// against a vendor's header. A constant whose comment starts "newer than" is
// checked only if the vendor's header has it.
func CompareTypes(t testing.TB, vendorHeader string, flags ...string) {
	t.Helper()
	ours, err := os.ReadFile("types.h")
	Must(t, err)
	include := fmt.Sprintf("#include %q\n", vendorHeader)
	theirs := testtool.Run(t, include, testtool.LLVM(t, "clang"), append(flags, "-E", "-xc", "-")...)
	each := func(pattern, text string) [][]string {
		return regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	}

	var facts []string
	for _, m := range each(`(?m)^(?:  (\w+) = .*?(// newer than.*)?|#define (\w+) .*)$`, string(ours)) {
		if m[2] == "" || strings.Contains(theirs, m[1]) {
			facts = append(facts, m[1]+m[3])
		}
	}
	for _, m := range each(`(?m)^(?:typedef .*|\}) \*?(\w+);$`, string(ours)) {
		facts = append(facts, "sizeof("+m[1]+")", "_Alignof("+m[1]+")")
	}
	for _, record := range each(`typedef struct \{([^}]*)\} (\w+);`, string(ours)) {
		for _, field := range each(`(\w+)(?:\[\d+\])?;`, record[1]) {
			facts = append(facts, fmt.Sprintf("offsetof(%s, %s)", record[2], field[1]), fmt.Sprintf("sizeof((%s *)0)->%s", record[2], field[1]))
		}
	}
	if declared := strings.Count(string(ours), " = ") + strings.Count(string(ours), "typedef"); len(facts) < declared {
		t.Fatalf("found %d facts to check in %d declarations", len(facts), declared)
	}

	main := "int main(void) {\n"
	for _, fact := range facts {
		main += fmt.Sprintf("printf(\"%%lld\\n\", (long long)(%s));\n", fact)
	}
	main += "}\n"
	got := strings.Fields(RunC(t, "#include \"types.h\"\n"+main))
	want := strings.Fields(RunC(t, include+main, flags...))
	for i, fact := range facts {
		if got[i] != want[i] {
			t.Errorf("%s is %s, and %s in %s", fact, got[i], want[i], vendorHeader)
		}
	}
	t.Logf("checked %d values", len(facts))
}
