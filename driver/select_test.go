package driver

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/host"
)

func TestChooseTargets(t *testing.T) {
	for _, c := range []struct{ flags, objects, want string }{
		{"", "gfx90a,sm_90 sm_90,gfx942", "[sm_90]"},
		{"", "gfx90a gfx90a:xnack+", "[gfx90a:xnack+]"},
		{"-fopenmp-targets=amdgcn", "gfx942,gfx1100,sm_90", "[gfx942 gfx1100]"},
		{"--offload-arch=gfx90a:xnack-", "gfx90a", "[gfx90a:xnack-]"},
		{"--offload-arch=gfx90a", "gfx90a:xnack+", "0.o has no device code for gfx90a, which the link line asks for"},
		{"", "gfx90a sm_90", "1.o has no device code for gfx90a, which other objects of this link were built for"},
	} {
		opts, err := options.Parse("offcc", strings.Fields(c.flags))
		if err != nil {
			t.Fatal(err)
		}
		asked, err := opts.Select(func() []string { return nil })
		if err != nil {
			t.Fatal(err)
		}
		var objects []*host.Object
		for i, archs := range strings.Fields(c.objects) {
			object := &host.Object{Name: fmt.Sprint(i, ".o")}
			for arch := range strings.SplitSeq(archs, ",") {
				target, err := device.ParseArch(arch)
				if err != nil {
					t.Fatal(err)
				}
				object.Images = append(object.Images, module{Target: target}.image())
			}
			objects = append(objects, object)
		}
		targets, err := chooseTargets(asked, objects)
		got := fmt.Sprint(targets)
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), "\n")
		}
		if got != c.want {
			t.Errorf("%q with %s: got %s, want %s", c.flags, c.objects, got, c.want)
		}
	}
}

func TestParseAnswer(t *testing.T) {
	a := parseAnswer([]byte("clang version 1.0\nTarget: x86_64\nclang: warning: odd\n (in-process)\n \"ld\" \"a \\\"b\\\"\nc\" \"\\$\"\n"))
	if len(a.commands) != 1 || !slices.Equal(a.commands[0], []string{"ld", "a \"b\"\nc", "$"}) || string(a.diagnostics) != "clang: warning: odd\n" {
		t.Errorf("the commands are %q, and the diagnostics %q", a.commands, a.diagnostics)
	}
}
