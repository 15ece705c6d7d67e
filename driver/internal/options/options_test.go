package options

import (
	"fmt"
	"strings"
	"testing"

	"github.com/offcc/offcc/device"
)

func parse(t *testing.T, line string) *Options {
	t.Helper()
	o, err := Parse("offcc", strings.Fields(line))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return o
}

func TestSelect(t *testing.T) {
	for _, test := range []struct{ line, gpus, want string }{
		{"-fopenmp", "", "[]"},
		{"-fopenmp-targets=amdgcn,nvptx,x86_64", "", "[gfx90a sm_75 x86_64]"},
		{"-fopenmp-targets=amdgcn-amd-amdhsa,nvptx64-nvidia-cuda", "sm_89", "[gfx90a sm_89]"},
		{"--offload-arch=native", "gfx942 gfx942 sm_90", "[gfx942 sm_90]"},
		{"-fopenmp-targets=nvptx64 --offload-arch=native", "gfx942 sm_90", "[sm_90]"},
		{"--offload-arch=gfx90a:xnack+:sramecc-,sm_90 --offload-arch=sm_90", "", "[gfx90a:sramecc-:xnack+ sm_90]"},
		{"--offload-arch=gfx90a,sm_90 --no-offload-arch=gfx90a", "", "[sm_90]"},
		{"-fopenmp-targets=amdgcn -Xopenmp-target -march=gfx1100", "gfx942", "[gfx1100]"},
		{"-fopenmp-targets=amdgcn,nvptx64 -Xopenmp-target=nvptx64 -march=sm_80", "", "[sm_80 gfx90a]"},
		{"-fopenmp-targets=x86_64 -Xopenmp-target -march=znver3", "", "[x86_64]"},
		{"--offload-arch=gfx90a -fno-openmp", "", "[]"},
		{"--offload-arch=gfx90z", "", `the closest supported name is "gfx90a"`},
		{"--offload-arch=SM_90", "", `the closest supported name is "sm_90"`},
		{"--offload-arch=gfx1100:xnack+", "", "in --offload-arch: "},
		{"--offload-arch=native", "", "has no GPU"},
	} {
		selection, err := parse(t, test.line).Select(func() []string { return strings.Fields(test.gpus) })
		if got := fmt.Sprint(selection.Targets); err == nil && got != test.want || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %s, %v; want %s", test.line, got, err, test.want)
		}
	}
}

func TestRouting(t *testing.T) {
	o := parse(t, "-O2 -I inc -DX -march=native -munsafe-fp-atomics -fsanitize=address -Xarch_host -DH -Xarch_device -DD -Xarch_sm_90 -DS "+
		"-Xclang -o -MD -MF k.d -c k.c -o k.o -lm -Wl,-z,now -undef")
	for name, test := range map[string]struct {
		got  []string
		want string
	}{
		"host front end": {o.For(HostFrontEnd), "-O2 -I inc -DX -march=native -fsanitize=address -DH -Xclang -o -undef"},
		"host back end":  {o.For(HostBackEnd), "-O2 -march=native -fsanitize=address -DH -Xclang -o -undef"},
		"host link":      {o.For(HostLink), "-O2 -march=native -fsanitize=address -DH -lm -Wl,-z,now -undef"},
		"gfx90a":         {o.ForDevice(device.Target{Vendor: "amdgcn", Arch: "gfx90a"}), "-O2 -I inc -DX -munsafe-fp-atomics -DD -Xclang -o -undef"},
		"sm_90":          {o.ForDevice(device.Target{Vendor: "nvptx64", Arch: "sm_90"}), "-O2 -I inc -DX -munsafe-fp-atomics -DD -DS -Xclang -o -undef"},
		"cpu":            {o.ForDevice(device.Host), "-O2 -I inc -DX -march=native -DD -Xclang -o -undef"},
	} {
		if got := strings.Join(test.got, " "); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
	if len(o.Inputs) != 1 || o.Output != "k.o" || o.Phase != Compile || o.Deps.File != "k.d" {
		t.Errorf("got %+v", o)
	}
}

func TestMode(t *testing.T) {
	for line, want := range map[string]Mode{
		"offcc k.c": Clang, "/bin/offcc++ k.c": ClangXX, "offcc-flang k.c": Flang, "offcc --driver-mode=flang k.c": Flang,
		"offcc /usr/bin/clang++-22 k.c": ClangXX, "offcc++ cc k.c": Clang, "offcc flang-new-22 k.c": Flang, "offcc f95 k.c": Flang,
	} {
		words := strings.Fields(line)
		if o, err := Parse(words[0], words[1:]); err != nil || o.Mode != want || len(o.Inputs) != 1 {
			t.Errorf("%s: got %+v, %v; want %s", line, o, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-fopenmp-targets=amdgcn -Xopenmp-target=amdgcn -march=gfx90a -Xarch_ x -x c - -Xclang -include-pch -o")
	f.Fuzz(func(t *testing.T, line string) {
		// Response files have a fuzzer of their own, which reads no file.
		o, err := Parse("offcc", strings.Split(strings.ReplaceAll(line, "@", ""), " "))
		if err != nil {
			return
		}
		selection, err := o.Select(func() []string { return nil })
		if err == nil && o.Offloads() != (len(selection.Targets) > 0) && !strings.Contains(line, "all-major") {
			t.Fatalf("it offloads to %v", selection.Targets)
		}
	})
}
