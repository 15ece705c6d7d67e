package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The arguments of __kmpc_reduce.
const (
	reduceCount   = 2
	reduceList    = 4
	reduceCombine = 5
	reduceLock    = 6
)

// A reduction is a host call of __kmpc_reduce, with the switch on its result.
// Case 1 adds the private copies to the originals; case 2 does so atomically.
type reduction struct {
	call, choice llvm.Value
	acrossTeams  bool
	// variables is nil unless each has a known size, and can be moved as bytes.
	variables []variable
	// finishing holds the blocks of the two cases.
	finishing []llvm.Block
}

// A variable is a private copy, with its place in a team's record.
type variable struct {
	size, align, offset uint64
}

// findReductions leaves out a call of another shape. The device runtime has no
// __kmpc_reduce, so that fails the link if a kernel reaches it.
func findReductions(m llvm.Module, forks *forkSet) []*reduction {
	teamBodies := map[llvm.Value]bool{}
	for _, f := range forks.all {
		if f.kind == teamsFork {
			teamBodies[f.body()] = true
		}
	}
	var reductions []*reduction
	for _, call := range ir.Calls(m, "__kmpc_reduce", "__kmpc_reduce_nowait") {
		users := call.Users()
		if len(users) != 1 || users[0].Opcode() != llvm.Switch {
			continue
		}
		edges := users[0].Block().Successors()
		if len(edges) != 3 || !users[0].CaseValues()[0].IsInt(1) || !users[0].CaseValues()[1].IsInt(2) {
			continue
		}
		reductions = append(reductions, &reduction{
			call: call, choice: users[0], acrossTeams: teamBodies[call.Function()], variables: listedVariables(call),
			finishing: slices.DeleteFunc(ir.Reach(edges[1:], func(b llvm.Block) []llvm.Block {
				if b == edges[0] {
					return nil
				}
				return b.Successors()
			}), func(b llvm.Block) bool { return b == edges[0] }),
		})
	}
	return reductions
}

// listedVariables finds the sizes of the allocas whose addresses fill a reduction's list.
func listedVariables(call llvm.Value) []variable {
	list, m := call.Operand(reduceList), call.Function().Module()
	count, _ := call.Operand(reduceCount).Int()
	// An array of variable length takes a second place in the list, for its length.
	if list.Opcode() != llvm.Alloca || list.AllocatedType() != llvm.Array(ir.Ptr(), uint64(count)) {
		return nil
	}
	variables := make([]variable, count)
	for _, use := range ir.AddressUses(list) {
		if use.User.Opcode() != llvm.Store {
			continue
		}
		const pointerBytes = 8
		_, offset, exact := ir.Locate(m, use.Operand)
		index, private := offset/pointerBytes, use.User.Operand(0)
		if !exact || ir.Base(use.Operand) != list || index < 0 || index >= count ||
			private.Opcode() != llvm.Alloca || !private.Operand(0).IsInt(1) || holdsPointer(private.AllocatedType()) {
			return nil
		}
		variables[index] = variable{size: m.SizeOf(private.AllocatedType()), align: private.Align()}
	}
	var end uint64
	for i, v := range variables {
		if v.size == 0 {
			return nil
		}
		variables[i].offset = end
		end += (v.size + recordAlign - 1) &^ (recordAlign - 1)
	}
	return variables
}

// holdsPointer says whether a type has a pointer, which may be to memory that only its own thread can use.
func holdsPointer(t llvm.Type) bool {
	switch t.Kind() {
	case llvm.ArrayKind:
		return holdsPointer(t.Element())
	case llvm.StructKind:
		for i := range t.Fields() {
			if holdsPointer(t.Field(i)) {
				return true
			}
		}
	}
	return t.Kind() == llvm.PointerKind
}

const recordAlign = 8

func (r *reduction) recordSize() uint64 {
	last := r.variables[len(r.variables)-1]
	return (last.offset + last.size + recordAlign - 1) &^ (recordAlign - 1)
}

// ConvertReductions gives each reduction the form that clang's device pass does.
// Where its variables can't be moved between threads, those add theirs in turn.
var ConvertReductions = derivingForGPU("convert-reductions", func(u *pass.Unit) error {
	m := u.Module
	for _, r := range findReductions(m, findForks(m)) {
		edges := r.choice.Block().Successors()
		r.choice.SetSuccessor(2, edges[0])
		lockArgs := []llvm.Value{r.call.Operand(0), r.call.Operand(1), r.call.Operand(reduceLock)}
		for _, block := range r.finishing {
			for _, inst := range block.Instructions() {
				if !strings.HasPrefix(inst.CalleeName(), "__kmpc_end_reduce") {
					continue
				}
				if r.variables == nil {
					ir.CallNamed(llvm.Before(inst), m, "__kmpc_end_critical", llvm.Void(), lockArgs...)
				}
				inst.Delete()
			}
		}
		if r.variables == nil {
			ir.CallNamed(llvm.Before(edges[1].First()), m, "__kmpc_critical", llvm.Void(), lockArgs...)
			ir.Replace(r.call, llvm.Int32(1))
			continue
		}
		ir.Replace(r.call, r.deviceCall(m))
	}
	return nil
})

