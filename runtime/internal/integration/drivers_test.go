package integration

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/programs"
	"github.com/offcc/offcc/internal/testing/testbuild"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/standin"
)

// choices has images among which a GPU must choose, and none for the CPU.
var choices = []string{"gfx90a:xnack+", "gfx90a:xnack-", "gfx9-4-generic", "gfx11-generic", "gfx1100", "sm_75", "sm_90a"}

func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

// wantFailure checks for an orderly end with a message.
func wantFailure(t *testing.T, result *programs.Result, phrases ...string) {
	t.Helper()
	var exit *exec.ExitError
	if !errors.As(result.Err, &exit) || result.Stdout != "" || strings.Contains(result.Stderr, "goroutine") {
		t.Errorf("it ended with %v, and printed\n%s%s", result.Err, result.Stdout, result.Stderr)
	}
	wantText(t, result.Stderr, phrases...)
}

func cudaGPU(arch string) standin.Config {
	return standin.Config{Vendor: standin.CUDA, GPUs: []string{arch}}
}
func hsaGPU(arch string) standin.Config {
	return standin.Config{Vendor: standin.HSA, GPUs: []string{arch}}
}

func TestImageChoice(t *testing.T) {
	t.Parallel()
	p := findProgram(t, "globals")
	program := build(t, p, mainLevel, choices)
	for _, c := range []struct {
		config standin.Config
		want   string
	}{
		{hsaGPU("gfx90a:sramecc+:xnack+"), "hsaco gfx90a:xnack+"},
		{hsaGPU("gfx90a:sramecc-:xnack-"), "hsaco gfx90a:xnack-"},
		{hsaGPU("gfx950:sramecc+:xnack-"), "hsaco gfx9-4-generic"},
		{hsaGPU("gfx1100"), "hsaco gfx1100"},
		{hsaGPU("gfx1151"), "hsaco gfx11-generic"},
		{cudaGPU("sm_75"), "cubin sm_75"},
		{cudaGPU("sm_90"), "cubin sm_90a"},
		{cudaGPU("sm_89"), "ptx sm_75"},
		{cudaGPU("sm_130"), "ptx sm_75"},
	} {
		t.Run(c.config.GPUs[0], func(t *testing.T) {
			if strings.HasPrefix(c.want, "cubin") {
				testtool.Ptxas(t)
			}
			server := serve(t, c.config)
			must(t, programs.Run(runLimit, append(server.Env(), "OFFCC_DEVICE="+string(c.config.Vendor)), program).Check(p.Output))
			if got := server.Report().Loaded; !slices.Equal(got, []string{c.want}) {
				t.Errorf("the driver loaded %q, want %q", got, c.want)
			}
		})
	}
}

func TestFailingDrivers(t *testing.T) {
	t.Parallel()
	program := build(t, findProgram(t, "globals"), mainLevel, choices)
	with := func(config standin.Config, change func(*standin.Config)) standin.Config {
		change(&config)
		return config
	}
	small := func(c *standin.Config) { c.MemoryBytes = 1 }
	lost := func(c *standin.Config) { c.LoseAtKernel = 1 }
	for name, c := range map[string]struct {
		config standin.Config
		want   []string
	}{
		"cuda out of memory": {with(cudaGPU("sm_75"), small), []string{"out of device memory"}},
		"hsa out of memory":  {with(hsaGPU("gfx1100"), small), []string{"out of device memory"}},
		"cuda lost":          {with(cudaGPU("sm_75"), lost), []string{"CUDA_ERROR_UNKNOWN"}},
		"hsa lost":           {with(hsaGPU("gfx1100"), lost), []string{"the GPU has failed"}},
		"cuda old": {with(cudaGPU("sm_75"), func(c *standin.Config) { c.CUDAVersion = 11020 }),
			[]string{"driver is for CUDA 11.2"}},
		"hsa old": {with(hsaGPU("gfx1100"), func(c *standin.Config) { c.Missing = []string{"hsa_amd_memory_lock"} }),
			[]string{"update ROCm"}},
		"cuda no image": {cudaGPU("sm_70"),
			[]string{"the program's images: gfx90a:xnack+", "Stand-in sm_70", "sm_75 is too new for sm_70", "--offload-arch=sm_70"}},
		"hsa no image": {hsaGPU("gfx1030"),
			[]string{"Stand-in gfx1030", "gfx11-generic does not run on gfx1030", "--offload-arch=gfx1030"}},
	} {
		t.Run(name, func(t *testing.T) {
			env := append(serve(t, c.config).Env(), "OFFCC_DEVICE="+string(c.config.Vendor))
			wantFailure(t, programs.Run(runLimit, env, program), c.want...)
		})
	}
}

// The reasons wanted come only after every symbol has resolved.
func TestVendorsOwnLibrariesWithNoGPU(t *testing.T) {
	t.Parallel()
	for _, node := range []string{"/dev/kfd", "/dev/nvidiactl"} {
		if _, err := os.Stat(node); err == nil {
			testtool.Skip(t, testtool.Machine, "this machine has %s, so it may have a GPU", node)
		}
	}
	program := build(t, findProgram(t, "globals"), mainLevel, choices)
	fallBack := func(t *testing.T, env []string, reason string) {
		env = append(env, "OFFCC_DEVICE=auto")
		wantFailure(t, programs.Run(runLimit, env, program), reason)
		result := programs.Run(runLimit, append(env, "OMP_TARGET_OFFLOAD=default"), program)
		must(t, result.Err)
		// On the host, the region changes the host's own counter.
		wantText(t, result.Stdout, "host counter 22")
		wantText(t, result.Stderr, reason)
		if strings.Count(result.Stderr, "\n") != 1 {
			t.Errorf("the reason should take one line:\n%s", result.Stderr)
		}
	}
	t.Run("hsa", func(t *testing.T) { fallBack(t, nil, "hsa_init failed: there is no /dev/kfd") })
	t.Run("cuda", func(t *testing.T) {
		dir := t.TempDir()
		must(t, os.Symlink(testtool.CUDAFile(t, "lib/stubs/libcuda.so"), filepath.Join(dir, "libcuda.so.1")))
		fallBack(t, []string{"LD_LIBRARY_PATH=" + dir}, "libcuda is the toolkit's stub")
	})
}

func TestTraceTakesKernelTimesFromTheGPU(t *testing.T) {
	t.Parallel()
	p := findProgram(t, "globals")
	program := build(t, p, mainLevel, choices)
	for _, config := range []standin.Config{cudaGPU("sm_75"), hsaGPU("gfx1100")} {
		env := append(serve(t, config).Env(), "OFFCC_DEVICE="+string(config.Vendor))
		result := programs.Run(runLimit, env, testbuild.Offcc(t), "trace", "--", program)
		if must(t, result.Err); result.Stdout != p.Output {
			t.Errorf("on %s it printed\n%s", config.Vendor, result.Stdout)
		}
		wantText(t, result.Stderr, "kernel times are from the device's clock")
	}
}
