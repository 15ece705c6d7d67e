package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// MatchKernels gives a device pass's kernels the names that the host launches them by, where it was offered others.
var MatchKernels = pass.Pass{Name: "match-kernels", When: func(u *pass.Unit) bool { return pass.State[Source](u).Offers != 0 }, Run: func(u *pass.Unit) error {
	m, offers := u.Module, pass.State[Source](u).Offers
	launched, offered := ir.RegionsIn(offers, launchedList), ir.Regions(offers)
	lines := offers.NamedMetadata(linesList)
	families := map[ir.RegionID]*family{}
	for i, r := range offered {
		key := familyOf(r.RegionID)
		if families[key] == nil {
			families[key] = new(family)
		}
		f := families[key]
		if i < len(launched) {
			f.wanted = append(f.wanted, member{r.RegionID, launched[i].RegionID, strings.Fields(lines[i].NodeOperands()[0].NodeText())})
		}
		if kernel := m.Function(r.Kernel()); kernel != 0 {
			f.written = append(f.written, member{id: r.RegionID, lines: lambdaLines(kernel)})
		}
	}
	hostOf := map[ir.RegionID]ir.RegionID{}
	for _, f := range families {
		f.match(hostOf)
	}
	names, matched := map[string]string{}, map[ir.RegionID]bool{}
	// KernelNames will not see a region that is dropped.
	stable := pass.State[Source](u).stableNames()
	for _, r := range ir.Regions(m) {
		if host, wanted := hostOf[r.RegionID]; wanted {
			names[r.Kernel()], matched[host] = host.Kernel(), true
			r.Set(host)
			continue
		}
		if kernel := m.Function(r.Kernel()); kernel != 0 {
			names[r.Kernel()] = "unlaunched_" + stable.region(r.RegionID).Kernel()[len(ir.RegionPrefix):]
			kernel.SetLinkage(llvm.Internal)
			kernel.SetCallConv(llvm.CCall)
		}
		r.Drop()
	}
	for i, r := range launched {
		if !matched[r.RegionID] {
			ir.AddRegion(m, ir.EntryList, r.RegionID, len(offered)+i)
		}
	}
	rename(m, func(text string) string { return replaceKernels(text, names) })
	if pass.State[Source](u).AddedLines {
		dropLines(m)
	}
	return nil
}}

// dropLines removes debug information, and the paths that it has put in each ident_t.
func dropLines(m llvm.Module) {
	m.StripDebugInfo()
	const textField = 4
	var texts []llvm.Value
	for _, global := range m.Globals() {
		if t := global.ValueType(); !global.IsDeclaration() && strings.HasPrefix(t.StructName(), "struct.ident_t") && t.Fields() == textField+1 {
			if text := ir.Strip(global.Initializer().Element(textField)); text.Kind() == llvm.GlobalKind {
				texts = append(texts, text)
			}
		}
	}
	seen := map[llvm.Value]bool{}
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			renameText(m, text, func(string) string { return ";unknown;unknown;0;0;;" })
		}
	}
}

// A family is the regions whose names differ only in the numbers of lambdas. A
// lambda that only one side sees shifts the numbers of those after it, but keeps their order.
type family struct {
	// wanted are the host's, by the names that the twin gives them, and written are the device's.
	wanted, written []member
}

type member struct {
	id, host ir.RegionID
	// lines are those of the lambdas that it calls, where the passes have recorded lines.
	lines []string
}

// match pairs the regions that call the same lambdas, of those that both sides have. One that it can't place gets no kernel.
func (f *family) match(hostOf map[ir.RegionID]ir.RegionID) {
	const onHost, onDevice = 1, 2
	sides := map[string]int{}
	for side, members := range map[int][]member{onHost: f.wanted, onDevice: f.written} {
		slices.SortFunc(members, func(a, b member) int {
			return slices.Compare(lambdaNumbers(a.id.Function), lambdaNumbers(b.id.Function))
		})
		for _, r := range members {
			for _, line := range r.lines {
				sides[line] |= side
			}
		}
	}
	alike := map[string]*family{}
	group := func(r member) *family {
		key := strings.Join(slices.DeleteFunc(slices.Clone(r.lines), func(line string) bool { return sides[line] != onHost|onDevice }), " ")
		if alike[key] == nil {
			alike[key] = new(family)
		}
		return alike[key]
	}
	for _, r := range f.wanted {
		group(r).wanted = append(group(r).wanted, r)
	}
	for _, r := range f.written {
		group(r).written = append(group(r).written, r)
	}
	for _, g := range alike {
		for i, r := range g.wanted {
			// The device has more where it sees a launch that the host has dropped.
			same := func(w member) bool { return w.id == r.id && (len(r.lines) == 0 || slices.Equal(w.lines, r.lines)) }
			if len(g.written) == len(g.wanted) {
				hostOf[g.written[i].id] = r.host
			} else if slices.ContainsFunc(g.written, same) {
				hostOf[r.id] = r.host
			}
		}
	}
}

// lambdaLines lists the lines of the lambdas that a function reaches.
func lambdaLines(start llvm.Value) (lines []string) {
	if start == 0 || !start.HasDebugInfo() {
		return nil
	}
	seen := map[llvm.Value]bool{start: true}
	for work := []llvm.Value{start}; len(work) > 0; work = work[1:] {
		if fn := work[0]; fn.HasDebugInfo() && !strings.HasPrefix(fn.Name(), ir.RegionPrefix) && lambdaCall.MatchString(fn.Name()) {
			lines = append(lines, fmt.Sprint(fn.Place().Line))
		}
		for _, inst := range work[0].Instructions() {
			for _, operand := range inst.Operands() {
				if operand.Kind() == llvm.FunctionKind && !seen[operand] {
					seen[operand], work = true, append(work, operand)
				}
			}
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// lambdaCall matches the name of a lambda's operator().
var lambdaCall = regexp.MustCompile(`Ul.*E\d*_cl[EI]`)

// CompareKernels notes, for the link, each region that has no kernel or one with other parameters than the host passes.
var CompareKernels = pass.Pass{Name: "compare-kernels", Run: func(u *pass.Unit) error {
	source := pass.State[Source](u)
	names := source.stableNames()
	for _, r := range ir.Regions(u.Module) {
		var fault ir.RegionFault
		if kernel := u.Module.Function(r.Kernel()); kernel != 0 {
			if fault.Fault = ir.CompareSignatures(source.Host.Function(r.Kernel()), kernel); fault.Fault == "" {
				continue
			}
		}
		if i := slices.IndexFunc(source.Files, func(f File) bool { return f.Device == r.Device && f.Inode == r.Inode }); i >= 0 {
			fault.Place = fmt.Sprintf("%s:%d", source.Files[i].Name, r.Line)
		}
		ir.AddRegionFault(u.Module, names.region(r.RegionID).Kernel(), fault)
	}
	return nil
}}
