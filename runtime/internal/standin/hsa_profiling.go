package standin

import "time"

type dispatchStamps struct {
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
	if s == nil || s.stamps == nil || s.value != 0 {
		return t.deny(hsaInvalidSignal, "%#x is not the signal of a finished dispatch on a profiled queue", h)
	}
	if s.stamps.agent.handle != gpu {
		return t.deny(hsaInvalidAgent, "the dispatch did not run on agent %#x", gpu)
	}
	store(t, out, s.stamps.start)
	store(t, out+8, s.stamps.end)
	return hsaSuccess
}
