package amend

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// clang picks a metadirective's variant as it parses. It takes a condition that is not yet constant to be
// false, and the target device to be the host. And the host's launch of a region has the teams and
// threads of the host's variant, whichever the device has picked. So these choices become branches.

// A metadirective is its when clauses, and the variant for when none holds.
type metadirective struct {
	place
	choices   []choice
	otherwise directive
}

type choice struct {
	selector
	variant directive
}

func parseMetadirective(d directive) metadirective {
	m := metadirective{place: d.place, otherwise: directive{place: d.place}}
	for _, c := range d.clauses[1:] {
		parts := c.argument.split(":")
		if variant := parseDirective(d.place, parts[len(parts)-1]); c.name == "when" {
			m.choices = append(m.choices, choice{parts[0].split(","), variant})
		} else {
			m.otherwise = variant
		}
	}
	return m
}

func (m metadirective) hasSelector(test func(selector) bool) bool {
	return slices.ContainsFunc(m.choices, func(c choice) bool { return test(c.selector) })
}

func (m metadirective) variants() (variants []directive) {
	for _, c := range m.choices {
		variants = append(variants, c.variant)
	}
	return append(variants, m.otherwise)
}

func (m metadirective) hasVariant(names ...string) bool {
	return slices.ContainsFunc(m.variants(), func(d directive) bool { return d.is(names...) })
}

func (d directive) isNothing() bool { return len(d.clauses) == 0 || d.is("nothing") }

func (d directive) takesStatement() bool {
	return !d.isNothing() && !d.movesData() &&
		!d.is("barrier", "taskwait", "taskyield", "flush", "cancel", "cancellation", "depobj", "interop", "error", "ordered depend", "ordered doacross")
}

// applied spells a variant, ahead of its statement.
func (d directive) applied() string {
	if d.isNothing() {
		return ""
	}
	return d.pragma()
}

func (m metadirective) pragma() string {
	if len(m.choices) == 0 {
		return m.otherwise.applied()
	}
	text := m.marker() + "#pragma omp metadirective"
	for _, c := range append(slices.Clone(m.choices), choice{variant: m.otherwise}) {
		variant := c.variant.words()
		if c.variant.isNothing() {
			variant = "nothing"
		}
		if c.selector != nil {
			text += " when(" + c.selector.String() + ": " + variant + ")"
		} else {
			text += " default(" + variant + ")"
		}
	}
	return text + m.marker()
}

// An expansion rewrites the metadirectives of one text.
type expansion struct {
	text []byte
	list tokens
	// regionEnd is the index at which the last target region so far ends.
	regionEnd int
}

// expandMetadirectives leaves only metadirectives that clang resolves rightly.
func expandMetadirectives(text []byte) ([]byte, error) {
	if !bytes.Contains(text, []byte("metadirective")) {
		return text, nil
	}
	// Pragmas are simpler than attributes: each is one directive, and one token.
	var edits []edit
	for _, s := range findSites(tokenise(text)) {
		if s.first != s.last && slices.ContainsFunc(s.directives, func(d directive) bool { return d.is("metadirective") || d.isRegion() }) {
			spelt := ""
			for _, d := range s.directives {
				spelt += d.pragma()
			}
			edits = append(edits, s.replace(spelt))
		}
	}
	return expand(apply(text, edits), false)
}

func expand(text []byte, inRegion bool) ([]byte, error) {
	e := expansion{text, tokenise(text), -1}
	if inRegion {
		e.regionEnd = len(e.list)
	}
	var edits []edit
	for i := 0; i < len(e.list); i++ {
		d := e.directiveAt(i)
		var r rewrite
		var err error
		if d.is("metadirective") {
			r, err = e.rewriteMetadirective(i, parseMetadirective(d))
		} else if d.isRegion() {
			r, err = e.rewriteRegion(i, d)
		}
		if err == nil && r.unfinished {
			var again []byte
			again, err = expand([]byte(r.text), i <= e.regionEnd)
			r.text = string(again)
		}
		if err != nil {
			return nil, err
		}
		if d.mayBeRegion() {
			e.regionEnd = max(e.regionEnd, e.list.statementEnd(i+1))
		}
		if r.text != "" {
			edits, i = append(edits, site{first: e.list[i], last: e.list[r.last]}.replace(r.text)), r.last
		}
	}
	return apply(text, edits), nil
}

// A rewrite replaces the tokens from a directive to the index last. If unfinished, its text is expanded in turn.
type rewrite struct {
	text       string
	last       int
	unfinished bool
}

