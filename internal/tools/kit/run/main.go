// Run is the GPU kit's one command. It runs the tests and benchmarks beside it,
// one at a time, on each vendor's GPUs, and writes a plain report.
//
// It exits with status 1 if there is no GPU or something gives a wrong answer.
// A missed speed target is reported and is not a failure.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/offcc/offcc/internal/testing/programs"
	offrt "github.com/offcc/offcc/runtime"
)

type kit struct {
	dir                string
	megabytes, repeats int
	nvcc               string
	limit              time.Duration
	report             strings.Builder
	failures           int
}

func main() {
	var k kit
	flag.IntVar(&k.megabytes, "megabytes", 1024, "size of each of the benchmarks' three arrays; 0 for no benchmarks")
	flag.IntVar(&k.repeats, "repeats", 15, "runs of each benchmark, whose median is taken")
	flag.StringVar(&k.nvcc, "nvcc", "nvcc", "NVIDIA's compiler, to rebuild the CUDA C++ peer if it is found; empty for none")
	flag.DurationVar(&k.limit, "timeout", 2*time.Minute, "limit on each program")
	output := flag.String("o", "report.txt", "where to write the report")
	flag.Parse()
	err := k.run()
	if err == nil {
		err = os.WriteFile(*output, []byte(k.report.String()), 0o666)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gpu-kit:", err)
	}
	if err != nil || k.failures > 0 {
		os.Exit(1)
	}
}

func (k *kit) printf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	fmt.Print(text)
	k.report.WriteString(text)
}

func (k *kit) fail(what string, err error) {
	k.failures++
	k.printf("FAIL  %s: %s\n", what, indent(err))
}

func indent(err error) string {
	return strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "\n        ")
}

func (k *kit) run() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	k.dir = filepath.Dir(self)
	version, err := os.ReadFile(filepath.Join(k.dir, "version"))
	if err != nil {
		return fmt.Errorf("this is not an unpacked kit: %w", err)
	}
	k.printf("GPU kit, run on %s\n%s", time.Now().Format(time.DateOnly), version)
	found := false
	for _, probe := range offrt.ProbeGPUs() {
		if probe.Err != nil {
			k.printf("\n== %s: no GPU: %v\n", probe.Backend, probe.Err)
			continue
		}
		found = true
		k.printf("\n== %s\n", probe.Backend)
		for i, gpu := range probe.GPUs {
			k.printf("device %d: %s (%s)\n", i, gpu.Name, gpu.Arch)
		}
		if err := k.test(probe.Backend); err != nil {
			return err
		}
		if k.megabytes > 0 {
			k.benchmark(probe.Backend)
		}
	}
	switch {
	case !found:
		k.failures++
		k.printf("\nFAILED: there is no GPU\n")
	case k.failures > 0:
		k.printf("\nFAILED: %d programs\n", k.failures)
	default:
		k.printf("\nPASSED\n")
	}
	return nil
}

func (k *kit) env(backend string) []string {
	libraries := filepath.Join(k.dir, "lib")
	if others := os.Getenv("LD_LIBRARY_PATH"); others != "" {
		libraries += ":" + others
	}
	return []string{"OFFCC_DEVICE=" + backend, "LD_LIBRARY_PATH=" + libraries}
}

func (k *kit) test(backend string) error {
	dir := filepath.Join(k.dir, "tests")
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	k.printf("\n")
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), ".out")
		if !ok {
			continue
		}
		want, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err != nil {
			return err
		}
		result := programs.Run(k.limit, k.env(backend), filepath.Join(dir, name))
		switch err := result.Check(string(want)); {
		case err == nil:
			k.printf("ok    %-20s %s\n", name, strings.Join(result.Images, " "))
		// Only the optimised programs have an image for every GPU.
		case strings.HasSuffix(name, "-O0") && strings.Contains(result.Stderr, "build with --offload-arch="):
			k.printf("skip  %-20s no image for this GPU\n", name)
		default:
			k.fail(name, err)
		}
	}
	return nil
}
