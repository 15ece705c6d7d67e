package info

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/format/ptx"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

func nvptxVendor() *Vendor {
	number := func(s nvptx.AddrSpace) expr.Space { return expr.Space(s.DWARF()) }
	return &Vendor{Name: "NVPTX", Emulator: "emu:nvptx", Generic: number(nvptx.Generic), NamesSymbols: true, NarrowBytes: 8, registerName: ptxRegister,
		LinesOnlyNote: "for NVPTX, variables need -g with -O0 or --cuda-noopt-device-debug",
		defaultSpace:  number(nvptx.Generic), registerClass: 2,
		spaces: map[expr.Space]debugwire.Space{number(nvptx.Global): debugwire.Global, number(nvptx.Generic): debugwire.Generic,
			number(nvptx.Shared): debugwire.Shared, number(nvptx.Private): debugwire.Private,
			number(nvptx.Constant): debugwire.Constant, number(nvptx.Param): debugwire.Parameter}}
}

func ptxRegister(number uint64) string {
	var name []byte
	for ; number != 0; number >>= 8 {
		name = slices.Insert(name, 0, byte(number))
	}
	if len(name) < 2 || name[0] != '%' || slices.ContainsFunc(name, func(c byte) bool { return c <= ' ' || c > '~' }) {
		return ""
	}
	return string(name)
}

func startsPTX(start []byte) bool {
	return bytes.Contains(start, []byte(".version ")) && !bytes.Contains(start, []byte{0})
}

// symbolShift spaces out the made-up addresses of PTX's symbols.
const symbolShift = 41

// A ptxReader does what ptxas would: it gives each name in the DWARF sections a value.
type ptxReader struct {
	*Image
	module   *ptx.Module
	values   map[string]uint64
	symbols  map[*ptx.Variable]*Symbol
	routines map[*ptx.Function]*Routine
}

func readPTX(text []byte) (*Image, error) {
	module, err := ptx.Parse(text)
	if err != nil {
		return nil, err
	}
	r := ptxReader{Image: &Image{Arch: module.Target, Vendor: nvptxVendor()}, module: module,
		values: map[string]uint64{}, symbols: map[*ptx.Variable]*Symbol{}, routines: map[*ptx.Function]*Routine{}}
	r.addSymbols(module.Variables, nil)
	for _, f := range module.Functions {
		if len(f.Body) > 0 {
			r.addRoutine(f)
		}
	}
	r.connectRoutines()
	for _, s := range module.Sections {
		r.values[s.Name] = 0
		for label, offset := range s.Labels {
			r.values[label] = offset
		}
	}
	r.values[".debug_line"] = 0
	sections := map[string][]byte{}
	for _, s := range module.Sections {
		content, err := r.relocate(s)
		if err != nil {
			return nil, err
		}
		sections[s.Name] = append(sections[s.Name], content...)
	}
	return r.Image, r.readDWARF(sections, module.Files)
}

func (r *ptxReader) addSymbols(variables []*ptx.Variable, owner *Routine) {
	spaces := map[ptx.Space]debugwire.Space{ptx.Global: debugwire.Global, ptx.Const: debugwire.Constant,
		ptx.Shared: debugwire.Shared, ptx.Local: debugwire.Private, ptx.Param: debugwire.Parameter}
	for _, v := range variables {
		s := &Symbol{Name: v.Name, Space: spaces[v.Space], Address: uint64(len(r.Symbols)+1) << symbolShift, Size: v.Size}
		if v.Space == ptx.Local && owner != nil {
			s.Owner, owner.FrameBytes = owner, owner.FrameBytes+v.Size
		}
		r.Symbols, r.symbols[v], r.values[v.Name] = append(r.Symbols, s), s, s.Address
	}
}

func (r *ptxReader) addRoutine(f *ptx.Function) {
	routine := &Routine{Name: f.Name, Span: Span{Low: uint64(f.Body[0].Line), High: uint64(f.Body[len(f.Body)-1].Line) + 1}}
	r.Routines, r.routines[f], r.values[f.Name] = append(r.Routines, routine), routine, routine.Low
	r.addSymbols(slices.Concat(f.Params, f.Scope.Variables), routine)
	addressOf := func(index int) uint64 {
		if index < len(f.Body) {
			return uint64(f.Body[index].Line)
		}
		return routine.High
	}
	for _, label := range f.Labels {
		r.values[label.Name] = addressOf(label.Index)
	}
	// A function opens with a directive for its first line, at column 0.
	var previous *ptx.Location
	opening, inPrologue := f.Body[0].Location, f.Body[0].Location != nil && f.Body[0].Location.Column == 0
	for i, in := range f.Body {
		switch l := in.Location; {
		case l == nil:
		case previous != nil && l.Position == previous.Position:
			r.Rows[len(r.Rows)-1].High = addressOf(i + 1)
		default:
			ends := inPrologue && l.Line != 0 && l.Position != opening.Position
			r.Rows = append(r.Rows, Row{Span{Low: addressOf(i), High: addressOf(i + 1)}, r.module.Files[l.File], int(l.Line), true, ends})
			previous, inPrologue = l, inPrologue && !ends
		}
	}
}

func (r *ptxReader) connectRoutines() {
	graph := r.module.CallGraph()
	for _, f := range r.module.Functions {
		routine := r.routines[f]
		if routine == nil {
			continue
		}
		for i := range f.Body {
			f.Body[i].Walk(func(o *ptx.Operand) {
				if o.Kind != ptx.FunctionOperand {
					return
				}
				if callee := r.routines[o.Symbol.Function.Definition()]; callee != nil && !slices.Contains(routine.Uses, callee) {
					routine.Uses = append(routine.Uses, callee)
				}
			})
		}
		if f.Kernel {
			resources := graph.Resources(f)
			k := &Kernel{Routine: routine, SharedBytes: resources.SharedBytes, PrivateBytes: resources.StackBytes}
			for _, placed := range resources.Shared {
				k.Shared = append(k.Shared, r.symbols[placed.Variable])
			}
			r.Kernels = append(r.Kernels, k)
		}
	}
}

func (r *ptxReader) relocate(s *ptx.Section) ([]byte, error) {
	content := slices.Clone(s.Bytes)
	for _, relocation := range s.Relocations {
		value, defined := r.values[relocation.Symbol]
		minus, alsoDefined := r.values[cmp.Or(relocation.Minus, ".debug_line")]
		if !defined || !alsoDefined {
			return nil, fmt.Errorf("%s names %q, which is not defined", s.Name, relocation.Symbol+relocation.Minus)
		}
		copy(content[relocation.Offset:][:relocation.Size], le.AppendUint64(nil, value-minus+uint64(relocation.Addend)))
	}
	return content, nil
}
