package cuda

// #include "calls.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// A stream hands host buffers straight to the driver, which stages pageable
// memory just as it does for cudaMemcpy.
type stream struct {
	device *device
	handle C.CUstream
	// pinned holds the Go memory that unfinished copies use.
	pinned runtime.Pinner
	// busy says that work was queued since the last Sync.
	busy bool
	// lent says that the program has the handle, and may queue work unseen.
	lent bool
	// timer is made by the first launch that is timed.
	timer *timer
}

func (d *device) Stream() (backend.Stream, error) {
	if err := d.activate(); err != nil {
		return nil, err
	}
	if s := d.idleStream(); s != nil {
		return s, nil
	}
	var handle C.CUstream
	// A blocking stream would wait for the default stream of the program's own CUDA code.
	if err := d.check("cuStreamCreate", C.call_cuStreamCreate(d.api, d.context, &handle, C.CU_STREAM_NON_BLOCKING)); err != nil {
		return nil, err
	}
	return &stream{device: d, handle: handle}, nil
}

func (d *device) idleStream() *stream {
	d.mu.Lock()
	defer d.mu.Unlock()
	last := len(d.idleStreams) - 1
	if last < 0 {
		return nil
	}
	s := d.idleStreams[last]
	d.idleStreams = d.idleStreams[:last]
	return s
}

func (s *stream) destroy() error {
	d := s.device
	return errors.Join(s.destroyTimer(), d.checkRelease("cuStreamDestroy", C.call_cuStreamDestroy_v2(d.api, d.context, s.handle)))
}

func (s *stream) Release() {
	d := s.device
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idleStreams = append(d.idleStreams, s)
}

// NativeHandle gives the CUstream.
func (s *stream) NativeHandle() uintptr {
	s.lent = true
	return uintptr(unsafe.Pointer(s.handle))
}

// hold keeps a buffer in place until Sync.
func (s *stream) hold(buffer []byte) *C.uchar {
	s.busy = true
	s.pinned.Pin(&buffer[0])
	return (*C.uchar)(&buffer[0])
}

func (s *stream) CopyToDevice(dst backend.DeviceAddr, src []byte) error {
	if len(src) == 0 {
		return nil
	}
	d := s.device
	return d.check("cuMemcpyHtoDAsync", C.copy_to_device(d.api, d.context, C.CUdeviceptr(dst), s.hold(src), C.size_t(len(src)), s.handle))
}

func (s *stream) CopyFromDevice(dst []byte, src backend.DeviceAddr) error {
	if len(dst) == 0 {
		return nil
	}
	d := s.device
	return d.check("cuMemcpyDtoHAsync", C.copy_from_device(d.api, d.context, s.hold(dst), C.CUdeviceptr(src), C.size_t(len(dst)), s.handle))
}

func (s *stream) CopyOnDevice(dst, src backend.DeviceAddr, size uint64) error {
	if size == 0 {
		return nil
	}
	d := s.device
	s.busy = true
	return d.check("cuMemcpyDtoDAsync", C.call_cuMemcpyDtoDAsync_v2(d.api, d.context, C.CUdeviceptr(dst), C.CUdeviceptr(src), C.size_t(size), s.handle))
}

func (s *stream) Fill(dst backend.DeviceAddr, value byte, size uint64) error {
	if size == 0 {
		return nil
	}
	d := s.device
	s.busy = true
	return d.check("cuMemsetD8Async", C.call_cuMemsetD8Async(d.api, d.context, C.CUdeviceptr(dst), C.uchar(value), C.size_t(size), s.handle))
}

func (s *stream) Launch(function backend.Kernel, launch *backend.Launch) error {
	k, ok := function.(*kernel)
	if !ok || k.device != s.device {
		return errors.New("launch: the kernel belongs to another device")
	}
	if err := s.launch(k, launch); err != nil {
		return fmt.Errorf("launch of kernel %s with %v blocks of %v threads: %w", k.symbol, launch.Grid, launch.Block, err)
	}
	return nil
}

func (s *stream) launch(k *kernel, launch *backend.Launch) error {
	d := s.device
	args := launch.Args
	if len(args) < k.argBytes {
		return fmt.Errorf("it takes %d bytes of arguments, not %d", k.argBytes, len(args))
	}
	if k.argBytes >= 0 {
		args = args[:k.argBytes]
	}
	if err := d.reserveStack(k.stackBytes); err != nil {
		return err
	}
	if err := k.allowShared(launch.SharedBytes); err != nil {
		return err
	}
	shape := C.launch_shape{shared: C.uint32_t(launch.SharedBytes)}
	for i := range launch.Grid {
		shape.grid[i], shape.block[i] = C.uint32_t(launch.Grid[i]), C.uint32_t(launch.Block[i])
	}
	s.busy = true
	if launch.Timed {
		if err := s.startTimer(); err != nil {
			return err
		}
	}
	// A launch may have to grow the threads' stacks.
	err := d.retryWithIdleMemory("cuLaunchKernel", func() C.CUresult {
		return C.launch_kernel(d.api, d.context, k.handle, shape, s.handle, (*C.uchar)(unsafe.SliceData(args)), C.size_t(len(args)))
	})
	if err == nil && launch.Timed {
		err = s.record(s.timer.end)
	}
	return err
}

func (s *stream) Query() (bool, error) {
	if !s.busy && !s.lent {
		return true, nil
	}
	d := s.device
	result := C.call_cuStreamQuery(d.api, d.context, s.handle)
	if result == C.CUDA_ERROR_NOT_READY {
		return false, nil
	}
	return true, s.settle("cuStreamQuery", result)
}

func (s *stream) Sync() error {
	if !s.busy && !s.lent {
		return nil
	}
	d := s.device
	return s.settle("cuStreamSynchronize", C.call_cuStreamSynchronize(d.api, d.context, s.handle))
}

// settle takes the result of a call that has found the stream idle or failed.
func (s *stream) settle(call string, result C.CUresult) error {
	s.busy = false
	s.pinned.Unpin()
	return s.device.check(call, result)
}
