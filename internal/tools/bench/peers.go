package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	nvptx "github.com/offcc/offcc/device/nvptx/codegen"
	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/system/files"
)

// peerPackages are unpacked and not installed, since two releases' libomp packages conflict.
var peerPackages = []string{
	"clang-19", "clang-tools-19", "lld-19", "libclang-common-19-dev", "libclang-cpp19", "libllvm19", "libomp-19-dev", "libomp5-19",
	"rocm-device-libs", "ccache", "clang-tools-" + toolchain.LLVMVersion, "liboffload-" + toolchain.LLVMVersion, "liboffload-" + toolchain.LLVMVersion + "-dev", "time",
}

// peers is the folder that holds the other compilers and runtimes.
type peers struct{ dir string }

func (p *peers) path(name string) string { return filepath.Join(p.dir, "debian", name) }

func setUpPeers(dir string) (*peers, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &peers{dir}
	if _, err := os.Stat(p.path("")); err == nil {
		return p, nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil {
		return nil, errors.New("the peers are Debian's packages, and this machine has no apt-get")
	}
	fmt.Fprintln(os.Stderr, "bench: unpacking the peers in", dir)
	// The folder appears by a rename, so one that exists is whole.
	partial := filepath.Join(dir, "partial")
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o755)); err != nil {
		return nil, err
	}
	if err := unpack(partial); err != nil {
		return nil, fmt.Errorf("cannot fetch the peers: %w\nsudo apt-get update may help", err)
	}
	return p, errors.Join(os.Rename(filepath.Join(partial, "root"), p.path("")), os.RemoveAll(partial))
}

func unpack(dir string) error {
	apt := command{dir: dir, env: []string{"LC_ALL=C"}}
	// The names of ccache's libraries differ from one release of Debian to the next.
	needs, err := apt.with("apt-cache", "depends", "ccache").run()
	if err != nil {
		return err
	}
	names := slices.Clone(peerPackages)
	for _, match := range regexp.MustCompile(`Depends: (lib\S+)`).FindAllStringSubmatch(needs.stdout, -1) {
		if status, _ := apt.with("dpkg-query", "-W", "-f", "${db:Status-Status}", match[1]).run(); !strings.HasPrefix(status.stdout, "installed") {
			names = append(names, match[1])
		}
	}
	if _, err := apt.with("apt-get", "download").with(names...).run(); err != nil {
		return err
	}
	archives, err := os.ReadDir(dir)
	for _, archive := range archives {
		if _, err := apt.with("dpkg", "-x", archive.Name(), "root").run(); err != nil {
			return err
		}
	}
	return err
}

// cuda gives a folder that clang 19 accepts as a toolkit. It can't build for NVIDIA without one.
func (p *peers) cuda() (string, error) {
	toolkit, fetched := "", filepath.Join(p.dir, "conda")
	if libdevice, err := nvptx.FindLibdevice(""); err == nil {
		toolkit = strings.TrimSuffix(libdevice, "/nvvm/libdevice/libdevice.10.bc")
	}
	if toolkit == "" || !files.Exists(filepath.Join(toolkit, "bin", "nvlink")) {
		toolkit = fetched
	}
	if !files.Exists(filepath.Join(toolkit, "bin", "nvlink")) {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return "", fmt.Errorf("%w: clang needs CUDA; set CUDA_HOME, or put micromamba on PATH", errUnavailable)
		}
		fmt.Fprintln(os.Stderr, "bench: fetching NVIDIA's assembler and linker into", fetched)
		fetch := command{argv: []string{"micromamba", "create", "-y", "-q", "-p", fetched, "--override-channels", "-c", "conda-forge", "cuda-nvcc-tools"}}
		if _, err := fetch.run(); err != nil {
			return "", err
		}
	}
	// clang wants an include folder too, which conda-forge's toolkit lacks.
	dir := filepath.Join(p.dir, "cuda")
	return dir, errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, "include"), 0o755),
		os.Symlink(filepath.Join(toolkit, "bin"), filepath.Join(dir, "bin")), os.Symlink(filepath.Join(toolkit, "nvvm"), filepath.Join(dir, "nvvm")))
}

// libraryPath lets the unpacked programs, and those that clang 19 links, start.
func (p *peers) libraryPath() string {
	return "LD_LIBRARY_PATH=" + p.path("usr/lib/x86_64-linux-gnu") + ":" + p.path("usr/lib/llvm-19/lib")
}

// language is the suffix of a compiler's name that a source needs.
func language(source string) string {
	if filepath.Ext(source) == ".cpp" {
		return "++"
	}
	return ""
}

// offccFor is offcc with its cache off.
func (b *bench) offccFor(source string) command {
	c := b.command(b.offcc).with(b.flags...).in("OFFCC_CACHE=off")
	if language(source) != "" {
		c = c.with("--driver-mode=g++")
	}
	return c
}

// clang19For is the peer for GPUs: the last of Debian's clangs that has a device runtime.
func (b *bench) clang19For(source string) command {
	p := b.peers
	return b.command(p.path("usr/lib/llvm-19/bin/clang"+language(source)), "--rocm-device-lib-path="+p.path("usr/lib/x86_64-linux-gnu/amdgcn/bitcode")).
		with(b.flags...).in(p.libraryPath(), "LIBRARY_PATH="+p.path("usr/lib/llvm-19/lib"))
}

// ownClangFor is the compiler that offcc drives.
func (b *bench) ownClangFor(source string) command {
	return b.command(b.llvm.Program("clang" + language(source))).with(b.flags...)
}

// withLibomptarget lets clang link an offload program with LLVM's own runtime.
func (b *bench) withLibomptarget(clang command) command {
	prefix := b.peers.path("usr/lib/llvm-" + toolchain.LLVMVersion)
	return clang.with("-B"+prefix+"/bin", "-L"+prefix+"/lib", "-Wl,-rpath,"+prefix+"/lib").in("PATH=" + b.llvm.Program("") + ":" + os.Getenv("PATH"))
}
