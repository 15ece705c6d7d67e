package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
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
