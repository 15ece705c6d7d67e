package host

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/testing/testtool"
)

var sample = &offload.Image{Kind: offload.Bitcode, Triple: "amdgcn-amd-amdhsa", Arch: "gfx90a", Data: []byte("device code")}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, path string, data []byte) {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// embedded assembles source, and gives the path of its object with sample embedded.
func embedded(t testing.TB, source string) string {
	path := filepath.Join(t.TempDir(), "k.o")
	testtool.Run(t, source, testtool.LLVM(t, "llvm-mc"), "-filetype=obj", "-o", path)
	write(t, path, must(Embed(must(os.ReadFile(path)), must(offload.Encode(sample)))))
	return path
}

const withEntry = `
.section .rodata
name: .asciz "counter"
.section llvm_offload_entries, "aw"
.quad 0; .short 1, 1; .long 0; .quad 0, name, 4, 0, 0
`

func TestEmbed(t *testing.T) {
	// ELF counts sections another way from 65,280 on, and Embed's is the one that gets there.
	for _, sections := range []int{0, 65274, 65300} {
		var source strings.Builder
		for i := range sections {
			fmt.Fprintf(&source, ".section s%d\n", i)
		}
		path := embedded(t, source.String()+withEntry)
		if listed := testtool.Run(t, "", testtool.LLVM(t, "llvm-objdump"), "--offloading", path); !strings.Contains(listed, "gfx90a") {
			t.Errorf("with %d sections, llvm-objdump lists:\n%s", sections, listed)
		}
		file := must(Read(path))[0]
		if len(file.Images) != 1 || !bytes.Equal(file.Images[0].Data, sample.Data) || fmt.Sprint(file.Entries) != "[{counter 4 0}]" {
			t.Errorf("with %d sections, Read gives %+v", sections, file)
		}
	}
}

// A C program in place of the runtime shows what the registration object passes, and when.
const fakeRuntime = `
#include <stdio.h>
struct image { char *start, *end, *entries, *entries_end; };
struct description { int count; struct image *images; char *entries, *entries_end; };
__attribute__((section("omp_offloading_entries"), used)) char legacy[32];
void __offcc_register_legacy_entries(struct description *d, char *begin, char *end) { printf("legacy %d %.0f, ", begin == legacy, 1.0 * (end - begin)); }
void __tgt_register_lib(struct description *d) {
  printf("%d images, %td entry bytes, ", d->count, d->entries_end - d->entries);
  for (struct image *i = d->images; i < d->images + d->count; i++) printf("%hhx %td %d, ", i->start[3], i->end - i->start, i->entries_end == d->entries_end);
}
void __tgt_unregister_lib(struct description *d) { printf("unregister %d", d->count); }
__attribute__((constructor)) void before(void) { printf("constructor, "); }
__attribute__((destructor)) void after(void) { printf("destructor, "); }
int main(void) {}
`

func TestRegistration(t *testing.T) {
	dir := t.TempDir()
	object, program := filepath.Join(dir, "r.o"), filepath.Join(dir, "program")
	write(t, object, must(Registration([]*offload.Image{sample, sample}, true)))
	size := len(must(offload.Encode(sample)))
	want := fmt.Sprintf("legacy 1 32, 2 images, 0 entry bytes, ad %d 1, ad %[1]d 1, constructor, destructor, unregister 2", size)
	for _, linker := range []string{"bfd", "gold", "lld"} {
		testtool.Run(t, fakeRuntime, testtool.LLVM(t, "clang"), "-Wall", "-Werror", "-fuse-ld="+linker, object, "-x", "c", "-", "-o", program)
		if got := testtool.Run(t, "", program); got != want {
			t.Errorf("%s:\n got %s\nwant %s", linker, got, want)
		}
	}
}

func TestScan(t *testing.T) {
	object := embedded(t, "")
	t.Chdir(filepath.Dir(object))
	testtool.Run(t, "", testtool.LLVM(t, "llvm-ar"), "rc", "libk.a", "k.o")
	write(t, "objects.ld", []byte("/* k.o */ INPUT(k.o)"))
	write(t, "archives.ld", []byte("GROUP ( AS_NEEDED ( -lk ) )"))
	for line, want := range map[string]string{
		"-o k.o --version-script k.o -labsent": "0 objects, 0 members",
		"k.o objects.ld":                       "2 objects, 0 members",
		"-lk -L . ./libk.a":                    "0 objects, 1 members",
		"-L. -lk --push-state --whole-archive libk.a --pop-state": "1 objects, 0 members",
		"-L. archives.ld":           "the linker script archives.ld",
		"--start-lib k.o --end-lib": "--start-lib is not supported",
	} {
		inputs, err := Search{}.Scan(strings.Fields(line))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%d objects, %d members", len(inputs.Objects), len(inputs.Members()))
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(must(os.ReadFile(embedded(f, withEntry))))
	f.Add(must(Registration([]*offload.Image{sample}, false)))
	library := filepath.Join(f.TempDir(), "k.so")
	testtool.Run(f, "", testtool.LLVM(f, "ld.lld"), "-shared", "-z", "norelro", embedded(f, withEntry), "-o", library)
	f.Add(must(os.ReadFile(library)))
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		if _, err := readFile("input", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); err != nil && !strings.HasPrefix(err.Error(), "input") {
			t.Fatalf("%q does not name the file", err)
		}
		if out, err := Embed(data, []byte("containers")); err == nil && !bytes.Contains(out, []byte("containers")) {
			t.Fatal("Embed lost the section")
		}
	})
}
