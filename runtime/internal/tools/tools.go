// Package tools lists the tools that every program carries, and connects the
// process to offcc trace, check and debug as it opens its first device. Each
// tool subscribes to package hook. All here is safe for concurrent use.
package tools

import (
	"io"
	"sync"

	"github.com/offcc/offcc/internal/wire/toolwire"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/emu"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/privilege"
	"github.com/offcc/offcc/runtime/internal/tools/check"
	"github.com/offcc/offcc/runtime/internal/tools/connection"
	"github.com/offcc/offcc/runtime/internal/tools/coverage"
	"github.com/offcc/offcc/runtime/internal/tools/debug"
	"github.com/offcc/offcc/runtime/internal/tools/log"
	"github.com/offcc/offcc/runtime/internal/tools/trace"
)

// All gives the tools. The tracer is last, so that it times nothing of the others'.
func All(stderr io.Writer) ([]hook.Tool, error) {
	// The log shows addresses, which a privileged program keeps to itself.
	logger, err := log.New(privilege.Getenv("OFFCC_LOG"), stderr)
	if err != nil {
		return nil, err
	}
	return []hook.Tool{logger, {Attach: attachEmulated}, {Attach: coverage.Attach}, {Attach: attachTracer}}, nil
}

// peers are the connections to offcc. Each is nil unless that tool follows the process.
type peers struct {
	check *check.Link
	// debug starts the stub, which ends the process if the debugger goes away.
	debug func() *debug.Stub
}

var connect = sync.OnceValue(func() (p peers) {
	connection.Dial(trace.ProbesAddress(), func(c *connection.Connection) (kept bool, err error) {
		switch {
		case c.Answer == toolwire.UseRing:
			return trace.UseRing(c)
		case c.Answer == toolwire.Check.Answer && p.check == nil:
			p.check = check.NewLink(c.Channel())
		case c.Answer == toolwire.Debug.Answer && p.debug == nil:
			p.debug = sync.OnceValue(func() *debug.Stub { return debug.Start(c.Channel()) })
		default:
			return false, nil
		}
		return true, nil
	})
	return p
})

// attachEmulated gives an emulator its one observer: the checker, or else the debugger.
func attachEmulated(device backend.Device) hook.Subscriber {
	switch emulated, ok := device.(emu.Observable); {
	case !ok:
	case connect().check != nil:
		return check.Attach(connect().check, emulated)
	case connect().debug != nil:
		emulated.Observe(connect().debug())
	}
	return nil
}

func attachTracer(backend.Device) hook.Subscriber {
	connect()
	return trace.Subscriber{}
}
