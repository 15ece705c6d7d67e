// Package privilege keeps whoever starts a set-user-ID or set-group-ID program,
// or one with file capabilities, from seeing into it or choosing its code.
//
// It has no state, and is safe for concurrent use.
package privilege

// #cgo CFLAGS: -Wall -Werror
// #include <sys/auxv.h>
import "C"

import "os"

// Raised says whether the program has privileges that its caller may lack.
func Raised() bool { return C.getauxval(C.AT_SECURE) != 0 }

// Getenv is os.Getenv, but that a privileged program sees nothing, as with secure_getenv(3).
func Getenv(name string) string {
	if Raised() {
		return ""
	}
	return os.Getenv(name)
}
