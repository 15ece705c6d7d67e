package driver

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/internal/build/rtbuild"
	"github.com/offcc/offcc/internal/system/files"
)

// carries says whether --carry-runtime applies: only the dynamic loader reads a run path.
func (l *link) carries() bool {
	flags := l.opts.For(options.HostLink)
	return l.opts.CarryDir != "" && !l.opts.Relocatable && !slices.Contains(flags, "-static") && !slices.Contains(flags, "-static-pie")
}

// carriedRunPath is the folder of the carried libraries, as the dynamic loader spells it.
func (l *link) carriedRunPath() string {
	if l.opts.CarryDir == "." {
		return "$ORIGIN"
	}
	return "$ORIGIN/" + l.opts.CarryDir
}

// carryRuntime copies those of libomp and the shared runtime that the linked file needs.
func (l *link) carryRuntime(linked string) error {
	file, err := elf.Open(linked)
	if err != nil {
		return fmt.Errorf("--carry-runtime needs the output to be ELF: %w", err)
	}
	defer files.Close(file)
	needed, err := file.ImportedLibraries()
	if err != nil {
		return fmt.Errorf("cannot read which libraries %q needs: %w", l.output, err)
	}
	for _, name := range needed {
		var folders []string
		if name == rtbuild.Shared {
			dir, _ := l.hostRuntime()
			folders = []string{dir}
		} else if strings.HasPrefix(name, "libomp.so") {
			folders = append(l.libraryFolders(), l.tools.LibraryDir())
		} else {
			continue
		}
		i := slices.IndexFunc(folders, func(dir string) bool { return files.Exists(filepath.Join(dir, name)) })
		if i < 0 {
			return fmt.Errorf("--carry-runtime cannot find %s, which %q needs\nnote: name its folder with -L", name, l.output)
		}
		if err := copyLibrary(filepath.Join(folders[i], name), filepath.Join(filepath.Dir(l.output), l.opts.CarryDir, name)); err != nil {
			return fmt.Errorf("--carry-runtime: %w", err)
		}
	}
	return nil
}

// libraryFolders gives the link's -L folders in order, less the one that copies go to, where an old one may lie.
func (l *link) libraryFolders() []string {
	destination, _ := os.Stat(filepath.Join(filepath.Dir(l.output), l.opts.CarryDir))
	var folders []string
	for i, arg := range l.argv {
		dir, ok := strings.CutPrefix(arg, "-L")
		if ok && dir == "" && i+1 < len(l.argv) {
			dir = l.argv[i+1]
		}
		if !ok {
			continue
		}
		if info, err := os.Stat(dir); err == nil && !os.SameFile(info, destination) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// copyLibrary leaves an equal file alone, so that nothing that depends on it is rebuilt.
func copyLibrary(from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(to); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return files.Write(to, content, 0o666)
}
