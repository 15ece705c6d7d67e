package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/debug/check"
	"github.com/offcc/offcc/internal/system/files"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name: "check", UsageText: "offcc check [--json | --sarif] [-o FILE] PROGRAM [-- ARGS]",
		Usage: "run on an emulator, and report bad accesses, wrong mappings and races",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "device", Usage: "run on `DEVICE`: emu, emu:amdgcn or emu:nvptx (default: OFFCC_DEVICE)"},
			&cli.BoolFlag{Name: "json", Usage: "also write the reports as JSON"},
			&cli.BoolFlag{Name: "sarif", Usage: "also write the reports as SARIF 2.1.0"},
			&cli.StringFlag{Name: "o", Usage: "write those to `FILE`, and leave standard output to the program"},
		},
		Action: runCheck,
	}
}

func runCheck(ctx *cli.Context) error {
	document, output := ctx.Bool("json") || ctx.Bool("sarif"), ctx.String("o")
	switch {
	case ctx.NArg() == 0:
		return usageError(ctx, "offcc check needs a program")
	case ctx.Bool("json") && ctx.Bool("sarif"):
		return usageError(ctx, "give --json or --sarif, not both")
	case output != "" && !document:
		return usageError(ctx, "-o needs --json or --sarif")
	}
	program, err := findProgram(ctx.Args().First(), "offcc check takes a program, built with -g and --offload-arch=")
	if err != nil {
		return err
	}
	if err := programInputs(program, ctx.Args().Tail()).Spare(output); err != nil {
		return err
	}
	checker := check.Checker{Device: ctx.String("device"), Text: os.Stderr}
	if device := os.Getenv("OFFCC_DEVICE"); checker.Device == "" && device != "auto" {
		checker.Device = device
	}
	cmd := exec.Command(program, ctx.Args().Tail()...)
	if cmd.Stdout = os.Stdout; document && output == "" {
		cmd.Stdout = os.Stderr
	}
	var ending error
	result, err := checker.Check(func(environment []string) (int, error) {
		cmd.Env = append(os.Environ(), environment...)
		ending = supervise(cmd)
		if signal, ok := errors.AsType[killed](ending); ok {
			return 128 + int(signal), nil
		}
		if code, ok := errors.AsType[status](ending); ok {
			return int(code), nil
		}
		return 0, ending
	})
	if err == nil && document {
		err = writeReports(result, ctx.Bool("sarif"), output)
	}
	switch {
	case err != nil:
		return err
	case result.Errors() > 0:
		return status(1)
	}
	return ending
}

// findProgram prefers a file in the working directory to one on PATH.
func findProgram(name, note string) (string, error) {
	path := name
	if !strings.Contains(name, "/") && files.Exists(name) {
		path = "./" + name
	}
	found, err := exec.LookPath(path)
	if failure, ok := errors.AsType[*exec.Error](err); ok {
		return "", fmt.Errorf("can't run %s: %w\nnote: %s", name, files.Cause(failure.Err), note)
	}
	return found, err
}

// programInputs are a program, its standard input, and the files that its arguments name.
func programInputs(program string, args []string) *files.Inputs {
	return files.NewInputs(append([]string{program, "/dev/stdin"}, args...)...)
}

func writeReports(result *check.Result, sarif bool, path string) error {
	text := result.JSON()
	if sarif {
		text = result.SARIF()
	}
	if path != "" {
		return files.Write(path, text, 0o666)
	}
	_, err := os.Stdout.Write(text)
	return err
}
