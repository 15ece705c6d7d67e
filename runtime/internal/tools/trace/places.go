package trace

import (
	"sync"

	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/system/procmaps"
	"github.com/offcc/offcc/runtime/internal/hostmem"
)

// Caller gives the address in the program to which this thread's routine will
// return, or zero. The C library sets it before it opens a device.
var Caller = func() hostmem.Addr { return 0 }

// places holds the texts of what programs point to, so that an event allocates nothing.
var places struct {
	sync.RWMutex
	names     map[hostmem.Name]string
	locations map[hostmem.Location]string
	calls     map[hostmem.Addr]string
	// declared has the name of the variable that is declared at a place.
	declared map[string]string
}

// forget must be called when a library is loaded, since it may lie where another did.
func forget() {
	places.Lock()
	defer places.Unlock()
	places.names, places.locations, places.calls, places.declared = nil, nil, nil, nil
}

func remembered[Key comparable](texts *map[Key]string, key Key, find func(Key) string) string {
	places.RLock()
	text, known := (*texts)[key]
	places.RUnlock()
	if known {
		return text
	}
	text = find(key)
	places.Lock()
	defer places.Unlock()
	if *texts == nil {
		*texts = make(map[Key]string)
	}
	(*texts)[key] = text
	return text
}

// nameOf gives a mapped variable's name.
func nameOf(name hostmem.Name) string { return remembered(&places.names, name, findName) }

// findName gives a Fortran array's data the name of its descriptor, which is mapped first.
func findName(text hostmem.Name) string {
	name := offload.ParseMapName(hostmem.Addr(text).CString())
	if name.Declared == "" {
		return name.Expression
	}
	if name.Expression != "" {
		remembered(&places.declared, name.Declared, func(string) string { return name.Expression })
		return name.Expression
	}
	places.RLock()
	defer places.RUnlock()
	return places.declared[name.Declared]
}

// locationOf gives a record's Location. A routine such as omp_target_alloc is told
// no source line, so the tracer looks up the place from which it was called.
func locationOf(location hostmem.Location) string {
	if text := remembered(&places.locations, location, hostmem.Location.String); text != "" {
		return text
	}
	if caller := Caller(); caller != 0 {
		return remembered(&places.calls, caller, describeCall)
	}
	return ""
}

// describeCall does not ask the dynamic loader, whose lock a thread that waits for us may hold.
func describeCall(caller hostmem.Addr) string {
	code, _ := procmaps.Read("self")
	if m := code.Holding(uint64(caller)); m != nil {
		return m.Place(uint64(caller))
	}
	return ""
}
