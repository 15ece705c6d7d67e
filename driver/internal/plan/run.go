package plan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/offcc/offcc/internal/system/files"
)

// MaxArgvBytes is the longest command line passed as it is. Linux promises no more than 128 KiB.
const MaxArgvBytes = 100 << 10

// A Runner runs jobs as their needs are met, as many at once as Slots allows.
type Runner struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Verbose prints each command as it starts.
	Verbose bool
	// TempDir takes the temporary files of subprocesses. It may be empty.
	TempDir string
	Slots   *Slots

	// ending counts the resident processes that are on their way out.
	ending sync.WaitGroup

	mu       sync.Mutex // guards the fields below, and Stderr
	outcomes map[*Job]*outcome
	failures []error
	idle     []*resident
}

type outcome struct {
	once sync.Once
	ok   bool
}

// An ExitError is a command that failed.
type ExitError struct {
	Job     string
	Program string
	State   *os.ProcessState
	// Explained says that the command has printed its own error.
	Explained bool
	Crashed   bool
	// Detail is the first line that a crashed worker printed.
	Detail string
}

func (e *ExitError) Error() string {
	if e.Explained {
		return e.Job + " failed"
	}
	if !e.Crashed {
		return fmt.Sprintf("%s failed (%s: %s)", e.Job, e.Program, e.State)
	}
	text := fmt.Sprintf("%s crashed (%s: %s)", e.Job, e.Program, e.State)
	if e.Detail != "" {
		text += "\nnote: " + e.Detail
	}
	return text + "\nnote: to report this, run again with -v -save-temps, which keeps the job's inputs"
}

// Run runs root and all that it needs. A failure stops only the jobs that need
// the failed one, so that one build reports the errors of every source.
func (r *Runner) Run(ctx context.Context, root *Job) error {
	r.outcomes = map[*Job]*outcome{}
	// Package os tries out pidfds with a process of its own at first need, which is then past when the first job starts.
	go func() {
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Release()
		}
	}()
	r.runAll(ctx, []*Job{root})
	r.finish()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(r.failures...)
}

// Log writes text to standard error in one piece.
func (r *Runner) Log(text []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(text) > 0 {
		_, _ = r.Stderr.Write(text)
	}
}

func (r *Runner) runAll(ctx context.Context, jobs []*Job) bool {
	var group sync.WaitGroup
	var outcomes []*outcome
	r.mu.Lock()
	for _, job := range jobs {
		if job == nil {
			continue
		}
		o := r.outcomes[job]
		if o == nil {
			o = new(outcome)
			r.outcomes[job] = o
		}
		outcomes = append(outcomes, o)
		group.Go(func() { o.once.Do(func() { o.ok = r.runOne(ctx, job) }) })
	}
	r.mu.Unlock()
	group.Wait()
	return !slices.ContainsFunc(outcomes, func(o *outcome) bool { return !o.ok })
}

func (r *Runner) runOne(ctx context.Context, job *Job) bool {
	var early *preloaded
	if job.Command != nil && job.Command.Preload {
		early = r.preload(job.Command)
		defer early.abandon()
	}
	if !r.runAll(ctx, job.Needs) || ctx.Err() != nil {
		return false
	}
	if job.When != nil && !job.When.Holds() {
		return true
	}
	var err error
	switch {
	case job.Command != nil:
		err = r.execute(ctx, job.Name, job.Command, early)
	case job.Do != nil:
		err = job.Do(ctx)
	case job.Then != nil:
		var jobs []*Job
		if jobs, err = job.Then(ctx); err == nil {
			return r.runAll(ctx, jobs)
		}
	}
	if err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.failures = append(r.failures, err)
	}
	return err == nil
}

func (r *Runner) execute(ctx context.Context, name string, c *Command, early *preloaded) error {
	argv := c.Argv
	if c.ResponseFile && ArgvBytes(argv) > MaxArgvBytes {
		path, err := r.writeResponseFile(argv[1:])
		if err != nil {
			return fmt.Errorf("cannot write the arguments of %s: %w", name, err)
		}
		defer func() { _ = os.Remove(path) }()
		argv = []string{argv[0], "@" + path}
	}
	starting := func() {
		switch {
		case !r.Verbose || c.Query:
		case c.Unlisted:
			r.Log([]byte("# " + name + "\n"))
		default:
			r.Log([]byte("# " + name + "\n" + c.brief() + "\n"))
		}
	}
	var cmd *exec.Cmd
	var diagnostics []byte
	var err error
	switch {
	case early != nil:
		cmd = early.cmd
		diagnostics, err = r.proceed(ctx, early, starting)
	case c.Residence != nil:
		cmd, diagnostics, err = r.serve(ctx, c, starting)
	default:
		cmd = exec.Command(argv[0], argv[1:]...)
		diagnostics, err = r.runOnce(ctx, c, cmd, starting)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		if c.Tolerate != nil && c.Tolerate(diagnostics) {
			return nil
		}
		diagnostics, err = r.explain(name, cmd, diagnostics)
	} else if err != nil {
		return fmt.Errorf("cannot run %s for %s: %w", argv[0], name, files.Cause(err))
	}
	if c.Report != nil {
		c.Report(diagnostics)
	} else {
		r.Log(diagnostics)
	}
	return err
}

