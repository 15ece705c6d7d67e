package driver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/files"
)

// A compile is cached under a key made of what is known before it runs: the tools,
// the flags, the environment and the source. Which headers it reads is known only
// afterwards, so the entry lists them, and is a hit only while they are unchanged.

// The parts of a compile's entry.
const (
	partRecord = iota
	partOutput
	partImages
	partDiagnostics
	compileParts
)

// A record is what a compile read, and a hash of that.
type record struct {
	// Inputs are the files that the passes listed.
	Inputs []string
	// Probed are the names given to __has_include, which may name no file.
	Probed []string `json:",omitempty"`
	State  cache.Key
}

// Variables that give clang's driver folders of headers, and others that change what it does.
var (
	includeVariables = []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}
	otherVariables   = []string{"CCC_OVERRIDE_OPTIONS", "COMPILER_PATH", "SOURCE_DATE_EPOCH", "CLANG_NO_DEFAULT_CONFIG", "LD_LIBRARY_PATH", "LIBRARY_PATH"}
)

// toolsKey starts every key.
func (b *build) toolsKey(kind string) []string {
	return append([]string{kind}, b.toolFacts()...)
}

func (b *build) describeTools() []string {
	key := []string{files.Stamp(b.self), b.tools.Stamp(), fmt.Sprint(b.inv.Color)}
	for _, name := range slices.Concat(includeVariables, otherVariables) {
		key = append(key, os.Getenv(name))
	}
	// clang reads configuration files from its own folder.
	names, _ := files.Names(b.tools.Program(""))
	for _, name := range slices.Sorted(slices.Values(slices.DeleteFunc(names, func(name string) bool { return filepath.Ext(name) != ".cfg" }))) {
		key = append(key, files.Stamp(b.tools.Program(name)))
	}
	return key
}

// cacheable is false where a compile reads or writes files that it does not list, as flang does modules.
func (u *unit) cacheable() bool {
	o := u.opts
	return u.cache != nil && !u.flang && u.source == u.input.Path && !o.SideOutputs && !o.Uncacheable && !o.DeviceOnly
}

func (u *unit) cacheKey() cache.Key {
	o := u.opts
	source, _ := os.ReadFile(u.source)
	logical, _ := os.Getwd()
	physical, _ := syscall.Getwd()
	key := append(u.toolsKey("compile"), logical, physical, u.program, u.source, u.stableName(u.source), string(source),
		fmt.Sprintf("%q %v", [][]string{u.sourceArgs(), u.phaseFlags(), u.verboseFlags(), o.For(options.HostFrontEnd), o.For(options.HostBackEnd)}, []bool{o.HostOnly, u.wantsPreamble()}))
	for _, target := range u.Targets {
		key = append(key, fmt.Sprintf("%s %q %d", target, o.ForDevice(target), u.probes(target)))
	}
	if flags := fmt.Sprint(key[len(key)-len(u.Targets)-1:]); strings.Contains(flags, "=native") {
		key = append(key, processorIdentity())
	}
	return cache.NewKey(key...)
}

// processorIdentity tells the machines that share a cache apart, for -march=native.
func processorIdentity() (identity string) {
	text, _ := os.ReadFile("/proc/cpuinfo")
	first, _, _ := strings.Cut(string(text), "\n\n")
	for line := range strings.Lines(first) {
		if strings.HasPrefix(line, "model") || strings.HasPrefix(line, "cpu family") || strings.HasPrefix(line, "flags") {
			identity += line
		}
	}
	return identity
}

// lookupJob delivers the cached result if there is one, and sets hit.
func (u *unit) lookupJob() *plan.Job {
	u.inputs, u.survey = u.newInputSet(), u.newSurvey()
	return &plan.Job{Do: func(context.Context) error {
		u.started = time.Now()
		if !u.cacheable() {
			return nil
		}
		var r record
		var images []*offload.Image
		u.key = u.cacheKey()
		parts, ok := u.cache.Get(u.key, func(parts [][]byte) bool {
			if len(parts) != compileParts || json.Unmarshal(parts[partRecord], &r) != nil {
				return false
			}
			var err error
			if images, err = offload.Decode(parts[partImages]); err != nil {
				return false
			}
			state, ok := u.currentState(&r)
			return ok && state == r.State
		})
		if !ok {
			return nil
		}
		u.hit, u.images = true, images
		u.cached("the compile of " + u.input.Path)
		u.runner.Log(parts[partDiagnostics])
		return u.deliver(parts[partOutput], r.Inputs)
	}}
}

// readAheadJob surveys the unit's likely headers while its front end runs.
func (u *unit) readAheadJob(lookup *plan.Job) *plan.Job {
	return &plan.Job{Needs: []*plan.Job{lookup}, When: u.onMiss(), Do: func(context.Context) error {
		// The front end should have the first turn on a core.
		time.Sleep(time.Millisecond)
		if paths := u.survey.readAhead(u.source); u.cacheable() {
			u.rivals(paths, u.survey.list)
		}
		return nil
	}}
}

