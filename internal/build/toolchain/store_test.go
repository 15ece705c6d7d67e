package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/offcc/offcc/internal/system/files"
)

func TestEnsureBuildsOnce(t *testing.T) {
	store := &Store{Dir: filepath.Join(t.TempDir(), "runtimes")}
	broken := errors.New("broken")
	if err := store.Ensure(t.Context(), "r", func(string) error { return broken }); !errors.Is(err, broken) || store.Has("r") {
		t.Fatalf("a failed build gave %v", err)
	}
	// This is what a build that was killed leaves.
	if err := os.MkdirAll(filepath.Join(store.Dir, "r.partial", "stale"), 0o700); err != nil {
		t.Fatal(err)
	}
	var builds atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			err := store.Ensure(t.Context(), "r", func(dir string) error {
				builds.Add(1)
				return os.WriteFile(filepath.Join(dir, "library"), nil, 0o600)
			})
			if entries, _ := os.ReadDir(store.Path("r")); err != nil || len(entries) != 1 {
				t.Errorf("the runtime holds %v: %v", entries, err)
			}
		})
	}
	group.Wait()
	if builds.Load() != 1 {
		t.Errorf("it was built %d times", builds.Load())
	}
}

func TestEmptiedRuntimeIsBuiltAgain(t *testing.T) {
	// This is what find -type f -delete leaves.
	store := &Store{Dir: lay(t, "r/link -> library")}
	err := store.Ensure(t.Context(), "r", func(dir string) error { return os.WriteFile(filepath.Join(dir, "library"), nil, 0o600) })
	if err != nil || !files.Exists(filepath.Join(store.Path("r"), "library")) || !store.Has("r") {
		t.Errorf("the library is not back: %v", err)
	}
}

func TestFingerprintFollowsContent(t *testing.T) {
	store := &Store{Dir: filepath.Join(t.TempDir(), "runtimes")}
	fingerprint := func(dir string, contents ...string) string {
		var paths []string
		for i, content := range contents {
			paths = append(paths, filepath.Join(dir, string(rune('a'+i))))
			if err := files.Write(paths[i], []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		first := store.Fingerprint(paths)
		if again := store.Fingerprint(paths); again != first {
			t.Errorf("it was %s, and is remembered as %s", first, again)
		}
		return first
	}
	dir := t.TempDir()
	original := fingerprint(dir, "clang", "libclc 1")
	if fingerprint(t.TempDir(), "clang", "libclc 1") != original {
		t.Error("the same files in another folder have another fingerprint")
	}
	if fingerprint(dir, "clang", "libclc 2") == original || fingerprint(dir, "clangl", "ibclc 1") == original {
		t.Error("other files have the same fingerprint")
	}
}

func TestLastingStoreIsNoCache(t *testing.T) {
	home := t.TempDir()
	for _, c := range []struct{ home, data, runtimes, want string }{
		{home: home, want: home + "/.local/share/offcc/runtimes"},
		{home: home, data: home + "/data", want: home + "/data/offcc/runtimes"},
		{home: home, data: "relative", want: home + "/.local/share/offcc/runtimes"},
		{home: home, runtimes: home + "/mine", want: home + "/mine"},
		{home: home + "/a:b"},
		{home: home, data: home + "/$LIB"},
		{home: home, runtimes: home + "/a:b"},
		{home: os.DevNull},
		{},
	} {
		t.Setenv("HOME", c.home)
		t.Setenv("XDG_DATA_HOME", c.data)
		t.Setenv("OFFCC_RUNTIMES", c.runtimes)
		got := ""
		if lasting := OpenStore().Lasting("host"); lasting != nil {
			got = lasting.Dir
		}
		if got != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
