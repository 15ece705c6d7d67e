package hsaco

import "fmt"

// Limits on a kernel, above what any processor allows.
const (
	MaxKernargBytes = 1 << 20
	MaxGroupBytes   = 1 << 20
	MaxPrivateBytes = 1 << 24
)

// A Kernel is what the metadata and the descriptor say of one kernel.
type Kernel struct {
	Name string
	// Symbol names the descriptor: Name and ".kd".
	Symbol string
	// Args lists the explicit arguments, then the hidden ones.
	Args                       []Arg
	KernargBytes, KernargAlign uint32
	// GroupBytes is static LDS, and PrivateBytes each thread's static scratch.
	GroupBytes, PrivateBytes uint32
	// DynamicStack says that calls or allocas may need more than PrivateBytes.
	DynamicStack bool
	// VGPRs includes the AGPRs, where the two share a register file.
	SGPRs, VGPRs, AGPRs    uint32
	SGPRSpills, VGPRSpills uint32
	WavefrontSize          uint32
	MaxWorkgroupSize       uint32

	// DescriptorAddr and Entry are addresses within the image.
	DescriptorAddr, Entry uint64
	Descriptor            Descriptor
}

// An Arg is a place in the kernarg segment.
type Arg struct {
	Name string
	// Kind is the metadata's value kind, such as by_value or hidden_grid_dims.
	Kind         string
	Offset, Size uint32
}

// DescriptorBytes is the size of a stored Descriptor.
const DescriptorBytes = 64

// A Descriptor tells the hardware how to start a kernel's wavefronts.
type Descriptor struct {
	GroupBytes, PrivateBytes, KernargBytes uint32
	// EntryOffset is the distance from the descriptor to the code.
	EntryOffset int64
	// Rsrc1 to Rsrc3 are the COMPUTE_PGM_RSRC registers.
	Rsrc1, Rsrc2, Rsrc3 uint32
	Properties          Properties
}

// Properties are a descriptor's kernel_code_properties.
type Properties uint16

// The first seven ask for user SGPRs, which are filled in this order.
const (
	PrivateSegmentBuffer Properties = 1 << iota
	DispatchPtr
	QueuePtr
	KernargSegmentPtr
	DispatchID
	FlatScratchInit
	PrivateSegmentSize
	Wavefront32      Properties = 1 << 10
	UsesDynamicStack Properties = 1 << 11
)

// UserSGPRs is the number of SGPRs before those that the hardware fills in.
func (d *Descriptor) UserSGPRs() int { return int(d.Rsrc2 >> 1 & 31) }

// WantsWorkgroupID says whether an SGPR gets the workgroup's index on an axis.
func (d *Descriptor) WantsWorkgroupID(axis int) bool { return d.Rsrc2>>(7+axis)&1 != 0 }

// WantsWorkgroupInfo says whether an SGPR describes the wave's place in its workgroup.
func (d *Descriptor) WantsWorkgroupInfo() bool { return d.Rsrc2>>10&1 != 0 }

// WantsPrivateSegment says whether the kernel has scratch memory.
func (d *Descriptor) WantsPrivateSegment() bool { return d.Rsrc2&1 != 0 }

// WorkitemAxes is the number of axes for which VGPRs get the thread's index.
func (d *Descriptor) WorkitemAxes() int { return int(d.Rsrc2>>11&3) + 1 }

// VGPRGranules counts the allocation units of VGPRs, whose size depends on the processor.
func (d *Descriptor) VGPRGranules() int { return int(d.Rsrc1&63) + 1 }

// AccumOffset is where AGPRs start in a unified register file.
func (d *Descriptor) AccumOffset() int { return (int(d.Rsrc3&63) + 1) * 4 }

// Mode is the initial value of the MODE register: the rounding and denormal
// fields, then DX10_CLAMP and IEEE.
func (d *Descriptor) Mode() uint32 {
	return d.Rsrc1>>12&0xff | d.Rsrc1>>21&1<<8 | d.Rsrc1>>23&1<<9
}

func (o *Object) readDescriptors() error {
	o.kernels = make(map[string]int, len(o.Kernels))
	for i := range o.Kernels {
		k := &o.Kernels[i]
		if err := o.readDescriptor(k); err != nil {
			return fmt.Errorf("kernel %q: %w", k.Name, err)
		}
		o.kernels[k.Name] = i
	}
	return nil
}

func (o *Object) readDescriptor(k *Kernel) error {
	symbol, ok := o.Symbol(k.Symbol)
	if !ok {
		return fmt.Errorf("its descriptor %q is missing", k.Symbol)
	}
	b, ok := o.bytesAt(symbol.Addr, DescriptorBytes)
	if !ok {
		return fmt.Errorf("its descriptor %q is truncated", k.Symbol)
	}
	d := Descriptor{
		GroupBytes: le.Uint32(b), PrivateBytes: le.Uint32(b[4:]), KernargBytes: le.Uint32(b[8:]),
		EntryOffset: int64(le.Uint64(b[16:])),
		Rsrc3:       le.Uint32(b[44:]), Rsrc1: le.Uint32(b[48:]), Rsrc2: le.Uint32(b[52:]),
		Properties: Properties(le.Uint16(b[56:])),
	}
	k.Descriptor, k.DescriptorAddr, k.Entry = d, symbol.Addr, symbol.Addr+uint64(d.EntryOffset)
	// The driver sizes a launch from the descriptor.
	k.GroupBytes, k.PrivateBytes = d.GroupBytes, d.PrivateBytes
	k.DynamicStack = k.DynamicStack || d.Properties&UsesDynamicStack != 0
	if _, ok := o.bytesAt(k.Entry, 4); !ok {
		return fmt.Errorf("its entry point %#x lies outside the image", k.Entry)
	}
	if k.KernargBytes > MaxKernargBytes || k.GroupBytes > MaxGroupBytes || k.PrivateBytes > MaxPrivateBytes {
		return fmt.Errorf("its arguments (%d bytes), LDS (%d) or scratch (%d) pass the limits of %d, %d and %d",
			k.KernargBytes, k.GroupBytes, k.PrivateBytes, MaxKernargBytes, MaxGroupBytes, MaxPrivateBytes)
	}
	for _, arg := range k.Args {
		if uint64(arg.Offset)+uint64(arg.Size) > uint64(k.KernargBytes) {
			return fmt.Errorf("an argument at offset %d lies outside its %d bytes of arguments", arg.Offset, k.KernargBytes)
		}
	}
	return nil
}
