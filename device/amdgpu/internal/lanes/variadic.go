package lanes

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// slotAlign is the alignment of each of AMDGPU's variable arguments. A va_list points to the next one.
const slotAlign = 4

// fixArity moves the code of a variadic function with cuts to one that takes a va_list, and so can be inlined.
// Direct calls then make the list themselves, as the back end would have. The old name still serves pointers.
func (p *program) fixArity(old llvm.Value) {
	name, signature := old.Name(), old.ValueType()
	fixed := ir.MoveBody(old, llvm.Signature(signature.Result(), append(signature.Params(), ir.Ptr())...), 0)
	fixed.SetName(name + ".listed")
	fixed.SetLinkage(llvm.Internal)
	named := len(old.Params())
	for i, param := range old.Params() {
		param.ReplaceWith(fixed.Params()[i])
	}
	for _, call := range ir.Select(fixed, llvm.Call) {
		if strings.HasPrefix(call.CalleeName(), "llvm.va_start") {
			llvm.Before(call).Store(fixed.Params()[named], call.Operand(0))
			call.Delete()
		}
	}
	p.yields[fixed], p.meets[fixed] = p.yields[old], p.meets[old]
	callFixed := func(b llvm.Builder, like llvm.Value, args []llvm.Value, list llvm.Value) llvm.Value {
		call := b.Call(fixed, append(slices.Clone(args[:named]), list)...)
		copyParamAttrs(call, like, named)
		return call
	}
	for _, call := range ir.CallsOf(old) {
		ir.Replace(call, callFixed(llvm.Before(call), call, call.Args(), listArguments(call, named)))
	}

	entry := p.module.AddFunction(name, signature)
	entry.SetLinkage(old.Linkage())
	entry.SetCallConv(old.CallConv())
	entry.AddAttrs(llvm.OnFunction, old.Attrs(llvm.OnFunction)...)
	copyParamAttrs(entry, old, named)
	b := llvm.AtEnd(entry.AddBlock("entry"))
	list := b.Convert(b.Alloca(ir.Ptr(), 0), ir.Ptr())
	ir.CallNamed(b, p.module, "llvm.va_start.p0", llvm.Void(), list)
	if result := callFixed(b, old, entry.Params(), b.Load(ir.Ptr(), list)); signature.Result() == llvm.Void() {
		b.Return()
	} else {
		b.ReturnValue(result)
	}
	old.ReplaceWith(entry)
	delete(p.yields, old)
	delete(p.meets, old)
	old.Delete()
}

// listArguments stores a call's variable arguments, and gives their address.
func listArguments(call llvm.Value, named int) llvm.Value {
	m, args := call.Function().Module(), call.Args()
	typeOf := func(i int) llvm.Type {
		if byValue := call.Attr(llvm.OnParam(i), "byval"); byValue != 0 {
			return byValue.Type()
		}
		return args[i].Type()
	}
	offsets := []uint64{0}
	for i := named; i < len(args); i++ {
		offsets = append(offsets, alignUp(offsets[i-named]+m.SizeOf(typeOf(i)), slotAlign))
	}
	list := ir.NewAlloca(call.Function(), llvm.Array(llvm.Int(8), max(offsets[len(offsets)-1], 1)), slotAlign)
	b := llvm.Before(call)
	for i := named; i < len(args); i++ {
		slot := b.GEP(llvm.Int(8), list, llvm.Int64(int64(offsets[i-named])))
		if call.Attr(llvm.OnParam(i), "byval") != 0 {
			b.Copy(slot, args[i], m.SizeOf(typeOf(i)), 1)
		} else {
			b.Store(args[i], slot).SetAlign(slotAlign)
		}
	}
	return list
}
