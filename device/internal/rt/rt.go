// Package rt carries the sources of offcc's device libraries, and builds them
// into bitcode that suits every architecture of one vendor.
//
// Each folder below is one library and one translation unit, so its files
// share their static names. The package has no state; builds into different
// folders may run at once.
package rt

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/build/toolchain"
)

// The Go files are here because they hold some of the flags, which ID must cover.
//
//go:embed */*.c */*.h rt.go portable.go
var sources embed.FS

// A Recipe says how to build one vendor's libraries.
type Recipe struct {
	Libraries []Library
	// Flags are clang's.
	Flags []string
	// Libclc names the vendor's file of libclc, if the libraries use one.
	Libclc string
	// InferredAttrs, if set, starts the names of the vendor's own attributes, which the link infers again.
	InferredAttrs string
}

// A Library is a bitcode file and the folder of its sources.
type Library struct {
	Name, Folder string
	// UsesLibclc links in what the sources call of libclc.
	UsesLibclc bool
	// ExtraIR holds definitions that C can't express.
	ExtraIR string
}

// ForGPU gives the recipe of a GPU vendor, whose libm also gets mathIR.
func ForGPU(libclc, mathIR string, flags ...string) Recipe {
	return Recipe{
		Libraries: []Library{
			{Name: "openmp", Folder: "openmp"},
			{Name: "libc", Folder: "libc"},
			{Name: "libm", Folder: "libm", UsesLibclc: true, ExtraIR: mathIR},
			{Name: "fortran", Folder: "fortran"},
		},
		// Unrolling and vectorising wait for the link, which knows the processor.
		Flags: append([]string{"-ffreestanding", "-nogpulib", "-nostdlibinc", "-fconvergent-functions",
			"-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize", "-fomit-frame-pointer"}, flags...),
		Libclc: libclc,
	}
}

// Build writes the libraries into dir, as NAME.bc. It starts each tool
// through run, one at a time.
func (r Recipe) Build(tools *toolchain.Toolchain, dir string, run func(argv []string) error) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	work, err := os.MkdirTemp(dir, "build")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := os.CopyFS(work, sources); err != nil {
		return err
	}
	b := builder{Recipe: r, tools: tools, work: work, run: run}
	for _, lib := range r.Libraries {
		if err := b.build(lib, filepath.Join(dir, lib.Name+".bc")); err != nil {
			return fmt.Errorf("building the device library %s.bc: %w", lib.Name, err)
		}
	}
	if r.Libclc == "" {
		return nil
	}
	libclc, err := tools.Libclc(r.Libclc)
	if err != nil {
		return err
	}
	// A link to the original would change or dangle under a name that promises one content.
	content, err := os.ReadFile(libclc)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, r.Libclc), content, 0o666), os.Symlink(r.Libclc, filepath.Join(dir, "opencl.bc")))
}

// Inputs are the files from outside offcc that Build runs or reads. One that is missing is left to Build to report.
func (r Recipe) Inputs(tools *toolchain.Toolchain) []string {
	inputs := append(tools.CompilerFiles(), tools.Program("llvm-as"))
	if r.Libclc != "" {
		libclc, _ := tools.Libclc(r.Libclc)
		inputs = append(inputs, libclc)
	}
	return inputs
}

type builder struct {
	Recipe
	tools *toolchain.Toolchain
	work  string // holds a copy of the sources
	run   func(argv []string) error
}

func (b *builder) build(lib Library, output string) error {
	files, err := fs.Glob(sources, lib.Folder+"/*.c")
	if err != nil {
		return err
	}
	var unity strings.Builder
	for _, file := range files {
		fmt.Fprintf(&unity, "#include %q\n", file)
	}
	source := filepath.Join(b.work, lib.Name+".c")
	if err := os.WriteFile(source, []byte(unity.String()), 0o666); err != nil {
		return err
	}

	printed := filepath.Join(b.work, lib.Name+".ll")
	argv := slices.Concat([]string{b.tools.Program("clang")}, b.Flags, []string{
		"--no-default-config", "-std=gnu23", "-O2", "-Wall", "-Werror", "-fno-strict-aliasing", "-fno-math-errno",
		"-fno-ident", "-ffile-prefix-map=" + b.work + "=offcc", "-I", filepath.Join(b.work, "include"),
		"-S", "-emit-llvm", source, "-o", printed})
	if lib.UsesLibclc {
		libclc, err := b.tools.Libclc(b.Libclc)
		if err != nil {
			return err
		}
		// One of libclc's triples names no vendor, which the IR linker warns of.
		argv = append(argv, "-Wno-linker-warnings", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", libclc)
	}
	if err := b.run(argv); err != nil {
		return err
	}

	ir, err := os.ReadFile(printed)
	if err != nil {
		return err
	}
	text, err := b.portable(string(ir), lib.Name)
	if err != nil {
		return err
	}
	if err := os.WriteFile(printed, []byte(text+lib.ExtraIR), 0o666); err != nil {
		return err
	}
	return b.run([]string{b.tools.Program("llvm-as"), printed, "-o", output})
}

// ID is a hash of the libraries' sources and of the way they are built.
func (r Recipe) ID() string {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%#v\n", r)
	// Reading embedded files can't fail.
	top, _ := fs.Glob(sources, "*.go")
	below, _ := fs.Glob(sources, "*/*")
	for _, path := range append(top, below...) {
		text, _ := sources.ReadFile(path)
		_, _ = fmt.Fprintf(hash, "%s %d\n%s", path, len(text), text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
