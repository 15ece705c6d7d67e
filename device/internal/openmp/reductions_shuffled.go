package openmp

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A record is the layout of a reduction's movable copies in the launch's buffer.
type record struct {
	combiner  llvm.Value
	variables []variable
	size      uint64
}

type variable struct{ size, align, offset uint64 }

// recordAlign is all that a record's fields are aligned to, so they are used only through copies.
const recordAlign = 8

// shuffle gives a reduction helpers that move its copies as bytes.
func (r *reduction) shuffle() {
	m, layout := r.call.Function().Module(), &record{combiner: r.combiner}
	for _, private := range r.copies {
		size, _ := ir.AllocaSize(private)
		layout.variables = append(layout.variables, variable{size, private.Align(), layout.size})
		layout.size += (max(size, 1) + recordAlign - 1) &^ (recordAlign - 1)
	}
	h := helpers{shuffle: layout.shuffleHelper(m), gather: layout.gatherHelper(m)}
	if r.acrossTeams {
		h.store, h.load, h.combine = layout.copyHelper(m, true), layout.copyHelper(m, false), layout.combineHelper(m)
	}
	r.replace(callReduce(llvm.Before(r.call), r.call.Operand(0), r.list, layout.size, h, r.acrossTeams))
}

func listItem(b llvm.Builder, list llvm.Value, i int) llvm.Value {
	return b.Load(ir.Ptr(), b.GEP(ir.Ptr(), list, llvm.Int32(int64(i))))
}

// secondCopy gives a helper its own copies of the variables, and their list.
func (r *record) secondCopy(helper llvm.Value) (list llvm.Value, copies []llvm.Value) {
	list = ir.NewAlloca(helper, llvm.Array(ir.Ptr(), uint64(len(r.variables))), 0)
	for i, v := range r.variables {
		copies = append(copies, ir.NewAlloca(helper, llvm.Array(llvm.Int(8), v.size), v.align))
		b := llvm.Before(helper.Entry().Terminator())
		b.Store(copies[i], b.GEP(ir.Ptr(), list, llvm.Int32(int64(i))))
	}
	return list, copies
}

// shuffleHelper folds the upper half of a wavefront's values into the lower.
func (r *record) shuffleHelper(m llvm.Module) llvm.Value {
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
	b.Call(r.combiner, list, remoteList)
	b.Return()

	b = llvm.AtEnd(take)
	for i, v := range r.variables {
		b.Copy(listItem(b, list, i), remote[i], v.size, v.align)
	}
	b.Return()
	return helper
}

// gatherHelper brings each wavefront's value to a lane of the first.
func (r *record) gatherHelper(m llvm.Module) llvm.Value {
	helper := ir.Helper(m, "reduction.gather", ir.Ptr(), llvm.Int(32))
	b := llvm.Before(ir.Body(helper))
	for i, v := range r.variables {
		ir.CallNamed(b, m, "__offcc_gather_variable", llvm.Void(), listItem(b, helper.Params()[0], i), llvm.Int64(int64(v.size)), helper.Params()[1])
	}
	return helper
}

func (r *record) bufferHelper(m llvm.Module, name string) (helper, end, list llvm.Value) {
	helper = ir.Helper(m, name, ir.Ptr(), llvm.Int(32), ir.Ptr())
	return helper, ir.Body(helper), helper.Params()[2]
}

// field is the address of a variable in the record that a buffer helper is given.
func (r *record) field(b llvm.Builder, helper llvm.Value, v variable) llvm.Value {
	return b.GEP(llvm.Array(llvm.Int(8), r.size), helper.Params()[0], helper.Params()[1], llvm.Int64(int64(v.offset)))
}

// copyHelper copies the variables to a team's record, or from it.
func (r *record) copyHelper(m llvm.Module, toRecord bool) llvm.Value {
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
func (r *record) combineHelper(m llvm.Module) llvm.Value {
	helper, end, list := r.bufferHelper(m, "reduction.combine")
	recordList, copies := r.secondCopy(helper)
	b := llvm.Before(end)
	for i, v := range r.variables {
		b.Copy(copies[i], r.field(b, helper, v), v.size, min(v.align, recordAlign))
	}
	b.Call(r.combiner, list, recordList)
	return helper
}
