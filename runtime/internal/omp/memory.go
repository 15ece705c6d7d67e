package omp

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// ErrHost is returned for memory that the C library, not a device, must manage.
var ErrHost = errors.New("the device is the host")

// A Pointer is an address on a device, or on the host.
type Pointer struct {
	Device DeviceNumber
	Addr   uint64
}

// onDevice uses a device, and names it in any error.
func (r *Runtime) onDevice(number DeviceNumber, use func(*core.Device) error) error {
	d, err := r.device(number)
	if err != nil {
		return err
	}
	if d == nil {
		return ErrHost
	}
	return d.Blame(use(d))
}

// Alloc is omp_target_alloc.
func (r *Runtime) Alloc(number DeviceNumber, size uint64) (addr backend.DeviceAddr, err error) {
	err = r.onDevice(number, func(d *core.Device) error {
		addr, err = d.Alloc(size)
		return err
	})
	return addr, err
}

// Free is omp_target_free.
func (r *Runtime) Free(p Pointer) error {
	return r.onDevice(p.Device, func(d *core.Device) error { return d.Free(backend.DeviceAddr(p.Addr)) })
}

// AllocShared returns memory that the host and a device both address.
func (r *Runtime) AllocShared(number DeviceNumber, size uint64) (addr hostmem.Addr, err error) {
	err = r.onDevice(number, func(d *core.Device) error {
		addr, err = d.AllocShared(size)
		return err
	})
	return addr, err
}

// FreeShared undoes AllocShared. Memory that is not from there is the host's.
func (r *Runtime) FreeShared(addr hostmem.Addr) error {
	for _, d := range r.Core.OpenDevices() {
		if found, err := d.FreeShared(addr); found {
			return err
		}
	}
	return ErrHost
}

// Accessible is omp_target_is_accessible.
func (r *Runtime) Accessible(number DeviceNumber, addr hostmem.Addr, size uint64) (bool, error) {
	d, err := r.device(number)
	return err == nil && (d == nil || d.Reaches(addr, size)), err
}

// A Row is one contiguous part of a copy, as offsets from its two pointers. Its
// layout is the shim's struct shim_row.
type Row struct{ Dst, Src uint64 }

// Copy copies rows of size bytes between any two devices.
func (r *Runtime) Copy(dst, src Pointer, size uint64, rows []Row) error {
	to, err := r.device(dst.Device)
	if err != nil {
		return err
	}
	from, err := r.device(src.Device)
	switch {
	case err != nil:
		return err
	case to == nil && from == nil:
		for _, row := range rows {
			copy(hostmem.Addr(dst.Addr+row.Dst).Bytes(size), hostmem.Addr(src.Addr+row.Src).Bytes(size))
		}
		return nil
	case to != nil && from != nil && to != from:
		for i := 0; i < len(rows) && err == nil; i++ {
			err = core.CopyBetween(to, backend.DeviceAddr(dst.Addr+rows[i].Dst), from, backend.DeviceAddr(src.Addr+rows[i].Src), size)
		}
		return err
	}
	d := cmp.Or(to, from)
	return d.Blame(d.Do(func(q *core.Queue) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			switch dst, src := dst.Addr+rows[i].Dst, src.Addr+rows[i].Src; {
			case from == nil:
				err = q.CopyToDevice(backend.DeviceAddr(dst), hostmem.Addr(src).Bytes(size), hook.Variable{Host: hostmem.Addr(src)})
			case to == nil:
				err = q.CopyFromDevice(hostmem.Addr(dst).Bytes(size), backend.DeviceAddr(src), hook.Variable{Host: hostmem.Addr(dst)})
			default:
				err = q.CopyOnDevice(backend.DeviceAddr(dst), backend.DeviceAddr(src), size)
			}
		}
		return err
	}))
}

// Fill is omp_target_memset.
func (r *Runtime) Fill(p Pointer, value byte, size uint64) error {
	return r.onDevice(p.Device, func(d *core.Device) error {
		return d.Do(func(q *core.Queue) error { return q.Fill(backend.DeviceAddr(p.Addr), value, size) })
	})
}

// table gives a device's mapping table, with its globals in it.
func (r *Runtime) table(number DeviceNumber) (*mapping.Table, error) {
	d, err := r.device(number)
	if err != nil {
		return nil, err
	}
	if d == nil {
		return nil, ErrHost
	}
	_, err = r.Core.Program(d)
	return tableOf(d), err
}

// MappedPointer is omp_get_mapped_ptr. It gives zero for what is not mapped.
func (r *Runtime) MappedPointer(number DeviceNumber, host hostmem.Addr) (backend.DeviceAddr, error) {
	table, err := r.table(number)
	if errors.Is(err, ErrHost) {
		return backend.DeviceAddr(host), nil
	}
	if err != nil {
		return 0, err
	}
	addr, _ := table.Lookup(host)
	return addr, nil
}

// Associate is omp_target_associate_ptr.
func (r *Runtime) Associate(host hostmem.Addr, size uint64, p Pointer) error {
	table, err := r.table(p.Device)
	if err != nil {
		return err
	}
	return table.Associate(host, size, backend.DeviceAddr(p.Addr))
}

// Disassociate is omp_target_disassociate_ptr.
func (r *Runtime) Disassociate(number DeviceNumber, host hostmem.Addr) error {
	table, err := r.table(number)
	if err != nil {
		return err
	}
	return table.Disassociate(host)
}

// DumpMappings prints every device's mapping table.
func (r *Runtime) DumpMappings() error {
	set, err := r.Core.Devices()
	if err != nil {
		return err
	}
	for _, d := range set.List {
		for _, m := range tableOf(d).Mappings() {
			count := fmt.Sprintf("refs=%d holds=%d", m.Refs, m.Holds)
			if m.Fixed {
				count = "refs=infinite"
			}
			r.logf("device %d: mapped host=%#x bytes=%d device=%#x %s %s", d.Number, m.Host, m.Size, m.Addr, count, m.Name)
		}
	}
	return nil
}
