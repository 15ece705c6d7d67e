package compat

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	// Unsettled starts the mangled name of a lambda or an unnamed type that clang numbers when it first needs the name.
	Unsettled = "$_"
	// UnnamedPrefix starts the name that offcc gives to an unnamed type.
	UnnamedPrefix = "__offcc_unnamed_"
	// launchedList has the host's regions, in the order of the first offers.
	launchedList = "offcc.launched"
	// linesList has their lambdaLines.
	linesList = "offcc.lambda_lines"
)

// ErrUnsettled says that the twin's names can't be relied on, and that one from amended text may do better.
var ErrUnsettled = errors.New("the names of the regions are not settled")

// OfferRegions turns the twin of a host pass, which names things as a device pass will, into the
// list of regions for that pass to read. The twin has the same regions as the host, in the same order.
var OfferRegions = pass.Pass{Name: "offer-regions", Run: func(u *pass.Unit) error {
	source, twin := pass.State[Source](u), u.Module
	launched, regions := ir.Regions(source.Host), ir.Regions(twin)
	// Two lambdas that get one name become one function.
	if len(regions) != len(launched) || countClosures(twin) < countClosures(source.Host) {
		if !source.LastTwin {
			return ErrUnsettled
		}
		return errors.New("clang can't tell two of its lambdas apart in device code\n" +
			"note: they are in two blocks of one namespace, and outside any function or variable; move them into one block")
	}
	offers, generic := llvm.NewModule(""), genericLambdas(twin)
	seen, order := map[ir.RegionID]bool{}, 0
	offer := func(id ir.RegionID) {
		if !seen[id] {
			ir.AddRegion(offers, ir.EntryList, id, order)
			seen[id], order = true, order+1
		}
	}
	var shiftable []ir.RegionID
	for i, r := range regions {
		id := r.RegionID
		// The device would look for the region in the lambda's template, and crash.
		if lambda := enclosing(generic, launcherOf(twin, id)); len(lambda) > len(id.Function) {
			id.Function = lambda
		} else if source.Conditional {
			shiftable = append(shiftable, id)
		}
		if strings.Contains(id.Function, Unsettled) && !source.LastTwin {
			return ErrUnsettled
		}
		for id.Count = 0; seen[id]; {
			id.Count++
		}
		offer(id)
		ir.AddRegion(offers, launchedList, launched[i].RegionID, i)
		var lines []string
		if source.Conditional {
			lines = lambdaLines(twin.Function(r.Kernel()))
		}
		offers.AddNamedMetadata(linesList, llvm.NodeString(strings.Join(lines, " ")))
	}
	for _, id := range shiftable {
		for _, name := range shiftedNames(id.Function) {
			id.Function = name
			offer(id)
		}
	}
	// The twin's own order of variables differs from run to run.
	exports := ir.Exports(twin)
	slices.SortFunc(exports, func(a, b ir.Export) int { return strings.Compare(a.Name, b.Name) })
	for i, e := range exports {
		offers.AddNamedMetadata(ir.EntryList, llvm.Int32(ir.VariableRecord), llvm.NodeString(e.Name), llvm.Int32(e.Flags), llvm.Int32(int64(order+i)))
	}
	u.Module = offers
	return nil
}}

func countClosures(m llvm.Module) (count int) {
	for _, fn := range m.Functions() {
		if name := fn.Name(); strings.Contains(name, Unsettled) || strings.Contains(name, "Ul") || strings.Contains(name, UnnamedPrefix) {
			count++
		}
	}
	return count
}

// regionHandle gives the global by whose address the host names a region.
func regionHandle(m llvm.Module, id ir.RegionID) llvm.Value {
	return m.Global("." + id.Kernel() + ".region_id")
}

// launcherOf gives the name of the function whose source holds a region, lambdas included.
func launcherOf(m llvm.Module, id ir.RegionID) string {
	seen := map[llvm.Value]bool{}
	for work := []llvm.Value{regionHandle(m, id)}; len(work) > 0 && work[0] != 0; work = work[1:] {
		for _, user := range work[0].Users() {
			if user.Kind() != llvm.InstructionKind || seen[user.Function()] {
				continue
			}
			// What clang outlines has a dot in its name.
			fn := user.Function()
			if !strings.Contains(fn.Name(), ".") {
				return fn.Name()
			}
			seen[fn], work = true, append(work, fn)
		}
	}
	return ""
}

// genericLambdas lists the instances of templates of operator(), longest name first.
func genericLambdas(m llvm.Module) (names []string) {
	for _, fn := range ir.Definitions(m) {
		if strings.Contains(fn.Name(), "clI") {
			if tree, err := demangle.ToAST(fn.Name()); err == nil && isOperatorInstance(tree, false) {
				names = append(names, fn.Name())
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return len(b) - len(a) })
	return names
}

func isOperatorInstance(node demangle.AST, inTemplate bool) bool {
	switch node := node.(type) {
	case *demangle.Typed:
		return isOperatorInstance(node.Name, inTemplate)
	case *demangle.MethodWithQualifiers:
		return isOperatorInstance(node.Method, inTemplate)
	case *demangle.Qualified:
		return isOperatorInstance(node.Name, inTemplate)
	case *demangle.Template:
		return isOperatorInstance(node.Name, true)
	case *demangle.Operator:
		return inTemplate && node.Name == "()"
	}
	return false
}

// enclosing gives the first of some functions that is, or has local to it, the function of a name.
func enclosing(functions []string, name string) string {
	bare := func(name string) string { return strings.TrimLeft(name, "_Z") }
	for _, fn := range functions {
		if fn == name || strings.HasPrefix(bare(name), bare(fn)+"E") {
			return fn
		}
	}
	return ""
}

// lambdaEnd matches what may end the mangled name of a lambda: E_ for the first with its signature, E0_ for the second.
// A false match only adds names that no function has.
var lambdaEnd = regexp.MustCompile(`E(0|[1-9]\d{0,5})?_`)

// cutAtLambdas gives the text between the lambdas' numbers, and the numbers. The first lambda's is -1.
func cutAtLambdas(name string) (pieces []string, numbers []int) {
	start, from := strings.Index(name, "Ul"), 0
	for _, match := range lambdaEnd.FindAllStringIndex(name, -1) {
		if start >= 0 && match[0] > start {
			number, err := strconv.Atoi(name[match[0]+1 : match[1]-1])
			if err != nil {
				number = -1
			}
			pieces, numbers, from = append(pieces, name[from:match[0]+1]), append(numbers, number), match[1]-1
		}
	}
	return append(pieces, name[from:]), numbers
}

func lambdaNumbers(name string) []int {
	_, numbers := cutAtLambdas(name)
	return numbers
}

// familyOf is the same for regions that differ only in the numbers of lambdas.
func familyOf(id ir.RegionID) ir.RegionID {
	pieces, _ := cutAtLambdas(id.Function)
	id.Function = strings.Join(pieces, "")
	return id
}

// farthestShift bounds the offers. Beyond it, the link finds no kernel and says so.
const farthestShift = 8

// shiftedNames gives the names that a function has if other lambdas come before a run of those in its name.
func shiftedNames(name string) []string {
	pieces, numbers := cutAtLambdas(name)
	names := map[string]bool{}
	for first := range numbers {
		for _, last := range []int{first, len(numbers) - 1} {
			for shift := -farthestShift; shift <= farthestShift; shift++ {
				shifted := pieces[0]
				for i, number := range numbers {
					if first <= i && i <= last {
						number += shift
					}
					if number >= 0 {
						shifted += fmt.Sprint(number)
					}
					shifted += pieces[i+1]
				}
				names[shifted] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}
