package entrycalls

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/offcc/offcc/internal/testing/testtool"
	"github.com/offcc/offcc/internal/wire/tracewire"
)

type log struct{ events, notes []string }

func (*log) Entries(uint32) []Entry      { return []Entry{{Addr: 0x10, Name: "k"}} }
func (*log) Place(uint32, uint64) string { return "" }
func (l *log) Add(r *tracewire.Record) {
	l.events = append(l.events, strings.TrimSpace(fmt.Sprint(r.Kind, " ", r.Name)))
}
func (l *log) Note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// construct gives the calls of one that maps a.
func construct(step Step, flags, result uint64) []Call {
	return []Call{{Header: Header{Step: step, Args: [7]uint64{0, 1, 0x10}}},
		{Header{Step: Item, Args: [7]uint64{0x100, 0x100, 64, flags}}, ";a;f.c;1;1;;"},
		{Header: Header{Step: Return, Frame: 8, Args: [7]uint64{result}}}}
}

func TestModel(t *testing.T) {
	register, region := []Call{{}}, construct(Kernel, mapTo|mapFrom, 0)
	enter := construct(EnterData, mapTo, 0)
	for name, c := range map[string]struct {
		calls        []Call
		events, note string
	}{
		"absent":                       {calls: slices.Concat(register, region), events: "alloc a, to-device a, launch k, done k, from-device a, free a"},
		"present":                      {calls: slices.Concat(register, enter, region), events: "alloc a, to-device a, launch k, done k"},
		"always":                       {calls: slices.Concat(register, enter, construct(Kernel, mapFrom|mapAlways, 0)), events: "alloc a, to-device a, launch k, done k, from-device a"},
		"deleted":                      {calls: slices.Concat(register, enter, enter, construct(ExitData, mapDelete, 0)), events: "alloc a, to-device a, free a"},
		"update of what is not mapped": {calls: slices.Concat(register, construct(UpdateData, mapTo, 0))},
		"on the host":                  {calls: slices.Concat(register, construct(Kernel, mapTo, 1<<64-1))},
		"attached late":                {calls: slices.Concat(region, construct(UpdateData, mapTo, 0)), events: "launch k, done k, to-device a", note: "only its kernels"},
		"return without a call":        {calls: slices.Concat(register, region[1:])},
	} {
		var l log
		m := Model{Surroundings: &l}
		for _, call := range c.calls {
			m.Take(&call)
		}
		if notes := strings.Join(l.notes, ""); strings.Join(l.events, ", ") != c.events || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s: the events are %q, and the notes %q", name, l.events, l.notes)
		}
	}
}

// FuzzCalls gives the model any arguments that a program could pass.
func FuzzCalls(f *testing.F) {
	const callBytes = HeaderBytes + 16
	var seed []byte
	for _, c := range slices.Concat([]Call{{}}, construct(EnterData, mapTo, 0), construct(Kernel, mapFrom, 0), construct(Memcpy, 0, 0)) {
		seed = fmt.Appendf(append(seed, unsafe.Slice((*byte)(unsafe.Pointer(&c.Header)), HeaderBytes)...), "%-16s", c.Text)
	}
	f.Add(seed)
	testtool.FuzzParser(f, func(t *testing.T, input []byte) {
		var l log
		m := Model{Surroundings: &l}
		for data := range slices.Chunk(input, callBytes) {
			if call := new(Call); call.Decode(data) == nil {
				m.Take(call)
			}
		}
		if most := 4 * (len(input)/callBytes + 1); len(l.events) > most {
			t.Errorf("%d bytes made %d events", len(input), len(l.events))
		}
	})
}
