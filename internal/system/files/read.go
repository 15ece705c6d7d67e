package files

import (
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sys/unix"
)

// Read appends a file's content to buffer. A build reads hundreds of headers, and
// this takes a third of the system calls of os.ReadFile, and no new memory if buffer is reused.
func Read(buffer []byte, path string) ([]byte, error) {
	return readAll(buffer, path, 0, unix.Read)
}

// Names lists a folder in no order.
func Names(dir string) ([]string, error) {
	entries, err := readAll(nil, dir, unix.O_DIRECTORY, unix.ReadDirent)
	_, _, names := unix.ParseDirent(entries, -1, nil)
	return names, err
}

func readAll(buffer []byte, path string, flags int, read func(int, []byte) (int, error)) ([]byte, error) {
	fd, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0) })
	if err != nil {
		return buffer, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer func() { _ = unix.Close(fd) }()
	for {
		if cap(buffer)-len(buffer) < 1024 {
			buffer = slices.Grow(buffer, max(len(buffer), 16<<10))
		}
		n, err := uninterrupted(func() (int, error) { return read(fd, buffer[len(buffer):cap(buffer)]) })
		if err != nil {
			return buffer, &fs.PathError{Op: "read", Path: path, Err: err}
		}
		if n == 0 {
			return buffer, nil
		}
		buffer = buffer[:len(buffer)+n]
	}
}

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
