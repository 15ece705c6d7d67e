// Package passtest runs passes on small IR files, and compares the results with golden files.
//
// A pass's inputs are testdata/passes/NAME.ll and NAME.CASE.ll, each with a
// .golden beside it, which `go test -update` writes. Comments at the top of an
// input describe the job:
//
//	; target: sm_90     an architecture, or x86_64; gfx90a if absent
//	; level: 2          the level of optimisation; 0 if absent
//	; before: a b       passes of the same suite that run first
//	; assembly          sets Unit.Assembly
//	; keep-variables    sets Unit.KeepVariables
//
// The device library N is testdata/passes/lib/N.ll. LLVM is loaded into the
// test's process, so tests that use this package must not be parallel.
package passtest

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/vendors"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const folder = "testdata/passes"

// A Suite is the passes of one package.
type Suite struct {
	Passes []pass.Pass
	// Helpers may be named in "before", and are tested elsewhere.
	Helpers []pass.Pass
	// Setup, if set, adjusts each unit before any pass runs.
	Setup func(*testing.T, *pass.Unit)
	// Show, if set, gives the golden text in place of Print.
	Show func(*testing.T, *pass.Unit) string
}

// Golden tests passes that need no special set-up.
func Golden(t *testing.T, passes ...pass.Pass) {
	t.Helper()
	Suite{Passes: passes}.Run(t)
}

// Run tests each pass on each of its inputs, with the verifier after it.
func (s Suite) Run(t *testing.T) {
	t.Helper()
	for _, p := range s.Passes {
		plain, _ := filepath.Glob(filepath.Join(folder, p.Name+".ll"))
		cases, _ := filepath.Glob(filepath.Join(folder, p.Name+".*.ll"))
		if len(plain)+len(cases) == 0 {
			t.Errorf("the pass %s has no input in %s", p.Name, folder)
		}
		for _, input := range append(plain, cases...) {
			stem := strings.TrimSuffix(input, ".ll")
			t.Run(filepath.Base(stem), func(t *testing.T) { compare(t, stem+".golden", s.result(t, p, input)) })
		}
	}
}

func (s Suite) result(t *testing.T, p pass.Pass, input string) string {
	u, header := load(t, input)
	if s.Setup != nil {
		s.Setup(t, u)
	}
	verified := pass.Options{VerifyEach: true}
	for name := range strings.FieldsSeq(header["before"]) {
		known := slices.Concat(s.Passes, s.Helpers)
		i := slices.IndexFunc(known, func(p pass.Pass) bool { return p.Name == name })
		if i < 0 {
			t.Fatalf("the suite has no pass %s", name)
		}
		check(t, pass.Run(u, known[i:i+1], verified))
	}
	if p.When != nil && !p.When(u) {
		return "the pass does not apply\n"
	}
	switch err := pass.Run(u, []pass.Pass{p}, verified); {
	case err != nil && strings.HasPrefix(err.Error(), "internal error"):
		t.Fatal(err)
	case err != nil:
		return "error: " + err.Error() + "\n"
	case s.Show != nil:
		return s.Show(t, u)
	}
	return Print(t, u)
}

// Print gives a unit's code, or else its IR, and then its manifest if a pass has filled any of it.
func Print(t *testing.T, u *pass.Unit) string {
	var text strings.Builder
	if u.Code != nil {
		text.Write(u.Code)
	} else {
		for line := range strings.Lines(u.Module.String()) {
			// These say nothing of the pass, and would change every golden with LLVM's version.
			if !strings.HasPrefix(line, "; ModuleID") && !strings.HasPrefix(line, "source_filename") && !strings.HasPrefix(line, "target datalayout") {
				text.WriteString(line)
			}
		}
	}
	manifest, err := u.Manifest.Encode()
	check(t, err)
	if blank, _ := newManifest().Encode(); string(manifest) != string(blank) {
		text.WriteString("\n; manifest: " + strings.TrimSpace(string(manifest)) + "\n")
	}
	return strings.TrimLeft(text.String(), "\n")
}

func newManifest() *offload.Manifest { return &offload.Manifest{Version: offload.ManifestVersion} }

// OpenLLVM loads LLVM for the rest of a test, and frees what the test made with it.
func OpenLLVM(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	tools, err := toolchain.Find()
	check(t, err)
	check(t, llvm.Open(tools.Library))
	t.Cleanup(llvm.Reset)
}

// load makes the unit that an input describes. Without a triple, the input gets the target's, and its layout.
func load(t *testing.T, input string) (*pass.Unit, map[string]string) {
	OpenLLVM(t)
	text, err := os.ReadFile(input)
	check(t, err)
	header := map[string]string{"target": "gfx90a", "level": "0"}
	for line := range strings.Lines(string(text)) {
		comment, ok := strings.CutPrefix(line, ";")
		if !ok {
			break
		}
		key, value, _ := strings.Cut(comment, ":")
		header[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}

	u := &pass.Unit{Inputs: []string{input}, Manifest: newManifest(), Libraries: buildLibraries(t)}
	_, u.Assembly = header["assembly"]
	_, u.KeepVariables = header["keep-variables"]
	u.OptLevel, err = strconv.Atoi(header["level"])
	check(t, err)
	vendor, arch := vendors.Named(header["target"]), ""
	if vendor == nil {
		vendor, arch, err = vendors.ParseArch(header["target"])
		check(t, err)
	}
	u.Target, err = vendors.Traits(vendor, arch, nil)
	check(t, err)
	u.Module, err = ir.Parse(text, input)
	check(t, err)
	if u.Module.Triple() == "" {
		machine, err := u.Machine()
		check(t, err)
		machine.Adopt(u.Module)
	}
	for _, fn := range ir.Definitions(u.Module) {
		if u.Target.GPU && fn.CallConv() == u.Target.KernelConv || !u.Target.GPU && !fn.Linkage().IsLocal() && strings.HasPrefix(fn.Name(), ir.RegionPrefix) {
			u.Kernels = append(u.Kernels, fn)
		}
	}
	return u, header
}

func buildLibraries(t *testing.T) string {
	sources, _ := filepath.Glob(filepath.Join(folder, "lib", "*.ll"))
	if len(sources) == 0 {
		return ""
	}
	dir := t.TempDir()
	for _, source := range sources {
		m, err := ir.Read(source)
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, strings.TrimSuffix(filepath.Base(source), ".ll")+".bc"), m.Bitcode(), 0o666))
	}
	// The libraries' types must not take names from the input's.
	llvm.Reset()
	return dir
}

func compare(t *testing.T, golden, got string) {
	if *update {
		check(t, os.WriteFile(golden, []byte(got), 0o666))
		return
	}
	want, err := os.ReadFile(golden)
	check(t, err)
	if string(want) != got {
		t.Errorf("if this change is meant, run go test -update:\n%s", diff.Diff(golden, want, "result", []byte(got)))
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
