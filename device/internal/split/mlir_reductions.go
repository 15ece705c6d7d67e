package split

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// leagueAttr marks a reduction in a parallel region that takes in the threads of all teams.
const leagueAttr = "offcc-whole-league"

// JoinLeagueReductions makes MLIR's reductions across teams safe. In `distribute parallel do` it ends
// them inside the parallel region, with nothing to keep two teams from updating the variable at once.
var JoinLeagueReductions = deriving("join-mlir-reductions", func(u *pass.Unit) error {
	forks := findForks(u.Module)
	composite := map[llvm.Value]*fork{}
	for _, f := range forks.all {
		if isComposite(f) {
			composite[f.outlined] = f
		}
	}
	all := findReductions(u.Module, forks)
	leagues := slices.DeleteFunc(slices.Clone(all), func(r *reduction) bool {
		return !strings.HasPrefix(r.call.Block().Name(), "distribute.exit") && (!r.acrossTeams || !ir.IsMLIROutlined(r.call.Function()))
	})
	for _, r := range all {
		if composite[r.call.Function()] != nil && !slices.Contains(leagues, r) && slices.ContainsFunc(leagues, r.feeds) {
			r.addAlone(false)
		}
	}
	for _, r := range leagues {
		f := composite[r.call.Function()]
		if f == nil {
			// A team's own code has no other threads to wait for.
			for _, inst := range r.choice.Block().Successors()[0].Instructions() {
				if inst.CalleeName() == "__kmpc_barrier" {
					inst.Delete()
					break
				}
			}
		}
		// The launch's buffer takes one set of numbers from each team.
		switch repeats := ir.InLoop(r.call.Block()) || f != nil && ir.InLoop(f.call.Block()); {
		case !u.Target.GPU, repeats, !r.isOfNumbers(), f == nil && !r.acrossTeams:
			r.addAlone(true)
		case f != nil:
			r.call.AddAttrs(llvm.OnFunction, llvm.StringAttr(leagueAttr, ""))
		}
	}
	return nil
})

// feeds says whether a reduction adds only to the private copies of a later one, which then does the work of both.
func (r *reduction) feeds(later *reduction) bool {
	if r == later || r.call.Function() != later.call.Function() {
		return false
	}
	fed := 0
	for _, private := range ir.ListedCopies(later.call.Operand(reduceList)) {
		// The list holds an array by a pointer to its descriptor.
		for _, user := range private.Users() {
			if user.Opcode() == llvm.Store && user.Operand(0) != private && user.Operand(0).Opcode() == llvm.Alloca {
				private = user.Operand(0)
			}
		}
		if slices.ContainsFunc(private.Users(), func(user llvm.Value) bool { return slices.Contains(r.finishing, user.Block()) }) {
			fed++
		}
	}
	return fed > 0 && r.call.Operand(reduceCount).IsInt(int64(fed))
}

func (r *reduction) isOfNumbers() bool {
	copies := ir.ListedCopies(r.call.Operand(reduceList))
	return len(copies) > 0 && !slices.ContainsFunc(copies, func(private llvm.Value) bool {
		if !ir.IsOneLocal(private) {
			return true
		}
		t := private.AllocatedType()
		if isComplex := t.Kind() == llvm.StructKind && t.StructName() == "" && t.Fields() == 2 && t.Field(0) == t.Field(1); isComplex {
			t = t.Field(0)
		}
		return t.Kind() != llvm.IntKind && t != llvm.Float() && t != llvm.Double()
	})
}

// addAlone has each thread add its own copies to the originals, under the reduction's lock if those are shared.
func (r *reduction) addAlone(locked bool) {
	m, args := r.call.Function().Module(), r.call.Args()
	lock := func(before llvm.Value, routine string) {
		if locked {
			ir.CallNamed(llvm.Before(before), m, routine, llvm.Void(), args[0], args[1], args[len(args)-1])
		}
	}
	lock(r.call, "__kmpc_critical")
	for _, block := range r.finishing {
		for _, inst := range block.Instructions() {
			if strings.HasPrefix(inst.CalleeName(), "__kmpc_end_reduce") {
				lock(inst, "__kmpc_end_critical")
				inst.Delete()
			}
		}
	}
	llvm.Before(r.choice).Jump(r.choice.Block().Successors()[1])
	r.choice.Delete()
	r.call.Delete()
}
