// Package debugger is offcc debug, which debugs kernels on the emulators. A
// Debugger is for one goroutine.
package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/offcc/offcc/debug/debugger/internal/console"
	"github.com/offcc/offcc/debug/debugger/internal/dap"
	"github.com/offcc/offcc/debug/debugger/internal/session"
)

// A Debugger is a source-level debugger for a program's kernels.
type Debugger struct {
	// Program may be empty for ServeDAP, whose client can name one.
	Program string
	Args    []string
	// Device names an emulator as OFFCC_DEVICE does. The default is "emu".
	Device string
	// Commands are run first. With Batch, no others are read.
	Commands []string
	Batch    bool
	// Stdin has commands or, with Batch, the program's input, unless it is nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Interrupts may deliver Ctrl-C.
	Interrupts <-chan os.Signal
}

// ErrCommandFailed is Run's result in batch mode if the last command failed. Its message has been printed.
var ErrCommandFailed = errors.New("the last command failed")

func (d *Debugger) config() session.Config {
	return session.Config{Program: d.Program, Args: d.Args, Device: cmp.Or(d.Device, "emu"), Stdout: d.Stdout, Stderr: d.Stderr}
}

// Run takes commands like gdb's, and ends the program before it returns.
func (d *Debugger) Run() error {
	config := d.config()
	if d.Batch {
		config.Stdin = d.Stdin
	}
	s, err := session.New(config)
	if err != nil {
		return err
	}
	if s.LacksLines() {
		// A warning that can't be written changes nothing.
		_, _ = fmt.Fprintf(d.Stderr, "offcc: warning: %s has no debug information in its device code: compile it with -g\n", d.Program)
	}
	s.Lock()
	defer s.Unlock()
	defer s.Kill()
	c := console.New(s, d.Stdout, d.Stderr)
	done := make(chan struct{})
	defer close(done)
	go func() {
		for {
			select {
			case <-d.Interrupts:
				c.Interrupt()
			case <-done:
				return
			}
		}
	}()
	succeeded := true
	for _, command := range d.Commands {
		if !c.Quit {
			succeeded = c.Execute(command)
		}
	}
	switch {
	case !d.Batch && d.Stdin != nil:
		return c.Interact(d.Stdin)
	case !succeeded:
		return ErrCommandFailed
	}
	return nil
}

// ServeDAP speaks the Debug Adapter Protocol on Stdin and Stdout, until the client disconnects.
func (d *Debugger) ServeDAP() error { return dap.Serve(d.Stdin, d.Stdout, d.config()) }
