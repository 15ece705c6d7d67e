package irtext

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// The strings and names here look like the syntax around them.
const printed = `source_filename = "a.c"

%pair = type { i32, ptr }

@text = constant [10 x i8] c", !dbg !1\00"
@"alias, !dbg !1" = addrspace(3) global i32 poison, align 4, !dbg !1, !type !3, !dbg !1 #0
@other = alias i32, ptr @text

define void @"f !dbg !1"(ptr addrspace(5) %p, i32 %n) #0 !dbg !7 {
entry:
    #dbg_declare(ptr addrspace(5) %p, !2, !DIExpression(DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef, DW_OP_deref, DW_OP_LLVM_fragment, 0, 32), !4)
    #dbg_value(!DIArgList(i32 %n, <2 x i8> <i8 1, i8 2>), !2, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_convert, 32, DW_ATE_signed), !4)
    #dbg_assign(i32 poison, !2, !DIExpression(), !3, ptr addrspace(5) %p, !DIExpression(DW_OP_plus_uconst, 8), !4)
    #dbg_label(!2, !4)
  ret void
}

attributes #0 = { memory(argmem: read, inaccessiblemem: none) "a b"="} c" nounwind }

!flags = !{!3, !4}

!1 = !DIGlobalVariableExpression(var: !2, expr: !DIExpression())
!2 = !DILocalVariable(name: "x", scope: !7, line: 3)
!3 = !{}
!4 = !{null, !2, !"a, b"}
!7 = distinct !DISubprogram(name: "operator<, (\22", line: 3, extra: !DIExpression(DW_OP_constu, 1))
`

func listing(t *testing.T) *Listing {
	t.Helper()
	l, err := NewListing(printed)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestReadingChangesNothing(t *testing.T) {
	l := listing(t)
	f, records := l.Functions[0].Subprogram(), l.Records()
	space, isPointer := records[0].Operand.AddressSpace()
	offset, _ := records[2].AddressExpression.Ops[0].Arguments("DW_OP_plus_uconst")
	for what, holds := range map[string]bool{
		"an alias is not a variable":    len(l.Globals) == 2 && len(l.Types) == 1,
		"a string is not an attachment": len(l.Globals[0].Attachments) == 0,
		"attachments":                   slices.Equal(l.Globals[1].Attached("dbg"), []*Node{l.Node("!1")}),
		"fields":                        f.Get("name") == `"operator<, (\22"` && f.Get("extra") == "!DIExpression(DW_OP_constu, 1)",
		"references":                    l.Node("!1").Follow("var").Follow("scope") == f,
		"absent nodes":                  f.Follow("scope").Follow("file").Get("name") == "",
		"elements":                      slices.Equal(l.Node("!4").Elements(), []*Node{nil, l.Node("!2"), nil}),
		"named metadata":                slices.Equal(l.Named("flags"), []*Node{l.Node("!3"), l.Node("!4")}),
		"a pointer":                     space == 5 && isPointer,
		"a fragment":                    records[0].Expression.Fragment == Fragment{0, 32},
		"a list of operands":            slices.Equal(records[1].Operand.Values(), []Operand{"i32 %n", "<2 x i8> <i8 1, i8 2>"}),
		"an assignment":                 records[2].Operand.IsUndefined() && slices.Equal(offset, []uint64{8}),
	} {
		if !holds {
			t.Errorf("misread: %s", what)
		}
	}
	if got := l.String(); got != printed {
		t.Errorf("the text became:\n%s", got)
	}
}

func TestEdits(t *testing.T) {
	l := listing(t)
	l.SetSourceName(`b".c`)
	l.EditAttributes(func(attributes []string) []string { return attributes[1:2] })
	l.Globals[1].Detach("dbg")
	l.Globals[0].Attach("dbg", l.Node("!1"))
	records := l.Records()
	records[0].Expression = records[0].Expression.WithoutSpaces()
	records[2].DropLocation()
	records[3].Deleted = true
	copied := l.Node("!7").Clone()
	copied.Set("name", "")
	copied.Set("line", "4")
	copied.Point("scope", l.Node("!7"))
	l.AddNamed("flags", copied)
	l.Node("!3").Become("DIBasicType", "size: 8")

	want := strings.NewReplacer(
		`"a.c"`, `"b\22.c"`,
		`memory(argmem: read, inaccessiblemem: none) "a b"="} c" nounwind`, `"a b"="} c"`,
		`, !dbg !1, !type !3, !dbg !1 #0`, `, !type !3 #0`,
		`\00"`, `\00", !dbg !1`,
		`DW_OP_constu, 1, DW_OP_swap, DW_OP_xderef, `, ``,
		`assign(i32 poison, !2, !DIExpression(), !3, ptr addrspace(5) %p, !DIExpression(DW_OP_plus_uconst, 8),`, `value(i8 poison, !2, !DIExpression(),`,
		"    #dbg_label(!2, !4)\n", "",
		"!3 = !{}", "!3 = !DIBasicType(size: 8)",
	).Replace(printed) + "!8 = distinct !DISubprogram(line: 4, extra: !DIExpression(DW_OP_constu, 1), scope: !7)\n!flags = !{!8}\n"
	if got := l.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestUnknownShapesAreErrors(t *testing.T) {
	for _, c := range []struct {
		old, new string
		line     int
	}{
		{"#dbg_label", "#dbg_novel", 14},
		{"#dbg_label(!2, !4)", "#dbg_label(!2, !5)", 14},
		{"!DIExpression(DW_OP_plus_uconst, 8)", "!DIExpression(35)", 13},
		{"!3 = !{}", "!3 = <temporary!>", 24},
	} {
		_, err := NewListing(strings.Replace(printed, c.old, c.new, 1))
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Line != c.line {
			t.Errorf("%s: got %v, want an error at line %d", c.new, err, c.line)
		}
	}
}
