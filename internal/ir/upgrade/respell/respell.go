// Package respell changes the few things in the IR of LLVM 3.7 and later that
// today's no longer reads. That text is not yet as today's LLVM prints it, so the
// package works on tokens, and keeps each line where it was. It has no state.
package respell

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/ir/irtext"
)

// An edit replaces the text between two offsets.
type edit struct {
	start, end int
	text       string
}

type respeller struct {
	*irtext.Scanner
	text  string
	edits []edit
	// hoisted has the new instructions of the current function's entry block.
	// names maps the text of each to its result.
	hoisted []string
	names   map[string]string
}

// Text gives the IR in today's spelling. What it does not understand stays as it is.
func Text(text string) string {
	r := &respeller{Scanner: irtext.NewScanner(text), text: text}
	for !r.Done() {
		if r.Is("define") {
			r.function()
		} else {
			r.word()
		}
	}
	if len(r.edits) == 0 || r.Err != nil {
		return text
	}
	var result strings.Builder
	at := 0
	for _, e := range r.edits {
		result.WriteString(text[at:e.start] + e.text + strings.Repeat("\n", strings.Count(text[e.start:e.end], "\n")))
		at = e.end
	}
	return result.String() + text[at:]
}

// word takes a token, and respells it if need be.
func (r *respeller) word() {
	switch {
	case r.Is("DW_CC_LLVM_OpenCLKernel"):
		r.edits = append(r.edits, edit{r.Token.Start, r.Token.End, "DW_CC_LLVM_DeviceKernel"})
	case r.isOldInRange():
		r.edits = append(r.edits, edit{r.Token.Start, r.Token.End, ""})
	}
	r.Next()
}

// isOldInRange finds the mark on a vtable's index, which LLVM 19 made a range of bytes. It is only a hint.
func (r *respeller) isOldInRange() bool { return r.Is("inrange") && r.Peek().Text != "(" }

func (r *respeller) function() {
	r.findBody()
	if r.Token.Kind == irtext.Label {
		r.Next()
	}
	entry := len(r.edits)
	r.edits = append(r.edits, edit{start: r.Previous.End, end: r.Previous.End})
	r.hoisted, r.names = nil, map[string]string{}
	for depth := 1; depth > 0 && !r.Done(); {
		if r.atExpression() {
			start := r.Token.Start
			if text, changed := r.expression(); changed {
				r.edits = append(r.edits, edit{start, r.Previous.End, text})
			}
			continue
		}
		if r.Is("{") {
			depth++
		} else if r.Is("}") {
			depth--
		}
		r.word()
	}
	if r.edits[entry].text = strings.Join(r.hoisted, ""); len(r.hoisted) == 0 {
		r.edits = slices.Delete(r.edits, entry, entry+1)
	}
}

// findBody passes a function's header and its opening brace.
func (r *respeller) findBody() {
	for !r.Done() && r.Token.Kind != irtext.Global {
		r.word()
	}
	for depth := 0; !r.Done(); r.word() {
		switch {
		case r.Is("("):
			depth++
		case r.Is(")"):
			depth--
		case r.Is("{") && depth == 0 && r.Previous.Text != "!":
			r.Next()
			return
		}
	}
}

// An opcodeClass says what a constant expression's opcode is like.
type opcodeClass struct{ known, removed, twoOperands bool }

func classOf(opcode string) opcodeClass {
	switch opcode {
	case "add", "sub", "xor":
		return opcodeClass{known: true, twoOperands: true}
	case "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp":
		return opcodeClass{known: true, removed: true, twoOperands: true}
	case "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "fneg", "select", "extractvalue", "insertvalue":
		return opcodeClass{known: true, removed: true}
	case "trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast", "getelementptr", "extractelement", "insertelement", "shufflevector":
		return opcodeClass{known: true}
	}
	return opcodeClass{}
}

// atExpression tells a constant expression from an instruction, which has a type before any parenthesis.
func (r *respeller) atExpression() bool {
	if r.Token.Kind != irtext.Word || !classOf(r.Token.Text).known {
		return false
	}
	ahead := *r.Scanner
	if opcode := ahead.Next().Text; opcode == "icmp" || opcode == "fcmp" {
		ahead.Next()
	}
	for ahead.Is("nsw", "nuw", "nusw", "exact", "inbounds") {
		ahead.Next()
	}
	return ahead.Is("(")
}

// expression reads a constant expression. If LLVM no longer has it, or a part of
// it, it becomes an instruction in the entry block, where it precedes every use.
func (r *respeller) expression() (text string, changed bool) {
	r.Enter()
	defer r.Leave()
	class := classOf(r.Token.Text)
	var opcode, operands []string
	for !r.Done() && !r.Accept("(") {
		opcode = append(opcode, r.Next().Text)
	}
	hoist := class.removed
	// An instruction has no type before its second operand, which lies between these tokens.
	typeStart, typeEnd, typeOffset := 0, 0, 0
	for depth := 0; !r.Done() && (depth > 0 || !r.Is(")")); {
		if r.Token.Start < typeOffset {
			typeEnd = len(operands) + 1
		}
		switch {
		case r.atExpression():
			inner, innerChanged := r.expression()
			operands, changed, hoist = append(operands, inner), changed || innerChanged, hoist || inner[0] == '%'
			continue
		case r.isOldInRange():
			r.Next()
			changed = true
			continue
		case r.Is("(", "[", "{", "<"):
			depth++
		case r.Is(")", "]", "}", ">"):
			depth--
		case r.Is(",") && depth == 0 && class.twoOperands && typeOffset == 0:
			ahead := *r.Scanner
			ahead.Next()
			ahead.Type()
			typeStart, typeEnd, typeOffset = len(operands)+1, len(operands)+1, ahead.Previous.End
		}
		// A string's c must touch its quote.
		if token := r.Next(); token.Kind == irtext.String && len(operands) > 0 {
			operands[len(operands)-1] += token.Text
		} else {
			operands = append(operands, token.Text)
		}
	}
	r.Expect(")")
	if !hoist || r.Err != nil || typeEnd > len(operands) {
		return strings.Join(opcode, " ") + " (" + strings.Join(operands, " ") + ")", changed
	}
	instruction := strings.Join(slices.Concat(opcode, operands[:typeStart], operands[typeEnd:]), " ")
	if r.names[instruction] == "" {
		r.names[instruction] = fmt.Sprint("%upgrade.constant.", len(r.names))
		r.hoisted = append(r.hoisted, " "+r.names[instruction]+" = "+instruction+" ")
	}
	return r.names[instruction], true
}
