package split

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

type forkKind int

const (
	teamsFork forkKind = iota
	parallelFork
	// A serialFork is the direct call that an `if` clause takes when it is false.
	serialFork
)

// A fork is a host call that starts a teams or parallel region.
type fork struct {
	kind     forkKind
	call     llvm.Value
	outlined llvm.Value
	// firstArg is the position in the call of the outlined function's third parameter.
	firstArg int
	// condition is the flag of __kmpc_fork_call_if, or 0.
	condition llvm.Value
}

// serialStart and serialEnd surround the serial path of an `if` clause.
const serialStart, serialEnd = "__kmpc_serialized_parallel", "__kmpc_end_serialized_parallel"

// threadParams counts the pointers to thread numbers that outlined functions take first.
const threadParams = 2

func (f *fork) args() []llvm.Value {
	return f.call.Args()[f.firstArg:][:len(f.outlined.Params())-threadParams]
}

// body is the function that holds the region's code.
func (f *fork) body() llvm.Value { return openmp.DebugBody(f.outlined) }

// A forkSet holds a module's forks in order, and by their calls.
type forkSet struct {
	all    []*fork
	byCall map[llvm.Value]*fork
}

// findForks leaves out a call of another shape, which ConvertForks then makes fail the link.
func findForks(m llvm.Module) *forkSet {
	forks := &forkSet{byCall: map[llvm.Value]*fork{}}
	add := func(f *fork) {
		if f.outlined.Kind() == llvm.FunctionKind && !f.outlined.IsDeclaration() {
			if captured := len(f.outlined.Params()) - threadParams; captured >= 0 && captured <= len(f.call.Args())-f.firstArg {
				forks.all = append(forks.all, f)
				forks.byCall[f.call] = f
			}
		}
	}
	for _, call := range ir.Calls(m, "__kmpc_fork_teams") {
		add(&fork{kind: teamsFork, call: call, outlined: ir.Strip(call.Operand(2)), firstArg: 3})
	}
	for _, call := range ir.Calls(m, "__kmpc_fork_call") {
		add(&fork{kind: parallelFork, call: call, outlined: ir.Strip(call.Operand(2)), firstArg: 3})
	}
	for _, call := range ir.Calls(m, "__kmpc_fork_call_if") {
		add(&fork{kind: parallelFork, call: call, outlined: ir.Strip(call.Operand(2)), firstArg: 4, condition: call.Operand(3)})
	}
	for _, start := range ir.Calls(m, serialStart) {
		if call := serialRegion(start); call != 0 {
			add(&fork{kind: serialFork, call: call, outlined: call.Callee(), firstArg: threadParams})
		}
	}
	return forks
}

// serialRegion finds the call of a region's code on the serial path of an `if` clause, or
// gives 0. It is the last call before that path ends; earlier ones compute its arguments.
func serialRegion(start llvm.Value) llvm.Value {
	var last llvm.Value
	seen := map[llvm.Block]bool{}
	for inst := start.Next(); inst.CalleeName() != serialEnd; {
		if ir.CallsProgram(inst) {
			last = inst
		}
		block := inst.Block()
		if inst = inst.Next(); inst != 0 {
			continue
		}
		if len(block.Successors()) != 1 || seen[block] {
			return 0
		}
		seen[block], inst = true, block.Successors()[0].First()
	}
	return last
}

// in lists the forks that a function makes.
func (s *forkSet) in(fn llvm.Value) []*fork {
	var made []*fork
	for _, inst := range fn.Instructions() {
		if f := s.byCall[inst]; f != nil {
			made = append(made, f)
		}
	}
	return made
}

// teamBody gives the function that a kernel's teams each run.
func (s *forkSet) teamBody(kernel llvm.Value) llvm.Value {
	body := openmp.DebugBody(kernel)
	for _, f := range s.in(body) {
		if f.kind == teamsFork {
			return f.body()
		}
	}
	return body
}

