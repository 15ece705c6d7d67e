package hsaco

import (
	"fmt"
	"math"
	"strings"
)

// A Dispatch is one launch of a kernel.
type Dispatch struct {
	// Grid counts workgroups, and Block the threads of each.
	Grid, Block [3]uint32
	// SharedBytes is dynamic LDS.
	SharedBytes uint32
	// StackBytes is each thread's extra scratch, if the kernel's stack is dynamic.
	StackBytes uint32
	// Args holds the explicit arguments, as they lie in the kernarg segment.
	Args []byte
	// Queue is the address of the HSA queue.
	Queue uint64
}

func (d *Dispatch) dimensions() uint16 {
	for axis := 2; axis > 0; axis-- {
		if d.Grid[axis] > 1 || d.Block[axis] > 1 {
			return uint16(axis) + 1
		}
	}
	return 1
}

// Hidden says whether the runtime, not the caller, gives the argument.
func (a *Arg) Hidden() bool { return strings.HasPrefix(a.Kind, "hidden_") }

// FillKernarg writes the explicit and the hidden arguments into a segment of
// at least KernargBytes. It does not allocate.
//
// The hidden arguments of services that offcc's device code does not use
// (hostcall, OpenCL's printf buffer, device enqueue) are null.
func (k *Kernel) FillKernarg(segment []byte, d *Dispatch) error {
	segment = segment[:k.KernargBytes]
	clear(segment)
	explicit := uint32(0)
	for i := range k.Args {
		arg := &k.Args[i]
		if !arg.Hidden() {
			explicit = max(explicit, arg.Offset+arg.Size)
			continue
		}
		var value [8]byte
		le.PutUint64(value[:], d.hiddenValue(arg.Kind))
		copy(segment[arg.Offset:][:arg.Size], value[:])
	}
	// Callers may pad the arguments as C pads a struct.
	if size, align := uint64(len(d.Args)), uint64(max(k.KernargAlign, 8)); size < uint64(explicit) || size >= uint64(explicit)+align {
		return fmt.Errorf("it takes %d bytes of arguments, and was given %d", explicit, len(d.Args))
	}
	copy(segment, d.Args[:explicit])
	return nil
}

func (d *Dispatch) hiddenValue(kind string) uint64 {
	switch kind {
	case "hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z":
		return uint64(d.Grid[kind[len(kind)-1]-'x'])
	case "hidden_group_size_x", "hidden_group_size_y", "hidden_group_size_z":
		return uint64(d.Block[kind[len(kind)-1]-'x'])
	case "hidden_grid_dims":
		return uint64(d.dimensions())
	case "hidden_dynamic_lds_size":
		return uint64(d.SharedBytes)
	case "hidden_queue_ptr":
		return d.Queue
	}
	// Grids are whole workgroups and start at zero, so remainders and global
	// offsets are zero too.
	return 0
}

// A Packet is an AQL kernel dispatch packet, laid out as
// hsa_kernel_dispatch_packet_t. A queue's producer stores Header and Setup
// last, as one atomic word.
type Packet struct {
	Header, Setup uint16
	WorkgroupSize [3]uint16
	_             uint16
	// GridSize counts threads.
	GridSize           [3]uint32
	PrivateSegmentSize uint32
	GroupSegmentSize   uint32
	KernelObject       uint64
	KernargAddress     uint64
	_                  uint64
	CompletionSignal   uint64
}

// PacketBytes is the size of a Packet.
const PacketBytes = 64

// DispatchHeader marks a kernel dispatch that waits for the packets before it,
// with acquire and release fences of system scope.
const DispatchHeader uint16 = 2 | 1<<8 | 2<<9 | 2<<11

// Packet builds the packet of a launch, with no completion signal.
// kernelObject is the address of the loaded descriptor.
func (k *Kernel) Packet(d *Dispatch, kernelObject, kernarg uint64) (Packet, error) {
	p := Packet{Header: DispatchHeader, Setup: d.dimensions(), KernelObject: kernelObject, KernargAddress: kernarg}
	for axis := range d.Grid {
		threads := uint64(d.Grid[axis]) * uint64(d.Block[axis])
		if threads == 0 || threads > math.MaxUint32 || d.Block[axis] > math.MaxUint16 {
			return Packet{}, fmt.Errorf("%d workgroups of %d threads on axis %c: a grid has 1 to %d threads an axis",
				d.Grid[axis], d.Block[axis], 'x'+axis, uint32(math.MaxUint32))
		}
		p.WorkgroupSize[axis], p.GridSize[axis] = uint16(d.Block[axis]), uint32(threads)
	}
	if d.SharedBytes > MaxGroupBytes || d.StackBytes > MaxPrivateBytes {
		return Packet{}, fmt.Errorf("%d bytes of dynamic shared memory or %d of stack is more than any GPU has", d.SharedBytes, d.StackBytes)
	}
	p.GroupSegmentSize, p.PrivateSegmentSize = k.GroupBytes+d.SharedBytes, k.PrivateBytes
	if k.DynamicStack {
		p.PrivateSegmentSize += d.StackBytes
	}
	return p, nil
}
