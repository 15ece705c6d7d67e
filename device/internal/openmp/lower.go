package openmp

import (
	"fmt"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// frameBytes is room for the runtime's struct frame.
const frameBytes = 96

// A program is a linked module under lowering.
type program struct {
	module llvm.Module
	// runtime is the device runtime, not yet linked.
	runtime   llvm.Module
	target    *target.Traits
	functions map[llvm.Value]*function
	order     []*function
	kernels   []*kernel
	// globalised has the slots that the front end says threads may share.
	globalised map[llvm.Value]bool
	finishing  map[llvm.Block]bool
}

// Lower rewrites a module's OpenMP calls into those of runtime, and describes
// each of the kernels, in order.
func Lower(m, runtime llvm.Module, t *target.Traits, kernels []llvm.Value) ([]offload.Kernel, error) {
	// Workers find a region by its number, so clang's wrappers go unused.
	for _, call := range ir.Calls(m, ParallelEntry) {
		call.SetOperand(parallelWrapper, llvm.Null(call.Operand(parallelWrapper).Type()))
	}
	reduceArraysInTurn(m, t)
	if err := ir.RunPasses(m, "globaldce"); err != nil {
		return nil, err
	}
	settleSlots(m)
	globalised := slotsFromAllocations(m)
	alignReducedSlots(m)
	if t.Lockstep {
		takeLocksInTurn(m)
	}

	p := &program{module: m, runtime: runtime, target: t, functions: map[llvm.Value]*function{},
		globalised: globalised, finishing: finishingBlocks(m)}
	if err := p.analyse(kernels); err != nil {
		return nil, err
	}
	p.shareSlots()
	p.spreadCombinedLoops()
	saturateLoopSteps(m)
	if err := p.rewriteCalls(); err != nil {
		return nil, err
	}
	described := make([]offload.Kernel, len(p.kernels))
	for i, k := range p.kernels {
		described[i] = k.describe(t)
	}
	return described, nil
}

func (p *program) analyse(kernels []llvm.Value) error {
	for _, node := range ir.NewGraph(p.module, ParallelEntry).Nodes {
		f := &function{Node: node}
		p.functions[node.Function] = f
		p.order = append(p.order, f)
	}
	sizedByICVs := len(ir.Calls(p.module, "omp_set_num_threads", "omp_set_max_active_levels")) > 0
	var number int64
	for _, f := range p.order {
		for _, callee := range f.Callees {
			f.callees = append(f.callees, p.functions[callee.Function])
		}
		for _, call := range f.callsTo(ParallelEntry) {
			outlined := p.functions[ir.Strip(call.Operand(parallelOutlined))]
			if outlined == nil {
				return fmt.Errorf("%s starts a parallel region whose body is not in the module", ir.DescribeSite(call))
			}
			number++
			whole := !sizedByICVs && call.Operand(parallelCondition).IsInt(1) && call.Operand(parallelThreads).IsInt(AnyThreads)
			f.regions = append(f.regions, &region{call: call, outlined: outlined, whole: whole, number: number})
		}
	}
	for _, fn := range kernels {
		k, err := p.newKernel(fn)
		if err != nil {
			return err
		}
		p.kernels = append(p.kernels, k)
		k.root.enter(k.place)
		for _, f := range k.reaches {
			f.kernels = append(f.kernels, k)
		}
	}
	p.planFrames()
	return nil
}

func (p *program) rewriteCalls() error {
	for _, f := range p.order {
		for _, r := range f.regions {
			r.body = p.regionBody(r)
		}
	}
	for _, f := range p.order {
		if f.context&anyPlace == 0 {
			// Only its address is used, so it never runs.
			f.context |= inSerialTeam
		}
		for _, call := range f.LibraryCalls {
			if err := p.passContext(f, call); err != nil {
				return err
			}
		}
		for _, r := range f.regions {
			args := r.call.Args()
			whole := llvm.Int32(0)
			if r.whole {
				whole = llvm.Int32(1)
			}
			ir.Redirect(r.call, p.entry("__offcc_parallel"+inContext), []llvm.Value{f.context.value(),
				args[parallelCondition], args[parallelThreads], whole, llvm.Int32(r.number), r.body, args[parallelArgs], args[parallelCount]})
		}
	}
	for _, k := range p.kernels {
		p.rewriteStart(k)
	}
	return nil
}

// entry declares one of the runtime's functions, or returns 0 if it has none such.
func (p *program) entry(name string) llvm.Value {
	definition := p.runtime.Function(name)
	if definition == 0 {
		return 0
	}
	return p.module.Declare(name, definition.ValueType())
}

func (p *program) passContext(f *function, call llvm.Value) error {
	name := call.CalleeName()
	for _, suffix := range []string{inContext, withFrame} {
		entry := p.entry(name + suffix)
		if entry != 0 && !ir.Redirect(call, entry, append([]llvm.Value{f.context.value()}, call.Args()...)) {
			return fmt.Errorf("%s calls %s with the wrong type, %s", ir.DescribeSite(call), name, call.CallType())
		}
	}
	return nil
}

// regionBody writes the function that calls a region's code with an array of arguments.
func (p *program) regionBody(r *region) llvm.Value {
	outlined := r.outlined.Function
	body := ir.Helper(p.module, outlined.Name()+".body", ir.Ptr())
	end := ir.Body(body)
	zero := ir.Slot(body, llvm.Int(32), 0)
	b := llvm.Before(end)
	b.Store(llvm.Int32(0), zero)
	params := outlined.ValueType().Params()
	args := make([]llvm.Value, len(params))
	for i, param := range params {
		// The first two point to thread numbers that this runtime ignores.
		arg := zero
		if i >= 2 {
			arg = b.Load(ir.Ptr(), b.GEP(ir.Ptr(), body.Params()[0], llvm.Int32(int64(i-2))))
		}
		args[i] = b.Convert(arg, param)
	}
	b.Call(outlined, args...)
	return body
}

// regionSwitch writes the function by which a kernel's workers run a region.
// Direct calls spare them the registers and stack that an indirect one costs.
func (p *program) regionSwitch(k *kernel) llvm.Value {
	run := ir.Helper(p.module, k.root.Function.Name()+".regions", llvm.Int(32), ir.Ptr())
	done := run.AddBlock("done")
	llvm.AtEnd(done).Return()
	var cases []llvm.Case
	for _, f := range k.root.reachInPlace() {
		for _, r := range f.regions {
			block := run.AddBlock("region")
			b := llvm.AtEnd(block)
			b.Call(r.body, run.Params()[1])
			b.Jump(done)
			cases = append(cases, llvm.Case{Value: llvm.Int32(r.number), To: block})
		}
	}
	llvm.AtEnd(run.Entry()).Switch(run.Params()[0], done, cases)
	return run
}

func (p *program) rewriteStart(k *kernel) {
	fn, context := k.root.Function, k.place|k.root.context&keepsFrames
	if k.start != 0 {
		fn = k.start.Function()
	}
	if k.reductionBytes > 0 {
		context |= readsLaunchEnv
	}
	null := llvm.Null(ir.Ptr())
	frame, run := null, null
	if context&keepsFrames != 0 {
		frame = ir.Slot(fn, llvm.Array(llvm.Int(8), frameBytes), 8)
	}
	if k.place == inMainThread {
		run = p.regionSwitch(k)
	}
	start := p.entry("__offcc_kernel_start" + inContext)
	if k.start != 0 {
		ir.Redirect(k.start, start, []llvm.Value{context.value(), k.start.Operand(1), frame, run})
	} else if frame != null {
		llvm.Before(frame.Next()).Call(start, context.value(), null, frame, null)
	}
}
