package driver

import (
	"errors"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/driver/internal/plan"
	"github.com/offcc/offcc/internal/format/offload"
)

func (b *build) probes(target device.Target) offload.Probes {
	probes, _ := b.opts.Probes(target)
	return probes
}

// checkCoverage names the instrumentation that was asked for and won't be there.
func (b *build) checkCoverage() error {
	if !b.has(options.CFamily, options.Fortran, options.IR, options.OpenCL) {
		return nil
	}
	if b.opts.CountLines && len(b.Targets) == 0 {
		return errors.New("--offload-coverage needs a target\nnote: give each compile its -fopenmp-targets or --offload-arch, even if the file has no offload")
	}
	var flags []string
	for _, target := range b.Targets {
		_, hostOnly := b.opts.Probes(target)
		flags = append(flags, hostOnly...)
	}
	if slices.Sort(flags); len(flags) > 0 {
		b.warn("device code does not support %s\nnote: -Xarch_host passes a flag to the host alone", strings.Join(slices.Compact(flags), ", "))
	}
	return nil
}

// probeFlags have a device pass honour no_sanitize("coverage"). It runs no LLVM pass, so they add no code.
func (u *unit) probeFlags(target device.Target) []string {
	if u.probes(target)&offload.ProbeLevels == 0 {
		return nil
	}
	return frontEndFlag(false, "-fsanitize-coverage-type=3", "-fsanitize-coverage-trace-pc-guard")
}

// planLineCounters gives the host's IR with its lines counted, if that was asked for. IR
// that goes to the user is counted when it comes back.
func (u *unit) planLineCounters(hostIR string, ready *plan.Job, when *plan.Condition) (string, *plan.Job) {
	if !u.opts.CountLines || u.opts.EmitLLVM {
		return hostIR, ready
	}
	count := &device.CountLines{Input: hostIR, Output: u.temporary("-host-counted.bc")}
	return count.Output, &plan.Job{Name: "the line counters of " + u.input.Path, Needs: []*plan.Job{ready}, When: when,
		Command: u.worker(task{Job: device.Job{Count: count}}, u.log.add)}
}
