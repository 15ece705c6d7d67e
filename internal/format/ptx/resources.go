package ptx

import (
	"slices"
	"strings"
)

// Resources are what a kernel needs, as far as its PTX tells. The assembler
// decides the hardware registers, and may add spills to the stack.
type Resources struct {
	// Registers and Predicates count the virtual registers of the kernel's own body.
	Registers, Predicates int
	// SharedBytes is the static shared memory of the kernel and all it may call.
	SharedBytes uint64
	// StackBytes is each thread's local memory on the deepest chain of calls.
	StackBytes uint64
	// DynamicStack says that recursion or alloca may take more than StackBytes.
	DynamicStack bool
	// Shared lists the shared variables in the order of their addresses. Those
	// of unknown size come last, and all start where dynamic shared memory does.
	Shared []Placement
}

// A Placement is a variable with its address.
type Placement struct {
	Variable *Variable
	Offset   uint64
}

// AlignUp rounds n up to a multiple of a power of two.
func AlignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

// A CallGraph says what each function of a module uses.
type CallGraph struct {
	nodes map[*Function]*node
}

type node struct {
	callees []*node
	shared  []*Variable
	frame   uint64
	allocas bool
}

// CallGraph analyses the module. An indirect call counts as a call of each
// function whose address is taken.
func (m *Module) CallGraph() *CallGraph {
	g := &CallGraph{nodes: make(map[*Function]*node, len(m.Functions))}
	for _, f := range m.Functions {
		g.nodes[f] = new(node)
	}
	indirect := new(node)
	for _, v := range m.Variables {
		for _, r := range v.Init.Relocations {
			if f := m.functions[r.Symbol]; f != nil && !f.Kernel {
				indirect.callees = append(indirect.callees, g.nodes[f.Definition()])
			}
		}
	}
	for _, f := range m.Functions {
		if f.Scope != nil {
			g.scan(f, indirect)
		}
	}
	return g
}

func (g *CallGraph) scan(f *Function, indirect *node) {
	n := g.nodes[f]
	n.frame = localBytes(f.Scope, 0)
	for i := range f.Body {
		in := &f.Body[i]
		opcode, _, _ := strings.Cut(in.Opcode, ".")
		n.allocas = n.allocas || opcode == "alloca"
		in.Walk(func(o *Operand) {
			switch {
			case o.Kind == VariableOperand && o.Symbol.Variable.Space == Shared:
				n.shared = append(n.shared, o.Symbol.Variable)
			case o.Kind == FunctionOperand && opcode == "call":
				n.callees = append(n.callees, g.nodes[o.Symbol.Function.Definition()])
			case o.Kind == FunctionOperand && !o.Symbol.Function.Kernel:
				indirect.callees = append(indirect.callees, g.nodes[o.Symbol.Function.Definition()])
			case o.Kind == LabelOperand && opcode == "call":
				n.callees = append(n.callees, indirect)
			}
		})
	}
}

func localBytes(s *Scope, offset uint64) uint64 {
	for _, v := range s.Variables {
		if v.Space == Local {
			offset = AlignUp(offset, v.Align) + v.Size
		}
	}
	end := offset
	for _, child := range s.Children {
		end = max(end, localBytes(child, offset))
	}
	return end
}

// Resources gives the needs of one of the module's kernels.
func (g *CallGraph) Resources(kernel *Function) Resources {
	var r Resources
	for _, register := range kernel.Registers {
		if register.Type == Pred {
			r.Predicates++
		} else {
			r.Registers++
		}
	}
	r.placeShared(r.explore(g.nodes[kernel]))
	return r
}

// explore measures the stack, and gives the shared variables that root reaches.
func (r *Resources) explore(root *node) (shared []*Variable) {
	type visit struct {
		node    *node
		next    int
		deepest uint64
	}
	const unfinished = ^uint64(0)
	depth := map[*node]uint64{root: unfinished}
	for path := []visit{{node: root}}; len(path) > 0; {
		top := &path[len(path)-1]
		if top.next == len(top.node.callees) {
			depth[top.node] = top.node.frame + top.deepest
			shared = append(shared, top.node.shared...)
			r.DynamicStack = r.DynamicStack || top.node.allocas
			path = path[:len(path)-1]
			continue
		}
		callee := top.node.callees[top.next]
		bytes, seen := depth[callee]
		switch {
		case !seen:
			depth[callee] = unfinished
			path = append(path, visit{node: callee})
			continue
		case bytes == unfinished:
			r.DynamicStack = true
		default:
			top.deepest = max(top.deepest, bytes)
		}
		top.next++
	}
	r.StackBytes = depth[root]
	return shared
}

func (r *Resources) placeShared(used []*Variable) {
	slices.SortFunc(used, func(a, b *Variable) int {
		if a.Line != b.Line {
			return a.Line - b.Line
		}
		return strings.Compare(a.Name, b.Name)
	})
	var dynamic []*Variable
	dynamicAlign := uint64(1)
	for _, v := range slices.Compact(used) {
		if v.Size == 0 {
			dynamic = append(dynamic, v)
			dynamicAlign = max(dynamicAlign, v.Align)
			continue
		}
		offset := AlignUp(r.SharedBytes, v.Align)
		r.Shared = append(r.Shared, Placement{v, offset})
		r.SharedBytes = offset + v.Size
	}
	r.SharedBytes = AlignUp(r.SharedBytes, dynamicAlign)
	for _, v := range dynamic {
		r.Shared = append(r.Shared, Placement{v, r.SharedBytes})
	}
}
