package cuda

// #include <stdlib.h>
// #include "calls.h"
import "C"

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
)

type module struct {
	device *device
	handle C.CUmodule
	// kernels holds the manifest's kernels by symbol.
	kernels map[string]*offload.Kernel
}

type kernel struct {
	device *device
	handle C.CUfunction
	symbol string
	limits backend.KernelLimits
	// argBytes is where the last argument ends. The driver refuses a longer buffer.
	argBytes int
	// stackBytes is zero when the driver can tell the size by itself.
	stackBytes uint32

	// sharedLimit is the dynamic shared memory that the driver now allows. It
	// only grows, under mu.
	sharedLimit atomic.Uint32
	mu          sync.Mutex
}

const jitLogBytes = 8 << 10

func (d *device) Load(image *offload.Image) (backend.Module, error) {
	if _, err := d.Rank(image); err != nil {
		return nil, err
	}
	if err := d.activate(); err != nil {
		return nil, err
	}
	// The copy is aligned, as a cubin must be, and ends in the NUL that PTX needs.
	code := make([]byte, (len(image.Data)+16)&^15)
	copy(code, image.Data)
	log := make([]C.char, jitLogBytes+1)
	var handle C.CUmodule
	err := d.retryWithIdleMemory("cuModuleLoadDataEx", func() C.CUresult {
		return C.load_module(d.api, d.context, &handle, (*C.char)(unsafe.Pointer(&code[0])), &log[0], jitLogBytes)
	})
	if err != nil {
		if text := strings.TrimSpace(C.GoString(&log[0])); text != "" {
			return nil, fmt.Errorf("%w\n%s", err, text)
		}
		return nil, err
	}
	m := &module{device: d, handle: handle, kernels: map[string]*offload.Kernel{}}
	if image.Manifest != nil {
		for i := range image.Manifest.Kernels {
			k := &image.Manifest.Kernels[i]
			m.kernels[k.Symbol] = k
		}
	}
	return m, nil
}

func (m *module) Kernel(symbol string) (backend.Kernel, error) {
	d := m.device
	name := C.CString(symbol)
	defer C.free(unsafe.Pointer(name))
	var handle C.CUfunction
	// With lazy loading, this is where the driver puts the code on the device.
	err := d.retryWithIdleMemory("cuModuleGetFunction", func() C.CUresult {
		return C.call_cuModuleGetFunction(d.api, d.context, &handle, m.handle, name)
	})
	attribute := func(which C.CUfunction_attribute) uint32 {
		var value C.int
		if err == nil {
			err = d.check("cuFuncGetAttribute", C.call_cuFuncGetAttribute(d.api, d.context, &value, which, handle))
		}
		return uint32(value)
	}
	k := &kernel{device: d, handle: handle, symbol: symbol, argBytes: -1}
	k.limits = backend.KernelLimits{MaxBlockThreads: attribute(C.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), WavefrontSize: nvptx.WarpSize}
	k.sharedLimit.Store(attribute(C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES))
	frameBytes := attribute(C.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
	if err == nil {
		err = k.describe(m.kernels[symbol], frameBytes)
	}
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", symbol, err)
	}
	return k, nil
}

// describe takes from the manifest what the driver can't tell. Without an entry
// there, launches pass their arguments as they are.
func (k *kernel) describe(entry *offload.Kernel, frameBytes uint32) error {
	if entry == nil {
		return nil
	}
	k.argBytes = 0
	for _, p := range entry.Params {
		k.argBytes = max(k.argBytes, int(p.Offset)+int(p.Size))
	}
	if !entry.DynamicStack {
		return nil
	}
	extra, err := backend.DynamicStackBytes()
	k.stackBytes = frameBytes + extra
	return err
}

func (k *kernel) Limits() backend.KernelLimits { return k.limits }

// allowShared opts in to more than the 48 KiB that a kernel gets by default.
func (k *kernel) allowShared(size uint32) error {
	if size <= k.sharedLimit.Load() {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if size <= k.sharedLimit.Load() {
		return nil
	}
	d := k.device
	result := C.call_cuFuncSetAttribute(d.api, d.context, k.handle, C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, C.int(size))
	if err := d.check("cuFuncSetAttribute", result); err != nil {
		return fmt.Errorf("the GPU can't give a block %d bytes of dynamic shared memory: %w", size, err)
	}
	k.sharedLimit.Store(size)
	return nil
}

func (m *module) Global(symbol string) (backend.DeviceAddr, error) {
	d := m.device
	name := C.CString(symbol)
	defer C.free(unsafe.Pointer(name))
	var addr C.CUdeviceptr
	var size C.size_t
	if err := d.check("cuModuleGetGlobal", C.call_cuModuleGetGlobal_v2(d.api, d.context, &addr, &size, m.handle, name)); err != nil {
		return 0, fmt.Errorf("variable %s: %w", symbol, err)
	}
	return backend.DeviceAddr(addr), nil
}

func (m *module) Unload() error {
	d := m.device
	return d.checkRelease("cuModuleUnload", C.call_cuModuleUnload(d.api, d.context, m.handle))
}
