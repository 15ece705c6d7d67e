package llvm25

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// instruction gives the instructions that do today what i did.
func (t *translator) instruction(f *function, i *instruction) []string {
	var text string
	switch i.opcode {
	case "malloc":
		return t.malloc(i)
	case "free":
		t.declared["@free"] = true
		text = "call void @free(" + t.typedValues(i.operands) + ")"
	case "call":
		if isOldIntrinsic(i.callee(), len(i.call.parameters)) {
			return t.intrinsic(i)
		}
		if strings.HasPrefix(i.callee(), "@llvm.arm.neon.") {
			// Today's LLVM crashes as it upgrades those that have since gained a parameter.
			t.fail(i.line, "NEON's intrinsics are not supported in this dialect")
		}
		text = t.call(i.call)
	case "ret":
		return t.ret(f, i)
	case "br", "unreachable":
		text = words(i.opcode, t.typedValues(i.operands))
	case "switch":
		var cases []string
		for pair := range slices.Chunk(i.operands[2:], 2) {
			cases = append(cases, t.typedValues(pair))
		}
		text = "switch " + t.typedValues(i.operands[:2]) + " [" + words(cases...) + "]"
	case "phi":
		var edges []string
		for pair := range slices.Chunk(i.operands, 2) {
			edges = append(edges, "["+commas(each(pair, t.value))+"]")
		}
		text = words("phi", t.types.spell(i.typ), commas(edges))
	case "alloca":
		text = "alloca " + t.types.spellMemory(i.typ) + when(len(i.operands) > 0, ", ") + t.typedValues(i.operands) + alignment(i.align)
	case "load":
		text = words("load", words(i.modifiers...), t.types.spell(t.types.pointee(i.operands[0].typ))+",", t.typedValues(i.operands)) + alignment(i.align)
	case "store":
		text = words("store", words(i.modifiers...), t.typedValues(i.operands)) + alignment(i.align)
	case "va_arg":
		text = "va_arg " + t.typedValues(i.operands) + ", " + t.types.spell(i.typ)
	default:
		text = words(t.operation(&i.operation, false))
	}
	return []string{named(i, text)}
}

func named(i *instruction, text string) string { return when(i.name != "", i.name+" = ") + text }

// temporary names a value that the old instruction did without.
func (t *translator) temporary() string {
	t.temporaries++
	return fmt.Sprint("%upgrade.", t.temporaries)
}

// ret gathers several results, as LLVM 2.3 wrote them, into a struct.
func (t *translator) ret(f *function, i *instruction) []string {
	switch len(i.operands) {
	case 0:
		return []string{"ret void"}
	case 1:
		return []string{"ret " + t.typedValues(i.operands)}
	}
	var steps []string
	typ, result := t.types.spell(f.result), "undef"
	for index, operand := range i.operands {
		next := t.temporary()
		steps = append(steps, fmt.Sprintf("%s = insertvalue %s %s, %s, %d", next, typ, result, t.typedValue(operand), index))
		result = next
	}
	return append(steps, words("ret", typ, result))
}

// sizeType is size_t.
func (t *translator) sizeType() string {
	for item := range strings.SplitSeq(t.module.layout, "-") {
		if rest, ok := strings.CutPrefix(item, "p:"); ok {
			bits, _, _ := strings.Cut(rest, ":")
			return "i" + bits
		}
	}
	return "i64"
}

func (t *translator) allocatorDeclaration(name string) string {
	if name == "@free" {
		return "declare void @free(ptr)"
	}
	return "declare noalias ptr @malloc(" + t.sizeType() + ")"
}

func (t *translator) malloc(i *instruction) []string {
	t.declared["@malloc"] = true
	var steps []string
	count := "i32 1"
	if len(i.operands) > 0 {
		// The count is unsigned, and getelementptr would extend its sign.
		wide := t.temporary()
		steps, count = []string{wide + " = zext " + t.typedValues(i.operands) + " to i64"}, "i64 "+wide
	}
	end, size := t.temporary(), t.temporary()
	return append(steps,
		fmt.Sprintf("%s = getelementptr %s, ptr null, %s", end, t.types.spellMemory(i.typ), count),
		fmt.Sprintf("%s = ptrtoint ptr %s to %s", size, end, t.sizeType()),
		named(i, fmt.Sprintf("call ptr @malloc(%s %s)", t.sizeType(), size)))
}

