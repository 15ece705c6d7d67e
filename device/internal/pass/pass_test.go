package pass_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/internal/link"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

func newUnit(t *testing.T) *pass.Unit {
	passtest.OpenLLVM(t)
	return &pass.Unit{Target: target.CPU("x86_64-pc-linux-gnu"), Module: llvm.NewModule("")}
}

// breaks leaves a block with no terminator.
var breaks = pass.Pass{Name: "breaks", Run: func(u *pass.Unit) error {
	u.Module.AddFunction("f", llvm.Signature(llvm.Void())).AddBlock("entry")
	return nil
}}

func TestInvalidIRNeverReachesTheBackEnd(t *testing.T) {
	for want, o := range map[string]pass.Options{
		"is invalid before the pass generate-code": {},
		"the pass breaks made invalid IR":          {VerifyEach: true},
	} {
		u := newUnit(t)
		if err := pass.Run(u, []pass.Pass{breaks, link.GenerateCode}, o); err == nil || !strings.Contains(err.Error(), want) || u.Code != nil {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDumpsFollowThePassesThatRan(t *testing.T) {
	dir := t.TempDir()
	skipped := pass.Pass{Name: "skipped", When: pass.OnGPU}
	err := pass.Run(newUnit(t), []pass.Pass{skipped, breaks}, pass.Options{VerifyEach: true, DumpAfter: []string{pass.All}, DumpStem: dir + "/a"})
	dumps, _ := filepath.Glob(dir + "/*")
	if text, _ := os.ReadFile(dir + "/a.02-breaks.ll"); err == nil || len(dumps) != 1 || !strings.Contains(string(text), "define void @f()") {
		t.Errorf("got %v, and the dumps %v", err, dumps)
	}
}
