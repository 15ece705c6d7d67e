package mlir

import (
	"strings"
	"testing"
)

const printed = `  func.func @_QPwork(%arg0: !fir.ref<i32> loc("a.F90":1:1)) {
    %1:2 = hlfir.declare %arg0 {uniq_name = "_QFworkEn"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>) loc("a.F90":2:3)
    %c1_i32 = arith.constant 1 : i32 loc("a.F90":4:1)
    %2 = fir.load %1#0 : !fir.ref<i32> loc("a.F90":4:1)
    %c3_i32 = arith.constant 3 : i32 loc("a.F90":4:1)
    %3 = arith.muli %2, %c3_i32 : i32 loc("a.F90":4:1)
    %4 = omp.map.info var_ptr(%1#1 : !fir.ref<i32>, i32) map_clauses(implicit) capture(ByCopy) -> !fir.ref<i32> {name = "n"} loc("a.F90":4:1)
    omp.target host_eval(%c1_i32 -> %arg1, %3 -> %arg2 : i32, i32) map_entries(%4 -> %arg3 : !fir.ref<i32>) {
      omp.teams {
        omp.terminator loc("a.F90":6:7)
      } loc("a.F90":6:7)
    } loc("a.F90":5:7)
  } loc("a.F90":1:1)
`

func TestCompare(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"%2", "%20", ""},
		{"constant 1 ", "constant 2 ", ""},
		{"constant 3 ", "constant 4 ", "a.F90:5: this target region has other loop bounds"},
		{"(%c1_i32 ->", "(%2 ->", "other loop bounds"},
		{`name = "n"`, `name = "m"`, "uses (n) on the host, but (m)"},
		{"!fir.ref<i32>, i32)", "!fir.ref<i64>, i64)", "another type or shape for n"},
		{"ByCopy", "ByRef", "another type or shape for n"},
		{`"a.F90":5:7`, `"a.F90":9:7`, "a.F90:5: this target region is missing"},
	} {
		err := Compare(printed, strings.ReplaceAll(printed, c.from, c.to))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q for %q: got %v, want %q", c.to, c.from, err, c.want)
		}
	}
}
