package standin

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

// The back ends' tests mean something only if a stand-in notices mistakes.
func TestMistakesAreNoticed(t *testing.T) {
	for _, c := range []struct {
		config     Config
		output     string
		violations []string
		live       map[string]int
	}{{
		Config{Vendor: CUDA, GPUs: []string{"sm_90"}},
		"before init 3\nother thread 201\nunsynchronised 0\nsynchronised 2\noverrun 1\ndouble free 1\n",
		[]string{"cuInit has not", "no context is current", "are not memory of", "unfinished work uses it", "not a live allocation"},
		map[string]int{"context": 1, "current context": 1, "stream": 2},
	}, {
		Config{Vendor: HSA, GPUs: []string{"gfx90a"}},
		"no access 0x1001\nno dependency 0xa5a5a5a5\ndependency 7\n",
		[]string{"the GPU can't reach", "unfinished work uses it", "the doorbell is 0"},
		map[string]int{"device memory": 1, "host memory": 1, "queue": 1, "signal": 2},
	}} {
		t.Run(string(c.config.Vendor), func(t *testing.T) {
			server, err := Start(t.TempDir(), c.config)
			if err != nil {
				t.Fatal(err)
			}
			program := filepath.Join(t.TempDir(), "misuse")
			testtool.Run(t, "", "cc", "-Wall", "-Werror", "-pthread", "testdata/"+string(c.config.Vendor)+"_misuse.c", server.Library(), "-o", program)
			if got := testtool.Run(t, "", program); got != c.output {
				t.Errorf("the program printed\n%swant\n%s", got, c.output)
			}
			if err := server.Close(); err != nil {
				t.Error(err)
			}
			report := server.Report()
			if len(report.Violations) != len(c.violations) || !maps.Equal(report.Live, c.live) {
				t.Fatalf("got violations %q, and live objects %v", report.Violations, report.Live)
			}
			for i, want := range c.violations {
				if !strings.Contains(report.Violations[i], want) {
					t.Errorf("got %q, want %q", report.Violations[i], want)
				}
			}
		})
	}
}
