package device

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/internal/vendors"
	"github.com/offcc/offcc/device/internal/workaround"
)

func allPassNames() []string {
	var names []string
	for _, v := range vendors.All {
		names = append(names, passNames(v)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestEveryPassHasAGolden(t *testing.T) {
	tested := map[string]bool{}
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".golden" || !strings.HasSuffix(filepath.Dir(path), "testdata/passes") {
			return err
		}
		golden, err := os.ReadFile(path)
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		tested[name] = tested[name] || !strings.HasPrefix(string(golden), "the pass does not apply")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	listed := allPassNames()
	for _, name := range listed {
		if !tested[name] {
			t.Errorf("the pass %s runs in no testdata/passes/%[1]s.golden", name)
		}
	}
	for name := range tested {
		if !slices.Contains(listed, name) {
			t.Errorf("the pass %s has a golden, and is in no list", name)
		}
	}
}

func TestWorkaroundsHaveReproducersAndAreDocumented(t *testing.T) {
	page, err := os.ReadFile("../docs/contributing/workarounds.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range workaround.Table {
		vendor, pass, versions, names := "all", "an option", fmt.Sprintf("%d-", row.LLVM.First), allPassNames()
		if row.Vendor != "" {
			v := vendors.Named(row.Vendor)
			if v == nil {
				t.Fatalf("%s is for the unknown vendor %s", row.Name, row.Vendor)
			}
			vendor, names = row.Vendor, passNames(v)
		}
		if row.Pass != "" {
			if pass = "`" + row.Pass + "`"; !slices.Contains(names, row.Pass) {
				t.Errorf("%s names the pass %s, which is not listed for %s", row.Name, row.Pass, vendor)
			}
		}
		if row.LLVM.Last != 0 {
			versions += fmt.Sprint(row.LLVM.Last)
		}
		if start := fmt.Sprintf("\n| `%s` | %s | %s | %s |", row.Name, vendor, versions, pass); !strings.Contains(string(page), start) {
			t.Errorf("workarounds.md has no row that starts with %s", start)
		}
		script, _ := os.ReadFile("../testdata/script/workaround_" + string(row.Name) + ".txt")
		if !strings.Contains(string(script), "--offload-no-workaround="+string(row.Name)) {
			t.Errorf("%s has no script that builds without it", row.Name)
		}
	}
	if rows := strings.Count(string(page), "\n| `"); rows != len(workaround.Table) {
		t.Errorf("workarounds.md has %d rows, and the table %d", rows, len(workaround.Table))
	}
}

func TestPassOptionsRefuseUnknownNames(t *testing.T) {
	if err := (PassOptions{DumpAfter: []string{"all", "optimise", "wrap-halves"}, NoWorkarounds: []string{"wide-or"}}).Check(); err != nil {
		t.Error(err)
	}
	for _, o := range []PassOptions{{DumpAfter: []string{"wide-or"}}, {NoWorkarounds: []string{"optimise"}}} {
		if o.Check() == nil {
			t.Errorf("%+v is accepted", o)
		}
	}
}
