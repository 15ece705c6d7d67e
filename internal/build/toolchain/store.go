package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/offcc/offcc/internal/system/files"
)

// A Store holds offcc's runtimes, one folder for each. A folder's name has a hash
// of what made it, and it appears by a rename, so one that has files is complete.
type Store struct {
	// Dir is where runtimes are built.
	Dir string
	// Prebuilt is where a package installs them: lib/offcc beside offcc's bin folder.
	Prebuilt string
	// shared says that Dir is in a place where other users can write.
	shared bool
	// chosen says that the user named Dir, and so answers for how long it lasts.
	chosen bool
}

// OpenStore uses OFFCC_RUNTIMES, else the user's cache folder. It creates nothing.
func OpenStore() *Store {
	store := &Store{Dir: os.Getenv("OFFCC_RUNTIMES"), Prebuilt: prebuiltDir()}
	if store.chosen = store.Dir != ""; !store.chosen {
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

func prebuiltDir() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	return filepath.Join(filepath.Dir(filepath.Dir(self)), "lib", "offcc")
}

// Lasting gives the store that outputs may load the named runtime from. A cache
// may be cleaned at any time, so by default that is in the user's data folder.
// It is nil if the user has none that can be written to and that a run path can name.
func (s *Store) Lasting(name string) *Store {
	// The loader splits a run path at colons and expands dollars, and nothing escapes them.
	if lasting := s.lasting(name); lasting != nil && !strings.ContainsAny(lasting.Path(name), ":$") {
		return lasting
	}
	return nil
}

func (s *Store) lasting(name string) *Store {
	if s.chosen || s.isPrebuilt(name) {
		return s
	}
	data := os.Getenv("XDG_DATA_HOME")
	if !filepath.IsAbs(data) {
		data = filepath.Join(os.Getenv("HOME"), ".local", "share")
	}
	lasting := &Store{Dir: filepath.Join(data, "offcc", "runtimes")}
	if !filepath.IsAbs(data) || !lasting.Has(name) && !canCreate(lasting.Dir) {
		return nil
	}
	return lasting
}

// canCreate says whether dir, or the nearest folder above it that exists, can be written to.
func canCreate(dir string) bool {
	err := unix.Access(dir+"/", unix.W_OK)
	if errors.Is(err, unix.ENOENT) && dir != filepath.Dir(dir) {
		return canCreate(filepath.Dir(dir))
	}
	return err == nil
}

func (s *Store) isPrebuilt(name string) bool {
	return s.Prebuilt != "" && isDir(filepath.Join(s.Prebuilt, name))
}

// Path gives the folder where the named runtime is, or will be once built.
func (s *Store) Path(name string) string {
	if s.isPrebuilt(name) {
		return filepath.Join(s.Prebuilt, name)
	}
	return filepath.Join(s.Dir, name)
}

// Has says whether the named runtime is ready to use.
func (s *Store) Has(name string) bool {
	return s.isPrebuilt(name) || isFilled(s.Path(name)) && s.trusted()
}

// isFilled tells a runtime's folder from what a cleaner leaves that deletes only files.
func isFilled(dir string) bool {
	names, err := files.Names(dir)
	if err != nil {
		return isDir(dir)
	}
	return slices.ContainsFunc(names, func(name string) bool { return files.Exists(filepath.Join(dir, name)) })
}

// trusted says that no other user can have written to Dir.
func (s *Store) trusted() bool { return !s.shared || files.PrivateDir(s.Dir) == nil }

func (s *Store) create() error {
	if s.shared {
		return files.PrivateDir(s.Dir)
	}
	return os.MkdirAll(s.Dir, 0o700)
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
	whole, partial := filepath.Join(s.Dir, name), filepath.Join(s.Dir, name+".partial")
	if err := errors.Join(os.RemoveAll(whole), os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return err
	}
	if err := build(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, whole)
}

func (s *Store) lock(ctx context.Context, name string) (*os.File, error) {
	if err := s.create(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(s.Dir, name+".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	locked := make(chan error, 1)
	go func() { locked <- unix.Flock(int(file.Fd()), unix.LOCK_EX) }()
	select {
	case err = <-locked:
		if err == nil {
			return file, nil
		}
		files.Close(file)
		return nil, err
	case <-ctx.Done():
		// The wait can't be cancelled, so the lock is dropped as soon as it comes.
		go func() { <-locked; files.Close(file) }()
		return nil, ctx.Err()
	}
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// HostRuntime is the name in a Store of the host runtime whose sources have the hash id.
func HostRuntime(id string) string { return "host-" + id }
