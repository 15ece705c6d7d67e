package split

import (
	"regexp"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
)

// clang names a function of `begin declare variant` after its selector, whose properties each follow "$P".
var (
	forHost = regexp.MustCompile(`\$ompvariant\$.*\$Phost`)
	forCPU  = regexp.MustCompile(`\$ompvariant\$.*\$P(cpu|x86)`)
)

// RefuseHostVariants fails the link if a kernel reaches a variant that was chosen for being the
// host's. The front end has thrown away the one that the device would have called.
var RefuseHostVariants = deriving("refuse-host-variants", func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		name := fn.Name()
		if strings.Contains(name, initialDeviceQuery+"$ompvariant$") {
			continue
		}
		if forHost.MatchString(name) || u.Target.GPU && forCPU.MatchString(name) {
			ir.MarkUnsupported(ir.AfterAllocas(fn), "the host's choice of a `declare variant` (compile this file from source instead)")
		}
	}
	return nil
})
