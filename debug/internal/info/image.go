// Package info reads the debug information of a linked GPU image: an AMDGPU
// code object, or PTX, in which the address of code is its line in the text.
//
// An Image is immutable once read, and safe to share between goroutines.
package info

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// Limits on what Read accepts.
const (
	MaxSectionBytes = 1 << 30
	MaxNesting      = 1000 // of entries, and of types
)

// A Span is a range of code.
type Span = debugwire.Span

// An Image is the debug information of one image, with what it must agree with.
type Image struct {
	// Arch is a processor or a target ID.
	Arch   string
	Vendor *Vendor
	// StackScale is how much a frame register counts for each byte of a thread's stack, or 0 if there is no such register.
	StackScale uint32
	// Kernels and Routines come from the code, not from DWARF. Kernels are among the routines.
	Kernels  []*Kernel
	Routines []*Routine
	// Functions have code, and are sorted by address.
	Functions []*Scope
	// Globals are the variables that belong to no function with code.
	Globals []*Variable
	// Pointers lists the pointer and reference types.
	Pointers []*Type
	// Rows are the line table, sorted by address.
	Rows []Row
	// Symbols are the variables of the image. In PTX, DW_OP_addr holds a made-up address of one.
	Symbols []*Symbol
}

// A Routine is a function of the image's code.
type Routine struct {
	Name string
	Span
	// FrameBytes is the size of its stack frame, or 0 if the code doesn't tell.
	FrameBytes uint64
	// Uses are the routines that it calls, or whose addresses it takes.
	Uses []*Routine
}

// A Kernel is a routine that the host launches.
type Kernel struct {
	*Routine
	SharedBytes, PrivateBytes uint64
	// Shared lists the symbols of shared memory that a PTX kernel has.
	Shared []*Symbol
}

// A Symbol is storage that the image declares.
type Symbol struct {
	Name          string
	Space         debugwire.Space
	Address, Size uint64
	// Owner is the routine whose frame a symbol of private memory is.
	Owner *Routine
}

// A Row gives the source of some code. Line is 0 for code that has none.
type Row struct {
	Span
	File                     string
	Line                     int
	IsStatement, PrologueEnd bool
}

// A Scope is a function, an inlined call, or a block.
type Scope struct {
	Spans     []Span
	Parent    *Scope
	Children  []*Scope
	Variables []*Variable

	// The rest is for functions and inlined calls.
	IsFunction bool
	Name       string
	File       string
	Line       int
	// CallFile and CallLine place an inlined call.
	CallFile  string
	CallLine  int
	FrameBase expr.Expression
	// Wrapper marks the functions of clang's that only pass on the arguments of a region or an OpenCL kernel.
	Wrapper bool
	Fortran bool

	linkageName string
}

// A Variable is a variable or a parameter.
type Variable struct {
	Name       string
	Type       *Type
	File       string
	Line       int
	Parameter  bool
	Artificial bool
	// Scope is nil for a global.
	Scope *Scope
	// Locations is empty if the variable is optimised away, or has only a Constant value.
	Locations []expr.Range
	Constant  []byte
	// Class is the DWARF number of the space that its locations are in, unless they name another.
	Class expr.Space
	// Damage says why the locations can't be read.
	Damage error
	// Declaration identifies the variable in the source, and is shared by its inlined instances.
	Declaration uint64

	unit *unit
}

// read parses an image in one format.
func (f *format) read(data []byte) (image *Image, err error) {
	// debug/elf and debug/dwarf document that they may panic on malformed input.
	defer func() {
		if cause := recover(); cause != nil {
			image, err = nil, fmt.Errorf("damaged debug information: %v", cause)
		}
	}()
	if image, err = f.parse(data); err != nil {
		return nil, err
	}
	slices.SortStableFunc(image.Rows, func(a, b Row) int { return cmp.Compare(a.Low, b.Low) })
	// A line table runs on over the functions that have no debug information.
	var routine *Routine
	for i := range image.Rows {
		row := &image.Rows[i]
		if routine == nil || !routine.Holds(row.Low) {
			routine = image.RoutineAt(row.Low)
		}
		if routine != nil {
			row.High = min(row.High, routine.High)
		}
	}
	slices.SortStableFunc(image.Functions, func(a, b *Scope) int { return cmp.Compare(a.Spans[0].Low, b.Spans[0].Low) })
	return image, nil
}

// Holds says whether the scope covers an address.
func (s *Scope) Holds(pc uint64) bool {
	return slices.ContainsFunc(s.Spans, func(span Span) bool { return span.Holds(pc) })
}

// Function is the function or inlined call that the scope is part of.
func (s *Scope) Function() *Scope {
	for !s.IsFunction {
		s = s.Parent
	}
	return s
}

// Outermost is the function whose frame the scope uses.
func (s *Scope) Outermost() *Scope {
	for s.Parent != nil {
		s = s.Parent
	}
	return s
}

// Walk visits the scope and all within it.
func (s *Scope) Walk(visit func(*Scope)) {
	visit(s)
	for _, child := range s.Children {
		child.Walk(visit)
	}
}

// Title names a function for people. A region is named after the function that it is in.
func (s *Scope) Title() string { return Title(s.Name) }

