package amend

import (
	"fmt"
	"iter"
	"slices"
)

// C++ has several names for one global: g, ::g and ns::g, and more after `using`. Only the
// compiler can look them up, so the text that stands for them asks it to compare addresses.

func (list tokens) last() string { return list[len(list)-1].text }

func spelledAlike(a, b tokens) bool {
	return slices.EqualFunc(a, b, func(x, y token) bool { return x.text == y.text })
}

// seemSame guesses that one name is the other with more qualifiers. A clause can hold no
// expression, so its names must be guessed, and checkSpellings has the compiler check that.
func seemSame(a, b tokens) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return len(a) > 0 && (spelledAlike(a, b) || a[0].isWord() && spelledAlike(a, b[len(b)-len(a):]))
}

// namesEnding gives the first and last token of each name that ends in a word, and may be a variable that a construct's code uses.
func (list tokens) namesEnding(word string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i := 0; i < len(list); i++ {
			switch {
			case list.is(i, "[", "[") && (list.is(i+2, "omp") || list.is(i+2, "using", "omp")):
				i = list.closer(i)
			case list.is(i, "[", "]") && holdsLambda(list, i, i):
				// A lambda that captures nothing can name only the global.
				for i < len(list) && !list.is(i, "{") {
					i++
				}
				i = list.closer(i)
			case list.is(i, word) && !list.is(i+1, "::"):
				if first := list.startOfName(i); list.mayStartVariable(first) && !yield(first, i) {
					return
				}
			}
		}
	}
}

func (list tokens) startOfName(i int) int {
	for list.is(i-1, "::") {
		if i < 2 || !list[i-2].isWord() || slices.Contains([]string{"return", "else", "do", "sizeof", "throw", "using", "delete", "and", "or", "not"}, list[i-2].text) {
			return i - 1
		}
		i -= 2
	}
	return i
}

func (list tokens) mayStartVariable(i int) bool {
	if i == 0 {
		return true
	}
	// A name after a template's arguments is the template's member.
	ofTemplate := list.is(i-1, ">", "::") && !list[i].spaced
	return !ofTemplate && !list.is(i-2, "-", ">") && !slices.Contains([]string{".", "struct", "union", "enum", "class", "using", "typename", "goto"}, list[i-1].text)
}

// sameVariable is a constant expression. It is false for a name that has no fixed address.
func sameVariable(name tokens, global string) string {
	address := func(name string) string {
		return fmt.Sprintf("(const volatile void *)__builtin_addressof(static_cast<const __typeof__(%[1]s) &>(%[1]s))", name)
	}
	return fmt.Sprintf("(__builtin_constant_p(%[1]s) ? %[1]s : false)", address(name.String())+" == "+address(global))
}

// otherSpellings have each name in a construct's code, which may be another for a global with a stand-in, choose between the two.
func (p *privatiser) otherSpellings() (edits []edit) {
	candidates := map[[2]int][]standIn{}
	var places [][2]int
	for _, c := range p.constructs {
		for _, s := range p.standIns[c] {
			for first, last := range p.list[c.body : c.end+1].namesEnding(s.global.last()) {
				at := [2]int{c.body + first, c.body + last}
				if candidates[at] == nil {
					places = append(places, at)
				}
				candidates[at] = append(candidates[at], s)
			}
		}
	}
	for _, at := range places {
		first, last := at[0], at[1]
		name := p.list[first : last+1]
		// A function or a type may have the same name.
		isOther := p.list.is(first, "std") || p.list.is(last+1, "(") || last+1 < len(p.list) && p.list[last+1].isWord()
		if !p.cxx || isOther || first == last && p.local[last] || slices.ContainsFunc(candidates[at], func(s standIn) bool { return spelledAlike(name, s.global) }) {
			continue
		}
		choice := name.String()
		for _, s := range candidates[at] {
			choice = fmt.Sprintf("__builtin_choose_expr(%s, %s, %s)", sameVariable(name, s.global.String()), s.name(), choice)
		}
		edits = append(edits, edit{name[0].start, name[len(name)-1].end(), choice})
	}
	return edits
}

// checkSpellings fails the compile if seemSame is wrong about a name in a clause of the construct, or of one inside it.
func (p *privatiser) checkSpellings(c *construct, s standIn) (text string) {
	if !p.cxx {
		return ""
	}
	for _, inner := range p.constructs {
		if inner.start < c.start || inner.start > c.end {
			continue
		}
		for _, name := range append(inner.listed("private", "firstprivate", "lastprivate", "linear", "reduction", "in_reduction", "shared", "map"), inner.counters(p.list)...) {
			if name.last() == s.global.last() && !spelledAlike(name, s.global) {
				text += fmt.Sprintf(` static_assert(%s == %t, "offcc can't tell whether %s and %s are one variable here: give each its full name, starting with ::");`,
					sameVariable(name, s.global.String()), seemSame(name, s.global), name, s.global)
			}
		}
	}
	return text
}
