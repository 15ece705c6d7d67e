package fortran

import (
	"strings"
	"testing"
)

func TestLeavesWhatFlangCompiles(t *testing.T) {
	for _, source := range []string{
		"!$omp target update to(a, b(2:n), c(:,:,2:3), d(1:4,j,k), e(1:9:1), t(i)%v(:,2:3)) nowait",
		"!$omp target enter data map(to: a(1:n,1:m))",
		"!$omp target teams distribute parallel do private(t) num_teams(2) lastprivate(x)",
		"!$omp target teams\n! A comment.\n!$omp distribute\ndo i = 1, n\nx = 1\nend do\n!$omp end target teams",
		"! !$omp target update to(a(1:9:2))",
		"!$omp target update &\n#ifdef A\n!$omp to(a(1:9:2)) &\n#endif\n!$omp to(b)",
		"!$omp target update to(a(1:9:2)",
		"!$omp target update to() from(:) &",
	} {
		if got := Amend("a.f90", []byte(source), Free); got.Text != nil || got.Privatises {
			t.Errorf("%s\nbecame\n%s", source, got.Text)
		}
	}
}

func TestKeepsLineNumbers(t *testing.T) {
	const source = "#line \"b.F90\" 10\n#if A\n!$OMP TARGET EXIT DATA MAP(FROM: A) &\n!$OMP& DEPEND(MUTEXINOUTSET: A) NOWAIT\n#endif\nx = 1"
	want := strings.Join([]string{`#line 1 "a.f90"`, `#line "b.F90" 10`, "#if A",
		`#line 11 "b.F90"`, "!$omp task if(.false.) depend(inout: A)", `#line 11 "b.F90"`, "!$omp end task",
		`#line 11 "b.F90"`, "!$omp target exit data map(FROM: A)", `#line 13 "b.F90"`, "#endif", `#line 14 "b.F90"`, "x = 1\n"}, "\n")
	if got := string(Amend("a.f90", []byte(source), Free).Text); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
