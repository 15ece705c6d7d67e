package fortran

import (
	"fmt"
	"slices"
	"strings"
)

// simdCountersAreLast is the first version under which flang gives a `simd` loop's counter its last value, and takes one of any kind.
const simdCountersAreLast = 50

// simplifyLinear leaves each linear clause as variable:step, and makes a counter lastprivate, which means the same for it.
func (r *rewriter) simplifyLinear(c *construct) {
	if !c.has("linear") || !loopName().MatchString(c.name) {
		return
	}
	loops, _ := r.loopsOf(c)
	if loops == nil {
		return
	}
	all := c.all("linear")
	c.drop("linear")
	for _, linear := range all {
		parts, step := append(split(linear.argument, ':'), "val"), "1"
		for _, modifier := range split(parts[1], ',') {
			if modifier != "val" {
				step = unwrapped(modifier, "step")
			}
		}
		for _, x := range split(unwrapped(parts[0], "val"), ',') {
			if slices.ContainsFunc(loops, func(l loop) bool { return l.counter == x }) {
				c.add("lastprivate", x)
			} else {
				c.add("linear", x+":"+step)
			}
		}
	}
}

// unwrapped gives the x of word(x), or else the text itself.
func unwrapped(text, word string) string {
	if strings.HasPrefix(text, word+"(") && closing(text, len(word)) == len(text)-1 {
		return text[len(word)+1 : len(text)-1]
	}
	return text
}

// computeLinear has each iteration work out its linear variables. flang's own code for them is wrong under most schedules and kinds.
func (r *rewriter) computeLinear(c *construct) {
	if !c.has("linear") || !loopName().MatchString(c.name) || strings.Contains(c.name, "distribute") {
		return
	}
	loops, innermost := r.loopsOf(c)
	if loops == nil {
		return
	}
	number := "0_8"
	for _, l := range loops {
		number = fmt.Sprintf("(%s*(%s)+(%s-%s)/%s)", number, l.trips(), l.counter, l.first, l.step)
	}
	var names, associations []string
	for i, linear := range c.all("linear") {
		x, step, _ := strings.Cut(linear.argument, ":")
		first, stride := fmt.Sprintf("offcc_first%d_%d", c.first, i), fmt.Sprintf("offcc_step%d_%d", c.first, i)
		names, associations = append(names, first, stride), append(associations, first+" => ("+x+")", stride+" => ("+step+")")
		r.program[innermost].after = append(r.program[innermost].after, fmt.Sprintf("%s = %s+%s*%s", x, first, number, stride))
		// With both clauses, every thread has read the first value before any stores the last.
		if c.add("lastprivate", x); c.name != "simd" {
			c.add("firstprivate", x)
		}
	}
	c.drop("linear")
	r.associate(c, c, names, associations)
}
