package dwarf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// maxMismatches bounds the report, since one wrong number tends to repeat.
const maxMismatches = 50

// Verify checks a file's debug information against its images, and writes a
// line for each that passes. Each mismatch is one of the joined errors.
func Verify(w io.Writer, file string) error {
	images, err := readImages(file)
	if err != nil {
		return err
	}
	var mismatches []error
	for _, m := range images {
		c := checker{Image: m}
		c.image()
		for _, mismatch := range c.mismatches {
			mismatches = append(mismatches, errors.New(info.Printable(fmt.Sprintf("%s: %s: %s", file, m.Arch, mismatch))))
		}
		if len(c.mismatches) == 0 {
			_, err = fmt.Fprintf(w, "%s: %d locations and %d pointer types agree with the image\n", info.Printable(m.Arch), c.locations, len(m.Pointers))
		}
	}
	if extra := len(mismatches) - maxMismatches; extra > 0 {
		mismatches = append(mismatches[:maxMismatches], fmt.Errorf("%s: and %d more mismatches", file, extra))
	}
	return errors.Join(append(mismatches, err)...)
}

type checker struct {
	*info.Image
	locations  int
	mismatches []string
	// inLDS lists what each kernel's functions have at fixed offsets of shared memory.
	inLDS map[*info.Kernel][]occupant
}

type occupant struct {
	*info.Variable
	info.Place
}

func (c *checker) report(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); len(c.mismatches) > 1000 || !slices.Contains(c.mismatches, text) {
		c.mismatches = append(c.mismatches, text)
	}
}

func (c *checker) image() {
	for _, t := range c.Pointers {
		c.pointer(t)
	}
	c.inLDS = map[*info.Kernel][]occupant{}
	kernels := map[*info.Scope][]*info.Kernel{}
	for _, k := range c.Kernels {
		for _, function := range functionsOf(c.Image, k) {
			kernels[function] = append(kernels[function], k)
		}
	}
	for _, v := range c.Globals {
		c.variable(v, nil)
	}
	for _, function := range c.Functions {
		c.frameBase(function)
		function.Walk(func(s *info.Scope) {
			for _, v := range s.Variables {
				c.variable(v, kernels[function])
			}
		})
	}
}

func (c *checker) pointer(t *info.Type) {
	space, err := c.PointsInto(t)
	size := uint64(8)
	if space == debugwire.Shared || space == debugwire.Private {
		size = c.Vendor.NarrowBytes
	}
	if err != nil {
		c.report("type %v: %v", t, err)
	} else if t.Bytes != size {
		c.report("type %v has %d bytes, and a pointer into %s memory has %d", t, t.Bytes, space, size)
	}
}

// frameBase checks that a function's frame base undoes the scale of its register.
func (c *checker) frameBase(function *info.Scope) {
	scale := c.StackScale
	if scale == 0 || len(function.FrameBase) == 0 {
		return
	}
	if _, named := function.FrameBase[0].Register(); !named {
		return
	}
	const sample = 1 << 12
	context := &expr.Context{Register: func(uint64) ([]byte, error) { return binary.LittleEndian.AppendUint32(nil, sample*scale), nil }}
	if base, err := (&info.Variable{Scope: function}).FrameBaseIn(context); err != nil || base != sample {
		c.report("the frame base of %s is %s, and on this processor the register counts %d for each byte", function.Title(), c.Format(function.FrameBase), scale)
	}
}

func (c *checker) variable(v *info.Variable, kernels []*info.Kernel) {
	name := fmt.Sprintf("variable %q", v.Name)
	if v.Line != 0 {
		name += fmt.Sprintf(" (%s:%d)", path.Base(v.File), v.Line)
	}
	if v.Scope != nil {
		name += " in " + v.Scope.Function().Title()
	}
	if v.Damage != nil {
		c.report("%s: %v", name, v.Damage)
	}
	for _, r := range v.Locations {
		c.locations++
		places, err := c.Places(v, r.Expression)
		var problems []string
		if err != nil {
			problems = append(problems, err.Error())
		}
		for _, p := range places {
			if p.Kind == expr.InMemory && err == nil {
				problems = append(problems, c.memory(v, p, kernels))
			}
		}
		if problems = slices.DeleteFunc(problems, func(s string) bool { return s == "" }); len(problems) > 0 {
			c.report("%s: %s, at %s", name, strings.Join(problems, "; "), c.Format(r.Expression))
		}
	}
}

