// Package tracewire is what a traced program and offcc trace say to each other.
//
// The runtime makes one record for each event, and sends a construct's records
// together, in a batch. That reaches the tracer either through a USDT probe or
// through a Ring in shared memory. Both ends are on one machine, so numbers are
// in its byte order.
//
// A program carries the runtime that it was linked with, so whatever changes a
// record, the ring's layout or toolwire's Greeting must change Version.
package tracewire

import (
	"bytes"
	"errors"
	"fmt"
	"time"
	"unsafe"
)

// Version is that of the records, the greeting and the ring.
const Version = 1

// The probe that carries batches. Its arguments are a batch's address, its bytes and its number of records.
const (
	Provider       = "offcc"
	BatchProbe     = "records"
	BatchArguments = "8@%rdi 8@%rsi 8@%rdx"
)

// A Kind says what happened. Each has a probe of its own too, for other tracers.
type Kind uint8

// The kinds.
const (
	ImageLoad Kind = iota
	Alloc
	Free
	CopyToDevice
	CopyFromDevice
	CopyOnDevice
	KernelLaunch
	KernelDone
	// Kinds counts them.
	Kinds
)

func (k Kind) String() string {
	return [Kinds]string{"load", "alloc", "free", "to-device", "from-device", "on-device", "launch", "done"}[k]
}

// A Time counts nanoseconds of CLOCK_MONOTONIC.
type Time int64

// A Digest stands for the content of a copy. It is zero if none was taken.
type Digest uint64

// MinDigestBytes is the size below which a copy is a scalar or a descriptor, and gets no digest.
const MinDigestBytes = 128

// A Header is the fixed part of a record.
type Header struct {
	// Size is the whole record's, a multiple of 8.
	Size    uint16
	Version uint8
	Kind    Kind
	// Process is filled in by the tracer, whose numbering may differ from the program's.
	Process, Thread uint32
	Device          int32
	// A KernelDone has the Start of its KernelLaunch.
	Start    Time
	Duration time.Duration
	// DeviceTime is how long a kernel ran by the device's own clock, or zero.
	DeviceTime time.Duration
	Bytes      uint64
	// Host and Addr are the data's addresses on the host and on the device, or zero.
	Host, Addr  uint64
	Digest      Digest
	Grid, Block [3]uint32
}

// A Record is an event. Each text follows the header, and ends with a NUL.
type Record struct {
	Header
	// Name is a variable's, a kernel's, or an image's architecture.
	Name string
	// Location is "FILE:LINE", or "OBJECT+0xOFFSET" for the end of a call
	// instruction in a program or library, or empty.
	Location string
	// Region is the kernel of the target construct that moves this data, if one does.
	Region string
}

// Limits of a record.
const (
	HeaderBytes = int(unsafe.Sizeof(Header{}))
	// MaxText bounds each text. A longer one loses its middle.
	MaxText  = 1023
	MaxBytes = HeaderBytes + 3*(MaxText+1)
	// MaxBatchBytes bounds the records that are sent together.
	MaxBatchBytes = 8 << 10
	// maxDuration keeps sums of times from overflowing. It is over two years.
	maxDuration = 1 << 56
)

func (h *Header) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(h)), HeaderBytes) }

// Append adds the record to a batch. It sets Size and Version.
func (r *Record) Append(batch []byte) []byte {
	b := append(batch, make([]byte, HeaderBytes)...)
	for _, text := range [...]string{r.Name, r.Location, r.Region} {
		if len(text) > MaxText {
			const half = (MaxText - len("...")) / 2
			b, text = append(append(b, text[:half]...), "..."...), text[len(text)-half:]
		}
		b = append(append(b, text...), 0)
	}
	b = append(b, make([]byte, (len(batch)-len(b))&7)...)
	r.Size, r.Version = uint16(len(b)-len(batch)), Version
	copy(b[len(batch):], r.bytes())
	return b
}

// ErrDamaged is wrapped by the refusals of records and rings.
var ErrDamaged = errors.New("damaged trace record")

// Decode reads the record at the start of data. Its texts are views of data.
func (r *Record) Decode(data []byte) error {
	if len(data) < HeaderBytes {
		return fmt.Errorf("%w: it has %d bytes, and its header needs %d", ErrDamaged, len(data), HeaderBytes)
	}
	copy(r.bytes(), data)
	switch size := int(r.Size); {
	case r.Version != Version:
		return VersionError(r.Version)
	case size < HeaderBytes || size > min(len(data), MaxBytes) || size%8 != 0:
		return fmt.Errorf("%w: its size is %d, with %d bytes left", ErrDamaged, size, len(data))
	case r.Kind >= Kinds:
		return fmt.Errorf("%w: its kind is %d", ErrDamaged, uint8(r.Kind))
	case r.Start < 0 || uint64(r.Duration|r.DeviceTime) >= maxDuration:
		return fmt.Errorf("%w: it starts at %d and takes %d ns, or %d on the device", ErrDamaged, r.Start, r.Duration, r.DeviceTime)
	}
	rest := data[HeaderBytes:r.Size]
	for _, text := range [...]*string{&r.Name, &r.Location, &r.Region} {
		end := bytes.IndexByte(rest, 0)
		if end < 0 || end > MaxText {
			return fmt.Errorf("%w: a text has no end within %d bytes", ErrDamaged, MaxText)
		}
		*text, rest = unsafe.String(&rest[0], end), rest[end+1:]
	}
	return nil
}

// A VersionError is the version of a runtime that this tracer can't follow.
type VersionError uint64

func (v VersionError) Error() string {
	return fmt.Sprintf("its runtime writes traces of version %d, and this offcc reads version %d: trace it with the offcc that linked it", uint64(v), Version)
}
