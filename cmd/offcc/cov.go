package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/urfave/cli/v2"

	"github.com/offcc/offcc/debug/cover"
	"github.com/offcc/offcc/internal/format/coverage"
	"github.com/offcc/offcc/internal/system/files"
)

func covCommand() *cli.Command {
	return &cli.Command{
		Name: "cov", UsageText: "offcc cov [--lcov FILE] [--html FILE] [--side host|device] [--exclude REGEXP] [RUNS]",
		Usage: "merge the runs of programs built with --offload-coverage, and report on their lines",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "lcov", Usage: "write an LCOV tracefile to `FILE`, or - for standard output"},
			&cli.StringFlag{Name: "html", Usage: "write a self-contained page to `FILE`, or - for standard output"},
			&cli.StringFlag{Name: "side", Usage: "count only what ran on `SIDE`, host or device"},
			&cli.StringFlag{Name: "exclude", Value: "^/usr/(include|lib)/", Usage: "leave out the sources whose paths match `REGEXP`"},
		},
		Action: reportCoverage,
	}
}

func reportCoverage(ctx *cli.Context) error {
	report, err := newCoverageReport(ctx)
	if err != nil {
		return err
	}
	runs, err := findRuns(ctx.Args().Slice())
	if err != nil {
		return err
	}
	for _, path := range runs {
		if err := addRun(report, path); err != nil {
			return err
		}
	}
	inputs, outputs := append(runs, report.Sources()...), []string{ctx.String("lcov"), ctx.String("html")}
	for _, path := range outputs {
		// In --lcov *.offcov, the first run takes the place of the output.
		if filepath.Ext(path) == coverage.Extension {
			inputs = append(inputs, path)
		}
	}
	if err := files.NewInputs(inputs...).Spare(outputs...); err != nil {
		return err
	}
	for _, path := range report.Unread() {
		fmt.Fprintf(os.Stderr, "offcc: warning: cannot read the source %q, so its directives count as lines\n", path)
	}
	if err := writeReport(ctx.String("lcov"), report.WriteLCOV); err != nil {
		return err
	}
	if err := writeReport(ctx.String("html"), report.WriteHTML); err != nil || ctx.String("lcov") == "-" || ctx.String("html") == "-" {
		return err
	}
	return report.WriteSummary(os.Stdout)
}

func newCoverageReport(ctx *cli.Context) (report *cover.Report, err error) {
	side := ctx.String("side")
	if side != "" && side != "host" && side != "device" {
		return nil, usageError(ctx, fmt.Sprintf("unknown side %q", side))
	}
	if lcov := ctx.String("lcov"); lcov != "" && lcov == ctx.String("html") {
		return nil, usageError(ctx, fmt.Sprintf("--lcov and --html both name %q", lcov))
	}
	report = &cover.Report{NoHost: side == "device", NoDevice: side == "host"}
	if pattern := ctx.String("exclude"); pattern != "" {
		if report.Exclude, err = regexp.Compile(pattern); err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	return report, nil
}

// findRuns gives each file that is named, or is below a folder that is named, once.
func findRuns(names []string) ([]string, error) {
	if len(names) == 0 {
		names = []string{filepath.Clean(os.Getenv("OFFCC_COVERAGE_DIR"))}
	}
	var runs []string
	seen := map[string]bool{}
	for _, name := range names {
		root, found := name, false
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			// The slash has the walk follow a symbolic link.
			root += "/"
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return fmt.Errorf("cannot read %q: %w", path, files.Cause(err))
			}
			if !entry.IsDir() && (path == name || filepath.Ext(path) == coverage.Extension) {
				if absolute, _ := filepath.Abs(path); !seen[absolute] {
					seen[absolute], runs = true, append(runs, path)
				}
				found = true
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, fmt.Errorf("there is no %s file below %q\nnote: build the program with --offload-coverage, and run it", coverage.Extension, name)
		}
	}
	return runs, nil
}

func addRun(report *cover.Report, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read %q: %w", path, files.Cause(err))
	}
	defer files.Close(file)
	if err := report.Add(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func writeReport(path string, write func(io.Writer) error) error {
	switch path {
	case "":
		return nil
	case "-":
		return write(os.Stdout)
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	return files.Write(path, text.Bytes(), 0o666)
}
