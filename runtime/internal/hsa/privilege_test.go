package hsa

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/driverlib"
	"github.com/offcc/offcc/runtime/internal/privilege"
)

// The test runs itself again with another effective group, for which Linux sets AT_SECURE.
func TestPrivilegedProgramIgnoresROCmPath(t *testing.T) {
	const library = "liboffcc-empty.so"
	if privilege.Raised() {
		if _, err := loadSystem([]string{library}); !errors.Is(err, driverlib.ErrNotFound) {
			t.Fatalf("ROCM_PATH was searched: %v", err)
		}
		return
	}
	prefix := t.TempDir()
	t.Setenv("ROCM_PATH", prefix)
	if err := errors.Join(os.Mkdir(filepath.Join(prefix, "lib"), 0o777), os.WriteFile(filepath.Join(prefix, "lib", library), nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	if _, err := loadSystem([]string{library}); err == nil || !strings.Contains(err.Error(), "can't load "+library) {
		t.Fatalf("ROCM_PATH was not searched: %v", err)
	}
	if os.Getenv("OFFCC_TEST_PRIVILEGED") != "" {
		t.Fatal("AT_SECURE was not seen")
	}
	asGroup := func(argv ...string) *exec.Cmd {
		return exec.Command("setpriv", append([]string{"--egid=65534", "--keep-groups"}, argv...)...)
	}
	if err := asGroup("true").Run(); err != nil {
		testtool.Skip(t, testtool.Machine, "this process may not change its group: %v", err)
	}
	t.Setenv("OFFCC_TEST_PRIVILEGED", "1")
	if output, err := asGroup(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
