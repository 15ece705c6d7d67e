package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/build/cache"
	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
)

var editSeed = flag.Uint64("edit-seed", 1, "the seed of TestCachedBuildsEqualUncached")

// A subject is a command, with the files that it searches for.
type subject struct {
	name  string
	edits int
	// sources are written once, and prepare is run once after that.
	sources map[string]string
	prepare [][]string
	command []string
	outputs []string
	// searched are names that may lie in any of the folders. The last folder starts with all of them.
	searched []string
	// version gives one of the contents of a searched file.
	version func(p *project, name string, n int) string
	// searchFlags make the command search a folder, and flags are others that come and go.
	searchFlags, flags []string
	// variable lists folders too.
	variable string
}

var editedFolders = []string{".", "src", "A", "A/x", "B", "last"}

// editedHeaders reach their files in ways that no reading of the text could follow.
const editedHeaders = `
#define HAS(name) __has_include(name)
#define NAME <sub/deep.h>
#include "../up.h"
#include NAME
#if HAS("maybe.h")
#include "maybe.h"
#endif
#if __has_embed(/* a comment */ "data.h")
const char data[] = {
#embed "data.h"
};
#endif
#include <once.h>
#include "once.h"
`

func headerVersion(_ *project, name string, n int) string {
	if name == "once.h" {
		return "#pragma once\n#ifdef ONCE\nint twice = 1;\n#endif\n#define ONCE\n"
	}
	return fmt.Sprintf("#pragma once\nint %s = %d;\n", strings.TrimSuffix(filepath.Base(name), ".h"), n)
}

func editSubjects() []subject {
	c := subject{
		name: "no offload", edits: 60,
		sources: map[string]string{"src/m.c": editedHeaders + "int scale = SCALE;\n"},
		command: []string{"offcc", "--offload-arch=gfx90a", "-std=c23", "-DSCALE=1", "-w", "-include", "forced.h", "-MD", "-c", "src/m.c", "--embed-dir=last", "-idirafter", "last", "-idirafter", "last/sub"},
		outputs: []string{"m.o", "m.d"}, searched: []string{"up.h", "sub/deep.h", "maybe.h", "data.h", "once.h", "forced.h"}, version: headerVersion,
		searchFlags: []string{"-I", "-Wp,-I", "-iquote", "-isystem", "--embed-dir="}, flags: []string{"-DSCALE=2", "-O1", "-g"}, variable: "CPATH",
	}
	offload := c
	offload.name, offload.edits, offload.searched = "offload", 16, []string{"gpu.h", "region.h"}
	offload.sources = map[string]string{"src/m.c": "#ifdef __AMDGCN__\n#include \"gpu.h\"\n#else\n#define VALUE 0\n#endif\n#include <region.h>\n", "forced.h": ""}
	offload.searchFlags = []string{"-I", "-Wp,-I"}
	offload.version = func(_ *project, name string, n int) string {
		if name == "gpu.h" {
			return fmt.Sprintf("#define VALUE %d\n", n)
		}
		return fmt.Sprintf("int f(int x) {\n#pragma omp target map(x)\nx += VALUE * SCALE + %d;\nreturn x;\n}\n", n)
	}
	fortran := subject{
		name: "Fortran", edits: 14,
		sources: map[string]string{
			"src/m.F90": "#define NAME \"macro.h\"\n#include NAME\nmodule m\nuse used\ninclude 'text.inc'\ninteger, parameter :: k = n + i + VALUE\ncontains\n" +
				"subroutine s(x)\ninteger x\n!$omp target map(x)\nx = k\n!$omp end target\ninclude 'region.inc'\nend\nend\n",
			"used.F90": "module used\ninteger, parameter :: n = N\nend\n"},
		command: []string{"offcc-flang", "--offload-arch=gfx90a", "-MD", "-c", "src/m.F90", "-Ilast", "-Jout"},
		outputs: []string{"m.o", "m.d", "out/m.mod"}, searched: []string{"used.mod", "text.inc", "macro.h", "region.inc"},
		version: func(p *project, name string, n int) string {
			return map[string]string{"used.mod": p.read(fmt.Sprintf("v%d/used.mod", n)), "region.inc": "!$omp target map(x)\nx = x + 1\n!$omp end target\n",
				"text.inc": fmt.Sprintf("integer, parameter :: i = %d\n", n), "macro.h": fmt.Sprintf("#define VALUE %d\n", n)}[name]
		},
		searchFlags: []string{"-I"}, flags: []string{"-g"},
	}
	link := subject{
		name: "link", edits: 14,
		sources: map[string]string{"m.c": "extern int v;\nint main(void) {\nint x = v;\n#pragma omp target map(x)\nx++;\nreturn x;\n}\n", "v.c": "int v = N;\n", "libscript.so": "INPUT(-lv)\n"},
		prepare: [][]string{{"offcc", "-fopenmp-targets=x86_64", "-c", "m.c"}},
		command: []string{"offcc", "m.o", "-L.", "-lscript", "-Llast", "-o", "app"},
		outputs: []string{"app"}, searched: []string{"libv.a"},
		version:     func(p *project, _ string, n int) string { return p.read(fmt.Sprintf("v%d.a", n)) },
		searchFlags: []string{"-L"}, flags: []string{"-fuse-ld=lld"}, variable: "LIBRARY_PATH",
	}
	for n := range versions {
		value := fmt.Sprint("-DN=", n)
		fortran.prepare = append(fortran.prepare, []string{"mkdir", fmt.Sprint("v", n)}, []string{"offcc-flang", "-fsyntax-only", value, fmt.Sprint("-Jv", n), "used.F90"})
		link.prepare = append(link.prepare, []string{"offcc", value, "-c", "v.c"}, []string{"ar", "rc", fmt.Sprintf("v%d.a", n), "v.o"})
	}
	return []subject{c, offload, fortran, link}
}

