package openmp_test

import (
	"testing"

	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass/passtest"
)

func TestPasses(t *testing.T) {
	passtest.Golden(t, openmp.DropWrappers, openmp.SettleAllocas, openmp.RecallLocals, openmp.Unglobalise, openmp.OwnAllocated,
		openmp.WriteReductions, openmp.CapturedGlobals, openmp.ShareCaptures, openmp.CheckUnwritten, openmp.ShareInLeague, openmp.ChooseModes,
		openmp.SpreadLeagues, openmp.ChooseSchedules, openmp.CopyCaptures, openmp.GuardTeams,
		openmp.SpreadLoops, openmp.ShareLocals, openmp.DescribeKernels, openmp.LowerCalls)
}
