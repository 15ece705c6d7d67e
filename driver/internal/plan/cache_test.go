package plan

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/build/cache"
)

// listed is a Discovery that knows its answer.
type listed struct {
	Answer  Reads
	Unknown bool
}

func (d *listed) Reads([]byte) *Reads {
	if d.Unknown {
		return nil
	}
	return decodeReads(d.Answer.encode())
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

func newCachingExecutor(t *testing.T) *Executor {
	x, _ := newExecutor(t)
	x.Cache = &cache.Cache{Dir: t.TempDir(), Limit: 1 << 20}
	for _, path := range []string{"source", "late/sys/header", "library", "tool"} {
		write(t, path, path)
	}
	return x
}

// compile adds a byte to the file runs each time that it really runs.
func compile() *Action {
	a := shell("the compile", "printf x >> runs; echo warning >&2; cat source late/sys/header > object; chmod +x object", "source", "object absent")
	a.Tools = []string{"tool"}
	a.Cache = &Caching{Discover: &listed{Answer: Reads{
		Files: []string{"late/sys/header"}, Stamped: []string{"library"}, Tried: []string{"optional"},
		Folders: []string{"early", "late"}, Names: []string{"sys", "header"},
	}}}
	return a
}

func TestHitRestoresOutputsAndDiagnostics(t *testing.T) {
	x := newCachingExecutor(t)
	log := new(strings.Builder)
	x.Stderr = log
	for range 2 {
		check(t, os.RemoveAll("object"))
		_, err := runAll(t, x, compile())
		check(t, err)
	}
	info, err := os.Stat("object")
	check(t, err)
	if _, err := os.Stat("absent"); err == nil || content("runs") != "x" || content("object") != "sourcelate/sys/header" || info.Mode()&0o100 == 0 || log.String() != "warning\nwarning\n" {
		t.Errorf("runs is %q, the object is %q with mode %v, and log is %q", content("runs"), content("object"), info.Mode(), log)
	}
}

func TestWhatMakesAMiss(t *testing.T) {
	file := func(path, text string) func(*testing.T, *Executor, *Action) {
		return func(t *testing.T, _ *Executor, _ *Action) { write(t, path, text) }
	}
	for _, c := range []struct {
		name   string
		change func(*testing.T, *Executor, *Action)
		hit    bool
	}{
		{"the input written again", file("source", "source"), true},
		{"the header written again", file("late/sys/header", "late/sys/header"), true},
		{"an unrelated file", file("early/sys/other", ""), true},
		{"the action's name", func(_ *testing.T, _ *Executor, a *Action) { a.Name = "other" }, true},
		{"the input", file("source", "new"), false},
		{"a header", file("late/sys/header", "new"), false},
		{"a shadowing header", file("early/sys/header", ""), false},
		{"a library", file("library", "new"), false},
		{"a file that was absent", file("optional", ""), false},
		{"a tool", file("tool", "newer"), false},
		{"an argument", func(_ *testing.T, _ *Executor, a *Action) { a.Argv = append(a.Argv, "") }, false},
		{"the environment", func(_ *testing.T, _ *Executor, a *Action) { a.Env = []string{"A="} }, false},
		{"standard input", func(_ *testing.T, _ *Executor, a *Action) { a.Stdin = []byte("job") }, false},
		{"the installation", func(_ *testing.T, x *Executor, _ *Action) { x.Installation = "other" }, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := newCachingExecutor(t)
			_, err := runAll(t, x, compile())
			check(t, err)
			again := compile()
			c.change(t, x, again)
			_, err = runAll(t, x, again)
			if hit := content("runs") == "x"; err != nil || hit != c.hit {
				t.Errorf("hit is %v, with error %v", hit, err)
			}
		})
	}
}

func TestWhatIsNotStored(t *testing.T) {
	// A file's time may lag by a tick of the kernel's clock, so the change goes on for longer than that.
	changing := func(path string) func(*Action) {
		return func(a *Action) { a.Argv[2] += "; mkdir -p early/sys; sleep 0.02; touch " + path }
	}
	for name, change := range map[string]func(*Action){
		"a failure":                          func(a *Action) { a.Argv[2] += "; exit 1" },
		"an input that changed meanwhile":    changing("source"),
		"a header that changed meanwhile":    changing("late/sys/header"),
		"a header that was shadowed by then": changing("early/sys/header"),
		"a library that has gone":            func(a *Action) { a.Argv[2] += "; rm library" },
		"unknown reads":                      func(a *Action) { a.Cache.Discover = &listed{Unknown: true} },
		"a big output":                       func(a *Action) { a.Cache.MaxBytes = 3 },
	} {
		t.Run(name, func(t *testing.T) {
			x, a := newCachingExecutor(t), compile()
			change(a)
			_, _ = runAll(t, x, a)
			if entries := x.Cache.Stats().Entries; entries != 0 || content("runs") != "x" {
				t.Errorf("there are %d entries, and runs is %q", entries, content("runs"))
			}
		})
	}
}

func TestTemporaryNames(t *testing.T) {
	for anonymous, want := range map[bool]string{false: "xx", true: "x"} {
		x := newCachingExecutor(t)
		for _, name := range []string{"a", "a", "b"} {
			x.TempDir = t.TempDir()
			in, out := filepath.Join(x.TempDir, name), filepath.Join(x.TempDir, name+".o")
			write(t, in, "same")
			a := shell("", "printf x >> runs; cp "+in+" "+out, in, out)
			a.Cache = &Caching{Anonymous: anonymous}
			if _, err := runAll(t, x, a); err != nil || content(out) != "same" {
				t.Errorf("error is %v, and the output is %q", err, content(out))
			}
		}
		if content("runs") != want {
			t.Errorf("with Anonymous %v, runs is %q", anonymous, content("runs"))
		}
	}
}

func TestVerifyFindsAStaleHit(t *testing.T) {
	const script = "printf x >> runs; echo warning >&2; cat source undeclared > object"
	for _, a := range []*Action{shell("", script, "", ""), {Plan: &scripts{List: []string{script + "||object"}}}} {
		a.Name, a.Inputs, a.Outputs, a.Cache = "the compile", []string{"source"}, []string{"object"}, new(Caching)
		x, log := newCachingExecutor(t), new(strings.Builder)
		x.Verify, x.Stderr = true, log
		write(t, "undeclared", "old")
		for range 2 {
			_, err := runAll(t, x, a)
			check(t, err)
		}
		if content("runs") != "xx" || log.String() != "warning\nwarning\n" {
			t.Errorf("runs is %q, and log is %q", content("runs"), log)
		}
		write(t, "undeclared", "new")
		_, err := runAll(t, x, a, shell("", "cp object user", "object", "user"))
		if !errors.Is(err, ErrMismatch) || !strings.Contains(err.Error(), "the output object of the compile") || content("user") != "" {
			t.Errorf("error is %v, and the object's user wrote %q", err, content("user"))
		}
	}
}