const versions = 3

// A project is a subject's folder, as the edits so far have left it.
type project struct {
	subject
	t          *testing.T
	random     *rand.Rand
	dir, cache string
	added      []string
	listed     string
	// made counts the versions written, so that an edit differs from the last.
	made int
}

func pick[T any](p *project, list []T) T { return list[p.random.IntN(len(list))] }

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) read(name string) string {
	text, _ := os.ReadFile(p.path(name))
	return string(text)
}

// clear makes room for a file.
func (p *project) clear(name string) string {
	p.check(os.MkdirAll(filepath.Dir(p.path(name)), 0o777))
	p.check(os.RemoveAll(p.path(name)))
	return p.path(name)
}

func (p *project) write(name, text string) { p.check(os.WriteFile(p.clear(name), []byte(text), 0o666)) }

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// edit makes one change, and describes it. The last folder keeps a file of each name, so most builds succeed.
func (p *project) edit() string {
	name, movable := pick(p, p.searched), editedFolders[:len(editedFolders)-1]
	from, to := filepath.Join(pick(p, movable), name), filepath.Join(pick(p, movable), name)
	_, err := os.Lstat(p.path(from))
	switch choice, exists := p.random.IntN(12), err == nil && from != to; {
	case choice == 0:
		p.added = slices.Insert(p.added, p.random.IntN(len(p.added)+1), pick(p, p.searchFlags)+pick(p, movable))
		return fmt.Sprint("the flags ", p.added)
	case choice == 1:
		if flag := pick(p, p.flags); slices.Contains(p.added, flag) {
			p.added = slices.DeleteFunc(p.added, func(other string) bool { return other == flag })
		} else {
			p.added = append(p.added, flag)
		}
		return fmt.Sprint("the flags ", p.added)
	case choice == 2 && p.variable != "":
		p.listed = pick(p, movable)
		return p.variable + "=" + p.listed
	case choice == 3:
		for _, step := range [][2]string{{"A", "swapped"}, {"B", "A"}, {"swapped", "B"}} {
			p.check(os.Rename(p.path(step[0]), p.path(step[1])))
		}
		return "A and B swapped"
	case choice == 4:
		p.check(os.Symlink(p.path("last/"+name), p.clear(to)))
		return to + " linked"
	case choice <= 6 && exists:
		p.check(os.Rename(p.path(from), p.clear(to)))
		return from + " moved to " + to
	case choice <= 8 && exists:
		p.clear(from)
		return from + " removed"
	case choice == 9:
		to = "last/" + name
	}
	p.made++
	p.write(to, p.version(p, name, p.made%versions))
	return to + " written"
}

