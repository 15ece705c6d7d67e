package llvm

import (
	"runtime"
	"testing"

	"github.com/offcc/offcc/internal/build/toolchain"
)

func TestPhiGoesAheadOfDebugRecords(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tools, err := toolchain.Find()
	if err == nil {
		err = Open(tools.Library)
	}
	if err != nil {
		t.Fatal(err)
	}
	m, err := Parse([]byte(`
define void @f(i32 %x) !dbg !3 {
entry:
  br label %next
next:
    #dbg_value(i32 %x, !4, !DIExpression(), !DILocation(line: 1, scope: !3))
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "f", type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3)
`), "test.ll")
	if err != nil {
		t.Fatal(err)
	}
	fn := m.Function("f")
	Before(fn.Blocks()[1].First()).Phi(Int(32)).AddIncoming(Int32(1), fn.Entry())
	if err := m.Verify(); err != nil || len(fn.Records()) != 1 {
		t.Errorf("got %v for\n%s", err, m)
	}
}