// directiveAt gives a directive with no name if the token is no pragma.
func (e *expansion) directiveAt(i int) directive {
	if i >= 0 && i < len(e.list) {
		if sites := findSites(e.list[i : i+1]); len(sites) > 0 {
			return sites[0].directives[0]
		}
	}
	return directive{}
}

// copy gives the text from one token to another, on its own lines.
func (e *expansion) copy(first, last int) string {
	if last < first {
		return ""
	}
	return e.list[first].marker() + string(e.text[e.list[first].start:e.list[last].end()]) + e.list[last].marker()
}

func (e *expansion) statementAfter(i int) (last int, err error) {
	if last = e.list.statementEnd(i + 1); last >= len(e.list) {
		return 0, fmt.Errorf("%s: can't find the end of this directive's statement", e.list[i].place)
	}
	return last, nil
}

func (e *expansion) rewriteMetadirective(i int, m metadirective) (r rewrite, err error) {
	if r.last = i; slices.ContainsFunc(m.variants(), directive.takesStatement) {
		if r.last, err = e.statementAfter(i); err != nil {
			return r, err
		}
	}
	inRegion := i <= e.regionEnd
	if inRegion && m.hasSelector(selector.asksTargetDevice) {
		m, err = m.onOwnDevice()
		if err != nil {
			return r, err
		}
		return rewrite{m.pragma() + e.copy(i+1, r.last), r.last, true}, nil
	}
	mayBranch := e.list[i+1:r.last+1].mayBeCopied() && !(inRegion && m.hasVariant("teams")) &&
		!m.hasVariant("declare", "begin", "threadprivate", "allocate", "requires", "assumes", "error", "scan", "section") &&
		(e.directiveAt(i-1).isNothing() || !m.hasVariant("tile", "unroll", "stripe", "reverse", "interchange", "fuse"))
	switch dynamic := m.hasSelector(selector.isDynamic); {
	case !slices.ContainsFunc(m.variants(), func(d directive) bool { return !d.isNothing() }):
		return rewrite{}, nil
	case dynamic && mayBranch:
		return rewrite{m.branch(e.copy(i+1, r.last)), r.last, true}, nil
	case m.hasSelector(selector.asksTargetDevice):
		return r, fmt.Errorf("%s: %s", m.place, cannotBranch)
	case inRegion && m.hasVariant("teams") && m.hasSelector(selector.asksDevice):
		return r, fmt.Errorf("%s: a metadirective that picks teams by device must be the whole of a plain target construct", m.place)
	case dynamic:
		return rewrite{text: m.requireConstants() + m.hideThreads(inRegion) + m.folded().pragma(), last: i}, nil
	case m.hideThreads(inRegion) != "":
		return rewrite{text: m.hideThreads(inRegion) + m.pragma(), last: i}, nil
	}
	return rewrite{}, nil
}

// hideThreads keeps the num_threads of the host's variant from the launch, which looks only at a region's sole statement.
func (m metadirective) hideThreads(inRegion bool) string {
	counts := func(d directive) bool {
		return slices.ContainsFunc(d.clauses, func(c clause) bool { return c.name == "num_threads" })
	}
	if inRegion && m.hasSelector(selector.asksDevice) && slices.ContainsFunc(m.variants(), counts) {
		return m.marker() + "if (0) {} else"
	}
	return ""
}

// onOwnDevice answers target_device in a region, where no other device can be asked.
func (m metadirective) onOwnDevice() (metadirective, error) {
	m.choices = slices.Clone(m.choices)
	for i, c := range m.choices {
		if number, question := c.targetDevice(); number != "" || question != "" && c.asksDevice() {
			return m, fmt.Errorf("%s: in a target region, target_device can only stand for device", m.place)
		} else if question != "" {
			m.choices[i].selector = append(c.without("target_device", "device"), parseSelector(question)...)
		}
	}
	return m, nil
}

