package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xrash/smetrics"

	"github.com/offcc/offcc/device"
)

// A request is what the command line says about targets, before defaults.
type request struct {
	// vendors is the list of -fopenmp-targets.
	vendors []device.Vendor
	archs   []archRequest
	// disabled says that -fno-openmp came after the last -fopenmp.
	disabled bool
	// none says that the target none has been named.
	none bool
}

type archRequest struct {
	name string
	flag string
	// scope is the triple of -Xopenmp-target=, if any.
	scope string
}

// Offloads says whether the command line names a vendor or an architecture.
func (o *Options) Offloads() bool {
	return !o.request.disabled && len(o.request.vendors)+len(o.request.archs) > 0
}

// MeansHost says that the last target named is none.
func (o *Options) MeansHost() bool { return o.request.none && !o.Offloads() }

// chooseNone takes back the targets so far. Like any other, it implies -fopenmp.
func (o *Options) chooseNone() {
	o.request.vendors, o.request.archs, o.request.none = nil, nil, true
	if !o.OpenMP && !o.request.disabled {
		o.OpenMP, o.Args = true, append(o.Args, Arg{Words: []string{"-fopenmp"}, jobs: allJobs})
	}
}

// A Selection is the targets that a command line asks for.
type Selection struct {
	Targets []device.Target
	// Defaulted lists the vendors whose architecture was not named.
	Defaulted []device.Vendor
}

// Select resolves the target flags. localGPUs gives the architectures of this
// machine's GPUs, and is called only if a default needs them.
func (o *Options) Select(localGPUs func() []string) (Selection, error) {
	var s Selection
	if !o.Offloads() {
		return s, nil
	}
	vendors := o.request.vendors
	add := func(t device.Target) {
		if !slices.Contains(s.Targets, t) {
			s.Targets = append(s.Targets, t)
		}
	}
	addLocal := func(wanted func(device.Vendor) bool) (found bool) {
		for _, name := range localGPUs() {
			if t, err := device.ParseArch(name); err == nil && wanted(t.Vendor) {
				add(t)
				found = true
			}
		}
		return found
	}
	for _, arch := range o.request.archs {
		wanted := func(v device.Vendor) bool {
			return (len(vendors) == 0 || slices.Contains(vendors, v)) && inScope(arch.scope, device.Target{Vendor: v})
		}
		switch arch.name {
		case "native":
			if !addLocal(wanted) {
				return s, fmt.Errorf("%s=native, but this machine has no GPU of the kind asked for\nnote: name an architecture, such as gfx90a or sm_90; offcc doctor says what was looked for", arch.flag)
			}
		case "all-major":
			for _, t := range device.AllMajor() {
				if wanted(t.Vendor) {
					add(t)
				}
			}
		default:
			t, err := parseArch(arch.name, arch.flag)
			if err != nil {
				return s, err
			}
			if !wanted(t.Vendor) {
				return s, fmt.Errorf("%s=%s is for %s, which is not the target named\nnote: add %[3]s to -fopenmp-targets, or use --offload-arch alone", arch.flag, arch.name, t.Vendor)
			}
			add(t)
		}
	}
	for _, vendor := range vendors {
		if !vendor.IsGPU() {
			add(vendor.Default())
		} else if !slices.ContainsFunc(s.Targets, func(t device.Target) bool { return t.Vendor == vendor }) {
			s.Defaulted = append(s.Defaulted, vendor)
			if !addLocal(func(v device.Vendor) bool { return v == vendor }) {
				add(vendor.Default())
			}
		}
	}
	return s, nil
}

// parseArch reads a processor or a target ID. flag is where it was given.
func parseArch(name, flag string) (device.Target, error) {
	target, err := device.ParseArch(name)
	if errors.Is(err, device.ErrUnknownArch) {
		processor, _, _ := strings.Cut(name, ":")
		known := append(device.ArchNames(), "native", "all-major")
		return target, fmt.Errorf("unknown GPU %q in %s\nnote: the closest supported name is %q", name, flag, closest(processor, known))
	}
	if err != nil {
		return target, fmt.Errorf("in %s: %w", flag, err)
	}
	return target, nil
}

