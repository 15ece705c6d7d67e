package link

import (
	"github.com/offcc/offcc/device/internal/instrument"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
)

// LowerOpenMP lowers the OpenMP calls.
var LowerOpenMP = pass.Pass{Name: "lower-openmp", Run: func(u *pass.Unit) error {
	if !u.Target.GPU {
		openmp.LowerForCPU(u.Module)
		return nil
	}
	runtime, err := u.Library(openMPLibrary)
	if err != nil {
		return err
	}
	u.Manifest.Kernels, err = openmp.Lower(u.Module, runtime, u.Target, u.Kernels)
	return err
}}

// AddProbes instruments the inputs that ask for it.
var AddProbes = pass.Pass{Name: "add-probes", When: func(u *pass.Unit) bool { return len(u.Probes) > 0 }, Run: func(u *pass.Unit) error {
	described, variables, err := instrument.Device(u.Module, u.Target)
	u.Manifest.Coverage, u.Variables = described, append(u.Variables, variables...)
	return err
}}
