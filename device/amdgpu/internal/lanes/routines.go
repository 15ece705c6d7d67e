package lanes

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/amdgpu"
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// leastStackBytes is the room that a root keeps for routines' frames.
const leastStackBytes = 8 << 10

// A routine is a recursive function with cuts. Its lanes may stand at different depths,
// so its frames lie in an array of the root's, and each call of fn runs one step, from a cut to the next.
type routine struct {
	machine
	// standIn has the function's name and type, and is a root. It serves kernels that never wait.
	standIn llvm.Value
	// overflow serves calls for whose frames the array has no more room. It is standIn, unless the routine yields.
	overflow llvm.Value
	// These allocas are how a caller and the routine talk. back is the state to return to.
	params       []llvm.Value
	back, result llvm.Value
	// offsets places in the frame the allocas that outlast a step.
	offsets    map[llvm.Value]uint64
	frameBytes uint64
}

func (s *scheduler) newRoutines(functions []llvm.Value) []*routine {
	i32, private := llvm.Int(32), llvm.Pointer(llvm.AddrSpace(amdgpu.Private))
	var routines []*routine
	for _, old := range functions {
		name, signature := old.Name(), old.ValueType()
		for i := range old.Params() {
			if old.Attr(llvm.OnParam(i), "byval") != 0 {
				ir.CopyByValue(old, i)
			}
		}
		old.SetName("")
		r := &routine{standIn: s.module.AddFunction(name, signature)}
		r.fn = s.module.AddFunction(name+".step", llvm.Signature(i32, i32, private, private))
		r.fn.TakeBody(old)
		r.fn.CopyTraits(old)
		if r.overflow = r.standIn; s.yields[old] {
			r.overflow = s.module.AddFunction(name+".overflow", signature)
		}
		for _, fn := range []llvm.Value{r.fn, r.standIn, r.overflow} {
			fn.SetLinkage(llvm.Internal)
			fn.AddAttrs(llvm.OnFunction, old.Attrs(llvm.OnFunction)...)
			fn.RemoveAttrs(llvm.OnFunction, "memory", "noreturn", "alwaysinline")
		}
		r.stack, r.room = r.fn.Params()[1], r.fn.Params()[2]
		start := ir.AfterAllocas(r.fn)
		for _, param := range old.Params() {
			slot := newSlot(r.fn, param.Type())
			param.ReplaceWith(llvm.Before(start).Load(param.Type(), slot))
			r.params = append(r.params, slot)
		}
		r.back = newSlot(r.fn, i32)

		if signature.Result() != llvm.Void() {
			r.result = newSlot(r.fn, signature.Result())
		}
		for _, root := range slices.Compact([]llvm.Value{r.standIn, r.overflow}) {
			r.defineRoot(root, old)
		}
		old.ReplaceWith(r.standIn)
		old.Delete()
		delete(s.meets, old)
		s.routines[r.standIn], routines = r, append(routines, r)
	}
	return routines
}

// defineRoot has a function of the old one's type call the routine.
func (r *routine) defineRoot(root, old llvm.Value) {
	root.SetCallConv(old.CallConv())
	copyParamAttrs(root, old, len(r.params))
	b := llvm.AtEnd(root.AddBlock("entry"))
	call := b.Call(r.standIn, root.Params()...)
	copyParamAttrs(call, old, len(r.params))
	if r.result == 0 {
		b.Return()
	} else {
		b.ReturnValue(call)
	}
}

// routinesOf lists the routines that may run while a machine does.
func (s *scheduler) routinesOf(m *machine) []*routine {
	called := func(m *machine) (routines []*routine) {
		for _, c := range m.cuts {
			if c.call != 0 {
				routines = append(routines, s.routines[c.call.Callee()])
			}
		}
		return routines
	}
	return ir.Reach(called(m), func(r *routine) []*routine { return called(&r.machine) })
}

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

func (s *scheduler) layOut(routines []*routine) {
	for _, r := range routines {
		r.offsets = map[llvm.Value]uint64{}
		predecessors := r.predecessors()
		for _, alloca := range ir.Select(r.fn, llvm.Alloca) {
			if alloca == r.back || alloca == r.result || slices.Contains(r.params, alloca) || r.outlastsStep(alloca, predecessors) {
				size, _ := ir.AllocaSize(alloca)
				r.offsets[alloca] = alignUp(r.frameBytes, alloca.Align())
				r.frameBytes, s.frameAlign = r.offsets[alloca]+size, max(s.frameAlign, alloca.Align())
			}
		}
	}
	for _, r := range routines {
		r.frameBytes = alignUp(r.frameBytes, s.frameAlign)
		s.stackBytes = max(s.stackBytes, r.frameBytes, alignUp(leastStackBytes, s.frameAlign))
	}
}

// predecessors includes the blocks to which routines return, though nothing leads to those yet.
func (m *machine) predecessors() map[llvm.Block][]llvm.Block {
	found := map[llvm.Block][]llvm.Block{}
	for _, block := range m.fn.Blocks() {
		for _, next := range block.Successors() {
			found[next] = append(found[next], block)
		}
	}
	return found
}

