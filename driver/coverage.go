package driver

import (
	"errors"
	"slices"
	"strings"
)

// checkCoverage names the instrumentation that was asked for and won't be there.
func (b *build) checkCoverage() error {
	if !b.hasSource() {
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
