package debuginfo

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A declaration is the storage that a #dbg_declare names, seen through casts.
type declaration struct {
	storage llvm.Value
	operand string
}

// Prepare readies a lowered module for the optimiser. It consumes m.
func (p *Pass) Prepare(m llvm.Module) (llvm.Module, error) {
	var declarations []declaration
	for _, r := range records(m) {
		var d declaration
		if declared := r.Declared(); declared != 0 {
			// The optimiser and the back end follow a variable only from the slot itself.
			if base := ir.Strip(declared); base.Opcode() == llvm.Alloca || isShared(base) {
				d = declaration{base, operand(base)}
			}
		}
		declarations = append(declarations, d)
	}
	l := newListing(m)
	p.settleUnits(l, m)
	stripSpaces(l)
	dropStaleDeclarations(l)
	restoreReferences(l)

	types := p.newPointerTypes(l, m)
	uses := map[ref]int{}
	for _, r := range l.records {
		if !r.deleted && r.kind != labelRecord {
			uses[r.args[variableArg]]++
		}
	}
	for i, r := range l.records {
		d := declarations[i]
		if r.deleted || d.storage == 0 {
			continue
		}
		r.args[operandArg] = d.operand
		if r.args[expressionArg] != (expression{}).String() {
			continue
		}
		variable := l.node(r.args[variableArg])
		if !isShared(d.storage) {
			types.fitVariable(variable, d.storage.AllocatedType())
		} else if uses[variable.ref] == 1 {
			p.followSharedLocal(l, r, d.storage)
		}
	}
	for _, global := range m.Globals() {
		for _, attached := range l.attachments(global) {
			if attached.get("expr") == (expression{}).String() {
				types.fitVariable(l.follow(attached, "var"), global.ValueType())
			}
		}
	}
	return l.parse(m, p.Target.Name)
}

// settleUnits picks the form of DWARF that the repair reads, and how much of it there is.
func (p *Pass) settleUnits(l *listing, m llvm.Module) {
	for flag := range l.each("") {
		if len(flag.fields) != 3 {
			continue
		}
		// The back end for NVPTX always writes version 2.
		if flag.fields[1] == `!"Dwarf Version"` && !p.nvptx {
			flag.fields[2] = "i32 5"
		} else if flag.fields[1] == `!"DWARF64"` {
			flag.fields[2] = "i32 0"
		}
	}
	if !p.nvptx && !slices.ContainsFunc(m.NamedMetadata("llvm.module.flags"), isVersionFlag) {
		l.lines = append(l.lines, "!llvm.module.flags = !{"+l.add("", "i32 7", `!"Dwarf Version"`, "i32 5").ref+"}")
	}
	someUnoptimised := slices.ContainsFunc(ir.Definitions(m), isOptnone)
	for unit := range l.each("DICompileUnit") {
		// Indices of names hold the offsets of entries, which the repair moves.
		unit.set("nameTableKind", "None")
		unit.set("splitDebugFilename", "")
		// With anything more than line directives, ptxas refuses to optimise.
		optimised := p.OptLevel > 0 && (unit.get("isOptimized") == "true" || !someUnoptimised)
		if p.nvptx && optimised && !p.KeepVariables && unit.get("emissionKind") != "NoDebug" {
			unit.set("emissionKind", "DebugDirectivesOnly")
		}
		// PTX has no section for macros, and ptxas refuses the one that LLVM would write.
		if p.nvptx {
			unit.set("macros", "")
		}
	}
}

func isVersionFlag(flag llvm.Value) bool {
	return flag.NodeOperands()[1].NodeText() == "Dwarf Version"
}

func stripSpaces(l *listing) {
	for _, r := range l.records {
		for i, arg := range r.args {
			if strings.HasPrefix(arg, expressionPrefix) {
				r.args[i] = withoutSpaces(arg)
			}
		}
	}
	for attached := range l.each("DIGlobalVariableExpression") {
		attached.set("expr", withoutSpaces(attached.get("expr")))
	}
}

func isUndefined(operand string) bool {
	return operand == "!{}" || strings.HasSuffix(operand, " poison") || strings.HasSuffix(operand, " undef")
}

// dropStaleDeclarations keeps each variable's last declaration, where LLVM would
// keep the first. Move adds one, and so does clang for the counter of a loop
// that it first uses to test whether the loop runs at all.
func dropStaleDeclarations(l *listing) {
	type instance struct{ variable, fragment, inlinedAt string }
	seen := map[instance]bool{}
	for _, r := range slices.Backward(l.records) {
		if r.kind != declareRecord {
			continue
		}
		site := l.node(r.args[len(r.args)-1])
		key := instance{r.args[variableArg], parseExpression(r.args[expressionArg]).fragment, site.get("inlinedAt")}
		if !isUndefined(r.args[operandArg]) {
			r.deleted, seen[key] = seen[key], true
		}
	}
	for _, r := range l.records {
		if r.kind == declareRecord && isUndefined(r.args[operandArg]) {
			site := l.node(r.args[len(r.args)-1])
			r.deleted = seen[instance{r.args[variableArg], "", site.get("inlinedAt")}]
		}
	}
}

// restoreReferences makes a region's shared variables read as they do in the
// source. Under -g, clang puts a region's code in NAME_debug__, called by NAME.
// For a GPU it describes the references that NAME passes on as pointers.
func restoreReferences(l *listing) {
	type parameter struct{ function, name string }
	references := map[parameter]ref{}
	key := func(variable *node) parameter {
		return parameter{l.follow(variable, "scope").get("name"), variable.get("name")}
	}
	for variable := range l.each("DILocalVariable") {
		if variable.get("arg") != "" && l.follow(variable, "type").get("tag") == "DW_TAG_reference_type" {
			wrapper := key(variable)
			wrapper.function = strings.TrimSuffix(wrapper.function, `"`) + `_debug__"`
			references[wrapper] = variable.get("type")
		}
	}
	for variable := range l.each("DILocalVariable") {
		if reference := references[key(variable)]; reference != "" && variable.get("arg") != "" {
			variable.set("type", reference)
		}
	}
}