// outlastsStep says whether an alloca may be read in a step that has not first written all of it.
func (m *machine) outlastsStep(alloca llvm.Value, predecessors map[llvm.Block][]llvm.Block) bool {
	var reading []llvm.Block
	writing := map[llvm.Block]bool{}
	for _, user := range alloca.Users() {
		switch op := user.Opcode(); {
		case op == llvm.Store && user.Operand(0).Type() == alloca.AllocatedType() && user.Operand(0) != alloca && alloca.Operand(0).IsInt(1):
			writing[user.Block()] = true
		case op != llvm.Load:
			return true
		case !followsStore(user):
			reading = append(reading, user.Block())
		}
	}
	live := ir.Reach(reading, func(block llvm.Block) []llvm.Block {
		return slices.DeleteFunc(slices.Clone(predecessors[block]), func(from llvm.Block) bool { return writing[from] })
	})
	return slices.ContainsFunc(m.cuts, func(c cut) bool { return slices.Contains(live, c.to) })
}

func followsStore(load llvm.Value) bool {
	for inst := load.Previous(); inst != 0; inst = inst.Previous() {
		if inst.Opcode() == llvm.Store && inst.Operand(1) == load.Operand(0) {
			return true
		}
	}
	return false
}

// inFrame gives the address of a routine's alloca, in the frame that starts at an offset of a machine's stack.
func (m *machine) inFrame(b llvm.Builder, frame llvm.Value, r *routine, alloca llvm.Value) llvm.Value {
	return b.GEP(llvm.Int(8), m.stack, b.Binary(llvm.Add, frame, llvm.Int32(int64(r.offsets[alloca]))))
}

// makeStep has a routine start at the state that it is given, and return the next.
func (s *scheduler) makeStep(r *routine) {
	i32, entry := llvm.Int(32), r.fn.Entry()
	r.leave = func(from llvm.Block, state llvm.Value) { llvm.AtEnd(from).ReturnValue(state) }
	for _, exit := range ir.Returns(r.fn) {
		b, block := llvm.Before(exit), exit.Block()
		if r.result != 0 {
			b.Store(exit.Operand(0), r.result)
		}
		b.Store(b.Binary(llvm.Add, b.Load(i32, r.room), llvm.Int32(int64(r.frameBytes))), r.room)
		back := b.Load(i32, r.back)
		exit.Delete()
		r.leave(block, back)
	}
	entry.Terminator().Delete()
	cases := r.cases()
	llvm.AtEnd(entry).Switch(r.fn.Params()[0], cases[0].To, cases[1:])
}

// moveToFrame comes last, since the allocas also name the places in a frame.
func (r *routine) moveToFrame() {
	first := r.fn.Entry().First()
	for first.Opcode() == llvm.Alloca {
		first = first.Next()
	}
	frame := llvm.Before(first).Load(llvm.Int(32), r.room)
	for _, alloca := range ir.Select(r.fn, llvm.Alloca) {
		if _, moves := r.offsets[alloca]; !moves {
			continue
		}
		for _, user := range alloca.Users() {
			if strings.HasPrefix(user.CalleeName(), "llvm.lifetime.") {
				user.Delete()
			}
		}
		ir.Replace(alloca, r.inFrame(llvm.Before(first), frame, r, alloca))
	}
}

// pushFrame has the call before a cut start its routine in a new frame, if there is room for one.
func (s *scheduler) pushFrame(m *machine, c cut) {
	i32, r := llvm.Int(32), s.routines[c.call.Callee()]
	size := llvm.Int32(int64(r.frameBytes))
	c.call.SetCallee(r.overflow)
	choice, push := llvm.SplitBefore(c.call, "choice"), m.fn.AddBlock("push")
	b := llvm.AtEnd(choice)
	room := b.Load(i32, m.room)
	b.Branch(b.Compare(llvm.UnsignedLess, room, size), c.from, push)

	b = llvm.AtEnd(push)
	frame := b.Binary(llvm.Sub, room, size)
	for i, arg := range c.call.Args() {
		b.Store(arg, m.inFrame(b, frame, r, r.params[i]))
	}
	b.Store(c.state, m.inFrame(b, frame, r, r.back))
	b.Store(frame, m.room)
	m.leave(push, r.cuts[0].state)

	if c.result != 0 {
		llvm.Before(c.call.Next()).Store(c.call, c.result)
		b = llvm.Before(c.to.Terminator())
		frame = b.Binary(llvm.Sub, b.Load(i32, m.room), size)
		b.Store(b.Load(c.call.Type(), m.inFrame(b, frame, r, r.result)), c.result)
	}
}

// mostYields is how often a lane yields in one call of an overflow before it gives up.
const mostYields = 1 << 20

// limitYields counts a lane's yields before an instruction. An overflow runs only the lanes that
// have entered it, so one that waits there for another of its wavefront would wait for ever.
func (s *scheduler) limitYields(m *machine, state, before llvm.Value) {
	i32 := llvm.Int(32)
	count := newSlot(m.fn, i32)
	llvm.Before(m.fn.Entry().Terminator()).Store(llvm.Int32(0), count)
	b := llvm.Before(before)
	yields := b.Compare(llvm.Equal, b.Binary(llvm.And, b.Load(i32, state), llvm.Int32(int64(stopKinds)-1)), llvm.Int32(int64(yielding)))
	total := b.Binary(llvm.Add, b.Load(i32, count), b.Cast(llvm.ZExt, yields, i32))
	b.Store(total, count)
	b = llvm.Before(ir.If(b.Compare(llvm.Equal, total, llvm.Int32(mostYields)), before))
	// The emulator explains this trap. A GPU's handler may ignore it, and not the next.
	b.Assembly("s_trap 14")
	ir.CallNamed(b, s.module, "llvm.trap", llvm.Void())
}
