package driver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/device"
	"github.com/offcc/offcc/driver/internal/options"
	"github.com/offcc/offcc/host"
	"github.com/offcc/offcc/internal/format/offload"
)

// bitcodeFor gives an object's modules for a target. It has several if ld -r made it.
func bitcodeFor(object *host.Object, wanted device.Target) []*offload.Image {
	var exact, open []*offload.Image
	for _, image := range object.Images {
		if built, ok := device.TargetOf(image.Triple, image.Arch); !ok || image.Kind != offload.Bitcode {
			continue
		} else if built == wanted {
			exact = append(exact, image)
		} else if built.Serves(wanted) {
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
			if target, ok := device.TargetOf(image.Triple, image.Arch); ok && !slices.Contains(seen, target) {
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
		if built, ok := device.TargetOf(image.Triple, image.Arch); ok && built.Serves(target) {
			return fmt.Errorf("%s has its device code for %s as machine code, and offcc links only bitcode\nnote: rebuild it with offcc, or with clang and -foffload-lto", object.Name, target)
		}
	}
	return fmt.Errorf("%s has no device code for %s, %s\nnote: it was built for %s; rebuild it with %s", object.Name, target, why, describeImages(object), target.Flag())
}

func describeImages(object *host.Object) string {
	var names []string
	for _, image := range object.Images {
		name := strings.TrimSpace(image.Triple + " " + image.Arch)
		if target, ok := device.TargetOf(image.Triple, image.Arch); ok {
			name = target.String()
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
