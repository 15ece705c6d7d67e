package main

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"sync"
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/core"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/omp"
)

// status turns an error into an enum shim_status.
func status(err error) C.int {
	switch {
	case err == nil:
		return C.SHIM_OK
	case errors.Is(err, omp.ErrHost):
		return C.SHIM_HOST
	}
	C.shim_set_error(C.CString(err.Error()))
	return C.SHIM_FAILED
}

// number gives a routine's device number. A named device that can't be used
// ends the program here, since a routine's caller would not learn why.
func number(device C.int) omp.DeviceNumber {
	_, err := openMP.DeviceCount()
	check(err)
	return omp.DeviceNumber(device)
}

func pointer(device C.int, addr unsafe.Pointer) omp.Pointer {
	return omp.Pointer{Device: number(device), Addr: uint64(uintptr(addr))}
}

// store writes an address that Go must not take for a pointer of its own.
func store[A ~uint64 | ~uintptr](result *unsafe.Pointer, addr A) {
	*(*uintptr)(unsafe.Pointer(result)) = uintptr(addr)
}

//export goDeviceCount
func goDeviceCount() C.int {
	defer guard()
	count, err := openMP.DeviceCount()
	check(err)
	return C.int(count)
}

// uids holds the strings that goDeviceUID has returned, which last for ever.
var uids sync.Map

//export goDeviceUID
func goDeviceUID(device C.int) *C.char {
	defer guard()
	uid, err := openMP.DeviceUID(number(device))
	if err != nil {
		return nil
	}
	text, _ := uids.LoadOrStore(uid, append([]byte(uid), 0))
	return (*C.char)(unsafe.Pointer(&text.([]byte)[0]))
}

//export goDumpMappings
func goDumpMappings() {
	defer guard()
	check(openMP.DumpMappings())
}

//export goAlloc
func goAlloc(device C.int, size C.size_t, result *unsafe.Pointer) C.int {
	defer guard()
	addr, err := openMP.Alloc(number(device), uint64(size))
	store(result, addr)
	return status(err)
}

//export goFree
func goFree(device C.int, addr unsafe.Pointer) C.int {
	defer guard()
	return status(openMP.Free(pointer(device, addr)))
}

//export goAllocShared
func goAllocShared(device C.int, size C.size_t, result *unsafe.Pointer) C.int {
	defer guard()
	addr, err := openMP.AllocShared(number(device), uint64(size))
	store(result, addr)
	return status(err)
}

//export goFreeShared
func goFreeShared(addr unsafe.Pointer) C.int {
	defer guard()
	return status(openMP.FreeShared(hostmem.Addr(addr)))
}

//export goCopy
func goCopy(dstDevice C.int, dst unsafe.Pointer, srcDevice C.int, src unsafe.Pointer, size C.size_t, rows *C.struct_shim_row, count C.size_t) C.int {
	defer guard()
	list := unsafe.Slice((*omp.Row)(unsafe.Pointer(rows)), count)
	return status(openMP.Copy(pointer(dstDevice, dst), pointer(srcDevice, src), uint64(size), list))
}

//export goFill
func goFill(device C.int, addr unsafe.Pointer, value C.int, size C.size_t) C.int {
	defer guard()
	return status(openMP.Fill(pointer(device, addr), byte(value), uint64(size)))
}

//export goMappedPointer
func goMappedPointer(device C.int, host unsafe.Pointer) C.uintptr_t {
	defer guard()
	addr, err := openMP.MappedPointer(number(device), hostmem.Addr(host))
	if !errors.Is(err, core.ErrBadDevice) {
		check(err)
	}
	return C.uintptr_t(addr)
}

//export goAccessible
func goAccessible(device C.int, host unsafe.Pointer, size C.size_t) C.int {
	defer guard()
	accessible, err := openMP.Accessible(number(device), hostmem.Addr(host), uint64(size))
	return boolean(accessible && err == nil)
}

//export goAssociate
func goAssociate(device C.int, host unsafe.Pointer, size C.size_t, addr unsafe.Pointer) C.int {
	defer guard()
	return status(openMP.Associate(hostmem.Addr(host), uint64(size), pointer(device, addr)))
}

//export goDisassociate
func goDisassociate(device C.int, host unsafe.Pointer) C.int {
	defer guard()
	return status(openMP.Disassociate(number(device), hostmem.Addr(host)))
}

//export goInteropInit
func goInteropInit(location unsafe.Pointer, made *C.struct_shim_interop, withStream C.int) C.int {
	defer guard()
	interop, err := openMP.NewInterop(hostmem.Location(location), omp.DeviceNumber(made.device_number), withStream != 0)
	check(err)
	if interop == nil {
		return 0
	}
	made.handle = C.uintptr_t(cgo.NewHandle(interop))
	native := interop.Native
	switch native.API {
	case backend.NoAPI:
		made.vendor = C.SHIM_NO_VENDOR
	case backend.CUDADriver:
		made.vendor = C.SHIM_NVIDIA
	case backend.HSARuntime:
		made.vendor = C.SHIM_AMD
	default:
		check(fmt.Errorf("interop does not know the device's API, number %d", native.API))
	}
	made.platform, made.device = C.uintptr_t(native.Platform), C.uintptr_t(native.Device)
	made.context, made.stream = C.uintptr_t(native.Context), C.uintptr_t(native.Stream)
	return 1
}

//export goInteropWait
func goInteropWait(handle C.uintptr_t, destroy C.int) {
	defer guard()
	interop := cgo.Handle(handle).Value().(*omp.Interop)
	if destroy == 0 {
		check(interop.Wait())
		return
	}
	cgo.Handle(handle).Delete()
	check(interop.Destroy())
}