// branch tests the first dynamic selector, and has a simpler metadirective and a copy of the statement on each side.
func (m metadirective) branch(statement string) string {
	i := slices.IndexFunc(m.choices, choice.isDynamic)
	tested := m.choices[i]
	held, failed := m, m
	failed.choices = slices.Delete(slices.Clone(m.choices), i, i+1)
	// Of those that rank alike, the first wins.
	later := slices.DeleteFunc(slices.Clone(m.choices[i+1:]), func(c choice) bool { return c.satisfied().String() == tested.satisfied().String() })
	held.choices = slices.Concat(m.choices[:i], []choice{{tested.satisfied(), tested.variant}}, later)
	if len(held.choices) == 1 && len(tested.static()) == 0 {
		held.choices, held.otherwise = nil, tested.variant
	}

	var setUp string
	var tests []string
	number, question := tested.targetDevice()
	if number != "" {
		setUp = fmt.Sprintf(`int __offcc_devices(void) __asm__("omp_get_num_devices"), __offcc_device = (%s);`, number)
		tests = append(tests, "__offcc_device >= -1 && __offcc_device <= __offcc_devices()")
	}
	if question != "" {
		clauses := ""
		if number != "" {
			// The host is asked in place of a device that does not exist.
			clauses = "device(__offcc_device < 0 ? 0 : __offcc_device) if(__offcc_device >= 0 && __offcc_device < __offcc_devices())"
		}
		setUp += metadirective{place: m.place, choices: []choice{{selector: parseSelector(question)}}}.probe(clauses)
		tests = append(tests, "__offcc_choice == 0")
	}
	if condition := tested.condition(); condition != "" {
		tests = append(tests, "("+condition+")")
	}
	return fmt.Sprintf("%s{%sif (%s) {%s} else {%s}}", m.marker(), setUp, strings.Join(tests, " && "), held.pragma()+statement, failed.pragma()+statement)
}

// probe declares __offcc_choice, and has a region set it to the index of the variant that its device picks.
func (m metadirective) probe(clauses string) string {
	text := fmt.Sprintf("int __offcc_choice = %d;%s#pragma omp target map(tofrom: __offcc_choice) %s%s{", len(m.choices), m.marker(), clauses, m.marker())
	// No thread has this number.
	skip := parseDirective(m.place, tokenise([]byte("masked filter(-1)")))
	for i := range m.choices {
		only := metadirective{m.place, slices.Clone(m.choices), skip}
		for k := range only.choices {
			only.choices[k].variant = skip
		}
		only.choices[i].variant = directive{}
		text += fmt.Sprintf("%s__offcc_choice = %d;", only.pragma(), i)
	}
	return text + "}"
}

const cannotBranch = "this metadirective needs a choice that is constant outside templates: " +
	"its statement has a static variable or a goto, or a variant can't stand in a branch, as teams in target can't"

// requireConstants gives a directive that fails the compile, or else is no statement at all.
func (m metadirective) requireConstants() (text string) {
	for _, c := range m.choices {
		if condition := c.condition(); condition != "" {
			text += fmt.Sprintf("%s#pragma omp metadirective when(user={condition(__builtin_constant_p(%s))}: nothing) default(error message(%q))\n", m.marker(), condition, cannotBranch)
		}
	}
	return text
}

// folded has clang work out conditions that C does not count as constant, such as a const variable.
func (m metadirective) folded() metadirective {
	m.choices = slices.Clone(m.choices)
	for i, c := range m.choices {
		if condition := c.condition(); condition != "" {
			m.choices[i].selector = append(c.without("user"), parseSelector(fmt.Sprintf("user={condition(__builtin_constant_p(%s) ? !!(%[1]s) : 0)}", condition))...)
		}
	}
	return m
}

// rewriteRegion makes a region for each variant, where a region's teams depend on its device.
func (e *expansion) rewriteRegion(i int, region directive) (rewrite, error) {
	inner := i + 1
	for e.list.is(inner, "{") {
		inner++
	}
	if !e.directiveAt(inner).is("metadirective") {
		return rewrite{}, nil
	}
	m := parseMetadirective(e.directiveAt(inner))
	if !m.hasVariant("teams") || !m.hasSelector(selector.asksDevice) && !m.hasSelector(selector.asksTargetDevice) {
		return rewrite{}, nil
	}
	last, err := e.statementAfter(i)
	if err == nil {
		m, err = m.onOwnDevice()
	}
	if err != nil {
		return rewrite{}, err
	}
	// The probe and the region must go to one device, whose expressions are evaluated once.
	text, clauses := region.marker()+"{", ""
	for k, c := range region.clauses {
		if c.name == "device" || c.name == "if" {
			parts := c.argument.split(":")
			text += fmt.Sprintf("int __offcc_%s = %s(%s);", c.name, map[string]string{"if": "!!"}[c.name], parts[len(parts)-1])
			region.clauses[k].argument = tokenise([]byte("__offcc_" + c.name))
			clauses += fmt.Sprintf(" %s(__offcc_%[1]s)", c.name)
		}
	}
	text += m.requireConstants() + m.marker() + m.probe(clauses)
	for k, variant := range m.variants() {
		text += fmt.Sprintf("if (__offcc_choice == %d) {%s}", k, region.pragma()+e.copy(i+1, inner-1)+variant.applied()+e.copy(inner+1, last))
	}
	return rewrite{text + "}", last, true}, nil
}
