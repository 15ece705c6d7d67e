package core

import (
	"slices"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// shareIndirect tells the images that can call into each other of every library's indirect
// functions. It follows each change to the instances, under loading.
func (d *Device) shareIndirect(q *Queue) error {
	var table []byte
	var callers []*Module
	foreign := false
	for _, in := range d.instances {
		for _, pair := range in.pairs {
			table = appendWords(table, uint64(pair.host), uint64(pair.device))
		}
		if in.module != nil && in.module.Image.Manifest.Foreign != "" {
			callers = append(callers, in.module)
		}
	}
	for _, in := range d.instances {
		foreign = foreign || len(in.pairs) > 0 && (len(callers) > 1 || len(callers) == 1 && callers[0] != in.module)
	}
	var addr backend.DeviceAddr
	if foreign {
		// A kernel may be reading the last table, so those few bytes are never freed.
		table = appendWords(table, 0, 0)
		var err error
		if addr, err = d.Backend.Alloc(uint64(len(table))); err != nil {
			return err
		}
		if err := q.write(addr, table); err != nil {
			return err
		}
	}
	callers = slices.DeleteFunc(callers, func(m *Module) bool { return m.foreign == addr })
	if len(callers) == 0 {
		return nil
	}
	for _, m := range callers {
		pointer, err := m.address(m.Image.Manifest.Foreign)
		if err == nil {
			m.foreign, err = addr, q.StorePointer(pointer, addr)
		}
		if err != nil {
			return err
		}
	}
	return q.Sync()
}
