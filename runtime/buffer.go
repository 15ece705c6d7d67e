package runtime

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hook"
)

// A Buffer is an array in device memory. Unlike a slice passed to Launch, it
// stays there between launches.
//
// Here and throughout, a T is a number, or an array or struct of numbers, laid
// out as the kernel expects.
type Buffer[T any] struct {
	device *Device
	addr   backend.DeviceAddr
	length int
	global bool
	freed  atomic.Bool
}

// Alloc makes a buffer of n elements, which are not cleared.
func Alloc[T any](d *Device, n int) (*Buffer[T], error) {
	size, err := elementSize[T]()
	if err != nil {
		return nil, err
	}
	if n < 0 || uint64(n) > math.MaxInt64/size {
		return nil, fmt.Errorf("a buffer can't have %d elements", n)
	}
	b := &Buffer[T]{device: d, length: n}
	err = d.do(func(q *core.Queue) error {
		b.addr, err = q.Alloc(max(uint64(n)*size, 1), hook.Variable{})
		return err
	})
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.buffers[b.addr] = true
	return b, nil
}

// Global gives one of the module's variables as a buffer, which can't be freed.
func Global[T any](d *Device, name string) (*Buffer[T], error) {
	size, err := elementSize[T]()
	if err != nil {
		return nil, err
	}
	b := &Buffer[T]{device: d, global: true}
	var bytes uint64
	err = d.do(func(*core.Queue) error {
		b.addr, bytes, err = d.module.Global(name)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case b.addr == 0:
		return nil, fmt.Errorf("the module has no variable named %q", name)
	case bytes%size != 0:
		return nil, fmt.Errorf("variable %s has %d bytes, which is no whole number of %v", name, bytes, reflect.TypeFor[T]())
	}
	b.length = int(bytes / size)
	return b, nil
}

// Len gives the number of elements.
func (b *Buffer[T]) Len() int { return b.length }

// Write copies src to the elements from offset on.
func (b *Buffer[T]) Write(offset int, src []T) error {
	return b.device.do(func(q *core.Queue) error { return b.write(q, offset, src) })
}

// Read fills dst with the elements from offset on.
func (b *Buffer[T]) Read(offset int, dst []T) error {
	return b.device.do(func(q *core.Queue) error { return b.read(q, offset, dst) })
}

// Fill sets each byte of n elements, from offset on, as memset does.
func (b *Buffer[T]) Fill(offset, n int, value byte) error {
	return b.device.do(func(q *core.Queue) error { return b.fill(q, offset, n, value) })
}

// WriteAsync starts a Write on a stream. src must not change until that is done.
func (b *Buffer[T]) WriteAsync(s *Stream, offset int, src []T) error {
	return s.start(func(q *core.Queue) error { return b.write(q, offset, src) })
}

// ReadAsync starts a Read on a stream. dst must not be used until that is done.
func (b *Buffer[T]) ReadAsync(s *Stream, offset int, dst []T) error {
	return s.start(func(q *core.Queue) error { return b.read(q, offset, dst) })
}

// FillAsync starts a Fill on a stream.
func (b *Buffer[T]) FillAsync(s *Stream, offset, n int, value byte) error {
	return s.start(func(q *core.Queue) error { return b.fill(q, offset, n, value) })
}

func (b *Buffer[T]) write(q *core.Queue, offset int, src []T) error {
	addr, size, err := b.locate(q, offset, len(src))
	if size == 0 {
		return err
	}
	return q.CopyToDevice(addr, bytesOf(src), hook.Variable{})
}

func (b *Buffer[T]) read(q *core.Queue, offset int, dst []T) error {
	addr, size, err := b.locate(q, offset, len(dst))
	if size == 0 {
		return err
	}
	return q.CopyFromDevice(bytesOf(dst), addr, hook.Variable{})
}

func (b *Buffer[T]) fill(q *core.Queue, offset, n int, value byte) error {
	addr, size, err := b.locate(q, offset, n)
	if size == 0 {
		return err
	}
	return q.Fill(addr, value, size)
}

// locate gives the memory of n elements. The size is zero after an error.
func (b *Buffer[T]) locate(q *core.Queue, offset, n int) (addr backend.DeviceAddr, size uint64, err error) {
	switch {
	case b.freed.Load():
		return 0, 0, ErrClosed
	case q.Device != b.device.device:
		return 0, 0, errForeignBuffer
	case offset < 0 || n < 0 || n > b.length-offset:
		return 0, 0, fmt.Errorf("%d elements from offset %d do not fit in a buffer of %d", n, offset, b.length)
	}
	element := uint64(reflect.TypeFor[T]().Size())
	return b.addr + backend.DeviceAddr(uint64(offset)*element), uint64(n) * element, nil
}

var errForeignBuffer = errors.New("the buffer belongs to another device")

// Free waits for the device's streams, which may be using the buffer, and
// releases it. Closing its device does so too.
func (b *Buffer[T]) Free() error {
	if b.global {
		return errors.New("a module's variable can't be freed")
	}
	if b.freed.Swap(true) {
		return ErrClosed
	}
	d := b.device
	for s := range d.streams {
		s.drain()
	}
	return d.do(func(q *core.Queue) error {
		d.mu.Lock()
		delete(d.buffers, b.addr)
		d.mu.Unlock()
		return q.Free(b.addr, 0, hook.Variable{})
	})
}

func (b *Buffer[T]) argument(d *Device) argument {
	switch {
	case b == nil:
		return argument{pointer: true}
	case b.device != d:
		return argument{err: errForeignBuffer}
	case b.freed.Load():
		return argument{err: ErrClosed}
	}
	return argument{pointer: true, addr: b.addr}
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*reflect.TypeFor[T]().Size())
}

func elementSize[T any]() (uint64, error) {
	t := reflect.TypeFor[T]()
	if t.Size() == 0 || !isPlainData(t) {
		return 0, fmt.Errorf("a device can't hold a %v: use numbers, or arrays and structs of them", t)
	}
	return uint64(t.Size()), nil
}

// isPlainData says that a type holds no Go pointer, which a device could neither
// follow nor safely write.
func isPlainData(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isPlainData(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isPlainData(field.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() >= reflect.Bool && t.Kind() <= reflect.Complex128
}
