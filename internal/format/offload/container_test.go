package offload

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func sampleImages() []*Image {
	manifest := &Manifest{Version: ManifestVersion, Kernels: []Kernel{{Name: "k", Symbol: "k", Mode: SPMD}}}
	return []*Image{
		{Kind: Bitcode, Triple: "amdgcn-amd-amdhsa", Arch: "gfx90a:xnack+", Data: []byte("BC\xc0\xde.")},
		{Kind: PTX, Triple: "nvptx64-nvidia-cuda", Arch: "sm_90", Manifest: manifest, Data: []byte(".version 7.8\n")},
	}
}

func encodeAll(t testing.TB, images []*Image, padding int) []byte {
	var section []byte
	for _, image := range images {
		container, err := Encode(image)
		if err != nil {
			t.Fatal(err)
		}
		section = append(append(section, container...), make([]byte, padding)...)
	}
	return section
}

func TestRoundTripWithPadding(t *testing.T) {
	got, err := Decode(encodeAll(t, sampleImages(), 8))
	if err != nil || !reflect.DeepEqual(got, sampleImages()) {
		t.Fatalf("Decode = %v, %v", got, err)
	}
}

func TestLLVMReadsOurs(t *testing.T) {
	file := filepath.Join(t.TempDir(), "images")
	if err := os.WriteFile(file, encodeAll(t, sampleImages()[1:], 0), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(testtool.LLVM(t, "llvm-objdump"), "--offloading", file).CombinedOutput()
	want := "kind ptx arch sm_90 triple nvptx64-nvidia-cuda producer openmp"
	if err != nil || !strings.Contains(strings.Join(strings.Fields(string(out)), " "), want) {
		t.Fatalf("llvm-objdump: %v\n%s", err, out)
	}
}

func TestWeReadLLVMs(t *testing.T) {
	dir := t.TempDir()
	want := sampleImages()[0]
	if err := os.WriteFile(filepath.Join(dir, "x.bc"), want.Data, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(testtool.LLVM(t, "llvm-offload-binary"), "-o", "packed",
		"--image=file=x.bc,triple=nvptx64-nvidia-cuda,arch=sm_80,kind=cuda",
		"--image=file=x.bc,triple=amdgcn-amd-amdhsa,arch=gfx90a:xnack+,kind=openmp")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	packed, err := os.ReadFile(filepath.Join(dir, "packed"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode(packed)
	if err != nil || !reflect.DeepEqual(got, []*Image{want}) {
		t.Fatalf("Decode = %v, %v; want the OpenMP image alone", got, err)
	}
}

func TestTruncationIsRefused(t *testing.T) {
	whole := encodeAll(t, sampleImages()[1:], 0)
	for n := 1; n < len(whole); n++ {
		if _, err := Decode(whole[:n]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("first %d bytes: error is %v", n, err)
		}
	}
}

// fullManifest has every field, so that the fuzzer can reach them.
const fullManifest = `{"version":1,"kernels":[{"name":"k","symbol":"k","mode":"plain","params":[{"offset":0,"size":8,"pointer":true}],` +
	`"max_threads":256,"reduction_bytes":8,"reads_launch_env":true,"dynamic_stack":true,"prints":true}],` +
	`"globals":[{"name":"g","symbol":"g","size":4}],"init":"i","fini":"f","environment":"e","heap":true,` +
	`"coverage":{"state":"s","counters":2,"trace":"t","files":["a.c"],"lines":{"side":"device"},` +
	`"functions":[{"name":"k","probes":4,"blocks":[{"counter":0,"source":{"line":3},"successors":[0],"callees":[-1]}]}],` +
	`"sites":[{"kind":"switch","bytes":4,"cases":[1,2],"graded":true}]}}`

func TestDamageIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"version":1,"kernels":[`, `"version":2,"kernels":7,"more":[`, "has version 2"},
		{`"version":1,`, ``, "no version"},
		{`"plain"`, `"other"`, `unknown mode "other"`},
		{`"size":8`, `"size":1048577`, "limit of 1048576 bytes"},
		{`}}`, `}`, "damaged image manifest"},
		{`{"side":"device"}`, strings.Repeat("[", 10000) + strings.Repeat("]", 10000), "exceeded max depth"},
	} {
		if _, err := DecodeManifest([]byte(strings.Replace(fullManifest, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40s: got %v, want %q", c.new, err, c.want)
		}
	}
	if _, err := DecodeManifest(make([]byte, maxManifestBytes+1)); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("a huge manifest gives %v", err)
	}
	const table = headerSize + entrySize
	for want, damage := range map[string]func(container []byte){
		"the limit is 256": func(c []byte) { c[headerSize+17] = 1 },
		`"triple" twice`:   func(c []byte) { copy(c[table+pairSize:], c[table:table+pairSize]) },
		"has version 9":    func(c []byte) { c[len(Magic)] = 9 },
	} {
		container := encodeAll(t, sampleImages()[1:], 0)
		damage(container)
		if _, err := Decode(container); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(fullManifest))
	f.Add(encodeAll(f, sampleImages(), 0))
	f.Add(encodeAll(f, []*Image{{Kind: Bitcode, Origin: &Origin{OptLevel: 2, Fortran: true}}}, 8))
	f.Add([]byte(Magic))
	testtool.FuzzParser(f, func(t *testing.T, section []byte) {
		images, err := Decode(section)
		// A container's offsets would break at each change to the length of its manifest.
		if manifest, refusal := DecodeManifest(section); refusal == nil {
			images, err = []*Image{{Manifest: manifest}}, nil
		}
		if err != nil {
			return
		}
		again, err := Decode(encodeAll(t, images, 0))
		if err != nil || len(again) != len(images) {
			t.Fatalf("%d images became %d: %v", len(images), len(again), err)
		}
		for i := range images {
			if !bytes.Equal(images[i].Data, again[i].Data) || images[i].Arch != again[i].Arch {
				t.Fatalf("image %d changed", i)
			}
		}
	})
}
