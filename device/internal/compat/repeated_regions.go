package compat

import (
	"regexp"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// structorVariant matches what may tell a constructor or destructor of a whole object from that of a base.
var structorVariant = regexp.MustCompile(`([CD])[012]`)

// RepeatedRegions merges the copies of a region in a constructor or destructor. clang writes the body twice
// for a class with a virtual base, and the host counts two regions where the device makes one kernel.
var RepeatedRegions = pass.Pass{Name: "merge-repeated-regions", Run: func(u *pass.Unit) error {
	mergeRepeatedRegions(u.Module)
	if host := pass.State[Source](u).Host; host != u.Module {
		mergeRepeatedRegions(host)
	}
	return nil
}}

func mergeRepeatedRegions(m llvm.Module) {
	type body struct {
		// region has no count.
		region   ir.RegionID
		function string
	}
	counts, originals := map[body]int{}, map[body][]ir.Region{}
	for _, r := range ir.Regions(m) {
		id, launcher := r.RegionID, launcherOf(m, r.RegionID)
		id.Count = 0
		own, family := body{id, launcher}, body{id, structorVariant.ReplaceAllString(launcher, "$1")}
		// Only the function that the region is named after has variants, and their names are as long as its own.
		if len(launcher) != len(id.Function) || family.function != structorVariant.ReplaceAllString(id.Function, "$1") {
			continue
		}
		index := counts[own]
		if counts[own]++; index == len(originals[family]) {
			originals[family] = append(originals[family], r)
			continue
		}
		if entry := m.Global(entryPrefix + r.Kernel()); entry != 0 && !entry.IsUsed() {
			entry.Delete()
			regionHandle(m, r.RegionID).ReplaceWith(regionHandle(m, originals[family][index].RegionID))
			r.Drop()
		}
	}
}
