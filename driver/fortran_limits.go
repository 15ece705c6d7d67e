package driver

import (
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/system/files"
)

// flangErrors are how flang reports code that it can't compile, even where it then leaves that out and ends with status 0.
var flangErrors = []string{"error: loc(", "): error: "}

const unseen = "offcc rewrites this for flang, unless the directive comes from an included file or a macro: write it in the source itself"

// flangNotes say how to do without what flang lacks.
var flangNotes = []plan.Note{
	{Diagnostic: "OpenMP ATOMIC COMPARE", Text: "write `atomic update` with max or min, or put each access of the variable in a `critical` construct"},
	{Diagnostic: "lastprivate clause in constructs other than", Text: "write `target teams distribute parallel do` as one directive with no num_teams, or `target parallel do`"},
	{Diagnostic: "unsupported defaultmap behaviour", Text: "list the variables in a firstprivate clause"},
	{Diagnostic: "on both MAP and FIRSTPRIVATE", Text: "flang counts every map clause of the procedure: copy the variable to another, and make that firstprivate"},
	{Diagnostic: "Unhandled clause depend", Text: unseen},
	{Diagnostic: "PRIVATE in TARGET construct", Text: unseen},
	{Diagnostic: "stride cannot be specified", Text: "only `target update` may have a stride, in a directive of the source itself: map the whole range"},
	{Diagnostic: "could not retrieve symbol address", Text: "if a `target update` names a common block, list its variables instead"},
	{Diagnostic: "zero sized array section", Text: "flang would map the whole array: leave the item out"},
	{Diagnostic: "OmpDeclareVariantDirective", Text: "call the variant yourself, under a test of omp_is_initial_device() or of a macro that -Xarch_device defines"},
	{Diagnostic: "METADIRECTIVE", Text: "write the directive itself, or choose it with the preprocessor"},
}

// keepThreadLimits compiles a Fortran source that has a thread_limit clause as OpenMP 5.1 at least.
// Under earlier versions, flang loses that clause of a combined `target teams` before it writes IR.
func (c *compile) keepThreadLimits() {
	const firstVersion = 51
	if c.Input.Language != options.Fortran || len(c.Devices) == 0 || c.Source == "-" || files.IsSpecial(c.Source) {
		return
	}
	version := 0
	for _, flag := range c.FrontEnd {
		if number, found := strings.CutPrefix(flag, "-fopenmp-version="); found {
			version, _ = strconv.Atoi(number)
		}
	}
	// The compile itself reports a source that can't be read.
	if text, _ := os.ReadFile(c.Source); version >= firstVersion || !regexp.MustCompile(`(?i)\bthread_limit\b`).Match(text) {
		return
	}
	c.Muted = "OpenMP support for version 51 in flang is still incomplete"
	c.addFlangFlags("-Xflang", "-fopenmp-version="+strconv.Itoa(firstVersion))
}
