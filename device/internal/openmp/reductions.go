package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// WriteReductions decides how each reduction's private copies are combined, and writes the code for it.
// Of a front end's helpers it keeps only the combiner: the rest drop the bytes after a variable's last
// whole word, misalign records, and move any class as bytes.
//
// Plain data goes between threads by shuffles. Anything else stays where it was constructed, and is
// added to the original variables in turn. Either way, the order depends only on the launch's shape.
var WriteReductions = pass.Pass{Name: "write-reductions", When: pass.OnGPU, Run: func(u *pass.Unit) error {
	widenSectionBases(u.Module)
	var all []*reduction
	for _, call := range ir.Calls(u.Module, RegionReduce, TeamsReduce) {
		r, err := readReduction(call)
		if err != nil {
			return err
		}
		all = append(all, r)
	}
	if len(all) == 0 {
		return nil
	}
	if err := findSelfPointers(u, all); err != nil {
		return err
	}
	findUnjoined(u.Module, all)
	for _, r := range all {
		if r.movable && !r.unjoined {
			r.shuffle()
		} else if err := r.takeTurns(); err != nil {
			return err
		}
	}
	return ir.RunPasses(u.Module, "globaldce")
}}

// A reduction is one call of RegionReduce or TeamsReduce.
type reduction struct {
	call, list  llvm.Value
	acrossTeams bool
	// combiner adds the copies of its second list to those of its first. It may be 0.
	combiner llvm.Value
	// copies is as ir.ListedCopies gives.
	copies []llvm.Value
	// movable says that the copies have fixed sizes, and are as good at one address as at another.
	movable bool
	// unjoined says that its threads must not wait for each other.
	unjoined bool
}

// ReductionParts gives a reduction's list and its combiner, or 0 for what it can't find. The split
// passes the combiner itself. A front end passes a helper that shuffles, and calls no other function of the program's.
func ReductionParts(call llvm.Value) (list, combiner llvm.Value) {
	at := regionList
	if call.CalleeName() == TeamsReduce {
		at = teamsList
	}
	if len(call.Args()) <= at+1 {
		return 0, 0
	}
	list, helper := call.Operand(at), ir.Strip(call.Operand(at+1))
	if helper.Kind() != llvm.FunctionKind {
		return list, 0
	}
	candidates := []llvm.Value{helper}
	for _, inner := range ir.Select(helper, llvm.Call) {
		candidates = append(candidates, inner.Callee())
	}
	candidates = slices.DeleteFunc(candidates, func(fn llvm.Value) bool {
		return fn.Kind() != llvm.FunctionKind || fn.ValueType() != llvm.Signature(llvm.Void(), ir.Ptr(), ir.Ptr())
	})
	if len(candidates) != 1 {
		return list, 0
	}
	return list, candidates[0]
}

// The places of the list among the arguments of RegionReduce and TeamsReduce. The helpers follow it.
const regionList, teamsList = 2, 4

// StartReduction writes a call as the split gives it to WriteReductions.
func StartReduction(b llvm.Builder, location, list, combiner llvm.Value, acrossTeams bool) llvm.Value {
	return callReduce(b, location, list, 0, helpers{shuffle: combiner}, acrossTeams)
}

// helpers are the functions that the runtime calls to move and combine copies.
type helpers struct{ shuffle, gather, store, load, combine llvm.Value }

func callReduce(b llvm.Builder, location, list llvm.Value, recordBytes uint64, h helpers, acrossTeams bool) llvm.Value {
	m, name := h.shuffle.Module(), RegionReduce
	args := []llvm.Value{location, llvm.Int64(int64(recordBytes)), list, h.shuffle, h.gather}
	if acrossTeams {
		name = TeamsReduce
		args = slices.Concat([]llvm.Value{location, ir.CallNamed(b, m, teamsBuffer, ir.Ptr()), llvm.Int32(0)}, args[1:], []llvm.Value{h.store, 0, h.load, h.combine})
	}
	for i, arg := range args {
		if arg == 0 {
			args[i] = llvm.Null(ir.Ptr())
		}
	}
	return ir.CallNamed(b, m, name, llvm.Int(32), args...)
}

// teamsBuffer gives the launch's buffer, which has a record for each team.
const teamsBuffer = "__kmpc_reduction_get_fixed_buffer"

func readReduction(call llvm.Value) (*reduction, error) {
	r := &reduction{call: call, acrossTeams: call.CalleeName() == TeamsReduce}
	if r.list, r.combiner = ReductionParts(call); r.list == 0 {
		return nil, pass.Errorf(call, "calls %s with the wrong type, %s", call.CalleeName(), call.CallType())
	}
	r.copies = ir.ListedCopies(r.list)
	// compat.ParseFrontEnd empties a combiner that clang has got wrong.
	usable := r.combiner != 0 && len(ir.Returns(r.combiner)) > 0
	r.movable = usable && len(r.copies) > 0 && !slices.ContainsFunc(r.copies, func(private llvm.Value) bool {
		// A pointer may be to memory that only its own thread sees, and a destructor would run on another's bytes.
		return !ir.IsOneLocal(private) || hasPart(private.AllocatedType(), isPointerType) ||
			slices.ContainsFunc(ir.AddressUses(private), func(use ir.Use) bool { return ir.IsDestructorCall(use.User) })
	})
	return r, nil
}

func isPointerType(t llvm.Type) bool { return t.Kind() == llvm.PointerKind }

// isRecordType leaves out complex numbers, whose types have no names.
func isRecordType(t llvm.Type) bool { return t.Kind() == llvm.StructKind && t.StructName() != "" }

// hasPart says whether a type passes a test, or one of its fields or elements does.
func hasPart(t llvm.Type, test func(llvm.Type) bool) bool {
	switch {
	case test(t):
		return true
	case t.Kind() == llvm.ArrayKind:
		return hasPart(t.Element(), test)
	case t.Kind() == llvm.StructKind:
		for i := range t.Fields() {
			if hasPart(t.Field(i), test) {
				return true
			}
		}
	}
	return false
}

// findSelfPointers finds the records whose addresses may matter though they have no pointer
// field, as one in an integer or a union does. The trace loses such an address.
func findSelfPointers(u *pass.Unit, all []*reduction) error {
	var suspects []*reduction
	for _, r := range all {
		if r.movable && slices.ContainsFunc(r.copies, isRecord) {
			suspects = append(suspects, r)
			// The trace must see what the combiner does with a copy on either side.
			defer llvm.Before(r.call).Call(r.combiner, r.list, r.list).Delete()
		}
	}
	if len(suspects) == 0 {
		return nil
	}
	p, err := analyse(u)
	if err != nil {
		return err
	}
	for _, r := range suspects {
		r.movable = !slices.ContainsFunc(r.copies, func(private llvm.Value) bool { return isRecord(private) && p.trace(private).lost })
	}
	return nil
}

func isRecord(private llvm.Value) bool { return hasPart(private.AllocatedType(), isRecordType) }

// replace puts a result in the place of the reduction's call.
func (r *reduction) replace(result llvm.Value) {
	buffer := r.call.Operand(1)
	ir.Replace(r.call, result)
	if buffer.CalleeName() == teamsBuffer && !buffer.IsUsed() {
		buffer.Delete()
	}
}
