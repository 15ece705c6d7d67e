package cpu

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
)

func TestStreams(t *testing.T) {
	const source = `struct args { unsigned *p, n; };
		void scale_add(struct args *a) { *a->p = 3 * *a->p + a->n; }`
	path := filepath.Join(t.TempDir(), "image.so")
	testtool.Run(t, source, "cc", "-Wall", "-Werror", "-shared", "-fPIC", "-xc", "-", "-o", path)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	image := &offload.Image{Kind: offload.Object, Triple: "x86_64-pc-linux-gnu", Data: data,
		Manifest: &offload.Manifest{Kernels: []offload.Kernel{{Symbol: "scale_add", Mode: offload.Serial}}}}
	backendtest.TestStreams(t, func(t *testing.T) backendtest.Subject {
		d := new(device)
		var kernel backend.Kernel
		module, err := d.Load(image)
		if err == nil {
			kernel, err = module.Kernel("scale_add")
		}
		if err != nil {
			t.Fatal(err)
		}
		return backendtest.Subject{Device: d, ScaleAdd: kernel}
	})
}
