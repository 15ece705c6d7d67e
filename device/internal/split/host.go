package split

import (
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
	"github.com/offcc/offcc/internal/ir/strided"
)

// Host gives the host's part of an IR file: no embedded device code, and an
// entry in today's layout for each kernel and variable.
func Host(path string, host *target.Traits) (llvm.Module, error) {
	m, err := readInput(path)
	if err != nil {
		return 0, err
	}
	if target.IsGPUTriple(m.Triple()) {
		return hostOfDeviceIR(m, host, path)
	}
	entries, err := readEntries(m, path)
	if err != nil {
		return 0, err
	}
	embedded := embeddedObjects(m)
	if len(embedded) == 0 {
		if err := checkFallbacks(m, entries, path); err != nil {
			return 0, err
		}
	}
	for _, object := range embedded {
		// The lists that keep it alive can't lose one member, so it stays, empty.
		object.SetName("")
		empty := m.AddGlobal("", llvm.Array(llvm.Int(8), 0), 0)
		empty.SetInitializer(llvm.Null(empty.ValueType()))
		empty.SetLinkage(llvm.Private)
		empty.SetName(".offloading.removed")
		object.ReplaceWith(empty)
		object.Delete()
	}
	for _, e := range entries {
		if e.old && !e.global.IsUsed() {
			e.global.Delete()
			// The device link runs constructors and destructors itself.
			if e.flags&(constructorFlag|destructorFlag) == 0 {
				writeEntry(m, e)
			}
		}
	}
	strided.Repair(m)
	handles := handlesOf(m)
	if err := dropDeviceCode(m); err != nil {
		return 0, err
	}
	addHandles(m, handles)
	if m.Triple() == "" {
		m.SetTriple(host.Spec.Triple)
	}
	return m, nil
}

func embeddedObjects(m llvm.Module) []llvm.Value {
	var objects []llvm.Value
	for _, global := range m.Globals() {
		if global.Section() == offload.Section && !global.IsDeclaration() {
			objects = append(objects, global)
		}
	}
	return objects
}

// embeddedCode finds the device IR inside a module that suits a target. It
// also lists the architectures that it saw.
func embeddedCode(m llvm.Module, t *target.Traits, path string) (code []byte, seen []string, err error) {
	for _, object := range embeddedObjects(m) {
		content, _ := object.Initializer().Bytes()
		images, err := offload.Decode([]byte(content))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, image := range images {
			arch := image.Arch
			if !target.IsGPUTriple(image.Triple) {
				arch, _, _ = strings.Cut(image.Triple, "-")
			}
			// Code with no features set serves every target ID of its processor.
			if image.Kind == offload.Bitcode && t.Suits(image.Triple) && (arch == t.Name || arch == t.Spec.Processor && code == nil) {
				code = image.Data
			}
			seen = append(seen, arch)
		}
	}
	return code, seen, nil
}
