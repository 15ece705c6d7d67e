// Bench runs offcc beside its peers, and prints medians, ratios, goals and
// verdicts. make bench runs it, and docs/performance.md has the method.
//
// It must run in the root of a checkout. It unpacks the peers under build/peers
// and installs nothing. Every program that it times is first shown to give the
// right answer, on a device. One command runs at a time, so it is best left alone
// on the machine.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/system/files"
)

// A bench is one run of the program.
type bench struct {
	root, offcc string
	llvm        *toolchain.Toolchain
	peers       *peers
	// dir is the folder that the current row's commands run in.
	dir string
	// runs is the number of samples of the slowest rows. Quick ones take a multiple.
	runs int
	// flags go to every build, offcc's and the peers' alike.
	flags []string
}

// A row is one piece of work, which gives one result or more.
type row struct {
	name    string
	measure func(*bench) ([]result, error)
}

// errUnavailable starts the reason why this machine can't measure a row.
var errUnavailable = errors.New("not measured")

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := new(bench)
	flag.StringVar(&b.offcc, "offcc", "build/offcc", "the `program` to measure")
	flag.IntVar(&b.runs, "runs", 7, "the `number` of samples of the slowest rows")
	pattern := flag.String("rows", "", "measure only the rows whose names match this `regexp`")
	flags := flag.String("flags", "", "further `flags` for every build, such as -fuse-ld=lld")
	peersDir := flag.String("peers", "build/peers", "the `folder` that the peers are unpacked in")
	list := flag.Bool("list", false, "print the rows' names, and measure nothing")
	flag.Parse()
	if flag.NArg() > 0 || b.runs < 1 {
		return errors.New("it takes only flags, and -runs must be 1 or more: see -help")
	}
	rows, err := selectRows(*pattern)
	if err != nil {
		return err
	}
	if *list {
		for _, r := range rows {
			fmt.Println(r.name)
		}
		return nil
	}
	b.flags = append([]string{"-O2"}, strings.Fields(*flags)...)
	if b.root, err = os.Getwd(); err != nil {
		return err
	}
	if _, err := os.Stat(b.source("bench/tiny.c")); err != nil {
		return errors.New("run it in the root of offcc's checkout, as make bench does")
	}
	if b.offcc, err = filepath.Abs(b.offcc); err != nil {
		return err
	}
	if b.llvm, err = toolchain.Find(); err != nil {
		return err
	}
	if b.peers, err = setUpPeers(*peersDir); err != nil {
		return err
	}
	return b.report(rows)
}

func selectRows(pattern string) ([]row, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-rows: %w", err)
	}
	rows := slices.DeleteFunc(slices.Concat(buildRows(), runRows(), codeRows()), func(r row) bool { return !matcher.MatchString(r.name) })
	if len(rows) == 0 {
		return nil, fmt.Errorf("no row matches %q: -list names them", pattern)
	}
	return rows, nil
}

// report prints each row as it is measured, and fails if one is wrong or misses its goal.
func (b *bench) report(rows []row) error {
	fmt.Printf("%s\n\n%s", describeMachine(), tableHead)
	var problems []error
	for _, r := range rows {
		results, err := b.measure(r)
		switch {
		case errors.Is(err, errUnavailable):
			fmt.Print(tableNote(r.name, err.Error()))
		case err != nil:
			fmt.Print(tableNote(r.name, "FAILED"))
			problems = append(problems, fmt.Errorf("%s: %w", r.name, err))
		}
		for _, result := range results {
			fmt.Print(result.line(r.name))
			if !result.met() {
				problems = append(problems, fmt.Errorf("%s misses its goal for %s", r.name, result.what))
			}
		}
	}
	return errors.Join(problems...)
}

func (b *bench) measure(r row) ([]result, error) {
	dir, err := files.NewTempDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	b.dir = dir.Path
	return r.measure(b)
}

func (b *bench) source(name string) string { return filepath.Join(b.root, "testdata", name) }

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }
