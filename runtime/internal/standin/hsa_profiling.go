package standin

import "time"

type stamps struct {
	// agent is nil for a copy.
	agent      *agent
	start, end uint64
}

var systemStart = time.Now()

func systemTicks() uint64 {
	return uint64(time.Since(systemStart)) * (ticksPerSecond / uint64(time.Second))
}

func (d *hsaDriver) setProfilerEnabled(t *thread, address pointer, enable uint32) hsaStatus {
	q := d.queues[address]
	switch {
	case q == nil:
		return t.deny(hsaInvalidQueue, "%#x is not a live queue", address)
	case q.writeIndex > 0:
		t.violation("a GPU may not notice profiling that is turned on after a queue's first packet")
	}
	q.profiled = enable != 0
	return hsaSuccess
}

func (d *hsaDriver) getDispatchTime(t *thread, gpu, h handle, out pointer) hsaStatus {
	s := d.signals[h]
	if s == nil || s.stamps == nil || s.stamps.agent == nil || s.value != 0 {
		return t.deny(hsaInvalidSignal, "%#x is not the signal of a finished dispatch on a profiled queue", h)
	}
	if s.stamps.agent.handle != gpu {
		return t.deny(hsaInvalidAgent, "the dispatch did not run on agent %#x", gpu)
	}
	return s.stamps.store(t, out)
}

func (d *hsaDriver) asyncCopyEnable(_ *thread, enable uint8) hsaStatus {
	d.profilesCopies = enable != 0
	return hsaSuccess
}

func (d *hsaDriver) getAsyncCopyTime(t *thread, h handle, out pointer) hsaStatus {
	s := d.signals[h]
	if s == nil || s.stamps == nil || s.stamps.agent != nil || s.value != 0 {
		return t.deny(hsaInvalidSignal, "%#x is not the signal of a finished copy that was profiled", h)
	}
	return s.stamps.store(t, out)
}

func (s *stamps) store(t *thread, out pointer) hsaStatus {
	store(t, out, s.start)
	store(t, out+8, s.end)
	return hsaSuccess
}
