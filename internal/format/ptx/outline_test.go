package ptx

import (
	"maps"
	"testing"
)

func TestOutline(t *testing.T) {
	const body = "\nstart:\n.b8 1, 2 // }\n.b64 table+8\n"
	const text = `.version 7.8
.target sm_90
.visible .global .attribute(.managed) .align 4 .u32 count = (1 << 4) * ~2;
.const .b8 table[2] = {1, 2};
.tex .u64 texture;
// .shared .u32 comment;
.entry k(.param .u64 .ptr .global .align 1 k_param_0) {
	.local .align 8 .b8 __local_depot0[16];
	.shared .align 4 .b8 tile[64];
	{ .local .u32 twice; } { .shared .u32 twice; }
	novel.global.u32 %r1, [undeclared];
}
.section .debug_info {` + body + "}\n"
	outline, err := ParseOutline([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if want := map[string]Space{"count": Global, "table": Const, "__local_depot0": Local, "tile": Shared}; !maps.Equal(outline.Spaces, want) {
		t.Errorf("the spaces are %v, want %v", outline.Spaces, want)
	}
	if s := outline.Section(".debug_info"); len(s.Bytes) != 10 || s.Relocations[0].Addend != 8 || text[s.Start:s.End] != body {
		t.Errorf("the section is %+v", s)
	}
	if _, err := ParseOutline([]byte(text[:len(text)-2])); err == nil {
		t.Error("a section with no end was accepted")
	}
}
