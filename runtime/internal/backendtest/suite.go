package backendtest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/offcc/offcc/runtime/internal/backend"
)

// A Subject is a device under test.
type Subject struct {
	backend.Device
	// ScaleAdd is a kernel (unsigned *p, unsigned n) that sets *p to 3 * *p + n.
	ScaleAdd backend.Kernel
	// Trap is a kernel (unsigned *p) that fails. It is nil where that would end the process.
	Trap backend.Kernel
	// Lazy says that work runs only when something waits for it.
	Lazy bool
}

// TestStreams is the suite for streams and events. Each call of open gives a new device.
func TestStreams(t *testing.T, open func(*testing.T) Subject) {
	for _, test := range []struct {
		name string
		run  func(*rig)
	}{
		{"fills", (*rig).testFills},
		{"queries", (*rig).testQueries},
		{"an event covers the work before it", (*rig).testEventCovers},
		{"elapsed time", (*rig).testElapsed},
		{"random work on three streams", (*rig).testRandomWork},
		{"many goroutines wait for one event", (*rig).testSharedEvent},
		{"foreign events", func(r *rig) { r.testForeignEvent(&rig{open(r.t), r.t}) }},
		{"a failure reaches those that wait", (*rig).testFailure},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(&rig{open(t), t}) })
	}
}

type rig struct {
	Subject
	t *testing.T
}

func (r *rig) must(errs ...error) {
	r.t.Helper()
	if err := errors.Join(errs...); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) stream() backend.Stream {
	r.t.Helper()
	s, err := r.Stream()
	r.must(err)
	return s
}

func (r *rig) alloc(size uint64) backend.DeviceAddr {
	r.t.Helper()
	addr, err := r.Alloc(size)
	r.must(err)
	return addr
}

func (r *rig) record(s backend.Stream) backend.Event {
	r.t.Helper()
	event, err := s.Record()
	r.must(err)
	return event
}

func oneThread(addr backend.DeviceAddr, more ...byte) *backend.Launch {
	one := backend.Dim3{1, 1, 1}
	return &backend.Launch{Grid: one, Block: one, Args: append(binary.LittleEndian.AppendUint64(nil, uint64(addr)), more...)}
}

func word(value uint32) []byte { return binary.LittleEndian.AppendUint32(nil, value) }

func (r *rig) scaleAdd(s backend.Stream, addr backend.DeviceAddr, n uint32) error {
	return s.Launch(r.ScaleAdd, oneThread(addr, append(word(n), word(0)...)...))
}

// seven starts work that leaves 7 in a new word.
func (r *rig) seven(s backend.Stream) backend.DeviceAddr {
	addr := r.alloc(4)
	r.must(s.CopyToDevice(addr, word(2)), r.scaleAdd(s, addr, 1))
	return addr
}

func (r *rig) expect(s backend.Stream, addr backend.DeviceAddr, want uint32) {
	r.t.Helper()
	got := make([]byte, 4)
	if err := errors.Join(s.CopyFromDevice(got, addr), s.Sync()); err != nil || !bytes.Equal(got, word(want)) {
		r.t.Errorf("the device holds %v, want %d; error %v", got, want, err)
	}
}

// poll asks until the answer is yes, and gives the error that came with it.
func (r *rig) poll(query func() (bool, error)) error {
	r.t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Microsecond) {
		if done, err := query(); done {
			return err
		}
	}
	r.t.Fatal("the work never ended")
	return nil
}

func (r *rig) testFills() {
	const largest = 1<<20 + 512<<10 + 3
	s, addr := r.stream(), r.alloc(largest+8)
	for i, size := range []int{0, 1, 3, 4, 4097, largest} {
		offset, value := 1+i%4, byte(0xf0+i)
		want, got := make([]byte, size+8), make([]byte, size+8)
		copy(want[offset:], bytes.Repeat([]byte{value}, size))
		r.must(s.CopyToDevice(addr, make([]byte, size+8)), s.Fill(addr+backend.DeviceAddr(offset), value, uint64(size)), s.CopyFromDevice(got, addr), s.Sync())
		if !bytes.Equal(got, want) {
			r.t.Errorf("a fill of %d bytes at offset %d is wrong", size, offset)
		}
	}
}

func (r *rig) testQueries() {
	s, got := r.stream(), make([]byte, 4)
	if idle, err := s.Query(); !idle || err != nil {
		r.t.Errorf("a new stream: idle is %v, error %v", idle, err)
	}
	addr := r.seven(s)
	event := r.record(s)
	r.must(s.CopyFromDevice(got, addr))
	idle, err := s.Query()
	done, eventErr := event.Query()
	if r.must(err, eventErr); r.Lazy && (idle || done) {
		r.t.Errorf("nothing has run, yet idle is %v and done is %v", idle, done)
	}
	if r.must(r.poll(event.Query), r.poll(s.Query), event.Release()); !bytes.Equal(got, word(7)) {
		r.t.Errorf("an idle stream has delivered %v", got)
	}
}

