package main

import (
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/debug/debugger"
	"github.com/offcc/offcc/debug/dwarf"
	"github.com/offcc/offcc/internal/system/files"
)

func dwarfCommand() *cli.Command {
	return &cli.Command{
		Name: "dwarf", UsageText: "offcc dwarf [--verify] FILE",
		Usage: "list each kernel's variables with type, address space and location",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "verify", Usage: "check them against the image instead"}},
		Action: func(ctx *cli.Context) error {
			path, err := oneFile(ctx)
			switch {
			case err != nil:
				return err
			case ctx.Bool("verify"):
				return dwarf.Verify(os.Stdout, path)
			}
			return dwarf.List(os.Stdout, path)
		},
	}
}

// A script collects the commands of -ex and -x in the order given.
type script struct {
	commands *[]string
	isFile   bool
}

func (s script) String() string { return "" }

func (s script) Set(value string) error {
	if !s.isFile {
		*s.commands = append(*s.commands, value)
		return nil
	}
	text, err := os.ReadFile(value)
	if err != nil {
		return files.Cause(err)
	}
	*s.commands = append(*s.commands, strings.Split(strings.TrimSpace(string(text)), "\n")...)
	return nil
}

func debugCommand() *cli.Command {
	d := &debugger.Debugger{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	return &cli.Command{
		Name: "debug", UsageText: "offcc debug [--batch] [-ex COMMAND]... [--dap] PROGRAM [-- ARGS]",
		Usage: "debug kernels at source level on an emulator, with gdb's commands",
		Flags: []cli.Flag{
			&cli.GenericFlag{Name: "ex", Value: script{&d.Commands, false}, Usage: "run `COMMAND` first"},
			&cli.GenericFlag{Name: "x", Value: script{&d.Commands, true}, Usage: "run the commands of `FILE` first"},
			&cli.BoolFlag{Name: "batch", Destination: &d.Batch, Usage: "exit after those commands, with 1 if the last failed"},
			&cli.StringFlag{Name: "device", Destination: &d.Device, Usage: "run on `DEVICE`: emu, emu:amdgcn or emu:nvptx (default: OFFCC_DEVICE)"},
			&cli.BoolFlag{Name: "dap", Usage: "serve an editor on standard input and output"},
		},
		Action: func(ctx *cli.Context) error { return runDebugger(ctx, d) },
	}
}

func runDebugger(ctx *cli.Context, d *debugger.Debugger) error {
	d.Program, d.Args = ctx.Args().First(), ctx.Args().Tail()
	if device := os.Getenv("OFFCC_DEVICE"); d.Device == "" && device != "auto" {
		d.Device = device
	}
	switch {
	case ctx.Bool("dap") && (d.Batch || len(d.Commands) > 0):
		return usageError(ctx, "--dap takes no commands")
	case ctx.Bool("dap"):
		return d.ServeDAP()
	case d.Program == "":
		return usageError(ctx, "offcc debug needs a program")
	}
	// The program is not in the terminal's foreground, so reading it would suspend it.
	if d.Batch && isatty.IsTerminal(os.Stdin.Fd()) {
		d.Stdin = nil
	}
	interrupts := catchSignals(syscall.SIGINT)
	defer signal.Stop(interrupts)
	d.Interrupts = interrupts
	err := d.Run()
	if errors.Is(err, debugger.ErrCommandFailed) {
		return status(1)
	}
	return err
}
