package driver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/offload"
)

// targetOf says what an embedded image was built for.
func targetOf(image *offload.Image) (device.Target, bool) {
	vendor, ok := options.VendorOf(image.Triple)
	if vendor == device.CPU {
		return device.Target{Vendor: vendor}, true
	}
	target, err := options.ParseArch(image.Arch, "")
	return target, ok && err == nil && target.Vendor == vendor
}

// serves says whether bitcode built for one target can go into the image of
// another: it can if it leaves open the features that the other sets.
func serves(built, wanted device.Target) bool {
	if built == wanted || built.Vendor != device.AMDGPU || wanted.Vendor != device.AMDGPU {
		return built == wanted
	}
	b, _ := amdgpu.ParseTargetID(built.Arch)
	w, _ := amdgpu.ParseTargetID(wanted.Arch)
	return b.Processor == w.Processor && (b.XNACK == amdgpu.Any || b.XNACK == w.XNACK) && (b.SRAMECC == amdgpu.Any || b.SRAMECC == w.SRAMECC)
}

// bitcodeFor gives an object's modules for a target. It has several if ld -r made it.
func bitcodeFor(object *host.Object, wanted device.Target) []*offload.Image {
	var exact, open []*offload.Image
	for _, image := range object.Images {
		if built, ok := targetOf(image); !ok || image.Kind != offload.Bitcode {
			continue
		} else if built == wanted {
			exact = append(exact, image)
		} else if serves(built, wanted) {
			open = append(open, image)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return open
}

// chooseTargets gives the targets to link: those that the link line names, and
// where it names none, or only a vendor, those that all the objects share.
func chooseTargets(asked options.Selection, objects []*host.Object) ([]device.Target, error) {
	if len(objects) == 0 {
		return asked.Targets, nil
	}
	lacking := func(target device.Target) *host.Object {
		if i := slices.IndexFunc(objects, func(o *host.Object) bool { return len(bitcodeFor(o, target)) == 0 }); i >= 0 {
			return objects[i]
		}
		return nil
	}
	var seen, shared []device.Target
	for _, object := range objects {
		for _, image := range object.Images {
			if target, ok := targetOf(image); ok && !slices.Contains(seen, target) {
				if seen = append(seen, target); lacking(target) == nil {
					shared = append(shared, target)
				}
			}
		}
	}
	if len(asked.Targets) == 0 {
		if len(shared) > 0 {
			return shared, nil
		}
		if len(seen) == 0 {
			return nil, fmt.Errorf("%s has device code only for %s, which offcc does not build for", objects[0].Name, describeImages(objects[0]))
		}
		return nil, lacks(lacking(seen[0]), seen[0], "which other objects of this link were built for")
	}
	var targets []device.Target
	for _, target := range asked.Targets {
		candidates := []device.Target{target}
		if slices.Contains(asked.Defaulted, target.Vendor) {
			ofVendor := slices.DeleteFunc(slices.Clone(shared), func(t device.Target) bool { return t.Vendor != target.Vendor })
			if len(ofVendor) > 0 {
				candidates = ofVendor
			}
		}
		for _, candidate := range candidates {
			if object := lacking(candidate); object != nil {
				return nil, lacks(object, candidate, "which the link line asks for")
			}
			if !slices.Contains(targets, candidate) {
				targets = append(targets, candidate)
			}
		}
	}
	return targets, nil
}

func lacks(object *host.Object, target device.Target, why string) error {
	for _, image := range object.Images {
		if built, ok := targetOf(image); ok && serves(built, target) {
			return fmt.Errorf("%s has its device code for %s as machine code, and offcc links only bitcode\nnote: rebuild it with offcc, or with clang and -foffload-lto", object.Name, target)
		}
	}
	flag := "--offload-arch=" + target.Arch
	if target.Vendor == device.CPU {
		flag = "-fopenmp-targets=x86_64"
	}
	return fmt.Errorf("%s has no device code for %s, %s\nnote: it was built for %s; rebuild it with %s", object.Name, target, why, describeImages(object), flag)
}

func describeImages(object *host.Object) string {
	var names []string
	for _, image := range object.Images {
		name := strings.TrimSpace(image.Triple + " " + image.Arch)
		if target, ok := targetOf(image); ok {
			name = target.String()
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
