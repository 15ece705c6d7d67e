package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// A TempDir is a private folder that its process holds a lock on. One whose
// process was killed has no lock, and the next process to make one removes it.
type TempDir struct {
	Path string
	lock *os.File
}

// NewTempDir makes a folder under TMPDIR.
func NewTempDir() (*TempDir, error) {
	parent, err := filepath.Abs(filepath.Join(os.TempDir(), "offcc-"+strconv.Itoa(os.Geteuid())))
	if err != nil {
		return nil, err
	}
	// The last process to leave removes the parent, perhaps just as we arrive.
	for range 100 {
		var dir *TempDir
		if dir, err = newTempDirIn(parent); err == nil {
			sweep(parent)
			return dir, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return nil, fmt.Errorf("cannot make a temporary folder in %q: %w", os.TempDir(), Cause(err))
}

func newTempDirIn(parent string) (*TempDir, error) {
	if err := PrivateDir(parent); err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	// Where there are no locks, sweep can't take one either.
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_SH)
	return &TempDir{Path: path, lock: lock}, nil
}

// abandonedAfter covers the moment between making a folder and locking it.
const abandonedAfter = time.Minute

func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < abandonedAfter {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if dir, err := os.Open(path); err == nil {
			if unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
				_ = os.RemoveAll(path)
			}
			Close(dir)
		}
	}
}

// Remove deletes the folder and all in it.
func (d *TempDir) Remove() {
	_ = os.RemoveAll(d.Path)
	Close(d.lock)
	_ = os.Remove(filepath.Dir(d.Path))
}
