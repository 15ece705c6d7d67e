package backend

import "time"

// A HostEvent is the Event of a device that the host itself runs.
type HostEvent struct {
	device Device
	// at and err are set before done is closed.
	done chan struct{}
	at   time.Time
	err  error
}

// NewHostEvent makes an event that is done once Complete is called.
func NewHostEvent(device Device) *HostEvent {
	return &HostEvent{device: device, done: make(chan struct{})}
}

// HostEventOf refuses an event of any other device.
func HostEventOf(device Device, event Event) (*HostEvent, error) {
	if e, ok := event.(*HostEvent); ok && e.device == device {
		return e, nil
	}
	return nil, ErrForeignEvent
}

// Complete takes the failure of the work before the event, if any.
func (e *HostEvent) Complete(err error) {
	e.at, e.err = time.Now(), err
	close(e.done)
}

// Query implements Event.
func (e *HostEvent) Query() (bool, error) {
	select {
	case <-e.done:
		return true, e.err
	default:
		return false, nil
	}
}

// Sync implements Event.
func (e *HostEvent) Sync() error {
	<-e.done
	return e.err
}

// Since implements Event.
func (e *HostEvent) Since(start Event) (time.Duration, error) {
	first, err := HostEventOf(e.device, start)
	if err == nil {
		err = RequireDone(first, e)
	}
	if err != nil {
		return 0, err
	}
	return e.at.Sub(first.at), nil
}

// Release implements Event.
func (*HostEvent) Release() error { return nil }

// RequireDone fails unless all the events are done.
func RequireDone(events ...Event) error {
	for _, event := range events {
		if done, err := event.Query(); err != nil {
			return err
		} else if !done {
			return ErrNotDone
		}
	}
	return nil
}

// FillBytes is memset.
func FillBytes(memory []byte, value byte) {
	for filled := copy(memory, []byte{value}); filled < len(memory); {
		filled += copy(memory[filled:], memory[:min(filled, 32<<10)])
	}
}
