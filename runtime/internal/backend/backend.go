// Package backend is the interface between the runtime and each kind of device.
//
// Devices, modules and kernels are safe for concurrent use. A stream belongs
// to one goroutine at a time, which may move between threads.
package backend

import (
	"errors"
	"time"

	"github.com/offcc/offcc/internal/format/offload"
)

// A DeviceAddr is an address in a device's global memory.
type DeviceAddr uint64

// ErrOutOfMemory is wrapped by allocations that the device can't satisfy.
var ErrOutOfMemory = errors.New("out of device memory")

// Info describes a device.
type Info struct {
	// Backend is the device's OFFCC_DEVICE name, such as "cuda" or "emu:amdgcn".
	Backend string
	Name    string
	Arch    string
	// ComputeUnits and ThreadsPerUnit give the number of resident threads.
	ComputeUnits   uint32
	ThreadsPerUnit uint32
	// ClockHz is the rate of the steady clock that kernels read, or zero for
	// the vendor's usual one: 100 MHz on AMDGPU and 1 GHz on NVPTX.
	ClockHz uint64
	// UnifiedMemory says that kernels can follow host pointers.
	UnifiedMemory bool
	// Emulated says that the host interprets the kernels.
	Emulated bool
}

// Options are what a program asks of the devices it opens.
type Options struct {
	// UnifiedMemory is set by `requires unified_shared_memory`.
	UnifiedMemory bool
}

// A Device runs images.
type Device interface {
	Info() Info
	// Rank says how well an image suits the device, higher being better, or
	// gives the reason why it can't run there.
	Rank(image *offload.Image) (int, error)
	Load(image *offload.Image) (Module, error)
	// Alloc returns memory aligned to at least 256 bytes.
	Alloc(size uint64) (DeviceAddr, error)
	// Free takes memory that no unfinished work uses.
	Free(addr DeviceAddr) error
	// AllocHost returns zeroed memory that both sides address, and that the
	// host can still read after a kernel has trapped.
	AllocHost(size uint64) (HostBuffer, error)
	FreeHost(buffer HostBuffer) error
	// Stream returns an idle stream, from a pool.
	Stream() (Stream, error)
	Close() error
}

// A HostBuffer is host memory with its address on the device.
type HostBuffer struct {
	Bytes []byte
	Addr  DeviceAddr
}

// A Module is an image loaded on a device, with its own globals.
type Module interface {
	Kernel(symbol string) (Kernel, error)
	Global(symbol string) (DeviceAddr, error)
	Unload() error
}

// A Kernel is a function of a module.
type Kernel interface {
	Limits() KernelLimits
}

// KernelLimits bound a kernel's launches.
type KernelLimits struct {
	MaxBlockThreads uint32
	WavefrontSize   uint32
}

// Dim3 is a size in x, y and z, each at least 1.
type Dim3 [3]uint32

// A Launch is one run of a kernel.
type Launch struct {
	// Grid counts blocks, and Block the threads of each.
	Grid, Block Dim3
	// SharedBytes is dynamic shared memory, beyond the kernel's own.
	SharedBytes uint32
	// Args holds the explicit arguments, each at its natural alignment.
	Args []byte
	// Timed asks a stream that is a KernelTimer to time the kernel.
	Timed bool
}

// A KernelTimer is a stream whose device has a clock of its own.
type KernelTimer interface {
	// KernelTime gives how long the last timed launch ran. Call it after Sync.
	KernelTime() (time.Duration, error)
}

// A Stream runs work in order. A call may return before its work is done, so
// the slices given to copies must stay valid and untouched until Sync. Launch
// has finished with its argument when it returns.
type Stream interface {
	CopyToDevice(dst DeviceAddr, src []byte) error
	CopyFromDevice(dst []byte, src DeviceAddr) error
	CopyOnDevice(dst, src DeviceAddr, size uint64) error
	Launch(kernel Kernel, launch *Launch) error
	// Sync waits for all work, and reports the first failure.
	Sync() error
	// Release returns a synchronised stream to its pool.
	Release()
}