func (r *rig) testEventCovers() {
	s, got := r.stream(), make([]byte, 4)
	addr := r.seven(s)
	r.must(s.CopyFromDevice(got, addr))
	event := r.record(s)
	if r.must(r.scaleAdd(s, addr, 1), event.Sync()); !bytes.Equal(got, word(7)) {
		r.t.Errorf("the event is done, and the copy before it has delivered %v", got)
	}
	if idle, _ := s.Query(); idle && r.Lazy {
		r.t.Error("waiting for the event ran the work after it")
	}
	r.expect(s, addr, 22)
}

func (r *rig) testElapsed() {
	const pause = 2 * time.Millisecond
	s, before := r.stream(), time.Now()
	start := r.record(s)
	r.must(start.Sync())
	time.Sleep(pause)
	r.seven(s)
	end := r.record(s)
	if _, err := end.Since(start); r.Lazy && !errors.Is(err, backend.ErrNotDone) {
		r.t.Errorf("the time of an event that is not done: %v", err)
	}
	// Events outlive their streams' work.
	r.must(s.Sync())
	r.expect(s, r.seven(s), 7)
	took, err := end.Since(start)
	back, backErr := start.Since(end)
	if r.must(err, backErr); took < pause*9/10 || took > time.Since(before) || back != -took {
		r.t.Errorf("a pause of %v took %v of %v, and %v backwards", pause, took, time.Since(before), back)
	}
}

// testRandomWork hands three words from stream to stream, ordered only by events, and compares with a model.
func (r *rig) testRandomWork() {
	const count = 3
	random := rand.New(rand.NewPCG(7, 8))
	var streams [count]backend.Stream
	var addrs [count]backend.DeviceAddr
	var owners [count]int
	var model [count]uint32
	for i := range count {
		streams[i], owners[i], model[i] = r.stream(), i, 7
		addrs[i] = r.seven(streams[i])
	}
	var got, want [][]byte
	for step := range uint32(240) {
		i, next := random.IntN(count), random.IntN(count)
		s := streams[next]
		if owners[i] != next {
			event := r.record(streams[owners[i]])
			r.must(s.Wait(event), event.Release())
			owners[i] = next
		}
		switch random.IntN(16) {
		case 0, 1:
			model[i] = uint32(byte(step)) * 0x01010101
			r.must(s.Fill(addrs[i], byte(step), 4))
		case 2:
			got, want = append(got, make([]byte, 4)), append(want, word(model[i]))
			r.must(s.CopyFromDevice(got[len(got)-1], addrs[i]))
		default:
			model[i] = 3*model[i] + step
			r.must(r.scaleAdd(s, addrs[i], step))
		}
	}
	for i := range count {
		r.expect(streams[owners[i]], addrs[i], model[i])
	}
	for _, s := range streams {
		r.must(s.Sync())
	}
	if !slices.EqualFunc(got, want, bytes.Equal) {
		r.t.Errorf("got %v\nwant %v", got, want)
	}
}

func (r *rig) testSharedEvent() {
	first := r.stream()
	addr := r.seven(first)
	event := r.record(first)
	var group sync.WaitGroup
	for i := range 6 {
		s := r.stream()
		wait := func() error { return s.Wait(event) }
		if i%2 == 0 {
			wait = event.Sync
		}
		group.Go(func() {
			if err := wait(); err != nil {
				r.t.Error(err)
			}
			r.expect(s, addr, 7)
		})
	}
	group.Wait()
	r.must(event.Release(), first.Sync())
}

func (r *rig) testForeignEvent(other *rig) {
	s, foreign := r.stream(), other.record(other.stream())
	_, err := r.record(s).Since(foreign)
	if waitErr := s.Wait(foreign); !errors.Is(err, backend.ErrForeignEvent) || !errors.Is(waitErr, backend.ErrForeignEvent) {
		r.t.Errorf("Since gave %v, and Wait %v", err, waitErr)
	}
}

func (r *rig) testFailure() {
	failing, waiting, addr := r.stream(), r.stream(), r.alloc(4)
	if r.Trap == nil {
		// With no failure, none is reported.
		r.must(waiting.Wait(r.record(failing)), r.poll(waiting.Query))
		return
	}
	r.must(failing.Launch(r.Trap, oneThread(addr)))
	event := r.record(failing)
	r.must(waiting.Wait(event))
	for i, err := range []error{r.poll(waiting.Query), event.Sync(), r.poll(event.Query), failing.Sync()} {
		if err == nil {
			r.t.Errorf("wait %d missed the failure", i)
		}
	}
}
