// Package pass defines the named steps of the split and the device link, and runs lists of them.
//
// A pass leaves valid IR. One that meets its trigger in a shape it does not
// know takes the slow, right way, or fails with Errorf; it never skips quietly.
// Like package llvm, this one is for one goroutine.
package pass

import (
	"fmt"
	"os"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/workaround"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A Pass is one step.
type Pass struct {
	// Name is in lower case, with hyphens.
	Name string
	// When is asked just before the pass would run. Nil means always.
	When func(*Unit) bool
	// VerifyFirst has the verifier run before the pass in every build. Passes that
	// hand the module to LLVM's optimiser or back end set it: those assume valid IR.
	VerifyFirst bool
	Run         func(*Unit) error
}

// Stages are the places in the device link where a vendor adds passes.
type Stages struct {
	// Joined runs on the program alone, before it is lowered.
	Joined []Pass
	// Linked runs on the program with its libraries, before the optimiser.
	Linked []Pass
	// Optimised runs after the optimiser.
	Optimised []Pass
	// Final runs just before code generation.
	Final []Pass
	// Generated edits the generated code.
	Generated []Pass
}

// OnGPU is a condition for When.
func OnGPU(u *Unit) bool { return u.Target.GPU }

// OnCPU is a condition for When.
func OnCPU(u *Unit) bool { return !u.Target.GPU }

// Needs gives the condition that a workaround is in force.
func Needs(name workaround.Name) func(*Unit) bool {
	return func(u *Unit) bool { return u.Target.Needs(name) }
}

// Errorf makes an error that starts with an instruction's function and source
// line, so the format goes on with a verb: "calls %s with the wrong type".
func Errorf(inst llvm.Value, format string, args ...any) error {
	return fmt.Errorf("%s %w", ir.DescribeSite(inst), fmt.Errorf(format, args...))
}

// All stands for every pass in Options.DumpAfter.
const All = "all"

// Options ask Run for checks and dumps.
type Options struct {
	VerifyEach bool
	// DumpAfter names the passes whose result is written to DumpStem.NN-NAME.ll,
	// where NN is the pass's place in the list. Generated code ends in .out.
	DumpAfter []string
	DumpStem  string
	// Save maps the name of a pass to a file for the IR after it.
	Save map[string]string
}

// Run runs those of the passes that apply, up to the first that fails.
func Run(u *Unit, passes []Pass, o Options) error {
	for i, p := range passes {
		if p.When != nil && !p.When(u) {
			continue
		}
		if p.VerifyFirst {
			if err := u.Module.Verify(); err != nil {
				return fmt.Errorf("internal error: the IR for %s is invalid before the pass %s: %w\nnote: --offload-verify-each names the pass at fault", u.Target.Name, p.Name, err)
			}
		}
		if err := p.Run(u); err != nil {
			return err
		}
		// The dump comes first, since invalid IR is the most worth reading.
		if slices.Contains(o.DumpAfter, p.Name) || slices.Contains(o.DumpAfter, All) {
			if err := dump(u, fmt.Sprintf("%s.%02d-%s", o.DumpStem, i+1, p.Name)); err != nil {
				return err
			}
		}
		if path := o.Save[p.Name]; path != "" {
			if err := os.WriteFile(path, []byte(u.Module.String()), 0o666); err != nil {
				return err
			}
		}
		if o.VerifyEach && u.Code == nil && u.Module != 0 {
			if err := u.Module.Verify(); err != nil {
				return fmt.Errorf("internal error: the pass %s made invalid IR for %s: %w", p.Name, u.Target.Name, err)
			}
		}
	}
	return nil
}

func dump(u *Unit, stem string) error {
	switch {
	case u.Code != nil:
		return os.WriteFile(stem+".out", u.Code, 0o666)
	case u.Module != 0:
		return os.WriteFile(stem+".ll", []byte(u.Module.String()), 0o666)
	}
	return nil
}
