package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// environmentName is the image's struct offcc_device_env.
const environmentName = "__offcc_device_env"

// defineEnvironment makes room for the structure that the host fills in at load.
func (p *Program) defineEnvironment() {
	environment := p.Module.Global(environmentName)
	if environment == 0 {
		return
	}
	environment.SetInitializer(llvm.Null(environment.ValueType()))
	environment.SetExternallyInitialized()
	p.variables = append(p.variables, environment)
}

// nameSymbols records the roots in the manifest, under names that the target accepts.
func (p *Program) nameSymbols() {
	for i, fn := range p.kernels {
		k := &p.Manifest.Kernels[i]
		k.Name, k.Symbol, k.Params = fn.Name(), p.rename(fn), p.params(fn)
	}
	for _, variable := range p.variables {
		if variable.Name() != environmentName {
			p.Manifest.Globals = append(p.Manifest.Globals,
				offload.Global{Name: variable.Name(), Size: p.Module.SizeOf(variable.ValueType())})
			p.Manifest.Globals[len(p.Manifest.Globals)-1].Symbol = p.rename(variable)
		}
	}
}

// rename spells a symbol with only the characters of a PTX identifier.
func (p *Program) rename(symbol llvm.Value) string {
	if !p.target.TextOnly {
		return symbol.Name()
	}
	var name strings.Builder
	for _, c := range []byte(symbol.Name()) {
		if c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "_$%02x", c)
		}
	}
	symbol.SetName(name.String())
	return symbol.Name()
}

// params lays a kernel's arguments out at their natural alignment.
func (p *Program) params(kernel llvm.Value) []offload.Param {
	var params []offload.Param
	var end uint64
	for i, t := range kernel.ValueType().Params() {
		align := p.Module.AlignOf(t)
		for _, inMemory := range []string{"byval", "byref"} {
			if attr := kernel.Attr(llvm.OnParam(i), inMemory); attr != 0 {
				t, align = attr.Type(), p.Module.AlignOf(attr.Type())
				if stated := kernel.Attr(llvm.OnParam(i), "align"); stated != 0 {
					align = stated.Number()
				}
			}
		}
		offset := (end + align - 1) / align * align
		end = offset + p.Module.SizeOf(t)
		params = append(params, offload.Param{Offset: uint32(offset), Size: uint32(end - offset), Pointer: t.Kind() == llvm.PointerKind})
	}
	return params
}

// addCallers gives each of a CPU image's kernels an entry point that unpacks
// its arguments, so that the runtime calls them all through one type.
func (p *Program) addCallers() {
	graph := ir.NewGraph(p.Module, "")
	for i, kernel := range p.kernels {
		k := &p.Manifest.Kernels[i]
		// The runtime need not prepare libomp for a kernel that never calls it.
		k.Mode = offload.Serial
		if slices.ContainsFunc(graph.Node(kernel).Reach(), func(n *ir.Node) bool { return slices.ContainsFunc(n.LibraryCalls, ir.IsRuntimeCall) }) {
			k.Mode = offload.SPMD
		}
		caller := p.Module.AddFunction(k.Name+".call", llvm.Signature(llvm.Void(), ir.Ptr()))
		b := llvm.AtEnd(caller.AddBlock("entry"))
		var args []llvm.Value
		for j, t := range kernel.ValueType().Params() {
			args = append(args, b.Load(t, b.GEP(llvm.Int(8), caller.Params()[0], llvm.Int32(int64(k.Params[j].Offset)))))
		}
		b.Call(kernel, args...)
		b.Return()
		// Inlined into a caller with no debug information, the kernel would lose its own.
		kernel.RemoveAttrs(llvm.OnFunction, "alwaysinline")
		kernel.AddAttrs(llvm.OnFunction, llvm.NewAttr("noinline"))
		k.Symbol, p.kernels[i] = caller.Name(), caller
	}
}

// finishManifest adds what can be known only once dead code is gone.
func (p *Program) finishManifest() {
	m := p.Module
	if environment := m.Global(environmentName); environment != 0 && environment.IsUsed() {
		p.Manifest.Environment = environmentName
	}
	if !p.target.GPU {
		return
	}
	graph := ir.NewGraph(m, "")
	// The optimiser may add a suffix to a function whose arguments it changes.
	is := func(name string) func(*ir.Node) bool {
		return func(n *ir.Node) bool { return strings.HasPrefix(n.Function.Name(), name) }
	}
	p.Manifest.Heap = slices.ContainsFunc(graph.Nodes, is("__offcc_heap_"))
	for i := range p.Manifest.Kernels {
		k := &p.Manifest.Kernels[i]
		reached := graph.Node(m.Function(k.Symbol)).Reach()
		k.Prints = slices.ContainsFunc(reached, is("__offcc_output_reserve"))
		k.DynamicStack = slices.ContainsFunc(reached, hasUnboundedStack)
	}
}

func hasUnboundedStack(n *ir.Node) bool {
	return n.CallsIndirectly || n.IsRecursive() || slices.ContainsFunc(n.Slots, func(slot llvm.Value) bool {
		return !slot.Operand(0).IsConstant() || slot.Block() != n.Function.Entry()
	})
}
