// Package entrycalls follows an offload runtime that has no probes, such as
// LLVM's libomptarget, from the calls of its exported entry points.
//
// Those show what a construct asks for, and how long it takes. What is allocated
// and copied is inferred, by OpenMP's rules for reference counts (5.2, section
// 5.8.3). A Model is for one goroutine at a time.
package entrycalls

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/offcc/offcc/internal/wire/tracewire"
)

// A Step says what a Call is.
type Step uint32

// The steps, with their Args. A construct's Text is its ident_t's.
const (
	// Register has none.
	Register Step = iota
	// Kernel has the device, the number of items, and the region's address.
	Kernel
	// EnterData, ExitData and UpdateData have the first two of those.
	EnterData
	ExitData
	UpdateData
	// Alloc, Free and Memcpy have the routine's own arguments.
	Alloc
	Free
	Memcpy
	// Item follows a construct, with a base, begin, size, type, name and mapper. Its Text is the name's.
	Item
	// Return has the result.
	Return
	steps
)

// EntryPoints are the functions whose calls are the steps up to Item.
func EntryPoints() []string {
	return []string{"__tgt_register_lib", "__tgt_target_kernel",
		"__tgt_target_data_begin_mapper", "__tgt_target_data_end_mapper", "__tgt_target_data_update_mapper",
		"omp_target_alloc", "omp_target_free", "omp_target_memcpy"}
}

// NowaitForms are further functions for some steps.
func NowaitForms() map[string]Step {
	return map[string]Step{"__tgt_target_data_begin_nowait_mapper": EnterData,
		"__tgt_target_data_end_nowait_mapper": ExitData, "__tgt_target_data_update_nowait_mapper": UpdateData}
}

// A Header is the fixed part of what the eBPF programs write.
type Header struct {
	// Zero lies where a tracewire.Record has its size and version.
	Zero            uint32
	Process, Thread uint32
	Step            Step
	Time            tracewire.Time
	// Frame is the stack pointer, and Caller the return address there.
	Frame, Caller uint64
	Args          [7]uint64
}

// Limits of a Call.
const (
	HeaderBytes = int(unsafe.Sizeof(Header{}))
	// MaxText counts the NUL. It is what is left of an eBPF program's stack.
	MaxText = 344
	// MaxItems bounds the items that are read from one construct.
	MaxItems = 64
)

// A Call is one step of a thread.
type Call struct {
	Header
	Text string
}

// Decode reads a call. Its text is a view of data.
func (c *Call) Decode(data []byte) error {
	if len(data) < HeaderBytes || len(data) > HeaderBytes+MaxText {
		return fmt.Errorf("%w: a call has %d bytes", tracewire.ErrDamaged, len(data))
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&c.Header)), HeaderBytes), data)
	if c.Step >= steps {
		return fmt.Errorf("%w: a call's step is %d", tracewire.ErrDamaged, c.Step)
	}
	text, _, _ := bytes.Cut(data[HeaderBytes:], []byte{0})
	c.Text = unsafe.String(unsafe.SliceData(text), len(text))
	return nil
}
