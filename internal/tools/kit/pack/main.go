// Pack builds the GPU kit: one archive that tests and measures offcc on a
// machine with nothing but a GPU driver. It runs in the root of a checkout.
//
// Builds run one after another, since offcc spreads each over the cores.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/system/files"
	"github.com/offcc/offcc/internal/testing/programs"
)

const (
	kitName  = "offcc-gpu-kit"
	maxBytes = 40_000_000
)

type packer struct {
	offcc, nvcc, output     string
	archs, unoptimisedArchs string
	only                    string
	dir                     string
}

func main() {
	var p packer
	flag.StringVar(&p.offcc, "offcc", "offcc", "the compiler")
	flag.StringVar(&p.nvcc, "nvcc", "nvcc", "NVIDIA's compiler, for the CUDA C++ peer; empty for none")
	flag.StringVar(&p.output, "o", kitName+".tar.gz", "the archive to write")
	// Older ROCm can't load generic targets, so the commonest processors are named too.
	flag.StringVar(&p.archs, "arch", "all-major,gfx942,gfx1030,gfx1100", "architectures at -O2")
	// Later NVIDIA GPUs take sm_70 as PTX, which tests the driver's own compiler.
	flag.StringVar(&p.unoptimisedArchs, "arch-O0", "sm_70,gfx90a,gfx942,gfx1100", "architectures at -O0; empty for none")
	flag.StringVar(&p.only, "programs", "", "a regular expression that selects the test programs")
	flag.Parse()
	if err := p.pack(); err != nil {
		fmt.Fprintln(os.Stderr, "gpu-kit:", err)
		os.Exit(1)
	}
}

func (p *packer) pack() (err error) {
	stage, err := os.MkdirTemp("", kitName)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stage)) }()
	p.dir = filepath.Join(stage, kitName)
	for _, folder := range []string{"tests", "bench", "lib"} {
		if err := os.MkdirAll(filepath.Join(p.dir, folder), 0o755); err != nil {
			return err
		}
	}
	for _, step := range []func() error{p.addTests, p.addBenchmarks, p.addRunner} {
		if err := step(); err != nil {
			return err
		}
	}
	return p.archive(stage)
}

func command(argv ...string) (string, error) {
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(argv, " "), err, output)
	}
	return string(output), nil
}

func (p *packer) addTests() error {
	only, err := regexp.Compile(p.only)
	if err != nil {
		return err
	}
	all, err := programs.List(".")
	if err != nil {
		return err
	}
	for _, program := range all {
		for level, archs := range map[string]string{"-O2": p.archs, "-O0": p.unoptimisedArchs} {
			if archs == "" || !only.MatchString(program.Name) {
				continue
			}
			name := filepath.Join("tests", program.Name+level)
			if err := p.build(name, slices.Concat(program.Flags, []string{level, "--offload-arch=" + archs, program.Source})...); err != nil {
				return err
			}
			if err := os.WriteFile(filepath.Join(p.dir, name+".out"), []byte(program.Output), 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}

// build makes a program, and adds the libraries that only offcc's machine has.
// C++'s is static, since the vendor's driver may need a newer one than ours.
func (p *packer) build(name string, args ...string) error {
	fmt.Println("building", name)
	path := filepath.Join(p.dir, name)
	if slices.Contains(args, "--driver-mode=g++") {
		args = append(args, "-static-libstdc++")
	}
	if _, err := command(slices.Concat([]string{p.offcc}, args, []string{"-shared-liboffcc", "-Wl,-s", "-o", path})...); err != nil {
		return err
	}
	listing, err := command("ldd", path)
	if err != nil {
		return err
	}
	for _, m := range regexp.MustCompile(`(lib(?:offcc|omp|flang)\S*) => (.*) \(0x`).FindAllStringSubmatch(listing, -1) {
		if err := p.copy(m[2], filepath.Join("lib", m[1])); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) copy(from, name string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.dir, name), data, 0o644)
}

func (p *packer) addBenchmarks() error {
	if err := p.build("bench/openmp", "-O3", "--offload-arch="+p.archs, "testdata/bench/gpu.c", "-lm"); err != nil {
		return err
	}
	for _, source := range []string{"gpu.c", "gpu.cu", "gpu.h"} {
		if err := p.copy("testdata/bench/"+source, "bench/"+source); err != nil {
			return err
		}
	}
	if p.nvcc == "" {
		return nil
	}
	// Some packages of nvcc can't compile C++, and the kit is of use without the peer.
	fmt.Println("building bench/cuda")
	if _, err := command(p.nvcc, "-O3", "-arch=all-major", "testdata/bench/gpu.cu", "-o", filepath.Join(p.dir, "bench", "cuda")); err != nil {
		fmt.Fprintf(os.Stderr, "gpu-kit: warning: the kit will compare with CUDA C++ only on a machine that has nvcc: %v\n", err)
	}
	return nil
}

func (p *packer) addRunner() error {
	version, err := command(p.offcc, "--version")
	if err == nil {
		err = os.WriteFile(filepath.Join(p.dir, "version"), []byte(version), 0o644)
	}
	if err == nil {
		err = p.copy("docs/hardware.md", "README.md")
	}
	if err == nil {
		_, err = command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", filepath.Join(p.dir, "run"), "./internal/tools/kit/run")
	}
	return err
}

func (p *packer) archive(stage string) error {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	if err := errors.Join(archive.AddFS(os.DirFS(stage)), archive.Close(), compressed.Close()); err != nil {
		return err
	}
	if data.Len() > maxBytes {
		return fmt.Errorf("the kit has %d bytes, and may have %d: name fewer architectures or programs", data.Len(), maxBytes)
	}
	if err := os.MkdirAll(filepath.Dir(p.output), 0o777); err != nil {
		return err
	}
	if err := files.Write(p.output, data.Bytes(), 0o666); err != nil {
		return err
	}
	fmt.Printf("wrote %s, %.1f MB\n", p.output, float64(data.Len())/1e6)
	return nil
}
