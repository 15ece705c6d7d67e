package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/offcc/offcc/internal/testing/programs"
	"github.com/offcc/offcc/internal/testing/testbuild"
)

// The script runtime_failures has the program, and the whole of each message.
func TestFailuresOnEveryDevice(t *testing.T) {
	t.Parallel()
	script, err := txtar.ParseFile(filepath.Join(testbuild.Root(t), "testdata", "script", "runtime_failures.txt"))
	must(t, err)
	source := filepath.Join(t.TempDir(), script.Files[0].Name)
	must(t, os.WriteFile(source, script.Files[0].Data, 0o600))
	program := build(t, programs.Program{Name: "fail", Source: source}, "-O1 -g", []string{"x86_64", "gfx90a", "sm_75"})
	for _, device := range []string{"cpu", "emu:amdgcn", "emu:nvptx", "cuda", "hsa"} {
		for failure, want := range map[string][]string{
			"present": {"fail.c:15: ", "a[2:4]", "present modifier"},
			"extend":  {"fail.c:21: ", "a[2:6]", "a[0:4]"},
			"memory":  {"fail.c:23: ", "p[0:huge]", "out of device memory"},
			"device":  {"fail.c:25: ", "no such device"},
			"trap":    {"fail.c:3", "(" + device + ")"},
			"stack":   {"fail.c:", "(" + device + ")", "stack"},
			"spin":    {"fail.c:37: ", "step limit"},
		} {
			if failure == "spin" && !strings.HasPrefix(device, "emu") {
				continue
			}
			t.Run(device+"/"+failure, func(t *testing.T) {
				env := []string{"OFFCC_DEVICE=" + device}
				switch {
				case failure == "spin":
					env = append(env, "OFFCC_EMU_STEPS=10000")
				case device == "cuda":
					env = append(env, serve(t, cudaGPU("sm_75")).Env()...)
				case device == "hsa":
					env = append(env, serve(t, hsaGPU("gfx90a:sramecc+:xnack-")).Env()...)
				}
				result := programs.Run(runLimit, env, program, failure)
				if result.Err == nil || result.Err.Error() != "exit status 1" || result.Stdout != "before\n" ||
					strings.Count(result.Stderr, "offcc: error: ") != 1 || strings.Contains(result.Stderr, "goroutine") {
					t.Errorf("it ended with %v, and printed\n%s%s", result.Err, result.Stdout, result.Stderr)
				}
				wantText(t, result.Stderr, want...)
			})
		}
	}
}
