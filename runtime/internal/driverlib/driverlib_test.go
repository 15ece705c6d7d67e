package driverlib

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

const probeVariable = "DRIVERLIB_TEST_PROBE"

// The linker reads its search path at start-up, so each case is a new process.
func TestMain(m *testing.M) {
	if name := os.Getenv(probeVariable); name != "" {
		_, err := Open([]string{name})
		fmt.Print(err)
		return
	}
	os.Exit(m.Run())
}

func buildLibrary(t *testing.T, path string, args ...string) {
	t.Helper()
	testtool.Run(t, "int answer;", testtool.LLVM(t, "clang"), append([]string{"-shared", "-o", path, "-xc", "-", "-xnone"}, args...)...)
}

func TestCurrentFolderIsNeverSearched(t *testing.T) {
	dir := t.TempDir()
	buildLibrary(t, filepath.Join(dir, "libdriver.so.1"))
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	const missing = "libdriver.so.1 was not found"
	for _, c := range []struct{ name, path, want string }{
		{"libdriver.so.1", dir, "<nil>"},
		{"libdriver.so.1", ":" + dir, "<nil>"},
		{"libdriver.so.1", "", missing},
		{"libdriver.so.1", ".", missing},
		{"libdriver.so.1", "/absent:", missing},
		{"libm.so.6", ".", "<nil>"},
	} {
		cmd := exec.Command(self)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), probeVariable+"="+c.name, "LD_LIBRARY_PATH="+c.path)
		if got, err := cmd.Output(); err != nil || string(got) != c.want {
			t.Errorf("%s with LD_LIBRARY_PATH=%q: got %q, %v; want %q", c.name, c.path, got, err, c.want)
		}
	}
}

func TestMissingDependencyIsNamed(t *testing.T) {
	dir := t.TempDir()
	helper := filepath.Join(dir, "libhelper.so")
	buildLibrary(t, helper)
	buildLibrary(t, filepath.Join(dir, "libneedy.so"), "-Wl,--no-as-needed", helper)
	if err := os.Remove(helper); err != nil {
		t.Fatal(err)
	}
	_, err := Open([]string{"libneedy.so"}, dir)
	if err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "libhelper.so") {
		t.Errorf("got %v", err)
	}
}