// ListVendors gives their names as in "a, b or c".
func ListVendors(vendors []device.Vendor, conjunction string) (list string) {
	for i, vendor := range vendors {
		switch i {
		case 0:
		case len(vendors) - 1:
			list += " " + conjunction + " "
		default:
			list += ", "
		}
		list += string(vendor)
	}
	return list
}

func parseVendor(triple, flag string) (device.Vendor, error) {
	vendor, ok := device.VendorOf(triple)
	if ok {
		return vendor, nil
	}
	if _, err := device.ParseArch(triple); err == nil {
		return "", fmt.Errorf("unknown target %q in %s\nnote: that is a GPU's name: use --offload-arch=%[1]s", triple, flag)
	}
	return "", fmt.Errorf("unknown target %q in %s\nnote: the targets are %s", triple, flag, ListVendors(device.Vendors(), "and"))
}

// closest takes the name with the fewest edits. Among those it prefers a letter
// for a letter and a digit for a digit, so that gfx90z is gfx90a and not gfx900.
func closest(name string, known []string) string {
	shape := func(text string) string {
		return strings.Map(func(r rune) rune {
			if '0' <= r && r <= '9' {
				return '0'
			}
			return 'a'
		}, text)
	}
	name = strings.ToLower(name[:min(len(name), 64)])
	cost := func(other string) int {
		return 100*smetrics.WagnerFischer(name, other, 1, 1, 1) + smetrics.WagnerFischer(shape(name), shape(other), 1, 1, 1)
	}
	return slices.MinFunc(known, func(a, b string) int { return cost(a) - cost(b) })
}

// inScope says whether a flag for a triple or an architecture applies to target.
func inScope(scope string, target device.Target) bool {
	if vendor, ok := device.VendorOf(scope); ok {
		return vendor == target.Vendor
	}
	return scope == "" || scope == target.Arch || scope == target.Processor()
}

func (o *Options) addVendors(v value) error {
	if v.text == "none" {
		o.chooseNone()
		return nil
	}
	for triple := range strings.SplitSeq(v.text, ",") {
		vendor, err := parseVendor(triple, "-fopenmp-targets")
		if err != nil {
			return err
		}
		if !slices.Contains(o.request.vendors, vendor) {
			o.request.vendors = append(o.request.vendors, vendor)
		}
	}
	return nil
}

func (o *Options) addArchs(list, flag, scope string) {
	if list == "none" {
		o.chooseNone()
		return
	}
	for name := range strings.SplitSeq(list, ",") {
		o.request.archs = append(o.request.archs, archRequest{name, flag, scope})
	}
}

func (o *Options) removeArchs(v value) {
	names := strings.Split(v.text, ",")
	o.request.archs = slices.DeleteFunc(o.request.archs, func(a archRequest) bool {
		return v.text == "all" || slices.Contains(names, a.name)
	})
}

// addDeviceFlag takes the argument of -Xopenmp-target, -Xarch_device or -Xarch_<arch>.
func (o *Options) addDeviceFlag(scope, word string) error {
	if scope != "" {
		if _, err := device.ParseArch(scope); err != nil {
			if _, err := parseVendor(scope, "-Xopenmp-target or -Xarch_"); err != nil {
				return err
			}
		}
	}
	vendor, _ := device.VendorOf(scope)
	onlyCPU := vendor == device.Host.Vendor || scope == "" && slices.Equal(o.request.vendors, []device.Vendor{device.Host.Vendor})
	switch name, list, _ := strings.Cut(word, "="); {
	case name == "--offload-arch" || name == "-march" && !onlyCPU:
		o.addArchs(list, name, scope)
	case choosesProbes(word):
		o.Args = append(o.Args, Arg{Words: []string{word}, jobs: deviceProbes, scope: scope})
	default:
		o.Args = append(o.Args, Arg{Words: []string{word}, jobs: deviceFrontEnds, scope: scope, sided: true})
		o.noteHeaderDir(word)
	}
	return nil
}
