package amend

import (
	"regexp"
	"testing"
)

func TestLastValues(t *testing.T) {
	added := regexp.MustCompile(`map\(tofrom : ([^)]*)\)`)
	for line, want := range map[string]string{
		"target teams distribute lastprivate(a, N::b) lastprivate(conditional: c)":    "a, N::b, c",
		"target simd linear(i, j : 2) linear(val(k) : n) firstprivate(x)":             "i, j, k",
		"target parallel for linear(p) lastprivate(a, b) map(from: a) map(to: p[:n])": "b",
		"metadirective when(user={condition(1)}: target simd lastprivate(a))":         "a",
		"target parallel for lastprivate(a) map(a)":                                   "",
		"parallel for lastprivate(a)":                                                 "",
	} {
		pragma := []byte("#pragma omp " + line + "\n")
		text, changed := LastValues(pragma), LosesLastValues(pragma)
		got := ""
		if parts := added.FindSubmatch(text); parts != nil {
			got = string(parts[1])
		}
		if got != want || changed != (want != "") {
			t.Errorf("%s: mapped %q, want %q", line, got, want)
		}
	}
}
