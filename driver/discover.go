package driver

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/driver/internal/scan"
	"github.com/offcc/offcc/internal/system/files"
)

// clang and the linker say which files they have read, but not where else they have
// looked. Each plan.Discovery here works that out by imitating their searches.

// headerSearch tells what a compile has read.
type headerSearch struct {
	// List is the compile's list of inputs.
	List string
	// Dirs are the folders that flags name, and Precompiled the files that are or may be precompiled headers.
	Dirs, Precompiled []string
	ResourceDir       string
}

func (d *headerSearch) Reads([]byte) *plan.Reads {
	inputs, err := readInputList(d.List)
	if err != nil {
		return nil
	}
	reads := &plan.Reads{Files: inputs, Folders: slices.Concat(d.Dirs, []string{"/usr/local/include", "/usr/include"})}
	for _, name := range includeVariables {
		reads.Folders = append(reads.Folders, filepath.SplitList(os.Getenv(name))...)
	}
	var text []byte
	var probed []string
	for _, path := range inputs {
		if text, err = files.Read(text[:0], path); err != nil || !isCompilers(path, d.ResourceDir) && dependsOnMore(text) {
			return nil
		}
		probed = append(probed, scan.Probed(text)...)
	}
	for _, path := range d.Precompiled {
		if files.Exists(path) {
			reads.Files = append(reads.Files, path)
		} else {
			reads.Tried = append(reads.Tried, path)
		}
	}
	for _, path := range reads.Files {
		// #include "name" looks beside the including file first.
		if dir := filepath.Dir(path); !strings.HasPrefix(path, "/usr/") && !slices.Contains(reads.Folders, dir) {
			reads.Folders = append(reads.Folders, dir)
		}
	}
	// A shadowing header has the name of one that was read, or of one that __has_include asked about.
	reads.Names = distinct(strings.Split(strings.Join(slices.Concat(reads.Files, probed), "/"), "/"))
	return reads
}

// dependsOnMore says whether text uses the clock, or has the assembler read a file.
func dependsOnMore(text []byte) bool {
	return slices.ContainsFunc([]string{"__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin"}, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func distinct(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// maxCachedLinkBytes bounds a link's output, so that big ones don't push compiles
// out of the cache, and the inputs that are compared by content and not by time.
const maxCachedLinkBytes = 32 << 20

// librarySearch tells what a host link has read.
type librarySearch struct {
	// Rule is the linker's make rule.
	Rule string
	// Dirs are the values of -L, and Libraries those of -l.
	Dirs, Libraries []string
}

func (d *librarySearch) Reads([]byte) *plan.Reads {
	inputs, err := linkerInputs(d.Rule)
	if err != nil {
		return nil
	}
	reads := new(plan.Reads)
	for _, path := range distinct(inputs) {
		switch info, err := os.Stat(path); {
		case err != nil || isThinArchive(path):
			// Not every linker lists a thin archive's members.
			return nil
		case strings.HasSuffix(path, ".o") && info.Size() <= maxCachedLinkBytes:
			// Objects are rewritten by every build, even from the cache. Libraries seldom are.
			reads.Files = append(reads.Files, path)
		default:
			reads.Stamped = append(reads.Stamped, path)
		}
	}
	for _, dir := range distinct(slices.Concat(d.Dirs, []string{"/usr/local/lib", "/usr/local/lib/x86_64-linux-gnu"})) {
		for _, name := range distinct(slices.Clone(d.Libraries)) {
			if exact, ok := strings.CutPrefix(name, ":"); ok {
				reads.Tried = append(reads.Tried, dir+"/"+exact)
			} else {
				reads.Tried = append(reads.Tried, dir+"/lib"+name+".so", dir+"/lib"+name+".a")
			}
		}
	}
	return reads
}

func isThinArchive(path string) bool {
	const magic = "!<thin>\n"
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer files.Close(file)
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic))))
	return string(start) == magic
}

// programSearch tells where clang has looked, to plan the linker's command. Asking
// it would be half of a link in which all else is cached.
type programSearch struct {
	// Given are the query's arguments, and Dirs the folders of programs.
	Given, Dirs []string
}

// Reads gives those folders, and each that leads to a path that clang has added to the arguments.
func (d *programSearch) Reads(printed []byte) *plan.Reads {
	answer := parseAnswer(printed)
	if len(answer.diagnostics) > 0 {
		return nil
	}
	folders, given := slices.Clone(d.Dirs), strings.Join(d.Given, "\n")
	for _, word := range slices.Concat(answer.commands...) {
		path, isFolder := strings.CutPrefix(word, "-L")
		if !filepath.IsAbs(path) || strings.Contains(given+"\n", path+"\n") || strings.Contains(given, path+",") {
			continue
		}
		if path = filepath.Clean(path); !isFolder {
			path = filepath.Dir(path)
		}
		for ; path != "/"; path = filepath.Dir(path) {
			folders = append(folders, path)
		}
	}
	for i, folder := range folders {
		folders[i] = filepath.Clean(folder)
	}
	return &plan.Reads{Tried: distinct(folders)}
}

// movesSearch says that a flag has clang search folders that its answer may not name.
func movesSearch(flag string) bool {
	return slices.ContainsFunc([]string{"-B", "--prefix", "--sysroot", "--gcc-", "-gcc-", "-ccc-", "-resource-dir", "--ld-path", "--config", "--target", "-target"},
		func(prefix string) bool { return strings.HasPrefix(flag, prefix) })
}
