// Package driver is offcc's compiler driver. It turns a command line into a plan
// of jobs, and prints the plan or runs it.
//
// The driver never loads LLVM. Work on IR happens in worker processes, which are
// the running program started again with WorkerFlag: a program that calls Run must
// call Work when that is its first argument. Builds may run at the same time, in
// one process or many.
package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/build/toolchain"
)

// Version is offcc's own version.
const Version = "0.2.0"

// An Invocation is one run of the compiler.
type Invocation struct {
	// Name is what the program was called, which chooses among C, C++ and Fortran.
	Name string
	Args []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Color asks for coloured diagnostics, unless a flag decides.
	Color bool
	// DefaultTarget, if set, is the flag that sources are offloaded with when Args names no target.
	DefaultTarget string
	// LocalGPUs, if set, gives the architectures of this machine's GPUs.
	LocalGPUs func() []string
	// Exec, if set, replaces the process with a command that does the whole build.
	Exec func(argv []string) error
}

// ErrHelp is Run's answer to --help, which the caller prints with FlagHelp.
var ErrHelp = errors.New("help was asked for")

// Run compiles and links. An error may join several, and each may have further
// lines that start with "note: ". If ctx ends, Run stops its jobs and cleans up.
func Run(ctx context.Context, inv *Invocation) error {
	opts, err := options.Parse(inv.Name, inv.Args)
	if err != nil {
		return err
	}
	if opts.Help {
		return ErrHelp
	}
	b := &build{inv: inv, opts: opts, store: toolchain.OpenStore(), runtimes: map[string]*plan.Job{}}
	if inv.DefaultTarget != "" && !opts.Offloads() && b.has(options.CFamily, options.Fortran, options.IR, options.OpenCL) {
		if opts, err = options.Parse(inv.Name, append(slices.Clip(inv.Args), inv.DefaultTarget)); err != nil {
			return err
		}
		b.opts = opts
	}
	if b.Selection, err = opts.Select(b.localGPUs()); err != nil {
		return err
	}
	if b.tools, err = toolchain.Find(); err != nil {
		return err
	}
	// One job more than there are cores keeps a short job from waiting behind long ones.
	slots := plan.NewSlots(os.Getenv("MAKEFLAGS"), runtime.GOMAXPROCS(0)+1)
	defer slots.Close()
	b.runner = &plan.Runner{Stdin: inv.Stdin, Stdout: inv.Stdout, Stderr: inv.Stderr, Slots: slots}
	if err := b.checkCoverage(); err != nil {
		return err
	}
	plain, err := b.isPlain()
	if err != nil {
		return err
	}
	if plain {
		return b.runPlain(ctx)
	}
	if opts.SaveTemps == "" {
		if b.cache, err = cache.Open(); err != nil {
			return err
		}
	}
	if err = b.run(ctx); err != nil && ctx.Err() == nil {
		if flaw := b.tools.Flaw(); flaw != nil {
			return errors.Join(err, flaw)
		}
	}
	return err
}

// FlagHelp describes the flags that offcc gives a meaning of its own, one to a line.
func FlagHelp() string {
	flags := options.Describe()
	widest := slices.MaxFunc(flags, func(a, b options.Description) int { return len(a.Usage) - len(b.Usage) })
	var text strings.Builder
	for _, flag := range flags {
		fmt.Fprintf(&text, "  %-*s  %s\n", len(widest.Usage), flag.Usage, flag.Help)
	}
	return text.String()
}
