package openmp

import (
	"slices"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// A program is the analysis of a linked module. It holds until a pass adds or removes calls.
type program struct {
	module    llvm.Module
	target    *target.Traits
	functions map[llvm.Value]*function
	order     []*function
	kernels   []*kernel
	// finishing has the code that one thread runs to end a region's reduction.
	finishing map[llvm.Block]bool
	// hiddenCallees has the numbers of parameters of the library functions that pointers may lead to.
	hiddenCallees map[int]bool
	trails        map[llvm.Value]trail
}

// onProgram makes a pass for GPUs of a function that needs the analysis.
func onProgram(name string, run func(*program, *pass.Unit) error) pass.Pass {
	return pass.Pass{Name: name, When: pass.OnGPU, Run: func(u *pass.Unit) error {
		p, err := analyse(u)
		if err != nil {
			return err
		}
		return run(p, u)
	}}
}

func analyse(u *pass.Unit) (*program, error) {
	p := &program{module: u.Module, target: u.Target, functions: map[llvm.Value]*function{},
		finishing: finishingBlocks(u.Module), hiddenCallees: map[int]bool{}, trails: map[llvm.Value]trail{}}
	for _, node := range ir.NewGraph(p.module, ParallelEntry).Nodes {
		f := &function{Node: node}
		p.functions[node.Function] = f
		p.order = append(p.order, f)
	}
	for _, fn := range p.module.Functions() {
		if fn.IsDeclaration() && !ir.IsIntrinsic(fn.Name()) && ir.IsPointedTo(fn) {
			p.hiddenCallees[len(fn.ValueType().Params())] = true
		}
	}
	if err := p.findRegions(); err != nil {
		return nil, err
	}
	for f := range p.reaching(func(f *function) bool { return len(f.regions) > 0 }) {
		f.leads = true
	}
	for _, fn := range u.Kernels {
		k, err := p.newKernel(fn)
		if err != nil {
			return nil, err
		}
		p.kernels = append(p.kernels, k)
		k.root.enter(k.place)
		for _, f := range k.reaches {
			f.kernels = append(f.kernels, k)
		}
	}
	return p, nil
}

func (p *program) findRegions() error {
	sizedByICVs := slices.ContainsFunc([]string{"omp_set_num_threads", "omp_set_max_active_levels"}, func(name string) bool {
		return p.module.Function(name) != 0 && p.module.Function(name).IsUsed()
	})
	var number int64
	for _, f := range p.order {
		for _, node := range f.Callees {
			callee := p.functions[node.Function]
			f.callees, callee.callers = append(f.callees, callee), append(callee.callers, f)
		}
		for _, call := range f.callsTo(ParallelEntry) {
			if len(call.Args()) <= parallelCount {
				return pass.Errorf(call, "calls %s with the wrong type, %s", ParallelEntry, call.CallType())
			}
			outlined := p.functions[ir.Strip(call.Operand(parallelOutlined))]
			if outlined == nil {
				return pass.Errorf(call, "starts a parallel region whose body is not in the module")
			}
			number++
			whole := !sizedByICVs && call.Operand(parallelCondition).IsInt(1) && call.Operand(parallelThreads).IsInt(AnyThreads)
			f.regions = append(f.regions, &region{call: call, outlined: outlined, whole: whole, number: number})
			outlined.callers = append(outlined.callers, f)
		}
	}
	return nil
}

// reaching finds the functions that pass a test, or may run one that does, in their own place or in a region.
func (p *program) reaching(test func(*function) bool) map[*function]bool {
	found := map[*function]bool{}
	seeds := slices.DeleteFunc(slices.Clone(p.order), func(f *function) bool { return !test(f) })
	for _, f := range ir.Reach(seeds, func(f *function) []*function { return f.callers }) {
		found[f] = true
	}
	return found
}

// finishingBlocks leaves out a reduction of another shape, whose last step then counts as any other write.
func finishingBlocks(m llvm.Module) map[llvm.Block]bool {
	finishing := map[llvm.Block]bool{}
	for _, call := range ir.Calls(m, RegionReduce) {
		update, done, ok := ReductionBranch(call)
		if !ok {
			continue
		}
		for _, block := range ir.Reach([]llvm.Block{update}, func(b llvm.Block) []llvm.Block {
			return slices.DeleteFunc(b.Successors(), func(next llvm.Block) bool { return next == done })
		}) {
			finishing[block] = true
		}
	}
	return finishing
}
