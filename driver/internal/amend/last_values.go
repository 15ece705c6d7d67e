package amend

import (
	"bytes"
	"slices"
)

// LastValues maps the variables in the lastprivate and linear clauses of a combined target construct, as
// OpenMP has required since 5.0. clang passes the scalars among them by value, and so loses their last values.
func LastValues(text []byte) []byte {
	return rewriteDirectives(text, func(d directive) string {
		if d.mapLastValues() {
			return d.pragma()
		}
		return ""
	})
}

// LosesLastValues says whether LastValues changes a `#pragma omp` line that uses no macro.
func LosesLastValues(line []byte) bool { return !bytes.Equal(LastValues(line), line) }

func (d *directive) mapLastValues() (changed bool) {
	if !d.is("metadirective", "begin metadirective") {
		added := d.lastValuesMap()
		d.clauses = append(d.clauses, parseDirective(d.place, added).clauses...)
		return added != nil
	}
	for i, c := range d.clauses {
		parts := c.argument.split(":")
		if added := parseDirective(d.place, parts[len(parts)-1]).lastValuesMap(); added != nil {
			d.clauses[i].argument, changed = slices.Concat(c.argument, added), true
		}
	}
	return changed
}

// lastValuesMap gives the clause that a directive lacks, or nil.
func (d directive) lastValuesMap() tokens {
	if !d.isRegion() {
		return nil
	}
	var last []tokens
	placed := map[string]bool{}
	for _, c := range d.clauses {
		switch _, items := c.list(); c.name {
		case "lastprivate":
			last = append(last, items...)
		case "linear":
			list := c.argument.split(":")[0]
			if list.is(0, "val", "(") {
				list = list[2:list.closer(1)]
			}
			last = append(last, list.split(",")...)
		case "map", "is_device_ptr", "has_device_addr":
			for _, item := range items {
				placed[item.variable()] = true
			}
		}
	}
	list := ""
	for _, item := range last {
		if name := item.variable(); name != "" && !placed[name] {
			list, placed[name] = list+", "+item.String(), true
		}
	}
	if list == "" {
		return nil
	}
	return tokenise([]byte(" map(tofrom : " + list[len(", "):] + ")"))
}

// variable gives the name with which a list item starts.
func (list tokens) variable() (name string) {
	for len(list) > 0 && (list.is(0, "(") || list.is(0, "*") || list.is(0, "this") || list.is(0, "-") || list.is(0, ">")) {
		list = list[1:]
	}
	for _, t := range list {
		if !t.isWord() && t.text != "::" {
			break
		}
		name += t.text
	}
	return name
}
