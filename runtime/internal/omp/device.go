package omp

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/engine"
	"github.com/offcc/offcc/runtime/internal/hostmem"
	"github.com/offcc/offcc/runtime/internal/loader"
	"github.com/offcc/offcc/runtime/internal/mapping"
)

// A device is an OpenMP device: its data environment and its loaded images.
type device struct {
	*engine.Device
	table   *mapping.Table
	unified bool

	// Images are loaded behind the gate, since that may take the dynamic loader's lock.
	gate loader.Gate
	// loading guards modules, and changes to program. dlclose waits for it.
	loading sync.Mutex
	modules map[*library]*module
	program atomic.Pointer[program]
}

func newDevice(d *engine.Device, unified bool) *device {
	return &device{Device: d, table: mapping.NewTable(unified), unified: unified, modules: map[*library]*module{}}
}

// A module is one library on one device.
type module struct {
	library *library
	// loaded is nil if the device can't run the library; unusable says why.
	loaded   *engine.Module
	unusable error
	// globals lists the variables that this module has put in the table.
	globals []hostmem.Addr
}

// A program is an immutable view of a device's modules.
type program struct {
	libraries *librarySet
	modules   []*module
	regions   map[hostmem.Addr]region
}

// A region is the kernel entry that a target construct names by its address.
type region struct {
	name   string
	module *module
	// kernel is nil if the image lacks it.
	kernel *engine.Kernel
}

// load brings the device up to date with the registered libraries.
func (r *Runtime) load(d *device) (*program, error) {
	if p := d.program.Load(); p != nil && p.libraries == r.libraries.Load() {
		return p, nil
	}
	defer d.gate.Enter()()
	for {
		p, lib, images := r.survey(d)
		if p != nil {
			return p, nil
		}
		if err := r.loadModule(d, lib, images); err != nil {
			return nil, fmt.Errorf("%s: %w", d, err)
		}
	}
}

// survey gives the device's program, or else the next library to load and the images to try.
func (r *Runtime) survey(d *device) (*program, *library, []*offload.Image) {
	d.loading.Lock()
	defer d.loading.Unlock()
	libraries := r.libraries.Load()
	if p := d.program.Load(); p != nil && p.libraries == libraries {
		return p, nil, nil
	}
	for _, lib := range libraries.list {
		if d.modules[lib] != nil {
			continue
		}
		images, rejection := r.choice.Images(d.Backend, lib.images)
		if rejection == nil {
			return nil, lib, lib.keep(images)
		}
		// That is an error only if one of its kernels is launched.
		d.modules[lib] = &module{library: lib, unusable: fmt.Errorf("its library has no image for %s%s", d, rejection.Notes())}
	}
	p := &program{libraries: libraries, regions: make(map[hostmem.Addr]region)}
	for _, lib := range libraries.list {
		p.add(d.modules[lib])
	}
	d.program.Store(p)
	return p, nil, nil
}

// add lists a module's kernels. Libraries may share an inline function's
// region, and then the first that has its kernel serves them all.
func (p *program) add(m *module) {
	p.modules = append(p.modules, m)
	for _, e := range m.library.entries {
		if e.kind != kernelEntry || p.regions[e.addr].kernel != nil {
			continue
		}
		found := region{name: e.name, module: m}
		if m.loaded != nil {
			found.kernel = m.loaded.Kernel(e.name)
		}
		p.regions[e.addr] = found
	}
}

func (r *Runtime) loadModule(d *device, lib *library, images []*offload.Image) error {
	q := &engine.Queue{Device: d.Device}
	loaded, err := q.Load(images)
	if err != nil {
		return q.Finish(err)
	}
	var special []string
	for i := range lib.entries {
		if e := &lib.entries[i]; e.kind == constructorEntry || e.kind == destructorEntry {
			special = append(special, e.name)
		}
	}
	if err := loaded.Resolve(special); err != nil {
		return q.Finish(err)
	}
	wanted, err := r.install(q, d, &module{library: lib, loaded: loaded})
	if err = q.Finish(err); !wanted {
		return errors.Join(err, loaded.Unload())
	}
	return err
}

