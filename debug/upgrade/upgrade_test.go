package upgrade

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/build/toolchain"
	"github.com/offcc/offcc/internal/ir/llvm"
)

func upgraded(t *testing.T, text string) (string, error) {
	t.Helper()
	tools, err := toolchain.Find()
	if err != nil {
		t.Fatal(err)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := llvm.Open(tools.Library); err != nil {
		t.Fatal(err)
	}
	return IR([]byte(text), "in.ll", llvm.Reprint)
}

// mustUpgrade also checks that there is nothing left to do.
func mustUpgrade(t *testing.T, text string) string {
	t.Helper()
	once, err := upgraded(t, text)
	if err != nil {
		t.Fatal(err)
	}
	if twice, err := upgraded(t, once); twice != once || Needed([]byte(once)) {
		t.Fatalf("a second upgrade is needed (%v):\n%s\nbecame\n%s", err, once, twice)
	}
	return once
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var translations = []struct{ name, old, want string }{
	{"32-bit malloc", "target datalayout = \"E-p:32:32\"\ntarget triple = \"powerpc-apple-darwin8\"\ndefine i8* @f() {\n%p = malloc i8\nret i8* %p }", "declare noalias ptr @malloc(i32)"},
	{"triple and section kept", "target triple = \"i386-apple-darwin9.6\"\ninternal constant i8 0, section \"__TEXT,__const\"",
		"\"i386-apple-darwin9.6\"\n\n@0 = internal constant i8 0, section \"__TEXT,__const\""},
	{"result attribute last", "declare i8 @f(i8 signext) signext", "declare signext i8 @f(i8 signext)"},
	{"attributes in a type", "type i8\n@p = global i8 (%0 signext) signext * null", "@p = global ptr null"},
	{"cast between spaces", "define i8* @f(i8 addrspace(1)* %p) { %q = bitcast i8 addrspace(1)* %p to i8* ret i8* %q }", "addrspacecast ptr addrspace(1) %p to ptr"},
	{"prefetch", "declare void @llvm.prefetch(i8*, i32, i32)\ndefine void @f(i8* %p) { call void @llvm.prefetch(i8* %p, i32 0, i32 3) ret void }", "(ptr %p, i32 0, i32 3, i32 1)"},
	{"vector of floats", "define <2 x float> @f(<2 x float> %v) { %w = sub <2 x float> %v, %v ret <2 x float> %w }", "fsub <2 x float>"},
	{"annotation's string kept", "@s = internal constant [1 x i8] c\"a\", section \"llvm.metadata\"\n@llvm.used = appending global [1 x i8*] [i8* getelementptr ([1 x i8]* @s, i32 0, i32 0)], section \"llvm.metadata\"", "@s = internal constant"},
	{"mark and CRLF", "\ufeff@g = global i32 1\r\ndefine i32 @f() {\r\n%v = load i32* @g\r\nret i32 %v\r\n}\r\n", "load i32, ptr @g"},
	{"stop points with no subprogram", unit + "define void @f() {\n" + stopAt7 + "ret void }", "!DILocation(line: 7, column: 2"},
	{"vtable index", "source_filename = \"a\"\n@t = constant { [3 x i8*] } zeroinitializer\n@p = global i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @t, i32 0, inrange i32 0, i32 2)", "ptr @t, i32 0, i32 0, i32 2)"},
	{"removed constant expression", "source_filename = \"a\"\n@g = extern_weak global i8\ndefine i8* @f(i8 %0) {\n2:\nret i8* inttoptr (i64 and (i64 ptrtoint (i8* @g to i64),\ni64 -8) to i8*)\n}", "= and i64 ptrtoint (ptr @g to i64), -8"},
}

const (
	unit    = "@s = internal constant [2 x i8] c\"a\\00\", section \"llvm.metadata\"\n@llvm.dbg.u = constant { i32, {}*, i32, i8*, i8*, i8* } { i32 393233, {}* null, i32 1, i8* bitcast ([2 x i8]* @s to i8*), i8* null, i8* null }\n"
	stopAt7 = "call void @llvm.dbg.stoppoint(i32 7, i32 2, {}* bitcast ({ i32, {}*, i32, i8*, i8*, i8* }* @llvm.dbg.u to {}*))\n"
)

func TestTranslations(t *testing.T) {
	for _, c := range translations {
		t.Run(c.name, func(t *testing.T) {
			if got := mustUpgrade(t, c.old); !strings.Contains(got, c.want) || !Needed([]byte(c.old)) {
				t.Errorf("Needed is %v, and want %q in\n%s", Needed([]byte(c.old)), c.want, got)
			}
		})
	}
}

var refusals = []struct{ text, want string }{
	{"type { }\n\ndefine void @f() {\n\tunwind\n}", "in.ll:4: unwind is not supported"},
	{"define void @f() {\n\tinvoke void @f() to label %a unwind label %a\n}", "in.ll:2: invoke is not supported"},
	{"define i8 @f(i8* %p) {\n%v = load i8* %p, !dbg !0\n", "in.ll:2: metadata in IR with untyped loads"},
	{"type i8\n@g = global [1 x i8] c\"a\n\n", "in.ll:2: this string has no closing quote"},
	{"type i8\ndefine void @f() {\n%1 = alloca i8\n", `in.ll:3: expected an instruction, found the end of the file`},
	{"type i8\ndefine void @f() {\n%7 = alloca i8\n", "in.ll:3: %7 is out of order: the next number is %1"},
	{"type i8\n@g = external global %absent", "in.ll:2: type %absent is not defined"},
	{"type i8\n%t = type { [1 x %t] }", "in.ll:2: this type contains itself"},
	{"type i8\n%t = type " + strings.Repeat("{", 500), "in.ll:2: this is nested more than 200 deep"},
	{"type i8\n" + doublingTypes(), "is longer than 65536 bytes"},
	{"define i8 @f(i8* %p) {\n%v = call i8 @llvm.atomic.load.nand.i8.p0i8(i8* %p, i8 1)\nret i8 %v }", "in.ll:2: @llvm.atomic.load.nand.i8.p0i8 with 2 arguments is not supported"},
	{"@llvm.dbg.x = constant { i32 } { i32 327697 }", "in.ll:1: @llvm.dbg.x is a debug descriptor of version 5"},
	{"\n@llvm.dbg.x = constant { i32 } { i32 458769 }", "in.ll:2: the debug descriptor @llvm.dbg.x ends before its anchor field"},
	{unit + "define void @f() {\n" + strings.ReplaceAll(stopAt7, "@llvm.dbg.u", "@s") + "ret void }", "in.ll:4: expected a debug descriptor, found @s"},
	{strings.Replace(unit, "i32 1,", "i32 0,", 1), "in.ll:2: the compile unit @llvm.dbg.u names no language"},
	// LLVM finds these, in our text.
	{"type i8\ndefine void @f() {\nswitch i8 0, label %0 [\n]\n%v = load i8* %absent\nret void }", "in.ll:5: use of undefined value '%absent'\n  %v = load i8* %absent"},
	{"type i8\ndefine void @f() {\ncall void @llvm.longjmp(i32* null, i32 1)\nret void }", "in.ll:3: unknown intrinsic 'llvm.longjmp'"},
	{"@g = global i8 0\n\n@h = global i64 mul (i64 ptrtoint (i8* @g to i64), i64 3)", "in.ll:3: mul constexprs are no longer supported"},
	{unit + "define void @f() {\n" + stopAt7 + "store i8 %v, i8* null\n%v = load i8* null\nret void }", "in.ll:5: invalid IR: Instruction does not dominate all uses!"},
	{"type i8\n@g = common global i8 1", "in.ll:2: invalid IR: 'common' global must have a zero initializer!"},
	{strings.Replace(unit, "i32 1,", "i32 70000,", 1), "in.ll:2: value for 'language' too large"},
}

func doublingTypes() string {
	text := "%t0 = type i8\n"
	for i := range 40 {
		text += fmt.Sprintf("%%t%d = type [1 x { %%t%d, %%t%[2]d }]\n", i+1, i)
	}
	return text + "@g = external global %t40"
}

func TestRefusalsGiveTheLine(t *testing.T) {
	for _, c := range refusals {
		if _, err := upgraded(t, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v, for\n%.300s", c.want, err, c.text)
		}
	}
}

func TestTodaysIRIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"", "BC\xc0\xde type i8", "nonsense", read(t, "../../testdata/ir/main.ll"),
		"define i32 @f(ptr %p) { %v = load i32, ptr %p\n ret i32 %v }",
		"define i32 @f(i32* %p) { %v = load i32, i32* %p\n ret i32 %v }",
		"define i32 @f(ptr %p) { %v = load i32 %p }",
		"declare void @llvm.prefetch(ptr, i32, i32, i32)",
		"; load i32* %p, and mul (i8 1, i8 2)\n@s = constant [7 x i8] c\"inrange\"",
	} {
		if Needed([]byte(text)) {
			t.Errorf("taken for old IR: %.200s", text)
		}
	}
}

func TestSamplesSettleInOneUpgrade(t *testing.T) {
	for _, path := range []string{"testdata/language.ll", "testdata/shapes.ll", "../../testdata/ir/descriptors.ll"} {
		if got := mustUpgrade(t, read(t, path)); strings.Contains(got, "@llvm.dbg.") || strings.Contains(got, "llvm.metadata") {
			t.Errorf("descriptors are left of %s:\n%s", path, got)
		}
	}
}

func TestTypeDerivedFromItself(t *testing.T) {
	text := regexp.MustCompile(`(?m)^(@llvm.dbg.bits = .*)@llvm.dbg.unsigned`).ReplaceAllString(read(t, "testdata/shapes.ll"), "$1@llvm.dbg.bits")
	if _, err := upgraded(t, text); err == nil || !strings.Contains(err.Error(), "is derived from itself") {
		t.Errorf("got %v", err)
	}
}
