package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
)

// conditions are those that scripts may use beside testscript's own.
var conditions = map[string]func() bool{
	"full": testtool.Full,
	"gpu":  sync.OnceValue(func() bool { return len(localGPUs()) > 0 }),
	"setid": sync.OnceValue(func() bool {
		return exec.Command("setpriv", "--reuid=65534", "--regid=65533", "--keep-groups", "--inh-caps=+dac_override,+setgid", "--ambient-caps=+dac_override,+setgid", "true").Run() == nil
	}),
	"mounts": sync.OnceValue(func() bool {
		return exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "trial", os.TempDir()).Run() == nil
	}),
}

func condition(name string) (bool, error) {
	holds, known := conditions[name]
	if !known {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	return holds(), nil
}

// TestScriptNeeds skips in place of the lines that a script passes over, which would otherwise go unseen.
func TestScriptNeeds(t *testing.T) {
	scripts, _ := filepath.Glob(filepath.Join(testbuild.Root(t), "testdata", "script", "*.txt"))
	llvm := filepath.Dir(testtool.LLVM(t, "clang"))
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(script), ".txt")
		if strings.Contains(string(text), "\n[!full] stop\n") {
			t.Run(name+"/rest", func(t *testing.T) { testtool.OnlyInFull(t) })
		}
		for _, need := range needsOf(string(text)) {
			t.Run(name+"/"+need, func(t *testing.T) { skipWithout(t, need, llvm) })
		}
	}
}

// needsOf gives the conditions that guard a script's commands, but for skip, which reports itself.
func needsOf(script string) (needs []string) {
	commands, _, _ := strings.Cut(script, "\n-- ")
	for line := range strings.Lines(commands) {
		words := strings.Fields(line)
		command := slices.IndexFunc(words, func(word string) bool { return !strings.HasPrefix(word, "[") })
		if command < 0 || words[command] == "skip" {
			continue
		}
		for _, guard := range words[:command] {
			// Scripts have lines for both answers to the first, and the second only widens a sample.
			if need := strings.Trim(guard, "[!]"); need != "gpu" && need != "full" && !slices.Contains(needs, need) {
				needs = append(needs, need)
			}
		}
	}
	return needs
}

func TestNeedsOf(t *testing.T) {
	const script = "# [a] comment\n[!exec:cmake] skip 'why'\n[full] [exec:gdb] exec gdb\n  [!mounts]  stop\n[exec:gdb] stdout x\n-- file --\n[b] text\n"
	if got, want := needsOf(script), []string{"exec:gdb", "mounts"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func skipWithout(t *testing.T, need, llvm string) {
	program, isProgram := strings.CutPrefix(need, "exec:")
	if !isProgram {
		if holds, err := condition(need); err != nil {
			t.Fatal(err)
		} else if !holds {
			testtool.Skip(t, testtool.Machine, "the condition [%s] does not hold", need)
		}
		return
	}
	for _, path := range []string{program, filepath.Join(llvm, program)} {
		if _, err := exec.LookPath(path); err == nil {
			return
		}
	}
	if program == "ptxas" {
		testtool.Skip(t, testtool.CUDA, "ptxas is not on PATH")
	}
	t.Skipf("%s is not installed", program)
}
