package driver

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/driver/internal/fortran"
	"github.com/offcc/offcc/driver/internal/plan"
)

// flangErrors are how flang reports code that it can't compile, even where it then leaves that out and ends with status 0.
var flangErrors = []string{"error: loc(", "): error: "}

// flangNotes say how to do without what flang lacks.
var flangNotes = []plan.Note{
	{Diagnostic: "OpenMP ATOMIC COMPARE", Text: "for a pointer, put each access of it in a `critical` construct"},
	{Diagnostic: "lastprivate clause in constructs other than", Text: "for a pointer, a common block or `conditional`, write one combined directive with no num_teams, or `target parallel do`"},
	{Diagnostic: "unsupported defaultmap behaviour", Text: "a module's file does not say which variables are `declare target`: list each of its variables in a firstprivate or map clause"},
	{Diagnostic: "COPYPRIVATE variable", Text: "if a BLOCK declares it, declare it outside the region instead, and list it in a private clause"},
	{Diagnostic: "stride cannot be specified", Text: "only `target update` may have a stride: map the whole range"},
	{Diagnostic: "Unhandled clause", Text: "flang 22 lacks this clause here: leave it out, or write a combined directive as separate ones"},
	{Diagnostic: "could not retrieve symbol address", Text: "if a `target update` names a common block, list its variables instead"},
	{Diagnostic: "zero sized array section", Text: "flang would map the whole array: leave the item out"},
	{Diagnostic: "OmpDeclareVariantDirective", Text: "call the variant yourself, under a test of omp_is_initial_device() or of a macro that -Xarch_device defines"},
	{Diagnostic: "METADIRECTIVE", Text: "write the directive itself, or choose it with the preprocessor"},
}

// incompleteVersion is part of a warning that each run of flang gives, even under -w.
const incompleteVersion = "in flang is still incomplete"

// openMPVersion is 0 for flang's own choice.
func (c *compile) openMPVersion() (version int) {
	for _, flag := range c.FrontEnd {
		if number, found := strings.CutPrefix(flag, "-fopenmp-version="); found {
			version, _ = strconv.Atoi(number)
		}
	}
	return version
}

func versionFlags(version int) []string {
	return frontEndFlag(true, "-fopenmp-version="+strconv.Itoa(version))
}

// keepThreadLimits compiles a Fortran source that has a thread_limit clause as OpenMP 5.1 at least, and says whether that is a change.
// Under earlier versions, flang loses that clause of a combined `target teams` before it writes IR.
func (c *compile) keepThreadLimits(preprocessed []byte) bool {
	const firstVersion = 51
	// The clause may be under a test of the version. The compile itself reports a source that can't be read.
	text, _ := os.ReadFile(c.Source)
	if c.openMPVersion() >= firstVersion || !fortran.NamesThreadLimit(text) && !fortran.NamesThreadLimit(preprocessed) {
		return false
	}
	flags := versionFlags(firstVersion)
	c.FrontEnd, c.Muted = slices.Concat(c.FrontEnd, flags), []string{incompleteVersion}
	for i, d := range c.Devices {
		c.Devices[i].Flags = slices.Concat(d.Flags, flags)
	}
	return true
}
