package choice

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
)

var errNotLinked = errors.New("offcc did not link it")

// A Rejection says why one device can't run a program.
type Rejection struct {
	device  backend.Info
	reasons []string
	// needsImage says that one more image would make the device usable.
	needsImage bool
}

func (r *Rejection) add(image *offload.Image, reason error) {
	r.reasons = append(r.reasons, fmt.Sprintf("image %s: %v", backend.ImageName(image), reason))
}

// Notes gives the reasons and the fix, one a line, each starting with "\nnote: ".
func (r *Rejection) Notes() string {
	var b strings.Builder
	for _, reason := range r.reasons {
		fmt.Fprintf(&b, "\nnote: %s: %s", r.deviceName(), reason)
	}
	if r.needsImage {
		fmt.Fprintf(&b, "\nnote: %s: to use it, build with %s", r.deviceName(), r.flag())
	}
	return b.String()
}

func (r *Rejection) deviceName() string {
	if r.device.Emulated || r.device.Backend == "cpu" {
		return r.device.Backend
	}
	return fmt.Sprintf("%s (%s, %s)", r.device.Backend, r.device.Name, r.device.Arch)
}

func (r *Rejection) flag() string {
	if r.device.Backend == "cpu" {
		return "-fopenmp-targets=x86_64"
	}
	return "--offload-arch=" + r.device.Arch
}

// Unavailable says why no device can run a program.
type Unavailable struct {
	settings  *Settings
	libraries []Library
	options   backend.Options
	attempts  []attempt
}

// Brief gives the reason in one line.
func (u *Unavailable) Brief() string {
	var reasons []string
	for _, a := range u.attempts {
		if a.absent != nil {
			reasons = append(reasons, fmt.Sprintf("%s: %v", a.kind.Name, a.absent))
		}
		for _, r := range a.rejected {
			if r.needsImage {
				reasons = append(reasons, fmt.Sprintf("%s needs %s", r.deviceName(), r.flag()))
			} else {
				reasons = append(reasons, fmt.Sprintf("%s: %s", r.deviceName(), r.reasons[0]))
			}
		}
	}
	if len(reasons) == 0 {
		reasons = append(reasons, "the program and its libraries have no kind of image in common")
	}
	if emulator := u.usableEmulator(); emulator != "" {
		reasons = append(reasons, "OFFCC_DEVICE="+emulator+" would emulate a GPU")
	}
	return strings.ReplaceAll(strings.Join(reasons, "; "), "\n", " ")
}

// Error lists the images, the devices, why each pair was rejected, and the fixes.
func (u *Unavailable) Error() string {
	var b strings.Builder
	b.WriteString("no usable device")
	if u.settings.Device != Auto {
		fmt.Fprintf(&b, " for OFFCC_DEVICE=%s", u.settings.Device)
	}
	fmt.Fprintf(&b, "\nnote: the program's images: %s", u.imageNames())
	for _, a := range u.attempts {
		if a.skipped {
			_, a = u.settings.try(a.kind, u.libraries, u.options)
		}
		if a.absent != nil {
			fmt.Fprintf(&b, "\nnote: %s: no device: %v", a.kind.Name, a.absent)
		}
		for _, r := range a.rejected {
			b.WriteString(r.Notes())
		}
	}
	if emulator := u.usableEmulator(); emulator != "" {
		fmt.Fprintf(&b, "\nnote: to run on an emulator, set OFFCC_DEVICE=%s", emulator)
	}
	return b.String()
}

func (u *Unavailable) imageNames() string {
	var lists []string
	for _, library := range u.libraries {
		var names []string
		for _, image := range library {
			names = append(names, backend.ImageName(image))
		}
		lists = append(lists, strings.Join(names, ", "))
	}
	if len(lists) == 0 {
		return "none"
	}
	return strings.Join(slices.Compact(lists), "; ")
}

// usableEmulator names an emulator that can run the program, or is empty.
func (u *Unavailable) usableEmulator() string {
	for _, k := range u.settings.Backends {
		if !k.Emulated || len(u.libraries) == 0 || !hasTriple(u.libraries, k.Triple) {
			continue
		}
		devices, _ := u.settings.try(k, u.libraries, u.options)
		for _, device := range devices {
			// The device has done no work, so closing it loses nothing.
			_ = device.Close()
		}
		if len(devices) > 0 {
			return k.Name
		}
	}
	return ""
}
