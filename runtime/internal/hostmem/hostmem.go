// Package hostmem reads and writes the memory of the C program that holds the
// runtime. The program owns that memory, and Go's collector never sees it.
package hostmem

import (
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
)

// An Addr is an address in the host's memory.
type Addr uintptr

// PointerSize is the size of a pointer, on the host and on every device.
const PointerSize = 8

// AddrOf gives the address of a slice that lies outside Go's stacks.
func AddrOf(b []byte) Addr { return Addr(unsafe.Pointer(unsafe.SliceData(b))) }

// At views the memory at a as a T.
func At[T any](a Addr) *T { return (*T)(a.pointer()) }

// pointer is unchecked, since a test's device keeps its memory in Go's heap.
//
//go:nocheckptr
func (a Addr) pointer() unsafe.Pointer { return unsafe.Add(nil, a) }

// Slice views the memory at a as n values of type T.
func Slice[T any](a Addr, n uint64) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice(At[T](a), n)
}

// Bytes views size bytes at a.
func (a Addr) Bytes(size uint64) []byte { return Slice[byte](a, size) }

// Load reads the pointer stored at a.
func (a Addr) Load() Addr { return *At[Addr](a) }

// CString copies the NUL-terminated string at a. A null pointer gives "".
func (a Addr) CString() string {
	if a == 0 {
		return ""
	}
	var n Addr
	for *At[byte](a + n) != 0 {
		n++
	}
	return string(a.Bytes(uint64(n)))
}

// A Name is the address of the text ";expression;file;line;column;;" that a
// front end writes for a mapped variable under -g. It is zero when unknown.
type Name Addr

// String gives the expression, or "" when the front end left it out.
func (n Name) String() string { return offload.ParseMapName(Addr(n).CString()).Expression }

// A Location is the address of a construct's ident_t, or zero.
type Location Addr

// ident is libomp's ident_t. Its source is ";file;function;line;column;;".
type ident struct {
	_      [4]int32
	source Addr
}

// String gives "file:line", or "" when the front end left them out.
func (l Location) String() string {
	if l == 0 {
		return ""
	}
	return offload.ParseIdent(At[ident](Addr(l)).source.CString())
}
