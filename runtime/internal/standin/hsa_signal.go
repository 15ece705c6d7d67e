package standin

import "time"

type signal struct {
	value int64
	// producer is the last operation that was given the signal to complete.
	producer *operation
	// doorbellOf is nil for an ordinary signal.
	doorbellOf *hsaQueue
	waits      int
	// stamps is set by a profiled dispatch or copy, until the signal is used again.
	stamps *stamps
}

func (d *hsaDriver) signalCreate(t *thread, value int64, count uint32, consumers, out pointer) hsaStatus {
	if count > 0 && consumers == 0 {
		return t.deny(hsaInvalidArgument, "the consumers are missing")
	}
	h := d.newHandle()
	d.signals[h] = &signal{value: value}
	d.count("signal", 1)
	store(t, out, h)
	return hsaSuccess
}

func (d *hsaDriver) signalDestroy(t *thread, h handle) hsaStatus {
	if s := d.signals[h]; s == nil || s.doorbellOf != nil {
		return t.deny(hsaInvalidSignal, "%#x is not a signal of the caller's", h)
	}
	t.requireUnused(span{uint64(h), 1})
	delete(d.signals, h)
	d.count("signal", -1)
	return hsaSuccess
}

func (d *hsaDriver) signalStore(t *thread, h handle, value int64) hsaStatus {
	if s := d.signals[h]; s != nil && s.doorbellOf != nil {
		d.ring(t, s.doorbellOf, uint64(value))
		return hsaSuccess
	}
	return d.signalSilentStore(t, h, value)
}

func (d *hsaDriver) signalSilentStore(t *thread, h handle, value int64) hsaStatus {
	s := d.signals[h]
	if s == nil || s.doorbellOf != nil {
		return t.deny(hsaInvalidSignal, "%#x is not a signal of the caller's", h)
	}
	t.requireUnused(span{uint64(h), 1})
	s.value, s.stamps = value, nil
	return hsaSuccess
}

func (d *hsaDriver) signalLoad(t *thread, h handle) int64 {
	s := d.signals[h]
	if s == nil || s.doorbellOf != nil {
		t.violation("%#x is not a signal of the caller's", h)
		return -1
	}
	return s.value
}

// signalLoadAcquire lets work run for a client that polls, but only after answering.
func (d *hsaDriver) signalLoadAcquire(t *thread, h handle) int64 {
	value := d.signalLoad(t, h)
	if s := d.signals[h]; value > 0 && s.producer != nil && s.producer.isPolled() {
		s.producer.finish(t)
	}
	return value
}

// await runs what it takes to bring signals to zero, and says whether they got there.
func (d *hsaDriver) await(t *thread, signals []uint64) bool {
	for _, h := range signals {
		s := d.signals[handle(h)]
		switch {
		case s == nil:
			t.violation("work depends on %#x, which is not a live signal", h)
			return false
		case s.value != 0 && s.producer == nil:
			t.violation("work depends on %#x, which nothing will complete", h)
		case s.value != 0:
			s.producer.finish(t)
		}
		if s.value != 0 {
			return false
		}
	}
	return true
}

func (d *hsaDriver) signalWait(t *thread, h handle, condition uint32, limit int64, timeout uint64) int64 {
	const lessThan = 2
	s := d.signals[h]
	if s == nil || s.doorbellOf != nil || condition != lessThan {
		t.violation("the stand-in waits only for a live signal to fall below a value")
		return -1
	}
	// Every other wait ends early for no reason, as any may.
	if s.waits++; s.waits%2 == 1 || s.value < limit {
		return s.value
	}
	if s.producer == nil {
		t.violation("nothing will complete the signal")
		return -1
	}
	s.producer.finish(t)
	if s.value >= limit {
		if !s.producer.gpu.failed || timeout > 60*ticksPerSecond {
			t.violation("the wait would never end")
			return -1
		}
		t.unlocked(func() { time.Sleep(time.Millisecond) })
	}
	return s.value
}
