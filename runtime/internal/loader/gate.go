// Package loader keeps the runtime from deadlocking with the dynamic loader.
//
// The loader holds its lock while it runs a library's constructors or destructors,
// which may call the runtime. So a thread must never wait for good on another
// that may call dlopen or dlsym. Such work goes behind a Gate, not under a mutex.
// All here is safe for concurrent use.
package loader

/*
#cgo CFLAGS: -Wall -Werror
#cgo LDFLAGS: -ldl
#define _GNU_SOURCE
#include <dlfcn.h>

// dladdr takes the loader's lock, and changes nothing.
static void pass_through_loader(void) {
  Dl_info info;
  dladdr((void *)pass_through_loader, &info);
}
*/
import "C"

import (
	"sync"
	"time"
)

// patience is how long the loader may be busy before a Gate takes it to be stuck.
const patience = 50 * time.Millisecond

// A Gate lets one thread through at a time, unless the loader is stuck: the thread
// that waits may then be what it is stuck on. So the work behind a gate must
// be safe to do twice at once, and the gate only saves doing so. The zero Gate is open.
type Gate struct {
	once sync.Once
	turn chan struct{}
}

// Enter waits for the caller's turn.
func (g *Gate) Enter() (leave func()) {
	g.once.Do(func() { g.turn = make(chan struct{}, 1) })
	leave = func() { <-g.turn }
	select {
	case g.turn <- struct{}{}:
		return leave
	default:
	}
	for probe := startProbe(); ; probe = startProbe() {
		select {
		case g.turn <- struct{}{}:
			return leave
		case <-time.After(patience):
		}
		select {
		case <-probe:
		default:
			return func() {}
		}
	}
}

// startProbe gives a channel that is closed once the loader's lock has been free.
func startProbe() <-chan struct{} {
	passed := make(chan struct{})
	go func() {
		C.pass_through_loader()
		close(passed)
	}()
	return passed
}
