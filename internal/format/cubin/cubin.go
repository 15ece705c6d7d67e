// Package cubin reads what ptxas records of each kernel in a cubin. NVIDIA does
// not document the format: the tests check it against what ptxas -v prints.
// It has no state.
package cubin

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/offcc/offcc/internal/format/elffile"
)

// Resources are what one kernel needs.
type Resources struct {
	Registers uint32
	// SharedBytes includes what the GPU reserves for itself, from sm_90 on.
	SharedBytes uint64
	StackBytes  uint32
	// DynamicStack says that ptxas could not bound the stack.
	DynamicStack bool
}

// Section .nv.info is a list of records: a format, an attribute and a 16-bit
// value, which in one format is the size of what follows. The attributes read here
// are followed by a function's symbol number and a 32-bit value.
const (
	formatSized        = 4
	attributeStackSize = 0x12
	attributeRegisters = 0x2f
	// unknownStack is the stack size of a kernel that recurses.
	unknownStack = 0xffffffff
)

// Kernels gives the resources of the functions in a cubin, by name.
func Kernels(data []byte) (map[string]Resources, error) {
	kernels, err := read(data)
	if err != nil {
		return nil, fmt.Errorf("damaged cubin: %w", err)
	}
	return kernels, nil
}

func read(data []byte) (map[string]Resources, error) {
	file, err := elffile.Parse(data)
	if err != nil {
		return nil, err
	}
	kernels := map[string]Resources{}
	section := file.Section(".nv.info")
	if section == nil {
		return kernels, nil
	}
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	info, err := file.Content(section)
	if err != nil {
		return nil, err
	}
	le := binary.LittleEndian
	for len(info) >= 4 {
		attribute, size := info[1], 0
		if info[0] == formatSized {
			size = int(le.Uint16(info[2:]))
		}
		if 4+size > len(info) {
			return nil, errors.New("a record of .nv.info is cut short")
		}
		value := info[4 : 4+size]
		info = info[4+size:]
		if size != 8 || attribute != attributeRegisters && attribute != attributeStackSize {
			continue
		}
		// The list leaves out symbol 0.
		index := le.Uint32(value) - 1
		if index >= uint32(len(symbols)) {
			return nil, errors.New("a record of .nv.info names no symbol")
		}
		name, number := symbols[index].Name, le.Uint32(value[4:])
		kernel := kernels[name]
		if attribute == attributeRegisters {
			kernel.Registers = number
		} else if kernel.DynamicStack = number == unknownStack; !kernel.DynamicStack {
			kernel.StackBytes = number
		}
		kernels[name] = kernel
	}
	for _, s := range file.Sections {
		if name, ok := bytes.CutPrefix([]byte(s.Name), []byte(".nv.shared.")); ok {
			if kernel, ok := kernels[string(name)]; ok {
				kernel.SharedBytes = s.Size
				kernels[string(name)] = kernel
			}
		}
	}
	return kernels, nil
}
