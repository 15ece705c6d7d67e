package session

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/debug/internal/info"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

var le = binary.LittleEndian

// A Named value is a variable, a member or an element.
type Named struct {
	Name string
	*Value
}

// Variables gives the frame's parameters, or else its locals, innermost block first.
func (f *Frame) Variables(parameters bool) []Named {
	var named []Named
	for _, v := range f.visible() {
		if v.Parameter == parameters && !v.IsHidden() {
			named = append(named, Named{v.Name, f.valueOf(v)})
		}
	}
	return named
}

// Globals gives the image's variables that have storage or a value.
func (f *Frame) Globals() []Named {
	var named []Named
	for _, v := range f.image.Globals {
		if !v.IsHidden() && (len(v.Locations) > 0 || v.Constant != nil) {
			named = append(named, Named{v.Name, f.valueOf(v)})
		}
	}
	return named
}

func (f *Frame) visible() (variables []*info.Variable) {
	for scope := f.scope; scope != nil; scope = scope.Parent {
		for i, v := range scope.Variables {
			// clang declares a loop's counter and a private copy twice, and means the second.
			if !slices.ContainsFunc(scope.Variables[i+1:], func(later *info.Variable) bool { return later.Name == v.Name && v.Artificial && !v.IsHidden() }) {
				variables = append(variables, v)
			}
		}
		if scope.IsFunction {
			break
		}
	}
	return variables
}

func (f *Frame) fortran() bool { return f.scope != nil && f.scope.Fortran }

func (f *Frame) lookUp(name string) (*Value, error) {
	matches := func(v *info.Variable) bool { return v.Name == name || f.fortran() && strings.EqualFold(v.Name, name) }
	locals := f.visible()
	if i := slices.IndexFunc(locals, matches); i >= 0 {
		return f.valueOf(locals[i]), nil
	}
	// Of several globals, prefer the full name, then one with storage, then one of this file.
	var best *info.Variable
	rank := func(v *info.Variable) int {
		return 4*truthValue(matches(v)) + 2*truthValue(len(v.Locations) > 0) + truthValue(v.File == f.File)
	}
	for _, v := range f.image.Globals {
		if (matches(v) || strings.HasSuffix(v.Name, "::"+name)) && (best == nil || rank(v) > rank(best)) {
			best = v
		}
	}
	if best != nil {
		return f.valueOf(best), nil
	}
	if i := slices.IndexFunc(locals, func(v *info.Variable) bool { return v.Name == "this" }); i >= 0 {
		if member, err := f.valueOf(locals[i]).member(name); err == nil {
			return member, nil
		}
	}
	for _, v := range slices.Concat(locals, f.image.Globals) {
		for _, e := range v.Type.Plain().Enumerators {
			if e.Name == name {
				return f.integer(v.Type, uint64(e.Value)), nil
			}
		}
	}
	return nil, fmt.Errorf("no symbol %q in current context", name)
}

func truthValue(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (f *Frame) valueOf(v *info.Variable) *Value {
	c := f.withState(v.Context())
	c.FrameBase = func() (uint64, error) { return v.FrameBaseIn(c) }
	value := &Value{Type: v.Type, frame: f, context: c, problem: v.Damage}
	if location := v.LocationAt(f.PC); location == nil && v.Constant != nil {
		value.location = expr.Location{{Kind: expr.Implicit, Bytes: v.Constant}}
	} else if v.Damage == nil {
		value.location, value.problem = location.Location(c)
	}
	return value
}

// withState gives a context the registers and memory of the frame's thread.
func (f *Frame) withState(c *expr.Context) *expr.Context {
	c.Register = func(number uint64) ([]byte, error) {
		reply, err := f.ask(debugwire.Request{Op: debugwire.Register, Address: number})
		if err == nil && len(reply.Data) == 0 {
			err = expr.ErrAbsent
		}
		return reply.Data, err
	}
	c.Memory = func(space expr.Space, address uint64, buffer []byte) error {
		reply, err := f.access(debugwire.Request{Op: debugwire.Read, Address: address, Size: uint64(len(buffer))}, space)
		copy(buffer, reply.Data)
		return err
	}
	c.Relocate = func(address uint64) (uint64, error) {
		request := debugwire.Request{Op: debugwire.Locate}
		if symbol := f.image.SymbolAt(address); symbol != nil && f.image.Vendor.NamesSymbols {
			request.Symbol, address = symbol.Name, address-symbol.Address
		}
		reply, err := f.ask(request)
		return reply.Address + address, err
	}
	return c
}

func (f *Frame) ask(request debugwire.Request) (debugwire.Reply, error) {
	if f.stop != f.session.event {
		return debugwire.Reply{}, errors.New("the program has run since then")
	}
	request.Thread, request.Frame = f.thread, f.index
	return f.session.ask(request)
}

func (f *Frame) access(request debugwire.Request, number expr.Space) (reply debugwire.Reply, err error) {
	if f.image == nil {
		return reply, ErrNoStack
	}
	if request.Space, err = f.image.Vendor.Space(number); err != nil {
		return reply, err
	}
	// DW_OP_xderef loads 8 bytes, even of a narrower pointer.
	if request.Space == debugwire.Shared || request.Space == debugwire.Private {
		request.Address &= math.MaxUint64 >> (64 - 8*f.image.Vendor.NarrowBytes)
	}
	if reply, err = f.ask(request); err != nil {
		err = fmt.Errorf("cannot access %s memory at address %#x", request.Space, request.Address)
	}
	return reply, err
}
