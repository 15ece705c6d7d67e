package plan

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
)

func newRunner(t *testing.T) (*Runner, *bytes.Buffer) {
	log := new(bytes.Buffer)
	return &Runner{Stderr: log, TempDir: t.TempDir(), Slots: NewSlots("", 2)}, log
}

func shell(name, script string) *Job {
	return &Job{Name: name, Command: &Command{Argv: []string{"sh", "-c", script}}}
}

func TestFailureStopsOnlyDependents(t *testing.T) {
	r, log := newRunner(t)
	var runs atomic.Int32
	shared := &Job{Do: func(context.Context) error { runs.Add(1); return nil }}
	bad, dependent, other, skipped := shell("bad", "echo why >&2; exit 1"), shell("", "echo dependent >&2"), shell("", "echo other >&2"), shell("", "exit 1")
	bad.Needs, dependent.Needs, other.Needs = []*Job{shared}, []*Job{bad}, []*Job{shared, skipped, nil}
	skipped.When = &Condition{Holds: func() bool { return false }}
	later := &Job{Then: func(context.Context) ([]*Job, error) { return []*Job{other, shared}, nil }}
	err := r.Run(t.Context(), Group(dependent, later))
	if err == nil || err.Error() != "bad failed" || runs.Load() != 1 {
		t.Errorf("error is %v, after %d runs of the shared job", err, runs.Load())
	}
	if text := log.String(); text != "why\nother\n" && text != "other\nwhy\n" {
		t.Errorf("log is %q", text)
	}
}

func TestIndependentJobsOverlap(t *testing.T) {
	r, _ := newRunner(t)
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// Neither end of a pipe opens until the other does.
	if err := r.Run(t.Context(), Group(shell("", "timeout 60 cat "+pipe), shell("", "timeout 60 tee "+pipe))); err != nil {
		t.Error(err)
	}
}

func TestWorkerCrashIsNamed(t *testing.T) {
	r, log := newRunner(t)
	err := r.Run(t.Context(), shell("the device link for sm_90", `printf 'SIGSEGV: segmentation violation\n\ngoroutine 1 [syscall]:\n' >&2; exit 2`))
	failure, ok := errors.AsType[*ExitError](err)
	if !ok || !strings.HasPrefix(failure.Error(), "the device link for sm_90 crashed (sh: exit status 2)\nnote: SIGSEGV") || log.Len() > 0 {
		t.Errorf("error is %v, and log is %q", err, log)
	}
}

func TestJobserver(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "jobserver")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	server, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err == nil {
		_, err = server.WriteString("ab")
	}
	if err != nil {
		t.Fatal(err)
	}
	slots := NewSlots("-j3 --jobserver-auth=fifo:"+pipe, 100)
	defer slots.Close()
	held := make(chan func(), 10)
	var group sync.WaitGroup
	var running atomic.Int32
	for range cap(held) {
		group.Go(func() {
			release, err := slots.Acquire(t.Context())
			if err != nil || running.Add(1) > 3 {
				t.Errorf("%v, with %d running", err, running.Load())
			}
			held <- release
		})
	}
	// Three slots must be had at once: our own, and make's two tokens.
	releases := []func(){<-held, <-held, <-held}
	for i := range cap(held) {
		running.Add(-1)
		releases[i]()
		if len(releases) < cap(held) {
			releases = append(releases, <-held)
		}
	}
	group.Wait()
	tokens := make([]byte, 10)
	n, err := server.Read(tokens)
	if got := string(tokens[:n]); errors.Join(err, server.Close()) != nil || got != "ab" && got != "ba" {
		t.Errorf("make got back %q, %v", got, err)
	}
}

func TestClosedJobserverMeansOneJob(t *testing.T) {
	slots := NewSlots(" -j8 --jobserver-auth=900,901", 100)
	if _, err := slots.Acquire(t.Context()); err != nil || len(slots.own) != 0 {
		t.Errorf("%v, with %d slots left", err, len(slots.own))
	}
}

func TestResidentServesCommandsInTurn(t *testing.T) {
	r, log := newRunner(t)
	const script = `read greeting; n=0; while read line; do n=$((n + 1)); echo "$greeting $line $n" >&2; [ $line != fail ] || exit 1; printf '\0answered\0' >&2; done`
	var previous *Job
	for _, input := range []string{"a", "last", "b", "fail"} {
		job := shell(input, script)
		job.Needs, previous = []*Job{previous}, job
		job.Command.Stdin, job.Command.Residence = []byte(input+"\n"), &Residence{Greeting: []byte("hello\n"), Last: input == "last"}
	}
	err := r.Run(t.Context(), previous)
	if want := "hello a 1\nhello last 2\nhello b 1\nhello fail 2\n"; err == nil || err.Error() != "fail failed" || log.String() != want {
		t.Errorf("error is %v, and log is %q", err, log)
	}
}

func TestPreloadedCommandWaitsForItsNeeds(t *testing.T) {
	for need, want := range map[string]string{"echo need >&2": "need\nran\n", "echo need >&2; false": "need\n"} {
		r, log := newRunner(t)
		r.Slots = NewSlots("", 3)
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := unix.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		// The need can't end until the command has started, which then reads its response file.
		job := shell("job", `echo >`+pipe+`; read arguments <"${0#@}"; echo ran >&2`)
		job.Needs, job.Command.Preload = []*Job{shell("need", "timeout 60 cat "+pipe+" >/dev/null && "+need)}, true
		if err := r.Run(t.Context(), job); log.String() != want {
			t.Errorf("error is %v, and log is %q", err, log)
		}
	}
}
