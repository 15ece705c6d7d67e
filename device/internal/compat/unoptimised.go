package compat

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// These help the repairs that read clang's code for a construct, and add to it.
// What they add calls only functions that both libomp and the GPU runtime have.

// repairedTag marks what a repair has seen, since printed IR comes back as an input.
const repairedTag = "offcc.repaired"

// allocShared is how clang allocates a local that it takes to be shared, on a GPU.
const allocShared = "__kmpc_alloc_shared"

// A listing is a function's instructions. clang lays them out in the order of the source.
type listing []llvm.Value

// previous gives the last instruction before another that passes a test, or 0.
func (l listing) previous(from llvm.Value, test func(llvm.Value) bool) llvm.Value {
	for _, inst := range slices.Backward(l[:max(slices.Index(l, from), 0)]) {
		if test(inst) {
			return inst
		}
	}
	return 0
}

// next gives the first instruction after another that passes a test, or 0.
func (l listing) next(from llvm.Value, test func(llvm.Value) bool) llvm.Value {
	rest := l[slices.Index(l, from)+1:]
	if i := slices.IndexFunc(rest, test); i >= 0 {
		return rest[i]
	}
	return 0
}

// between lists the instructions after one and before another.
func (l listing) between(from, to llvm.Value) listing {
	first := slices.Index(l, from) + 1
	return l[first:max(first, slices.Index(l, to))]
}

func calling(prefixes ...string) func(llvm.Value) bool {
	return func(inst llvm.Value) bool { return ir.HasPrefix(inst.CalleeName(), prefixes...) }
}

// objectOf is as ir.Base, but also looks through the locals in which clang keeps references and parameters.
func objectOf(address llvm.Value) llvm.Value {
	seen := map[llvm.Value]bool{}
	for address = ir.Base(address); !seen[address]; {
		seen[address] = true
		if store := onlyStore(address); store != 0 && ir.IsPointer(address) {
			address = ir.Base(store.Operand(0))
		}
	}
	return address
}

// onlyStore gives the one instruction that can have stored what a load gets from a local, or 0.
func onlyStore(load llvm.Value) llvm.Value {
	if load.Opcode() != llvm.Load {
		return 0
	}
	slot := ir.Strip(load.Operand(0))
	if slot.Opcode() != llvm.Alloca || slot.AllocatedType() != load.Type() {
		return 0
	}
	writes := slices.DeleteFunc(ir.AddressUses(slot), func(use ir.Use) bool {
		return use.User.Opcode() == llvm.Load || ir.IsMarker(use.User.CalleeName())
	})
	if len(writes) != 1 || writes[0].User.Opcode() != llvm.Store || writes[0].StoresAddress() {
		return 0
	}
	return writes[0].User
}

// uncast looks through conversions, such as those of a bool to and from its byte.
func uncast(v llvm.Value) llvm.Value {
	for v.IsCast() {
		v = v.Operand(0)
	}
	return v
}

// storesOf lists the stores of a value, converted or not.
func storesOf(v llvm.Value) []llvm.Value {
	var stores []llvm.Value
	for _, user := range v.Users() {
		if user.IsCast() {
			stores = append(stores, storesOf(user)...)
		} else if user.Opcode() == llvm.Store && user.Operand(0) == v {
			stores = append(stores, user)
		}
	}
	return stores
}

// A team writes calls that all the threads of a region make.
type team struct {
	module llvm.Module
	// location and thread are the first two arguments of the runtime's functions.
	location, thread llvm.Value
}

func teamAt(b llvm.Builder, m llvm.Module, location llvm.Value) team {
	return team{m, location, ir.CallNamed(b, m, "__kmpc_global_thread_num", llvm.Int(32), location)}
}

func (t team) barrier(b llvm.Builder) {
	ir.CallNamed(b, t.module, "__kmpc_barrier", llvm.Void(), t.location, t.thread)
}

func (t team) isFirst(b llvm.Builder) llvm.Value {
	return b.Compare(llvm.Equal, ir.CallNamed(b, t.module, "omp_get_thread_num", llvm.Int(32)), llvm.Int32(0))
}

// broadcast gives each thread's variable the bytes of the source's.
func (t team) broadcast(before, variable llvm.Value, size uint64, isSource llvm.Value) {
	copier := ir.Helper(t.module, "broadcast", ir.Ptr(), ir.Ptr())
	llvm.Before(ir.Body(copier)).Copy(copier.Params()[0], copier.Params()[1], size, 1)
	b := llvm.Before(before)
	ir.CallNamed(b, t.module, "__kmpc_copyprivate", llvm.Void(), t.location, t.thread, llvm.Int64(int64(size)), variable, copier,
		b.Convert(isSource, llvm.Int(32)))
}

func isSet(b llvm.Builder, v llvm.Value) llvm.Value {
	return b.Compare(llvm.NotEqual, v, llvm.Null(v.Type()))
}
