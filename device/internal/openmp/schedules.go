package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// ChooseSchedules settles the loops of a split `distribute parallel for`. Host IR spells
// no schedule and schedule(static) alike, so each gives out blocks, as that clause demands,
// unless the program can't tell. Neighbouring threads then take neighbouring iterations.
var ChooseSchedules = onProgram("choose-schedules", func(p *program, _ *pass.Unit) error {
	asksThread := p.reaching(func(f *function) bool { return f.asks(threadQueries...) })
	asksTeam := p.reaching(func(f *function) bool { return f.asks("omp_get_team_num") })
	for _, f := range p.order {
		for _, init := range f.callsTo(ir.LoopVariants(ThreadsInit)...) {
			if Schedule(init) != ThreadsAnyWay {
				continue
			}
			init.SetOperand(InitSchedule, llvm.Int32(ThreadsBlocked))
			if loop := findLoop(init); loop != nil && !f.loopAsksThread(asksThread) && !loop.carriesState(true) {
				loop.stepByStride()
				init.SetOperand(InitSchedule, llvm.Int32(ThreadsCyclic))
			} else if loop := findCountedLoop(init); loop != nil && loop.isFree(f, asksThread) {
				loop.stepByStride()
				init.SetOperand(InitSchedule, llvm.Int32(ThreadsCyclic))
			}
		}
		for _, init := range f.callsTo(ir.LoopVariants(TeamsInit)...) {
			// A team may also rely on getting the same iterations of two loops.
			if Schedule(init) == TeamsAnyWay && (loopAt(init).carriesState(false) ||
				slices.ContainsFunc(f.kernels, func(k *kernel) bool { return asksTeam[k.root] || len(k.teamLoops()) > 1 })) {
				init.SetOperand(InitSchedule, llvm.Int32(TeamsBlocked))
			}
		}
	}
	return nil
})

var threadQueries = []string{"omp_get_thread_num", "omp_get_ancestor_thread_num"}

// loopAsksThread leaves out a combined construct's own queries after its loop, which are those of a reduction.
func (f *function) loopAsksThread(asks map[*function]bool) bool {
	after := setOf(ir.Reach(f.callsTo("__kmpc_for_static_fini"), ir.Following))
	return slices.ContainsFunc(f.callsTo(threadQueries...), func(call llvm.Value) bool { return !after[call] }) || f.CallsIndirectly && asks[f] ||
		slices.ContainsFunc(f.reach()[1:], func(g *function) bool { return asks[g] })
}

// asks says whether a function may itself call one of some library functions.
func (f *function) asks(names ...string) bool {
	return len(f.callsTo(names...)) > 0 || f.CallsIndirectly && slices.ContainsFunc(names, func(name string) bool {
		fn := f.Function.Module().Function(name)
		return fn != 0 && ir.IsPointedTo(fn)
	})
}

func (k *kernel) teamLoops() []llvm.Value {
	var inits []llvm.Value
	for _, f := range k.reaches {
		inits = append(inits, f.callsTo(ir.LoopVariants(TeamsInit)...)...)
	}
	return inits
}

// A staticLoop is the code that runs the iterations that a static_init call deals out.
type staticLoop struct {
	init llvm.Value
	// counters are the variables that start from the lower bound.
	counters []llvm.Value
	// steps are the stores that add 1 to one. `if(simd: ...)` makes two copies of the loop, and so two steps.
	steps []llvm.Value
	// blocks are those on a way from a change of a counter back to it. before has those that lead to init.
	blocks, before map[llvm.Block]bool
	// regular says that the counters change in no other way.
	regular bool
}

func loadedFrom(v llvm.Value) llvm.Value {
	if v.Opcode() != llvm.Load {
		return 0
	}
	return ir.Strip(v.Operand(0))
}

// findLoop gives nil unless the loop is `for (i = lower; i <= upper; i += 1)`.
func findLoop(init llvm.Value) *staticLoop {
	if l := loopAt(init); l.regular && len(l.steps) > 0 {
		return l
	}
	return nil
}

func loopAt(init llvm.Value) *staticLoop {
	l := &staticLoop{init: init, blocks: map[llvm.Block]bool{}, regular: true}
	lower := ir.Strip(init.Operand(InitLower))
	for _, store := range ir.Select(init.Function(), llvm.Store) {
		if counter := ir.Strip(store.Operand(1)); loadedFrom(store.Operand(0)) == lower && counter.Opcode() == llvm.Alloca && !slices.Contains(l.counters, counter) {
			l.counters = append(l.counters, counter)
		}
	}
	var changes []llvm.Block
	for _, counter := range l.counters {
		for _, use := range ir.AddressUses(counter) {
			switch user := use.User; {
			case user.Opcode() == llvm.Load, isLifetime(user):
			case user.Opcode() != llvm.Store || use.StoresAddress():
				l.regular = false
			case loadedFrom(user.Operand(0)) != lower:
				sum := user.Operand(0)
				l.regular = l.regular && sum.Opcode() == llvm.Add && loadedFrom(sum.Operand(0)) == counter && sum.Operand(1).IsInt(1)
				l.steps, changes = append(l.steps, user), append(changes, user.Block())
			}
		}
	}
	flow, start := ir.NewFlow(init.Function()), init.Block()
	l.before = setOf(ir.Reach([]llvm.Block{start}, func(b llvm.Block) []llvm.Block { return flow.Predecessors[b] }))
	ahead := setOf(ir.Between(changes, start))
	for _, block := range ir.Reach(changes, func(b llvm.Block) []llvm.Block {
		return slices.DeleteFunc(slices.Clone(flow.Predecessors[b]), func(from llvm.Block) bool { return !ahead[from] })
	}) {
		l.blocks[block] = true
	}
	return l
}

// stepByStride has the loop step by the stride that the runtime gives.
func (l *staticLoop) stepByStride() {
	for _, step := range l.steps {
		sum := step.Operand(0)
		sum.SetOperand(1, llvm.Before(sum).Load(sum.Type(), l.init.Operand(InitStride)))
	}
}

// carriesState says whether an iteration may learn which others ran before it, from a variable that gets a value before
// the loop and changes within it. A reduction's doesn't count. In a combined construct, only that starts from a constant.
func (l *staticLoop) carriesState(combined bool) bool {
	return slices.ContainsFunc(ir.Select(l.init.Function(), llvm.Alloca), func(variable llvm.Value) bool {
		var within []ir.Use
		started := false
		for _, use := range ir.AddressUses(variable) {
			switch user := use.User; {
			case user == l.init, slices.Contains(l.steps, user), listsForReduction(use), user.HasTag(OwnCopyTag):
				return false
			case l.blocks[user.Block()]:
				within = append(within, use)
			case user.Opcode() == llvm.Load, isLifetime(user), !l.before[user.Block()]:
			default:
				started = started || !combined || user.Opcode() != llvm.Store || !user.Operand(0).IsConstant()
			}
		}
		return started && !onlyReadBy(within)
	})
}

func listsForReduction(use ir.Use) bool {
	return use.StoresAddress() && ir.Base(use.User.Operand(1)).Opcode() == llvm.Alloca &&
		slices.ContainsFunc(ir.AddressUses(ir.Base(use.User.Operand(1))), func(list ir.Use) bool {
			return ir.IsRuntimeCall(list.User) && strings.Contains(list.User.CalleeName(), "reduce")
		})
}
