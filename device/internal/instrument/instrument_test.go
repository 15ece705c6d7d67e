package instrument_test

import (
	"testing"

	"github.com/offcc/offcc/device/internal/instrument"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/internal/format/offload"
)

func TestAddProbes(t *testing.T) {
	passtest.Suite{Passes: []pass.Pass{instrument.AddProbes}, Setup: func(_ *testing.T, u *pass.Unit) {
		const probes = offload.CountLines | offload.ProbeEdge | offload.TraceCmp
		u.Probes = map[string]offload.Probes{u.Inputs[0]: probes}
		instrument.Mark(u.Module, probes)
	}}.Run(t)
}

func TestCountHostLines(t *testing.T) { passtest.Golden(t, instrument.CountHostLines) }
