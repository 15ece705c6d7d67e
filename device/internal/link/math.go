package link

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// LowerMath turns the program's math intrinsics into calls, before libm is linked.
var LowerMath = pass.Pass{Name: "lower-math", When: pass.OnGPU, Run: lowerMath}

// libmIntrinsics are those that no GPU back end can select, or only roughly.
// Each has a function of the same name in libm.
var libmIntrinsics = []string{
	"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "sincos", "modf",
	"exp", "exp2", "exp10", "log", "log2", "log10", "pow", "lround", "llround", "lrint", "llrint",
}

func lowerMath(u *pass.Unit) error {
	for _, fn := range u.Module.Functions() {
		parts := strings.Split(fn.Name(), ".")
		if len(parts) < 3 || parts[0] != "llvm" {
			continue
		}
		name := parts[1]
		inLibm := slices.Contains(libmIntrinsics, name) || slices.Contains(u.Target.LibmIntrinsics, name)
		for _, call := range ir.CallsOf(fn) {
			switch {
			case inLibm && call.Type().Kind() == llvm.StructKind:
				callLibmForPair(call, name)
			case inLibm:
				callLibm(call, name, name+"f", call.Args())
			case name == "powi" && !call.Operand(1).IsConstant():
				callLibm(call, "__powidf2", "__powisf2", call.Args())
			}
		}
	}
	for _, fn := range ir.Definitions(u.Module) {
		for _, inst := range fn.Instructions() {
			if inst.Opcode() == llvm.FRem {
				callLibm(inst, "fmod", "fmodf", inst.Operands())
			}
		}
	}
	return nil
}

// callLibm replaces an instruction that has one result.
func callLibm(inst llvm.Value, double, single string, args []llvm.Value) {
	results := byLane(inst, []llvm.Type{inst.Type()}, args, func(types []llvm.Type, args []llvm.Value) []llvm.Value {
		return []llvm.Value{callScalar(inst, double, single, types[0], args...)}
	})
	ir.Replace(inst, results[0])
}

// callLibmForPair replaces sincos, modf or frexp.
func callLibmForPair(call llvm.Value, name string) {
	pair := call.Type()
	results := byLane(call, []llvm.Type{pair.Field(0), pair.Field(1)}, call.Args(), func(types []llvm.Type, args []llvm.Value) []llvm.Value {
		if name == "sincos" {
			return []llvm.Value{callScalar(call, "sin", "sinf", types[0], args[0]), callScalar(call, "cos", "cosf", types[1], args[0])}
		}
		stored := libmType(types[1])
		if stored.Kind() == llvm.IntKind {
			stored = llvm.Int(32)
		}
		address := ir.NewAlloca(call.Function(), stored, 0)
		first := callScalar(call, name, name+"f", types[0], args[0], address)
		b := llvm.Before(call)
		return []llvm.Value{first, fit(b, b.Load(stored, address), types[1])}
	})
	b := llvm.Before(call)
	ir.Replace(call, b.WithField(b.WithField(llvm.Poison(pair), 0, results[0]), 1, results[1]))
}

// byLane builds results of the given types ahead of inst, from one call of scalar or, for vectors, one for each lane.
func byLane(inst llvm.Value, types []llvm.Type, args []llvm.Value, scalar func([]llvm.Type, []llvm.Value) []llvm.Value) []llvm.Value {
	if types[0].Kind() != llvm.VectorKind {
		return scalar(types, args)
	}
	vectors, elementTypes := make([]llvm.Value, len(types)), make([]llvm.Type, len(types))
	for i, t := range types {
		vectors[i], elementTypes[i] = llvm.Poison(t), t.Element()
	}
	for lane := range types[0].Lanes() {
		elements := slices.Clone(args)
		for i, arg := range args {
			if arg.Type().Kind() == llvm.VectorKind {
				elements[i] = llvm.Before(inst).Lane(arg, lane)
			}
		}
		for i, result := range scalar(elementTypes, elements) {
			vectors[i] = llvm.Before(inst).WithLane(vectors[i], lane, result)
		}
	}
	return vectors
}

// callScalar calls the form of a libm function that suits its first argument.
// No library has those for the wider types, so the link reports them by name.
func callScalar(inst llvm.Value, double, single string, result llvm.Type, args ...llvm.Value) llvm.Value {
	b, name := llvm.Before(inst), double+"l"
	switch libmType(args[0].Type()).Kind() {
	case llvm.FloatKind:
		name = single
	case llvm.DoubleKind:
		name = double
	}
	passed := make([]llvm.Value, len(args))
	for i, arg := range args {
		if passed[i] = arg; libmType(arg.Type()) != arg.Type() {
			passed[i] = b.Cast(llvm.FPExt, arg, llvm.Float())
		}
	}
	returned := libmType(result)
	if result.Kind() == llvm.IntKind {
		returned = llvm.Int(64)
	}
	return fit(b, ir.CallNamed(b, inst.Function().Module(), name, returned, passed...), result)
}

// libmType is float for the 16-bit floats, which libm lacks.
func libmType(t llvm.Type) llvm.Type {
	if kind := t.Kind(); kind == llvm.HalfKind || kind == llvm.BFloatKind {
		return llvm.Float()
	}
	return t
}

// fit gives a result of libm as the type that the intrinsic has.
func fit(b llvm.Builder, v llvm.Value, t llvm.Type) llvm.Value {
	switch {
	case v.Type() == t:
		return v
	case t.Kind() != llvm.IntKind:
		return b.Cast(llvm.FPTrunc, v, t)
	case t.Bits() > v.Type().Bits():
		return b.Cast(llvm.SExt, v, t)
	}
	return b.Convert(v, t)
}
