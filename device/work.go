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
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/split"
	"github.com/offcc/offcc/internal/format/offload"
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
		return job.Host.do(job.Passes)
	case job.Split != nil:
		return job.Split.do(job.Passes)
	case job.Count != nil:
		return job.Count.do()
	case job.Link != nil:
		return job.Link.do(job.Passes)
	}
	return errors.New("the job names no work")
}

func (job *PrepareHost) do(o PassOptions) error {
	_, traits, err := Host.traits(o)
	if err != nil {
		return err
	}
	m, err := split.Host(job.Input, traits)
	if err != nil {
		return err
	}
	return os.WriteFile(job.Output, m.Bitcode(), 0o666)
}

func (job *Split) do(o PassOptions) error {
	_, traits, err := job.Target.traits(o)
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

func (job *Link) do(o PassOptions) error {
	vendor, traits, err := job.Target.traits(o)
	if err != nil {
		return err
	}
	u := &pass.Unit{Target: traits, OptLevel: job.OptLevel, Inputs: job.Inputs, Probes: job.Probes,
		Libraries: job.Libraries, VendorMath: job.VendorMath, KeepVariables: job.KeepVariables, Assembly: job.Assembly,
		Manifest: &offload.Manifest{Version: offload.ManifestVersion}}
	options := o.forRun()
	options.Save = map[string]string{link.FinishManifest.Name: job.SaveIR}
	if err := pass.Run(u, linkPasses(vendor), options); err != nil {
		return err
	}
	manifest, err := u.Manifest.Encode()
	if err != nil {
		return err
	}
	if job.ToolOptions != "" {
		err = os.WriteFile(job.ToolOptions, []byte(vendor.ToolOptions(u.Code)), 0o666)
	}
	return errors.Join(err, os.WriteFile(job.Output, u.Code, 0o666), os.WriteFile(job.Manifest, manifest, 0o666))
}
