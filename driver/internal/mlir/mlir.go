// Package mlir compares the target regions of two runs of flang over one source. It reads
// their printed MLIR, since LLVM IR no longer says which variables a region captures.
//
// Its functions keep no state between calls.
package mlir

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/driver/internal/lazy"
)

// PrintFlags make `flang -fc1` print what Compare reads: one operation to a line, with its types and its place in full.
var PrintFlags = []string{"-emit-hlfir", "-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-local-scope"}

// A region is what a launch passes to one omp.target operation.
type region struct {
	function, place string
	variables       []variable
	// values are those that the host works out: loop bounds, and the numbers of teams and threads.
	values []string
}

type variable struct{ name, form string }

// constant stands for any value of constants alone. A kernel has its own, so the two sides' may differ.
const constant = "constant"

var (
	function   = lazy.Regexp(`^func\.func [^@]*@([^(]+)`)
	definition = lazy.Regexp(`^(%[\w.$-]+)(?::\d+)? = (\S+) ?(.*)`)
	value      = lazy.Regexp(`%[\w.$-]+`)
	place      = lazy.Regexp(`"((?:[^"\\]|\\.)*)":(\d+):\d+`)
	uniqueName = lazy.Regexp(`uniq_name = "[^"]*"`)
	itemName   = lazy.Regexp(`\bname = "([^"]*)"`)
	itemForm   = lazy.Regexp(`^var_ptr\(\S+ : (.*?)\) (?:var_ptr_ptr.* )?map_clauses.* (capture\(\w+\))`)
	operands   = lazy.Regexp(`\b(has_device_addr|host_eval|is_device_ptr|map_entries|private)\(([^:]*):`)
	passed     = lazy.Regexp(`(@\S+ )?(%[\w.$-]+)(?:#\d+)?(?: -> %\w+)?`)
)

// Compare fails if a kernel made from the device's text would misread what the host's text passes it.
func Compare(host, device string) error {
	kernels := read(device)
	for _, r := range read(host) {
		i := slices.IndexFunc(kernels, func(k region) bool { return k.function == r.function && k.place == r.place })
		if i < 0 {
			return fmt.Errorf("%s: this target region is missing", r.place)
		}
		if fault := r.differsFrom(kernels[i]); fault != "" {
			return fmt.Errorf("%s: this target region %s", r.place, fault)
		}
		kernels = slices.Delete(kernels, i, i+1)
	}
	return nil
}

func (r region) differsFrom(kernel region) string {
	if host, device := r.names(), kernel.names(); host != device {
		return fmt.Sprintf("uses (%s) on the host, but (%s)", host, device)
	}
	for i, v := range r.variables {
		if i < len(kernel.variables) && v != kernel.variables[i] && v.name != "" {
			return fmt.Sprintf("has another type or shape for %s", v.name)
		}
	}
	switch {
	case !slices.Equal(r.variables, kernel.variables):
		return "has variables of other types or shapes"
	case !slices.Equal(r.values, kernel.values):
		return "has other loop bounds, or another number of teams or threads,"
	}
	return ""
}

func (r region) names() string {
	var names []string
	for _, v := range r.variables {
		if v.name != "" {
			names = append(names, v.name)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// A reader knows the latest definition of each of a function's values.
type reader struct {
	function string
	// meanings leave out the values' numbers, which unrelated code changes.
	meanings map[string]string
	items    map[string]variable
}

func read(text string) (regions []region) {
	r := reader{meanings: map[string]string{}, items: map[string]variable{}}
	var end string
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch start := function().FindStringSubmatch(trimmed); {
		case end != "":
			// An operation's place follows its body.
			if strings.HasPrefix(line, end) {
				regions[len(regions)-1].place, end = placeOf(line), ""
			}
		case start != nil:
			r.function = start[1]
			clear(r.meanings)
			clear(r.items)
		case strings.HasPrefix(trimmed, "omp.target "):
			regions, end = append(regions, r.region(trimmed)), line[:strings.Index(line, trimmed)]+"}"
		default:
			r.define(trimmed)
		}
	}
	return regions
}

func placeOf(line string) string {
	if match := place().FindStringSubmatch(line); match != nil {
		return match[1] + ":" + match[2]
	}
	return "an unknown line"
}

func (r *reader) define(line string) {
	line, _, _ = strings.Cut(line, " loc(")
	match := definition().FindStringSubmatch(line)
	if match == nil {
		return
	}
	name, operation, rest := match[1], match[2], match[3]
	switch operation {
	case "omp.map.info":
		var item variable
		if named := itemName().FindStringSubmatch(rest); named != nil {
			item.name = named[1]
		}
		if form := itemForm().FindStringSubmatch(rest); form != nil {
			item.form = form[1] + form[2]
		}
		r.items[name] = item
	case "hlfir.declare":
		r.meanings[name] = uniqueName().FindString(rest)
	case "arith.constant":
		r.meanings[name] = constant + rest
	default:
		rest = value().ReplaceAllStringFunc(rest, func(operand string) string { return r.meanings[operand] })
		if r.meanings[name] = rest; operation != "fir.convert" || !strings.HasPrefix(rest, constant) {
			r.meanings[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(operation+rest)))
		}
	}
}

func (r *reader) region(line string) region {
	found := region{function: r.function}
	for _, list := range operands().FindAllStringSubmatch(line, -1) {
		for _, operand := range passed().FindAllStringSubmatch(list[2], -1) {
			meaning := r.meanings[operand[2]]
			switch item, mapped := r.items[operand[2]]; {
			case list[1] == "host_eval" && strings.HasPrefix(meaning, constant):
				found.values = append(found.values, constant)
			case list[1] == "host_eval":
				found.values = append(found.values, meaning)
			case mapped:
				found.variables = append(found.variables, item)
			default:
				// The name of a private copy's recipe holds its type.
				found.variables = append(found.variables, variable{form: list[1] + operand[1] + meaning})
			}
		}
	}
	return found
}
