package split

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// DropUnwinding turns invokes into calls, and removes the landing pads. No exception
// is thrown on a GPU: __cxa_throw fails the link if it is reached.
var DropUnwinding = derivingForGPU("drop-unwinding", func(u *pass.Unit) error {
	err := runOnAll(u.Module, "function(lower-invoke,unreachableblockelim)")
	for _, fn := range ir.Definitions(u.Module) {
		fn.DropPersonality()
	}
	return err
})

// runOnAll runs function passes even on the functions marked optnone, which they skip.
func runOnAll(m llvm.Module, pipeline string) error {
	var unoptimised []llvm.Value
	for _, fn := range ir.Definitions(m) {
		if fn.Attr(llvm.OnFunction, "optnone") != 0 {
			fn.RemoveAttrs(llvm.OnFunction, "optnone")
			unoptimised = append(unoptimised, fn)
		}
	}
	err := ir.RunPasses(m, pipeline)
	for _, fn := range unoptimised {
		fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("optnone"))
	}
	return err
}

// RetargetFunctions takes from each function what ties it to the host.
var RetargetFunctions = derivingForGPU("retarget-functions", func(u *pass.Unit) error {
	m, t := u.Module, u.Target
	for _, fn := range m.Functions() {
		if ir.IsIntrinsic(fn.Name()) {
			continue
		}
		fn.RemoveAttrs(llvm.OnFunction, "target-cpu", "target-features", "tune-cpu", "min-legal-vector-width", "probe-stack",
			"uwtable", "ssp", "sspstrong", "sspreq", "sanitize_address", "sanitize_thread", "sanitize_memory", "nosync",
			"instrument-function-entry-inlined")
		// Any of them may reach a barrier.
		fn.AddAttrs(llvm.OnFunction, llvm.NewAttr("convergent"), llvm.NewAttr("nounwind"))
		fn.SetSection("")
		if t.StackSpace != 0 {
			dropByValue(fn)
		}
		for _, inst := range fn.Instructions() {
			// A phi's value is made or used by an instruction that is marked itself.
			if feature := hostFeature(inst); feature != "" && inst.Opcode() != llvm.Phi {
				ir.MarkUnsupported(inst, feature)
			}
			if inst.Opcode() == llvm.Call && t.StackSpace != 0 {
				for i := range inst.Args() {
					inst.RemoveAttrs(llvm.OnParam(i), "byval")
				}
			}
		}
	}
	return nil
})

// hostFeature names what an instruction needs that no GPU has, if anything.
func hostFeature(inst llvm.Value) string {
	if slices.ContainsFunc(append(inst.Operands(), inst), func(v llvm.Value) bool { return v.Type().Kind() == llvm.X86FP80Kind }) {
		return "long double"
	}
	if op := inst.Opcode(); op != llvm.Call && op != llvm.CallBr {
		return ""
	}
	callee := inst.Callee()
	switch name := callee.Name(); {
	case callee.Kind() == llvm.InlineAsmKind:
		// An empty statement with no operands is only a barrier to the optimiser.
		if text := callee.AssemblyText(); text != "" || len(inst.Args()) > 0 || inst.Type().Kind() != llvm.VoidKind {
			return fmt.Sprintf("x86 inline assembly %q", text)
		}
	case strings.HasPrefix(name, "llvm.x86."):
		return "the x86 intrinsic " + name
	case strings.HasPrefix(name, "llvm.va_start"):
		return "x86-64's va_list (compile this function from source instead)"
	}
	return ""
}

// dropByValue has the callee copy each structure passed by value. Where the
// stack is an address space of its own, a generic pointer can't be byval.
func dropByValue(fn llvm.Value) {
	for i := range fn.Params() {
		if fn.Attr(llvm.OnParam(i), "byval") != 0 && !fn.IsDeclaration() {
			ir.CopyByValue(fn, i)
		}
		fn.RemoveAttrs(llvm.OnParam(i), "byval")
	}
}

// MoveAddressSpaces gives the module the target's triple and layout, and puts its allocas and globals where those say.
var MoveAddressSpaces = derivingForGPU("move-address-spaces", func(u *pass.Unit) error {
	machine, err := u.Target.Machine(0)
	if err != nil {
		return err
	}
	machine.Adopt(u.Module)
	if u.Target.StackSpace != 0 {
		moveAllocas(u.Module, u.Target.StackSpace)
	}
	ir.MoveGlobals(u.Module, u.Target.GlobalSpace)
	return nil
})

func moveAllocas(m llvm.Module, space llvm.AddrSpace) {
	stack, overload := llvm.Pointer(space), fmt.Sprintf(".p%d", space)
	for _, fn := range ir.Definitions(m) {
		for _, inst := range fn.Instructions() {
			if inst.Opcode() != llvm.Alloca || inst.Type() == stack {
				continue
			}
			b, name := llvm.Before(inst), inst.Name()
			moved := b.Alloca(inst.AllocatedType(), inst.Operand(0))
			moved.SetAlign(inst.Align())
			ir.Replace(inst, b.Convert(moved, ir.Ptr()))
			moved.SetName(name)
		}
	}
	for _, marker := range []string{"llvm.lifetime.start", "llvm.lifetime.end"} {
		for _, call := range ir.Calls(m, marker+".p0") {
			if alloca := ir.Strip(call.Operand(0)); alloca.Opcode() == llvm.Alloca {
				ir.CallNamed(llvm.Before(call), m, marker+overload, llvm.Void(), alloca)
			}
			call.Delete()
		}
	}
	for _, call := range ir.Calls(m, "llvm.stacksave.p0") {
		b := llvm.Before(call)
		ir.Replace(call, b.Convert(ir.CallNamed(b, m, "llvm.stacksave"+overload, stack), ir.Ptr()))
	}
	for _, call := range ir.Calls(m, "llvm.stackrestore.p0") {
		b := llvm.Before(call)
		ir.Replace(call, ir.CallNamed(b, m, "llvm.stackrestore"+overload, llvm.Void(), b.Convert(call.Operand(0), stack)))
	}
}
