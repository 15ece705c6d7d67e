package sancov

import (
	"bytes"
	"debug/dwarf"
	"debug/elf"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
)

func TestShadowGivesEachStubItsLine(t *testing.T) {
	files := []string{"/a.c", "/b.h"}
	places := []offload.SourceLine{{Line: 64}, {File: 1, Line: 100000}, {Line: 2}, {}, {File: 1, Line: 65}}
	s := newShadow(files)
	s.addFunction("f", places)
	file, err := elf.NewFile(bytes.NewReader(s.bytes()))
	if err != nil {
		t.Fatal(err)
	}
	data, err := file.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range places {
		pc := uint64(textOffset + i*stubBytes + returnOffset)
		unit, err := data.Reader().SeekPC(pc)
		if err != nil {
			t.Fatal(err)
		}
		lines, err := data.LineReader(unit)
		if err != nil {
			t.Fatal(err)
		}
		var row dwarf.LineEntry
		if err := lines.SeekPC(pc, &row); err != nil || row.Line != int(want.Line) || row.File.Name != files[want.File] {
			t.Errorf("stub %d: got %+v, %v; want %+v", i, row, err, want)
		}
	}
}

func TestRegisterRefusesDamage(t *testing.T) {
	function := func(block offload.ProbedBlock) []offload.ProbedFunction {
		return []offload.ProbedFunction{{Name: "f", Blocks: []offload.ProbedBlock{block}}}
	}
	for _, described := range []offload.Coverage{
		{Counters: 1 << 31},
		{Counters: 1, Functions: function(offload.ProbedBlock{Counter: 1})},
		{Counters: 1, Functions: function(offload.ProbedBlock{Successors: []int32{1}})},
		{Counters: 1, Functions: function(offload.ProbedBlock{Callees: []int32{-2}})},
		{Counters: 1, Functions: function(offload.ProbedBlock{}), Sites: []offload.TraceSite{{Kind: offload.CompareSite, Bytes: 16}}},
	} {
		if _, err := Register(&described); err == nil || !strings.Contains(err.Error(), "damaged image manifest") {
			t.Errorf("%+v: got %v", described, err)
		}
	}
}
