// Package check is offcc check: it runs a program on an emulator, and turns the
// faults that its runtime finds into reports. Each run is independent.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/offcc/offcc/debug/check/internal/faults"
)

// A Checker runs a program on an emulator, and reports the faults of its kernels.
type Checker struct {
	// Device is emu, emu:amdgcn or emu:nvptx. Empty means emu.
	Device string
	// Text takes each report as it is made, and then a summary.
	Text io.Writer
}

// A Result is what a checked run found.
type Result struct {
	reports []*faults.Report
	status  int
}

// Check calls run, which starts the program with further environment variables and gives its exit status.
func (c Checker) Check(run func(environment []string) (status int, err error)) (*Result, error) {
	device := cmp.Or(c.Device, "emu")
	if device != "emu" && device != "emu:amdgcn" && device != "emu:nvptx" {
		return nil, fmt.Errorf("can't check on device %q\nnote: use --device with emu, emu:amdgcn or emu:nvptx", device)
	}
	folder, _ := os.Getwd() // without it, paths are left whole
	collector := &faults.Collector{Found: func(r *faults.Report) { _, _ = io.WriteString(c.Text, r.Text(folder)) }}
	listener, err := collector.Listen()
	if err != nil {
		return nil, err
	}
	status, err := run(append(listener.Environment(), "OFFCC_DEVICE="+device))
	listener.Close()
	reports, launched, failure := collector.Result()
	if err = errors.Join(err, failure); err != nil {
		return nil, err
	}
	if !launched {
		return nil, errors.New("the program ran no kernel on an emulator, so nothing was checked\n" +
			"note: link it with offcc, and --offload-arch=gfx90a or --offload-arch=sm_90")
	}
	_, err = io.WriteString(c.Text, faults.Summary(reports, status))
	return &Result{reports, status}, err
}

// Errors counts the faults found, warnings aside.
func (r *Result) Errors() int { return faults.Errors(r.reports) }

// JSON gives the reports in offcc's own format.
func (r *Result) JSON() []byte { return faults.JSON(r.reports, r.status) }

// SARIF gives the reports as SARIF 2.1.0, with paths relative to the working directory.
func (r *Result) SARIF() []byte {
	folder, _ := os.Getwd()
	return faults.SARIF(r.reports, folder)
}
