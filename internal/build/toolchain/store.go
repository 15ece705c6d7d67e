package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/system/files"
)

// A Store holds offcc's runtimes, one folder for each. A folder's name has a hash
// of its sources, and it appears by a rename, so one that exists is complete.
type Store struct {
	// Dir is where runtimes are built.
	Dir string
	// Prebuilt is where a package installs them: lib/offcc beside offcc's bin folder.
	Prebuilt string
	// shared says that Dir is in a place where other users can write.
	shared bool
}

// OpenStore uses OFFCC_RUNTIMES, else the user's cache folder. It creates nothing.
func OpenStore() *Store {
	store := &Store{Dir: os.Getenv("OFFCC_RUNTIMES")}
	if self, err := os.Executable(); err == nil {
		store.Prebuilt = filepath.Join(filepath.Dir(filepath.Dir(self)), "lib", "offcc")
	}
	if store.Dir == "" {
		if home, err := os.UserCacheDir(); err == nil && canCreate(home) {
			store.Dir = filepath.Join(home, "offcc", "runtimes")
		} else {
			store.Dir = filepath.Join(os.TempDir(), "offcc-runtimes-"+strconv.Itoa(os.Geteuid()))
			store.shared = true
		}
	}
	if dir, err := filepath.Abs(store.Dir); err == nil {
		store.Dir = dir
	}
	return store
}

// canCreate says whether dir, or its parent if it is missing, can be written to.
func canCreate(dir string) bool {
	err := unix.Access(dir, unix.W_OK)
	if errors.Is(err, unix.ENOENT) {
		err = unix.Access(filepath.Dir(dir), unix.W_OK)
	}
	return err == nil
}

// Path gives the folder where the named runtime is, or will be once built.
func (s *Store) Path(name string) string {
	if path := filepath.Join(s.Prebuilt, name); s.Prebuilt != "" && isDir(path) {
		return path
	}
	return filepath.Join(s.Dir, name)
}

// Has says whether the named runtime is ready to use.
func (s *Store) Has(name string) bool {
	return isDir(s.Path(name)) && (!s.shared || files.PrivateDir(s.Dir) == nil)
}

// Ensure calls build to fill an empty folder, unless the runtime is there or
// another process makes it first.
func (s *Store) Ensure(ctx context.Context, name string, build func(dir string) error) error {
	if s.Has(name) {
		return nil
	}
	lock, err := s.lock(ctx, name)
	if err != nil {
		return fmt.Errorf("cannot keep offcc's runtimes in %q: %w\nnote: set OFFCC_RUNTIMES to a folder that you can write to", s.Dir, err)
	}
	defer files.Close(lock)
	if s.Has(name) {
		return nil
	}
	// Under the lock, a partial folder can only be what a killed build left.
	partial := filepath.Join(s.Dir, name+".partial")
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return err
	}
	if err := build(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, filepath.Join(s.Dir, name))
}

func (s *Store) lock(ctx context.Context, name string) (*os.File, error) {
	var err error
	if s.shared {
		err = files.PrivateDir(s.Dir)
	} else {
		err = os.MkdirAll(s.Dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(s.Dir, name+".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// Polling keeps the wait open to Ctrl-C.
	for {
		err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
			select {
			case <-time.After(50 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		files.Close(file)
		return nil, err
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// HostRuntime is the name in a Store of the host runtime whose sources have the hash id.
func HostRuntime(id string) string { return "host-" + id }
