package device

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/offcc/offcc/device/internal/instrument"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/link"
	"github.com/offcc/offcc/device/internal/split"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// Work does a job. Lines of an error after the first may start with "note: "
// or, for a further error, "error: ".
func Work(job *Job, warnings io.Writer) error {
	// LLVM keeps state per thread, and recurses deeply on the thread's own stack.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := llvm.Open(job.LLVM); err != nil {
		return err
	}
	err := job.do()
	for _, warning := range llvm.Warnings() {
		// A GPU has no use for `simd`, and the host's compile reports its own loops.
		if !strings.Contains(warning, "unable to perform the requested transformation") {
			_, _ = fmt.Fprintf(warnings, "offcc: warning: %s\n", warning)
		}
	}
	return err
}

func (job *Job) do() error {
	switch {
	case job.Host != nil:
		return job.Host.do()
	case job.Split != nil:
		return job.Split.do()
	case job.Count != nil:
		return job.Count.do()
	case job.Link != nil:
		return job.Link.do()
	}
	return errors.New("the job names no work")
}

func (t Target) traits() (*target.Traits, error) {
	switch t.Vendor {
	case AMDGPU:
		return target.AMDGPU(t.Arch)
	case NVPTX:
		return target.NVPTX(t.Arch)
	case CPU:
		return target.CPU(t.Triple()), nil
	}
	return nil, fmt.Errorf("unknown device vendor %q", t.Vendor)
}

func (job *PrepareHost) do() error {
	m, err := split.Host(job.Input, target.CPU(Target{Vendor: CPU}.Triple()))
	if err != nil {
		return err
	}
	return os.WriteFile(job.Output, m.Bitcode(), 0o666)
}

func (job *Split) do() error {
	traits, err := job.Target.traits()
	if err != nil {
		return err
	}
	m, err := split.Device(job.Input, traits)
	if err != nil {
		return err
	}
	if job.Text {
		return os.WriteFile(job.Output, []byte(m.String()), 0o666)
	}
	return os.WriteFile(job.Output, m.Bitcode(), 0o666)
}

func (job *CountLines) do() error {
	m, err := ir.Read(job.Input)
	if err != nil {
		return err
	}
	if err := instrument.Host(m); err != nil {
		return err
	}
	return os.WriteFile(job.Output, m.Bitcode(), 0o666)
}

func (job *Link) do() error {
	traits, err := job.Target.traits()
	if err != nil {
		return err
	}
	program, err := link.Link(link.Options{Inputs: job.Inputs, Target: traits, OptLevel: job.OptLevel, Libraries: job.Libraries, VendorMath: job.VendorMath, Probes: job.Probes,
		KeepVariables: job.KeepVariables})
	if err != nil {
		return err
	}
	if job.SaveIR != "" {
		if err := os.WriteFile(job.SaveIR, []byte(program.Module.String()), 0o666); err != nil {
			return err
		}
	}
	manifest, err := program.Manifest.Encode()
	if err != nil {
		return err
	}
	code, err := program.Emit(job.Assembly)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(job.Output, code, 0o666), os.WriteFile(job.Manifest, manifest, 0o666))
}
