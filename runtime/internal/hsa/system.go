// Package hsa runs images on AMD GPUs, through ROCm's HSA runtime, which it
// loads at run time and never shuts down.
//
// HSA has no streams. Each operation of one here completes a signal, for which
// the next waits on the device. A fault leaves its GPU failed for the rest of
// the process. Concurrency is as package backend says.
package hsa

// #cgo CFLAGS: -Wall -Werror
// #cgo LDFLAGS: -ldl
// #include <stdlib.h>
// #include "calls.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/offcc/offcc/runtime/internal/backend"
	"github.com/offcc/offcc/runtime/internal/driverlib"
	"github.com/offcc/offcc/runtime/internal/loader"
	"github.com/offcc/offcc/runtime/internal/privilege"
)

// A system is a loaded and initialised HSA runtime.
type system struct {
	state *C.system_state
	api   *C.hsa_api
	// host is the CPU agent that owns hostPool and kernargPool.
	host                  C.hsa_agent_t
	hostPool, kernargPool C.hsa_amd_memory_pool_t
	// sharesMemory says that GPUs can follow any host pointer.
	sharesMemory bool
	pinned       rangeSet
	// ticksPerSecond is the rate of the system clock, in which the runtime gives times.
	ticksPerSecond C.uint64_t
}

// installed is loaded once, since its fault handler can't be unregistered.
var installed struct {
	gate    loader.Gate
	outcome atomic.Pointer[loadOutcome]
}

type loadOutcome struct {
	system *system
	err    error
}

// Open lists the AMD GPUs. The error is the reason why there is none.
func Open(options backend.Options) ([]backend.Device, error) {
	defer installed.gate.Enter()()
	if installed.outcome.Load() == nil {
		sys, err := loadSystem([]string{"libhsa-runtime64.so.1", "libhsa-runtime64.so"})
		installed.outcome.CompareAndSwap(nil, &loadOutcome{sys, err})
	}
	first := installed.outcome.Load()
	if first.err != nil {
		return nil, first.err
	}
	return first.system.devices(options)
}

func (sys *system) devices(options backend.Options) ([]backend.Device, error) {
	// A GPU that offcc can't use must not hide the others.
	var devices []backend.Device
	reason := errNoDevice
	for i := range sys.state.gpu_count {
		if d, err := newDevice(sys, &sys.state.gpus[i], options); err != nil {
			reason = fmt.Errorf("AMD GPU %d: %w", i, err)
		} else {
			devices = append(devices, d)
		}
	}
	if len(devices) == 0 {
		return nil, reason
	}
	return devices, nil
}

var errNoDevice = errors.New("the HSA runtime sees no GPU (check rocminfo and ROCR_VISIBLE_DEVICES)")

func loadSystem(libraryNames []string) (*system, error) {
	folders := []string{"/opt/rocm/lib"}
	if prefix := privilege.Getenv("ROCM_PATH"); prefix != "" {
		folders = append([]string{filepath.Join(prefix, "lib")}, folders...)
	}
	library, err := driverlib.Open(libraryNames, folders...)
	if errors.Is(err, driverlib.ErrNotFound) {
		return nil, fmt.Errorf("%w: ROCm's HSA runtime is not installed", err)
	} else if err != nil {
		return nil, err
	}
	state := (*C.system_state)(C.calloc(1, C.sizeof_system_state))
	if state == nil {
		return nil, errors.New("out of host memory")
	}
	sys := &system{state: state, api: &state.api}
	if err := sys.start(library); err != nil {
		C.free(unsafe.Pointer(state))
		return nil, err
	}
	// Some runtimes take only one handler. Without ours, a memory fault still
	// ends the program, with the runtime's own message.
	C.offcc_hsa_watch_faults(state)
	return sys, nil
}

