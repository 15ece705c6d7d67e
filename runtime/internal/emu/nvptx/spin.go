package nvptx

import (
	"slices"

	"github.com/offcc/offcc/runtime/internal/emu"
)

var _ emu.Spinner = (*warp)(nil)

// A snapshot is all that decides what a strand does next, but for memory that others see.
type snapshot struct {
	lanes laneMask
	depth int
	// calls has the place in each frame, and state their registers and then the stack.
	calls []site
	state []vector
}

// describeStrand gives the current strand's state, as views that hold until it runs.
func (w *warp) describeStrand() (calls []site, state [][]vector) {
	for fr, pc := w.frame, w.pc; fr != nil; fr, pc = fr.caller, fr.callPC {
		calls, state = append(calls, site{fr.function, pc}), append(state, fr.registers[:fr.function.slots])
	}
	return calls, append(state, w.local[:w.frame.top/wordBytes])
}

func (w *warp) takeSnapshot() snapshot {
	calls, state := w.describeStrand()
	return snapshot{w.lanes, w.frame.depth, calls, slices.Concat(state...)}
}

func (w *warp) isBackAt(s snapshot) bool {
	// Comparing depths first keeps a deep recursion from being walked at every call.
	if w.lanes != s.lanes || w.frame.depth != s.depth || (site{w.frame.function, w.pc}) != s.calls[0] {
		return false
	}
	calls, state := w.describeStrand()
	old := s.state
	for _, part := range state {
		if len(part) > len(old) || !slices.Equal(part, old[:len(part)]) {
			return false
		}
		old = old[len(part):]
	}
	return len(old) == 0 && slices.Equal(calls, s.calls)
}

// Spin implements emu.Spinner. It runs each ready strand in turn until that
// repeats a state. A loop that meets other threads is never taken for a spin.
func (w *warp) Spin(budget int) (steps int, status emu.Status, spins bool, err error) {
	b := w.block
	b.watched, b.progressed = true, false
	defer func() { b.watched, w.favour = b.sanitizer != nil, 0 }()
	pending := w.lanes
	for _, s := range w.ready {
		pending |= s.lanes
	}
	if pending == 0 {
		return 0, emu.Blocked, false, nil
	}
	// As in Brent's search for a cycle, snapshots come ever further apart.
	var last snapshot
	var due, since int
	for w.favour = 0; pending != 0 && steps < budget && !b.progressed; {
		if w.favour <= 0 {
			w.favoured, w.favour = pending, 1
			w.choose()
			w.favoured, due, since = w.lanes, 0, 0
		}
		if since >= due {
			last, due = w.takeSnapshot(), max(2*due, 16)
		}
		favoured := w.favoured
		n, err := w.runBasicBlock()
		if steps, since = steps+n, since+n; err != nil {
			return steps, emu.Running, false, err
		}
		if b.progressed {
			break
		}
		w.favoured, w.favour = favoured, 1
		if w.choose(); w.isBackAt(last) {
			pending, w.favour = pending&^w.lanes, 0
		}
	}
	if w.live == 0 {
		return steps, emu.Done, false, nil
	}
	return steps, emu.Running, pending == 0 && !b.progressed, nil
}
