package files

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"
)

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	if err := Write(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := replace(path, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ENOSPC)), 0o600)
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, syscall.ENOSPC) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, leaving %q among %v", err, content, entries)
	}
}

func TestAbandonedTempDirsAreSwept(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	newOld := func() *TempDir {
		dir, err := NewTempDir()
		if err == nil {
			err = os.Chtimes(dir.Path, time.Time{}, time.Now().Add(-2*abandonedAfter))
		}
		if err != nil {
			t.Fatal(err)
		}
		return dir
	}
	live, abandoned := newOld(), newOld()
	Close(abandoned.lock)
	newOld().Remove()
	_, liveErr := os.Stat(live.Path)
	if _, err := os.Stat(abandoned.Path); err == nil || liveErr != nil {
		t.Errorf("the abandoned folder gives %v, and the live one %v", err, liveErr)
	}
	live.Remove()
	if entries, _ := os.ReadDir(os.TempDir()); len(entries) > 0 {
		t.Errorf("%v is left", entries)
	}
}

func TestPrivateDirRefusesAnOpenOne(t *testing.T) {
	path := t.TempDir()
	if err := os.Chmod(path, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := PrivateDir(path); err == nil {
		t.Error("a folder that anybody can write to was taken")
	}
}

func TestReadAndNames(t *testing.T) {
	dir, want := t.TempDir(), strings.Repeat("0123456789", 10000)
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("%0100d", i))
		// The second write replaces the first, and must leave nothing else behind.
		for _, content := range []string{"", want[:i*i]} {
			if err := Write(filepath.Join(dir, names[i]), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	if got, err := Names(dir); err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), names) {
		t.Errorf("got %d names, %v", len(got), err)
	}
	if got, err := Read([]byte("x"), filepath.Join(dir, names[299])); err != nil || string(got) != "x"+want[:299*299] {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	if _, err := Read(nil, dir); !errors.Is(err, syscall.EISDIR) {
		t.Errorf("a folder gives %v", err)
	}
}
