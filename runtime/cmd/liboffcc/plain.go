package main

// #include "shim.h"
import "C"

import (
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/plain"
)

//export goPlainDeviceCount
func goPlainDeviceCount(result *C.int) C.int {
	defer guard()
	count, err := kernels.DeviceCount()
	*result = C.int(count)
	return status(err)
}

//export goFindKernel
func goFindKernel(name *C.char, result *unsafe.Pointer) C.int {
	defer guard()
	addr, err := kernels.FindKernel(C.GoString(name))
	store(result, addr)
	return status(err)
}

//export goFindGlobal
func goFindGlobal(device C.int, name *C.char, result *unsafe.Pointer, resultSize *C.size_t) C.int {
	defer guard()
	addr, size, err := kernels.FindGlobal(int(device), C.GoString(name))
	store(result, addr)
	*resultSize = C.size_t(size)
	return status(err)
}

//export goPlainAlloc
func goPlainAlloc(device C.int, size C.size_t, result *unsafe.Pointer) C.int {
	defer guard()
	addr, err := kernels.Alloc(int(device), uint64(size))
	store(result, addr)
	return status(err)
}

//export goPlainFree
func goPlainFree(device C.int, addr C.uintptr_t) C.int {
	defer guard()
	return status(kernels.Free(int(device), backend.DeviceAddr(addr)))
}

//export goPlainCopy
func goPlainCopy(device, toDevice C.int, addr, host C.uintptr_t, size C.size_t) C.int {
	defer guard()
	return status(kernels.Copy(int(device), toDevice != 0, backend.DeviceAddr(addr), hostmem.Addr(host), uint64(size)))
}

//export goLaunch
func goLaunch(launch *C.struct_shim_launch) C.int {
	defer guard()
	return status(kernels.Launch((*plain.Launch)(unsafe.Pointer(launch))))
}
