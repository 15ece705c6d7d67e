package driver

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/system/files"
)

// Linking the runtime into a program takes most of a rebuild in which all else is
// cached, so that link is cached too, where its flags are known to do nothing but
// shape the output. As with a compile, the entry lists what the linker read.

// The parts of a host link's entry.
const (
	linkPartRecord = iota
	linkPartOutput
	linkPartDiagnostics
	linkParts
)

// maxCachedLinkBytes bounds outputs, so that big ones don't push compiles out of
// the cache, and the inputs that are compared by content and not by time.
const maxCachedLinkBytes = 32 << 20

// linkIsCacheable is false under -v, since build systems read the link line there.
func (l *link) linkIsCacheable() bool {
	o := l.opts
	if l.cache == nil || o.Verbose || o.PrintPlan || o.LTO || o.SideOutputs || o.Uncacheable {
		return false
	}
	words := linkerOptions(o.For(options.HostLink))
	for i := 0; i < len(words); i++ {
		switch name, _, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "="); name {
		case "rpath", "soname", "z":
			if !joined {
				i++
			}
		case "as-needed", "no-as-needed", "gc-sections", "start-group", "end-group", "whole-archive", "no-whole-archive",
			"Bstatic", "Bdynamic", "no-undefined", "export-dynamic", "enable-new-dtags", "O1":
		default:
			return false
		}
	}
	return true
}

// linkerOptions gives what flags pass to the linker as it is.
func linkerOptions(flags []string) []string {
	var words []string
	for i, flag := range flags {
		if list, ok := strings.CutPrefix(flag, "-Wl,"); ok {
			words = append(words, strings.Split(list, ",")...)
		} else if i > 0 && flags[i-1] == "-Xlinker" || strings.HasPrefix(flag, "--for-linker") || strings.HasPrefix(flag, "-T") {
			words = append(words, flag)
		}
	}
	return words
}

// cachedLink wraps the job that links to scratch.
func (l *link) cachedLink(run *plan.Job, scratch string) *plan.Job {
	argv, rule := run.Command.Argv, filepath.Join(l.temp.Path, "link.d")
	log := &transcript{print: l.runner.Log}
	run.Command.Argv, run.Command.Report = append(slices.Clip(argv), "--dependency-file="+rule), log.add
	return &plan.Job{Needs: run.Needs, Then: func(context.Context) ([]*plan.Job, error) {
		key, started := l.linkKey(argv), time.Now()
		parts, ok := l.cache.Get(key, func(parts [][]byte) bool {
			var r record
			if len(parts) != linkParts || json.Unmarshal(parts[linkPartRecord], &r) != nil {
				return false
			}
			state, ok := linkState(r.Inputs, started)
			return ok && state == r.State
		})
		if ok {
			l.runner.Log(parts[linkPartDiagnostics])
			return nil, os.WriteFile(scratch, parts[linkPartOutput], 0o777)
		}
		return []*plan.Job{{Needs: []*plan.Job{run}, Do: func(context.Context) error {
			if info, err := os.Stat(scratch); err != nil || info.Size() > maxCachedLinkBytes {
				return nil
			}
			inputs, err := l.linkerInputs(rule)
			state, ok := linkState(inputs, started)
			text, _ := json.Marshal(record{Inputs: inputs, State: state})
			if output, readErr := os.ReadFile(scratch); ok && err == nil && readErr == nil {
				l.cache.Put(key, text, output, log.text)
			}
			return nil
		}}}, nil
	}}
}

// linkKey has the content of temporary files, and which of the libraries that the line may mean exist.
func (l *link) linkKey(argv []string) cache.Key {
	cwd, _ := os.Getwd()
	key := append(l.toolsKey("host link"), cwd, files.Stamp(argv[0]), os.Getenv("LD_RUN_PATH"))
	dirs, libraries := []string{"/usr/local/lib", "/usr/local/lib/x86_64-linux-gnu"}, []string{}
	for i, arg := range argv {
		if name, ok := strings.CutPrefix(arg, l.temp.Path); ok {
			content, _ := os.ReadFile(arg)
			key = append(key, name, string(content))
			continue
		}
		key = append(key, arg)
		if (arg == "-L" || arg == "-l") && i+1 < len(argv) {
			arg += argv[i+1]
		}
		if dir, ok := strings.CutPrefix(arg, "-L"); ok {
			dirs = append(dirs, dir)
		} else if name, ok := strings.CutPrefix(arg, "-l"); ok {
			libraries = append(libraries, "lib"+name+".so", "lib"+name+".a", strings.TrimPrefix(name, ":"))
		}
	}
	for _, dir := range dirs {
		for _, library := range libraries {
			if path := dir + "/" + library; files.Exists(path) {
				key = append(key, path)
			}
		}
	}
	return cache.NewKey(key...)
}

// linkState fails if an input is gone, has changed since started, or is a thin
// archive, whose members not every linker lists.
func linkState(inputs []string, started time.Time) (state cache.Key, ok bool) {
	var facts []string
	for _, path := range inputs {
		info, err := os.Stat(path)
		if err != nil || changedSince(path, started) {
			return state, false
		}
		// Objects are rewritten by every build, even from the cache. Libraries seldom are.
		if strings.HasSuffix(path, ".o") && info.Size() <= maxCachedLinkBytes {
			content, _ := os.ReadFile(path)
			facts = append(facts, path, string(content))
		} else if facts = append(facts, files.Stamp(path)); isThinArchive(path) {
			return state, false
		}
	}
	return cache.NewKey(facts...), true
}

func isThinArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer files.Close(file)
	start := make([]byte, 8)
	_, _ = file.Read(start)
	return bytes.Equal(start, []byte("!<thin>\n"))
}
