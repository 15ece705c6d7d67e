package split_test

import (
	"testing"

	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/device/internal/split"
)

func TestHostPasses(t *testing.T) {
	passtest.Golden(t, split.CheckKernels, split.HostOfDeviceIR, split.DropEmbeddedCode, split.UpgradeEntries, split.PassHostValues, split.ReduceInEachTeam, split.AddHandles)
}

func TestDevicePasses(t *testing.T) {
	passtest.Golden(t, split.TakeDeviceIR, split.KeepConstructors, split.MakeKernels, split.ExportVariables, split.AnswerAsDevice, split.RefuseHostVariants,
		split.DropHostCode, split.DropUnwinding, split.ChooseSPMD, split.RetargetFunctions, split.ConvertLoops, split.ConvertReductions,
		split.ConvertForks, split.MoveAddressSpaces, split.EncloseKernels,
		split.FlattenForks, split.AdoptRegions, split.JoinLeagueReductions, split.DealLoops, split.LimitThreads, split.ReachLinkedVariables)
}
