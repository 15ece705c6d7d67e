package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/testing/testtool"
)

// An event is a line of go test -json, which go doc test2json describes.
type event struct{ Action, Package, Test, Output string }

type testID struct{ pkg, name string }

type tally struct {
	out *bufio.Writer
	// running holds the output of each test, and of each package, until it ends.
	running map[testID][]string
	// skips holds the tests' names by reason.
	skips                   map[string][]string
	passed, failed, skipped int
}

// report reads events to their end. Unless allowed is empty, a skip of another kind is an error.
func report(events io.Reader, out io.Writer, allowed []testtool.Lack) error {
	t := tally{out: bufio.NewWriter(out), running: map[testID][]string{}, skips: map[string][]string{}}
	for decoder := json.NewDecoder(events); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			// The command must not block on a full pipe.
			_, _ = io.Copy(io.Discard, events)
			return fmt.Errorf("the command's output is not that of go test -json: %w", err)
		}
		t.take(e)
		if err := t.out.Flush(); err != nil {
			return err
		}
	}
	broken := t.listSkips(allowed)
	t.print(fmt.Sprintf("%d passed, %d failed, %d skipped\n", t.passed, t.failed+broken, t.skipped-broken))
	if broken > 0 {
		return errors.Join(t.out.Flush(), fmt.Errorf("%d tests skipped for lack of something that this run was promised", broken))
	}
	return t.out.Flush()
}

// print leaves errors to the next Flush.
func (t *tally) print(texts ...string) { _, _ = t.out.WriteString(strings.Join(texts, "")) }

func (t *tally) take(e event) {
	id := testID{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		t.print(e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			t.running[id] = append(t.running[id], e.Output)
		}
	case "pass", "fail", "skip":
		output := t.running[id]
		delete(t.running, id)
		if e.Test == "" {
			t.endPackage(e, output)
		} else {
			t.endTest(e, output)
		}
	}
}

func (t *tally) endTest(e event, output []string) {
	switch e.Action {
	case "pass":
		t.passed++
	case "fail":
		t.failed++
		t.print(output...)
	case "skip":
		t.skipped++
		reason := skipReason(output)
		t.skips[reason] = append(t.skips[reason], e.Test)
	}
}

func (t *tally) endPackage(e event, output []string) {
	if e.Action == "pass" && len(output) > 0 {
		t.print(output[len(output)-1])
	}
	if e.Action != "fail" {
		return
	}
	// A test that crashed or ran out of time has no end of its own.
	for id, unfinished := range t.running {
		if id.pkg == e.Package {
			t.failed++
			t.print("--- UNFINISHED: ", id.name, "\n", strings.Join(unfinished, ""))
		}
	}
	t.print(output...)
}

var (
	logLine = regexp.MustCompile(`^\s+\w+\.go:\d+: (\S.*)`)
	// A script's log has each line that it reached, even one whose condition was false.
	skipCommand = regexp.MustCompile(`^\s+(?:\w+\.go:\d+: )?> \s*(?:\[\S+\]\s+)*skip(?:\s+(.*\S))?\s*$`)
)

// skipReason is the message that the test logged last, or for a script, that of its last skip command.
func skipReason(output []string) string {
	var reason string
	for _, line := range output {
		if match := skipCommand.FindStringSubmatch(line); match != nil {
			reason = strings.ReplaceAll(strings.Trim(match[1], "'"), "''", "'")
		} else if match := logLine.FindStringSubmatch(line); match != nil {
			reason = match[1]
		}
	}
	return cmp.Or(reason, "no reason was given")
}

func (t *tally) listSkips(allowed []testtool.Lack) (broken int) {
	if len(t.skips) == 0 {
		t.print("\nNothing was skipped.\n")
		return 0
	}
	t.print("\nSkipped:\n")
	for _, reason := range slices.Sorted(maps.Keys(t.skips)) {
		names := slices.Sorted(slices.Values(t.skips[reason]))
		kind, _, _ := strings.Cut(reason, ": ")
		if len(allowed) > 0 && !slices.Contains(allowed, testtool.Lack(kind)) {
			broken += len(names)
			reason = "FAIL, since this was promised: " + reason
		}
		t.print("  ", reason, "\n      ", strings.Join(names, "\n      "), "\n")
	}
	return broken
}
