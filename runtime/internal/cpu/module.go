package cpu

/*
#cgo CFLAGS: -Wall -Werror
#cgo LDFLAGS: -ldl -lpthread
#include <stdlib.h>
#include "native.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"syscall"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
)

// A module is a shared object, loaded from a file in memory.
type module struct {
	image C.struct_cpu_image
	modes map[string]offload.Mode
}

type kernel struct {
	function, getLevel unsafe.Pointer
}

func (d *device) Load(image *offload.Image) (backend.Module, error) {
	if _, err := d.Rank(image); err != nil {
		return nil, err
	}
	var loaded C.struct_cpu_image
	if failure := C.cpu_load(&loaded, unsafe.Pointer(unsafe.SliceData(image.Data)), C.size_t(len(image.Data))); failure != nil {
		defer C.free(unsafe.Pointer(failure))
		return nil, errors.New(C.GoString(failure))
	}
	m := &module{image: loaded, modes: make(map[string]offload.Mode)}
	if image.Manifest != nil {
		for _, k := range image.Manifest.Kernels {
			m.modes[k.Symbol] = k.Mode
		}
	}
	return m, nil
}

func (m *module) symbol(name string) (unsafe.Pointer, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	addr := C.cpu_symbol(m.image, text)
	if addr == nil {
		return nil, fmt.Errorf("the x86_64 image has no symbol %s", name)
	}
	return addr, nil
}

func (m *module) Kernel(symbol string) (backend.Kernel, error) {
	if m.modes[symbol] == offload.Plain {
		return nil, fmt.Errorf("the cpu device runs only OpenMP regions, and %s is a plain kernel: use a GPU or an emulator (OFFCC_DEVICE=emu)", symbol)
	}
	function, err := m.symbol(symbol)
	if err != nil {
		return nil, err
	}
	k := &kernel{function: function}
	if m.modes[symbol] != offload.Serial {
		C.cpu_prepare_libomp(m.image)
		// An image that does not use libomp has none.
		k.getLevel, _ = m.symbol("omp_get_level")
	}
	return k, nil
}

func (m *module) Global(symbol string) (backend.DeviceAddr, error) {
	addr, err := m.symbol(symbol)
	return backend.DeviceAddr(uintptr(addr)), err
}

func (m *module) Unload() error {
	C.cpu_unload(m.image)
	return nil
}

// Limits are nominal: libomp decides the number of threads.
func (k *kernel) Limits() backend.KernelLimits {
	return backend.KernelLimits{MaxBlockThreads: math.MaxInt32, WavefrontSize: 1}
}

func (k *kernel) call(args []byte) error {
	// Pointers to void would get a check from cgo that costs half as much as the call.
	errno := C.cpu_call(C.uintptr_t(uintptr(k.function)), C.uintptr_t(uintptr(k.getLevel)), (*C.char)(unsafe.Pointer(unsafe.SliceData(args))))
	if errno != 0 {
		return fmt.Errorf("can't start a thread for the kernel: %w", syscall.Errno(errno))
	}
	return nil
}
