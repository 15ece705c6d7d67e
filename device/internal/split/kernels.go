package split

import (
	"slices"
	"strconv"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// The attributes that describe a GPU's kernel until EncloseKernels gives it an environment.
const (
	// threadsAttr is openmp.Config.MaxThreads. Every region's kernel has it.
	threadsAttr = "offcc-max-threads"
	spmdAttr    = "offcc-spmd"
)

// MakeKernels turns the fallback that each entry names into a kernel.
var MakeKernels = deriving("make-kernels", func(u *pass.Unit) error {
	entries, err := readEntries(u)
	if err != nil {
		return err
	}
	forks, graph := findForks(u.Module), ir.NewGraph(u.Module, "")
	var limits []uint32
	entries = slices.DeleteFunc(entries, func(e entry) bool { return !e.isKernel() })
	for _, e := range entries {
		limits = append(limits, maxThreads(u.Module.Function(e.name), e.address, forks, graph))
	}
	for i, e := range entries {
		if kernel := makeKernel(u.Module.Function(e.name)); u.Target.GPU {
			kernel.AddAttrs(llvm.OnFunction, llvm.StringAttr(threadsAttr, strconv.Itoa(int(limits[i]))))
		}
	}
	return nil
})

// makeKernel gives a region's host function the leading pointer that kernels take.
func makeKernel(fallback llvm.Value) llvm.Value {
	kernel := ir.MoveBody(fallback, llvm.Signature(llvm.Void(), slices.Insert(fallback.ValueType().Params(), 0, ir.Ptr())...), 1)
	kernel.SetLinkage(llvm.WeakODR)
	kernel.SetVisibility(llvm.Protected)
	for i, param := range fallback.Params() {
		param.ReplaceWith(kernel.Params()[i+1])
	}
	retire(fallback)
	return kernel
}

// retire deletes a region's host function, whose body has moved. Only host code may have called it.
func retire(fallback llvm.Value) {
	fallback.ReplaceWith(fallback.Module().Declare(ir.UnsupportedName("a target region inside device code"), fallback.ValueType()))
	fallback.Delete()
}

// defaultMaxThreads is clang's limit too. Higher ones leave each thread fewer registers.
const defaultMaxThreads = 256

// maxThreads is 0, for no limit, when the region's clauses may ask for a number of threads, or
// when its code can see whether it has as many as OMP_TEAMS_THREAD_LIMIT allows.
// id is the address by which the host's code names the region.
func maxThreads(fallback, id llvm.Value, forks *forkSet, graph *ir.Graph) uint32 {
	for _, launch := range id.Users() {
		const threadLimit = 3
		if launch.CalleeName() != "__tgt_target_kernel" {
			continue
		}
		if limit, constant := launch.Operand(threadLimit).Int(); !constant || limit > defaultMaxThreads {
			return 0
		} else if limit <= 0 && countsThreads(graph.Node(fallback)) {
			return 0
		}
	}
	for _, fn := range []llvm.Value{openmp.DebugBody(fallback), forks.teamBody(fallback)} {
		if slices.ContainsFunc(fn.Instructions(), func(inst llvm.Value) bool {
			switch inst.CalleeName() {
			case "__kmpc_push_num_teams", "__kmpc_push_num_teams_51":
				return !inst.Args()[len(inst.Args())-1].IsInt(0)
			case "__kmpc_push_num_threads", "__kmpc_push_num_threads_strict":
				return true
			}
			return false
		}) {
			return 0
		}
	}
	return defaultMaxThreads
}

func countsThreads(fallback *ir.Node) bool {
	return fallback != nil && slices.ContainsFunc(fallback.Reach(), func(n *ir.Node) bool {
		return slices.ContainsFunc(n.LibraryCalls, func(call llvm.Value) bool {
			return slices.Contains([]string{"omp_get_num_threads", "omp_get_max_threads", "omp_get_thread_limit", "omp_get_teams_thread_limit",
				"omp_get_team_size", "omp_get_thread_num"}, call.CalleeName())
		})
	})
}

func regionKernels(m llvm.Module) []llvm.Value {
	return slices.DeleteFunc(ir.Definitions(m), func(fn llvm.Value) bool { return fn.Attr(llvm.OnFunction, threadsAttr) == 0 })
}

// EncloseKernels starts and ends each region's kernel as a front end would.
var EncloseKernels = derivingForGPU("enclose-kernels", func(u *pass.Unit) error {
	for _, kernel := range regionKernels(u.Module) {
		threads, err := strconv.ParseUint(kernel.Attr(llvm.OnFunction, threadsAttr).Text(), 10, 32)
		if err != nil {
			return err
		}
		config := openmp.Config{SPMD: kernel.Attr(llvm.OnFunction, spmdAttr) != 0, MaxThreads: uint32(threads)}
		kernel.RemoveAttrs(llvm.OnFunction, threadsAttr, spmdAttr)
		openmp.Enclose(kernel, u.Target, config)
	}
	return nil
})
