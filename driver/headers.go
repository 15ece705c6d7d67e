package driver

import (
	"bytes"
	"crypto/sha256"
	"path/filepath"
	"slices"
	"sync"

	"github.com/offcc/offcc/driver/internal/scan"
	"github.com/offcc/offcc/internal/system/files"
)

// A headerSurvey holds what one compile needs to know of the files that it reads,
// and of the folders that it searches. Each is read once, and mostly ahead of need,
// while the front end runs: afterwards it would add a tenth to a short compile.
// It is safe for concurrent use.
type headerSurvey struct {
	*build
	mu       sync.Mutex
	buffer   []byte
	headers  map[string]*header
	listings map[string][]string
}

// A header is what a file's text says. That of a file that can't be read is nil.
type header struct {
	sum   [sha256.Size]byte
	hints scan.Hints
	// probed are the names that it gives to __has_include.
	probed []string
	// unstable says that it depends on more than files.
	unstable bool
}

func (b *build) newSurvey() *headerSurvey {
	return &headerSurvey{build: b, headers: map[string]*header{}, listings: map[string][]string{}}
}

func (s *headerSurvey) header(path string) *header {
	h, _ := s.read(path, false)
	return h
}

// read gives the names that the file includes too, if those are wanted and it is read now.
func (s *headerSurvey) read(path string, wantIncludes bool) (h *header, includes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if h = s.headers[path]; h != nil {
		return h, nil
	}
	text, err := files.Read(s.buffer[:0], path)
	if s.buffer = text; err != nil {
		return nil, nil
	}
	h = new(header)
	if s.cache != nil {
		h.sum, h.probed = sha256.Sum256(text), probedNames(text)
	}
	if !s.isCompilers(path) {
		h.hints.Add(text)
		h.unstable = dependsOnMore(text)
	}
	if wantIncludes {
		includes = scan.Includes(text)
	}
	s.headers[path] = h
	return h, includes
}

func (s *headerSurvey) list(dir string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, listed := s.listings[dir]
	if !listed {
		names, _ = files.Names(dir)
		s.listings[dir] = names
	}
	return names
}

// Limits on readAhead, whose guesses cost time if they are wrong.
const (
	maxAheadFiles = 100
	maxAheadDirs  = 8
)

// readAhead reads the headers that a source seems to include, whatever its
// conditionals say, and gives their paths. It leaves out the C++ library, beside which the rest is quick.
func (s *headerSurvey) readAhead(source string) []string {
	system := []string{s.tools.ResourceDir() + "/include", "/usr/include/x86_64-linux-gnu", "/usr/include"}
	dirs := slices.Concat(s.opts.IncludeDirs[:min(len(s.opts.IncludeDirs), maxAheadDirs)], system)
	paths, seen := []string{source}, map[string]bool{}
	for i := 0; i < len(paths) && i < maxAheadFiles; i++ {
		_, includes := s.read(paths[i], true)
		for _, name := range includes {
			if seen[name] {
				continue
			}
			seen[name] = true
			for _, dir := range append([]string{filepath.Dir(paths[i])}, dirs...) {
				if path := dir + "/" + name; files.Exists(path) && !files.IsSpecial(path) {
					paths = append(paths, path)
					break
				}
			}
		}
	}
	return paths
}

// dependsOnMore says whether text uses the clock, or has the assembler read a file.
func dependsOnMore(text []byte) bool {
	return slices.ContainsFunc([]string{"__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin"}, func(word string) bool { return bytes.Contains(text, []byte(word)) })
}

func probedNames(text []byte) (names []string) {
	for {
		_, rest, ok := bytes.Cut(text, []byte("__has_include"))
		if !ok {
			return names
		}
		if name := scan.HeaderName(bytes.TrimPrefix(rest, []byte("_next"))); name != "" {
			names = append(names, name)
		}
		text = rest
	}
}
