package amend

import (
	"cmp"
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
			text += " when(" + c.String() + ": " + variant + ")"
		} else {
			text += " default(" + variant + ")"
		}
	}
	return text + m.marker()
}

// bySide has a device's pass see the region that the host picks, so that it makes the kernel.
func (m metadirective) bySide(statement string, last int) rewrite {
	host, device := metadirective{m.place, nil, m.otherwise}, metadirective{m.place, nil, m.otherwise.unlessRegion()}
	for _, c := range m.choices {
		has, known := hostHas(c.traits("device"))
		if !known {
			// If the passes then differ, the link fails.
			return rewrite{}
		}
		if has {
			host.choices = append(host.choices, choice{ranked(c.without("device"), c.traits("device")), c.variant})
		}
		device.choices = append(device.choices, choice{c.selector, c.variant.unlessRegion()})
	}
	return rewrite{fmt.Sprintf(`%s{int __offcc_on_host(void) __asm__("omp_is_initial_device"); if (__offcc_on_host()) {%s} else {%s}}`,
		m.marker(), host.pragma()+statement, device.pragma()+statement), last, true}
}

func (d directive) unlessRegion() directive {
	if d.isRegion() {
		return directive{}
	}
	return d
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
		switch number, question := c.targetDevice(); {
		case number != "" || question != "" && c.asksDevice():
			return m, fmt.Errorf("%s: in a target region, target_device can only stand for device", m.place)
		case question != "":
			m.choices[i].selector = append(c.without("target_device", "device"), parseSelector(question)...)
		case c.namesTargetDevice():
			m.choices[i].selector = ranked(c.without("target_device"), nil)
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
	tests = append(tests, "("+cmp.Or(tested.condition(), "1")+")")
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
			text += fmt.Sprintf("%s#pragma omp metadirective when(user={condition(__builtin_constant_p(%s))}: nothing) "+
				"default(parallel if(({ _Static_assert(0, %q); 1; })))\n", m.marker(), condition, cannotBranch)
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
