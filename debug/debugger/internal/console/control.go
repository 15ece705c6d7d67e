package console

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/debug/debugger/internal/session"
	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

func (c *Console) setBreakpoint(args string) error { return c.addBreakpoint(args, false) }
func (c *Console) setTemporary(args string) error  { return c.addBreakpoint(args, true) }

func (c *Console) addBreakpoint(args string, temporary bool) error {
	parts := regexp.MustCompile(`^(.*?)((?:\s*\b(?:team|thread)\s+\d+)*)(?:\s*\bif\b\s*(.+))?$`).FindStringSubmatch(args)
	if parts == nil {
		return errUsage
	}
	location, condition := strings.Trim(parts[1], `'"`), parts[3]
	var tests []string
	for choice := range slices.Chunk(strings.Fields(parts[2]), 2) {
		tests = append(tests, "$"+choice[0]+" == "+choice[1])
	}
	if len(tests) > 0 && condition != "" {
		tests = append(tests, "("+condition+")")
	}
	if len(tests) > 0 {
		condition = strings.Join(tests, " && ")
	}
	if _, err := strconv.Atoi(location); err == nil || location == "" {
		at, err := c.position(location)
		if err != nil {
			return err
		}
		location = fmt.Sprint(at.file, ":", at.line)
	}
	b, err := c.session.Break(location, condition)
	if err != nil {
		return err
	}
	switch b.Temporary = temporary; {
	case b.Sites == 0:
		c.printf("No device code for %s yet.\n%s (%s) pending.\n", location, title(b), location)
	case b.Line == 0:
		c.printf("%s at %s.\n", title(b), location)
	case b.Sites == 1:
		c.printf("%s at %s:%d.\n", title(b), path.Base(b.File), b.Line)
	default:
		c.printf("%s at %s:%d. (%d locations)\n", title(b), path.Base(b.File), b.Line, b.Sites)
	}
	return nil
}

func title(b *session.Breakpoint) string {
	if b.Temporary {
		return fmt.Sprint("Temporary breakpoint ", b.Number)
	}
	return fmt.Sprint("Breakpoint ", b.Number)
}

func (c *Console) breakpoint(number string) (*session.Breakpoint, error) {
	for _, b := range c.session.Breakpoints() {
		if strconv.Itoa(b.Number) == number {
			return b, nil
		}
	}
	if number == "" {
		return nil, errUsage
	}
	return nil, fmt.Errorf("no breakpoint number %s", number)
}

func eachBreakpoint(change func(*Console, *session.Breakpoint)) func(*Console, string) error {
	return func(c *Console, args string) error {
		for _, b := range c.session.Breakpoints() {
			if args == "" {
				change(c, b)
			}
		}
		for number := range strings.FieldsSeq(args) {
			b, err := c.breakpoint(number)
			if err != nil {
				return err
			}
			change(c, b)
		}
		return nil
	}
}

func (c *Console) condition(args string) error {
	number, condition, _ := strings.Cut(args, " ")
	b, err := c.breakpoint(number)
	if err != nil {
		return err
	}
	return b.SetCondition(strings.TrimSpace(condition))
}

func (c *Console) ignore(args string) error {
	number, rest, _ := strings.Cut(args, " ")
	b, err := c.breakpoint(number)
	if err == nil {
		b.Ignore, err = count(strings.TrimSpace(rest))
	}
	if err == nil {
		c.printf("Will ignore next %d crossings of breakpoint %d.\n", b.Ignore, b.Number)
	}
	return err
}

// count reads an optional number, which is 1 by default.
func count(args string) (int, error) {
	if args == "" {
		return 1, nil
	}
	n, err := strconv.Atoi(args)
	if err != nil || n < 0 {
		return 0, errUsage
	}
	return n, nil
}

// words splits at spaces outside quotes. No shell is involved.
func words(text string) (all []string) {
	for _, word := range regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`).FindAllString(text, -1) {
		all = append(all, regexp.MustCompile(`"([^"]*)"|'([^']*)'`).ReplaceAllString(word, "$1$2"))
	}
	return all
}

func (c *Console) run(args string) error {
	given := words(args)
	if n := len(given); n >= 2 && given[n-2] == "<" {
		input, err := os.Open(given[n-1])
		if err != nil {
			return fmt.Errorf("cannot read %q: %w", given[n-1], files.Cause(err))
		}
		defer files.Close(input)
		usual := c.session.Stdin
		defer func() { c.session.Stdin = usual }()
		c.session.Stdin, given = input, given[:n-2]
	}
	if len(given) > 0 {
		c.session.Args = given
	}
	c.shown = ""
	return c.report(c.session.Run())
}