// install starts a module, unless its library has been closed or loaded by another thread meanwhile.
func (r *Runtime) install(q *engine.Queue, d *device, m *module) (wanted bool, err error) {
	d.loading.Lock()
	defer d.loading.Unlock()
	if d.modules[m.library] != nil || !slices.Contains(r.libraries.Load().list, m.library) {
		return false, nil
	}
	if err = errors.Join(d.start(q, m), q.Sync()); err == nil {
		d.modules[m.library] = m
	}
	return true, err
}

// start binds a module's variables, and runs its constructors.
func (d *device) start(q *engine.Queue, m *module) error {
	var indirect []engine.Indirect
	for i := range m.library.entries {
		e := &m.library.entries[i]
		if e.size == 0 || e.kind == requiresEntry {
			continue
		}
		addr, size, err := m.loaded.Global(e.name)
		switch {
		case err != nil:
		case addr == 0:
			// The image leaves out what only the host uses.
		case e.kind == indirectEntry || e.kind == vtableEntry:
			indirect, err = appendIndirect(indirect, q, e, addr)
		default:
			err = d.bindGlobal(q, m, e, addr, size)
		}
		if err != nil {
			return fmt.Errorf("variable %s: %w", e.name, err)
		}
	}
	if err := q.Start(m.loaded, indirect); err != nil {
		return err
	}
	return m.runAll(q, slices.All(m.library.entries), constructorEntry)
}

func (d *device) bindGlobal(q *engine.Queue, m *module, e *entry, addr backend.DeviceAddr, size uint64) error {
	if size < e.size {
		return fmt.Errorf("it has %d bytes on the host and %d on the device", e.size, size)
	}
	if d.table.AddGlobal(e.addr, e.size, addr) {
		m.globals = append(m.globals, e.addr)
		if d.Checker != nil && !e.isReference() {
			d.Checker.Bound(addr, e.size, e.addr, e.name)
		}
	}
	if d.unified && e.isReference() {
		return q.StorePointer(addr, backend.DeviceAddr(e.addr.Load()))
	}
	return nil
}

// appendIndirect pairs a function, or each slot of a virtual table, with the
// device's. The entry's device variable holds the device's address.
func appendIndirect(pairs []engine.Indirect, q *engine.Queue, e *entry, holder backend.DeviceAddr) ([]engine.Indirect, error) {
	target, err := q.LoadPointer(holder)
	for offset := uint64(0); offset < e.size; offset += hostmem.PointerSize {
		pairs = append(pairs, engine.Indirect{Host: e.addr + hostmem.Addr(offset), Device: target + backend.DeviceAddr(offset)})
	}
	return pairs, err
}

// runAll runs the constructor or destructor kernels that clang before 18 lists
// in the entry table.
func (m *module) runAll(q *engine.Queue, entries func(func(int, entry) bool), kind entryKind) error {
	for _, e := range entries {
		if kernel := m.loaded.Kernel(e.name); e.kind == kind && kernel != nil {
			if err := q.RunOnce(kernel); err != nil {
				return err
			}
		}
	}
	return nil
}

// release runs a library's destructors, and unloads it unless the process is ending.
func (d *device) release(lib *library, exiting bool) error {
	d.loading.Lock()
	defer d.loading.Unlock()
	if !exiting {
		d.table.ForgetNames()
	}
	m := d.modules[lib]
	if !exiting {
		delete(d.modules, lib)
	}
	if m == nil || m.loaded == nil {
		return nil
	}
	q := &engine.Queue{Device: d.Device}
	err := q.Finish(errors.Join(m.runAll(q, slices.Backward(lib.entries), destructorEntry), q.RunDestructors(m.loaded)))
	if exiting {
		if d.Checker != nil {
			d.Checker.Exiting()
		}
		return err
	}
	for _, global := range m.globals {
		if d.Checker != nil {
			d.Checker.Unbound(global)
		}
		d.table.RemoveGlobal(global)
	}
	return errors.Join(err, m.loaded.Unload())
}
