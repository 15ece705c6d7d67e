package amend

import (
	"fmt"
	"slices"
	"strings"
)

// A selector is the list of a context's sets, each like `device={kind(gpu), arch(nvptx64)}`.
type selector []tokens

func parseSelector(text string) selector { return tokenise([]byte(text)).split(",") }

func (s selector) String() string {
	sets := make([]string, len(s))
	for i, set := range s {
		sets[i] = set.String()
	}
	return strings.Join(sets, ", ")
}

// traits gives those of one set, but for kind(any), which says nothing.
func (s selector) traits(name string) []clause {
	for _, set := range s {
		if set.is(0, name, "=", "{") {
			traits := parseDirective(place{}, set[3:max(3, len(set)-1)]).clauses
			return slices.DeleteFunc(traits, func(c clause) bool { return c.name == "kind" && strings.Trim(c.argument.String(), `"`) == "any" })
		}
	}
	return nil
}

func (s selector) without(names ...string) selector {
	return slices.DeleteFunc(slices.Clone(s), func(set tokens) bool { return len(set) > 0 && slices.Contains(names, set[0].text) })
}

// condition gives the user's, unless it names nothing and so is surely constant.
func (s selector) condition() string {
	for _, c := range s.traits("user") {
		if slices.ContainsFunc(c.argument, func(t token) bool { return t.isWord() && t.text != "true" && t.text != "false" }) {
			return c.argument.String()
		}
	}
	return ""
}

// targetDevice gives the number of the device that s asks about, and the question as that device would put it. Either may be empty.
func (s selector) targetDevice() (number, question string) {
	var traits []string
	for _, c := range s.traits("target_device") {
		if c.name == "device_num" {
			number = c.argument.String()
		} else {
			traits = append(traits, c.name+"("+c.argument.String()+")")
		}
	}
	if len(traits) > 0 {
		question = "device={" + strings.Join(traits, ", ") + "}"
	}
	return number, question
}

// namesTargetDevice counts even kind(any), which clang takes to be false.
func (s selector) namesTargetDevice() bool { return len(s.without("target_device")) < len(s) }

func (s selector) asksDevice() bool { return len(s.traits("device")) > 0 }
func (s selector) isDynamic() bool  { return s.condition() != "" || s.namesTargetDevice() }

// static gives the sets that clang judges rightly.
func (s selector) static() selector {
	if s.condition() != "" {
		s = s.without("user")
	}
	return s.without("target_device")
}

// satisfied gives a selector that ranks as s does when its dynamic sets hold.
func (s selector) satisfied() selector { return ranked(s.static(), s.traits("target_device")) }

// ranked adds to a selector the score of a device's traits that are known to hold.
func ranked(rest selector, traits []clause) selector {
	score := 0
	for _, c := range traits {
		score += map[string]int{"kind": 1, "arch": 2, "isa": 4}[c.name]
	}
	if rest.traits("user") == nil {
		rest = append(rest, parseSelector("user={condition(1)}")...)
	}
	if score > 0 && rest.traits("implementation") == nil {
		rest = append(rest, parseSelector(fmt.Sprintf("implementation={vendor(score(%d): llvm)}", score))...)
	}
	return rest
}

// hostHas says whether the host has a device's traits, and whether that can be told: its isa depends on flags.
func hostHas(traits []clause) (has, known bool) {
	for _, c := range traits {
		for _, property := range c.argument.split(",") {
			if c.name == "isa" {
				return false, false
			} else if !slices.Contains([]string{"host", "cpu", "any", "x86_64"}, strings.Trim(property.String(), `"`)) {
				return false, true
			}
		}
	}
	return true, true
}

// checkDeclaredVariant refuses a variant function that depends on the target device. clang would go by the host's traits.
func (d directive) checkDeclaredVariant() error {
	if d.is("declare variant", "begin declare variant") && slices.ContainsFunc(d.clauses, func(c clause) bool {
		return c.name == "match" && selector(c.argument.split(",")).namesTargetDevice()
	}) {
		return fmt.Errorf("%s: clang takes target_device to be the host in declare variant\nnote: choose with a metadirective", d.place)
	}
	return nil
}
