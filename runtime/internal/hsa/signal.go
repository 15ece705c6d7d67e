package hsa

// #include "calls.h"
import "C"

import "unsafe"

// takeSignal gives a signal that no operation uses. Signals last until Close.
func (d *device) takeSignal() (C.hsa_signal_t, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.spareSignals) - 1; last >= 0 {
		signal := d.spareSignals[last]
		d.spareSignals = d.spareSignals[:last]
		return signal, nil
	}
	var signal C.hsa_signal_t
	err := d.check("hsa_signal_create", C.call_hsa_signal_create(d.api, 0, 0, nil, &signal))
	if err == nil {
		d.signals = append(d.signals, signal)
	}
	return signal, err
}

func (d *device) returnSignal(signal C.hsa_signal_t) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spareSignals = append(d.spareSignals, signal)
}

// await returns when an operation has ended or the GPU has failed.
func (d *device) await(signal C.hsa_signal_t) {
	// Any one wait may end early for no reason.
	for waits := 0; !C.offcc_hsa_wait(d.gpu, signal); waits++ {
		if waits > 0 {
			d.findFailedCopy()
		}
	}
}

// hasEnded says whether await would return at once.
func (d *device) hasEnded(signal C.hsa_signal_t) bool {
	if C.offcc_hsa_query(d.gpu, signal) {
		return true
	}
	d.findFailedCopy()
	return d.failure() != nil
}

// findFailedCopy looks at every stream. Only its own signal tells that a copy has
// failed, and all that waits for it, on any stream, would wait for ever.
func (d *device) findFailedCopy() {
	d.mu.Lock()
	defer d.mu.Unlock()
	C.offcc_hsa_find_failed_copy(d.gpu, unsafe.SliceData(d.signals), C.size_t(len(d.signals)))
}
