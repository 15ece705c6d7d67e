package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/debug/trace"
	"github.com/offcc/offcc/internal/system/files"
)

func traceCommand() *cli.Command {
	return &cli.Command{
		Name: "trace", UsageText: "offcc trace [-o FILE.json] [-o FILE.html] [flags] -- PROGRAM [ARGS] | -p PID",
		Usage: "show where a program's kernels and copies take time, by source line, with advice",
		Flags: []cli.Flag{
			&cli.GenericFlag{Name: "o", Value: new(pathList), Usage: "also write `FILE`: .json for Perfetto, .html for a timeline, .txt for the whole tables; may be repeated"},
			&cli.IntFlag{Name: "p", DefaultText: "none", Usage: "attach to the running process `PID` and its children, until it ends or Ctrl-C"},
			&cli.DurationFlag{Name: "duration", DefaultText: "none", Usage: "detach after `TIME`, such as 10s, and leave the program running"},
			&cli.BoolFlag{Name: "in-process", Usage: "have the program's runtime record the events, even where eBPF is allowed"},
			&cli.UintFlag{Name: "buffer", Value: 32 << 10, Usage: "give eBPF a ring of `KIB`, a power of two"},
			&cli.UintFlag{Name: "top", Value: 20, Usage: "print `N` rows of each table, or all for 0"},
		},
		Action: runTrace,
	}
}

// A pathList is a flag that may be repeated. The library's own would split a name at its commas.
type pathList []string

func (l *pathList) Set(path string) error {
	*l = append(*l, path)
	return nil
}

func (l *pathList) String() string { return "" }

// traceFormats are the writers of -o, by the file's extension.
func traceFormats() map[string]func(*trace.Trace, io.Writer) error {
	return map[string]func(*trace.Trace, io.Writer) error{
		".json": (*trace.Trace).WriteJSON, ".html": (*trace.Trace).WriteHTML,
		".txt": func(t *trace.Trace, w io.Writer) error { return t.WriteText(w, 0) },
	}
}

// A traceRun is one offcc trace, with its flags checked.
type traceRun struct {
	trace.Tracer
	outputs  []string
	rows     int
	duration time.Duration
}

func runTrace(ctx *cli.Context) error {
	const leastKiB, mostKiB = 16, 1 << 20
	buffer, attaching := ctx.Uint("buffer"), ctx.IsSet("p")
	run := traceRun{outputs: *ctx.Generic("o").(*pathList), rows: int(ctx.Uint("top")), duration: ctx.Duration("duration")}
	switch {
	case attaching == ctx.Args().Present():
		return usageError(ctx, "offcc trace needs either a program or -p")
	case attaching && ctx.Bool("in-process"):
		return usageError(ctx, "--in-process needs offcc trace to start the program, so it can't go with -p")
	case buffer < leastKiB || buffer > mostKiB || buffer&(buffer-1) != 0:
		return usageError(ctx, fmt.Sprintf("--buffer is %d: give a power of two from %d to %d", buffer, leastKiB, mostKiB))
	case ctx.IsSet("duration") && run.duration <= 0:
		return usageError(ctx, "--duration must be more than zero")
	}
	// A mistake found after a long run would lose that run.
	for _, path := range run.outputs {
		if traceFormats()[filepath.Ext(path)] == nil {
			return usageError(ctx, fmt.Sprintf("can't tell what to write to %q: end its name with .json, .html or .txt", path))
		}
		if err := files.CheckWritable(path); err != nil {
			return err
		}
	}
	run.Tracer = trace.Tracer{InProcess: ctx.Bool("in-process"), BufferBytes: uint32(buffer) << 10,
		Timeline: slices.ContainsFunc(run.outputs, func(path string) bool { return filepath.Ext(path) != ".txt" })}
	if attaching {
		return run.attach(ctx.Int("p"))
	}
	return run.launch(ctx.Args().Slice())
}

func (r *traceRun) timeUp() <-chan time.Time {
	if r.duration == 0 {
		return nil
	}
	return time.After(r.duration)
}

func (r *traceRun) launch(command []string) error {
	program, err := findProgram(command[0], "offcc trace takes a program; for sources, trace offcc run")
	if err != nil {
		return err
	}
	if err := programInputs(program, command[1:]).Spare(r.outputs...); err != nil {
		return err
	}
	recording, environment, err := r.Prepare(append([]string{program}, command[1:]...))
	if err != nil {
		return err
	}
	defer recording.Close()
	// The program outlives a tracer that is killed.
	cmd := &exec.Cmd{Path: program, Args: command, Env: append(os.Environ(), environment...), Stdout: os.Stdout}
	ended := make(chan error, 1)
	go func() { ended <- runPassing(cmd, missedByChild) }()
	select {
	case ending := <-ended:
		if cmd.Process == nil {
			recording.Stop()
			return fmt.Errorf("can't run %s: %w", command[0], files.Cause(ending))
		}
		ended <- ending
	case <-r.timeUp():
	}
	err = r.finish(recording)
	if ending := <-ended; err == nil {
		return ending
	}
	return err
}

// missedByChild is false for the keys that a terminal sends to the program too. mpirun takes a second Ctrl-C for a kill.
func missedByChild(s os.Signal) bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return true
	}
	defer files.Close(terminal)
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err != nil || foreground != unix.Getpgrp() || s != syscall.SIGINT && s != syscall.SIGQUIT
}

func (r *traceRun) attach(process int) error {
	if err := files.NewInputs(fmt.Sprintf("/proc/%d/exe", process)).Spare(r.outputs...); err != nil {
		return err
	}
	signals := catchSignals(syscall.SIGTERM, syscall.SIGHUP)
	// A shell starts its background jobs with SIGINT ignored, and scripts still send it.
	signal.Notify(signals, syscall.SIGINT)
	defer signal.Stop(signals)
	ended := processEnd(process)
	recording, err := r.Attach(process)
	if err != nil {
		return err
	}
	defer recording.Close()
	fmt.Fprintf(os.Stderr, "offcc: tracing process %d; Ctrl-C detaches\n", process)
	select {
	case <-signals:
	case <-ended:
	case <-r.timeUp():
	}
	return r.finish(recording)
}

// processEnd gives a channel that is closed when a process ends.
func processEnd(process int) <-chan struct{} {
	ended := make(chan struct{})
	handle, err := unix.PidfdOpen(process, 0)
	go func() {
		defer close(ended)
		if err != nil {
			for unix.Kill(process, 0) != unix.ESRCH {
				time.Sleep(100 * time.Millisecond)
			}
			return
		}
		for err = unix.EINTR; err == unix.EINTR; {
			_, err = unix.Poll([]unix.PollFd{{Fd: int32(handle), Events: unix.POLLIN}}, -1)
		}
	}()
	return ended
}

// finish writes the files first, since a write to a closed pipe would end this process.
func (r *traceRun) finish(recording *trace.Trace) error {
	recording.Stop()
	var failures []error
	for _, path := range r.outputs {
		write := traceFormats()[filepath.Ext(path)]
		failures = append(failures, files.Stream(path, 0o666, func(w io.Writer) error { return write(recording, w) }))
	}
	return errors.Join(append(failures, recording.WriteText(os.Stderr, r.rows))...)
}
