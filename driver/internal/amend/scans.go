package amend

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"slices"
)

// For a worksharing scan of an array whose length is a constant, clang applies a built-in operator to an element and
// a whole array, and no tool can read the IR. Its code for a length that it does not know is right, so Scans hides the length.
// Text does not say which variables are arrays. ScanProbe asks clang, which answers by the symbols that it writes.

// mostRanks is the number of dimensions that the probe asks about. clang refuses an array with more, at its line.
const mostRanks = 8

// unknownZero is a 0 that clang does not fold.
const unknownZero = `*(const volatile char *)""`

var builtInOperators = []string{"+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"}

// isScanned says whether a clause is an inscan reduction with a built-in operator.
func (c clause) isScanned() bool {
	modifiers, _ := c.list()
	return c.name == "reduction" && modifiers.is(0, "inscan", ",") && len(modifiers) > 3 && slices.Contains(builtInOperators, modifiers[2:len(modifiers)-1].String())
}

func (d directive) hasScanBuffer() bool {
	return d.is("for", "parallel for") && slices.ContainsFunc(d.clauses, clause.isScanned)
}

// rankSymbol is in the probe's IR if a directive's variable has more than some dimensions.
func (d directive) rankSymbol(variable tokens, rank int) string {
	return fmt.Sprintf("__offcc_rank_%08x_%d_", crc32.ChecksumIEEE([]byte(d.String()+variable.String())), rank)
}

// rewriteDirectives puts the results of respell, where they are not empty, in the place of the directives.
func rewriteDirectives(text []byte, respell func(directive) string) []byte {
	var edits []edit
	for _, s := range findSites(tokenise(text)) {
		changed, spelt := false, ""
		for _, d := range s.directives {
			own := respell(d)
			if changed = changed || own != ""; own == "" {
				own = d.pragma()
			}
			spelt += own
		}
		if changed {
			edits = append(edits, s.replace(spelt))
		}
	}
	return apply(text, edits)
}

// ScanProbe gives a text to compile for Scans, or nil if none is needed. Its scans are plain reductions.
func ScanProbe(text []byte, cxx bool) []byte {
	if !bytes.Contains(text, []byte("inscan")) {
		return nil
	}
	needed := false
	probe := rewriteDirectives(text, func(d directive) string {
		if d.is("scan") {
			return d.marker()
		}
		questions, plain := "", directive{d.place, slices.Clone(d.clauses)}
		for i, c := range d.clauses {
			if c.name == "reduction" && c.argument.is(0, "inscan", ",") {
				plain.clauses[i].argument = c.argument[2:]
			}
			if _, items := c.list(); d.hasScanBuffer() && c.isScanned() {
				for _, variable := range slices.DeleteFunc(items, func(item tokens) bool { return item.has("[") }) {
					needed, questions = true, questions+d.askRank(variable, cxx)
				}
			}
		}
		switch {
		case questions != "":
			return d.marker() + "if (({" + questions + " 0; })); else" + plain.pragma()
		case plain.words() != d.words():
			return plain.pragma()
		}
		return ""
	})
	if !needed {
		return nil
	}
	return probe
}

func (d directive) askRank(variable tokens, cxx bool) string {
	text := "{typedef __typeof__(" + variable.String() + ") __offcc_0;"
	for rank := range mostRanks {
		isArray := fmt.Sprintf("__array_rank(__offcc_0) > %d", rank)
		if !cxx {
			// A comma makes a pointer of an array, and of nothing else.
			isArray = fmt.Sprintf("!__builtin_types_compatible_p(__offcc_%[1]d, __typeof__(0, *(__offcc_%[1]d *)0))", rank)
			text += fmt.Sprintf("typedef __typeof__(__builtin_choose_expr(%s, *(__offcc_%d *)0, (char *)0)[0]) __offcc_%d;", isArray, rank, rank+1)
		}
		text += fmt.Sprintf("extern void %[1]s(void); if (%[2]s) %[1]s();", d.rankSymbol(variable, rank), isArray)
	}
	return text + "}"
}

// Scans hides the lengths of scanned arrays. probed is the IR of ScanProbe's text.
func Scans(text, probed []byte) []byte {
	if !bytes.Contains(text, []byte("inscan")) {
		return text
	}
	return rewriteDirectives(text, func(d directive) string {
		if !d.is("for", "parallel for") {
			return ""
		}
		// clang counts wrongly if an item of fixed size comes before one of variable length.
		var hidden, variable, fixed, others []clause
		for _, c := range d.clauses {
			modifiers, items := c.list()
			if c.name != "reduction" || !modifiers.is(0, "inscan") {
				others = append(others, c)
				continue
			}
			for _, item := range items {
				spelt, group := item.String(), &fixed
				if c.isScanned() {
					spelt = hideLength(item)
				}
				for rank := 0; bytes.Contains(probed, []byte(d.rankSymbol(item, rank))); rank++ {
					spelt += "[ : ]"
				}
				if spelt != item.String() {
					group = &hidden
				} else if item.has(":") {
					group = &variable
				}
				*group = append(*group, clause{c.name, tokenise([]byte(modifiers.String() + " " + spelt))})
			}
		}
		if len(hidden)+len(variable) == 0 {
			return ""
		}
		return directive{d.place, slices.Concat(others, hidden, variable, fixed)}.pragma()
	})
}

// hideLength changes the first length that a list item has.
func hideLength(item tokens) string {
	for i := 0; i < len(item); i = item.closer(i) + 1 {
		if closer := item.closer(i); item.is(i, "[") && closer < len(item) {
			if parts := item[i+1 : closer].split(":"); len(parts) == 2 && len(parts[1]) > 0 {
				return fmt.Sprintf("%s%s : (%s) + %s%s", item[:i+1], parts[0], parts[1], unknownZero, item[closer:])
			}
		}
	}
	return item.String()
}
