package plan

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/offcc/offcc/driver/internal/observe"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/testing/testtool"
)

// buildObserver builds the library once for all tests, and gives its content.
var buildObserver = sync.OnceValues(func() ([]byte, error) {
	tools, err := toolchain.Find()
	if err != nil {
		return nil, err
	}
	dir, err := files.NewTempDir()
	if err != nil {
		return nil, err
	}
	defer dir.Remove()
	if output, err := observe.BuildCommand(tools.Program("clang"), dir.Path).CombinedOutput(); err != nil || len(output) > 0 {
		return nil, fmt.Errorf("%v\n%s", err, output)
	}
	return os.ReadFile(filepath.Join(dir.Path, observe.Library))
})

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(t, os.WriteFile(path, []byte(text), 0o666))
}

// newCachingExecutor makes runs a link to one of its temporary files.
func newCachingExecutor(t *testing.T) *Executor {
	testtool.LLVM(t, "clang")
	library, err := buildObserver()
	check(t, err)
	x, _ := newExecutor(t)
	folder := filepath.Join(t.TempDir(), "with a space")
	write(t, filepath.Join(folder, observe.Library), string(library))
	x.Cache, x.Observer = &cache.Cache{Dir: t.TempDir(), Limit: 1 << 20}, func(*Scope) string { return folder }
	for _, path := range []string{"source", "late/sys/header", "twin", "tool", "listed/first"} {
		write(t, path, path)
	}
	check(t, os.Symlink("source", "link"))
	check(t, os.Symlink(filepath.Join(x.TempDir, "runs"), "runs"))
	return x
}

// countRun adds a byte to the file runs, by a name that is the job's own.
const countRun = "printf x >> $TMPDIR/runs; "

