package image

import (
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
)

func TestFileNames(t *testing.T) {
	const amd, nvidia, cpu, fatbinary = "amdgcn-amd-amdhsa", "nvptx64-nvidia-cuda", "x86_64-pc-linux-gnu", 4
	for want, stored := range map[string]offload.Image{
		"gfx90a:xnack+.hsaco": {Kind: offload.Object, Triple: amd, Arch: "gfx90a:xnack+"},
		"amdgcn.bc":           {Kind: offload.Bitcode, Triple: amd},
		"sm_90.ptx":           {Kind: offload.PTX, Triple: nvidia, Arch: "sm_90"},
		"sm_90.cubin":         {Kind: offload.Cubin, Triple: nvidia, Arch: "sm_90"},
		"sm_80.cubin":         {Kind: offload.Object, Triple: nvidia, Arch: "sm_80"},
		"x86_64.so":           {Kind: offload.Object, Triple: cpu, Manifest: &offload.Manifest{}},
		"x86_64.o":            {Kind: offload.Object, Triple: cpu, Arch: "generic"},
		"sm_90.bin":           {Kind: fatbinary, Triple: nvidia, Arch: "sm_90"},
		"spirv64.bin":         {Kind: offload.Object, Triple: "spirv64-intel", Manifest: &offload.Manifest{}},
	} {
		if got := Arch(&stored) + "." + FormatOf(&stored).Name(); got != want {
			t.Errorf("%+v is called %s, want %s", stored, got, want)
		}
	}
}
