package device

import (
	"fmt"
	"slices"

	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/vendors"
	"github.com/offcc/offcc/device/internal/workaround"
)

// PassOptions are for those who look into the passes of a job.
type PassOptions struct {
	// DumpAfter names passes, or is "all". Each writes its result to DumpStem.NN-NAME.ll,
	// or to .out once code is generated.
	DumpAfter []string `json:",omitempty"`
	DumpStem  string   `json:",omitempty"`
	// VerifyEach runs LLVM's verifier after every pass.
	VerifyEach bool `json:",omitempty"`
	// NoWorkarounds names workarounds to leave out, which shows whether LLVM still has their faults.
	NoWorkarounds []string `json:",omitempty"`
}

// Check refuses the names of unknown passes and workarounds.
func (o PassOptions) Check() error {
	for _, name := range o.DumpAfter {
		has := func(v vendors.Vendor) bool { return slices.Contains(passNames(v), name) }
		if name != pass.All && !slices.ContainsFunc(vendors.All, has) {
			return fmt.Errorf("unknown pass %q\nnote: --offload-print-passes lists them", name)
		}
	}
	for _, name := range o.NoWorkarounds {
		if !slices.Contains(workaround.Names(), name) {
			return fmt.Errorf("unknown workaround %q\nnote: the workarounds are %v", name, workaround.Names())
		}
	}
	return nil
}

func (o PassOptions) forRun() pass.Options {
	return pass.Options{VerifyEach: o.VerifyEach, DumpAfter: o.DumpAfter, DumpStem: o.DumpStem}
}

// PassNames lists the passes on a front end's IR and on host IR, and then those of a target's
// split and link, in order. Each runs only where it applies.
func (t Target) PassNames() ([]string, error) {
	v, err := t.Vendor.find()
	if err != nil {
		return nil, err
	}
	return passNames(v), nil
}

func passNames(v vendors.Vendor) []string {
	var names []string
	for _, p := range slices.Concat(frontEndPasses(true, false), offerPasses(), frontEndPasses(false, false), hostPasses(), countPasses(), splitPasses(false), linkPasses(v)) {
		names = append(names, p.Name)
	}
	return names
}
