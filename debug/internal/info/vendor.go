package info

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/offcc/offcc/debug/expr"
	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/nvptx"
	"github.com/offcc/offcc/internal/wire/debugwire"
)

// A Vendor is one vendor's way of writing DWARF.
type Vendor struct {
	Name string
	// Generic is the number of the generic address space.
	Generic expr.Space
	// NamesSymbols says that the image has no addresses yet, only symbols.
	NamesSymbols bool
	// NarrowBytes is the size of a pointer to shared or private memory.
	NarrowBytes uint64

	spaces       map[expr.Space]debugwire.Space
	registerName func(number uint64) string
}

// registerClass is the address class of what PTX keeps in registers.
const registerClass = 2

func amdgpuVendor() *Vendor {
	number := func(s amdgpu.AddrSpace) expr.Space { return expr.Space(s.DWARF()) }
	return &Vendor{Name: "AMDGPU", Generic: number(amdgpu.Generic), NarrowBytes: 4, registerName: amdgpuRegister,
		spaces: map[expr.Space]debugwire.Space{number(amdgpu.Global): debugwire.Global, number(amdgpu.Generic): debugwire.Generic,
			number(amdgpu.Shared): debugwire.Shared, number(amdgpu.Private): debugwire.Private}}
}

func nvptxVendor() *Vendor {
	number := func(s nvptx.AddrSpace) expr.Space { return expr.Space(s.DWARF()) }
	return &Vendor{Name: "NVPTX", Generic: number(nvptx.Generic), NamesSymbols: true, NarrowBytes: 8, registerName: ptxRegister,
		spaces: map[expr.Space]debugwire.Space{number(nvptx.Global): debugwire.Global, number(nvptx.Generic): debugwire.Generic,
			number(nvptx.Shared): debugwire.Shared, number(nvptx.Private): debugwire.Private,
			number(nvptx.Constant): debugwire.Constant, number(nvptx.Param): debugwire.Parameter}}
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

// amdgpuRegister follows the "DWARF Register Mapping" of LLVM's user guide.
func amdgpuRegister(number uint64) string {
	for _, run := range []struct {
		prefix               string
		first, count, offset uint64
	}{{"s", 32, 64, 0}, {"s", 1088, 42, 64}, {"v", 1536, 256, 0}, {"a", 2048, 256, 0}, {"v", 2560, 256, 0}, {"a", 3072, 256, 0}} {
		if number-run.first < run.count {
			return fmt.Sprint(run.prefix, number-run.first+run.offset)
		}
	}
	return map[uint64]string{1: "exec_lo", 16: "pc", 17: "exec", 512: "vcc_lo", 768: "vcc"}[number]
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