// ConvertForks gives the forks their device forms. One that it can't convert fails the link if a kernel reaches it.
var ConvertForks = derivingForGPU("convert-forks", func(u *pass.Unit) error {
	convertForks(u.Module)
	if err := runOnAll(u.Module, "function(unreachableblockelim)"); err != nil {
		return err
	}
	return ir.RunPasses(u.Module, "globaldce")
})

func convertForks(m llvm.Module) {
	forks := findForks(m)
	for _, start := range ir.Calls(m, serialStart) {
		if forks.byCall[serialRegion(start)] == nil {
			ir.MarkUnsupported(start, "an `if` clause whose serial path has an unknown form")
		}
	}
	for _, call := range ir.Calls(m, "__kmpc_fork_teams", "__kmpc_fork_call", "__kmpc_fork_call_if") {
		if forks.byCall[call] == nil {
			ir.MarkUnsupported(call, "a region whose body is not a function of the same file")
			call.Delete()
		}
	}
	// The host's runtime remembers a num_threads clause until the next fork; here a local does.
	requests := map[llvm.Value]llvm.Value{}
	unset := llvm.Int32(openmp.AnyThreads)
	for _, push := range ir.Calls(m, "__kmpc_push_num_threads", "__kmpc_push_num_threads_strict") {
		fn := push.Function()
		if len(forks.in(fn)) == 0 {
			ir.MarkUnsupported(push, "a num_threads clause apart from its region")
		}
		if requests[fn] == 0 {
			requests[fn] = ir.NewAlloca(fn, llvm.Int(32), 0)
			llvm.Before(ir.AfterAllocas(fn)).Store(unset, requests[fn])
		}
		llvm.Before(push).Store(push.Operand(2), requests[fn])
		push.Delete()
	}
	for _, f := range forks.all {
		if f.kind == teamsFork {
			runInPlace(f)
			continue
		}
		threads := unset
		if request := requests[f.call.Function()]; request != 0 {
			b := llvm.Before(f.call)
			threads = b.Load(llvm.Int(32), request)
			b.Store(unset, request)
		}
		startRegion(f, threads)
	}
	for _, call := range ir.Calls(m, serialStart, serialEnd) {
		call.Delete()
	}
}

// runInPlace calls a teams region directly: the launch has made the teams.
func runInPlace(f *fork) {
	zero := ir.NewAlloca(f.call.Function(), llvm.Int(32), 0)
	llvm.Before(f.call).Store(llvm.Int32(0), zero)
	if !ir.Redirect(f.call, f.outlined, append([]llvm.Value{zero, zero}, f.args()...)) {
		ir.MarkUnsupported(f.call, "a teams region whose arguments are not pointers or integers")
	}
}

func startRegion(f *fork, threads llvm.Value) {
	fn, captured := f.call.Function(), f.args()
	array := ir.NewAlloca(fn, llvm.Array(ir.Ptr(), uint64(len(captured))), 0)
	b := llvm.Before(f.call)
	for i, arg := range captured {
		if arg = b.Convert(arg, ir.Ptr()); arg == 0 {
			ir.MarkUnsupported(f.call, "a parallel region whose arguments are not pointers or integers")
			return
		}
		b.Store(arg, b.GEP(ir.Ptr(), array, llvm.Int32(int64(i))))
	}
	condition := llvm.Int32(1)
	if f.kind == serialFork {
		condition = llvm.Int32(0)
	} else if f.condition != 0 {
		condition = f.condition
	}
	const anyBinding, notStrict = -1, 0
	null := llvm.Null(ir.Ptr())
	ir.CallNamed(b, fn.Module(), openmp.ParallelEntry, llvm.Void(), null, llvm.Int32(0), condition, threads,
		llvm.Int32(anyBinding), f.outlined, null, array, llvm.Int64(int64(len(captured))), llvm.Int32(notStrict))
	f.call.Delete()
}
