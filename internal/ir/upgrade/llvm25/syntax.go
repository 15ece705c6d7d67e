// Package llvm25 translates the assembly language of LLVM 2.5 into today's.
//
// Each statement of the output is on the line that it had in the input, and the
// debug metadata follows the last, so LLVM's complaints about the output have the
// input's line numbers. Checks that LLVM makes anyway, such as whether operands
// agree in type, are left to it. A Module is not changed once it is parsed.
package llvm25

import "github.com/offcc/offcc/internal/ir/irtext"

// A Module is a parsed file.
type Module struct {
	// verbatim has the statements that have not changed.
	verbatim  []statement
	layout    string
	types     []*typeDefinition
	globals   []*global
	functions []*function
}

// A statement is text that belongs on a line.
type statement struct {
	line int
	text string
}

type typeDefinition struct {
	line int
	name string
	body *irtext.Type
}

// A global is a variable or an alias.
type global struct {
	line int
	name string
	linkage
	// keyword is "global", "constant" or "alias".
	keyword     string
	threadLocal bool
	space       uint64
	typ         *irtext.Type
	// value is nil for a declaration.
	value   *value
	section string
	align   uint64
}

// A linkage is in today's words.
type linkage struct{ kind, visibility, storage string }

// A signature is what a function and a call have in common.
type signature struct {
	convention       string
	resultAttributes []string
	// result may be a pointer to the whole function's type, in a call.
	result     *irtext.Type
	parameters []parameter
	attributes []string
}

// A parameter's value is the argument in a call, and else its name or nothing.
type parameter struct {
	*value
	attributes []string
}

type function struct {
	line, lastLine int
	name           string
	linkage
	signature
	variadic bool
	// blocks is empty for a declaration.
	blocks []*block
}

type block struct {
	line int
	// name is as an operand spells it, with its %.
	name         string
	instructions []*instruction
}

type instruction struct {
	line int
	// name is empty if there is no result.
	name string
	operation
	align uint64
	call  *call
}

// An operation is an instruction or a constant expression.
type operation struct {
	opcode string
	// modifiers are the words after the opcode, such as a predicate or volatile.
	modifiers []string
	operands  []*value
	// typ is what is allocated, cast to, or taken by va_arg.
	typ *irtext.Type
	// indices are those of extractvalue and insertvalue.
	indices []uint64
}

type call struct {
	signature
	tail   bool
	callee *value
}

type valueKind uint8

const (
	literal valueKind = iota // a number, null, undef and the like
	localName
	globalName
	byteString
	aggregate
	expression
	assembly
)

type value struct {
	kind valueKind
	line int
	typ  *irtext.Type
	// text is the token, an aggregate's opening bracket, or all of inline assembly but its constraints.
	text        string
	constraints string
	// operation holds an expression, or an aggregate's elements as its operands.
	operation
}

// stripped looks through constant casts, and addresses of first elements.
func (v *value) stripped() *value {
	for v.kind == expression && v.keepsAddress() {
		v = v.operands[0]
	}
	return v
}

// keepsAddress says whether the result is the first operand under another type.
func (o *operation) keepsAddress() bool {
	if o.opcode != "getelementptr" {
		return o.opcode == "bitcast"
	}
	for _, index := range o.operands[1:] {
		if !index.isZero() {
			return false
		}
	}
	return true
}

func (v *value) isZero() bool {
	return v.kind == literal && (v.text == "0" || v.text == "null" || v.text == "zeroinitializer" || v.text == "false")
}

// callee names the function that an instruction calls directly, if it does.
func (i *instruction) callee() string {
	if i.call == nil || i.call.callee.stripped().kind != globalName {
		return ""
	}
	return i.call.callee.stripped().text
}

// A form is a group of opcodes that share a syntax.
type form uint8

const (
	otherForm form = iota
	binaryForm
	comparisonForm
	castForm
	// listForm has typed operands between commas, and indexedForm numbers after those.
	listForm
	indexedForm
)

func formOf(opcode string) form {
	switch opcode {
	case "add", "sub", "mul", "fadd", "fsub", "fmul", "udiv", "sdiv", "fdiv", "urem", "srem", "frem", "shl", "lshr", "ashr", "and", "or", "xor":
		return binaryForm
	case "icmp", "fcmp":
		return comparisonForm
	case "trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "ptrtoint", "inttoptr", "bitcast":
		return castForm
	case "getelementptr", "select", "extractelement", "insertelement", "shufflevector":
		return listForm
	case "extractvalue", "insertvalue":
		return indexedForm
	}
	return otherForm
}

func isTerminator(opcode string) bool {
	return opcode == "ret" || opcode == "br" || opcode == "switch" || opcode == "unreachable"
}
