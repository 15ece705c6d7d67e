package core

import (
	"errors"
	"slices"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// shareIndirect tells the images that can call into each other of every library's indirect
// functions. It follows each change to the instances, under loading.
func (d *Device) shareIndirect(q *Queue) error {
	var callers []*Module
	foreign := false
	for _, in := range d.instances {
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
		table, err := d.foreignTable()
		if err != nil {
			return err
		}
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

// foreignTable gives the bytes that offload.Manifest.Foreign describes.
func (d *Device) foreignTable() (table []byte, err error) {
	if d.Info.Backend != "cpu" && d.foreignCalls.Load() == nil {
		count, err := d.Backend.AllocHost(8)
		if err != nil {
			return nil, err
		}
		clear(count.Bytes)
		d.foreignCalls.Store(&count)
	}
	for _, in := range d.instances {
		for _, pair := range in.pairs {
			if count := d.foreignCalls.Load(); count != nil {
				pair.device = count.Addr
			}
			table = appendWords(table, uint64(pair.host), uint64(pair.device))
		}
	}
	return appendWords(table, 0, 0), nil
}

// explainFailure gives the reason for a trap, if that was a call of another library's function.
func (d *Device) explainFailure(err error) error {
	if count := d.foreignCalls.Load(); count != nil && slices.Max(count.Bytes[:8]) != 0 {
		return errors.New("a kernel called an indirect function of another library, which a GPU can't do\n" +
			"note: link the function and the kernel into one program or library")
	}
	return err
}
