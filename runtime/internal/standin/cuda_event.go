package standin

import "time"

type cudaEvent struct {
	// stamp is zero until the stream has reached the event's last record.
	stamp time.Time
}

func (t *thread) withEvent(event handle, use func(*cudaEvent) cuResult) cuResult {
	if e := t.context().events[event]; e != nil {
		return use(e)
	}
	return t.reject(cuInvalidHandle, "%#x is not a live event of the current context", event)
}

func (d *cudaDriver) eventCreate(t *thread, out pointer, flags uint32) cuResult {
	if flags != 0 {
		return t.reject(cuInvalidValue, "the stand-in lacks the flags %#x", flags)
	}
	event := d.newHandle()
	t.context().events[event] = &cudaEvent{}
	d.count("event", 1)
	store(t, out, event)
	return cuSuccess
}

func (d *cudaDriver) eventDestroy(t *thread, event handle) cuResult {
	return t.withEvent(event, func(*cudaEvent) cuResult {
		delete(t.context().events, event)
		d.count("event", -1)
		return cuSuccess
	})
}

func (d *cudaDriver) eventRecord(t *thread, event, stream handle) cuResult {
	return t.withEvent(event, func(e *cudaEvent) cuResult {
		return t.withStream(stream, func(s *cudaStream) cuResult {
			e.stamp = time.Time{}
			return s.enqueue(nil, func(*thread) { e.stamp = time.Now() })
		})
	})
}

func (d *cudaDriver) eventElapsedTime(t *thread, out pointer, start, end handle) cuResult {
	return t.withEvent(start, func(from *cudaEvent) cuResult {
		return t.withEvent(end, func(to *cudaEvent) cuResult {
			if from.stamp.IsZero() || to.stamp.IsZero() {
				return cuNotReady
			}
			store(t, out, float32(to.stamp.Sub(from.stamp).Seconds()*1000))
			return cuSuccess
		})
	})
}
