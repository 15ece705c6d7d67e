package omp

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/choice"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// binaryDescriptor is LLVM's __tgt_bin_desc.
type binaryDescriptor struct {
	imageCount int32
	images     hostmem.Addr
	entries    Span
}

// deviceImage is LLVM's __tgt_device_image. Its span is a whole container.
type deviceImage struct {
	container, _ Span
}

// A Span is a range of the program's memory.
type Span struct{ Begin, End hostmem.Addr }

// rawEntry is __tgt_offload_entry since LLVM 20.
type rawEntry struct {
	_          uint64
	_, kind    uint16
	flags      entryFlags
	addr, name hostmem.Addr
	size, data uint64
	_          hostmem.Addr
}

// legacyEntry is __tgt_offload_entry before LLVM 20.
type legacyEntry struct {
	addr, name hostmem.Addr
	size       uint64
	flags      entryFlags
	data       uint32
}

const kindOpenMP = 1

type entryFlags uint32

// The flags. An entry with no size is a kernel, and then clang before 18 uses
// two of them to mark constructors and destructors.
const (
	flagLink        entryFlags = 0x1
	flagConstructor entryFlags = 0x2
	flagDestructor  entryFlags = 0x4
	flagIndirect    entryFlags = 0x8
	flagRequires    entryFlags = 0x10
	flagVTable      entryFlags = 0x20
)

type entryKind string

const (
	kernelEntry      entryKind = "kernel"
	globalEntry      entryKind = "global"
	linkEntry        entryKind = "link"
	indirectEntry    entryKind = "indirect"
	vtableEntry      entryKind = "vtable"
	requiresEntry    entryKind = "requires"
	constructorEntry entryKind = "constructor"
	destructorEntry  entryKind = "destructor"
)

// An entry is a row of an entry table, in either layout.
type entry struct {
	kind       entryKind
	name       string
	addr       hostmem.Addr
	size, data uint64
}

func classify(flags entryFlags, size uint64) entryKind {
	switch {
	case flags&flagRequires != 0:
		return requiresEntry
	case flags&flagVTable != 0:
		return vtableEntry
	case flags&flagIndirect != 0:
		return indirectEntry
	case size != 0 && flags&flagLink != 0:
		return linkEntry
	case size != 0:
		return globalEntry
	case flags&flagConstructor != 0:
		return constructorEntry
	case flags&flagDestructor != 0:
		return destructorEntry
	}
	return kernelEntry
}

func (e *entry) String() string {
	switch {
	case e.kind == requiresEntry:
		return fmt.Sprintf("requires %#x", e.data)
	case e.size == 0:
		return fmt.Sprintf("%s %s host=%#x", e.kind, e.name, e.addr)
	}
	return fmt.Sprintf("%s %s bytes=%d host=%#x", e.kind, e.name, e.size, e.addr)
}

// isReference says that the entry is the pointer through which device code
// reaches a link variable, or any variable under unified memory.
func (e *entry) isReference() bool {
	return e.size == hostmem.PointerSize && strings.HasSuffix(e.name, "_decl_tgt_ref_ptr")
}

// A library is a program or shared library that has registered its tables.
type library struct {
	descriptor hostmem.Addr
	entries    []entry
	// images lie in the library's own memory, which dlclose takes away unless it is the program.
	images    choice.Library
	isProgram bool
}

// keep gives some of the library's images in a form that outlives it. The library must be registered.
func (lib *library) keep(images []*offload.Image) []*offload.Image {
	if lib.isProgram {
		return images
	}
	var copies []*offload.Image
	for _, image := range images {
		kept := *image
		kept.Data = slices.Clone(image.Data)
		copies = append(copies, &kept)
	}
	return copies
}

func readLibrary(descriptor hostmem.Addr, legacy Span) (*library, error) {
	raw := hostmem.At[binaryDescriptor](descriptor)
	lib := &library{descriptor: descriptor}
	if err := lib.readEntries(raw.entries, legacy); err != nil {
		return nil, err
	}
	for _, image := range hostmem.Slice[deviceImage](raw.images, uint64(max(raw.imageCount, 0))) {
		container, err := rows[byte](image.container)
		if err != nil {
			return nil, err
		}
		images, err := offload.Decode(container)
		if err != nil {
			return nil, fmt.Errorf("can't read a device image: %w\nnote: the program and its offload libraries must be linked by offcc", err)
		}
		lib.images = append(lib.images, images...)
	}
	return lib, nil
}

func (lib *library) readEntries(current, legacy Span) error {
	entries, err := rows[rawEntry](current)
	if err != nil {
		return err
	}
	lib.entries = slices.Grow(lib.entries, len(entries))
	for _, e := range entries {
		// Other programming models share the section.
		if e.kind == kindOpenMP {
			lib.entries = append(lib.entries, entry{classify(e.flags, e.size), e.name.CString(), e.addr, e.size, e.data})
		}
	}
	old, err := rows[legacyEntry](legacy)
	for _, e := range old {
		if e.name != 0 {
			lib.entries = append(lib.entries, entry{classify(e.flags, e.size), e.name.CString(), e.addr, e.size, uint64(e.data)})
		}
	}
	return err
}

func rows[T any](s Span) ([]T, error) {
	var row T
	size := hostmem.Addr(unsafe.Sizeof(row))
	if s.End < s.Begin || (s.End-s.Begin)%size != 0 {
		return nil, fmt.Errorf("damaged offload table: %d bytes are no whole number of %d-byte entries", int64(s.End-s.Begin), size)
	}
	return hostmem.Slice[T](s.Begin, uint64((s.End-s.Begin)/size)), nil
}
