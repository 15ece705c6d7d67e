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
// those itself, with its own changes, so every flag means just what it means to LLVM.
type query struct {
	s      *plan.Scope
	action *plan.Action
	task   *plan.Task
}

// An answer is what a driver prints under -###.
type answer struct {
	query    *plan.Action
	commands [][]string
	// banner is the driver's version and target, as -v prints them.
	banner      []byte
	diagnostics []byte
}

// queryFor asks for the commands behind argv. name says which is wanted.
func queryFor(name string, argv []string) *plan.Action {
	return &plan.Action{Name: "the query for " + name, Argv: slices.Insert(argv, 1, "-###"), Query: true, ResponseFile: true}
}

func startQuery(s *plan.Scope, action *plan.Action) *query {
	return &query{s, action, s.Start(action)}
}

// wait gives the answer, and passes the driver's diagnostics on.
func (q *query) wait() (*answer, error) {
	printed, err := q.task.Answer()
	a := parseAnswer(printed)
	a.query = q.action
	q.s.Log(a.diagnostics)
	return a, err
}

func parseAnswer(output []byte) *answer {
	a := new(answer)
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
				a.commands = append(a.commands, argv)
			}
		case isBanner(string(line)):
			a.banner = append(a.banner, line...)
		default:
			a.diagnostics = append(a.diagnostics, line...)
		}
	}
	return a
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
func (a *answer) last(marker string) ([]string, error) {
	for _, argv := range slices.Backward(a.commands) {
		if slices.Contains(argv, marker) {
			return slices.Clone(argv), nil
		}
	}
	return nil, fmt.Errorf("%s planned no command in %s\nnote: a flag may have made it do something else", a.query.Argv[0], a.query.Name)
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

// optionValues gives the values of a linker's one-letter option, joined to it or not.
func optionValues(argv []string, option string) (values []string) {
	for i, arg := range argv {
		if arg == option && i+1 < len(argv) {
			values = append(values, argv[i+1])
		} else if value, ok := strings.CutPrefix(arg, option); ok {
			values = append(values, value)
		}
	}
	return values
}
