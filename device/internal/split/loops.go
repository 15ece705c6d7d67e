package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

func isLoopStart(inst llvm.Value) bool {
	return strings.HasPrefix(inst.CalleeName(), openmp.ThreadsInit+"_")
}

// isDistribute tells the host's distribute loops, which share an entry point with `for`.
func isDistribute(init llvm.Value) bool {
	schedule := openmp.Schedule(init)
	return schedule == openmp.TeamsBlocked || schedule == openmp.TeamsChunked
}

// combinedLoop finds the distribute loop whose bounds a fork passes on, as
// `distribute parallel for` does, or returns 0.
func combinedLoop(f *fork) llvm.Value {
	args := f.args()
	if f.kind == teamsFork || len(args) < 2 {
		return 0
	}
	lower, upper := loadedFrom(args[0]), loadedFrom(args[1])
	if lower == 0 || lower.Opcode() != llvm.Alloca {
		return 0
	}
	for _, user := range lower.Users() {
		if isLoopStart(user) && isDistribute(user) && user.Operand(openmp.InitLower) == lower && user.Operand(openmp.InitUpper) == upper {
			return user
		}
	}
	return 0
}

func loadedFrom(v llvm.Value) llvm.Value {
	if op := v.Opcode(); op == llvm.ZExt || op == llvm.SExt {
		v = v.Operand(0)
	}
	if v.Opcode() != llvm.Load {
		return 0
	}
	return v.Operand(0)
}

// ConvertLoops gives distribute loops their own entry point, and marks those of a
// combined construct whose schedules the link may choose.
var ConvertLoops = derivingForGPU("convert-loops", func(u *pass.Unit) error {
	m := u.Module
	for _, f := range findForks(m).all {
		outer := combinedLoop(f)
		if outer == 0 || f.kind != parallelFork {
			continue
		}
		inner := slices.DeleteFunc(f.body().Instructions(), func(inst llvm.Value) bool { return !isLoopStart(inst) })
		if len(inner) != 1 || openmp.Schedule(inner[0]) != openmp.ThreadsBlocked {
			continue
		}
		inner[0].SetOperand(openmp.InitSchedule, llvm.Int32(openmp.ThreadsAnyWay))
		if openmp.Schedule(outer) == openmp.TeamsBlocked {
			outer.SetOperand(openmp.InitSchedule, llvm.Int32(openmp.TeamsAnyWay))
		}
	}
	for _, init := range ir.Calls(m, ir.LoopVariants(openmp.ThreadsInit)...) {
		if isDistribute(init) || openmp.Schedule(init) == openmp.TeamsAnyWay {
			name := openmp.TeamsInit + strings.TrimPrefix(init.CalleeName(), openmp.ThreadsInit)
			init.SetCallee(m.Declare(name, init.CallType()))
		}
	}
	return nil
})
