package openmp

import (
	"regexp"
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// OwnAllocated gives each thread its own copy of a local that has a predefined allocator. For a GPU, clang makes one
// variable of it for the whole device, or with omp_pteam_mem_alloc for the team. That stays if one thread of the team declares it.
var OwnAllocated = onProgram("own-allocated-locals", func(p *program, _ *pass.Unit) error {
	for _, global := range slices.DeleteFunc(p.module.Globals(), func(v llvm.Value) bool { return allocatedName(v) == "" }) {
		f := p.functions[onlyUser(global)]
		// In a plain kernel, this is the way to declare shared memory.
		if f == nil || !slices.ContainsFunc(f.kernels, func(k *kernel) bool { return k.start != 0 }) {
			continue
		}
		if global.Type().Space() == target.Shared && f.runsOncePerTeam() && !slices.ContainsFunc(f.kernels, func(k *kernel) bool { return k.config.SPMD }) {
			continue
		}
		name, address := global.Name(), ir.NewAlloca(f.Function, global.ValueType(), global.Align())
		for _, record := range f.Function.Records() {
			if declared := record.Declared(); declared != 0 && ir.Strip(declared) == global {
				record.Redeclare(ir.Strip(address))
			}
		}
		replaceConstant(global, address, llvm.Before(ir.AfterAllocas(f.Function)))
		global.ReplaceWith(llvm.Poison(global.Type()))
		global.Delete()
		ir.Strip(address).SetName(name)
	}
	return nil
})

// A static local's name also has its function's.
var localName = regexp.MustCompile(`^([^.]+)(\.[0-9]+)?$`)

// allocatedName gives the name of the local for which clang has made a variable, or nothing for any other variable.
func allocatedName(global llvm.Value) string {
	parts := localName.FindStringSubmatch(global.Name())
	if parts == nil || ir.HasPrefix(parts[1], "_Z") || !global.Linkage().IsLocal() || global.Initializer() != llvm.Poison(global.ValueType()) {
		return ""
	}
	return parts[1]
}

// onlyUser gives the function that uses a variable, if there is one and it takes only the generic address.
func onlyUser(global llvm.Value) (fn llvm.Value) {
	only := true
	ir.Reach([]llvm.Value{global}, func(constant llvm.Value) (derived []llvm.Value) {
		for _, user := range constant.Users() {
			switch {
			case ir.IsPointer(constant) && constant.Type() != ir.Ptr() && user.Opcode() != llvm.AddrSpaceCast:
				only = false
			case user.Kind() == llvm.InstructionKind:
				only, fn = only && (fn == 0 || fn == user.Function()), user.Function()
			case user.Kind() == llvm.ExpressionKind:
				derived = append(derived, user)
			default:
				only = false
			}
		}
		return derived
	})
	if !only {
		return 0
	}
	return fn
}

// replaceConstant has instructions use a value in place of a constant, and computes what other constants make of it.
func replaceConstant(constant, value llvm.Value, b llvm.Builder) {
	for _, user := range constant.Users() {
		switch {
		case user.Kind() == llvm.InstructionKind:
			ir.ReplaceOperand(user, constant, value)
		case user.Opcode() == llvm.AddrSpaceCast && user.Type() == value.Type():
			replaceConstant(user, value, b)
		default:
			operands := user.Operands()
			for i, operand := range operands {
				if operand == constant {
					operands[i] = value
				}
			}
			replaceConstant(user, ir.Rebuild(b, user, operands), b)
		}
	}
}