func (p *project) run(cacheSetting string, argv []string) (printed string, err error) {
	if strings.HasPrefix(argv[0], "offcc") {
		argv = append([]string{filepath.Join(filepath.Dir(testbuild.Offcc(p.t)), argv[0])}, argv[1:]...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(os.Environ(), testbuild.Env(p.t), []string{"OFFCC_CACHE=" + cacheSetting, "OFFCC_CACHE_VERIFY="})
	if p.listed != "" {
		cmd.Env = append(cmd.Env, p.variable+"="+p.listed)
	}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// build gives the outputs by name, or nothing if the command fails.
func (p *project) build(cacheSetting string) (outputs map[string]string, printed string) {
	for _, name := range p.outputs {
		p.check(os.RemoveAll(p.path(name)))
	}
	printed, err := p.run(cacheSetting, slices.Insert(slices.Clone(p.command), 1, p.added...))
	if err != nil {
		return nil, printed
	}
	outputs = map[string]string{}
	for _, name := range p.outputs {
		if outputs[name] = p.read(name); outputs[name] == "" {
			p.t.Fatalf("there is no %s", name)
		}
	}
	return outputs, printed
}

// TestCachedBuildsEqualUncached adds, moves, shadows and changes files at random.
func TestCachedBuildsEqualUncached(t *testing.T) {
	testtool.OnlyInFull(t)
	for i, s := range editSubjects() {
		t.Run(s.name, func(t *testing.T) {
			if s.command[0] == "offcc-flang" {
				testtool.LLVM(t, "flang")
			}
			p := &project{subject: s, t: t, random: rand.New(rand.NewPCG(*editSeed, uint64(i))), dir: t.TempDir(), cache: t.TempDir()}
			p.start()
			p.follow()
		})
	}
}

func (p *project) start() {
	for _, folder := range editedFolders {
		p.check(os.MkdirAll(p.path(folder), 0o777))
	}
	for name, text := range p.sources {
		p.write(name, text)
	}
	for _, argv := range p.prepare {
		if printed, err := p.run("off", argv); err != nil {
			p.t.Fatalf("%v: %v\n%s", argv, err, printed)
		}
	}
	for _, name := range p.searched {
		p.write("last/"+name, p.version(p, name, 0))
	}
	for _, folder := range []string{"A/x", "A", "B"} {
		p.added = append(p.added, pick(p, p.searchFlags)+folder)
	}
}

func (p *project) follow() {
	stats := (&cache.Cache{Dir: p.cache}).Stats
	history, results := []string{fmt.Sprint("the flags ", p.added)}, map[string]bool{}
	for range p.edits {
		want, printed := p.build("off")
		same := func(which string) {
			if got, other := p.build(p.cache); !maps.Equal(got, want) {
				p.t.Fatalf("the %s cached build differs, after:\n%s\nit printed:\n%s\nand the uncached one:\n%s", which, strings.Join(history, "\n"), other, printed)
			}
		}
		if same("first"); want != nil {
			before := stats()
			if same("second"); stats().Misses != before.Misses || stats().Hits == before.Hits {
				p.t.Fatalf("a build with nothing changed has missed, after:\n%s", strings.Join(history, "\n"))
			}
			results[want[p.outputs[0]]] = true
		}
		history = append(history, p.edit())
	}
	if p.t.Logf("%d results, with %+v", len(results), stats()); len(results) < 2 {
		p.t.Errorf("the edits changed nothing:\n%s", strings.Join(history, "\n"))
	}
}
