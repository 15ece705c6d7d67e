package omp

import (
	"fmt"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// An Interop is the device's side of an OpenMP interoperability object. Like its
// stream, it belongs to one thread at a time.
type Interop struct {
	Native backend.Native

	queue      core.Queue
	withStream bool
}

// NewInterop returns nil if the construct is for the host.
func (r *Runtime) NewInterop(location hostmem.Location, number DeviceNumber, withStream bool) (*Interop, error) {
	d, _, err := r.target(number)
	if d == nil || err != nil {
		return nil, locate(err, location, "")
	}
	i := &Interop{queue: core.Queue{Device: d}, withStream: withStream}
	if i.Native, err = i.queue.Native(withStream); err != nil {
		return nil, locate(d.Blame(err), location, "")
	}
	return i, nil
}

// Wait waits for the work that the program has put on the object's stream.
func (i *Interop) Wait() error {
	if _, err := i.queue.Native(i.withStream); err != nil {
		return err
	}
	return i.queue.Sync()
}

// Destroy waits, and gives the stream back.
func (i *Interop) Destroy() error { return i.queue.Finish(i.Wait()) }

// DeviceUID gives a name that stays with a device from run to run.
func (r *Runtime) DeviceUID(number DeviceNumber) (string, error) {
	d, err := r.device(number)
	if d == nil {
		return "host", err
	}
	return fmt.Sprintf("%s-%d", d.Info.Backend, d.Number), nil
}
