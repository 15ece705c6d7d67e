package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/internal/compat"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/internal/ir/llvm"
)

func TestRepairs(t *testing.T) {
	passtest.Golden(t, compat.StridedUpdates, compat.FlangSections, compat.FlangArrayReductions, compat.FlangCPUReductions, compat.FlangArguments,
		compat.FlangTemporaries, compat.StaticGuards, compat.ReductionAlignment, compat.LoopSteps, compat.SimdSchedules, compat.PrivateArguments, compat.VariableOrder)
}

func describeSource(_ *testing.T, u *pass.Unit) {
	*pass.State[compat.Source](u) = compat.Source{Host: u.Module, Files: []compat.File{{Device: 0xfe, Inode: 0x1234, Name: "main.cpp"}}}
}

func TestKernelNames(t *testing.T) {
	passtest.Suite{Passes: []pass.Pass{compat.KernelNames}, Setup: describeSource}.Run(t)
}

func TestLambdaSwaps(t *testing.T) {
	passtest.Suite{Passes: []pass.Pass{compat.LambdaSwaps}, Setup: describeSource, Show: func(_ *testing.T, u *pass.Unit) string {
		warnings := pass.State[compat.Source](u).Warnings
		return strings.Join(append(warnings, fmt.Sprintf("warnings: %d\n", len(warnings))), "\n")
	}}.Run(t)
}

func TestSpareOpenMPOpt(t *testing.T) {
	passtest.Suite{Passes: []pass.Pass{compat.SpareOpenMPOpt}, Setup: func(t *testing.T, u *pass.Unit) {
		if strings.HasSuffix(t.Name(), ".many") {
			for i := range 301 {
				u.Module.AddGlobal(fmt.Sprintf("added%d.region_id", i), llvm.Int(8), 0)
			}
		}
	}, Show: func(t *testing.T, u *pass.Unit) string {
		ir.DeleteGlobals(u.Module, "added")
		return passtest.Print(t, u)
	}}.Run(t)
}
