package hostcode

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/system/procmaps"
	"github.com/offcc/offcc/internal/testing/testtool"
)

// library has a probe, an export, an entry whose address needs a relocation, and a call on line 4.
const library = `char counter[24]; void other(void); unsigned short semaphore __attribute__((section(".probes")));
void *entry[7] __attribute__((section("llvm_offload_entries"))) = {0, 0, counter, "counter", (void *)24};
void probed(void) { __asm__("1: nop; .pushsection .note.stapsdt, \"\", @note; .4byte 8, 3f - 2f, 3; .asciz \"stapsdt\"; 2: .8byte 1b, 0, semaphore; .asciz \"offcc\", \"one\", \"8@%rdi\"; 3: .balign 4; .popsection");
  other();
}
`

func build(t testing.TB) (path string, content []byte) {
	path = filepath.Join(t.TempDir(), "library.so")
	testtool.Run(t, library, testtool.LLVM(t, "clang"), "-g", "-fPIC", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,-rpath,/one:/two", "-xc", "-", "-o", path)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, content
}

func parse(content []byte) (*Object, error) {
	return Read(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}

func TestLibrary(t *testing.T) {
	path, content := build(t)
	o, err := parse(content)
	if err != nil {
		t.Fatal(err)
	}
	probes, err := o.Probes("offcc")
	function := o.Exports("probed", "other")
	if err != nil || len(probes) != 1 || len(function) != 1 || probes[0].Offset-function["probed"] > 16 || probes[0].Semaphore != o.Section(".probes").Offset {
		t.Fatalf("the probes are %+v, and the exports %v: %v", probes, function, err)
	}
	if o.Exports("other", "probed") != nil || strings.Join(o.RunPath(), " ") != "/one /two" {
		t.Errorf("an import counts as an export, or the run path is not %q", o.RunPath())
	}
	const base = 0x70000000
	entries := o.Entries(&procmaps.Mapping{Start: base + o.Section(".text").Addr&^4095})
	if want := (Entry{base + o.Section(".bss").Addr, 24, "counter"}); len(entries) != 1 || entries[0] != want {
		t.Errorf("the entries are %+v, want %+v", entries, want)
	}
	var lines Lines
	const nopAndCallBytes = 6
	for location, want := range map[string]string{
		fmt.Sprintf("%s+%#x", path, probes[0].Offset+nopAndCallBytes): "<stdin>:4", path + ".gone+0x10": "library.so.gone+0x10", "a+0x.c:3": "a+0x.c:3",
	} {
		if got := lines.Resolve(location); got != want {
			t.Errorf("%s is at %s, want %s", location, got, want)
		}
	}
	content[probes[0].Offset] = 0xc3
	if _, err := o.Probes("offcc"); err == nil || !strings.Contains(err.Error(), `probe "one" or its semaphore is not where its note says`) {
		t.Errorf("a probe that is no nop gives %v", err)
	}
}

func FuzzObject(f *testing.F) {
	_, content := build(f)
	f.Add(content)
	testtool.FuzzParser(f, func(t *testing.T, input []byte) {
		o, err := parse(input)
		if err != nil {
			return
		}
		probes, _ := o.Probes("offcc")
		for _, probe := range probes {
			if input[probe.Offset] != 0x90 {
				t.Errorf("%+v is no nop", probe)
			}
		}
		o.Exports("probed")
		o.RunPath()
		o.Entries(new(procmaps.Mapping))
		var table lineTable
		table.read(o)
		for _, offset := range o.Exports("probed") {
			table.describe(offset + 1)
		}
	})
}
