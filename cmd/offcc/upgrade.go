package main

import (
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/debug/upgrade"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/ir/llvm"
	"github.com/offcc/offcc/internal/system/files"
)

func upgradeCommand() *cli.Command {
	return &cli.Command{
		Name: "upgrade", UsageText: "offcc upgrade OLD.ll [-o NEW.ll]",
		Usage: "write old IR, back to that of LLVM 2.5, as today's",
		Flags: []cli.Flag{&cli.StringFlag{Name: "o", Value: "-", Usage: "write to `FILE`"}}, Action: upgradeFile,
	}
}

// upgradeFile loads LLVM into this process, which like a worker has only the one job.
func upgradeFile(ctx *cli.Context) error {
	name, err := oneFile(ctx)
	if err != nil {
		return err
	}
	var old []byte
	input := name
	if name == "-" {
		name, input = "<stdin>", "/dev/stdin"
		old, err = io.ReadAll(os.Stdin)
	} else {
		old, err = os.ReadFile(name)
	}
	if err != nil {
		return fmt.Errorf("cannot read %q: %w", name, files.Cause(err))
	}
	if err := files.NewInputs(input).Spare(ctx.String("o")); err != nil {
		return err
	}
	tools, err := toolchain.Find()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err := llvm.Open(tools.Library); err != nil {
		return err
	}
	text, err := upgrade.IR(old, name, llvm.Reprint)
	if err != nil {
		return err
	}
	if output := ctx.String("o"); output != "-" {
		return files.Write(output, []byte(text), 0o666)
	}
	_, err = io.WriteString(os.Stdout, text)
	return err
}
