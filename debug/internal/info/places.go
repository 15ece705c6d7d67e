package info

import (
	"fmt"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// An Anchor is what an address in a location is counted from.
type Anchor uint8

// The anchors.
const (
	// AtZero is the start of the address space.
	AtZero Anchor = iota
	AtFrame
	AtSymbol
	// AtPointer is a value that only a running thread has.
	AtPointer
)

// A Place is a part of a variable, or memory read on the way to one, as far as the image alone tells.
type Place struct {
	Kind expr.PartKind
	// Bytes is 0 if the size is not a constant.
	Bytes uint64
	// Followed marks memory that is read to find the variable.
	Followed bool
	// The rest is for memory.
	Space  debugwire.Space
	Anchor Anchor
	Symbol *Symbol
	Offset int64
}

// Stand-ins for addresses, each far from the others and from any real one.
const (
	frameAddress   = 1 << 62
	loadAddress    = 2 << 62
	pointerAddress = 3 << 62
)

// Places works out where one of a variable's locations is, by evaluating it with stand-ins for a thread's state.
func (m *Image) Places(v *Variable, location expr.Expression) ([]Place, error) {
	var places []Place
	var failure error
	followsPointer := false
	inMemory := func(number expr.Space, address, size uint64) Place {
		p, err := m.classify(number, address, followsPointer)
		if p.Bytes = size; failure == nil {
			failure = err
		}
		return p
	}
	c := v.Context()
	c.Register = func(number uint64) ([]byte, error) {
		if followsPointer = true; m.Vendor.RegisterName(number) == "" {
			return nil, fmt.Errorf("%s has no register %d", m.Vendor.Name, number)
		}
		return le.AppendUint64(nil, pointerAddress+1), nil
	}
	c.FrameBase = func() (uint64, error) {
		_, err := v.FrameBaseIn(c)
		return frameAddress, err
	}
	c.Relocate = func(address uint64) (uint64, error) { return loadAddress + address, nil }
	c.Memory = func(number expr.Space, address uint64, buffer []byte) error {
		// A pointer of 4 bytes is loaded as 8, since LLVM has no shorter DW_OP_xderef.
		p := inMemory(number, address, min(uint64(len(buffer)), 4))
		p.Followed, followsPointer = true, true
		places = append(places, p)
		copy(buffer, le.AppendUint64(nil, pointerAddress+1))
		return nil
	}
	parts, err := location.Location(c)
	for _, part := range parts {
		size := (part.Bits + 7) / 8
		if whole, known := v.Type.Size(); part.Bits == 0 && known {
			size = whole
		}
		switch part.Kind {
		case expr.InMemory:
			places = append(places, inMemory(part.Space, part.Address, size))
			continue
		case expr.InRegister:
			_, err = c.Register(part.Register)
		}
		if places = append(places, Place{Kind: part.Kind, Bytes: size}); err != nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	return places, failure
}

func (m *Image) classify(number expr.Space, address uint64, followsPointer bool) (p Place, err error) {
	const reach = 1 << 61
	p.Kind, p.Offset = expr.InMemory, int64(address)
	if p.Space, err = m.Vendor.Space(number); err != nil {
		return p, err
	}
	switch {
	case address-frameAddress+reach < 2*reach:
		p.Anchor, p.Offset = AtFrame, int64(address-frameAddress)
	case address-loadAddress < reach:
		p.Anchor, p.Offset = AtSymbol, int64(address-loadAddress)
		if p.Symbol = m.SymbolAt(address - loadAddress); p.Symbol != nil {
			p.Offset -= int64(p.Symbol.Address)
			if p.Space == debugwire.Global && m.Vendor.globalHoldsConstant {
				p.Space = p.Symbol.Space
			}
		}
	case followsPointer:
		p.Anchor, p.Offset = AtPointer, 0
	}
	return p, nil
}
