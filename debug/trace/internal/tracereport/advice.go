package tracereport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// Waste is worth a word once it happens often, or moves much.
const (
	often     = 10
	veryOften = 100
	muchBytes = 1 << 20
)

// A Waste is a family of advice. Its text is part of the reports' format.
type Waste string

// The families.
const (
	RepeatedMap   Waste = "repeated-map"
	RepeatedCopy  Waste = "repeated-copy"
	RoundTrip     Waste = "round-trip"
	RepeatedAlloc Waste = "repeated-allocation"
)

// An Advice is waste at one line.
type Advice struct {
	Waste    Waste  `json:"kind"`
	Location string `json:"location"`
	Variable string `json:"variable"`
	Finding  string `json:"finding"`
	Remedy   string `json:"remedy"`
	// Time is about what the remedy would save.
	Time time.Duration `json:"nanoseconds"`
}

// matter leaves alone what is done twice, as by a warm-up and a run.
func (r *repeats) matter() bool { return r.most >= often || r.most > 2 && r.bytes >= muchBytes }

// advise gives the costliest first. What lay between two copies is known only if the trace is complete.
func (a *advisor) advise(complete bool) []Advice {
	all := []Advice{}
	told := map[*Variable]bool{}
	for v, r := range a.remapped {
		// The host may well read each of a loop's results, and then only the allocation is wasted.
		smallResult := v.ToDevice.Copies == 0 && v.FromDevice.Copies > 0 && r.most < veryOften && r.bytes < muchBytes
		if told[v] = r.matter() && !smallResult; told[v] {
			all = append(all, adviseRemapped(v, r))
		}
	}
	for v, r := range a.reallocated {
		if r.matter() {
			all = append(all, Advice{RepeatedAlloc, v.Location, v.Name,
				fmt.Sprintf("device memory is allocated %s here, %d of them after freeing an earlier block", times(v.Allocs), r.times),
				"allocate it once, before the loop, and reuse it", r.time})
		}
	}
	for t, counts := range a.trips {
		matters := counts.idle > 0 || counts.unchanged >= often || counts.bytes >= muchBytes
		if t.again {
			matters = counts.unchanged >= often && counts.bytes >= muchBytes
		}
		if complete && matters && counts.changed == 0 && !told[t.first] && !told[t.second] {
			all = append(all, adviseTrip(t, counts))
		}
	}
	slices.SortFunc(all, func(a, b Advice) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), strings.Compare(a.Location, b.Location), strings.Compare(a.Finding, b.Finding))
	})
	return all
}

func adviseRemapped(v *Variable, r *repeats) Advice {
	advice := Advice{Waste: RepeatedMap, Location: v.Location, Variable: v.Name,
		Time: time.Duration(float64(v.Time) * float64(r.times) / float64(r.firsts+r.times))}
	var moved []string
	if v.ToDevice.Copies > 0 {
		moved = append(moved, formatBytes(v.ToDevice.Bytes)+" to the device")
	}
	if v.FromDevice.Copies > 0 {
		moved = append(moved, formatBytes(v.FromDevice.Bytes)+" from the device")
	}
	advice.Finding = fmt.Sprintf("%s is mapped %s here", v.Name, times(r.firsts+r.times))
	if len(moved) == 0 {
		advice.Finding += ", and gets new device memory each time"
		advice.Remedy = "map it once, with `target data` or `target enter data` before the loop"
		return advice
	}
	advice.Finding += ", which moves " + strings.Join(moved, " and ")
	advice.Remedy = "map it once, with `target data` around the loop, and add `target update` only where the host needs it"
	return advice
}

func adviseTrip(t trip, counts *tripCounts) Advice {
	advice := Advice{Waste: RoundTrip, Location: t.second.Location, Variable: t.second.Name, Time: counts.time}
	from := ""
	if t.first.Location != t.second.Location && t.first.Location != "" {
		from = " at " + t.first.Location
	}
	amount := fmt.Sprintf("(%s, %s)", times(counts.unchanged), formatBytes(counts.bytes))
	switch {
	case t.again:
		advice.Waste = RepeatedCopy
		advice.Finding = fmt.Sprintf("%s goes to the device again, just as it last did%s %s", advice.Variable, from, amount)
		advice.Remedy = "map it once, before the loop; if kernels overwrite it, restore it from a copy on the device"
	case t.back == tracewire.CopyToDevice:
		advice.Finding = fmt.Sprintf("%s goes back to the device just as it came from there%s %s", advice.Variable, from, amount)
		advice.Remedy = "leave it on the device: drop this copy, and the first too unless the host reads the data"
	case counts.idle == counts.unchanged:
		advice.Finding = fmt.Sprintf("%s comes back just as it went to the device%s, with no kernel between %s", advice.Variable, from, amount)
		advice.Remedy = "drop this copy, and the first too unless a later kernel or a library reads the data"
	default:
		advice.Finding = fmt.Sprintf("%s comes back just as it went to the device%s %s", advice.Variable, from, amount)
		advice.Remedy = "if the kernels only read it, map it with `to`"
	}
	return advice
}

func times(n uint64) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", n)
}
