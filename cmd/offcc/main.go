// Offcc compiles and links programs that offload to GPUs. Called offcc++ or
// offcc-flang, it takes C++ or Fortran. Run offcc --help, or see docs/driver.md.
//
// This package has the arguments, the streams, signals and the exit status, and is
// the only one that prints errors.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/offcc/offcc/driver"
)

func main() {
	if len(os.Args) == 2 && os.Args[1] == driver.WorkerFlag {
		exit(driver.Work(os.Stdin, os.Stderr))
	}
	// Compiler flags are clang's, which no parser of subcommands would leave alone.
	if len(os.Args) > 1 && isCommand(os.Args[1]) {
		exit(newApp().Run(os.Args))
	}
	invocation := newInvocation(os.Args[0], os.Args[1:])
	invocation.Exec = func(argv []string) error { return execute(argv[0], argv) }
	// The signals stay caught, since the process is about to end.
	err := compile(invocation, make(chan os.Signal, len(buildSignals)))
	if errors.Is(err, driver.ErrHelp) {
		_, err = fmt.Print(help())
	}
	exit(err)
}

func newInvocation(name string, args []string) *driver.Invocation {
	return &driver.Invocation{Name: name, Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Color: colored(), LocalGPUs: localGPUs}
}

// execute replaces this process.
func execute(path string, argv []string) error {
	return fmt.Errorf("cannot run %s: %w", path, syscall.Exec(path, argv, os.Environ()))
}

// A killed is the signal that this process must end with, so that make and shells see what happened.
type killed syscall.Signal

func (k killed) Error() string { return syscall.Signal(k).String() }

// A status is an exit status that needs no message.
type status int

func (s status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// cleanUpTime bounds the wait for a build to stop, which may be stuck reading a terminal.
const cleanUpTime = 3 * time.Second

var buildSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE}

// compile runs the driver, and lets it clean up if a signal comes. It leaves those going to signals.
func compile(invocation *driver.Invocation, signals chan os.Signal) error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	notify(signals, buildSignals)
	done := make(chan error, 1)
	go func() { done <- driver.Run(ctx, invocation) }()
	for {
		select {
		case err := <-done:
			return err
		case s := <-signals:
			if s == syscall.SIGPIPE {
				// It may come from a job that has died, and the write that caused it fails anyway.
				continue
			}
			reason := killed(s.(syscall.Signal))
			cancel(reason)
			select {
			case <-done:
			case <-time.After(cleanUpTime):
			}
			return reason
		}
	}
}

// catchSignals leaves alone those that are ignored, as under nohup.
func catchSignals(list ...os.Signal) chan os.Signal {
	signals := make(chan os.Signal, len(list))
	notify(signals, list)
	return signals
}

func notify(signals chan os.Signal, list []os.Signal) {
	for _, s := range list {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
}

func exit(err error) {
	if k, ok := errors.AsType[killed](err); ok {
		// Go dies quietly of these three, and would print its stacks for others.
		if s := syscall.Signal(k); s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP {
			signal.Reset(s)
			// A signal to this very thread arrives before the call returns.
			runtime.LockOSThread()
			_ = syscall.Tgkill(os.Getpid(), syscall.Gettid(), s)
		}
		os.Exit(128 + int(k))
	}
	if s, ok := errors.AsType[status](err); ok {
		os.Exit(int(s))
	}
	if err != nil {
		report(os.Stderr, err, colored())
		os.Exit(1)
	}
	os.Exit(0)
}

func colored() bool {
	return isatty.IsTerminal(os.Stderr.Fd()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// report prints each of the errors that err joins, with its notes.
func report(w io.Writer, err error, color bool) {
	// An error that wraps several with words of its own is one message.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && err.Error() == errors.Join(joined.Unwrap()...).Error() {
		for _, one := range joined.Unwrap() {
			report(w, one, color)
		}
		return
	}
	errorLabel, noteLabel := "offcc: error: ", "offcc: note: "
	if color {
		errorLabel, noteLabel = "offcc: \x1b[1;31merror:\x1b[0m ", "offcc: \x1b[1;36mnote:\x1b[0m "
	}
	labels := strings.NewReplacer("\nnote: ", "\n"+noteLabel, "\nerror: ", "\n"+errorLabel)
	_, _ = io.WriteString(w, errorLabel+labels.Replace(strings.TrimRight(err.Error(), "\n"))+"\n")
}
