package plan

import (
	"crypto/sha256"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/system/files"
)

// Reads is what a run has read and looked for. The cache checks it again at each lookup.
type Reads struct {
	// Files count by their content.
	Files []string
	// Stamped files count by their size and times.
	Stamped []string
	// Tried files and folders count likewise, and may be absent.
	Tried []string
	// Folders were searched for relative paths whose components are all among Names.
	// Such a file counts by being there, since it may shadow one that was read.
	Folders, Names []string
}

func (r *Reads) lists() []*[]string {
	return []*[]string{&r.Files, &r.Stamped, &r.Tried, &r.Folders, &r.Names}
}

// encode writes each path after the number of its list, and before a NUL.
func (r *Reads) encode() (text []byte) {
	for i, list := range r.lists() {
		for _, path := range *list {
			text = append(append(append(text, byte(1+i)), path...), 0)
		}
	}
	return text
}

func decodeReads(text []byte) *Reads {
	r := new(Reads)
	lists := r.lists()
	for item := range strings.SplitSeq(string(text), "\x00") {
		if item != "" && int(item[0]) <= len(lists) {
			*lists[item[0]-1] = append(*lists[item[0]-1], item[1:])
		}
	}
	return r
}

// state hashes all of it as it is now, and lists what exists. It fails if a file that was read is gone.
func (r *Reads) state() (state cache.Key, seen []string, ok bool) {
	facts, ok := contentSums(r.Files)
	seen = slices.Concat(r.Files, r.Stamped)
	for _, path := range r.Stamped {
		facts, ok = append(facts, files.Stamp(path)), ok && files.Exists(path)
	}
	for _, path := range r.Tried {
		if facts = append(facts, files.Stamp(path)); syscall.Access(path, syscall.F_OK) == nil {
			seen = append(seen, path)
		}
	}
	found := r.search()
	return cache.NewKey(append(facts, found...)...), append(seen, found...), ok
}

func contentSums(paths []string) (sums []string, ok bool) {
	var text []byte
	for _, path := range paths {
		var err error
		if text, err = files.Read(text[:0], path); err != nil {
			return nil, false
		}
		sum := sha256.Sum256(text)
		sums = append(sums, string(sum[:]))
	}
	return sums, true
}

// maxSearchDepth is the most folders that an #include is expected to name. It ends loops of symbolic links.
const maxSearchDepth = 6

// search gives the files that Folders and Names describe.
func (r *Reads) search() (found []string) {
	names, wasRead, listed := setOf(r.Names), setOf(r.Files), map[string]bool{}
	var walk func(dir string, depth int)
	walk = func(dir string, depth int) {
		if listed[dir] || depth > maxSearchDepth {
			return
		}
		listed[dir] = true
		entries, _ := files.Names(dir)
		entries = slices.DeleteFunc(entries, func(name string) bool { return !names[name] })
		slices.Sort(entries)
		for _, name := range entries {
			if path := filepath.Join(dir, name); wasRead[path] || files.Exists(path) {
				found = append(found, path)
			} else {
				walk(path, depth+1)
			}
		}
	}
	for _, dir := range r.Folders {
		walk(filepath.Clean(dir), 0)
	}
	return found
}

func setOf(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

// changedSince says that a file may no longer be what an action that started then has read.
func changedSince(path string, started time.Time) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) != nil || !time.Unix(stat.Ctim.Unix()).Before(started)
}
