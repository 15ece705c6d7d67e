package runtime

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/offcc/offcc/internal/format/elffile"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
)

// imageSection holds the containers in a program or shared library.
const imageSection = ".llvm.offloading"

// A Module is device code that offcc has linked, for one or more architectures.
// It is immutable.
type Module struct {
	images []*offload.Image
}

// ReadModule reads a module from a file; see ParseModule.
func ReadModule(path string) (*Module, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := ParseModule(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ParseModule reads a program or shared library that offcc has linked, or just
// the contents of its .llvm.offloading section. The module keeps data, which
// must not change afterwards.
func ParseModule(data []byte) (*Module, error) {
	if bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		var err error
		if data, err = sectionOf(data); err != nil {
			return nil, err
		}
	}
	images, err := offload.Decode(data)
	if err != nil {
		return nil, err
	}
	images = slices.DeleteFunc(images, func(image *offload.Image) bool { return image.Manifest == nil })
	if len(images) == 0 {
		return nil, errors.New("no linked device image: link the module, for example with offcc -shared")
	}
	return &Module{images: images}, nil
}

func sectionOf(data []byte) ([]byte, error) {
	file, err := elffile.Parse(data)
	if err != nil {
		return nil, err
	}
	section := file.Section(imageSection)
	if section == nil {
		return nil, errors.New("no device code: build it with offcc and --offload-arch=")
	}
	if size := uint64(len(data)); section.Offset > size || section.FileSize > size-section.Offset {
		return nil, fmt.Errorf("damaged ELF file: section %s: %w", imageSection, io.ErrUnexpectedEOF)
	}
	return data[section.Offset:][:section.FileSize], nil
}

// Archs lists the architectures that the module has code for, such as gfx90a,
// sm_90 or x86_64.
func (m *Module) Archs() []string {
	var archs []string
	for _, image := range m.images {
		arch := image.Arch
		if arch == "" {
			arch = backend.ImageName(image)
		}
		if !slices.Contains(archs, arch) {
			archs = append(archs, arch)
		}
	}
	return archs
}

// An EntryKind says what an entry is.
type EntryKind string

// The kinds.
const (
	// KernelEntry is a kernel that Device.Launch can run.
	KernelEntry EntryKind = "kernel"
	// RegionEntry is the kernel of an OpenMP target region, which only its own
	// program can run.
	RegionEntry EntryKind = "region"
	GlobalEntry EntryKind = "global"
)

// An Entry is a kernel or a device variable.
type Entry struct {
	Name string
	Kind EntryKind
	// Params describes the arguments of a KernelEntry.
	Params []Param
	// Size is the size in bytes of a GlobalEntry.
	Size uint64
}

// A Param describes an argument of a kernel.
type Param struct {
	Size    int
	Pointer bool
}

// Entries lists the module's kernels, then its variables.
func (m *Module) Entries() []Entry {
	var entries []Entry
	seen := make(map[string]bool)
	add := func(e Entry) {
		if !seen[e.Name] {
			seen[e.Name], entries = true, append(entries, e)
		}
	}
	for _, image := range m.images {
		for _, k := range image.Manifest.Kernels {
			if k.Name != image.Manifest.Init && k.Name != image.Manifest.Fini {
				add(kernelEntry(&k))
			}
		}
	}
	for _, image := range m.images {
		for _, g := range image.Manifest.Globals {
			add(Entry{Name: g.Name, Kind: GlobalEntry, Size: g.Size})
		}
	}
	return entries
}

func kernelEntry(k *offload.Kernel) Entry {
	if k.Mode != offload.Plain {
		return Entry{Name: k.Name, Kind: RegionEntry}
	}
	e := Entry{Name: k.Name, Kind: KernelEntry}
	for _, p := range k.Params {
		e.Params = append(e.Params, Param{Size: int(p.Size), Pointer: p.Pointer})
	}
	return e
}
