package entrycalls

import (
	"fmt"
	"time"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

// The model forgets all processes, or all calls in progress, rather than hold more.
const (
	maxProcesses = 4096
	maxThreads   = 4096
)

// An Entry is a row of an entry table, at its address in a process.
type Entry struct {
	Addr, Size uint64
	Name       string
}

// A Surroundings is what the model needs from the tracer.
type Surroundings interface {
	// Entries gives those of all that a process has loaded.
	Entries(process uint32) []Entry
	// Place gives a record's location for a return address.
	Place(process uint32, addr uint64) string
	Add(*tracewire.Record)
	Note(format string, args ...any)
}

// A Model turns calls into events.
type Model struct {
	Surroundings
	processes map[uint32]*process
	open      map[thread]*openCall
	// events are those of the call that has just returned.
	events []tracewire.Record
}

type thread struct{ process, thread uint32 }

type process struct {
	// whole says that every call since the process started was seen, so its mappings are known.
	whole bool
	// entries is nil until it is needed, and again when a library is registered.
	entries *entrySet
	devices map[int32]*table
	// ranKernel has the numbers that are known not to be the host's.
	ranKernel map[int32]bool
}

type openCall struct {
	Header
	location string
	items    []item
}

// Registered says whether a process was seen to start.
func (m *Model) Registered(number uint32) bool {
	return m.processes[number] != nil && m.processes[number].whole
}

func (m *Model) process(c *Header) *process {
	if p := m.processes[c.Process]; p != nil {
		return p
	}
	if m.processes == nil || len(m.processes) >= maxProcesses {
		m.processes = map[uint32]*process{}
	}
	p := &process{whole: c.Step == Register, devices: map[int32]*table{}, ranKernel: map[int32]bool{}}
	m.processes[c.Process] = p
	return p
}

// Take keeps none of the call.
func (m *Model) Take(c *Call) {
	p, who := m.process(&c.Header), thread{c.Process, c.Thread}
	switch open := m.open[who]; c.Step {
	case Register:
		p.entries = nil
	case Item:
		if open != nil && open.Frame == c.Frame && len(open.items) < MaxItems {
			open.items = append(open.items, newItem(c))
		}
	case Return:
		// The return has popped its address.
		if delete(m.open, who); open != nil && open.Frame+8 == c.Frame && c.Time >= open.Time {
			m.returned(p, open, c)
		}
	default:
		if m.open == nil || len(m.open) >= maxThreads {
			m.open = map[thread]*openCall{}
		}
		m.open[who] = &openCall{Header: c.Header, location: offload.ParseIdent(c.Text)}
	}
}

func (m *Model) returned(p *process, c *openCall, end *Call) {
	if c.location == "" && c.Step != Kernel {
		c.location = m.Place(c.Process, c.Caller)
	}
	base := tracewire.Record{Location: c.location, Header: tracewire.Header{Process: c.Process, Thread: c.Thread, Start: c.Time}}
	duration, result := time.Duration(end.Time-c.Time), end.Args[0]
	m.events = m.events[:0]
	switch c.Step {
	case Alloc:
		if base.Device = int32(c.Args[1]); result != 0 {
			m.add(base, tracewire.Alloc, "", 0, result, c.Args[0])
		}
	case Free:
		if base.Device = int32(c.Args[1]); c.Args[0] != 0 {
			m.add(base, tracewire.Free, "", 0, c.Args[0], 0)
		}
	case Memcpy:
		if int32(result) == 0 {
			m.memcpy(p, base, &c.Args)
		}
	default:
		// A region that fails runs on the host.
		if c.Step != Kernel || int32(result) == 0 {
			m.construct(p, base, c, duration)
		}
	}
	if c.Step != Kernel {
		share(m.events, duration)
	}
	for i := range m.events {
		m.Add(&m.events[i])
	}
}

func (m *Model) add(base tracewire.Record, kind tracewire.Kind, name string, host, addr, bytes uint64) {
	base.Kind, base.Name, base.Host, base.Addr, base.Bytes = kind, name, host, addr, bytes
	m.events = append(m.events, base)
}

// share lays events end to end, and gives each a part of the time by the bytes that it moves.
func share(events []tracewire.Record, duration time.Duration) {
	weight := func(e *tracewire.Record) float64 {
		if e.Kind == tracewire.Alloc || e.Kind == tracewire.Free {
			return 1
		}
		return 1 + float64(e.Bytes)
	}
	var total float64
	for i := range events {
		total += weight(&events[i])
	}
	var before time.Duration
	for i := range events {
		e := &events[i]
		e.Start, e.Duration = e.Start+tracewire.Time(before), time.Duration(float64(duration)*weight(e)/total)
		before += e.Duration
	}
}

// memcpy takes the greater device number for the host's, which is the number of devices.
func (m *Model) memcpy(p *process, base tracewire.Record, args *[7]uint64) {
	dst, src, bytes, to, from := args[0]+args[3], args[1]+args[4], args[2], int32(args[5]), int32(args[6])
	isHost := func(device, other int32) bool {
		return device < 0 || other >= 0 && device > other && !p.ranKernel[device]
	}
	switch toHost, fromHost := isHost(to, from), isHost(from, to); {
	case bytes == 0 || toHost && fromHost:
	case fromHost:
		base.Device = to
		m.add(base, tracewire.CopyToDevice, "", src, dst, bytes)
	case toHost:
		base.Device = from
		m.add(base, tracewire.CopyFromDevice, "", dst, src, bytes)
	default:
		base.Device = to
		m.add(base, tracewire.CopyOnDevice, "", 0, dst, bytes)
	}
}

func (m *Model) construct(p *process, base tracewire.Record, c *openCall, duration time.Duration) {
	// Which device is the default can't be seen.
	base.Device = max(int32(c.Args[0]), 0)
	if p.entries == nil {
		p.entries = newEntrySet(m.Entries(c.Process))
	}
	if p.devices[base.Device] == nil && len(p.devices) < maxDevices {
		p.devices[base.Device] = new(table)
	}
	if c.Step == Kernel {
		if base.Region = p.entries.kernels[c.Args[2]]; base.Region == "" {
			base.Region = fmt.Sprintf("region at %#x", c.Args[2])
		}
	}
	if int32(c.Args[1]) > MaxItems {
		m.Note("a construct has more than %d items, and the rest are left out", MaxItems)
	}
	d := directive{model: m, base: base, items: c.items, table: p.devices[base.Device], globals: &p.entries.globals}
	infer := p.whole && d.table != nil
	if !infer {
		m.Note("a process without offcc's probes had started before they were attached, so only its kernels, updates and routines are shown")
	}
	if c.Step == UpdateData {
		d.update(infer)
	}
	if infer && (c.Step == Kernel || c.Step == EnterData) {
		d.enter()
	}
	if c.Step == Kernel {
		if d.table != nil {
			p.ranKernel[base.Device] = true
		}
		kernel := base
		kernel.Region = ""
		m.add(kernel, tracewire.KernelLaunch, base.Region, 0, 0, 0)
		kernel.Duration = duration
		m.add(kernel, tracewire.KernelDone, base.Region, 0, 0, 0)
		d.base.Start += tracewire.Time(duration)
	}
	if infer && (c.Step == Kernel || c.Step == ExitData) {
		d.exit()
	}
}
