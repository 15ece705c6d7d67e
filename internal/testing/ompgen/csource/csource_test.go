package csource

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/offcc/offcc/internal/testing/ompgen/program"
)

var sample = sync.OnceValue(func() (sources []string) {
	for seed := range uint64(600) {
		sources = append(sources, Definitions(program.Generate(seed, []program.Language{program.CPlusPlus, program.C}[seed%2])))
	}
	return sources
})

// A change to the generator changes the sum, and what each seed in a report or a test stands for.
func TestSeedsRepeatOnEveryMachine(t *testing.T) {
	const want = "d938b3bd04a89bdc"
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(sample(), "")))); got != want {
		t.Errorf("the programs' sum is %s, not %s", got, want)
	}
}

func TestProgramsAreVaried(t *testing.T) {
	all := strings.Join(sample(), "")
	for _, pattern := range []string{
		`omp teams`, `omp distribute parallel for`, `teams loop`, `target parallel`, `omp for simd`, `omp sections`, `omp masked`, `omp taskloop`,
		`collapse\(3`, `schedule\(guided`, `dist_schedule`, `omp ordered`, `copyprivate`, `\(conditional`, ` private\(`, `firstprivate`,
		`reduction\(max`, `reduction\(\+ : \w+\[`, `reduction\(prog`, `reduction\(task`, `in_reduction`, `scan exclusive`, `task .*depend`,
		`atomic compare`, `atomic capture`, `critical\(`, `Guard<`, `set_nest_lock`, `omp_get_thread_num\(\)\]`, `\*\(void \*\*\)`,
		`update from\(\w+\[[^:\]]+:[^:\]]+:`, `enter data`, `target.* nowait`, `\.f10\[0 :`, `own0`, `= prog\w+call`, `invoke\(`, `static auto`, `printf`,
	} {
		if !regexp.MustCompile(pattern).MatchString(all) {
			t.Errorf("no program has %s", pattern)
		}
	}
	// Programs count as one if they have the same directives and kinds of clause in the same order.
	shapes, directive, arguments := map[string]bool{}, regexp.MustCompile(`#pragma.*`), regexp.MustCompile(`\(\S.*?\)+( |$)`)
	for _, source := range sample() {
		var shape []string
		for _, line := range directive.FindAllString(source, -1) {
			shape = append(shape, arguments.ReplaceAllString(line, " "))
		}
		shapes[strings.Join(shape, "")] = true
	}
	if len(shapes) < len(sample())*9/10 {
		t.Errorf("%d programs have only %d shapes", len(sample()), len(shapes))
	}
}
