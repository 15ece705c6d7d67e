package amend

import (
	"fmt"
	"slices"
)

// defaultAllocator stands for the one that omp_get_default_allocator gives.
const defaultAllocator = "omp_null_allocator"

// allocators is what clang looks up for any allocator, for a text without omp.h.
const allocators = "typedef enum omp_allocator_handle_t { omp_null_allocator, omp_default_mem_alloc, omp_large_cap_mem_alloc, omp_const_mem_alloc, " +
	"omp_high_bw_mem_alloc, omp_low_lat_mem_alloc, omp_cgroup_mem_alloc, omp_pteam_mem_alloc, omp_thread_mem_alloc, __offcc_allocators = ~0UL } omp_allocator_handle_t;"

// amendAlignments names the default allocator beside each `align` that has none. Else clang leaves a local where it is, unaligned.
func amendAlignments(text []byte) ([]byte, error) {
	list := tokenise(text)
	declared := slices.IndexFunc(list, func(t token) bool { return t.text == defaultAllocator })
	var edits []edit
	for _, site := range findSites(list) {
		if !slices.ContainsFunc(site.directives, func(d directive) bool { return d.find("allocate") != nil }) {
			continue
		}
		changed, spelt := false, ""
		for _, d := range site.directives {
			declarations, checks := d.alignStatics(list[:slices.Index(list, site.first)])
			changed = d.nameAllocator() || changed || checks != ""
			edits, spelt = append(edits, declarations...), spelt+d.pragma()+checks
		}
		switch {
		case !changed:
		case declared < 0 || list[declared].start < site.first.start:
			edits = append(edits, site.replace(spelt))
		case blockOf(list[:slices.Index(list, site.first)]) != nil:
			return nil, fmt.Errorf("%s: clang ignores align without an allocator, and none is declared yet\nnote: include omp.h before this line", site.first.place)
		}
	}
	if len(edits) > 0 && declared < 0 {
		edits = slices.Insert(edits, 0, edit{list[0].start, list[0].start, allocators + list[0].marker()})
	}
	return apply(text, edits), nil
}

// nameAllocator says whether it has changed the directive.
func (d *directive) nameAllocator() (changed bool) {
	if d.is("allocate") && d.find("align") != nil && d.find("allocator") == nil {
		d.clauses = append(d.clauses, clause{"allocator", tokenise([]byte(defaultAllocator))})
		return true
	}
	for i, c := range d.clauses {
		if c.name == "allocate" && c.argument.is(0, "align", "(") && c.argument.is(c.argument.closer(1)+1, ":") {
			d.clauses[i].argument, changed = append(tokenise([]byte("allocator("+defaultAllocator+"),")), c.argument...), true
		}
	}
	if changed && d.isRegion() {
		d.clauses = append(d.clauses, clause{"uses_allocators", tokenise([]byte(defaultAllocator))})
	}
	return changed
}

// find gives the argument of a clause, or nil.
func (d directive) find(name string) tokens {
	if i := slices.IndexFunc(d.clauses, func(c clause) bool { return c.name == name }); i >= 0 {
		return d.clauses[i].argument
	}
	return nil
}

// alignStatics puts the alignment on the declarations of static locals, for which clang ignores it with any allocator.
// The attribute could also lower a type's own alignment, which checks rules out.
func (d directive) alignStatics(before tokens) (edits []edit, checks string) {
	if !d.is("allocate") || d.find("align") == nil {
		return nil, ""
	}
	block := blockOf(before)
	for i := 1; i < len(block); i++ {
		if block[i].opens() {
			i = block.closer(i)
			continue
		}
		if block[i].text != "static" {
			continue
		}
		for _, declarator := range block[i:].split(";")[0].split(",") {
			if name, ok := declarator.split("=")[0].declares(d.find("allocate")); ok {
				edits = append(edits, edit{name.end(), name.end(), fmt.Sprintf(" [[gnu::aligned(%s), gnu::aligned(64)]]", d.find("align"))})
				checks += fmt.Sprintf(`_Static_assert(__alignof__(%s) >= __alignof__(__typeof__(%[1]s)), "align is less than the type's");`, name.text)
			}
		}
	}
	return edits, checks
}

// declares finds one of some names in a declarator. Of brackets, only those around a pointer can hold it.
func (list tokens) declares(names tokens) (token, bool) {
	for i := 0; i < len(list); i++ {
		if !list.is(i, "(", "*") {
			i = list.closer(i)
		}
		if i < len(list) && list[i].isWord() && names.has(list[i].text) {
			return list[i], true
		}
	}
	return token{}, false
}

// blockOf gives the tokens from the innermost brace that is still open, or nil.
func blockOf(before tokens) tokens {
	for i, depth := len(before)-1, 0; i >= 0; i-- {
		switch before[i].text {
		case "}":
			depth++
		case "{":
			if depth--; depth < 0 {
				return before[i:]
			}
		}
	}
	return nil
}
