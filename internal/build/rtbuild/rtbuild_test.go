package rtbuild

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/offcc/offcc/internal/testing/testtool"
)

// likeGo has the shape of Go's object, and each macro changes one thing that a release could.
const likeGo = `
#ifndef FIELDS
#define FIELDS int flags; const char *name; long length;
#endif
#ifndef COUNT
#define COUNT 65
#endif
#ifndef SEGV
#define SEGV 11
#endif
#ifndef TABLE
#define TABLE "runtime.sigtable"
#endif
#define SIGNAL(text) {.flags = 1, .name = text, .length = sizeof text - 1}
struct { FIELDS } table[COUNT] __asm__(TABLE) = {[1] = SIGNAL("SIGHUP: x"), [SEGV] = SIGNAL("SIGSEGV: x"), [31] = SIGNAL("SIGSYS: x")};
__attribute__((constructor)) void _rt0_amd64_linux_lib(void) {}
#ifdef SECOND
__attribute__((constructor)) void second(void) {}
#endif
`

func compileLikeGo(t *testing.T, define, object string) {
	testtool.Run(t, likeGo, Compiler(), "-fPIC", "-D"+define, "-x", "c", "-c", "-", "-o", object)
}

func TestGoObjectShape(t *testing.T) {
	for define, want := range map[string]string{
		"SAME":                      "",
		"_rt0_amd64_linux_lib=boot": "does not define _rt0_amd64_linux_lib",
		"SECOND":                    "does not hold _rt0_amd64_linux_lib alone",
		`TABLE="runtime.signals"`:   "does not define runtime.sigtable",
		"COUNT=64":                  "has 1536 bytes, not 1560",
		"SEGV=12":                   "entry 11 of runtime.sigtable",
		"FIELDS=const char *name; long length; int flags;": "entry 1 of runtime.sigtable",
	} {
		object := filepath.Join(t.TempDir(), "go.o")
		compileLikeGo(t, define, object)
		if err := checkGoObject(object); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("with %s, the error is %v, want %q", define, err, want)
		}
	}
}

func TestUnfitGoIsNamed(t *testing.T) {
	err := Build(fstest.MapFS{}, t.TempDir(), func(cmd *exec.Cmd) error {
		switch command := strings.Join(cmd.Args, " "); {
		case strings.HasPrefix(command, "go build"):
			compileLikeGo(t, "COUNT=70", filepath.Join(cmd.Dir, "go.o"))
			testtool.Run(t, "", "ar", "rc", filepath.Join(cmd.Dir, "go.a"), filepath.Join(cmd.Dir, "go.o"))
			return nil
		case command == "go env GOVERSION":
			_, err := cmd.Stdout.Write([]byte("go1.99.3\n"))
			return err
		}
		return cmd.Run()
	})
	for _, want := range []string{"go1.99.3", "runtime.sigtable has 1680 bytes", "GOTOOLCHAIN=go1.26"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not in the error: %v", want, err)
		}
	}
}
