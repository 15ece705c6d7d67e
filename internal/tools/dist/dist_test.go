package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/offcc/offcc/driver"
	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
)

var installs = flag.Bool("installs", false, "run testdata/install, which builds offcc and its runtimes several times")

// TestInstall gives its scripts no offcc: each has to install one.
func TestInstall(t *testing.T) {
	if !*installs {
		testtool.Skip(t, testtool.Request, "this takes minutes: run make test-dist")
	}
	root := testbuild.Root(t)
	settings, err := run(nil, "go", "env", "GOCACHE", "GOMODCACHE")
	if err != nil {
		t.Fatal(err)
	}
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(settings), "\n")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(root, "testdata", "install"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "REPO="+root, "VERSION="+driver.Version, "HOME="+filepath.Join(env.WorkDir, "home"),
				"OFFCC_LLVM="+os.Getenv("OFFCC_LLVM"), "OMP_TARGET_OFFLOAD=mandatory",
				// Modules come from this machine's own downloads, and git reads only files.
				"GOCACHE="+buildCache, "GOMODCACHE="+moduleCache, "GOPROXY=file://"+moduleCache+"/cache/download",
				"GOSUMDB=off", "GOTOOLCHAIN=local", "GOFLAGS=-trimpath -modcacherw", "GIT_ALLOW_PROTOCOL=file")
			return os.Mkdir(filepath.Join(env.WorkDir, "home"), 0o777)
		},
	})
}

func TestManual(t *testing.T) {
	if _, err := exec.LookPath("man"); err != nil {
		t.Skip("man is not installed")
	}
	page, err := manual(os.DirFS(filepath.Join(testbuild.Root(t), "docs")), time.Unix(0, 0).UTC())
	if err != nil {
		t.Fatal(err)
	}
	var warnings strings.Builder
	man := exec.Command("man", "--warnings", "--no-hyphenation", "--no-justification", "--local-file", "-")
	man.Env = append(os.Environ(), "MANWIDTH=80", "LC_ALL=C.UTF-8")
	man.Stdin, man.Stderr = strings.NewReader(string(page)), &warnings
	output, err := man.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("man: %v\n%s", err, &warnings)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	text := squeeze(string(output))
	wanted := []string{"OFFCC(1)", "offcc inspect [--json] FILE", "OFFCC_CACHE", "OFFCC_DEVICE", "OFFCC_EMU_DEVICES"}
	for _, want := range slices.AppendSeq(wanted, strings.Lines(driver.FlagHelp())) {
		if !strings.Contains(text, squeeze(want)) {
			t.Errorf("the man page lacks %q", want)
		}
	}
}

func TestCompletion(t *testing.T) {
	dir := t.TempDir()
	if err := write(filepath.Join(dir, "completion"), completion()); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"offcc ins":                              "inspect",
		"offcc cache tr":                         "trim",
		"offcc inspect --j":                      "--json",
		"offcc a.c --carry":                      "--carry-runtime",
		"offcc++ -MM":                            "-MM -MMD",
		"offcc run -fno-math-err":                "-fno-math-errno",
		"offcc --offload-arch=gfx90a,sm_86":      "gfx90a,sm_86",
		"offcc-flang -fopenmp-targets=nv":        "nvptx64",
		"offcc -c ins":                           "",
		"offcc --offload-arch=$(>never-created)": "",
	} {
		const script = `. ./completion; COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			_offcc "${COMP_WORDS[0]}"; echo "${COMPREPLY[*]}"`
		bash := exec.Command("bash", "-uc", script, "bash", line)
		bash.Dir, bash.Env = dir, append(os.Environ(), testbuild.Env(t)...)
		if output, err := bash.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != want {
			t.Errorf("%s completes to %q (error %v), want %q", line, output, err, want)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("completion ran what was typed, and made %v", entries)
	}
}
