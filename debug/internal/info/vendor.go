package info

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// A Vendor is one vendor's way of writing DWARF.
type Vendor struct {
	Name string
	// Emulator is the device that runs the vendor's images, as OFFCC_DEVICE spells it.
	Emulator string
	// Generic is the number of the generic address space.
	Generic expr.Space
	// NamesSymbols says that the image has no addresses yet, only symbols.
	NamesSymbols bool
	// NarrowBytes is the size of a pointer to shared or private memory.
	NarrowBytes uint64
	// LinesOnlyNote says how to get variables into an image that has lines and none, if -g is not enough.
	LinesOnlyNote string

	// defaultSpace is the space of a variable or pointer that states no address class.
	defaultSpace expr.Space
	// registerClass is the address class of what is in registers, or 0 if there is none.
	registerClass uint64
	// finalXderefNamesSpace is as in expr.Context.
	finalXderefNamesSpace bool
	// globalHoldsConstant says that one number serves global and constant memory.
	globalHoldsConstant bool

	spaces       map[expr.Space]debugwire.Space
	registerName func(number uint64) string
}

// Space gives the meaning of a DWARF number, or an error if the vendor has no such space.
func (v *Vendor) Space(number expr.Space) (debugwire.Space, error) {
	if space, ok := v.spaces[number]; ok {
		return space, nil
	}
	return "", fmt.Errorf("%s has no address space %d for variables", v.Name, number)
}

// RegisterName spells a register as assembly does. It is empty if there is no such register.
func (v *Vendor) RegisterName(number uint64) string { return v.registerName(number) }

// Format prints an expression with the image's names for registers and symbols.
func (m *Image) Format(e expr.Expression) string {
	parts := make([]string, len(e))
	for i, op := range e {
		parts[i] = op.String()
		switch name := m.Vendor.RegisterName(op.A); {
		case op.Code == expr.Regx && name != "":
			parts[i] = fmt.Sprint(op.Code, " ", name)
		case op.Code == expr.Bregx && name != "":
			parts[i] = fmt.Sprintf("%v %s%+d", op.Code, name, int64(op.B))
		case op.Code == expr.Addr && m.Vendor.NamesSymbols && m.SymbolAt(op.A) != nil:
			parts[i] = fmt.Sprint(op.Code, " ", m.SymbolAt(op.A).Name)
		}
	}
	return strings.Join(parts, ", ")
}

func demangled(name string) string {
	if name == "_QQmain" {
		return "main"
	}
	return demangle.Filter(name, demangle.NoParams)
}
