package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// libmIntrinsics are those that a GPU back end can't select, or only roughly.
// Each has a function of the same name and arguments in libm.
var libmIntrinsics = []string{
	"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh",
	"exp", "exp2", "exp10", "log", "log2", "log10", "pow", "lround", "llround", "lrint", "llrint",
}

// lowerMath turns the program's math intrinsics into calls, before libm is linked.
func lowerMath(m llvm.Module, t *target.Traits) {
	for _, fn := range m.Functions() {
		parts := strings.Split(fn.Name(), ".")
		if len(parts) < 3 || parts[0] != "llvm" {
			continue
		}
		for _, call := range ir.CallsOf(fn) {
			switch name := parts[1]; {
			case slices.Contains(libmIntrinsics, name), name == "ldexp" && t.TextOnly:
				callLibm(call, name, name+"f", call.Args())
			case name == "powi" && !call.Operand(1).IsConstant():
				callLibm(call, "__powidf2", "__powisf2", call.Args())
			case name == "sincos", name == "modf", name == "frexp" && t.TextOnly:
				callLibmForPair(call, name)
			}
		}
	}
	for _, fn := range ir.Definitions(m) {
		for _, inst := range fn.Instructions() {
			if inst.Opcode() == llvm.FRem {
				callLibm(inst, "fmod", "fmodf", inst.Operands())
			}
		}
	}
}

// callLibm replaces inst, lane by lane if it works on vectors.
func callLibm(inst llvm.Value, double, single string, args []llvm.Value) {
	b, m, result := llvm.Before(inst), inst.Function().Module(), inst.Type()
	scalar := func(result llvm.Type, args []llvm.Value) llvm.Value {
		name, returned := single, result
		switch args[0].Type().Kind() {
		case llvm.DoubleKind:
			name = double
		case llvm.FP128Kind, llvm.X86FP80Kind:
			name = double + "l"
		case llvm.FloatKind:
		default:
			// The 16-bit types go by way of float.
			narrow := args[0].Type()
			for i, arg := range args {
				if arg.Type() == narrow {
					args[i] = b.Cast(llvm.FPExt, arg, llvm.Float())
				}
			}
			if result == narrow {
				returned = llvm.Float()
			}
		}
		if result.Kind() == llvm.IntKind {
			return b.Convert(ir.CallNamed(b, m, name, llvm.Int(64), args...), result)
		}
		value := ir.CallNamed(b, m, name, returned, args...)
		if returned != result {
			value = b.Cast(llvm.FPTrunc, value, result)
		}
		return value
	}
	if result.Kind() != llvm.VectorKind {
		ir.Replace(inst, scalar(result, args))
		return
	}
	vector := llvm.Poison(result)
	for lane := range result.Lanes() {
		elements := slices.Clone(args)
		for i, arg := range args {
			if arg.Type().Kind() == llvm.VectorKind {
				elements[i] = b.Lane(arg, lane)
			}
		}
		vector = b.WithLane(vector, lane, scalar(result.Element(), elements))
	}
	ir.Replace(inst, vector)
}

// callLibmForPair replaces an intrinsic that gives two results.
func callLibmForPair(call llvm.Value, name string) {
	x, m := call.Operand(0), call.Function().Module()
	var suffix string
	switch x.Type().Kind() {
	case llvm.FloatKind:
		suffix = "f"
	case llvm.DoubleKind:
	default:
		return
	}
	var first, second llvm.Value
	if name == "sincos" {
		b := llvm.Before(call)
		first, second = ir.CallNamed(b, m, "sin"+suffix, x.Type(), x), ir.CallNamed(b, m, "cos"+suffix, x.Type(), x)
	} else {
		secondType := llvm.Poison(call.Type()).Element(1).Type()
		slot := ir.Slot(call.Function(), secondType, 0)
		b := llvm.Before(call)
		first = ir.CallNamed(b, m, name+suffix, x.Type(), x, slot)
		second = b.Load(secondType, slot)
	}
	b := llvm.Before(call)
	ir.Replace(call, b.WithField(b.WithField(llvm.Poison(call.Type()), 0, first), 1, second))
}
