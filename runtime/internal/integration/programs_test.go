package integration

import (
	"debug/elf"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/cubin"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/emu/amdgcn/gcn/gcntest"
)

const mainLevel = "-O2"

// sample gives the machines for one build. Compiling is what costs, so by
// default a program runs everywhere at the main level, and at each of the others
// on the machines of one architecture, which its name picks.
func sample(program, level string) []machine {
	if *full || level == mainLevel {
		return machines
	}
	archs := archsOf(machines)
	arch := archs[crc32.ChecksumIEEE([]byte(program+level))%uint32(len(archs))]
	return slices.DeleteFunc(slices.Clone(machines), func(m machine) bool { return m.arch != arch })
}

func TestPrograms(t *testing.T) {
	for _, p := range listPrograms(t) {
		for _, level := range []string{"-O0", mainLevel, "-O2 -g"} {
			t.Run(p.Name+"/"+strings.ReplaceAll(level, " ", ""), func(t *testing.T) {
				t.Parallel()
				chosen := sample(p.Name, level)
				program := build(t, p, level, archsOf(chosen))
				for _, m := range chosen {
					t.Run(m.String(), func(t *testing.T) { m.check(t, program, p.Output, 1) })
				}
				for _, image := range imagesOf(t, program) {
					checkImage(t, program, image)
				}
			})
		}
	}
}

func imagesOf(t *testing.T, program string) []*offload.Image {
	t.Helper()
	file, err := elf.Open(program)
	must(t, err)
	section, err := file.Section(".llvm.offloading").Data()
	must(t, err)
	must(t, file.Close())
	images, err := offload.Decode(section)
	must(t, err)
	return images
}

// checkImage has the vendors' tools look at what the emulators have run.
func checkImage(t *testing.T, program string, image *offload.Image) {
	switch {
	case image.Triple == amdgpu.Triple:
		t.Run("decoder,"+image.Arch, func(t *testing.T) { gcntest.CheckImage(t, image.Arch, image.Data) })
	case image.Kind == offload.PTX:
		t.Run("ptxas,"+image.Arch, func(t *testing.T) { checkCubin(t, program, image) })
	}
}

// checkCubin finds what ptxas made of some PTX during the build.
func checkCubin(t *testing.T, program string, ptx *offload.Image) {
	testtool.Ptxas(t)
	images := imagesOf(t, program)
	i := slices.IndexFunc(images, func(image *offload.Image) bool { return image.Kind == offload.Cubin && image.Arch == ptx.Arch })
	if i < 0 {
		t.Fatal("there is no cubin")
	}
	kernels, err := cubin.Kernels(images[i].Data)
	must(t, err)
	for _, k := range ptx.Manifest.Kernels {
		if resources, ok := kernels[k.Symbol]; !ok {
			t.Errorf("the cubin lacks %s", k.Symbol)
		} else if resources.DynamicStack && !k.DynamicStack {
			t.Errorf("ptxas can't bound the stack of %s, and the manifest asks for no extra", k.Symbol)
		}
	}
}

func TestSeveralDevices(t *testing.T) {
	t.Parallel()
	p := findProgram(t, "devices")
	program := build(t, p, mainLevel, archsOf(machines))
	for _, m := range machines {
		if m.device == "cpu" {
			continue
		}
		t.Run(m.String(), func(t *testing.T) {
			if kernels := m.check(t, program, p.Output, 3).Kernels; len(kernels) != 3 {
				t.Errorf("kernels by device: %v", kernels)
			}
		})
	}
}

// Each generation and each kind of suffix is in the sample.
func TestArchitecturesCompile(t *testing.T) {
	t.Parallel()
	archs := []string{"gfx900", "gfx950", "gfx1010", "gfx1201", "gfx1250", "gfx10-3-generic", "sm_70", "sm_90a", "sm_120f"}
	names, levels := []string{"saxpy"}, []string{mainLevel}
	if *full {
		archs = slices.Concat(amdgpu.Names(), nvptx.Names())
		names, levels = []string{"saxpy", "generic", "print", "mathlib"}, []string{"-O0", mainLevel}
	}
	for _, name := range names {
		for _, level := range levels {
			t.Run(name+"/"+level, func(t *testing.T) {
				images := imagesOf(t, build(t, findProgram(t, name), level, archs))
				for _, arch := range archs {
					if !slices.ContainsFunc(images, func(image *offload.Image) bool { return image.Arch == arch && len(image.Manifest.Kernels) > 0 }) {
						t.Errorf("there is no image for %s", arch)
					}
				}
			})
		}
	}
}
