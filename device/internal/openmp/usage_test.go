package openmp

import (
	"strings"
	"testing"
)

// HasUsage serves the test of the libraries, which is outside the package because the vendors import it.
func HasUsage(name string) bool {
	return usageNamed(strings.TrimSuffix(strings.TrimSuffix(name, inContext), withFrame)) != unlisted
}

func TestNoFunctionHasTwoUsages(t *testing.T) {
	listed := 0
	for _, table := range []map[usage][]string{cUsages, openMPUsages, fortranUsages} {
		for _, names := range table {
			listed += len(names)
		}
	}
	if listed != len(usages) {
		t.Errorf("the tables have %d names, of which only %d differ", listed, len(usages))
	}
}
