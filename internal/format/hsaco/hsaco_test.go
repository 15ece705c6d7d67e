package hsaco

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/offcc/offcc/internal/format/elffile"
	"github.com/offcc/offcc/internal/testing/testtool"
)

const source = `
int table[4] = {1, 2, 3, 4};
int *cursor = &table[2];
__attribute__((noinline)) static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
__attribute__((amdgpu_kernel)) void work(int *out, char c, long n) {
  static __attribute__((address_space(3), loader_uninitialized)) volatile int tile[25];
  tile[c] = *(int *)__builtin_amdgcn_implicitarg_ptr();
  out[n] = tile[n] + *cursor + fib(c) + __builtin_amdgcn_workgroup_size_y();
}`

func build(t testing.TB, flags ...string) (path string, data []byte) {
	path = filepath.Join(t.TempDir(), "work.hsaco")
	testtool.Run(t, source, testtool.LLVM(t, "clang"), append(flags, "--target=amdgcn-amd-amdhsa", "-nogpulib",
		"-O1", "-fPIC", "-fvisibility=protected", "-xc", "-", "-o", path)...)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, data
}

func mustParse(t *testing.T, data []byte) *Object {
	t.Helper()
	o, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestMetadataMatchesReadelf(t *testing.T) {
	for target, version := range map[string]int{"gfx90a:xnack+": 5, "gfx1100": 6, "gfx942": 4} {
		path, data := build(t, "-mcpu="+target, fmt.Sprint("-mcode-object-version=", version))
		o := mustParse(t, data)
		if o.Target.String() != target || o.Version != version {
			t.Errorf("got %v version %d, want %s version %d", o.Target, o.Version, target, version)
		}
		k := o.Kernel("work")
		notes := testtool.Run(t, "", testtool.LLVM(t, "llvm-readelf"), "--notes", path)
		for key, got := range map[string]uint32{
			"sgpr_count": k.SGPRs, "vgpr_count": k.VGPRs, "wavefront_size": k.WavefrontSize,
			"group_segment_fixed_size": k.GroupBytes, "private_segment_fixed_size": k.PrivateBytes,
			"kernarg_segment_size": k.KernargBytes, "max_flat_workgroup_size": k.MaxWorkgroupSize,
		} {
			if !regexp.MustCompile(fmt.Sprintf(`\.%s: +%d\n`, key, got)).MatchString(notes) {
				t.Errorf("%s: %s is %d, unlike\n%s", target, key, got, notes)
			}
		}
		if f, _ := o.FunctionAt(k.Entry + 4); f.Name != "work" || f.Addr != k.Entry || k.GroupBytes != 100 {
			t.Errorf("%s: the entry is in %+v, with %d bytes of LDS", target, f, k.GroupBytes)
		}
	}
}

func TestLoadAndDispatch(t *testing.T) {
	_, data := build(t, "-mcpu=gfx90a")
	o := mustParse(t, data)
	const base = 0x7f12_0000_0000
	memory := make([]byte, o.MemoryBytes)
	if err := o.Load(memory, base); err != nil {
		t.Fatal(err)
	}
	cursor, _ := o.Symbol("cursor")
	if got := le.Uint32(memory[le.Uint64(memory[cursor.Addr:])-base:]); got != 3 {
		t.Errorf("*cursor is %d after relocation, want 3", got)
	}

	k := o.Kernel("work")
	d := &Dispatch{Grid: [3]uint32{7, 5, 1}, Block: [3]uint32{64, 2, 1}, SharedBytes: 28, StackBytes: 1000,
		Args: bytes.Repeat([]byte{9}, 24)}
	segment := bytes.Repeat([]byte{0xff}, int(k.KernargBytes))
	if err := k.FillKernarg(segment, d); err != nil {
		t.Fatal(err)
	}
	// Version 5 fixes the layout: counts, sizes and remainders, and the dimensions at 64.
	want := append(d.Args[:24:24], 7, 0, 0, 0, 5, 0, 0, 0, 1, 0, 0, 0, 64, 0, 2, 0, 1, 0, 0, 0, 0, 0, 0, 0)
	if !bytes.HasPrefix(segment, want) || segment[24+64] != 2 {
		t.Errorf("the kernarg segment is %v", segment)
	}
	p, err := k.Packet(d, 0x1000, 0x2000)
	if err != nil || p.GridSize != [3]uint32{448, 10, 1} || p.Setup != 2 || p.GroupSegmentSize != 128 ||
		p.PrivateSegmentSize != k.PrivateBytes+1000 || unsafe.Sizeof(p) != PacketBytes {
		t.Errorf("the packet is %+v, %v", p, err)
	}

	d.Args, d.Grid[0] = d.Args[:16], 1<<26
	if err := k.FillKernarg(segment, d); err == nil || !strings.Contains(err.Error(), "takes 24 bytes") {
		t.Errorf("short arguments: %v", err)
	}
	if _, err := k.Packet(d, 0, 0); err == nil {
		t.Error("a grid of 2^32 threads was accepted")
	}
}

func TestRefusesDamage(t *testing.T) {
	_, data := build(t, "-mcpu=gfx90a")
	_, unlinked := build(t, "-mcpu=gfx90a", "-c")
	for want, damaged := range map[string][]byte{
		"damaged ELF":      data[:len(data)/2],
		"ld.lld -shared":   unlinked,
		"damaged metadata": bytes.Replace(data, []byte("\xab.vgpr_count"), []byte("\xdf.vgpr_count"), 1),
		"is missing":       bytes.Replace(data, []byte("work.kd"), []byte("walk.kd"), 1),
	} {
		if _, err := Parse(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	_, whole := build(t, "-mcpu=gfx90a")
	for size := range len(whole) {
		if _, err := Parse(whole[:size]); !errors.Is(err, elffile.ErrDamaged) {
			t.Fatalf("the first %d bytes give %v", size, err)
		}
	}
	file, _ := elffile.Parse(whole)
	code := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Flags&elf.PF_X != 0 })
	const programHeaderBytes, memorySizeField = 56, 40
	codeSize := elffile.HeaderSize + code*programHeaderBytes + memorySizeField
	descriptor := int(mustParse(t, whole).Kernel("work").DescriptorAddr)
	for _, c := range []struct {
		offset int
		value  uint64
	}{{codeSize, MaxMemoryBytes + 1}, {codeSize, MaxTextBytes + 1}, {descriptor, MaxGroupBytes + 1}, {descriptor, (MaxPrivateBytes + 1) << 32}} {
		data := slices.Clone(whole)
		le.PutUint64(data[c.offset:], c.value)
		if _, err := Parse(data); err == nil || !strings.Contains(err.Error(), "the limit") {
			t.Errorf("%#x at offset %d gives %v", c.value, c.offset, err)
		}
	}
	nested := "\x81\xa1x" + strings.Repeat("\x91", 1000)
	if err := new(Object).readMetadata([]byte(nested)); err == nil || !strings.Contains(err.Error(), "deeper than 32") {
		t.Errorf("nested metadata gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	_, data := build(f, "-mcpu=gfx90a")
	f.Add(data)
	f.Add(data[bytes.Index(data, []byte("AMDGPU\x00"))+8:][:2048])
	segment := make([]byte, MaxKernargBytes)
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		// An object's offsets would break at each change to the length of its metadata.
		_ = new(Object).readMetadata(data)
		o, err := Parse(data)
		if err != nil || o.MemoryBytes > 1<<20 {
			return
		}
		// What parses must be usable without a panic; errors are fine.
		_ = o.Load(make([]byte, o.MemoryBytes), 0)
		for _, k := range o.Kernels {
			_ = k.FillKernarg(segment[:k.KernargBytes], &Dispatch{Args: make([]byte, 24)})
		}
	})
}