func (r *reduction) deviceCall(m llvm.Module) llvm.Value {
	location, list, size := r.call.Operand(0), r.call.Operand(reduceList), llvm.Int64(int64(r.recordSize()))
	shuffle, gather := r.shuffleHelper(m), r.gatherHelper(m)
	if !r.acrossTeams {
		return ir.CallNamed(llvm.Before(r.call), m, openmp.RegionReduce, llvm.Int(32), location, size, list, shuffle, gather)
	}
	store, load, combine := r.copyHelper(m, true), r.copyHelper(m, false), r.combineHelper(m)
	b := llvm.Before(r.call)
	buffer := ir.CallNamed(b, m, "__kmpc_reduction_get_fixed_buffer", ir.Ptr())
	return ir.CallNamed(b, m, openmp.TeamsReduce, llvm.Int(32), location, buffer, llvm.Int32(0), size, list,
		shuffle, gather, store, llvm.Null(ir.Ptr()), load, combine)
}

func listItem(b llvm.Builder, list llvm.Value, i int) llvm.Value {
	return b.Load(ir.Ptr(), b.GEP(ir.Ptr(), list, llvm.Int32(int64(i))))
}

// secondCopy gives a helper its own copies of the variables, and their list.
func (r *reduction) secondCopy(helper llvm.Value) (list llvm.Value, copies []llvm.Value) {
	list = ir.NewAlloca(helper, llvm.Array(ir.Ptr(), uint64(len(r.variables))), 0)
	for i, v := range r.variables {
		copies = append(copies, ir.NewAlloca(helper, llvm.Array(llvm.Int(8), v.size), v.align))
		b := llvm.Before(helper.Entry().Terminator())
		b.Store(copies[i], b.GEP(ir.Ptr(), list, llvm.Int32(int64(i))))
	}
	return list, copies
}

// shuffleHelper folds the upper half of a wavefront's values into the lower.
func (r *reduction) shuffleHelper(m llvm.Module) llvm.Value {
	short := llvm.Int(16)
	helper := ir.Helper(m, "reduction.shuffle", ir.Ptr(), short, short, short)
	list, lane, distance := helper.Params()[0], helper.Params()[1], helper.Params()[2]
	end := ir.Body(helper)
	remoteList, remote := r.secondCopy(helper)
	end.Delete()
	combine, take := helper.AddBlock("combine"), helper.AddBlock("take")

	b := llvm.AtEnd(helper.Entry())
	for i, v := range r.variables {
		ir.CallNamed(b, m, "__offcc_shuffle_variable", llvm.Void(), remote[i], listItem(b, list, i), llvm.Int64(int64(v.size)), distance)
	}
	b.Branch(b.Compare(llvm.UnsignedLess, lane, distance), combine, take)

	b = llvm.AtEnd(combine)
	b.Call(r.call.Operand(reduceCombine), list, remoteList)
	b.Return()

	b = llvm.AtEnd(take)
	for i, v := range r.variables {
		b.Copy(listItem(b, list, i), remote[i], v.size, v.align)
	}
	b.Return()
	return helper
}

// gatherHelper brings each wavefront's value to a lane of the first.
func (r *reduction) gatherHelper(m llvm.Module) llvm.Value {
	helper := ir.Helper(m, "reduction.gather", ir.Ptr(), llvm.Int(32))
	b := llvm.Before(ir.Body(helper))
	for i, v := range r.variables {
		ir.CallNamed(b, m, "__offcc_gather_variable", llvm.Void(), listItem(b, helper.Params()[0], i), llvm.Int64(int64(v.size)), helper.Params()[1])
	}
	return helper
}

func (r *reduction) bufferHelper(m llvm.Module, name string) (helper, end, list llvm.Value) {
	helper = ir.Helper(m, name, ir.Ptr(), llvm.Int(32), ir.Ptr())
	return helper, ir.Body(helper), helper.Params()[2]
}

// field is the address of a variable in the record that a buffer helper is given.
func (r *reduction) field(b llvm.Builder, helper llvm.Value, v variable) llvm.Value {
	return b.GEP(llvm.Array(llvm.Int(8), r.recordSize()), helper.Params()[0], helper.Params()[1], llvm.Int64(int64(v.offset)))
}

// copyHelper copies the variables to a team's record, or from it.
func (r *reduction) copyHelper(m llvm.Module, toRecord bool) llvm.Value {
	helper, end, list := r.bufferHelper(m, "reduction.copy")
	b := llvm.Before(end)
	for i, v := range r.variables {
		to, from := listItem(b, list, i), r.field(b, helper, v)
		if toRecord {
			to, from = from, to
		}
		b.Copy(to, from, v.size, min(v.align, recordAlign))
	}
	return helper
}

// combineHelper adds a team's record to the variables.
func (r *reduction) combineHelper(m llvm.Module) llvm.Value {
	helper, end, list := r.bufferHelper(m, "reduction.combine")
	recordList, copies := r.secondCopy(helper)
	b := llvm.Before(end)
	for i, v := range r.variables {
		b.Copy(copies[i], r.field(b, helper, v), v.size, min(v.align, recordAlign))
	}
	b.Call(r.call.Operand(reduceCombine), list, recordList)
	return helper
}
