// Package observe learns what a program really looks for, so that nothing need imitate its searches.
//
// A small library, preloaded into the program, logs each file that it opens, probes or lists, found or
// not, each variable that it reads and each program that it starts. A Record joins such logs, and knows
// when they are not the whole story. It is safe for concurrent use.
package observe

import (
	_ "embed"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
)

//go:embed observer.c.txt
var source string

// Library is the name of the preloaded library's file.
const Library = "liboffcc-observer.so"

// Version changes with the library's source.
func Version() string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(source))) }

// BuildCommand has clang write the library into a folder.
func BuildCommand(clang, folder string) *exec.Cmd {
	cmd := exec.Command(clang, "--no-default-config", "-O2", "-ffreestanding", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,-z,now", "-x", "c", "-", "-o", filepath.Join(folder, Library))
	cmd.Stdin = strings.NewReader(source)
	return cmd
}

// A Log is the file that one run of a program writes.
type Log struct{ path, program string }

// Attach makes a command write a log in the folder temp. libraryDir holds the library.
func Attach(cmd *exec.Cmd, libraryDir, temp string) (*Log, error) {
	file, err := os.CreateTemp(temp, "*.looks")
	if err != nil {
		return nil, err
	}
	files.Close(file)
	library := filepath.Join(libraryDir, Library)
	if strings.Contains(library, " ") {
		// LD_PRELOAD can't hold a path with a space.
		library = Library
		appendTo(cmd, "LD_LIBRARY_PATH", libraryDir)
	}
	appendTo(cmd, "LD_PRELOAD", library)
	cmd.Env = append(cmd.Env, "OFFCC_OBSERVER_LOG="+file.Name())
	return &Log{path: file.Name(), program: cmd.Path}, nil
}

// appendTo adds a path to the list in one of a command's variables.
func appendTo(cmd *exec.Cmd, variable, path string) {
	cmd.Env = cmd.Environ()
	if i := slices.IndexFunc(cmd.Env, func(pair string) bool { return strings.HasPrefix(pair, variable+"=") }); i >= 0 && cmd.Env[i] != variable+"=" {
		cmd.Env[i] += ":" + path
	} else {
		cmd.Env = append(cmd.Env, variable+"="+path)
	}
}