func fits(p info.Place, size uint64) bool {
	return p.Offset >= 0 && uint64(p.Offset) <= size && p.Bytes <= size-uint64(p.Offset)
}

func extent(p info.Place) string { return fmt.Sprintf("its %d bytes at offset %d", p.Bytes, p.Offset) }

// memory says what is wrong with a place, if anything.
func (c *checker) memory(v *info.Variable, p info.Place, kernels []*info.Kernel) string {
	switch p.Anchor {
	case info.AtFrame:
		return c.inFrame(v, p, kernels)
	case info.AtSymbol:
		return c.atSymbol(v, p)
	case info.AtZero:
		if p.Space != debugwire.Shared || c.Vendor.NamesSymbols {
			return fmt.Sprintf("nothing in %s memory has a fixed address", p.Space)
		}
		return c.inShared(v, p, kernels)
	}
	return ""
}

func (c *checker) inFrame(v *info.Variable, p info.Place, kernels []*info.Kernel) string {
	if p.Space != debugwire.Private {
		return fmt.Sprintf("it is in the frame, which is in private memory, not %s", p.Space)
	}
	routine := c.RoutineAt(v.Scope.Outermost().Spans[0].Low)
	if routine == nil {
		return "its function is not in the image"
	}
	if routine.FrameBytes > 0 && !fits(p, routine.FrameBytes) {
		return fmt.Sprintf("%s are outside the frame of %d bytes", extent(p), routine.FrameBytes)
	}
	// A function that calls nothing need not move the stack pointer.
	for _, k := range kernels {
		if routine.FrameBytes == 0 && !fits(p, k.PrivateBytes) {
			return fmt.Sprintf("%s are outside the %d bytes of private memory of kernel %s", extent(p), k.PrivateBytes, k.Name)
		}
	}
	return ""
}

func (c *checker) atSymbol(v *info.Variable, p info.Place) string {
	switch s := p.Symbol; {
	case s == nil:
		return "its address is that of no data in the image"
	case s.Space != p.Space:
		return fmt.Sprintf("%s is in %s memory, not %s", s.Name, s.Space, p.Space)
	// An array of dynamic size has none in the image.
	case s.Size > 0 && !fits(p, s.Size):
		return fmt.Sprintf("%s are outside the %d bytes of %s", extent(p), s.Size, s.Name)
	case s.Owner != nil && (v.Scope == nil || !s.Owner.Holds(v.Scope.Outermost().Spans[0].Low)):
		return fmt.Sprintf("%s is the frame of another function", s.Name)
	}
	return ""
}

func (c *checker) inShared(v *info.Variable, p info.Place, kernels []*info.Kernel) string {
	// The image doesn't say which kernels use a global.
	if len(kernels) == 0 && !slices.ContainsFunc(c.Kernels, func(k *info.Kernel) bool { return fits(p, k.SharedBytes) }) {
		return fmt.Sprintf("%s are outside the LDS of every kernel", extent(p))
	}
	for _, k := range kernels {
		if !fits(p, k.SharedBytes) {
			return fmt.Sprintf("%s are outside the %d bytes of LDS of kernel %s", extent(p), k.SharedBytes, k.Name)
		}
		for _, other := range c.inLDS[k] {
			same := other.Offset == p.Offset && other.Name == v.Name
			if !same && other.Offset < p.Offset+int64(p.Bytes) && p.Offset < other.Offset+int64(other.Bytes) {
				return fmt.Sprintf("%s overlap %q in the LDS of kernel %s", extent(p), other.Name, k.Name)
			}
		}
		c.inLDS[k] = append(c.inLDS[k], occupant{v, p})
	}
	return ""
}
