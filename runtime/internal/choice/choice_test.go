package choice

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
)

func library(archs ...string) (images Library) {
	for _, arch := range archs {
		triple := map[byte]string{'s': "nvptx64-nvidia-cuda", 'g': "amdgcn-amd-amdhsa", 'x': "x86_64-pc-linux-gnu"}[arch[0]]
		images = append(images, &offload.Image{Triple: triple, Arch: arch, Manifest: new(offload.Manifest)})
	}
	return images
}

// machine has two different NVIDIA GPUs and no AMD driver. It notes what is opened.
func machine(t *testing.T, env map[string]string) (s *Settings, opened *[]string) {
	t.Helper()
	s, err := ParseSettings("", func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	opened = new([]string)
	archs := map[string][]string{"cuda": {"sm_80", "sm_90"}, "cpu": {"x86_64"}, "emu:amdgcn": {"gfx90a"}, "emu:nvptx": {"sm_75"}}
	for i := range s.Backends {
		k := &s.Backends[i]
		k.Open = func(options backend.Options) (devices []backend.Device, err error) {
			*opened = append(*opened, k.Name)
			for _, arch := range archs[k.Name] {
				devices = append(devices, &backendtest.Device{Description: backend.Info{
					Backend: k.Name, Name: "Fake", Arch: arch, Emulated: k.Emulated, UnifiedMemory: options.UnifiedMemory && !k.GPU}})
			}
			if devices == nil {
				err = errors.New("no driver")
			}
			return devices, err
		}
	}
	return s, opened
}

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		env       map[string]string
		libraries []Library
		unified   bool
		want      string
	}{
		{nil, []Library{library("x86_64", "sm_80", "sm_90")}, false, "cuda/sm_80 cuda/sm_90"},
		{nil, []Library{library("sm_80", "sm_90"), library("sm_90")}, false, "cuda/sm_90"},
		{nil, []Library{library("sm_75", "gfx90a", "x86_64")}, false, "cpu/x86_64"},
		{nil, []Library{library("sm_90", "x86_64")}, true, "cpu/x86_64"},
		{nil, []Library{library("sm_75", "gfx90a")}, false, ""},
		{nil, []Library{{{Triple: "spirv64-intel", Arch: "x86_64", Manifest: new(offload.Manifest)}}}, false, ""},
		{map[string]string{"OFFCC_DEVICE": "cuda"}, []Library{library("x86_64")}, false, ""},
		{map[string]string{"OFFCC_DEVICE": "emu", "OFFCC_EMU_DEVICES": "2"}, []Library{library("sm_75", "sm_90")}, false, "emu:nvptx/sm_75 emu:nvptx/sm_75"},
		{map[string]string{"OFFCC_DEVICE": "emu", "OFFCC_EMU_ARCH": "sm_75"}, []Library{library("gfx90a", "sm_75")}, false, "emu:nvptx/sm_75"},
		{map[string]string{"OFFCC_DEVICE": "emu", "OFFCC_EMU_ARCH": "sm_80"}, []Library{library("sm_75")}, false, ""},
	} {
		s, _ := machine(t, c.env)
		devices, err := s.Choose(c.libraries, backend.Options{UnifiedMemory: c.unified})
		var got []string
		for _, d := range devices {
			got = append(got, d.Info().Backend+"/"+d.Info().Arch)
		}
		if strings.Join(got, " ") != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%v: got %v, %v; want %q", c.env, got, err, c.want)
		}
	}
}

func TestOnlyNeededDriversAreOpened(t *testing.T) {
	s, opened := machine(t, nil)
	if _, err := s.Choose([]Library{library("x86_64")}, backend.Options{}); err != nil || !slices.Equal(*opened, []string{"cpu"}) {
		t.Errorf("opened %v: %v", *opened, err)
	}
}

func TestReport(t *testing.T) {
	s, _ := machine(t, nil)
	_, err := s.Choose([]Library{library("sm_75")}, backend.Options{})
	const want = `no usable device
note: the program's images: sm_75
note: cuda (Fake, sm_80): image sm_75: it is not for sm_80
note: cuda (Fake, sm_80): to use it, build with --offload-arch=sm_80
note: cuda (Fake, sm_90): image sm_75: it is not for sm_90
note: cuda (Fake, sm_90): to use it, build with --offload-arch=sm_90
note: hsa: no device: no driver
note: cpu: image sm_75: it is not for x86_64
note: cpu: to use it, build with -fopenmp-targets=x86_64
note: to run on an emulator, set OFFCC_DEVICE=emu:nvptx`
	if err == nil || err.Error() != want {
		t.Errorf("got:\n%v", err)
	}
	_, err = s.Choose([]Library{library("sm_90")}, backend.Options{UnifiedMemory: true})
	if u, ok := errors.AsType[*Unavailable](err); !ok || !strings.Contains(u.Brief(), "requires unified_shared_memory") || strings.Contains(u.Brief(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestImagesAreRanked(t *testing.T) {
	s, _ := machine(t, nil)
	images := library("sm_90", "sm_90", "sm_90", "sm_80")
	images[1].Kind, images[2].Manifest = offload.Cubin, nil
	got, _ := s.Images(&backendtest.Device{Description: backend.Info{Arch: "sm_90"}}, images)
	if !slices.Equal(got, []*offload.Image{images[1], images[0]}) {
		t.Errorf("got %v", got)
	}
}

func TestBadSettings(t *testing.T) {
	for name, value := range map[string]string{"OFFCC_DEVICE": "gpu", "OFFCC_EMU_DEVICES": "0"} {
		_, err := ParseSettings("", func(n string) string { return map[string]string{name: value}[n] })
		if err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s=%s: %v", name, value, err)
		}
	}
}