func compile() *Action {
	a := shell("the compile", countRun+`echo warning >&2; header=early/sys/header; [ -e $header ] || header=late/sys/header
		cat source $header > object; : listed/*; wc -w twin > /dev/null; readlink link > /dev/null; env true; chmod +x object`, "source", "object absent")
	a.Tools, a.Cache = []string{"tool"}, new(Caching)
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
		{"a file in a folder that was listed", file("listed/second", ""), false},
		{"a link", func(t *testing.T, _ *Executor, _ *Action) {
			check(t, errors.Join(os.Remove("link"), os.Symlink("twin", "link")))
		}, false},
		{"a variable that a program read", func(t *testing.T, _ *Executor, _ *Action) { t.Setenv("POSIXLY_CORRECT", "1") }, false},
		{"a program that PATH now finds first", func(t *testing.T, _ *Executor, _ *Action) {
			check(t, errors.Join(os.Mkdir("bin", 0o777), os.Symlink("/bin/true", "bin/true")))
			folder, _ := filepath.Abs("bin")
			t.Setenv("PATH", folder+":"+os.Getenv("PATH"))
		}, false},
		{"a PATH that finds the same", func(t *testing.T, _ *Executor, _ *Action) { t.Setenv("PATH", "/absent:"+os.Getenv("PATH")) }, true},
		{"another variable", func(t *testing.T, _ *Executor, _ *Action) { t.Setenv("UNREAD", "1") }, true},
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
	then := func(script string) func(*testing.T, *Executor, *Action) {
		return func(_ *testing.T, _ *Executor, a *Action) { a.Argv[2] += "; " + script }
	}
	// The job waits, by files of its own, while the test makes the change.
	meanwhile := func(change string) func(*testing.T, *Executor, *Action) {
		return func(t *testing.T, x *Executor, a *Action) {
			a.Argv[2] += "; : > $TMPDIR/read; until [ -e $TMPDIR/changed ]; do sleep 0.01; done"
			// A file's time may lag by a tick of the kernel's clock.
			cmd := exec.CommandContext(t.Context(), "sh", "-c", "until [ -e $0/read ]; do sleep 0.01; done; sleep 0.02; "+change+"; : > $0/changed", x.TempDir)
			check(t, cmd.Start())
			t.Cleanup(func() { _ = cmd.Wait() })
		}
	}
	program := func(t *testing.T, text string) {
		write(t, "program", text)
		check(t, os.Chmod("program", 0o777))
	}
	static := func(t *testing.T) {
		write(t, "exit.s", ".globl _start\n_start: mov $60, %eax; xor %edi, %edi; syscall\n")
		check(t, exec.Command(testtool.LLVM(t, "clang"), "-static", "-nostdlib", "exit.s", "-o", "program").Run())
	}
	for name, change := range map[string]func(*testing.T, *Executor, *Action){
		"a failure":                          then("exit 1"),
		"a file that is no output":           then(": > side"),
		"a change of folder":                 then("cd late"),
		"the date":                           then("date > /dev/null"),
		"a device":                           then(": < /dev/zero"),
		"an input that changed meanwhile":    meanwhile("touch source"),
		"a header that changed meanwhile":    meanwhile("touch late/sys/header"),
		"a header that was shadowed by then": meanwhile("mkdir -p early/sys; : > early/sys/header"),
		"a header that has gone":             meanwhile("rm late/sys/header"),
		"a folder that was swapped":          meanwhile("mv late old; mv other late"),
		"a log that was lost":                then("rm $OFFCC_OBSERVER_LOG"),
		"a child without the library":        then("LD_PRELOAD= cat source > /dev/null"),
		"a static child":                     func(t *testing.T, x *Executor, a *Action) { static(t); then("./program")(t, x, a) },
		"a child that is a script":           func(t *testing.T, x *Executor, a *Action) { program(t, "#!/bin/sh\n"); then("./program")(t, x, a) },
		"a wrapper script": func(t *testing.T, _ *Executor, a *Action) {
			program(t, "#!/bin/sh\nexec /bin/sh \"$@\"\n")
			a.Argv[0] = "./program"
		},
		"a static program": func(t *testing.T, _ *Executor, a *Action) { static(t); write(t, "runs", "x"); a.Argv[0] = "./program" },
		"no library":       func(_ *testing.T, x *Executor, _ *Action) { x.Observer = nil },
		"a big output":     func(_ *testing.T, _ *Executor, a *Action) { a.Cache.MaxBytes = 3 },
	} {
		t.Run(name, func(t *testing.T) {
			x, a := newCachingExecutor(t), compile()
			write(t, "other/sys/header", "")
			change(t, x, a)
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
		runs := ""
		for _, name := range []string{"a", "a", "b"} {
			x.TempDir = t.TempDir()
			in, out := filepath.Join(x.TempDir, name), filepath.Join(x.TempDir, name+".o")
			write(t, in, "same")
			a := shell("", countRun+"cat "+in+" > "+out, in, out)
			a.Cache = &Caching{Anonymous: anonymous}
			if _, err := runAll(t, x, a); err != nil || content(out) != "same" {
				t.Errorf("error is %v, and the output is %q", err, content(out))
			}
			runs += content(filepath.Join(x.TempDir, "runs"))
		}
		if runs != want {
			t.Errorf("with Anonymous %v, runs is %q", anonymous, runs)
		}
	}
}

func TestTwoNamesOfOneFileAreNotTwoFiles(t *testing.T) {
	x := newCachingExecutor(t)
	write(t, "twin", "source")
	for _, change := range []func() error{func() error { return nil }, func() error { return errors.Join(os.Remove("twin"), os.Link("source", "twin")) }} {
		check(t, change())
		_, err := runAll(t, x, compile())
		check(t, err)
	}
	if content("runs") != "xx" || x.Cache.Stats().Entries != 1 {
		t.Errorf("runs is %q, with %+v", content("runs"), x.Cache.Stats())
	}
}

func TestVerifyFindsAStaleHit(t *testing.T) {
	const script = countRun + "echo warning >&2; cat source $TMPDIR/undeclared > object"
	for _, a := range []*Action{shell("", script, "", ""), {Plan: &scripts{List: []string{script + "||object"}}}} {
		a.Name, a.Inputs, a.Outputs, a.Cache = "the compile", []string{"source"}, []string{"object"}, new(Caching)
		x, log := newCachingExecutor(t), new(strings.Builder)
		x.Verify, x.Stderr = true, log
		write(t, x.TempDir+"/undeclared", "old")
		for range 2 {
			_, err := runAll(t, x, a)
			check(t, err)
		}
		if content("runs") != "xx" || log.String() != "warning\nwarning\n" {
			t.Errorf("runs is %q, and log is %q", content("runs"), log)
		}
		write(t, x.TempDir+"/undeclared", "new")
		_, err := runAll(t, x, a, shell("", "cp object user", "object", "user"))
		if !errors.Is(err, ErrMismatch) || !strings.Contains(err.Error(), "the output object of the compile") || content("user") != "" {
			t.Errorf("error is %v, and the object's user wrote %q", err, content("user"))
		}
	}
}
