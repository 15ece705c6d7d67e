package offcc

import (
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/offcc/offcc"

// dependencies maps each package of the module to those of the module that it
// needs, directly or not. Paths are relative to the root, which is ".".
func dependencies(t *testing.T) map[string][]string {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	graph := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		var paths []string
		for _, path := range strings.Fields(line) {
			if path == module {
				paths = append(paths, ".")
			} else if relative, ok := strings.CutPrefix(path, module+"/"); ok {
				paths = append(paths, relative)
			}
		}
		graph[paths[0]] = paths[1:]
	}
	return graph
}

func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") })
}

func TestImportDirection(t *testing.T) {
	rules := []struct {
		why               string
		folders           []string
		forbidden, except []string
	}{
		{"what ships in users' programs builds nothing, and never loads LLVM",
			[]string{"runtime"}, []string{"cmd", "driver", "host", "device", "internal/ir/llvm", "internal/build/toolchain", "internal/build/cache"}, []string{"device/amdgpu", "device/nvptx"}},
		{"a vendor's package is facts alone",
			[]string{"device/amdgpu"}, []string{"cmd", "driver", "host", "runtime", "device", "internal"}, []string{"device/amdgpu"}},
		{"a vendor's package is facts alone",
			[]string{"device/nvptx"}, []string{"cmd", "driver", "host", "runtime", "device", "internal"}, []string{"device/nvptx"}},
		{"the driver plans the work of these, not the other way", []string{"device", "host"}, []string{"cmd", "driver", "runtime"}, nil},
		{"the host's side reads ELF itself", []string{"host"}, []string{"device", "internal/ir/llvm"}, nil},
		{"the driver carries the runtime's sources, not its code", []string{"driver"}, []string{"cmd", "runtime"}, nil},
		{"plans are data about any command", []string{"driver/internal/plan"}, []string{"driver", "device", "host"}, nil},
	}
	graph := dependencies(t)
	for _, rule := range rules {
		checked := 0
		for path, needed := range graph {
			// A package whose name ends in "test" only serves tests.
			if !within(path, rule.folders...) || strings.HasSuffix(path, "test") {
				continue
			}
			checked++
			for _, other := range needed {
				if within(other, rule.forbidden...) && !within(other, rule.except...) {
					t.Errorf("%s needs %s, but %s", path, other, rule.why)
				}
			}
		}
		if checked == 0 {
			t.Errorf("there is no package in %v", rule.folders)
		}
	}
}

func TestRuntimeSourcesAreComplete(t *testing.T) {
	const library = "runtime/cmd/liboffcc"
	for _, path := range append(dependencies(t)[library], library) {
		if found, _ := fs.Glob(RuntimeSources(), path+"/*.go"); len(found) == 0 {
			t.Errorf("the runtime needs %s: add it to go:embed in sources.go", path)
		}
	}
}
