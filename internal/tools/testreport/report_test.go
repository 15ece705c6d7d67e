package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

const sample = `package sample
import ("os"; "testing")
func TestPasses(t *testing.T) { t.Log("chatter") }
func TestNeedsAVX(t *testing.T) { t.Log("first"); t.Skip("machine: no AVX2") }
func TestNeedsCMake(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Skip("CMake is not installed") }) }
func TestFails(t *testing.T) { t.Error("got 1, want 2") }
func TestCrashes(t *testing.T) { t.Log("last words"); os.Exit(3) }
`

// The events come from the real go test.
func TestReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sample_test.go")
	if err := os.WriteFile(path, []byte(sample), 0o666); err != nil {
		t.Fatal(err)
	}
	events, _ := exec.Command("go", "test", "-json", "-vet=off", path).Output()
	for _, c := range []struct {
		allowed []testtool.Lack
		fails   bool
		want    string
	}{
		{nil, false, "\nSkipped:\n  CMake is not installed\n      TestNeedsCMake/sub\n  machine: no AVX2\n      TestNeedsAVX\n2 passed, 2 failed, 2 skipped\n"},
		{[]testtool.Lack{testtool.Machine}, true, "promised: CMake is not installed\n      TestNeedsCMake/sub\n  machine: no AVX2\n      TestNeedsAVX\n2 passed, 3 failed, 1 skipped\n"},
	} {
		var out strings.Builder
		err := report(bytes.NewReader(events), &out, c.allowed)
		text := out.String()
		if (err != nil) != c.fails || !strings.HasSuffix(text, c.want) || strings.Contains(text, "chatter") ||
			!strings.Contains(text, "got 1, want 2") || !strings.Contains(text, "last words") {
			t.Errorf("allowing %q, the error is %v and the report:\n%s", c.allowed, err, text)
		}
	}
}

// A script's reason decides whether CI allows the skip.
func TestSkipReasonOfAScript(t *testing.T) {
	const start = "    testscript.go:584: WORK=$WORK\n        > [!setid] skip 'machine: passed over'\n"
	for command, want := range map[string]string{
		"[!exec:flang] skip 'needs flang'":     "needs flang",
		"[full] [!exec:gdb] skip 'gdb''s off'": "gdb's off",
		"skip broken":                          "broken",
		"[!exec:gdb] skip":                     "no reason was given",
	} {
		log := start + "        > " + command + "\n        \n--- SKIP: TestScript/a (0.00s)\n"
		if got := skipReason(strings.SplitAfter(log, "\n")); got != want {
			t.Errorf("%s gives %q, want %q", command, got, want)
		}
	}
}

func TestFailedCommandFails(t *testing.T) {
	if run([]string{"false"}, nil) == nil || run([]string{"echo", "ok"}, nil) == nil {
		t.Error("a command that failed, or wrote no events, passed")
	}
}
