package console

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/debug/debugger/internal/session"
	"github.com/offcc/offcc/internal/system/files"
)

func (c *Console) selected() (*session.Frame, error) {
	frames, err := c.session.Frames(c.session.Focus())
	if err != nil {
		return nil, err
	}
	return frames[min(c.frame, len(frames)-1)], nil
}

func place(f *session.Frame) string {
	if f.Line == 0 {
		return fmt.Sprintf("at pc %#x", f.PC)
	}
	return fmt.Sprintf("at %s:%d", path.Base(f.File), f.Line)
}

func describe(f *session.Frame) string {
	var args []string
	for _, arg := range f.Variables(true) {
		args = append(args, arg.Name+"="+arg.Brief())
	}
	return fmt.Sprintf("%s (%s) %s", f.Name, strings.Join(args, ", "), place(f))
}

func (c *Console) backtrace(args string) error {
	args, full := strings.CutPrefix(args, "full")
	limit, err := count(cmp.Or(strings.TrimSpace(args), "1000000"))
	if err != nil {
		return err
	}
	frames, err := c.session.Frames(c.session.Focus())
	for i, f := range frames[:min(limit, len(frames))] {
		if c.printf("#%-2d %s\n", i, describe(f)); full {
			c.printVariables(f.Variables(false), "        ", "No locals.")
		}
	}
	return err
}

// frameMover makes frame, whose direction is 0, or up or down.
func frameMover(direction int) func(*Console, string) error {
	return func(c *Console, args string) error {
		n, err := count(args)
		switch {
		case err != nil:
			return err
		case direction != 0:
			n = c.frame + direction*n
		case args == "":
			n = c.frame
		}
		return c.selectFrame(n)
	}
}

func (c *Console) selectFrame(n int) error {
	frames, err := c.session.Frames(c.session.Focus())
	if err != nil {
		return err
	}
	if n < 0 || n >= len(frames) {
		return fmt.Errorf("no frame at level %d: the frames are 0 to %d", n, len(frames)-1)
	}
	c.frame = n
	c.printf("#%-2d %s\n", n, describe(frames[n]))
	c.showLine(frames[n])
	return nil
}

func (c *Console) evaluate(text string) (*session.Value, error) {
	// Without a frame, there is still arithmetic and the history.
	frame, _ := c.selected()
	return c.session.Evaluate(text, frame)
}

// formatted evaluates an expression that may start with a format, such as /x.
func (c *Console) formatted(args string) (v *session.Value, text string, err error) {
	var format byte
	if rest, given := strings.CutPrefix(args, "/"); given {
		if rest == "" || !strings.Contains(session.Formats, rest[:1]) {
			return nil, "", errUsage
		}
		format, args = rest[0], rest[1:]
	}
	if v, err = c.evaluate(cmp.Or(args, "$")); err == nil {
		text, err = v.Format(format)
	}
	return v, text, err
}

func (c *Console) print(args string) error {
	v, text, err := c.formatted(args)
	if err == nil {
		c.printf("$%d = %s\n", c.session.Remember(v), text)
	}
	return err
}

func (c *Console) display(args string) error {
	if args == "" {
		return errUsage
	}
	if _, _, err := c.formatted(args); err != nil {
		return err
	}
	c.displays = append(c.displays, args)
	c.showDisplay(len(c.displays) - 1)
	return nil
}

// showDisplay prints nothing where the expression has no meaning.
func (c *Console) showDisplay(i int) {
	if _, text, err := c.formatted(c.displays[i]); err == nil {
		c.printf("%d: %s = %s\n", i+1, c.displays[i], text)
	}
}

func (c *Console) whatIs(args string) error {
	v, err := c.evaluate(args)
	if err == nil {
		c.printf("type = %s\n", v.TypeName())
	}
	return err
}

func (c *Console) set(args string) error {
	switch word, rest, _ := strings.Cut(args, " "); {
	case word == "args":
		c.session.Args = words(rest)
		return nil
	// Scripts for gdb set these, and this console neither pages nor asks.
	case slices.Contains([]string{"pagination", "confirm", "width", "height"}, word) && !strings.Contains(rest, "="):
		return nil
	case !strings.Contains(args, "="):
		return errUsage
	case word == "var" || word == "variable":
		args = rest
	}
	_, err := c.evaluate(args)
	return err
}

func (c *Console) info(args string) error {
	topics := []string{"locals", "args", "globals", "threads", "breakpoints"}
	i := slices.IndexFunc(topics, func(topic string) bool { return args != "" && strings.HasPrefix(topic, args) })
	switch {
	case i < 0:
		return errUsage
	case topics[i] == "threads":
		return c.listThreads()
	case topics[i] == "breakpoints":
		c.listBreakpoints()
		return nil
	}
	frame, err := c.selected()
	switch {
	case err != nil:
	case topics[i] == "globals":
		c.printVariables(frame.Globals(), "", "No globals.")
	case topics[i] == "args":
		c.printVariables(frame.Variables(true), "", "No arguments.")
	default:
		c.printVariables(frame.Variables(false), "", "No locals.")
	}
	return err
}

