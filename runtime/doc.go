// Package runtime lets a Go program run kernels that offcc has built, on a GPU
// or an emulator. The runtime that ships inside C, C++ and Fortran programs
// is a layer on the same core, which lies under internal.
//
// Since the name is also that of Go's own runtime, import it as offrt.
//
// Errors are values: nothing here ends the program. Everything is safe for
// concurrent use, except that Close must not overlap other use of what it closes.
package runtime
