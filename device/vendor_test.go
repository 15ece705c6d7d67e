package device

import (
	"errors"
	"testing"
)

func TestUnknownVendorNeverFallsThrough(t *testing.T) {
	unknown := Target{Vendor: "spirv64", Arch: "gfx90a"}
	_, frontEnd := unknown.FrontEnd()
	_, math := unknown.FindVendorMath(Toolkits{})
	_, finish := unknown.Finish(FinishOptions{})
	_, names := unknown.PassNames()
	for i, err := range []error{frontEnd, math, finish, names, BuildLibraries(unknown.Vendor, nil, "", nil), (&Link{Target: unknown}).do(PassOptions{})} {
		if err == nil || err.Error() != `unknown device vendor "spirv64"` {
			t.Errorf("call %d gives %v", i, err)
		}
	}
	if _, known := VendorOf("spirv64-unknown-unknown"); known || unknown.Triple() != "" || unknown.Serves(unknown) || unknown.RunsOn("gfx90a") {
		t.Error("an unknown vendor is taken for a known one")
	}
}

func parse(t *testing.T, arch string) Target {
	t.Helper()
	target, err := ParseArch(arch)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestParseArch(t *testing.T) {
	if got, want := parse(t, "gfx90a:xnack+:sramecc-"), (Target{"amdgcn", "gfx90a:sramecc-:xnack+"}); got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
	for name, unknown := range map[string]bool{"gfx90z": true, "": true, "x86_64": true, "gfx1100:xnack+": false} {
		if _, err := ParseArch(name); err == nil || errors.Is(err, ErrUnknownArch) != unknown {
			t.Errorf("%q gives %v", name, err)
		}
	}
	if _, ok := TargetOf("nvptx64-nvidia-cuda", "gfx90a"); ok {
		t.Error("one vendor's triple goes with another's processor")
	}
}

func TestCompatibility(t *testing.T) {
	for _, c := range []struct {
		built, other   string
		serves, runsOn bool
	}{
		{"gfx90a", "gfx90a:xnack+", true, true},
		{"gfx90a:xnack-", "gfx90a:xnack+", false, false},
		{"gfx11-generic", "gfx1100", false, true},
		{"sm_75", "sm_75", true, true},
		{"sm_75", "sm_90", false, true},
		{"sm_90a", "sm_100", false, false},
		{"sm_75", "gfx90a", false, false},
		{"gfx90a", "sm_75", false, false},
	} {
		built := parse(t, c.built)
		if serves, runsOn := built.Serves(parse(t, c.other)), built.RunsOn(c.other); serves != c.serves || runsOn != c.runsOn {
			t.Errorf("%s with %s: serves is %v, and runs on it %v", c.built, c.other, serves, runsOn)
		}
	}
}