func (t *translator) call(c *call) string {
	typ := c.result
	if whole := calledType(typ, t.types.resolve); whole != nil {
		typ = whole
	}
	indirect := indirectOperands(c.callee)
	var arguments []string
	for index, p := range c.parameters {
		var element string
		if index < len(indirect) && indirect[index] {
			element = "elementtype(" + t.types.spellMemory(t.types.pointee(p.typ)) + ")"
		}
		arguments = append(arguments, words(t.parameterType(p), element, t.value(p.value)))
	}
	return words(when(c.tail, "tail"), "call", c.convention, words(c.resultAttributes...), t.types.spell(typ),
		t.value(c.callee)+"("+commas(arguments)+")", words(c.attributes...))
}

// indirectOperands says which arguments of inline assembly are addresses of its operands.
func indirectOperands(callee *value) []bool {
	if callee.kind != assembly {
		return nil
	}
	var indirect []bool
	for constraint := range strings.SplitSeq(irtext.Unquote(callee.constraints), ",") {
		isAddress := strings.HasPrefix(strings.TrimLeft(constraint, "=&"), "*")
		if isAddress || !strings.HasPrefix(constraint, "=") && !strings.HasPrefix(constraint, "~") {
			indirect = append(indirect, isAddress)
		}
	}
	return indirect
}

func isDebugIntrinsic(name string) bool { return strings.HasPrefix(name, "@llvm.dbg.") }

// isOldIntrinsic says whether LLVM no longer knows an intrinsic in this form.
func isOldIntrinsic(name string, parameters int) bool {
	name, ok := strings.CutPrefix(name, "@llvm.")
	if !ok {
		return false
	}
	switch name {
	case "memcpy.i32", "memcpy.i64", "memmove.i32", "memmove.i64", "memset.i32", "memset.i64", "memory.barrier",
		"dbg.stoppoint", "dbg.func.start", "dbg.region.start", "dbg.region.end", "eh.exception", "eh.selector.i32", "eh.selector.i64":
		return true
	case "prefetch":
		return parameters == 3
	}
	return strings.HasPrefix(name, "atomic.")
}

func (t *translator) intrinsic(i *instruction) []string {
	name := strings.TrimPrefix(i.callee(), "@llvm.")
	var args []*value
	for _, p := range i.call.parameters {
		args = append(args, p.value)
	}
	family, rest, _ := strings.Cut(name, ".")
	switch {
	case (family == "memcpy" || family == "memmove" || family == "memset") && len(args) == 4 && args[3].kind == literal:
		align := when(args[3].text != "0", " align "+args[3].text)
		second, overload := t.typedValue(args[1]), ".p0."
		if family != "memset" {
			second, overload = "ptr"+align+" "+t.value(args[1]), ".p0.p0."
		}
		return []string{fmt.Sprintf("call void @llvm.%s%s%s(ptr%s %s, %s, %s, i1 false)", family, overload, rest, align, t.value(args[0]), second, t.typedValue(args[2]))}
	case name == "prefetch" && len(args) == 3:
		return []string{"call void @llvm.prefetch.p0(" + t.typedValues(args) + ", i32 1)"}
	case name == "memory.barrier":
		return []string{"fence seq_cst"}
	case strings.HasPrefix(name, "atomic.cmp.swap.") && len(args) == 3:
		pair := t.temporary()
		return []string{pair + " = cmpxchg " + t.typedValues(args) + " seq_cst seq_cst",
			named(i, fmt.Sprintf("extractvalue { %s, i1 } %s, 0", t.types.spell(args[1].typ), pair))}
	case family == "atomic" && atomicOperation(rest) != "" && len(args) == 2:
		return []string{named(i, words("atomicrmw", atomicOperation(rest), t.typedValues(args), "seq_cst"))}
	}
	t.fail(i.line, "%s with %d arguments is not supported", i.callee(), len(args))
	return nil
}

// atomicOperation has no nand, which was ~a & b to GCC 4.2 and is ~(a & b) today.
func atomicOperation(name string) string {
	operation, _, _ := strings.Cut(strings.TrimPrefix(name, "load."), ".")
	switch operation {
	case "swap":
		return "xchg"
	case "add", "sub", "and", "or", "xor", "min", "max", "umin", "umax":
		return operation
	}
	return ""
}
