package hsaco

import (
	"errors"
	"fmt"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/tinylib/msgp/msgp"
)

// maxNesting bounds the depth of metadata that is skipped.
const maxNesting = 32

// A reader walks MessagePack. After an error it reads zeros.
type reader struct {
	rest []byte
	err  error
}

func read[T any](r *reader, decode func([]byte) (T, []byte, error)) (value T) {
	if r.err == nil {
		value, r.rest, r.err = decode(r.rest)
	}
	return value
}

func (r *reader) text() string   { return read(r, msgp.ReadStringBytes) }
func (r *reader) number() uint32 { return read(r, msgp.ReadUint32Bytes) }

func (r *reader) eachElement(visit func()) {
	for n := read(r, msgp.ReadArrayHeaderBytes); n > 0 && r.err == nil; n-- {
		visit()
	}
}

// eachKey calls visit to read each value of a map.
func (r *reader) eachKey(visit func(key string)) {
	for n := read(r, msgp.ReadMapHeaderBytes); n > 0 && r.err == nil; n-- {
		visit(r.text())
	}
}

func (r *reader) skip(depth int) {
	switch {
	case r.err != nil:
	case depth > maxNesting:
		r.err = fmt.Errorf("it nests deeper than %d", maxNesting)
	case msgp.NextType(r.rest) == msgp.MapType:
		r.eachKey(func(string) { r.skip(depth + 1) })
	case msgp.NextType(r.rest) == msgp.ArrayType:
		r.eachElement(func() { r.skip(depth + 1) })
	default:
		r.rest, r.err = msgp.Skip(r.rest)
	}
}

func (o *Object) readMetadata(note []byte) error {
	r := &reader{rest: note}
	var target string
	r.eachKey(func(key string) {
		switch key {
		case "amdhsa.target":
			target = r.text()
		case "amdhsa.kernels":
			r.eachElement(func() { o.Kernels = append(o.Kernels, r.kernel()) })
		default:
			r.skip(0)
		}
	})
	if r.err != nil || target == "" {
		return r.err
	}
	o.Target, r.err = amdgpu.ParseTargetID(strings.TrimPrefix(target, amdgpu.Triple+"--"))
	return r.err
}

func (r *reader) kernel() (k Kernel) {
	r.eachKey(func(key string) {
		switch key {
		case ".name":
			k.Name = r.text()
		case ".symbol":
			k.Symbol = r.text()
		case ".args":
			r.eachElement(func() { k.Args = append(k.Args, r.arg()) })
		case ".uses_dynamic_stack":
			k.DynamicStack = read(r, msgp.ReadBoolBytes)
		case ".kernarg_segment_size":
			k.KernargBytes = r.number()
		case ".kernarg_segment_align":
			k.KernargAlign = r.number()
		case ".sgpr_count":
			k.SGPRs = r.number()
		case ".vgpr_count":
			k.VGPRs = r.number()
		case ".agpr_count":
			k.AGPRs = r.number()
		case ".sgpr_spill_count":
			k.SGPRSpills = r.number()
		case ".vgpr_spill_count":
			k.VGPRSpills = r.number()
		case ".wavefront_size":
			k.WavefrontSize = r.number()
		case ".max_flat_workgroup_size":
			k.MaxWorkgroupSize = r.number()
		default:
			r.skip(0)
		}
	})
	if r.err == nil && k.Symbol == "" {
		r.err = errors.New("a kernel has no symbol")
	}
	return k
}

func (r *reader) arg() (a Arg) {
	r.eachKey(func(key string) {
		switch key {
		case ".name":
			a.Name = r.text()
		case ".value_kind":
			a.Kind = r.text()
		case ".offset":
			a.Offset = r.number()
		case ".size":
			a.Size = r.number()
		default:
			r.skip(0)
		}
	})
	if r.err == nil && a.Kind == "" {
		r.err = errors.New("an argument has no kind")
	}
	return a
}