func (c *Console) resume(args string) error {
	if args != "" {
		return errUsage
	}
	return c.report(c.session.Continue())
}

func (c *Console) kill(string) error {
	if !c.session.Running() {
		return session.ErrNotRunning
	}
	c.session.Kill()
	c.printf("[Program killed]\n")
	return nil
}

func stepper(into bool) func(*Console, string) error {
	return func(c *Console, args string) error {
		steps, err := count(args)
		for ; err == nil && steps > 0; steps-- {
			before, _ := c.session.Frames(c.session.Focus())
			stop, err := c.session.Step(into)
			if err != nil || stop.Reason != debugwire.Stepped {
				return c.report(stop, err)
			}
			after, err := c.session.Frames(c.session.Focus())
			if err != nil {
				return err
			}
			c.frame = 0
			c.showStop("", after[0], !after[0].SameCall(before[0]))
		}
		return err
	}
}

func (c *Console) finish(string) error {
	if frames, err := c.session.Frames(c.session.Focus()); err == nil && c.frame < len(frames)-1 {
		c.printf("Run till exit from #%-2d %s\n", c.frame, describe(frames[c.frame]))
	}
	return c.report(c.session.Finish(c.frame))
}

// focus names the thread that commands are about.
func (c *Console) focus() string {
	team, _ := c.session.Team()
	return fmt.Sprintf("team %d, thread %s", team, c.session.ThreadName(c.session.Focus()))
}

func (c *Console) team(args string) error {
	if !c.session.Stopped() {
		return session.ErrNotRunning
	}
	current, teams := c.session.Team()
	team, err := strconv.ParseUint(args, 10, 64)
	switch {
	case args == "" || err == nil && team == current:
		c.printf("[Current team is %d of %d, in kernel %s]\n", current, teams, c.session.Kernel())
		return nil
	case err != nil:
		return errUsage
	}
	return c.report(c.session.RunToTeam(team))
}

func (c *Console) thread(args string) error {
	if !c.session.Stopped() {
		return session.ErrNotRunning
	}
	if args == "" {
		c.printf("[Current thread is %s]\n", c.focus())
		return nil
	}
	thread, err := c.session.ThreadNamed(args)
	if err == nil {
		err = c.session.SetFocus(thread)
	}
	if err != nil {
		return err
	}
	c.shown = c.focus()
	if args == session.MainThread {
		// In an SPMD kernel that is thread 0, which may be within a region.
		team, _ := c.session.Team()
		c.printf("[Switching to team %d, thread %s]\n", team, args)
		return c.selectFrame(c.session.TeamFrame())
	}
	c.printf("[Switching to %s]\n", c.shown)
	return c.selectFrame(0)
}

// report tells the user why the program has stopped.
func (c *Console) report(stop *session.Stop, err error) error {
	if err != nil {
		return err
	}
	c.frame = 0
	switch {
	case stop.Exited:
		c.reportExit(stop)
		return nil
	case stop.Reason == debugwire.TeamEnded:
		team, _ := c.session.Team()
		c.printf("[Team %d has ended; continue to go on]\n", team)
		return nil
	}
	frames, err := c.session.Frames(c.session.Focus())
	if err != nil {
		return errors.Join(errors.New(stop.Problem), err)
	}
	heading := ""
	switch stop.Reason {
	case debugwire.Hit:
		heading = "\n" + title(stop.Breakpoints[0]) + ", "
		if stop.Problem != "" {
			heading = "\nError: " + stop.Problem + "." + heading
		}
	case debugwire.Faulted:
		heading = "\nKernel faulted: " + stop.Problem + ".\n"
	case debugwire.Interrupted:
		heading = "\nProgram interrupted.\n"
	}
	c.showStop(heading, frames[0], true)
	return nil
}

func (c *Console) reportExit(stop *session.Stop) {
	switch {
	case stop.Signal != 0:
		c.printf("\nProgram terminated with signal %s, %v.\n", unix.SignalName(stop.Signal), stop.Signal)
	case stop.Status == 0:
		c.printf("[Program exited normally]\n")
	default:
		c.printf("[Program exited with code %d]\n", stop.Status)
	}
}

func (c *Console) showStop(heading string, frame *session.Frame, withFunction bool) {
	if focus := c.focus(); focus != c.shown {
		c.shown = focus
		c.printf("[Switching to %s]\n", focus)
	}
	if withFunction {
		c.printf("%s%s\n", heading, describe(frame))
	}
	c.showLine(frame)
	for i := range c.displays {
		c.showDisplay(i)
	}
}
