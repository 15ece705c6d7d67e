// Package backendtest has a device for tests of the layers above the back ends,
// and the suite that the streams of every back end pass.
//
// The device is stricter than a GPU: queued work runs only when something waits
// for it, new memory is poisoned, and a copy outside a live allocation fails.
// Kernels are Go functions. It is safe for concurrent use.
package backendtest

import (
	"fmt"
	"sync"
	"syscall"
	"testing"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// Poison fills new device memory.
const Poison = 0xEE

// ClockHz is the rate of every test device's clock.
const ClockHz = 12345

// A Kernel stands in for device code.
type Kernel func(*backend.Launch) error

// Limits implements backend.Kernel.
func (Kernel) Limits() backend.KernelLimits {
	return backend.KernelLimits{MaxBlockThreads: 1024, WavefrontSize: 64}
}

// A Device runs images whose architecture is its own. Set its fields before use.
type Device struct {
	Description backend.Info
	Kernels     map[string]Kernel
	// Capacity limits the bytes allocated, unless it is zero.
	Capacity uint64

	mu     sync.Mutex
	blocks map[backend.DeviceAddr][]byte
	used   uint64
	counts Counts
}

// Counts says what a device has done, and what it still holds.
type Counts struct {
	ToDevice, FromDevice int
	Allocations, Modules int
}

// Counts gives the counts so far.
func (d *Device) Counts() Counts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.counts
}

func (d *Device) count(counter *int, by int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	*counter += by
}

// HostMemory gives zeroed memory outside Go's heap, as a C program's is.
func HostMemory(t testing.TB, size int) hostmem.Addr {
	pages, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := syscall.Munmap(pages); err != nil {
			t.Error(err)
		}
	})
	return hostmem.AddrOf(pages)
}

// Info implements backend.Device.
func (d *Device) Info() backend.Info {
	info := d.Description
	info.ClockHz = ClockHz
	return info
}

// Rank implements backend.Device. It prefers a cubin.
func (d *Device) Rank(image *offload.Image) (int, error) {
	if image.Arch != d.Description.Arch {
		return 0, fmt.Errorf("it is not for %s", d.Description.Arch)
	}
	if image.Kind == offload.Cubin {
		return 2, nil
	}
	return 1, nil
}

// Alloc implements backend.Device.
func (d *Device) Alloc(size uint64) (backend.DeviceAddr, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.Capacity != 0 && size > d.Capacity-d.used {
		return 0, backend.ErrOutOfMemory
	}
	block := make([]byte, size+256)
	block = block[-hostmem.AddrOf(block)%256:][:size]
	for i := range block {
		block[i] = Poison
	}
	if d.blocks == nil {
		d.blocks = make(map[backend.DeviceAddr][]byte)
	}
	addr := backend.DeviceAddr(hostmem.AddrOf(block))
	d.blocks[addr] = block
	d.used += size
	d.counts.Allocations++
	return addr, nil
}

// Free implements backend.Device.
func (d *Device) Free(addr backend.DeviceAddr) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	block, ok := d.blocks[addr]
	if !ok {
		return fmt.Errorf("free of %#x, which is not allocated", addr)
	}
	delete(d.blocks, addr)
	d.used -= uint64(len(block))
	d.counts.Allocations--
	return nil
}

// Memory views device memory. It fails outside a live allocation.
func (d *Device) Memory(addr backend.DeviceAddr, size int) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for start := addr &^ 255; addr-start < backend.DeviceAddr(d.used)+256; start -= 256 {
		if block, ok := d.blocks[start]; ok {
			if offset := int(addr - start); offset+size <= len(block) {
				return block[offset:][:size], nil
			}
			break
		}
	}
	return nil, fmt.Errorf("%d bytes at %#x lie outside device memory", size, addr)
}

// AllocHost implements backend.Device.
func (d *Device) AllocHost(size uint64) (backend.HostBuffer, error) {
	addr, err := d.Alloc(size)
	if err != nil {
		return backend.HostBuffer{}, err
	}
	bytes, err := d.Memory(addr, int(size))
	clear(bytes)
	return backend.HostBuffer{Bytes: bytes, Addr: addr}, err
}

// FreeHost implements backend.Device.
func (d *Device) FreeHost(buffer backend.HostBuffer) error { return d.Free(buffer.Addr) }

// Close implements backend.Device.
func (d *Device) Close() error { return nil }

// Load implements backend.Device. It refuses an image with no data.
func (d *Device) Load(image *offload.Image) (backend.Module, error) {
	if len(image.Data) == 0 {
		return nil, fmt.Errorf("the image is empty")
	}
	m := &module{device: d, globals: make(map[string]backend.DeviceAddr)}
	globals := image.Manifest.Globals
	if symbol := image.Manifest.Environment; symbol != "" {
		globals = append([]offload.Global{{Symbol: symbol, Size: 64}}, globals...)
	}
	for _, g := range globals {
		addr, err := d.Alloc(g.Size)
		if err != nil {
			return nil, err
		}
		m.globals[g.Symbol] = addr
	}
	d.count(&d.counts.Modules, 1)
	return m, nil
}

type module struct {
	device  *Device
	globals map[string]backend.DeviceAddr
}

func (m *module) Kernel(symbol string) (backend.Kernel, error) {
	if kernel, ok := m.device.Kernels[symbol]; ok {
		return kernel, nil
	}
	return nil, fmt.Errorf("no kernel %s", symbol)
}

func (m *module) Global(symbol string) (backend.DeviceAddr, error) {
	if addr, ok := m.globals[symbol]; ok {
		return addr, nil
	}
	return 0, fmt.Errorf("no variable %s", symbol)
}

func (m *module) Unload() error {
	for _, addr := range m.globals {
		if err := m.device.Free(addr); err != nil {
			return err
		}
	}
	m.device.count(&m.device.counts.Modules, -1)
	return nil
}
