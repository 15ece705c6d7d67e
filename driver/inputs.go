package driver

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/depfile"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/scan"
	"github.com/offcc/offcc/internal/system/files"
)

// An inputSet is the files that the passes over one source have read. The host's
// list is read before any device pass starts, and the rest after all have ended.
type inputSet struct {
	unit *unit
	// lists are the files where the passes write their rules, the host's first.
	lists []string
	// paths starts with the source.
	paths []string
	// temporary are files that a list may name, and that are no inputs.
	temporary []string
}

func (u *unit) newInputSet() *inputSet {
	return &inputSet{unit: u, paths: []string{u.source}}
}

// listFlags make a pass write what it reads to list.
func (s *inputSet) listFlags(list string) []string {
	if s.unit.flang {
		return nil
	}
	s.lists = append(s.lists, list)
	return []string{"-MD", "-MF", list, "-MT", "offcc"}
}

// addList takes a list that has been written already.
func (s *inputSet) addList(list string, temporary ...string) {
	s.lists, s.temporary = append(s.lists, list), append(s.temporary, temporary...)
}

// readLists adds the lists that have been written so far.
func (s *inputSet) readLists() error {
	seen := map[string]bool{}
	for _, path := range slices.Concat(s.paths, s.temporary) {
		seen[filepath.Clean(path)] = true
	}
	for _, list := range s.lists {
		text, err := os.ReadFile(list)
		// A pass may not have run, and one over preprocessed text writes no list.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, path := range depfile.Parse(string(text)) {
			if clean := filepath.Clean(path); !seen[clean] {
				seen[clean], s.paths = true, append(s.paths, path)
			}
		}
	}
	return nil
}

// ownPaths leaves out the headers of the compiler.
func (s *inputSet) ownPaths() []string {
	return slices.DeleteFunc(slices.Clone(s.paths), s.unit.isCompilers)
}

// isCompilers says that a header is the compiler's or the C++ library's, which have no offload.
func (b *build) isCompilers(path string) bool {
	return strings.HasPrefix(path, b.tools.ResourceDir()+"/") || filepath.IsAbs(path) && strings.Contains(path, "/include/c++/")
}

func (s *inputSet) firstHeader() string {
	if len(s.paths) < 2 {
		return ""
	}
	return s.paths[1]
}

func (s *inputSet) hints() *scan.Hints {
	return s.unit.hintsOf(s.ownPaths())
}

// hintsOf looks at files, and at the macros of the command line.
func (u *unit) hintsOf(paths []string) *scan.Hints {
	hints := new(scan.Hints)
	for _, path := range paths {
		if h := u.survey.header(path); h != nil {
			hints.Merge(h.hints)
		}
	}
	for _, flag := range u.opts.For(options.HostFrontEnd) {
		if !strings.HasPrefix(flag, "-") || strings.HasPrefix(flag, "-D") || strings.HasPrefix(flag, "-Wp,") {
			hints.Add([]byte(flag))
		}
	}
	return hints
}

// ruleOutput is the file that -o or the source's name makes the rule's target.
func (u *unit) ruleOutput() string {
	if u.opts.Output != "" && u.opts.Phase != options.Preprocess {
		return u.opts.Output
	}
	return u.input.Stem() + ".o"
}

func (u *unit) depTargets() []string {
	if targets := u.opts.Deps.Targets; len(targets) > 0 {
		return targets
	}
	return []string{depfile.Escape(u.ruleOutput())}
}

func (u *unit) depFile() string {
	switch o := u.opts; {
	case o.Deps.File != "":
		return o.Deps.File
	case o.Deps.Only && o.Output != "":
		return o.Output
	case o.Deps.Only:
		return "-"
	}
	return strings.TrimSuffix(u.ruleOutput(), filepath.Ext(u.ruleOutput())) + ".d"
}

// writeRule writes the make rule that -MD and its family ask for.
func (u *unit) writeRule(inputs []string) error {
	deps := u.opts.Deps
	if !deps.Wanted {
		return nil
	}
	// The passes list every header, for the cache, so -MMD's choice is made here.
	system := slices.Concat(u.opts.SystemDirs, []string{"/usr/include", "/usr/local/include", "/usr/lib/gcc", u.tools.Prefix + "/include", u.tools.ResourceDir()})
	var listed []string
	for i, path := range inputs {
		isSystem := slices.ContainsFunc(system, func(dir string) bool { return strings.HasPrefix(filepath.Clean(path), filepath.Clean(dir)+"/") })
		saved := i == 0 && u.source != u.input.Path
		// Under -M a device pass lists the headers that it lacks, as only -MG may.
		missing := deps.Only && !files.Exists(path) && !slices.Contains(u.opts.For(options.HostFrontEnd), "-MG")
		if !saved && !missing && (i == 0 || deps.System || !isSystem) {
			listed = append(listed, path)
		}
	}
	return u.publish(u.depFile(), depfile.Format(u.depTargets(), listed, deps.Phony))
}
