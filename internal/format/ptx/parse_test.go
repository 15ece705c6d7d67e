package ptx

import (
	"bytes"
	"debug/dwarf"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

const header = ".version 7.8\n.target sm_75\n.address_size 64\n"

func mustParse(t *testing.T, text string) *Module {
	t.Helper()
	m, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func compileFeatures(t *testing.T, flags ...string) *Module {
	t.Helper()
	args := append(flags, "--target=nvptx64-nvidia-cuda", "-march=sm_75", "--cuda-feature=+ptx78",
		"-ffreestanding", "-Wall", "-Werror", "-S", "-o", "-", "testdata/features.c")
	return mustParse(t, testtool.Run(t, "", testtool.LLVM(t, "clang"), args...))
}

func TestDeclarationsFromLLVM(t *testing.T) {
	m := compileFeatures(t, "-O2")
	if m.Version != (Version{7, 8}) || m.Target != "sm_75" || m.AddressBits != 64 {
		t.Errorf("header is %v %s %d", m.Version, m.Target, m.AddressBits)
	}
	if v := m.Variable("table"); v.Size != 16 || v.Align != 4 || !bytes.Equal(v.Init.Bytes, []byte{1, 0, 0, 0, 2, 0, 0, 0, 3}) {
		t.Errorf("table is %+v", v)
	}
	if got := m.Variable("ratio").Init.Bytes; !bytes.Equal(got, []byte{0, 0, 0xc0, 0x3f}) {
		t.Errorf("ratio is %x", got)
	}
	want := []Relocation{{Size: 8, Generic: true, Symbol: "table", Addend: 8}}
	if got := m.Variable("third").Init.Relocations; !reflect.DeepEqual(got, want) {
		t.Errorf("third has relocations %+v", got)
	}
	want = nil
	for i := range uint8(8) {
		want = append(want, Relocation{Offset: 1 + uint64(i), Size: 1, Shift: 8 * i, Generic: true, Symbol: "table", Addend: 4})
	}
	if got := m.Variable("unaligned").Init.Relocations; !reflect.DeepEqual(got, want) {
		t.Errorf("unaligned has relocations %+v", got)
	}
	if m.Function("other_name").Definition() != m.Function("mark") {
		t.Error("the alias does not lead to its function")
	}
	kernel := m.Function("everything")
	if !kernel.Kernel || len(kernel.Params) != 3 || kernel.Params[0].Align != 8 || kernel.Params[1].Size != 24 {
		t.Errorf("the kernel's parameters are %+v", kernel.Params)
	}
	if r := m.CallGraph().Resources(kernel); r.SharedBytes != 256 || !r.DynamicStack || r.Registers == 0 {
		t.Errorf("resources are %+v", r)
	}
}

func TestDebugSectionsDecode(t *testing.T) {
	m := compileFeatures(t, "-O0", "-g")
	sections := map[string][]byte{}
	symbols := map[string]bool{}
	for _, s := range m.Sections {
		sections[s.Name] = s.Bytes
		for _, r := range s.Relocations {
			symbols[r.Symbol] = true
		}
	}
	data, err := dwarf.New(sections[".debug_abbrev"], nil, nil, sections[".debug_info"], nil, nil, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]bool{}
	for reader := data.Reader(); ; {
		entry, err := reader.Next()
		if err != nil {
			t.Fatal(err)
		}
		if entry == nil {
			break
		}
		name, _ := entry.Val(dwarf.AttrName).(string)
		names[name] = true
	}
	if !m.Debug || !names["scratch"] || !names["weights"] || !symbols["tile"] || !symbols[".debug_abbrev"] {
		t.Errorf("DWARF has names %v and symbols %v", names, symbols)
	}
	body := m.Function("mark").Body
	if l := body[len(body)-1].Location; l.Line != 21 || filepath.Base(m.Files[l.File]) != "features.c" {
		t.Errorf("mark returns at %+v of %v", l, m.Files)
	}
}

const scoped = header + `
.func (.param .b32 r) f(.param .b32 a) {
	.reg .b32 %r<3>;
	.reg .pred p;
	.loc 1 4 2, function_name $L__info_string0+3, inlined_at 1 9 5
	{ .reg .b32 %r1; again: mov.b32 %r1, -1; @!p bra again; }
	{ again: ld.param.b32 %r1, [a+-4]; bra again; bra out; }
	shfl.sync.up.b32 %r1|p, 0f3F800000, -1.5e+1, 0x1e, 017U; /* two
	lines */ out: mov.b64 {%r2, _}, %tid.x;
}
.section .debug_str { $L__info_string0: .b8 102, 0 end: .b32 end-$L__info_string0 }
`

func TestNamesBindToTheirScopes(t *testing.T) {
	m := mustParse(t, scoped+"\x00")
	body := m.Function("f").Body
	if body[0].Operands[0].Register == body[2].Operands[0].Register {
		t.Error("the inner %r1 does not hide the outer")
	}
	for at, want := range map[int]int{1: 0, 3: 2, 4: 6} {
		if got := body[at].Operands[0].Symbol.Label.Index; got != want {
			t.Errorf("%q goes to instruction %d, want %d", body[at].Text, got, want)
		}
	}
	if !body[1].Guard.Negated || int64(body[2].Operands[1].Value) != -4 || body[6].Line != 12 {
		t.Errorf("body is %+v", body)
	}
	for i, want := range []uint64{0x3f800000, 0xc1700000, 30, 15} {
		if got := body[5].Operands[i+1].Bits(F32); got != want {
			t.Errorf("literal %d is %#x, want %#x", i, got, want)
		}
	}
	if want := (Location{Position{1, 4, 2}, "$L__info_string0", 3, Position{1, 9, 5}}); *body[0].Location != want {
		t.Errorf("location is %+v", body[0].Location)
	}
	if s := m.Sections[0]; s.Labels["end"] != 2 || s.Relocations[0].Minus != "$L__info_string0" {
		t.Errorf("section is %+v", s)
	}
}

const callers = header + `
.shared .align 1 .b8 flag[1];
.shared .align 8 .b8 tile[32];
.shared .align 4 .b8 elsewhere[100];
.extern .shared .align 16 .b8 dynamic[];
.func leaf() { .local .align 8 .b8 depot[40]; st.shared.b8 [flag], 1; ret; }
.func middle() { .local .align 8 .b8 depot[16]; call leaf, (); ret; }
.func loop() { call loop, (); ret; }
.entry k() {
	.local .align 8 .b8 depot[8]; .reg .b64 %rd<9>; .reg .pred %p<2>;
	call leaf, (); call middle, ();
	mov.b64 %rd1, tile; @%p1 mov.b64 %rd2, dynamic;
}
.entry recursive() { call loop, (); }
`

func TestResources(t *testing.T) {
	m := mustParse(t, callers)
	graph := m.CallGraph()
	want := Resources{Registers: 2, Predicates: 1, SharedBytes: 48, StackBytes: 64,
		Shared: []Placement{{m.Variable("flag"), 0}, {m.Variable("tile"), 8}, {m.Variable("dynamic"), 48}}}
	if got := graph.Resources(m.Function("k")); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !graph.Resources(m.Function("recursive")).DynamicStack {
		t.Error("recursion was missed")
	}
}

var damaged = []struct{ text, want string }{
	{"junk", "expected a function"},
	{".global .b32 a.b;", "expected a name"},
	{".global .b32 a; .global .b32 a;", `"a" is defined twice`},
	{".global .align 3 .b32 a;", "not a power of two"},
	{".global .b64 a[1048576][1048576];", "the limit is"},
	{".global .b8 a[1] = {1, 2};", "has 2 bytes"},
	{".global .u64 a = generic(b);", `"b", which is not declared`},
	{".global .u8 a = 0xF0(a);", "one byte"},
	{".shared .b8 a = 1;", "can't be initialised"},
	{".global .f32 a = 0f3F80;", "bad number"},
	{".func f(); .func f(.param .b32 a) {}", "does not match"},
	{".func f(); .alias f, g;", `"g", which is not a function`},
	{".entry k() { bra nowhere; }", `"nowhere" is not declared`},
	{".entry k() { a: a: }", "defined twice"},
	{".entry k() { .reg .b32 r; @r ret; }", "must be a predicate"},
	{".entry k() { ret", "the end of the text"},
	{".entry k() " + strings.Repeat("{", 100), "nested more than"},
	{".entry k() { a " + strings.Repeat("1,", MaxOperands+1), "more than 4096 operands"},
	{".section .debug_info { .b8 1", "expected data"},
	{`.file 1 "a`, "not closed"},
	{"/* a", "not closed"},
	{"\x7fELF", "unexpected character"},
}

func TestDamageIsNamedWithItsLine(t *testing.T) {
	for _, c := range damaged {
		_, err := Parse([]byte(header + c.text))
		var e *Error
		if !errors.As(err, &e) || e.Line != 4 || !strings.Contains(e.Message, c.want) {
			t.Errorf("%.60q: got %v, want line 4 and %q", c.text, err, c.want)
		}
	}
	if _, err := Parse(make([]byte, MaxTextBytes+1)); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("a huge text gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(scoped))
	f.Add([]byte(callers))
	for _, c := range damaged {
		f.Add([]byte(header + c.text))
	}
	testtool.FuzzParser(f, func(t *testing.T, text []byte) {
		m, err := Parse(text)
		if err != nil {
			var e *Error
			if !errors.As(err, &e) || e.Line < 1 || e.Line > bytes.Count(text, []byte("\n"))+1 {
				t.Fatalf("error without a valid line: %v", err)
			}
			return
		}
		graph := m.CallGraph()
		for _, function := range m.Functions {
			graph.Resources(function)
		}
	})
}
