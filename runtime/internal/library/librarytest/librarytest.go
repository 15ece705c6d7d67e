// Package librarytest lays out a C program's data and offload tables, for tests.
// An Arena is for one goroutine.
package librarytest

import (
	"testing"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/backendtest"
	"github.com/offcc/offcc/runtime/internal/choice"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/library"
)

// An Arena is memory outside Go's heap.
type Arena struct{ next hostmem.Addr }

// NewArena gives a megabyte that lasts until the test ends.
func NewArena(t testing.TB) *Arena { return &Arena{backendtest.HostMemory(t, 1<<20)} }

// Put stores an array.
func Put[T any](a *Arena, values ...T) library.Span {
	span := library.Span{Begin: a.next, End: a.next + hostmem.Addr(uintptr(len(values))*unsafe.Sizeof(values[0]))}
	// Go 1.26's compiler crashes on a copy here.
	for i, value := range values {
		*hostmem.At[T](span.Begin + hostmem.Addr(uintptr(i)*unsafe.Sizeof(value))) = value
	}
	a.next = (span.End + 16) &^ 15
	return span
}

// Text stores a C string.
func (a *Arena) Text(s string) hostmem.Addr { return Put(a, []byte(s)...).Begin }

// Library gives a library with one image, for a test device whose architecture is "fake".
func Library(manifest offload.Manifest, entries ...library.Entry) *library.Library {
	manifest.Version = offload.ManifestVersion
	image := &offload.Image{Kind: offload.Object, Triple: "fake", Arch: "fake", Manifest: &manifest, Data: []byte{1}}
	return &library.Library{Entries: entries, Images: []*offload.Image{image}}
}

// Device makes a test device that runs those libraries.
func Device(kernels map[string]backendtest.Kernel) *backendtest.Device {
	return &backendtest.Device{Description: backend.Info{Backend: "fake", Arch: "fake"}, Kernels: kernels}
}

// Machine gives settings under which these are the only devices.
func Machine(devices ...backend.Device) *choice.Settings {
	open := func(backend.Options) ([]backend.Device, error) { return devices, nil }
	return &choice.Settings{Device: "fake", Backends: []choice.Backend{{Name: "fake", Triple: "fake", Open: open}}}
}