// runOnce runs a command in a process of its own.
func (r *Runner) runOnce(ctx context.Context, c *Command, cmd *exec.Cmd, starting func()) (diagnostics []byte, err error) {
	if c.InheritStdin {
		cmd.Stdin = r.Stdin
	} else if c.Stdin != nil {
		cmd.Stdin = bytes.NewReader(c.Stdin)
	}
	if cmd.Stdout = c.Stdout; c.Stdout == nil {
		cmd.Stdout = r.Stdout
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if c.Query {
		cmd.Stderr = unhurried{&stderr}
	}
	err = r.spawn(ctx, cmd, starting)
	return stderr.Bytes(), err
}

// unhurried lets text gather in a pipe. clang prints its commands a byte at a
// time, and waking this process for each would cost more than the planning.
type unhurried struct{ io.Writer }

func (u unhurried) Write(text []byte) (int, error) {
	if len(text) < 1024 {
		time.Sleep(time.Millisecond / 2)
	}
	return u.Writer.Write(text)
}

// explain tells a refusal from a crash. A worker that LLVM crashes prints Go's
// stacks, which say nothing about the input, so only -v shows them.
func (r *Runner) explain(name string, cmd *exec.Cmd, diagnostics []byte) ([]byte, error) {
	if reason := lackOfRoom(cmd.ProcessState, diagnostics); reason != 0 {
		return nil, fmt.Errorf("%s cannot write its output: %w\nnote: temporary files go to %s, or to the folder that TMPDIR names", name, reason, os.TempDir())
	}
	failure := &ExitError{Job: name, Program: cmd.Path[strings.LastIndexByte(cmd.Path, '/')+1:], State: cmd.ProcessState}
	goStacks := bytes.Contains(diagnostics, []byte("\ngoroutine "))
	failure.Crashed = !cmd.ProcessState.Exited() || goStacks || bytes.Contains(diagnostics, []byte("Stack dump:"))
	failure.Explained = !failure.Crashed && len(diagnostics) > 0
	if goStacks && !r.Verbose {
		failure.Detail, _, _ = strings.Cut(strings.TrimSpace(string(diagnostics)), "\n")
		diagnostics = nil
	}
	return diagnostics, failure
}

// lackOfRoom recognises a full disk, which LLVM reports as if it were a bug of its own.
func lackOfRoom(state *os.ProcessState, diagnostics []byte) syscall.Errno {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGXFSZ {
		return syscall.EFBIG
	}
	for _, reason := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if bytes.Contains(bytes.ToLower(diagnostics), []byte("io failure on output stream: "+reason.Error())) {
			return reason
		}
	}
	return 0
}

// Spawn runs a command on behalf of a job's Do, and folds its output into the error.
func (r *Runner) Spawn(ctx context.Context, cmd *exec.Cmd) error {
	var output bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &output
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &output
	}
	if err := r.spawn(ctx, cmd, func() {}); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, bytes.TrimSpace(output.Bytes()))
	}
	return nil
}

func (r *Runner) spawn(ctx context.Context, cmd *exec.Cmd, starting func()) error {
	release, err := r.Slots.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release()
	starting()
	if err := r.start(cmd); err != nil {
		return err
	}
	defer terminateWith(ctx, cmd)()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

func (r *Runner) start(cmd *exec.Cmd) error {
	cmd.Env = cmd.Environ()
	if r.TempDir != "" {
		cmd.Env = append(cmd.Env, "TMPDIR="+r.TempDir)
	}
	// Huge pages for malloc's heap spare a compiler or a linker most of its page faults.
	if _, chosen := os.LookupEnv("GLIBC_TUNABLES"); !chosen {
		cmd.Env = append(cmd.Env, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1")
	}
	// Even kill -9 of this process must end the child.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = time.Second
	return cmd.Start()
}

// terminateWith ends a process if ctx ends before stop is called.
func terminateWith(ctx context.Context, cmd *exec.Cmd) (stop func() bool) {
	// SIGTERM lets clang remove a half-written output first.
	return context.AfterFunc(ctx, func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		time.AfterFunc(time.Second, func() { _ = cmd.Process.Kill() })
	})
}

// ArgvBytes is the room that a command line takes when a process starts.
func ArgvBytes(argv []string) (size int) {
	const pointerAndNUL = 9
	for _, arg := range argv {
		size += len(arg) + pointerAndNUL
	}
	return size
}

func (r *Runner) writeResponseFile(args []string) (string, error) {
	file, err := os.CreateTemp(r.TempDir, "*.rsp")
	if err != nil {
		return "", err
	}
	var text bytes.Buffer
	for _, arg := range args {
		text.WriteString(Quote(arg) + "\n")
	}
	_, err = text.WriteTo(file)
	return file.Name(), errors.Join(err, file.Close())
}
