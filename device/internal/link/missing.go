package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FindMissing describes each use of what the device lacks, while the optimiser has
// not yet inlined the users. The CPU image's own linker knows the host's libraries,
// and reports what those lack.
var FindMissing = pass.Pass{Name: "find-missing", Run: findMissing}

// ReportMissing fails the link for those uses that the optimiser has not removed.
var ReportMissing = pass.Pass{Name: "report-missing", Run: reportMissing}

// A gap is a symbol that device code uses and can't have.
type gap struct {
	symbol, message string
}

type gaps []gap

func findMissing(u *pass.Unit) error {
	var found gaps
	for _, symbol := range undefined(u) {
		name := symbol.Name()
		feature, marker := ir.UnsupportedFeature(name)
		isDynamicShared := symbol.Type().Space() == target.Shared
		switch {
		case marker:
			found = append(found, gap{name, fmt.Sprintf("%s uses %s, which device code for %s can't", userOf(symbol), feature, u.Target.Name)})
		case !u.Target.GPU, isDynamicShared:
		case symbol.Linkage() == llvm.ExternalWeak:
			symbol.ReplaceWith(llvm.Null(symbol.Type()))
		default:
			found = append(found, gap{name, fmt.Sprintf("undefined symbol %q in device code for %s, used by %s\nnote: %s",
				ir.Demangle(name), u.Target.Name, userOf(symbol), advice(name))})
		}
	}
	for _, global := range u.Module.Globals() {
		if u.Target.GPU && global.IsThreadLocal() {
			found = append(found, gap{global.Name(), fmt.Sprintf("%s uses the thread-local variable %q, which device code for %s can't",
				userOf(global), ir.Demangle(global.Name()), u.Target.Name)})
		}
	}
	*pass.State[gaps](u) = found
	return nil
}

func advice(symbol string) string {
	switch {
	case strings.HasPrefix(symbol, "__kmpc_doacross_"):
		return "doacross loops, ordered(n), are not supported on GPUs"
	case symbol == "__kmpc_task_allow_completion_event":
		return "detached tasks are not supported on GPUs"
	case strings.HasPrefix(symbol, "__kmpc_"), strings.HasPrefix(symbol, "omp_"), strings.HasPrefix(symbol, "__tgt_"):
		return "offcc's GPU runtime does not support this OpenMP feature: use it outside the target region"
	case strings.HasPrefix(symbol, "__cxa_"), strings.Contains(symbol, "__throw_"):
		return "device code can't throw or catch C++ exceptions"
	}
	return "only the host has it: define it between `#pragma omp declare target` and `end declare target`, or use it outside the region"
}

// userOf names the first function or variable that uses a symbol.
func userOf(symbol llvm.Value) string {
	users := symbol.Users()
	if len(users) == 0 {
		return "the program"
	}
	// LLVM lists the latest use first.
	switch user := users[len(users)-1]; user.Kind() {
	case llvm.InstructionKind:
		return ir.DescribeSite(user)
	case llvm.GlobalKind, llvm.FunctionKind:
		return ir.Demangle(user.Name())
	default:
		return userOf(user)
	}
}

func reportMissing(u *pass.Unit) error {
	m := u.Module
	var messages []string
	for _, gap := range *pass.State[gaps](u) {
		if slices.ContainsFunc([]llvm.Value{m.Function(gap.symbol), m.Global(gap.symbol)}, func(v llvm.Value) bool { return v != 0 && v.IsUsed() }) {
			messages = append(messages, gap.message)
		}
	}
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "\nerror: "))
}
