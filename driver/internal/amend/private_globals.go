package amend

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
)

// PrivateGlobals has the code in a construct use the construct's private copy of a global variable.
//
// In a target region, clang gives nested constructs the original of a declare target variable. Between declare
// target and its end, it gives even the construct's own body the original, of any global. It gets locals
// right, so a local stands in for the global: a reference in C++, and in C one that a repair gives the global's address.
func PrivateGlobals(text []byte, cxx bool) ([]byte, error) {
	if !bytes.Contains(text, []byte("declare")) {
		return text, nil
	}
	list := tokenise(text)
	constructs := findConstructs(list)
	if !slices.ContainsFunc(constructs, func(c *construct) bool { return slices.ContainsFunc(c.directives, directive.declaresTarget) }) {
		return text, nil
	}
	p := privatiser{list: list, constructs: constructs, cxx: cxx, standIns: map[*construct][]standIn{}, local: map[int]bool{}}
	visible, blocks, next := scopes{{names: map[string]storage{}}}, 0, 0
	for i, end := 0, -1; next < len(constructs) || i <= end; i++ {
		if visible = visible.enter(list, i, blocks > 0); i <= end && visible[1:].find(list[i:i+1]) != 0 {
			p.local[i] = true
		}
		if next < len(constructs) && constructs[next].start == i {
			c := constructs[next]
			next, end = next+1, max(end, c.end)
			for _, d := range c.directives {
				blocks += d.followDeclareTarget(visible)
			}
			if err := p.plan(c, visible, blocks > 0); err != nil {
				return nil, err
			}
		}
	}
	return apply(text, append(p.edits(), p.otherSpellings()...)), nil
}

// DeclaresTarget says whether a `#pragma omp` line is a declare target directive.
func DeclaresTarget(line []byte) bool {
	return slices.ContainsFunc(findSites(tokenise(line)), func(s site) bool { return slices.ContainsFunc(s.directives, directive.declaresTarget) })
}

func (d directive) declaresTarget() bool { return d.is("declare target", "begin declare target") }

// followDeclareTarget records the variables that a directive lists, and gives the change in the number of open blocks.
func (d directive) followDeclareTarget(visible scopes) int {
	if d.is("end declare target") {
		return -1
	}
	if !d.declaresTarget() {
		return 0
	}
	opened := 1
	for _, c := range d.clauses {
		if c.argument == nil || c.name == "device_type" || c.name == "indirect" {
			continue
		}
		opened = 0
		_, items := c.list()
		for _, item := range items {
			if len(item) > 0 {
				visible.markOnDevice(item[len(item)-1].text)
			}
		}
	}
	return opened
}

// A standIn is a local that takes a global's place throughout a construct.
type standIn struct {
	global tokens
	// copied says that it is a copy, in place of the construct's firstprivate one.
	copied bool
	// static says that it has static storage, as the original of an orphaned construct must. clang then gives outlined constructs no private copy.
	static bool
}

func (s standIn) name() string {
	return "__offcc_" + strings.ReplaceAll(s.global.String(), "::", "_in_")
}

type privatiser struct {
	list       tokens
	constructs []*construct
	cxx        bool
	standIns   map[*construct][]standIn
	// local has the tokens in constructs that name a variable of a block or a class.
	local map[int]bool
}

