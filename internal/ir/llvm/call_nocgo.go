//go:build !cgo

package llvm

import "github.com/ebitengine/purego"

// invoke calls a C function.
func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}
