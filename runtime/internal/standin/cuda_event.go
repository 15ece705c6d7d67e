package standin

import "time"

// A cudaEvent is its last record. Waits keep the one that they saw, so recording
// or destroying the event does not change them.
type cudaEvent struct{ *eventRecord }

type eventRecord struct {
	stream *cudaStream
	op     *operation
	stamp  time.Time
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
			r := &eventRecord{stream: s}
			result := s.enqueue(nil, func(*thread) { r.stamp = time.Now() })
			r.op, e.eventRecord = s.last(), r
			return result
		})
	})
}

// withRecord succeeds at once for an event that was never recorded, as the driver does.
func (t *thread) withRecord(event handle, use func(*eventRecord) cuResult) cuResult {
	return t.withEvent(event, func(e *cudaEvent) cuResult {
		if e.eventRecord == nil {
			return cuSuccess
		}
		return use(e.eventRecord)
	})
}

func (d *cudaDriver) eventQuery(t *thread, event handle) cuResult {
	return t.withRecord(event, func(r *eventRecord) cuResult { return r.stream.query(t, r.op) })
}

func (d *cudaDriver) eventSynchronize(t *thread, event handle) cuResult {
	return t.withRecord(event, func(r *eventRecord) cuResult { return r.stream.runThrough(t, r.op) })
}

func (d *cudaDriver) streamWaitEvent(t *thread, stream, event handle, flags uint32) cuResult {
	if flags != 0 {
		return t.reject(cuInvalidValue, "the stand-in lacks the flags %#x", flags)
	}
	return t.withStream(stream, func(s *cudaStream) cuResult {
		return t.withRecord(event, func(r *eventRecord) cuResult {
			return s.enqueue(nil, func(t *thread) { r.stream.runThrough(t, r.op) })
		})
	})
}

func (d *cudaDriver) eventElapsedTime(t *thread, out pointer, start, end handle) cuResult {
	return t.withEvent(start, func(from *cudaEvent) cuResult {
		return t.withEvent(end, func(to *cudaEvent) cuResult {
			switch {
			case from.eventRecord == nil || to.eventRecord == nil:
				return t.reject(cuInvalidHandle, "an event has not been recorded")
			case !from.op.ended || !to.op.ended:
				return cuNotReady
			}
			store(t, out, float32(to.stamp.Sub(from.stamp).Seconds()*1000))
			return cuSuccess
		})
	})
}
