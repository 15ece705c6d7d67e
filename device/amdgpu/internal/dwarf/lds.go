package dwarf

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/debuginfo"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// maxLDSBytes is the shared memory that every AMD GPU gives a team.
const maxLDSBytes = 64 << 10

// layOutLDS gives each shared variable one offset for all kernels, since its
// DWARF can state only one. LLVM would choose offsets kernel by kernel, and
// tell no one. If one layout can't fit, the job is left to LLVM, and the
// variables have no location.
var layOutLDS = pass.Pass{Name: "debug-lds-layout", When: debuginfo.DescribesShared, Run: func(u *pass.Unit) error {
	variables := debuginfo.SharedGlobals(u.Module)
	// A layout that the input brings is kept.
	if slices.ContainsFunc(variables, func(v llvm.Value) bool { _, fixed := v.AbsoluteAddress(); return fixed }) {
		return nil
	}
	offsets, ends := planLDS(u.Module, variables, kernelsOf(u, variables))
	for variable, offset := range offsets {
		variable.SetAbsoluteAddress(llvm.Int(amdgpu.Shared.PointerBits()), offset)
	}
	for kernel, end := range ends {
		kernel.AddAttrs(llvm.OnFunction, llvm.StringAttr("amdgpu-lds-size", strconv.FormatUint(end, 10)))
	}
	return nil
}}

// planLDS gives each variable's offset and each kernel's size, or nothing if they don't fit.
func planLDS(m llvm.Module, variables []llvm.Value, kernelsOf map[llvm.Value][]llvm.Value) (offsets, ends map[llvm.Value]uint64) {
	size := func(v llvm.Value) uint64 { return m.SizeOf(v.ValueType()) }
	align := func(v llvm.Value) uint64 { return max(v.Align(), m.AlignOf(v.ValueType())) }
	// Arrays of dynamic size go last. Before them, what most kernels use comes first.
	slices.SortStableFunc(variables, func(a, b llvm.Value) int {
		return cmp.Or(cmp.Compare(min(size(b), 1), min(size(a), 1)), cmp.Compare(len(kernelsOf[b]), len(kernelsOf[a])), cmp.Compare(align(b), align(a)))
	})
	offsets, ends = map[llvm.Value]uint64{}, map[llvm.Value]uint64{}
	var dynamicStart uint64
	place := func(v llvm.Value, offset uint64) {
		offsets[v] = offset
		for _, kernel := range kernelsOf[v] {
			ends[kernel] = offset + size(v)
		}
	}
	for _, v := range variables {
		var offset uint64
		for _, kernel := range kernelsOf[v] {
			offset = max(offset, ends[kernel])
		}
		if size(v) == 0 {
			offset = max(offset, dynamicStart)
		}
		if offset = (offset + align(v) - 1) &^ (align(v) - 1); size(v) == 0 {
			dynamicStart = offset
		} else {
			place(v, offset)
		}
		if offset+size(v) > maxLDSBytes {
			return nil, nil
		}
	}
	for _, v := range variables {
		if size(v) == 0 {
			place(v, dynamicStart)
		}
	}
	return offsets, ends
}

// kernelsOf finds the kernels that may use each variable.
func kernelsOf(u *pass.Unit, variables []llvm.Value) map[llvm.Value][]llvm.Value {
	graph := ir.NewGraph(u.Module, "")
	// A call through a pointer may pass arguments that differ from the callee's.
	pointedTo := slices.DeleteFunc(slices.Clone(graph.Nodes), func(n *ir.Node) bool {
		return len(n.Function.Users()) == len(ir.CallsOf(n.Function))
	})
	callers := map[llvm.Value][]llvm.Value{}
	for _, kernel := range graph.Nodes {
		if kernel.Function.CallConv() != u.Target.KernelConv {
			continue
		}
		for _, reached := range ir.Reach([]*ir.Node{kernel}, func(n *ir.Node) []*ir.Node {
			if n.CallsIndirectly {
				return slices.Concat(n.Callees, pointedTo)
			}
			return n.Callees
		}) {
			callers[reached.Function] = append(callers[reached.Function], kernel.Function)
		}
	}
	kernels := map[llvm.Value][]llvm.Value{}
	for _, v := range variables {
		reached := ir.Reach([]llvm.Value{v}, func(user llvm.Value) []llvm.Value {
			switch user.Kind() {
			case llvm.InstructionKind:
				return callers[user.Function()]
			case llvm.FunctionKind:
				return nil
			}
			return user.Users()
		})
		kernels[v] = slices.DeleteFunc(reached, func(user llvm.Value) bool { return user.Kind() != llvm.FunctionKind })
	}
	return kernels
}