func (c *Console) printVariables(variables []session.Named, indent, none string) {
	if len(variables) == 0 {
		c.printf("%s%s\n", indent, none)
	}
	for _, v := range variables {
		c.printf("%s%s = %v\n", indent, v.Name, v.Value)
	}
}

// listThreads gives one line to all the threads that are at one place.
func (c *Console) listThreads() error {
	if _, err := c.session.Frames(c.session.Focus()); errors.Is(err, session.ErrNoStack) {
		return err
	}
	threads, err := c.session.Threads()
	if err != nil {
		return err
	}
	team, teams := c.session.Team()
	c.printf("Team %d of %d, in kernel %s\n", team, teams, c.session.Kernel())
	var places []string
	at := map[string][]int{}
	for _, t := range threads {
		where := t.Frame.Name + " " + place(t.Frame)
		if at[where] = append(at[where], t.Number); len(at[where]) == 1 {
			places = append(places, where)
		}
	}
	for _, where := range places {
		mark := " "
		if slices.Contains(at[where], c.session.Focus()) {
			mark = "*"
		}
		c.printf("%s %s: %s\n", mark, where, c.threadRuns(at[where]))
	}
	return nil
}

// threadRuns spells threads as in "0-31, 40".
func (c *Console) threadRuns(threads []int) string {
	var runs []string
	for len(threads) > 0 {
		n := 1
		for n < len(threads) && threads[n] == threads[0]+n {
			n++
		}
		run := c.session.ThreadName(threads[0])
		if n > 1 {
			run += "-" + c.session.ThreadName(threads[n-1])
		}
		runs, threads = append(runs, run), threads[n:]
	}
	return strings.Join(runs, ", ")
}

func (c *Console) listBreakpoints() {
	if len(c.session.Breakpoints()) == 0 {
		c.printf("No breakpoints.\n")
		return
	}
	c.printf("Num  Disp  Enb  Hits  What\n")
	for _, b := range c.session.Breakpoints() {
		disposition, enabled, what := "keep", "y", b.Location
		if b.Temporary {
			disposition = "del"
		}
		if b.Disabled {
			enabled = "n"
		}
		if b.Sites == 0 {
			what += " (pending)"
		} else if b.Line != 0 {
			what = fmt.Sprint(path.Base(b.File), ":", b.Line)
		}
		if b.Condition != "" {
			what += " if " + b.Condition
		}
		c.printf("%-4d %-5s %-4s %-5d %s\n", b.Number, disposition, enabled, b.Hits, what)
	}
}

type position struct {
	file string
	line int
}

// position reads [FILE:]LINE. The default is the selected frame's, or else the program's first file.
func (c *Console) position(text string) (at position, err error) {
	frame, noFrame := c.selected()
	if at.file = c.session.SourceFile(""); noFrame == nil && frame.Line != 0 {
		at = position{frame.File, frame.Line}
	}
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		at.file, text = cmp.Or(c.session.SourceFile(text[:colon]), text[:colon]), text[colon+1:]
	}
	if text != "" {
		if at.line, err = strconv.Atoi(text); err != nil {
			return at, errUsage
		}
	}
	if at.file == "" || at.line < 1 {
		return at, errors.New("no default source line: give FILE:LINE")
	}
	return at, nil
}

// source gives a file's lines, or nil if it can't be read.
func (c *Console) source(file string) []string {
	lines, known := c.sources[file]
	if !known && !files.IsSpecial(file) {
		if text, err := os.ReadFile(file); err == nil {
			lines = strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n"), "\n")
		}
		c.sources[file] = lines
	}
	return lines
}

const listLines = 10

func (c *Console) showLine(f *session.Frame) {
	if f.Line <= 0 {
		return
	}
	c.listed = position{f.File, max(f.Line-listLines/2, 1)}
	if lines := c.source(f.File); f.Line <= len(lines) {
		c.printf("%d\t%s\n", f.Line, lines[f.Line-1])
	} else {
		c.printf("%d\tin %s\n", f.Line, f.File)
	}
}

func (c *Console) list(args string) error {
	if args != "" || c.listed.file == "" {
		at, err := c.position(cmp.Or(args, "1"))
		if err != nil {
			return err
		}
		c.listed = position{at.file, max(at.line-listLines/2, 1)}
	}
	lines := c.source(c.listed.file)
	if lines == nil {
		return fmt.Errorf("cannot read %q", c.listed.file)
	} else if c.listed.line > len(lines) {
		return fmt.Errorf("line number %d out of range; %q has %d lines", c.listed.line, c.listed.file, len(lines))
	}
	for end := min(c.listed.line+listLines, len(lines)+1); c.listed.line < end; c.listed.line++ {
		c.printf("%d\t%s\n", c.listed.line, lines[c.listed.line-1])
	}
	return nil
}
