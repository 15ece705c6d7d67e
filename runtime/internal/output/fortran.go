package output

// #cgo CFLAGS: -Wall -Werror
// #include "fortran.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"
)

// replayFortran carries out a PRINT, WRITE or FLUSH statement, and gives its IOSTAT.
// Its output goes to the program's Fortran unit, not to a Sink.
func replayFortran(f *fields, asks bool) (int, error) {
	unit, file, line, format, items := f.word(), f.bytes(), int32(f.word()), f.bytes(), f.bytes()
	if f.short {
		return failed, errDamaged
	}
	var status C.int
	if !C.offcc_replay_fortran(C.int(unit), cString(append(slices.Clip(file), 0)), C.int(line), cString(format), C.size_t(len(format)),
		(*C.uint64_t)(unsafe.Pointer(unsafe.SliceData(items))), C.size_t(len(items)/8), &status) {
		return failed, fmt.Errorf("%s:%d: a device's Fortran output can't be written, because flang's runtime is not in the program: link with offcc-flang", file, line)
	}
	if status != 0 && !asks {
		return failed, fmt.Errorf("%s:%d: a device's Fortran output failed with IOSTAT=%d", file, line, status)
	}
	return int(status), nil
}