// plan chooses the stand-ins that a construct needs.
func (p *privatiser) plan(c *construct, visible scopes, inBlock bool) error {
	inRegion := c.within((*construct).isRegion)
	for _, name := range append(c.listed("private", "firstprivate", "lastprivate", "linear", "reduction", "in_reduction"), c.counters(p.list)...) {
		kind := visible.find(name)
		if inRegion && kind != onDevice || !inRegion && (!inBlock || kind < static) || p.isCovered(c, name) || !p.losesCopy(c, name, inRegion) {
			continue
		}
		home := c.homeOfStandIn(name)
		switch {
		case home == nil && !c.lists(name, "lastprivate", "linear", "reduction") && len(c.forms()) == 1:
			p.standIns[c] = append(p.standIns[c], standIn{global: name, copied: true})
		case home == nil && !p.nestedUses(c, name, (*construct).isOutlined):
			p.standIns[c] = append(p.standIns[c], standIn{global: name, static: true})
		case home == nil:
			return fmt.Errorf("%s: clang uses the global variable %s here in place of its private copy\nnote: name a local variable, or move the construct into the text of its parallel construct", c.first.place, name)
		case home.isRegion() && len(home.forms()) > len(home.directives):
			return fmt.Errorf("%s: clang uses the global variable %s here in place of its private copy\nnote: name a local variable, or write the target construct without a metadirective", c.first.place, name)
		default:
			p.standIns[home] = append(p.standIns[home], standIn{global: name})
		}
	}
	return nil
}

// losesCopy says whether any of a construct's code may get the original.
func (p *privatiser) losesCopy(c *construct, name tokens, inRegion bool) bool {
	if !inRegion && c.lists(name, "reduction", "in_reduction") {
		// A repair of the IR sees to the code that stays in the construct's function. In a region, the original may come as a parameter.
		return p.nestedUses(c, name, (*construct).isOutlined)
	}
	return !inRegion || p.nestedUses(c, name, func(*construct) bool { return true })
}

func (p *privatiser) isCovered(c *construct, name tokens) bool {
	return c.within(func(outer *construct) bool {
		return slices.ContainsFunc(p.standIns[outer], func(s standIn) bool { return seemSame(s.global, name) })
	})
}

// nestedUses says whether a name may be used in one of some constructs inside another.
func (p *privatiser) nestedUses(c *construct, name tokens, counts func(*construct) bool) bool {
	last := name[len(name)-1].text
	return slices.ContainsFunc(p.constructs, func(inner *construct) bool {
		return c.start < inner.start && inner.start <= c.end && counts(inner) && slices.ContainsFunc(p.list[inner.start:c.end+1], func(t token) bool {
			return t.text == last || t.text[0] == '#' && tokenise([]byte(t.text[1:])).has(last)
		})
	})
}

// homeOfStandIn gives the construct before which a stand-in can be declared, or nil.
func (c *construct) homeOfStandIn(name tokens) *construct {
	// These need an original that their threads or teams share.
	if c.combines("for", "sections", "single", "scope", "distribute", "loop") && c.lists(name, "firstprivate", "lastprivate", "linear", "reduction") {
		for c != nil && !c.combines("parallel", "teams") {
			if c.isRegion() {
				return nil
			}
			c = c.outer
		}
	}
	// Nothing may come between target and teams.
	if c != nil && c.combines("teams") && !c.isRegion() && c.outer != nil && c.outer.isRegion() {
		return c.outer
	}
	return c
}

func (p *privatiser) edits() (edits []edit) {
	for _, c := range p.constructs {
		// A construct may have been given one that a construct around it got later.
		p.standIns[c] = slices.DeleteFunc(p.standIns[c], func(s standIn) bool { return !s.copied && p.isCovered(c.outer, s.global) })
		var active []standIn
		for outer := c; outer != nil; outer = outer.outer {
			active = append(active, p.standIns[outer]...)
		}
		if len(active) == 0 {
			continue
		}
		spelt := ""
		for _, s := range p.standIns[c] {
			spelt += c.first.marker() + s.declaration(p.cxx) + p.checkSpellings(c, s)
			edits = append(append(edits, edit{p.list[c.end].end(), p.list[c.end].end(), "}"}), s.renamings(p.list[c.body:c.end+1], spelledAlike)...)
		}
		for _, d := range c.directives {
			for _, s := range p.standIns[c] {
				d = s.adapt(d, c, p.list)
			}
			spelt += d.renamed(active, len(p.standIns[c]) > 0).pragma()
		}
		edits = append(edits, c.replace(spelt))
	}
	return edits
}