// Title shortens the name of a region's function to FUNCTION.target, or FUNCTION.region if it is within a target.
func Title(name string) string {
	rest, isRegion := strings.CutPrefix(name, "__omp_offloading_")
	parts := strings.SplitN(rest, "_", 3)
	if !isRegion || len(parts) < 3 {
		return name
	}
	for rest = parts[2]; strings.Contains(rest, "_l"); {
		at := strings.LastIndex(rest, "_l")
		suffix := strings.TrimLeft(parts[2][at+2:], "0123456789")
		if rest = rest[:at]; len(suffix) == len(parts[2])-at-2 {
			continue
		}
		if strings.Contains(suffix, "omp") {
			return demangled(rest) + ".region"
		}
		return demangled(rest) + ".target"
	}
	return name
}

// ScopeAt finds the innermost scope of an address, or nil.
func (m *Image) ScopeAt(pc uint64) *Scope {
	var found *Scope
	after := sort.Search(len(m.Functions), func(i int) bool { return m.Functions[i].Spans[0].Low > pc })
	for scopes := m.Functions[max(after-1, 0):after]; ; scopes = found.Children {
		// PTX's blocks have one span each, which may overlap. The smallest is the best guess.
		var best *Scope
		for _, s := range scopes {
			if s.Holds(pc) && (best == nil || s.Spans[0].Low > best.Spans[0].Low) {
				best = s
			}
		}
		if best == nil {
			return found
		}
		found = best
	}
}

// RoutineAt finds the routine of an address, or nil.
func (m *Image) RoutineAt(pc uint64) *Routine {
	if i := slices.IndexFunc(m.Routines, func(r *Routine) bool { return r.Holds(pc) }); i >= 0 {
		return m.Routines[i]
	}
	return nil
}

// RowAt gives the index of an address's row, or -1.
func (m *Image) RowAt(pc uint64) int {
	i := sort.Search(len(m.Rows), func(i int) bool { return m.Rows[i].Low > pc }) - 1
	if i >= 0 && m.Rows[i].Holds(pc) {
		return i
	}
	return -1
}

// LineSpan gives the unbroken code of a row's line, from that row on.
func (m *Image) LineSpan(row int) Span {
	first := m.Rows[row]
	span, routine := first.Span, m.RoutineAt(first.Low)
	for _, next := range m.Rows[row+1:] {
		if next.Low != span.High || routine == nil || !routine.Holds(next.Low) || next.Line != first.Line || next.File != first.File {
			break
		}
		span.High = next.High
	}
	return span
}

// BodyStart gives the first address at which a function's frame and parameters are set up.
func (m *Image) BodyStart(function *Scope) uint64 {
	start := function.Spans[0].Low
	if first := m.RowAt(start); first >= 0 && function.Parent == nil {
		for _, row := range m.Rows[first:] {
			if row.PrologueEnd && function.Holds(row.Low) {
				return row.Low
			}
		}
	}
	return start
}

// SymbolAt finds the symbol that holds an address of DW_OP_addr, or nil.
func (m *Image) SymbolAt(address uint64) *Symbol {
	for _, s := range m.Symbols {
		if address-s.Address < s.Size || m.Vendor.NamesSymbols && address>>symbolShift == s.Address>>symbolShift {
			return s
		}
	}
	return nil
}

// Reach lists the routine and those that it may call.
func (r *Routine) Reach() []*Routine {
	reached := []*Routine{r}
	seen := map[*Routine]bool{r: true}
	for i := 0; i < len(reached); i++ {
		for _, used := range reached[i].Uses {
			if !seen[used] {
				seen[used], reached = true, append(reached, used)
			}
		}
	}
	return reached
}

// SameFile says whether a user's name for a file fits a path: it must be all of it, or its last parts.
func SameFile(name, file string) bool {
	name, file = path.Clean(name), path.Clean(file)
	return name == file || strings.HasSuffix(file, "/"+name)
}

// IsHidden says whether a variable is the compiler's own bookkeeping.
func (v *Variable) IsHidden() bool {
	return v.Name == "" || v.Artificial && (strings.HasPrefix(v.Name, ".") || strings.HasPrefix(v.Name, "__") || v.Name == "dyn_ptr" || v.Name == "vla")
}

// LocationAt gives the variable's location at an address, which is empty if it has none there.
func (v *Variable) LocationAt(pc uint64) expr.Expression {
	for _, r := range v.Locations {
		if r.Low <= pc && pc < r.High {
			return r.Expression
		}
	}
	return nil
}

// Context gives what the variable's expressions need of its unit. The caller adds a thread's state.
func (v *Variable) Context() *expr.Context {
	return &expr.Context{Format: v.unit.format, Space: v.Class, FinalXderefNamesSpace: v.unit.Vendor.finalXderefNamesSpace,
		Table: v.unit.address, BaseType: v.unit.baseType}
}

// FrameBaseIn evaluates the frame base of the variable's function.
func (v *Variable) FrameBaseIn(c *expr.Context) (uint64, error) {
	if v.Scope == nil || len(v.Scope.Outermost().FrameBase) == 0 {
		return 0, errors.New("the function has no frame base")
	}
	// The frame base can't be based on itself.
	outer := *c
	outer.FrameBase = nil
	base := v.Scope.Outermost().FrameBase
	if number, named := base[0].Register(); named && len(base) == 1 && base[0].Code != expr.Bregx {
		base = expr.Expression{{Code: expr.Bregx, A: number}}
	}
	return base.Value(&outer)
}
