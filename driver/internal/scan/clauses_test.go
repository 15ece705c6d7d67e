package scan

import "testing"

func TestLoopsThatPromiseIndependenceNeedRepair(t *testing.T) {
	for text, want := range map[string]bool{
		"#pragma omp simd\n": true,
		"#pragma omp parallel for \\\r\n  schedule(dynamic)\n":  true,
		`_Pragma("omp for simd")`:                               true,
		"#pragma omp declare simd notinbranch\n":                false,
		"#pragma omp parallel for\nfor (auto x : dynamic) {}\n": false,
	} {
		if got := NeedsRepair([]byte(text)); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}
