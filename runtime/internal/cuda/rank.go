package cuda

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/offload"
)

func (d *device) Rank(image *offload.Image) (int, error) {
	if image.Kind != offload.PTX && image.Kind != offload.Cubin {
		return 0, errors.New("it is not code for an NVIDIA GPU")
	}
	processor, ok := nvptx.Lookup(image.Arch)
	if !ok {
		return 0, fmt.Errorf("%q is not an NVIDIA GPU that this offcc knows", image.Arch)
	}
	if d.options.UnifiedMemory && !d.info.UnifiedMemory {
		return 0, errors.New("the program requires unified shared memory, and the GPU can't reach pageable host memory (that takes HMM or ATS)")
	}
	if image.Kind == offload.PTX {
		rank, err := nvptx.RankPTX(processor, d.capability)
		if needed := firstDriverFor(processor.PTX); err == nil && d.version < needed {
			return 0, fmt.Errorf("PTX %s needs a driver for CUDA %s, and this one is for %s", processor.PTX, needed, d.version)
		}
		return rank, err
	}
	rank, err := nvptx.RankCubin(processor, d.capability)
	if err != nil {
		return 0, err
	}
	// A driver runs the cubins of every toolkit up to its own major version.
	if toolkit := toolkitOf(image.Data); toolkit.major() > d.version.major() {
		return 0, fmt.Errorf("the cubin is from CUDA %s, and the driver is for %s", toolkit, d.version)
	}
	return rank, nil
}

// firstDriverFor follows the release history in the PTX ISA. PTX 7.0 came with
// CUDA 11.0, and the two have moved in step but for CUDA 12.6, which kept PTX 8.5.
func firstDriverFor(ptx nvptx.PTXVersion) cudaVersion {
	major, minor := int(ptx)/10+4, int(ptx)%10
	if major == 12 && minor >= 6 {
		minor++
	}
	return cudaVersion(1000*major + 10*minor)
}

// toolkitOf reads the version of the toolkit that made a cubin, which recent
// ones put in a note. It gives zero without one, and leaves damaged cubins
// for the driver to refuse.
func toolkitOf(cubin []byte) cudaVersion {
	file, err := elf.NewFile(bytes.NewReader(cubin))
	if err != nil {
		return 0
	}
	section := file.Section(".note.nv.cuinfo")
	if section == nil {
		return 0
	}
	var note struct {
		NameSize, DescriptionSize, Type uint32
		Name                            [12]byte
		Version, VirtualArch, Toolkit   uint16
	}
	if binary.Read(section.Open(), binary.LittleEndian, &note) != nil || note.NameSize != uint32(len(note.Name)) || note.Version != 2 {
		return 0
	}
	return cudaVersion(1000*int(note.Toolkit/10) + 10*int(note.Toolkit%10))
}
