package link

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A gap is a symbol that device code uses and can't have.
type gap struct {
	symbol, message string
}

type gaps []gap

// findMissing describes each use of what the device lacks. The CPU image's own
// linker knows the host's libraries, and reports what those lack.
func (p *Program) findMissing() gaps {
	var found gaps
	for _, symbol := range undefined(p.Module) {
		name := symbol.Name()
		feature, marker := ir.UnsupportedFeature(name)
		isDynamicShared := symbol.Type().Space() == target.Shared
		switch {
		case marker:
			found = append(found, gap{name, fmt.Sprintf("%s uses %s, which device code for %s can't", userOf(symbol), feature, p.target.Name)})
		case !p.target.GPU, isDynamicShared:
		case symbol.Linkage() == llvm.ExternalWeak:
			symbol.ReplaceWith(llvm.Null(symbol.Type()))
		default:
			found = append(found, gap{name, fmt.Sprintf("undefined symbol %q in device code for %s, used by %s\nnote: %s",
				ir.Demangle(name), p.target.Name, userOf(symbol), advice(name))})
		}
	}
	for _, global := range p.Module.Globals() {
		if p.target.GPU && global.IsThreadLocal() {
			found = append(found, gap{global.Name(), fmt.Sprintf("%s uses the thread-local variable %q, which device code for %s can't",
				userOf(global), ir.Demangle(global.Name()), p.target.Name)})
		}
	}
	return found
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

// stillUsed reports the gaps that the optimiser has not removed.
func (g gaps) stillUsed(m llvm.Module) error {
	var messages []string
	for _, gap := range g {
		if slices.ContainsFunc([]llvm.Value{m.Function(gap.symbol), m.Global(gap.symbol)}, func(v llvm.Value) bool { return v != 0 && v.IsUsed() }) {
			messages = append(messages, gap.message)
		}
	}
	if len(messages) == 0 {
		return nil
	}
	return errors.New(strings.Join(messages, "\nerror: "))
}

// checkCallTypes refuses calls that don't match their callee, which the
// optimiser would silently treat as unreachable. They arise where code split
// from x86-64 IR passes a structure to code compiled for the GPU.
func (p *Program) checkCallTypes() error {
	if !p.target.GPU {
		return nil
	}
	for _, fn := range ir.Definitions(p.Module) {
		for _, call := range ir.CallsOf(fn) {
			if call.CallType() == fn.ValueType() {
				continue
			}
			// A C function with no prototype is called as variadic.
			sameArgs := slices.EqualFunc(call.Args(), fn.ValueType().Params(), func(arg llvm.Value, t llvm.Type) bool { return arg.Type() == t })
			if sameArgs && !fn.ValueType().IsVariadic() && ir.Redirect(call, fn, call.Args()) {
				continue
			}
			return fmt.Errorf("%s calls %s as `%s`, but device code for %s defines it as `%s`\n"+
				"note: check its declaration, and build both files the same way: from source, or from host-only IR",
				ir.DescribeSite(call), ir.Demangle(fn.Name()), call.CallType(), p.target.Name, fn.ValueType())
		}
	}
	return nil
}
