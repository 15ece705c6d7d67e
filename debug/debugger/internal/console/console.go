// Package console is offcc debug's command line, which keeps gdb's habits.
// A Console is for one goroutine, except for Interrupt.
package console

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/offcc/offcc/debug/debugger/internal/session"
	"github.com/offcc/offcc/debug/internal/info"
)

// A Console runs commands on a session, whose lock its caller holds.
type Console struct {
	session  *session.Session
	out, err io.Writer
	// frame is the selected one of the focus's.
	frame int
	// shown is the thread and team that the user last heard of.
	shown string
	// listed is where `list` goes on.
	listed  position
	sources map[string][]string
	// displays are printed at each stop.
	displays []string
	// Quit is set by the command of that name.
	Quit bool

	interrupts atomic.Int32
}

// New makes a console that prints results to out, and errors to err.
func New(s *session.Session, out, err io.Writer) *Console {
	return &Console{session: s, out: out, err: err, sources: map[string][]string{}}
}

type command struct {
	// names has the full name, which may be shortened, and then any aliases.
	names       string
	usage, help string
	// repeats says that an empty line runs it again.
	repeats bool
	run     func(c *Console, args string) error
}

func commands() []command {
	return []command{
		{"break b", "[FILE:]LINE|FUNCTION [team N] [thread N] [if CONDITION]", "set a breakpoint", false, (*Console).setBreakpoint},
		{"tbreak", "LOCATION ...", "set a breakpoint for one stop", false, (*Console).setTemporary},
		{"condition", "N [CONDITION]", "change or remove a breakpoint's condition", false, (*Console).condition},
		{"ignore", "N COUNT", "pass a breakpoint COUNT times", false, (*Console).ignore},
		{"delete d", "[N...]", "remove breakpoints", false, eachBreakpoint(func(c *Console, b *session.Breakpoint) { c.session.Delete(b) })},
		{"disable dis", "[N...]", "turn breakpoints off", false, eachBreakpoint(func(_ *Console, b *session.Breakpoint) { b.Disabled = true })},
		{"enable", "[N...]", "turn breakpoints on", false, eachBreakpoint(func(_ *Console, b *session.Breakpoint) { b.Disabled = false })},
		{"run r", "[ARGS] [< FILE]", "start the program", false, (*Console).run},
		{"continue c cont", "", "run on", true, (*Console).resume},
		{"next n", "[COUNT]", "run the thread to its next line", true, stepper(false)},
		{"step s", "[COUNT]", "the same, into calls", true, stepper(true)},
		{"finish fin", "", "run until the selected frame returns", true, (*Console).finish},
		{"kill k", "", "end the program", false, (*Console).kill},
		{"team", "[N]", "run until a later team reaches this line", false, (*Console).team},
		{"thread t", "[N|main]", "look at another thread of the team", false, (*Console).thread},
		{"backtrace bt where", "[full] [COUNT]", "show the thread's calls", false, (*Console).backtrace},
		{"frame f", "[N]", "select a frame", false, frameMover(0)},
		{"up", "[COUNT]", "select a caller's frame", true, frameMover(1)},
		{"down", "[COUNT]", "select a callee's frame", true, frameMover(-1)},
		{"print p", "[/x|d|u|t|o|c] EXPRESSION", "show a value", false, (*Console).print},
		{"display", "EXPRESSION", "show a value at every stop", false, (*Console).display},
		{"undisplay", "", "forget what to display", false, func(c *Console, _ string) error { c.displays = nil; return nil }},
		{"whatis ptype", "EXPRESSION", "show a value's type", false, (*Console).whatIs},
		{"set", "var LVALUE = EXPRESSION | args ARGS", "change a variable in memory, or the program's arguments", false, (*Console).set},
		{"info i", "locals|args|globals|threads|breakpoints", "list things", false, (*Console).info},
		{"list l", "[[FILE:]LINE]", "show the source", true, (*Console).list},
		{"echo", "TEXT", "print text, in which \\n is a newline", false, (*Console).echo},
		{"help h", "", "list the commands", false, (*Console).help},
		{"quit q exit", "", "leave, ending the program", false, func(c *Console, _ string) error { c.Quit = true; return nil }},
	}
}

// find takes an alias, or any start of a name that no other name has.
func find(word string) (command, error) {
	var candidates []command
	var names []string
	for _, c := range commands() {
		all := strings.Fields(c.names)
		if slices.Contains(all, word) {
			return c, nil
		} else if word != "" && strings.HasPrefix(all[0], word) {
			candidates, names = append(candidates, c), append(names, all[0])
		}
	}
	switch len(candidates) {
	case 0:
		return command{}, fmt.Errorf(`undefined command: %q. Try "help"`, word)
	case 1:
		return candidates[0], nil
	}
	return command{}, fmt.Errorf("ambiguous command %q: %s", word, strings.Join(names, ", "))
}

func split(line string) (word, args string) {
	line = strings.TrimSpace(line)
	if end := strings.IndexFunc(line, func(r rune) bool { return r < 'a' || r > 'z' }); end > 0 {
		return line[:end], strings.TrimSpace(line[end:])
	}
	return line, ""
}

// Execute runs one command, prints any error as gdb does, and reports whether there was none.
func (c *Console) Execute(line string) bool {
	word, args := split(line)
	if word == "" || word[0] == '#' {
		return true
	}
	c.interrupts.Store(0)
	found, err := find(word)
	if err == nil {
		err = found.run(c, args)
	}
	if errors.Is(err, errUsage) {
		err = fmt.Errorf("usage: %s %s", strings.Fields(found.names)[0], found.usage)
	}
	if err != nil {
		text := info.Printable(err.Error())
		// There is nowhere else to report a failure to print.
		_, _ = fmt.Fprintf(c.err, "%s%s.\n", strings.ToUpper(text[:1]), text[1:])
	}
	return err == nil
}

var errUsage = errors.New("usage")

// Interact runs the commands of a terminal or a pipe, until quit or its end.
func (c *Console) Interact(in io.Reader) error {
	lines, last := bufio.NewScanner(in), ""
	for !c.Quit {
		if c.printf("(offcc) "); !lines.Scan() {
			c.printf("quit\n")
			return lines.Err()
		}
		if line := strings.TrimSpace(lines.Text()); line != "" {
			c.Execute(line)
			word, _ := split(line)
			if found, _ := find(word); found.repeats {
				last = word
			} else {
				last = ""
			}
		} else {
			c.Execute(last)
		}
	}
	return nil
}

// Interrupt serves Ctrl-C. Host code can't be stopped, so a second one ends the program.
func (c *Console) Interrupt() {
	if c.interrupts.Add(1) == 1 {
		c.session.Interrupt()
	} else {
		c.session.AbortIfRunning()
	}
}

func (c *Console) printf(format string, args ...any) {
	// A closed output ends the process by SIGPIPE.
	_, _ = io.WriteString(c.out, info.Printable(fmt.Sprintf(format, args...)))
}

func (c *Console) echo(args string) error {
	c.printf("%s", strings.ReplaceAll(args, `\n`, "\n"))
	return nil
}

func (c *Console) help(string) error {
	for _, listed := range commands() {
		c.printf("%s\n    %s\n", strings.TrimSpace(strings.ReplaceAll(listed.names, " ", ", ")+" "+listed.usage), listed.help)
	}
	return nil
}
