package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/driver"
)

// commands lists the subcommands, in the order of the help.
func commands() []*cli.Command {
	return []*cli.Command{runCommand(), inspectCommand(), extractCommand(), dwarfCommand(), debugCommand(), checkCommand(), upgradeCommand(), covCommand(), traceCommand(), doctorCommand(), cacheCommand()}
}

func isCommand(word string) bool {
	return slices.ContainsFunc(commands(), func(c *cli.Command) bool { return c.HasName(word) })
}

// An app runs subcommands.
type app struct{ *cli.App }

func newApp() app {
	a := &cli.App{Name: "offcc", HelpName: "offcc", Commands: commands(), HideHelpCommand: true, ExitErrHandler: func(*cli.Context, error) {}}
	var prepare func([]*cli.Command)
	prepare = func(list []*cli.Command) {
		for _, c := range list {
			c.HideHelpCommand = true
			c.OnUsageError = func(ctx *cli.Context, err error, _ bool) error { return usageError(ctx, err.Error()) }
			prepare(c.Subcommands)
		}
	}
	prepare(a.Commands)
	return app{a}
}

// Run lets a subcommand's flags follow its files, as in offcc extract FILE -o DIR.
func (a app) Run(args []string) error {
	command := a.Command(args[1])
	if command.SkipFlagParsing || len(command.Subcommands) > 0 {
		return a.App.Run(args)
	}
	var flags, operands []string
	for rest := args[2:]; len(rest) > 0; rest = rest[1:] {
		if rest[0] == "--" {
			operands = append(operands, rest[1:]...)
			break
		}
		if !strings.HasPrefix(rest[0], "-") {
			operands = append(operands, rest[0])
			continue
		}
		flags = append(flags, rest[0])
		if takesValue(command, strings.TrimLeft(rest[0], "-")) {
			if len(rest) == 1 {
				return fmt.Errorf("%s needs a value after it", rest[0])
			}
			flags, rest = append(flags, rest[1]), rest[1:]
		}
	}
	return a.App.Run(slices.Concat(args[:2], flags, []string{"--"}, operands))
}

func takesValue(command *cli.Command, name string) bool {
	return slices.ContainsFunc(command.Flags, func(f cli.Flag) bool {
		described, ok := f.(cli.DocGenerationFlag)
		return ok && described.TakesValue() && slices.Contains(f.Names(), name)
	})
}

func usageError(ctx *cli.Context, problem string) error {
	return fmt.Errorf("%s\nnote: usage: %s", problem, ctx.Command.UsageText)
}

// oneFile gives a subcommand's only operand.
func oneFile(ctx *cli.Context) (string, error) {
	if ctx.NArg() != 1 {
		return "", usageError(ctx, fmt.Sprintf("offcc %s takes one file, and got %d", ctx.Command.Name, ctx.NArg()))
	}
	return ctx.Args().First(), nil
}

func help() string {
	var text strings.Builder
	text.WriteString("offcc compiles and links programs that offload to GPUs.\n\nUsage:\n")
	usages := [][2]string{
		{"offcc [flags] INPUTS", "compile and link; offcc++ links C++, and offcc-flang Fortran"},
		{"offcc clang|clang++|flang [flags] INPUTS", "the same, as a build system's compiler launcher"},
	}
	for _, c := range commands() {
		usages = append(usages, [2]string{c.UsageText, c.Usage})
	}
	for _, usage := range usages {
		fmt.Fprintf(&text, "  %s\n      %s\n", usage[0], usage[1])
	}
	return text.String() + "\nFlags, beside all of clang's:\n" + driver.FlagHelp()
}
