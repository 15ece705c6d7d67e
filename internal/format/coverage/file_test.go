package coverage

import (
	"strings"
	"testing"

	"github.com/offcc/offcc/internal/testing/testtool"
)

const sample = `{"offcc_coverage":1,"units":[{"map":{"side":"device","files":["/a.c"],
"functions":[{"file":0,"line":1,"name":"f","counter":0}],"lines":[{"file":0,"line":2,"counters":[0,1]}],
"branches":[{"file":0,"line":3,"column":4,"counters":[1,2]}]},"counts":[5,5,0]}]}`

func TestDecodeRefusesDamageByName(t *testing.T) {
	if run, err := Decode([]byte(sample)); err != nil || run.Units[0].Map.Branches[0].Column != 4 {
		t.Fatalf("got %+v, %v", run, err)
	}
	for _, c := range []struct{ old, new, want string }{
		{`:1,"units":[`, `:2,"units":7,"more":[`, "has version 2"},
		{`"offcc_coverage"`, `"other"`, "not a coverage file"},
		{sample, "int main() {}", "not a coverage file"},
		{`0]}]}`, ``, "damaged coverage file"},
		{`[5,5,0]`, `[5,5]`, "no counter 2 among 2"},
		{`[5,5,0]`, `[5,5,-1]`, "damaged coverage file"},
		{`"counter":0`, `"counter":-1`, "no counter -1"},
		{`"file":0,"line":2`, `"file":1,"line":2`, "no file 1 among 1"},
		{`"line":3`, `"line":0`, "line 0 is not between"},
		{`"line":3`, `"line":16777217`, "not between 1 and 16777216"},
		{`"side"`, `"deep":` + strings.Repeat("[", 10000), "exceeded max depth"},
		{`"device"`, `"both"`, `unknown side "both"`},
	} {
		if _, err := Decode([]byte(strings.Replace(sample, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40s: got %v, want %q", c.new, err, c.want)
		}
	}
	if _, err := Decode(make([]byte, MaxBytes+1)); err == nil || !strings.Contains(err.Error(), "at most 256 MiB") {
		t.Errorf("a huge file gives %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(`{"offcc_coverage":1,"units":[]}`))
	testtool.FuzzParser(f, func(t *testing.T, data []byte) {
		run, err := Decode(data)
		if err != nil {
			return
		}
		for _, unit := range run.Units {
			for _, line := range unit.Map.Lines {
				for _, counter := range line.Counters {
					if int(counter) >= len(unit.Counts) || line.File >= len(unit.Map.Files) {
						t.Fatalf("Decode accepted %+v", line)
					}
				}
			}
		}
	})
}
