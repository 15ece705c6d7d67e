package elffile

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

func compile(t testing.TB, source string, flags ...string) []byte {
	path := filepath.Join(t.TempDir(), "out")
	testtool.Run(t, source, testtool.LLVM(t, "clang"), append(flags, "-", "-o", path)...)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func library(t testing.TB) []byte {
	return compile(t, "int puts(const char *); int count; int f(void) { return puts(\"\") + count; }",
		"-g", "-gz", "-shared", "-fPIC", "-nostartfiles", "-fuse-ld=lld", "-xc")
}

func readAll(data []byte) error {
	f, err := Parse(data)
	if err != nil {
		return err
	}
	_, symbols := f.Symbols()
	_, dynamic := f.DynamicSymbols()
	_, needed := f.ImportedLibraries()
	return errors.Join(symbols, dynamic, needed)
}

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	data := library(t)
	ours, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	got, err := ours.Symbols()
	if want, _ := ours.File.Symbols(); err != nil || len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("the symbols are %v, %v; want %v", got, err, want)
	}
	got, err = ours.DynamicSymbols()
	if want, _ := ours.File.DynamicSymbols(); err != nil || len(got) == 0 ||
		!slices.EqualFunc(got, want, func(a, b elf.Symbol) bool { return a.Name == b.Name && a.Value == b.Value }) {
		t.Errorf("the dynamic symbols are %v, %v; want %v", got, err, want)
	}
	if needed, err := ours.ImportedLibraries(); err != nil || !slices.Equal(needed, []string{"libc.so.6"}) {
		t.Errorf("it needs %q, %v", needed, err)
	}
	if _, err := ours.DWARF(); err != nil {
		t.Error(err)
	}
	for size := range len(data) {
		if err := readAll(data[:size]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("the first %d bytes give %v", size, err)
		}
	}
}

// debug/elf would copy the long name 4,000 times, which is a gigabyte.
func TestExpansionIsRefused(t *testing.T) {
	long := strings.Repeat("x", 256<<10)
	var source strings.Builder
	for i := range 4000 {
		fmt.Fprintf(&source, ".section t%d\n.globl s%[1]d\ns%[1]d:\n", i)
	}
	whole := compile(t, source.String()+long+":\n", "-c", "-xassembler")
	r := io.NewSectionReader(bytes.NewReader(whole), 0, int64(len(whole)))
	table, err := ReadTable(r)
	if err != nil {
		t.Fatal(err)
	}
	_, names, err := table.Names(r)
	if err != nil {
		t.Fatal(err)
	}
	symbols := table.Sections[slices.IndexFunc(table.Sections, func(s elf.Section64) bool { return s.Type == uint32(elf.SHT_SYMTAB) })]
	longName := uint32(bytes.Index(names, []byte(long[:64])))
	nameAll := func(start, size uint64, step int) func([]byte) {
		return func(data []byte) {
			for record := range slices.Chunk(data[start:start+size], step) {
				le.PutUint32(record, longName)
			}
		}
	}
	for name, c := range map[string]struct {
		damage func(data []byte)
		want   string
	}{
		"symbols":  {nameAll(symbols.Off, symbols.Size, elf.Sym64Size), "the limit of 64 times"},
		"sections": {nameAll(table.Header.Shoff, uint64(len(table.Sections))*SectionHeaderSize, SectionHeaderSize), "the limit of 64 times"},
		"compressed names": {func(data []byte) {
			le.PutUint64(data[table.Header.Shoff+uint64(table.Header.Shstrndx)*SectionHeaderSize+8:], uint64(elf.SHF_COMPRESSED))
		}, "names are compressed"},
	} {
		data := slices.Clone(whole)
		c.damage(data)
		testtool.Frugal(t, len(data), func() { err = readAll(data) })
		if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}

	bomb, err := Parse(compile(t, ".section .debug_info\n.zero 1 << 22\n", "-c", "-gz", "-xassembler"))
	if err == nil {
		_, err = bomb.DWARF()
	}
	if !errors.Is(err, ErrDamaged) {
		t.Errorf("DWARF that inflates a thousandfold gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(library(f))
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		if err := readAll(data); err != nil && !errors.Is(err, ErrDamaged) {
			t.Fatal(err)
		}
	})
}