func (sys *system) start(library driverlib.Handle) error {
	if missing := C.offcc_hsa_bind(sys.api, unsafe.Pointer(library)); missing != nil {
		return fmt.Errorf("libhsa-runtime64 lacks %s: update ROCm", C.GoString(missing))
	}
	if status := C.offcc_hsa_init(sys.api); status != C.HSA_STATUS_SUCCESS {
		return sys.initFailure(status)
	}
	var ticksPerSecond C.uint64_t
	status := C.call_hsa_system_get_info(sys.api, C.HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, unsafe.Pointer(&ticksPerSecond))
	if err := sys.check("hsa_system_get_info", status); err != nil {
		return err
	}
	sys.ticksPerSecond = ticksPerSecond
	var shares C.bool
	status = C.call_hsa_system_get_info(sys.api, C.HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, unsafe.Pointer(&shares))
	sys.sharesMemory = status == C.HSA_STATUS_SUCCESS && bool(shares)

	var agents C.handle_list
	if err := sys.check("hsa_iterate_agents", C.offcc_hsa_list_agents(sys.api, &agents)); err != nil {
		return err
	}
	const pollsPerSecond = 20
	for _, handle := range agents.handles[:agents.count] {
		if err := sys.addAgent(C.hsa_agent_t{handle: handle}, ticksPerSecond/pollsPerSecond); err != nil {
			return err
		}
	}
	switch {
	case sys.state.gpu_count == 0:
		return errNoDevice
	case sys.host.handle == 0:
		return errors.New("the HSA runtime offers no host memory for kernel arguments")
	}
	return nil
}

// initFailure looks for the cause itself, since the runtime reports each of the
// usual ones as "out of resources".
func (sys *system) initFailure(status C.hsa_status_t) error {
	const driverNode = "/dev/kfd"
	const readAndWrite = 6
	err := syscall.Access(driverNode, readAndWrite)
	switch {
	case status != C.HSA_STATUS_ERROR_OUT_OF_RESOURCES || err == nil:
		return sys.check("hsa_init", status)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("hsa_init failed: no permission to use %s (join the group that owns it, usually render)", driverNode)
	}
	return fmt.Errorf("hsa_init failed: there is no %s, so no AMD GPU or no amdgpu driver", driverNode)
}

func (sys *system) addAgent(agent C.hsa_agent_t, pollTicks C.uint64_t) error {
	var kind C.hsa_device_type_t
	if err := sys.agentInfo(agent, C.HSA_AGENT_INFO_DEVICE, unsafe.Pointer(&kind)); err != nil {
		return err
	}
	switch {
	case kind == C.HSA_DEVICE_TYPE_GPU:
		sys.state.gpus[sys.state.gpu_count] = C.gpu_state{api: sys.api, agent: agent, poll_ticks: pollTicks}
		sys.state.gpu_count++
	case kind == C.HSA_DEVICE_TYPE_CPU && sys.host.handle == 0:
		pools, err := sys.listPools(agent)
		if err != nil {
			return err
		}
		// A NUMA node may have no memory. Kernarg memory is uncached, so it
		// serves for other uses only where there is no other.
		const fine, kernarg = C.HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, C.HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
		if p, ok := findPool(pools, kernarg, 0); ok {
			sys.host, sys.hostPool, sys.kernargPool = agent, p.handle, p.handle
			if p, ok := findPool(pools, fine, kernarg); ok {
				sys.hostPool = p.handle
			}
		}
	}
	return nil
}

func (sys *system) agentInfo(agent C.hsa_agent_t, which C.hsa_agent_info_t, value unsafe.Pointer) error {
	return sys.check("hsa_agent_get_info", C.call_hsa_agent_get_info(sys.api, agent, which, value))
}

// check turns the status of the named call into an error.
func (sys *system) check(call string, status C.hsa_status_t) error {
	if status == C.HSA_STATUS_SUCCESS {
		return nil
	}
	return fmt.Errorf("%s: %s", call, sys.describe(status))
}

func (sys *system) describe(status C.hsa_status_t) string {
	var text *C.char
	if C.call_hsa_status_string(sys.api, status, &text) != C.HSA_STATUS_SUCCESS {
		return fmt.Sprintf("HSA status %#x", status)
	}
	return C.GoString(text)
}
