package driver

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/system/files"
)

// Asking clang for the linker's command would be half of a link in which all else
// is cached. The answer depends on the flags, and on which files exist in the
// folders that clang searches, so it is kept for as long as those folders are unchanged.

// An answer is a query's cached result.
type answer struct {
	// Commands have temporaryFolder in place of the build's own.
	Commands [][]string
	Folders  []string
	State    cache.Key
}

const temporaryFolder = "\x00"

// movesSearch says that a flag has clang search folders that its answer may not name.
func movesSearch(flag string) bool {
	return slices.ContainsFunc([]string{"-B", "--prefix", "--sysroot", "--gcc-", "-gcc-", "-ccc-", "-resource-dir", "--ld-path", "--config", "--target", "-target"},
		func(prefix string) bool { return strings.HasPrefix(flag, prefix) })
}

// cacheQuery has the link's query take its answer from the cache where it can.
func (l *link) cacheQuery() {
	q, ask := l.query, l.query.job
	if !l.linkIsCacheable() || slices.ContainsFunc(ask.Command.Argv, movesSearch) {
		return
	}
	q.job = &plan.Job{Then: func(context.Context) ([]*plan.Job, error) {
		cwd, _ := os.Getwd()
		words := replaceAll([][]string{ask.Command.Argv}, l.temp.Path, temporaryFolder)[0]
		key, started := cache.NewKey(slices.Concat(l.toolsKey("link query"), []string{cwd, os.Getenv("PATH")}, words)...), time.Now()
		var a answer
		if parts, ok := l.cache.Peek(key); ok && len(parts) == 1 && json.Unmarshal(parts[0], &a) == nil && a.State == folderState(a.Folders) {
			q.commands = replaceAll(a.Commands, temporaryFolder, l.temp.Path)
			return nil, nil
		}
		return []*plan.Job{{Needs: []*plan.Job{ask}, Do: func(context.Context) error {
			a = answer{Commands: replaceAll(q.commands, l.temp.Path, temporaryFolder)}
			a.Folders = l.searchedFolders(a.Commands, words)
			a.State = folderState(a.Folders)
			changed := func(dir string) bool { _, err := os.Stat(dir); return err == nil && changedSince(dir, started) }
			if text, err := json.Marshal(a); err == nil && !q.warned && survivesJSON(text, a) && !slices.ContainsFunc(a.Folders, changed) {
				l.cache.Put(key, text)
			}
			return nil
		}}}, nil
	}}
}

// survivesJSON is false if a word is not UTF-8.
func survivesJSON(text []byte, a answer) bool {
	var read answer
	return json.Unmarshal(text, &read) == nil && slices.EqualFunc(read.Commands, a.Commands, slices.Equal) && slices.Equal(read.Folders, a.Folders)
}

// searchedFolders gives the folders of programs, and those that lead to a path that clang has added to the words.
func (l *link) searchedFolders(commands [][]string, words []string) []string {
	folders := slices.Concat(filepath.SplitList(os.Getenv("PATH")), filepath.SplitList(os.Getenv("COMPILER_PATH")), []string{l.tools.Program(""), "/opt/rh"})
	given := strings.Join(words[1:], "\n")
	for _, word := range slices.Concat(commands...) {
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
	slices.Sort(folders)
	return slices.Compact(folders)
}

func folderState(folders []string) cache.Key {
	var stamps []string
	for _, folder := range folders {
		stamps = append(stamps, files.Stamp(filepath.Clean(folder)))
	}
	return cache.NewKey(stamps...)
}

func replaceAll(commands [][]string, old, replacement string) (replaced [][]string) {
	for _, argv := range commands {
		argv = slices.Clone(argv)
		for i, word := range argv {
			argv[i] = strings.ReplaceAll(word, old, replacement)
		}
		replaced = append(replaced, argv)
	}
	return replaced
}
