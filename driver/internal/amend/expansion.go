package amend

import (
	"bytes"
	"fmt"
	"slices"
)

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
	if inRegion && m.hasSelector(selector.namesTargetDevice) {
		m, err = m.onOwnDevice()
		if err != nil {
			return r, err
		}
		return rewrite{m.pragma() + e.copy(i+1, r.last), r.last, true}, nil
	}
	mayBranch := e.list[i+1:r.last+1].mayBeCopied() && (!inRegion || !m.hasVariant("teams")) &&
		!m.hasVariant("declare", "begin", "threadprivate", "allocate", "requires", "assumes", "error", "scan", "section") &&
		(e.directiveAt(i-1).isNothing() || !m.hasVariant("tile", "unroll", "stripe", "reverse", "interchange", "fuse"))
	switch dynamic := m.hasSelector(selector.isDynamic); {
	case !slices.ContainsFunc(m.variants(), func(d directive) bool { return !d.isNothing() }):
		return rewrite{}, nil
	case dynamic && mayBranch:
		return rewrite{m.branch(e.copy(i+1, r.last)), r.last, true}, nil
	case m.hasSelector(selector.namesTargetDevice):
		return r, fmt.Errorf("%s: %s", m.place, cannotBranch)
	case inRegion && m.hasVariant("teams") && m.hasSelector(selector.asksDevice):
		return r, fmt.Errorf("%s: a metadirective that picks teams by device must be the whole of a plain target construct", m.place)
	case mayBranch && !inRegion && slices.ContainsFunc(m.variants(), directive.isRegion) && m.hasSelector(selector.asksDevice):
		return m.bySide(e.copy(i+1, r.last), r.last), nil
	case dynamic:
		return rewrite{text: m.requireConstants() + m.hideThreads(inRegion) + m.folded().pragma(), last: i}, nil
	case m.hideThreads(inRegion) != "":
		return rewrite{text: m.hideThreads(inRegion) + m.pragma(), last: i}, nil
	}
	return rewrite{}, nil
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
	if !m.hasVariant("teams") || !m.hasSelector(selector.asksDevice) && !m.hasSelector(selector.namesTargetDevice) {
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
