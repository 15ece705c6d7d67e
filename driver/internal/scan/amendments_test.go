package scan

import "testing"

func TestMayNeedAmending(t *testing.T) {
	for text, want := range map[string]bool{
		"#include <omp.h>\n#define N (1 << 10)\n#pragma omp target update to(a[0:N])\n": false,
		"#define S 0:4:k\n#pragma omp target update to(a[S])\n":                         true,
		"#pragma omp target update \\\n to(a[0:4:k])\n":                                 true,
		"#define RUN _Pragma(\"omp target\")\n":                                         true,
		"#pragma omp declare target(g)\n#pragma omp for private(g)\n":                   true,
		"#pragma omp declare target(g)\n#pragma omp for\nfor (g = 0;;)":                 true,
		"#pragma omp declare target(g)\n#pragma omp for\nfor (int i = 0;;)":             false,
		"#pragma omp target parallel private(g)\n":                                      false,
	} {
		if got := MayNeedAmending([][]byte{[]byte(text)}); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
