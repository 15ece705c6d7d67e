package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A footprint is what unoptimised code may do to an object.
type footprint struct {
	// touched has the first and last byte of each access.
	touched []ir.Offset
	writes  bool
	seen    map[llvm.Value]ir.Offset
}

func footprintOf(object llvm.Value) *footprint {
	f := &footprint{seen: map[llvm.Value]ir.Offset{}}
	f.follow(object, ir.Exactly(0))
	return f
}

// isWithin says whether each access stays in one of the parts.
func (f *footprint) isWithin(parts []ir.Offset) bool {
	return !slices.ContainsFunc(f.touched, func(access ir.Offset) bool {
		return !slices.ContainsFunc(parts, func(part ir.Offset) bool { return part.Least <= access.Least && access.Most <= part.Most })
	})
}

func (f *footprint) add(bytes ir.Offset, writes bool) {
	f.touched, f.writes = append(f.touched, bytes), f.writes || writes
}

// follow adds the uses of an address that lies at an offset in the object.
func (f *footprint) follow(address llvm.Value, at ir.Offset) {
	if earlier, seen := f.seen[address]; seen {
		if earlier != at {
			f.add(ir.AnyOffset, false)
		}
		return
	}
	f.seen[address] = at
	for _, use := range ir.AddressUses(address) {
		user, offset := use.User, ir.AnyOffset
		m := user.Function().Module()
		if base, bytes, exact := ir.Locate(m, use.Operand); base == address && exact {
			offset = at.Plus(ir.Exactly(bytes))
		}
		span := func(value llvm.Value) ir.Offset {
			return offset.Plus(ir.Offset{Most: int64(m.SizeOf(value.Type())) - 1})
		}
		switch {
		case user.Opcode() == llvm.Load:
			f.add(span(user), false)
		case use.StoresAddress():
			f.followSlot(user, offset)
		case user.Opcode() == llvm.Store:
			f.add(span(user.Operand(0)), true)
		case strings.HasPrefix(user.CalleeName(), "llvm.memcpy."):
			f.add(ir.AnyOffset, user.Operand(0) == use.Operand)
		case user.Opcode() == llvm.Call || user.Opcode() == llvm.Invoke:
			f.followCall(use, offset)
		default:
			f.add(ir.AnyOffset, true)
		}
	}
}

func (f *footprint) followSlot(store llvm.Value, at ir.Offset) {
	slot := store.Operand(1)
	if slot.Opcode() != llvm.Alloca {
		f.add(ir.AnyOffset, true)
		return
	}
	for _, user := range slot.Users() {
		if user.Opcode() == llvm.Load {
			f.follow(user, at)
		} else if user != store {
			f.add(ir.AnyOffset, true)
		}
	}
}

func (f *footprint) followCall(use ir.Use, at ir.Offset) {
	callee, args := use.User.Callee(), use.User.Args()
	if name := use.User.CalleeName(); name == "__kmpc_fork_teams" || name == "__kmpc_fork_call" {
		// The outlined function's first parameters are two thread numbers.
		callee, args = args[2], args[1:]
	}
	if callee.Kind() != llvm.FunctionKind || callee.IsDeclaration() || len(callee.Params()) != len(args) {
		f.add(ir.AnyOffset, true)
		return
	}
	if !strings.HasPrefix(callee.Name(), ir.RegionPrefix) {
		// A device may have its own version of the function.
		f.add(ir.AnyOffset, false)
	}
	for i, arg := range args {
		if arg == use.Operand {
			f.follow(callee.Params()[i], at)
		}
	}
}
