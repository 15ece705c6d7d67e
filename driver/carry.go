package driver

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/rtbuild"
	"github.com/offcc/offcc/internal/system/files"
)

// carries says whether --carry-runtime applies: only the dynamic loader reads a run path.
func (l *link) carries() bool {
	flags := l.opts.For(options.HostLink)
	return l.carryDir != "" && !l.opts.Relocatable && !slices.Contains(flags, "-static") && !slices.Contains(flags, "-static-pie")
}

// carriedRunPath is the folder of the carried libraries, as the dynamic loader spells it.
func (l *link) carriedRunPath() string {
	if l.carryDir == "." {
		return "$ORIGIN"
	}
	return "$ORIGIN/" + l.carryDir
}

// carryRuntime copies those of libomp and the shared runtime that a linked file needs.
type carryRuntime struct {
	// Linked is the file, and Output what it will be called.
	Linked, Output string
	To             string
	// Runtime is the folder of the shared runtime, and Folders those to search for libomp.
	Runtime string
	Folders []string
}

func (step *carryRuntime) Run(s *plan.Scope) error {
	if !files.Exists(step.Linked) {
		return nil
	}
	file, err := elf.Open(step.Linked)
	if err != nil {
		return fmt.Errorf("--carry-runtime needs the output to be ELF: %w", err)
	}
	defer files.Close(file)
	needed, err := file.ImportedLibraries()
	if err != nil {
		return fmt.Errorf("cannot read which libraries %q needs: %w", step.Output, err)
	}
	for _, name := range needed {
		folders := step.Folders
		if name == rtbuild.Shared {
			folders = []string{step.Runtime}
		} else if !strings.HasPrefix(name, "libomp.so") {
			continue
		}
		i := slices.IndexFunc(folders, func(dir string) bool { return files.Exists(filepath.Join(dir, name)) })
		if i < 0 {
			return fmt.Errorf("--carry-runtime cannot find %s, which %q needs\nnote: name its folder with -L", name, step.Output)
		}
		if err := copyLibrary(s, filepath.Join(folders[i], name), filepath.Join(step.To, name)); err != nil {
			return fmt.Errorf("--carry-runtime: %w", err)
		}
	}
	return nil
}

// newCarryRuntime leaves the folder that copies go to out of the search, since an old one may lie there.
func (l *link) newCarryRuntime(linked string) *carryRuntime {
	step := &carryRuntime{Linked: linked, Output: l.output, To: filepath.Join(filepath.Dir(l.output), l.carryDir), Runtime: l.store.Path(hostRuntimeName())}
	destination, _ := os.Stat(step.To)
	for _, dir := range optionValues(l.argv, "-L") {
		if info, err := os.Stat(dir); err == nil && !os.SameFile(info, destination) {
			step.Folders = append(step.Folders, dir)
		}
	}
	step.Folders = append(step.Folders, l.tools.LibraryDir())
	return step
}

func copyLibrary(s *plan.Scope, from, to string) error {
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return writeIfChanged(s, to, content)
}
