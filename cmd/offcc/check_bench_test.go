package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/offcc/offcc/internal/testing/testbuild"
)

// BenchmarkCheck compares checked runs with plain ones, in CPU time and in peak memory.
func BenchmarkCheck(b *testing.B) {
	for _, name := range []string{"matmul", "stream"} {
		dir := b.TempDir()
		testbuild.Compile(b, dir, "-fopenmp", "--offload-arch=gfx90a", "--offload-arch=sm_90", "-g", "-O2",
			filepath.Join(testbuild.Root(b), "testdata", "bench", name+".c"), "-o", name)
		for _, device := range emulators {
			b.Run(name+"/"+device, func(b *testing.B) {
				measure := func(command ...string) (seconds, megabytes float64) {
					cmd := exec.Command(command[0], command[1:]...)
					cmd.Dir, cmd.Env = dir, append(os.Environ(), "OFFCC_DEVICE="+device)
					if output, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%v: %v\n%s", command, err, output)
					}
					state := cmd.ProcessState
					return (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
				}
				var plain, checked, extra float64
				for b.Loop() {
					plainTime, plainMemory := measure("./" + name)
					checkedTime, checkedMemory := measure(testbuild.Offcc(b), "check", name)
					plain, checked, extra = plain+plainTime, checked+checkedTime, checkedMemory-plainMemory
				}
				b.ReportMetric(plain/float64(b.N), "plain-s")
				b.ReportMetric(checked/plain, "times-plain")
				b.ReportMetric(extra, "extra-MiB")
			})
		}
	}
}