// surveyJob reads what the host pass has listed, while the device passes run.
func (u *unit) surveyJob(listed *plan.Job, when *plan.Condition) *plan.Job {
	return &plan.Job{Needs: []*plan.Job{listed}, When: &plan.Condition{Holds: when.Holds}, Do: func(context.Context) error {
		var paths []string
		if u.cacheable() {
			paths = u.inputs.paths
		} else if u.wantsPreamble() {
			paths = u.inputs.ownPaths()
		}
		for _, path := range paths {
			u.survey.header(path)
		}
		return nil
	}}
}

// remember stores a compile's result, unless it may differ next time.
func (u *unit) remember(output, images []byte) {
	if !u.cacheable() {
		return
	}
	r := record{Inputs: u.inputs.paths}
	stable := !dependsOnMore([]byte(strings.Join(u.opts.For(options.HostFrontEnd), " ")))
	state, ok := u.state(&r, u.survey.list, func(path string) (sum [sha256.Size]byte, ok bool) {
		h := u.survey.header(path)
		if h == nil {
			return sum, false
		}
		r.Probed = append(r.Probed, h.probed...)
		return h.sum, !h.unstable && !changedSince(path, u.started) && (!changedSince(path, u.started.Add(-clockTick)) || hasSum(path, h.sum))
	})
	r.State = state
	if text, err := json.Marshal(r); ok && stable && err == nil {
		u.cache.Put(u.key, text, output, images, u.log.text)
	}
}

// clockTick bounds how far a file's time may lag behind its change. A header is
// hashed before the front end reads it, so one that recent is hashed again.
const clockTick = 20 * time.Millisecond

func hasSum(path string, sum [sha256.Size]byte) bool {
	text, err := os.ReadFile(path)
	return err == nil && sha256.Sum256(text) == sum
}

// changedSince says that a file may no longer be what a job that started then has read.
func changedSince(path string, started time.Time) bool {
	var stat syscall.Stat_t
	return syscall.Stat(path, &stat) != nil || !time.Unix(stat.Ctim.Unix()).Before(started)
}

// currentState is state for a lookup, which needs no survey.
func (u *unit) currentState(r *record) (state cache.Key, ok bool) {
	var text []byte
	list := func(dir string) []string {
		names, _ := files.Names(dir)
		return names
	}
	return u.state(r, list, func(path string) (sum [sha256.Size]byte, ok bool) {
		var err error
		text, err = files.Read(text[:0], path)
		return sha256.Sum256(text), err == nil
	})
}

// state hashes the inputs, and whatever new file could be found in place of one.
func (u *unit) state(r *record, list func(dir string) []string, hash func(path string) (sum [sha256.Size]byte, ok bool)) (state cache.Key, ok bool) {
	precompiled := slices.DeleteFunc(slices.Clone(u.opts.Precompiled), func(path string) bool { return !files.Exists(path) })
	inputs := slices.Concat(r.Inputs, precompiled)
	var facts []string
	for _, path := range inputs {
		sum, ok := hash(path)
		if !ok {
			return state, false
		}
		facts = append(facts, path, string(sum[:]))
	}
	return cache.NewKey(append(facts, u.rivals(inputs, list, r.Probed...)...)...), true
}

// maxIncludeDepth is the most folders that an #include is expected to name.
const maxIncludeDepth = 6

// rivals gives the files in the folders of headers whose paths there are made only
// of names that the inputs' paths, or the probed ones, use.
func (u *unit) rivals(inputs []string, list func(dir string) []string, probed ...string) (found []string) {
	dirs := slices.Concat(u.opts.IncludeDirs, []string{"/usr/local/include", "/usr/include"})
	for _, name := range includeVariables {
		dirs = append(dirs, filepath.SplitList(os.Getenv(name))...)
	}
	for _, path := range inputs {
		// #include "name" looks beside the including file first.
		if !strings.HasPrefix(path, "/usr/") {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	names := map[string]bool{}
	for _, path := range slices.Concat(inputs, probed) {
		for name := range strings.SplitSeq(path, "/") {
			names[name] = true
		}
	}
	isInput := map[string]bool{}
	for _, path := range inputs {
		isInput[path] = true
	}
	listed := map[string]bool{}
	var search func(dir string, depth int)
	search = func(dir string, depth int) {
		if listed[dir] || depth > maxIncludeDepth {
			return
		}
		listed[dir] = true
		entries := slices.DeleteFunc(slices.Clone(list(dir)), func(name string) bool { return !names[name] })
		slices.Sort(entries)
		for _, name := range entries {
			if path := filepath.Join(dir, name); isInput[path] || files.Exists(path) {
				found = append(found, path)
			} else {
				search(path, depth+1)
			}
		}
	}
	for _, dir := range dirs {
		search(filepath.Clean(dir), 0)
	}
	return found
}
