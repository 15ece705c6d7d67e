package driver

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/testing/testtool"
)

var update = flag.Bool("update", false, "rewrite the plans in testdata")

// TestPlans compares -### with testdata/*.plan, whose first line is the command.
func TestPlans(t *testing.T) {
	testtool.LLVM(t, "clang")
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	store := t.TempDir()
	for _, pair := range environment("LD_RUN_PATH") {
		name, _, _ := strings.Cut(pair, "=")
		t.Setenv(name, "")
		_ = os.Unsetenv(name)
	}
	t.Setenv("OFFCC_RUNTIMES", store)
	t.Setenv("OFFCC_CACHE", "off")
	t.Chdir("testdata")
	cwd, _ := filepath.Abs(".")
	if cwd, err = filepath.EvalSymlinks(cwd); err != nil {
		t.Fatal(err)
	}
	places := strings.NewReplacer(self, "offcc", store, "RUNTIMES", cwd, "CWD", tools.Library, "LIBLLVM", tools.ResourceDir(), "RESOURCES", tools.Prefix, "LLVM")
	paths, _ := filepath.Glob("*.plan")
	if len(paths) == 0 {
		t.Fatal("there are no plans")
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			command, _, _ := strings.Cut(string(want), "\n")
			words, printed := strings.Fields(command), new(strings.Builder)
			if err := Run(t.Context(), &Invocation{Name: words[0], Args: append(words[1:], "-###"), Stderr: printed}); err != nil {
				t.Fatalf("%v\n%s", err, printed)
			}
			got := []byte(command + "\n" + portablePlan(places.Replace(printed.String())))
			if *update {
				want, err = got, os.WriteFile(path, got, 0o666)
			}
			if changes := diff.Diff(path, want, "got", got); err != nil || changes != nil {
				t.Errorf("%v\n%s", err, changes)
			}
		})
	}
}

// portablePlan takes out what differs between runs and machines, and with it the commands that clang plans.
func portablePlan(text string) string {
	for _, rule := range [][2]string{
		{`/[^"=]*/offcc-\d+/\d+`, "TEMP"},
		{`(host|include|amdgcn|nvptx64|x86_64)(-[0-9a-f]{8,})+`, "$1-HASH"},
		{`"Device":\d+,"Inode":\d+,`, ""},
		{` "[\w.\[\]]+\.(Device|Inode)=\d+"`, ""},
		{`(?m)^.* "-cc1" .*$`, " clang's front end"},
		{`(?m)^(# the host link\n).*$`, "$1 the linker"},
		{`"([^" \n]*)"`, "$1"},
	} {
		text = regexp.MustCompile(rule[0]).ReplaceAllString(text, rule[1])
	}
	return text
}
