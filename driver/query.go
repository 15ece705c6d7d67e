package driver

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
)

// A query asks clang's or flang's driver which commands it would run. offcc runs
// those itself, with its own changes. Every flag then means just what it means to
// LLVM, no job has a child that could outlive it, and the driver's start-up
// overlaps the jobs that make the commands' inputs.
type query struct {
	job      *plan.Job
	commands [][]string
	// banner is the driver's version and target, as -v prints them.
	banner []byte
	// warned says that it printed something else too.
	warned        bool
	program, name string
}

func newQuery(name string, argv []string, report func([]byte)) *query {
	q := &query{program: argv[0], name: name}
	q.job = &plan.Job{Name: name, Command: &plan.Command{
		Argv: slices.Insert(argv, 1, "-###"), Query: true, ResponseFile: true,
		Report: func(output []byte) { report(q.parse(output)) },
	}}
	return q
}

// parse takes the commands and the banner out of the output, and gives the diagnostics.
func (q *query) parse(output []byte) (diagnostics []byte) {
	for len(output) > 0 {
		isCommand := bytes.HasPrefix(output, []byte(` "`))
		end, quoted := 0, false
		for ; end < len(output) && (quoted || output[end] != '\n'); end++ {
			if isCommand && output[end] == '\\' {
				end++
			} else if isCommand && output[end] == '"' {
				quoted = !quoted
			}
		}
		end = min(end+1, len(output))
		line := output[:end]
		output = output[end:]
		switch {
		case isCommand:
			if argv, err := options.Split(line); err == nil {
				q.commands = append(q.commands, argv)
			}
		case isBanner(string(line)):
			q.banner = append(q.banner, line...)
		default:
			q.warned, diagnostics = true, append(diagnostics, line...)
		}
	}
	return diagnostics
}

func isBanner(line string) bool {
	for _, start := range []string{"Target: ", "Thread model: ", "InstalledDir: ", "Build config: ", "Configuration file: ", " (in-process)"} {
		if strings.HasPrefix(line, start) {
			return true
		}
	}
	head, _, _ := strings.Cut(line, ":")
	return strings.Contains(head, "clang version ") || strings.Contains(head, "flang version ")
}

// last gives the last command that has the word marker.
func (q *query) last(marker string) ([]string, error) {
	for _, argv := range slices.Backward(q.commands) {
		if slices.Contains(argv, marker) {
			return slices.Clone(argv), nil
		}
	}
	return nil, fmt.Errorf("%s planned no command for %s\nnote: a flag may have made it do something else", q.program, q.name)
}

// setValue changes the word after the first flag in argv.
func setValue(argv []string, flag, value string) {
	if i := slices.Index(argv, flag); i >= 0 && i+1 < len(argv) {
		argv[i+1] = value
	}
}

// cutValue removes the first flag in argv with the word after it, and gives that word.
func cutValue(argv []string, flag string) (rest []string, value string) {
	i := slices.Index(argv, flag)
	if i < 0 || i+1 == len(argv) {
		return argv, ""
	}
	return slices.Concat(argv[:i], argv[i+2:]), argv[i+1]
}
