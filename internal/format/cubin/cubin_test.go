package cubin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

const source = `.version 7.8
.target sm_80
.address_size 64
.visible .entry kernel(.param .u64 p) {
	.reg .b64 %a<3>; .reg .b32 %v;
	.shared .align 4 .b8 tile[400];
	.local .align 4 .b8 stack[72];
	ld.param.u64 %a0, [p];
	ld.global.u64 %a1, [%a0];
	mov.u64 %a2, stack;
	st.local.u64 [stack], %a1;
	add.u64 %a2, %a2, %a1;
	ld.local.u32 %v, [%a2];
	st.volatile.shared.u32 [tile], %v;
	ret;
}`

func assemble(t testing.TB) (cubin []byte, report string) {
	path := filepath.Join(t.TempDir(), "k.cubin")
	report = testtool.Run(t, source, testtool.Ptxas(t), "-v", "--gpu-name", "sm_80", "-o", path, "-")
	cubin, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return cubin, report
}

func TestAgreesWithPtxas(t *testing.T) {
	cubin, report := assemble(t)
	kernels, err := Kernels(cubin)
	if err != nil {
		t.Fatal(err)
	}
	k := kernels["kernel"]
	for _, want := range []string{fmt.Sprintf("Used %d registers", k.Registers), fmt.Sprintf(" %d bytes stack frame", k.StackBytes), fmt.Sprintf(" %d bytes smem", k.SharedBytes)} {
		if !strings.Contains(report, want) {
			t.Errorf("ptxas does not say %q:\n%s", want, report)
		}
	}
}

func FuzzKernels(f *testing.F) {
	cubin, _ := assemble(f)
	f.Add(cubin)
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		if kernels, err := Kernels(data); (err == nil) == (kernels == nil) {
			t.Fatalf("got %v and %v", kernels, err)
		}
	})
}