// declaration opens a block.
func (s standIn) declaration(cxx bool) string {
	text, original := fmt.Sprintf("{typedef __typeof__(%s) %s_type; ", s.global, s.name()), s.global.String()
	if s.copied {
		text += fmt.Sprintf("struct %[2]s_box {%[2]s_type value;} %[2]s_copy = *(struct %[2]s_box *)__builtin_addressof(%[1]s); ", original, s.name())
		original = s.name() + "_copy.value"
	}
	if cxx && s.copied {
		return text + fmt.Sprintf("%[2]s_type &%[2]s = %[1]s;", original, s.name())
	}
	if cxx && !s.static {
		// The function keeps clang from seeing through the reference.
		return text + fmt.Sprintf("struct %[2]s_source {static %[2]s_type &get() {return %[1]s;}}; %[2]s_type &%[2]s = %[2]s_source::get();", original, s.name())
	}
	local := fmt.Sprintf("%[1]s_type %[1]s __attribute__((__uninitialized__));", s.name())
	if s.static {
		local = fmt.Sprintf("static %[1]s_type %[1]s;", s.name())
	}
	return text + local + fmt.Sprintf("extern void __offcc_stand_in(const volatile void *, const volatile void *) __asm__(%[3]q) __attribute__((__nothrow__)); "+
		"__offcc_stand_in(__builtin_addressof(%[2]s), __builtin_addressof(%[1]s));", original, s.name(), device.StandInMarker)
}

// adapt changes the clauses of the construct before which the stand-in is declared.
func (s standIn) adapt(d directive, c *construct, list tokens) directive {
	isGlobal := func(item tokens) bool { return seemSame(tokenise([]byte(item.variable())), s.global) }
	var clauses []clause
	for _, part := range d.clauses {
		modifiers, items := part.list()
		if s.copied && part.name == "firstprivate" {
			for _, item := range slices.DeleteFunc(items, isGlobal) {
				clauses = append(clauses, clause{part.name, item})
			}
			continue
		}
		clauses = append(clauses, part)
		// The global stays mapped too, since that attaches a pointer or a link variable.
		for _, item := range items {
			if d.isRegion() && part.name == "map" && isGlobal(item) {
				clauses = append(clauses, clause{part.name, slices.Concat(modifiers, s.rename(item))})
			}
		}
	}
	isCounter := slices.ContainsFunc(c.counters(list), isGlobal)
	isListed := slices.ContainsFunc(c.listed("map", "private", "firstprivate", "reduction", "in_reduction", "is_device_ptr", "has_device_addr"), isGlobal)
	if d.isRegion() && !isCounter && !isListed {
		clauses = append(clauses, clause{"map", tokenise([]byte("tofrom : " + s.name()))})
	}
	d.clauses = clauses
	return d
}

// renamed puts the stand-ins in a directive's clauses. adapted says that adapt has seen to its maps.
func (d directive) renamed(active []standIn, adapted bool) directive {
	d.clauses = slices.Clone(d.clauses)
	for i, c := range d.clauses {
		if c.argument == nil || c.name == "critical" || c.name == "map" && adapted && d.isRegion() {
			continue
		}
		modifiers, _ := c.list()
		if c.name == "linear" || c.name == "aligned" {
			modifiers = nil
		}
		rest := c.argument[len(modifiers):]
		for _, s := range active {
			rest = s.rename(rest)
		}
		d.clauses[i].argument = slices.Concat(modifiers, rest)
	}
	return d
}

func (s standIn) rename(list tokens) tokens {
	text := []byte(list.String())
	return tokenise(apply(text, s.renamings(tokenise(text), seemSame)))
}

// renamings put the stand-in wherever the tokens have a name that is the same as the global's.
func (s standIn) renamings(list tokens, same func(a, b tokens) bool) (edits []edit) {
	for first, last := range list.namesEnding(s.global.last()) {
		if same(list[first:last+1], s.global) {
			edits = append(edits, edit{list[first].start, list[last].end(), s.name()})
		}
	}
	return edits
}
