package plan

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// newExecutor works in a new current folder.
func newExecutor(t *testing.T) (*Executor, *bytes.Buffer) {
	t.Chdir(t.TempDir())
	log := new(bytes.Buffer)
	return &Executor{Stderr: log, TempDir: t.TempDir(), Slots: NewSlots("", 2)}, log
}

// shell takes its inputs and outputs as lists with blanks.
func shell(name, script, inputs, outputs string) *Action {
	return &Action{Name: name, Argv: []string{"/bin/sh", "-c", script}, Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs)}
}

func runAll(t *testing.T, x *Executor, actions ...*Action) (map[string]bool, error) {
	return x.Run(t.Context(), func(s *Scope) error {
		for _, a := range actions {
			s.Start(a)
		}
		return nil
	})
}

func content(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scripts is a Planner whose every element is a script, its inputs and its outputs, with | between them.
type scripts struct {
	List    []string
	Refusal string
}

func (p *scripts) Plan(s *Scope) error {
	for _, item := range p.List {
		parts := strings.Split(item, "|")
		s.Start(shell(parts[0], parts[0], parts[1], parts[2]))
	}
	if p.Refusal != "" {
		return errors.New(p.Refusal)
	}
	return nil
}

func TestFailureStopsOnlyDependents(t *testing.T) {
	x, log := newExecutor(t)
	written, err := runAll(t, x,
		shell("shared", "echo once >> a", "", "a"),
		shell("bad", "echo why >&2; exit 1", "a", "b"),
		shell("dependent", "echo > c", "b", "c"),
		shell("other", "cp a d", "a", "d"))
	if err == nil || err.Error() != "bad failed" || log.String() != "why\n" {
		t.Errorf("error is %v, and log is %q", err, log)
	}
	if content("c") != "" || content("d") != "once\n" || written["b"] || written["c"] || !written["d"] {
		t.Errorf("c is %q, d is %q, and written is %v", content("c"), content("d"), written)
	}
}

func TestWritersOfOneFileTakeTurns(t *testing.T) {
	x, _ := newExecutor(t)
	_, err := runAll(t, x, shell("", "sh -c true; echo 1 >> a", "", "a"), shell("", "echo 2 >> a", "", "a"), shell("", "cp a b", "a", "b"))
	if err != nil || content("b") != "1\n2\n" {
		t.Errorf("error is %v, and b is %q", err, content("b"))
	}
}

func TestPlannersOutputIsUsedBeforeItEnds(t *testing.T) {
	x, _ := newExecutor(t)
	check(t, unix.Mkfifo("pipe", 0o600))
	// The planner's second action can't end until the user of its first has run.
	planner := &Action{Plan: &scripts{List: []string{"echo early > a||a", "timeout 60 cat pipe > b||b"}}, Outputs: []string{"a", "b", "unplanned"}}
	_, err := x.Run(t.Context(), func(s *Scope) error {
		s.Start(planner)
		for path, want := range map[string]bool{"b": true, "unplanned": false} {
			if planned, err := s.WillWrite(path); err != nil || planned != want {
				t.Errorf("WillWrite(%s) is %v, %v", path, planned, err)
			}
		}
		s.Start(shell("", "timeout 60 cp a pipe", "a", ""))
		return nil
	})
	if err != nil || content("b") != "early\n" {
		t.Errorf("error is %v, and b is %q", err, content("b"))
	}
}

func TestHalfAPlanGivesNoOutput(t *testing.T) {
	x, _ := newExecutor(t)
	_, err := runAll(t, x, &Action{Plan: &scripts{List: []string{"echo draft > a||a"}, Refusal: "refused"}, Outputs: []string{"a"}}, shell("", "cp a b", "a", "b"))
	if err == nil || err.Error() != "refused" || content("b") != "" {
		t.Errorf("error is %v, and b is %q", err, content("b"))
	}
}

func TestPlannerPrintsEachWarningOnce(t *testing.T) {
	x, log := newExecutor(t)
	const warn = "echo 'k.c:1:1: warning: unused' >&2||a"
	_, err := runAll(t, x, &Action{Plan: &scripts{List: []string{warn, warn}}})
	if err != nil || log.String() != "k.c:1:1: warning: unused\n" {
		t.Errorf("error is %v, and log is %q", err, log)
	}
}

func TestQueryAnswersItsPlanAlone(t *testing.T) {
	x, log := newExecutor(t)
	_, err := x.Run(t.Context(), func(s *Scope) error {
		query := shell("query", "echo out; echo err >&2; exit 1", "", "")
		query.Query = true
		answer, err := s.Start(query).Answer()
		if _, failed := errors.AsType[*ExitError](err); !failed || string(answer) != "out\nerr\n" {
			t.Errorf("the answer is %q, %v", answer, err)
		}
		return nil
	})
	if err != nil || log.Len() > 0 {
		t.Errorf("error is %v, and log is %q", err, log)
	}
}

func TestToleratedFailureLeavesNoOutput(t *testing.T) {
	for script, want := range map[string]bool{"too old": true, "bad input": false} {
		x, _ := newExecutor(t)
		a := shell("", "echo half > a; echo "+script+" >&2; exit 1", "", "a")
		a.Tolerated = []string{"too old"}
		if _, err := runAll(t, x, a); (err == nil) != want || want && content("a") != "" {
			t.Errorf("%s: error is %v, and a is %q", script, err, content("a"))
		}
	}
}

func TestWorkerCrashIsNamed(t *testing.T) {
	x, log := newExecutor(t)
	_, err := runAll(t, x, shell("the device link for sm_90", `printf 'SIGSEGV: segmentation violation\n\ngoroutine 1 [syscall]:\n' >&2; exit 2`, "", ""))
	failure, ok := errors.AsType[*ExitError](err)
	if !ok || !strings.HasPrefix(failure.Error(), "the device link for sm_90 crashed (sh: exit status 2)\nnote: SIGSEGV") || log.Len() > 0 {
		t.Errorf("error is %v, and log is %q", err, log)
	}
}

func TestDryRunPrintsWhatRuns(t *testing.T) {
	staged := func(s *Scope) error {
		s.Start(shell("first", "echo yes > a", "", "a"))
		s.Start(&Action{Name: "nested", Plan: &scripts{List: []string{"cp a b|a|b", "cp a unread|a|unread"}}, Inputs: []string{"a"}, Outputs: []string{"b"}})
		text, err := s.Read("b")
		s.Start(shell("chosen by "+strings.TrimSpace(string(text)), "cp b c", "b", "c"))
		return err
	}
	var logs [2][]string
	for i, dry := range []bool{true, false} {
		x, log := newExecutor(t)
		x.DryRun, x.Verbose = dry, true
		_, err := x.Run(t.Context(), staged)
		check(t, err)
		if ran := content("c") + content("unread"); dry != (ran == "") {
			t.Errorf("with DryRun %v, the actions that planning does not wait for wrote %q", dry, ran)
		}
		logs[i] = slices.Sorted(strings.Lines(strings.ReplaceAll(log.String(), "\n# \"", "\n \"")))
	}
	if !slices.Equal(logs[0], logs[1]) || len(logs[0]) != 10 || !slices.Contains(logs[0], "# chosen by yes\n") {
		t.Errorf("a dry run prints %q, and a real one %q", logs[0], logs[1])
	}
}

func TestDryRunCannotTellOfSideEffectsOrFailures(t *testing.T) {
	x, log := newExecutor(t)
	x.DryRun = true
	_, err := x.Run(t.Context(), func(s *Scope) error {
		effects := shell("", "echo > a", "", "a")
		effects.SideEffects = true
		s.Start(effects)
		s.Start(shell("", "echo > b", "a", "b"))
		s.Start(shell("", "printf 'w%s' hy >&2; exit 1", "", "c"))
		for _, path := range []string{"a", "b", "c"} {
			if err := s.Wait(path); !errors.Is(err, ErrUnknown) || content(path) != "" {
				t.Errorf("%s is %q, with error %v", path, content(path), err)
			}
		}
		return nil
	})
	if err != nil || strings.Contains(log.String(), "why") {
		t.Errorf("error is %v, and log is %q", err, log)
	}
}

type sample struct {
	Text, Unset string
	Flags       []string
	On          bool
	Parts       []struct{ N int }
	Data        []byte
}

func (*sample) Run(*Scope) error { return nil }

func TestStepPrintsAsACommand(t *testing.T) {
	a := &Action{Env: []string{"A=b c"}, Step: &sample{Text: "$x", Flags: []string{"-c", ""}, On: true, Parts: []struct{ N int }{{1}, {2}}, Data: []byte("abc")}}
	// The digest is the first example of FIPS 180.
	const want = ` A="b c" "offcc:sample" "Text=\$x" "Flags=-c" "Flags=" "On" "Parts[0].N=1" "Parts[1].N=2" ` +
		`"Data=sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`
	if got := a.String(); got != want {
		t.Errorf("got %s", got)
	}
}
