package library_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/library"
	"github.com/offcc/offcc/runtime/internal/library/librarytest"
)

// The layouts of __tgt_offload_entry since and before LLVM 20, and of __tgt_bin_desc.
type (
	entry struct {
		_, _       uint32
		_, kind    uint16
		flags      uint32
		addr, name hostmem.Addr
		size, data uint64
		_          hostmem.Addr
	}
	oldEntry struct {
		addr, name hostmem.Addr
		size       uint64
		flags, _   uint32
	}
	descriptor struct {
		count   int64
		images  hostmem.Addr
		entries library.Span
	}
)

func TestEntriesOfBothLayouts(t *testing.T) {
	const openMP, cuda, link, constructor, requires = 1, 2, 0x1, 0x2, 0x10
	a := librarytest.NewArena(t)
	container, err := offload.Encode(librarytest.Library(offload.Manifest{}).Images[0])
	if err != nil {
		t.Fatal(err)
	}
	images := librarytest.Put(a, librarytest.Put(a, container...), library.Span{})
	table := librarytest.Put(a, descriptor{1, images.Begin, librarytest.Put(a,
		entry{kind: openMP, addr: 1, name: a.Text("k")},
		entry{kind: cuda, addr: 2, name: a.Text("of CUDA")},
		entry{kind: openMP, addr: 3, name: a.Text("p"), size: 8, flags: link},
		entry{kind: openMP, name: a.Text(".requires"), flags: requires, data: 8})}).Begin
	old := librarytest.Put(a, oldEntry{addr: 4, name: a.Text("g"), size: 12}, oldEntry{addr: 5, name: a.Text("c"), flags: constructor})
	lib, err := library.Read(table, old, false)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range lib.Entries {
		got = append(got, e.String())
	}
	want := []string{"kernel k host=0x1", "link p bytes=8 host=0x3", "requires 0x8", "global g bytes=12 host=0x4", "constructor c host=0x5"}
	if !slices.Equal(got, want) || lib.Requirements() != library.UnifiedMemory || len(lib.Images) != 1 {
		t.Errorf("requirements %#x, %d images, and the entries %q", lib.Requirements(), len(lib.Images), got)
	}
	if kept := lib.Keep(lib.Images); &kept[0].Data[0] == &lib.Images[0].Data[0] {
		t.Error("a shared library's image was kept in its own memory")
	}
	old.End--
	if _, err := library.Read(table, old, false); err == nil || !strings.Contains(err.Error(), "damaged offload table") {
		t.Errorf("a truncated table: %v", err)
	}
}
