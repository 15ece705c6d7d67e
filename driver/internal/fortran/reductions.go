package fortran

import (
	"slices"
	"strings"
)

// respellReductions serves reductions of arrays and their sections.
func (r *rewriter) respellReductions(c *construct) {
	if !slices.ContainsFunc(c.items("reduction"), func(item string) bool { return strings.Contains(item, ":") }) {
		return
	}
	c.editItems(withSingleSubscripts, "reduction")
	// flang maps each reduced section again, in the order of the clauses. It must come after the map that holds it.
	if c.isTarget() && c.has("map") {
		reductions := c.all("reduction")
		c.clauses = append(c.drop("reduction").clauses, reductions...)
	}
}

// withSingleSubscripts writes a(3:3) as a(3), since flang takes it for an empty section.
func withSingleSubscripts(item string) string {
	open := strings.Index(item, "(")
	if open < 0 || closing(item, open) != len(item)-1 {
		return item
	}
	subscripts := split(item[open+1:len(item)-1], ',')
	for i, subscript := range subscripts {
		if bounds := split(subscript, ':'); len(bounds) == 2 && bounds[0] != "" && bounds[0] == bounds[1] {
			subscripts[i] = bounds[0]
		}
	}
	return item[:open+1] + strings.Join(subscripts, ",") + ")"
}

// reducesInTeamsLoop finds a `teams loop` that reduces anything but a plain scalar, for which flang writes invalid code.
func (r *rewriter) reducesInTeamsLoop(c *construct) bool {
	return strings.HasSuffix(c.name, "teamsloop") && slices.ContainsFunc(c.items("reduction"), func(item string) bool {
		a, _ := r.describe(c, variableOf(item))
		return slices.ContainsFunc(a.symbols, func(s symbol) bool { return categoryOf(s, a) != "scalar" })
	})
}
