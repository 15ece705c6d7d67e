package core

import (
	"errors"
	"fmt"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hook"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// chunkBytes bounds the buffer of a copy between two devices.
const chunkBytes = 4 << 20

// Alloc returns device memory that the program manages itself.
func (d *Device) Alloc(size uint64) (addr backend.DeviceAddr, err error) {
	err = d.Do(func(q *Queue) error {
		addr, err = q.Alloc(size, hook.Variable{})
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("can't allocate %d bytes: %w", size, err)
	}
	return addr, nil
}

// Free undoes Alloc.
func (d *Device) Free(addr backend.DeviceAddr) error {
	return d.Do(func(q *Queue) error { return q.Free(addr, 0, hook.Variable{}) })
}

// AllocShared returns memory that has the same address on the host and on the device.
func (d *Device) AllocShared(size uint64) (hostmem.Addr, error) {
	buffer, err := d.Backend.AllocHost(size)
	if err != nil {
		return 0, err
	}
	addr := hostmem.AddrOf(buffer.Bytes)
	if addr != hostmem.Addr(buffer.Addr) {
		return 0, errors.Join(errors.New("it gives host memory an address of its own"), d.Backend.FreeHost(buffer))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shared == nil {
		d.shared = make(map[hostmem.Addr]backend.HostBuffer)
	}
	d.shared[addr] = buffer
	return addr, nil
}

// FreeShared undoes AllocShared, and says whether the memory came from there.
func (d *Device) FreeShared(addr hostmem.Addr) (bool, error) {
	d.mu.Lock()
	buffer, ok := d.shared[addr]
	delete(d.shared, addr)
	d.mu.Unlock()
	if !ok {
		return false, nil
	}
	return true, d.Backend.FreeHost(buffer)
}

// Reaches says whether kernels may use a range of the host's memory.
func (d *Device) Reaches(addr hostmem.Addr, size uint64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	for begin, buffer := range d.shared {
		if have := uint64(len(buffer.Bytes)); addr >= begin && size <= have && uint64(addr-begin) <= have-size {
			return true
		}
	}
	return d.Unified
}

// CopyBetween copies from one device to another, through the host. Its errors name their device.
func CopyBetween(to *Device, dst backend.DeviceAddr, from *Device, src backend.DeviceAddr, size uint64) error {
	buffer := make([]byte, min(size, chunkBytes))
	for done := uint64(0); done < size; done += chunkBytes {
		chunk, offset := buffer[:min(size-done, chunkBytes)], backend.DeviceAddr(done)
		if err := from.Do(func(q *Queue) error { return q.CopyFromDevice(chunk, src+offset, hook.Variable{}) }); err != nil {
			return from.Blame(err)
		}
		if err := to.Do(func(q *Queue) error { return q.CopyToDevice(dst+offset, chunk, hook.Variable{}) }); err != nil {
			return to.Blame(err)
		}
	}
	return nil
}
