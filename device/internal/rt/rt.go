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

// The Go files are here because they hold the flags, which ID must cover.
//
//go:embed */*.c */*.h rt.go portable.go flang.go
var sources embed.FS

// The vendors, spelled as in their triples.
const (
	amdgpu = "amdgcn"
	nvptx  = "nvptx64"
	cpu    = "x86_64"
)

// A library is a bitcode file and the folder of its sources.
type library struct {
	name, folder string
	// usesLibclc links in what the sources call of libclc.
	usesLibclc bool
	// extraIR holds definitions that C can't express.
	extraIR string
}

// A recipe says how to build one vendor's libraries.
type recipe struct {
	libraries []library
	flags     []string
	libclc    string
}

func recipeFor(vendor string) (recipe, error) {
	var adapters string
	if vendor == amdgpu {
		adapters = flangAdapters()
	}
	gpuLibraries := []library{
		{name: "openmp", folder: "openmp"},
		{name: "libc", folder: "libc"},
		{name: "libm", folder: "libm", usesLibclc: true, extraIR: adapters},
		{name: "fortran", folder: "fortran"},
	}
	// Unrolling and vectorising wait for the link, which knows the processor.
	gpuFlags := []string{"-ffreestanding", "-nogpulib", "-nostdlibinc", "-fconvergent-functions",
		"-fno-unroll-loops", "-fno-vectorize", "-fno-slp-vectorize", "-fomit-frame-pointer"}
	switch vendor {
	case amdgpu:
		return recipe{gpuLibraries, append(gpuFlags, "--target=amdgcn-amd-amdhsa",
			"-Xclang", "-mcode-object-version=none"), "amdgcn-amd-amdhsa.bc"}, nil
	case nvptx:
		// The oldest supported processor decides which builtins clang accepts.
		return recipe{gpuLibraries, append(gpuFlags, "--target=nvptx64-nvidia-cuda", "-march=sm_70",
			"--cuda-feature=+ptx78", "-mllvm", "-nvvm-reflect-enable=false"), "nvptx64--.bc"}, nil
	case cpu:
		return recipe{libraries: []library{{name: "openmp", folder: "cpu"}},
			flags: []string{"--target=x86_64-pc-linux-gnu", "-fPIC", "-fno-stack-protector"}}, nil
	}
	return recipe{}, fmt.Errorf("no device libraries for %q: the vendors are %s, %s and %s", vendor, amdgpu, nvptx, cpu)
}

// Build writes a vendor's libraries into dir, as NAME.bc. It starts each tool
// through run, one at a time.
func Build(vendor string, tools *toolchain.Toolchain, dir string, run func(argv []string) error) error {
	r, err := recipeFor(vendor)
	if err != nil {
		return err
	}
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
	b := builder{recipe: r, tools: tools, work: work, run: run}
	for _, lib := range r.libraries {
		if err := b.build(lib, filepath.Join(dir, lib.name+".bc")); err != nil {
			return fmt.Errorf("building the %s device library %s.bc: %w", vendor, lib.name, err)
		}
	}
	if r.libclc == "" {
		return nil
	}
	libclc, err := tools.Libclc(r.libclc)
	if err != nil {
		return err
	}
	// A link to the original would change or dangle under a name that promises one content.
	content, err := os.ReadFile(libclc)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(dir, r.libclc), content, 0o666), os.Symlink(r.libclc, filepath.Join(dir, "opencl.bc")))
}

// Inputs are the files from outside offcc that Build runs or reads. One that is missing is left to Build to report.
func Inputs(vendor string, tools *toolchain.Toolchain) []string {
	inputs := append(tools.CompilerFiles(), tools.Program("llvm-as"))
	if r, _ := recipeFor(vendor); r.libclc != "" {
		libclc, _ := tools.Libclc(r.libclc)
		inputs = append(inputs, libclc)
	}
	return inputs
}

type builder struct {
	recipe
	tools *toolchain.Toolchain
	work  string // holds a copy of the sources
	run   func(argv []string) error
}

func (b *builder) build(lib library, output string) error {
	files, err := fs.Glob(sources, lib.folder+"/*.c")
	if err != nil {
		return err
	}
	var unity strings.Builder
	for _, file := range files {
		fmt.Fprintf(&unity, "#include %q\n", file)
	}
	source := filepath.Join(b.work, lib.name+".c")
	if err := os.WriteFile(source, []byte(unity.String()), 0o666); err != nil {
		return err
	}

	printed := filepath.Join(b.work, lib.name+".ll")
	argv := slices.Concat([]string{b.tools.Program("clang")}, b.flags, []string{
		"--no-default-config", "-std=gnu23", "-O2", "-Wall", "-Werror", "-fno-strict-aliasing", "-fno-math-errno",
		"-fno-ident", "-ffile-prefix-map=" + b.work + "=offcc", "-I", filepath.Join(b.work, "include"),
		"-S", "-emit-llvm", source, "-o", printed})
	if lib.usesLibclc {
		libclc, err := b.tools.Libclc(b.libclc)
		if err != nil {
			return err
		}
		// libclc's NVPTX triple names no vendor, which the IR linker warns of.
		argv = append(argv, "-Wno-linker-warnings", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", libclc)
	}
	if err := b.run(argv); err != nil {
		return err
	}

	ir, err := os.ReadFile(printed)
	if err != nil {
		return err
	}
	if err := os.WriteFile(printed, append(portable(ir, lib.name), lib.extraIR...), 0o666); err != nil {
		return err
	}
	return b.run([]string{b.tools.Program("llvm-as"), printed, "-o", output})
}

// ID is a hash of the libraries' sources and of the way they are built.
func ID() string {
	hash := sha256.New()
	// Reading embedded files can't fail.
	top, _ := fs.Glob(sources, "*.go")
	below, _ := fs.Glob(sources, "*/*")
	for _, path := range append(top, below...) {
		text, _ := sources.ReadFile(path)
		_, _ = fmt.Fprintf(hash, "%s %d\n%s", path, len(text), text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// FrontEndFlags gives the clang driver's extra flags for a C or C++ device
// pass, whose libraries are in dir.
func FrontEndFlags(vendor, dir string) []string {
	if vendor == cpu {
		return nil
	}
	// The libraries define the C names, so the host's headers serve as they
	// are. clang's wrappers would redirect them to a vendor's library.
	flags := []string{"--no-offload-inc", "--no-offloadlib"}
	if vendor == nvptx {
		flags = append(flags, "--cuda-feature=+ptx78")
	}
	return flags
}
