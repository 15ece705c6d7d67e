package debuginfo_test

import (
	"os"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/irtext"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The passes that take a Vendor are tested in each vendor's package.
func TestPasses(t *testing.T) {
	passtest.Golden(t, debuginfo.Declarations, debuginfo.SharedLocals, debuginfo.Optnone, debuginfo.SharedPlaces)
}

// Left to itself, LLVM's parser would drop all the debug information, and go on.
func TestInvalidEditIsAnError(t *testing.T) {
	passtest.OpenLLVM(t)
	text, err := os.ReadFile("testdata/passes/debug-optnone.ll")
	if err != nil {
		t.Fatal(err)
	}
	u := &pass.Unit{Target: &target.Traits{Name: "gpu"}}
	if u.Module, err = llvm.ParseVerified(text, "input"); err != nil {
		t.Fatal(err)
	}
	err = debuginfo.Edit(u, func(l *irtext.Listing) { l.Functions[0].Subprogram().Set("unit", "") })
	if err == nil || !strings.Contains(err.Error(), "subprogram definitions must have a compile unit") || !debuginfo.Present(u) {
		t.Errorf("got %v, want the verifier's complaint and the module as it was", err)
	}
}
