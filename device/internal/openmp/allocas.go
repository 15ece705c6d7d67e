package openmp

import (
	"math/bits"
	"strconv"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// allocShared is how clang globalises a local: it takes its memory from the runtime.
const allocShared = "__kmpc_alloc_shared"

// globalisedTag marks the allocas that clang had globalised, until ShareLocals has placed them.
const globalisedTag = "offcc.globalised"

// SettleAllocas puts fixed allocas at the start of their functions, where the lowering expects them.
var SettleAllocas = pass.Pass{Name: "settle-allocas", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, fn := range ir.Definitions(u.Module) {
		ir.HoistAllocas(fn)
	}
	return nil
}}

// alignAttr is the alignment that a globalised local was declared with, on the call that allocates it.
const alignAttr = "offcc-align"

// Unglobalise turns clang's globalised locals back into allocas. clang globalises every
// local whose address is taken, and ShareLocals knows better. One of variable size
// stays as it is, on the heap.
var Unglobalise = pass.Pass{Name: "unglobalise-locals", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	for _, call := range ir.Calls(u.Module, allocShared) {
		size, constant := call.Operand(0).Int()
		if !constant {
			continue
		}
		for _, user := range call.Users() {
			if user.CalleeName() == "__kmpc_free_shared" {
				user.Delete()
			}
		}
		name := call.Name()
		// This suits the widest access that fits.
		align := min(heapAlign, uint64(1)<<(bits.Len64(uint64(size)|1)-1))
		if declared := call.Attr(llvm.OnFunction, alignAttr); declared != 0 {
			stated, _ := strconv.ParseUint(declared.Text(), 10, 64)
			align = max(align, stated)
		}
		address := ir.NewAlloca(call.Function(), llvm.Array(llvm.Int(8), uint64(size)), align)
		ir.Replace(call, address)
		ir.Strip(address).SetName(name)
		ir.Strip(address).Tag(globalisedTag)
	}
	return nil
}}
