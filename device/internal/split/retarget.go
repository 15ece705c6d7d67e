package split

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// dropUnwinding turns invokes into calls, and removes the landing pads.
func dropUnwinding(m llvm.Module) error {
	err := runOnAll(m, "function(lower-invoke,unreachableblockelim)")
	for _, fn := range ir.Definitions(m) {
		fn.DropPersonality()
	}
	return err
}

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

// retargetFunctions takes from each function what ties it to the host.
func retargetFunctions(m llvm.Module, t *target.Traits) {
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
			if feature := hostFeature(inst); feature != "" {
				ir.MarkUnsupported(inst, feature)
			}
			if inst.Opcode() == llvm.Call && t.StackSpace != 0 {
				for i := range inst.Args() {
					inst.RemoveAttrs(llvm.OnParam(i), "byval")
				}
			}
		}
	}
}

// hostFeature names what an instruction needs that no GPU has, if anything.
func hostFeature(inst llvm.Value) string {
	if inst.Type().Kind() == llvm.X86FP80Kind {
		return "long double"
	}
	if op := inst.Opcode(); op != llvm.Call && op != llvm.CallBr {
		return ""
	}
	callee := inst.Callee()
	switch name := callee.Name(); {
	case callee.Kind() == llvm.InlineAsmKind:
		_, text, _ := strings.Cut(callee.String(), `"`)
		// An empty statement with no operands is only a barrier to the optimiser.
		if text, _, _ = strings.Cut(text, `"`); text != "" || len(inst.Args()) > 0 || inst.Type().Kind() != llvm.VoidKind {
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
			ir.CopyParam(fn, i, "byval")
		}
		fn.RemoveAttrs(llvm.OnParam(i), "byval")
	}
}

// moveSlots puts the allocas in the stack's address space. The module must
// already have the target's data layout.
func moveSlots(m llvm.Module, t *target.Traits) {
	if t.StackSpace == 0 {
		return
	}
	stack, overload := llvm.Pointer(t.StackSpace), fmt.Sprintf(".p%d", t.StackSpace)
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
			if slot := ir.Strip(call.Operand(0)); slot.Opcode() == llvm.Alloca {
				ir.CallNamed(llvm.Before(call), m, marker+overload, llvm.Void(), slot)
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
