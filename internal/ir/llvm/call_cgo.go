//go:build cgo

package llvm

/*
#cgo CFLAGS: -Wall -Werror
#include <stdint.h>

// These six go in registers, so a function may be given more than it takes.
typedef uintptr_t word;
static word call_with(word function, word a, word b, word c, word d, word e, word f) {
  return ((word (*)(word, word, word, word, word, word))function)(a, b, c, d, e, f);
}
*/
import "C"

import "github.com/ebitengine/purego"

// invoke calls a C function. A link makes millions of calls, and purego's cost three times what cgo's do.
func invoke(function uintptr, args []uintptr) uintptr {
	var a [6]uintptr
	if copy(a[:], args) < len(args) {
		result, _, _ := purego.SyscallN(function, append([]uintptr(nil), args...)...)
		return result
	}
	return uintptr(C.call_with(C.word(function), C.word(a[0]), C.word(a[1]), C.word(a[2]), C.word(a[3]), C.word(a[4]), C.word(a[5])))
}
