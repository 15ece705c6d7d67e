package debuginfo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// sharedAnnotation names the annotation by which the repair finds a variable that
// is in shared memory. Its value is an index into Pass.shared.
const sharedAnnotation = `!"offcc.shared"`

// maxLDSBytes is the shared memory that every AMD GPU gives a team.
const maxLDSBytes = 64 << 10

// A sharedPiece places bits of a variable, or all of it if bits is 0. NVPTX's
// offset counts from a symbol, and AMDGPU's from the start of LDS.
type sharedPiece struct {
	symbol         string
	offset         uint64
	firstBit, bits uint64
}

// sharedIndex reads a variable's annotation, which it adds if need be.
func (p *Pass) sharedIndex(l *listing, variable *node) int {
	for _, r := range l.follow(variable, "annotations").fields {
		if annotation := l.node(r).fields; len(annotation) == 2 && annotation[0] == sharedAnnotation {
			if index, err := strconv.Atoi(strings.TrimPrefix(annotation[1], "i64 ")); err == nil && 0 <= index && index < len(p.shared) {
				return index
			}
		}
	}
	p.shared = append(p.shared, nil)
	annotation := l.add("", sharedAnnotation, fmt.Sprint("i64 ", len(p.shared)-1))
	variable.set("annotations", l.add("", append(slices.Clone(l.follow(variable, "annotations").fields), annotation.ref)...).ref)
	return len(p.shared) - 1
}

// followSharedLocal describes the storage of a local variable by a global one
// with the same annotation. No unit lists that one, so it is never emitted, but
// the optimiser keeps it up to date when it splits the storage.
func (p *Pass) followSharedLocal(l *listing, r *record, storage llvm.Value) {
	variable := l.node(r.args[variableArg])
	if variable.get("type") == "" {
		return
	}
	p.sharedIndex(l, variable)
	standIn := l.add("DIGlobalVariable", `name: "shared"`, "type: "+variable.get("type"), "annotations: "+variable.get("annotations"))
	standIn.distinct = true
	l.attach(storage, "dbg", l.add("DIGlobalVariableExpression", "var: "+standIn.ref, "expr: "+expression{}.String()))
	// Any value keeps the variable's entry and its scope alive until the repair.
	r.kind, r.args[operandArg] = valueRecord, "i8 0"
}

// noteShared records where the variables in shared memory are, and takes them from the back end.
func (p *Pass) noteShared(l *listing, m llvm.Module, offsets map[llvm.Value]uint64) {
	for _, global := range sharedGlobals(m) {
		offset, placed := offsets[global]
		for _, attached := range l.attachments(global) {
			line := &l.lines[l.globals[global]]
			*line = strings.ReplaceAll(*line+",", debugAttachment+attached.ref+",", ",")
			*line = strings.ReplaceAll(strings.TrimSuffix(*line, ","), debugAttachment+attached.ref+" ", " ")
			index, e := p.sharedIndex(l, l.follow(attached, "var")), parseExpression(attached.get("expr"))
			piece := sharedPiece{symbol: global.Name(), offset: offset}
			if e.fragment != "" {
				piece.firstBit, piece.bits = operands(e.fragment)[0], operands(e.fragment)[1]
			}
			if len(e.ops) == 1 && strings.HasPrefix(e.ops[0], opPlus) {
				piece.offset, e.ops = piece.offset+operands(e.ops[0])[0], nil
			}
			if len(e.ops) == 0 && (placed || p.nvptx) {
				p.shared[index] = append(p.shared[index], piece)
			}
		}
		if placed {
			l.attach(global, "absolute_symbol", l.add("", fmt.Sprint("i32 ", offset), fmt.Sprint("i32 ", offset+1)))
		}
	}
}

// nameForPTX gives shared variables names that the back end will leave alone.
func nameForPTX(m llvm.Module) {
	for i, global := range sharedGlobals(m) {
		name := strings.Map(func(c rune) rune {
			if c == '$' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' {
				return c
			}
			return '_'
		}, global.Name())
		if global.Linkage().IsLocal() && (name == "" || name != global.Name() || global.Linkage() == llvm.Private) {
			global.SetLinkage(llvm.Internal)
			global.SetName(fmt.Sprintf("_%s$%d", name, i))
		}
	}
}

// layOutLDS gives each shared variable one offset for all kernels, since its
// DWARF can state only one. LLVM would choose offsets kernel by kernel, and
// tell no one. It returns nil, and leaves the job to LLVM, if that can't fit.
func (p *Pass) layOutLDS(m llvm.Module) map[llvm.Value]uint64 {
	variables := sharedGlobals(m)
	if !slices.ContainsFunc(variables, llvm.Value.HasDebugInfo) {
		return nil
	}
	size := func(v llvm.Value) uint64 { return m.SizeOf(v.ValueType()) }
	align := func(v llvm.Value) uint64 { return max(v.Align(), m.AlignOf(v.ValueType())) }
	kernelsOf := p.kernelsOf(m, variables)
	// Arrays of dynamic size go last. Before them, what most kernels use comes first.
	slices.SortStableFunc(variables, func(a, b llvm.Value) int {
		return cmp.Or(cmp.Compare(min(size(b), 1), min(size(a), 1)), cmp.Compare(len(kernelsOf[b]), len(kernelsOf[a])), cmp.Compare(align(b), align(a)))
	})
	offsets, ends := map[llvm.Value]uint64{}, map[llvm.Value]uint64{}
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
			return nil
		}
	}
	for _, v := range variables {
		if size(v) == 0 {
			place(v, dynamicStart)
		}
	}
	for kernel, end := range ends {
		kernel.AddAttrs(llvm.OnFunction, llvm.StringAttr("amdgpu-lds-size", strconv.FormatUint(end, 10)))
	}
	return offsets
}

// kernelsOf finds the kernels that may use each variable.
func (p *Pass) kernelsOf(m llvm.Module, variables []llvm.Value) map[llvm.Value][]llvm.Value {
	graph := ir.NewGraph(m, "")
	// A call through a pointer may pass arguments that differ from the callee's.
	pointedTo := slices.DeleteFunc(slices.Clone(graph.Nodes), func(n *ir.Node) bool {
		return len(n.Function.Users()) == len(ir.CallsOf(n.Function))
	})
	callers := map[llvm.Value][]llvm.Value{}
	for _, kernel := range graph.Nodes {
		if kernel.Function.CallConv() != p.Target.KernelConv {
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
