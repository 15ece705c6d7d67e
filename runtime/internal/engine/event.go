package engine

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/internal/wire/tracewire"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// A Listener sees what the program asks of a device, on the goroutine that
// asks. The runtime's own bookkeeping, such as the heap, makes no events.
type Listener func(Event)

// An EventKind says what happened.
type EventKind = tracewire.Kind

// The kinds. A Listener hears of copies and launches before they start.
const (
	ImageLoad      = tracewire.ImageLoad
	Alloc          = tracewire.Alloc
	Free           = tracewire.Free
	CopyToDevice   = tracewire.CopyToDevice
	CopyFromDevice = tracewire.CopyFromDevice
	CopyOnDevice   = tracewire.CopyOnDevice
	KernelLaunch   = tracewire.KernelLaunch
	KernelDone     = tracewire.KernelDone
)

// A Variable is the host data for which device memory is used. It is zero for
// memory that the program manages itself.
type Variable struct {
	Host hostmem.Addr
	Name hostmem.Name
	// Padding lies before the data in a new allocation.
	Padding uint64
}

// An Event is one step of a device's work. Its Name and Location point into the
// program, so a listener must turn them into text before it returns.
type Event struct {
	Kind     EventKind
	Device   int
	Location hostmem.Location
	Variable
	Addr  backend.DeviceAddr
	Bytes uint64
	// Subject is a kernel's name, or an image's architecture.
	Subject     string
	Grid, Block backend.Dim3
}

// String gives the event's line in OFFCC_LOG.
func (e Event) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "device %d: %s", e.Device, e.Kind)
	if subject := e.Subject + e.Name.String(); subject != "" {
		fmt.Fprintf(&b, " %s", subject)
	}
	switch e.Kind {
	case KernelLaunch:
		fmt.Fprintf(&b, " grid=%s block=%s", formatDim(e.Grid), formatDim(e.Block))
	case KernelDone:
	default:
		if e.Bytes != 0 {
			fmt.Fprintf(&b, " bytes=%d", e.Bytes)
		}
	}
	if e.Host != 0 {
		fmt.Fprintf(&b, " host=%#x", e.Host)
	}
	if e.Addr != 0 {
		fmt.Fprintf(&b, " device=%#x", e.Addr)
	}
	if where := e.Location.String(); where != "" {
		fmt.Fprintf(&b, " at %s", where)
	}
	return b.String()
}

func formatDim(d backend.Dim3) string {
	if d[1] == 1 && d[2] == 1 {
		return fmt.Sprint(d[0])
	}
	return fmt.Sprintf("%dx%dx%d", d[0], d[1], d[2])
}

func (q *Queue) report(event Event) {
	if q.Device.Listener != nil {
		event.Device, event.Location = q.Device.Number, q.Location
		q.Device.Listener(event)
	}
}

func (q *Queue) reportMemory(kind EventKind, v Variable, addr backend.DeviceAddr, size uint64) {
	if q.Device.Listener != nil {
		q.report(Event{Kind: kind, Variable: v, Addr: addr, Bytes: size})
	}
}
