package hsaco

import (
	"errors"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/internal/format/elffile"
)

func (o *Object) readAtomics(file *elffile.File, data []byte) error {
	section := file.Section(amdgpu.AtomicsSection)
	if section == nil {
		return nil
	}
	list, ok := slice(data, section.Offset, section.FileSize)
	if !ok {
		return errors.New("section " + amdgpu.AtomicsSection + " is truncated")
	}
	for at := section.Addr; len(list) >= 4; at, list = at+4, list[4:] {
		o.Atomics = append(o.Atomics, at+uint64(int32(le.Uint32(list))))
	}
	return nil
}
