package debuginfo

import (
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

type interim struct{ *Pass }

func following(u *pass.Unit) bool { return pass.State[interim](u).Pass != nil }

// AMDGPU's assembly text is beyond repair, so it gets no variables.
func (i interim) linesOnly(u *pass.Unit) bool { return u.CodeKind() == llvm.Assembly && !i.nvptx }

// The three steps, as passes.
var (
	InterimPrepare = pass.Pass{Name: "prepare-debug", VerifyFirst: true,
		When: func(u *pass.Unit) bool { return New(u.Module, Options{Target: u.Target}) != nil },
		Run: func(u *pass.Unit) (err error) {
			p := pass.State[interim](u)
			p.Pass = New(u.Module, Options{Target: u.Target, OptLevel: u.OptLevel, KeepVariables: u.KeepVariables})
			u.Kernels, u.Variables = nil, nil
			u.Module, err = p.Prepare(u.Module)
			return err
		}}
	InterimFinish = pass.Pass{Name: "finish-debug", VerifyFirst: true, When: following, Run: func(u *pass.Unit) (err error) {
		p := pass.State[interim](u)
		u.Module, err = p.finish(u.Module, p.linesOnly(u))
		return err
	}}
	InterimRepair = pass.Pass{Name: "repair-debug", When: following, Run: func(u *pass.Unit) (err error) {
		switch p := pass.State[interim](u); {
		case p.linesOnly(u):
		case p.nvptx:
			u.Code, err = p.repairPTX(u.Code)
		default:
			u.Code, err = p.repairObject(u.Code)
		}
		return internalError(err)
	}}
)
