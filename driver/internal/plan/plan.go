// Package plan is a build as data: a graph of jobs, which can be printed or run.
// Its Runner starts every subprocess of a build.
//
// Jobs run on goroutines of their own. A job may read whatever the jobs that it
// Needs have written, and nothing else that changes.
package plan

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// A Job is one step of a build. It has at most one of Command, Do and Then.
type Job struct {
	// Name fits "in ...", as in "the device link for gfx90a".
	Name string
	// Needs are the jobs that must succeed first. Nil ones are ignored.
	Needs []*Job
	// When, if set, can skip the job once Needs are done.
	When *Condition

	Command *Command
	// Do is work inside this process.
	Do func(context.Context) error
	// Then gives jobs that could not be known earlier. This job ends when they do.
	Then func(context.Context) ([]*Job, error)
}

// A Condition is a fact that is known only once the build is under way.
type Condition struct {
	// Text fits "if ...". A condition without it is not worth printing.
	Text  string
	Holds func() bool
}

// A Command is a subprocess.
type Command struct {
	Argv []string
	// Stdin is the whole of its input.
	Stdin []byte
	// InheritStdin gives it the build's own input instead.
	InheritStdin bool
	// Stdout replaces the build's standard output.
	Stdout io.Writer
	// Report receives its diagnostics, in place of the build's standard error.
	Report func(diagnostics []byte)
	// Tolerate can accept a failure, whose diagnostics are then dropped.
	Tolerate func(diagnostics []byte) bool
	// ResponseFile says that the program reads its arguments from @file.
	ResponseFile bool
	// Unlisted keeps the arguments out of -v's output, where build systems
	// would take them for the host's link line.
	Unlisted bool
	// Query says that it changes nothing, and that planning needs its answer,
	// so it runs even when the plan is only printed.
	Query bool
	// Preload says that it is one of LLVM's programs, whose start-up may overlap its job's needs.
	Preload bool
	// Residence, if set, lets it share a process with other commands.
	Residence *Residence
}

// Group gives a job that ends when all of jobs have.
func Group(jobs ...*Job) *Job {
	return &Job{Needs: jobs}
}

// String gives the command as clang's -### does.
func (c *Command) String() string {
	var line strings.Builder
	for _, arg := range c.Argv {
		line.WriteString(" " + Quote(arg))
	}
	if c.Stdin != nil {
		line.WriteString(" <<< '" + strings.ReplaceAll(string(c.Stdin), "'", `'\''`) + "'")
	}
	return line.String()
}

// brief gives the command as clang's -v does, with quotes only where they are
// needed: libtool splits the link line at blanks.
func (c *Command) brief() string {
	line := " " + Quote(c.Argv[0])
	for _, arg := range c.Argv[1:] {
		if arg == "" || strings.ContainsAny(arg, " \t\n\"'\\$`") {
			arg = Quote(arg)
		}
		line += " " + arg
	}
	return line
}

// Quote protects a word from a shell, or from the reader of a response file.
func Quote(word string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(word) {
		if strings.IndexByte("\"\\$`", c) >= 0 {
			quoted = append(quoted, '\\')
		}
		quoted = append(quoted, c)
	}
	return string(append(quoted, '"'))
}

// Print writes the jobs in an order in which they could run. It runs only queries.
func (r *Runner) Print(ctx context.Context, root *Job) error {
	defer r.finish()
	return r.print(ctx, root, nil, map[*Job]bool{})
}

func (r *Runner) print(ctx context.Context, job *Job, when *Condition, seen map[*Job]bool) error {
	if job == nil || seen[job] {
		return nil
	}
	seen[job] = true
	for _, need := range job.Needs {
		if err := r.print(ctx, need, when, seen); err != nil {
			return err
		}
	}
	if job.When != nil && job.When.Text != "" {
		when = job.When
	}
	heading := "# " + job.Name
	if when != nil {
		heading += ", if " + when.Text
	}
	switch {
	case job.Then != nil:
		jobs, err := job.Then(ctx)
		if err != nil {
			return err
		}
		return r.print(ctx, Group(jobs...), when, seen)
	case job.Command != nil && job.Command.Query:
		return r.execute(ctx, job.Name, job.Command, nil)
	case job.Command != nil:
		r.Log(fmt.Appendf(nil, "%s\n%s\n", heading, job.Command))
	case job.Name != "":
		r.Log([]byte(heading + "\n"))
	}
	return nil
}
