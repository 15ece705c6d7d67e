package core

import (
	"errors"
	"sync"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// A duplicate is an image's own copy of a variable that an earlier library has bound, and that the image can't borrow:
// it is an older offcc's, or both libraries have a plain definition. The host has one, so the changes to each
// copy are passed on around the image's regions.
type duplicate struct {
	// mu guards the rest, and is not held while a kernel runs.
	mu         sync.Mutex
	bound, own replica
	// owner has bound the variable. It is nil once that is unloaded.
	owner *instance
}

// A replica is one copy, with its bytes as they were when changes were last passed on.
type replica struct {
	addr  backend.DeviceAddr
	known []byte
}

// findDuplicates follows the library's constructors, under loading.
func (in *instance) findDuplicates(q *Queue) error {
	for _, e := range in.unbound {
		if in.loanOf(e) != nil || in.module.globals[e.Name].Constant {
			continue
		}
		found, err := q.Device.findBound(e)
		if err != nil {
			return err
		}
		if found.lender == nil {
			continue
		}
		own, _, err := in.module.Global(e.Name)
		d := &duplicate{owner: found.lender, bound: replica{found.addr, make([]byte, e.Size)}, own: replica{own, make([]byte, e.Size)}}
		// Copies that are both new may differ, by pointers into their own images. One that is in use has the true value.
		first := found.addr
		if q.Device.program.Load() != nil {
			first = own
		}
		if err := errors.Join(err, q.read(d.own.known, own), q.read(d.bound.known, first)); err != nil {
			return err
		}
		in.module.duplicates = append(in.module.duplicates, d)
	}
	return nil
}

// releaseDuplicates leaves the other libraries with their own copies of a library's variables.
func (d *Device) releaseDuplicates(owner *instance) {
	for _, in := range d.instances {
		if in.module == nil {
			continue
		}
		for _, dup := range in.module.duplicates {
			dup.mu.Lock()
			if dup.owner == owner {
				dup.owner = nil
			}
			dup.mu.Unlock()
		}
	}
}

// reconcile makes a kernel's duplicates agree with the bound variables. Each image destroys its own.
func (q *Queue) reconcile(k *Kernel) (err error) {
	for _, d := range k.Module.duplicates {
		d.mu.Lock()
		if err == nil && d.owner != nil && k.Name != k.Module.Image.Manifest.Fini {
			err = errors.Join(q.passChanges(&d.own, &d.bound), q.passChanges(&d.bound, &d.own))
		}
		d.mu.Unlock()
	}
	return err
}

// passChanges writes only the bytes that have changed, since a running kernel may be writing the others.
func (q *Queue) passChanges(from, to *replica) error {
	now := make([]byte, len(from.known))
	err := q.read(now, from.addr)
	for start := 0; start < len(now) && err == nil; start++ {
		end := start
		for end < len(now) && now[end] != from.known[end] {
			end++
		}
		if end > start {
			copy(to.known[start:], now[start:end])
			err, start = q.write(to.addr+backend.DeviceAddr(start), now[start:end]), end
		}
	}
	from.known = now
	return err
}
