// Package debugtest runs the golden tests of one vendor's passes over debug
// information. Like package passtest, it is not for parallel tests.
package debugtest

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/pass/passtest"
)

// Golden tests those of a vendor's passes that package debuginfo can't. The input
// of a repair goes through all earlier passes and the back end, and its golden
// file has what describe says of the resulting file.
func Golden(t *testing.T, stages pass.Stages, describe func(t *testing.T, path string) string) {
	t.Helper()
	overIR := slices.Concat(stages.Linked, stages.Final)
	shared := []string{debuginfo.Declarations.Name, debuginfo.SharedLocals.Name, debuginfo.Optnone.Name, debuginfo.SharedPlaces.Name}
	passtest.Golden(t, slices.DeleteFunc(slices.Clone(overIR), func(p pass.Pass) bool { return slices.Contains(shared, p.Name) })...)

	generate := pass.Pass{Name: "generate", Run: func(u *pass.Unit) error {
		machine, err := u.Machine()
		if err == nil {
			u.Code, err = machine.Emit(u.Module, u.CodeKind())
		}
		return err
	}}
	passtest.Suite{
		Passes: stages.Generated,
		Setup: func(t *testing.T, u *pass.Unit) {
			if err := pass.Run(u, append(overIR, generate), pass.Options{VerifyEach: true}); err != nil {
				t.Fatal(err)
			}
		},
		Show: func(t *testing.T, u *pass.Unit) string {
			path := filepath.Join(t.TempDir(), "code")
			if err := os.WriteFile(path, u.Code, 0o666); err != nil {
				t.Fatal(err)
			}
			return describe(t, path)
		},
	}.Run(t)
}
