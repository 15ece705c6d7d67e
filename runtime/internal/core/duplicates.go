package core

import (
	"errors"
	"slices"
	"sync"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/library"
)

// A duplicate is an image's own copy of a variable that an earlier library has bound, as when both have
// one inline variable. The host has one, so the changes to each copy are passed on around the image's regions.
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
		for _, owner := range q.Device.instances {
			i := slices.IndexFunc(owner.bound, func(other *library.Entry) bool { return other.Addr == e.Addr && other.Size == e.Size })
			if i < 0 || in.module.globals[e.Name].Constant {
				continue
			}
			bound, _, boundErr := owner.module.Global(owner.bound[i].Name)
			own, _, ownErr := in.module.Global(e.Name)
			d := &duplicate{owner: owner, bound: replica{bound, make([]byte, e.Size)}, own: replica{own, make([]byte, e.Size)}}
			// Copies that are both new may differ, by pointers into their own images. One that is in use has the true value.
			first := bound
			if q.Device.program.Load() != nil {
				first = own
			}
			if err := errors.Join(boundErr, ownErr, q.read(d.own.known, own), q.read(d.bound.known, first)); err != nil {
				return err
			}
			in.module.duplicates = append(in.module.duplicates, d)
		}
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
