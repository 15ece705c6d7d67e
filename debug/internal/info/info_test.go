package info

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func TestTitle(t *testing.T) {
	for name, want := range map[string]string{
		"__omp_offloading_fe00_51_main_l8":                              "main.target",
		"__omp_offloading_fe00_51_main_l8_debug___omp_outlined_debug__": "main.region",
		"__omp_offloading_fe00_51_run_l2_loop_l31.omp_outlined":         "run_l2_loop.region",
		"__omp_offloading_fe00_51__ZN1a4stepEi_l7_debug__":              "a::step.target",
		"__omp_offloading_fe00_51__QQmain_l15..omp_par.2":               "main.region",
		"__omp_offloading_odd":                                          "__omp_offloading_odd",
		"plain_l3":                                                      "plain_l3",
	} {
		if got := Title(name); got != want {
			t.Errorf("%s is called %s, want %s", name, got, want)
		}
	}
}

// compile gives LLVM's own PTX and code object for a small kernel.
func compile(t testing.TB) (ptx, object []byte) {
	const source = `struct node { struct node *next; int bits : 3, more : 6; short rows[2][3]; } list;
		[[clang::device_kernel]] void k(int *p) { struct node n = list; *p = n.more; }`
	clang, dir := testtool.LLVM(t, "clang"), t.TempDir()
	ptx = []byte(testtool.Run(t, source, clang, "--target=nvptx64-nvidia-cuda", "-march=sm_75", "--cuda-feature=+ptx78", "-std=c23", "-g", "-S", "-xc", "-", "-o", "-"))
	path := filepath.Join(dir, "k.hsaco")
	testtool.Run(t, source, clang, "--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib", "-std=c23", "-g", "-xc", "-", "-o", path)
	object, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return ptx, object
}

// DWARF 2 and 5 place bit fields and members differently, and must read alike.
func TestTypes(t *testing.T) {
	ptx, object := compile(t)
	for _, data := range [][]byte{ptx, object} {
		m, err := Read(data)
		if err != nil {
			t.Fatal(err)
		}
		node := m.Globals[0].Type
		next, more, rows := node.Members[0], node.Members[2], node.Members[3]
		size, _ := rows.Type.Size()
		if next.Type.Elem != node || more.BitOffset != 67 || more.Bits != 6 || rows.BitOffset != 80 || size != 12 || rows.Type.String() != "short [2][3]" {
			t.Errorf("%s: the members are %+v", m.Vendor.Name, node.Members)
		}
	}
}

func FuzzRead(f *testing.F) {
	ptx, object := compile(f)
	f.Add(ptx)
	f.Add(object)
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Read(data)
		if err != nil {
			return
		}
		variables := m.Globals
		for _, function := range m.Functions {
			m.BodyStart(function)
			function.Walk(func(s *Scope) { variables = append(variables, s.Variables...) })
		}
		for _, v := range variables {
			if v.Type.String() == "" {
				t.Errorf("the type of %q has no name", v.Name)
			}
			for _, r := range v.Locations {
				_, _ = m.Places(v, r.Expression)
			}
		}
	})
}
