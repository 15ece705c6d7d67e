package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

const (
	// maxSteps bounds the work for one address, which then counts as lost.
	maxSteps = 50_000
	// maxOffsets is how many paths a value may have before its offset is taken
	// as unknown, which ends a loop that steps a pointer.
	maxOffsets   = 4
	pointerBytes = 8
)

// A trail is all that may be done with a local's address.
type trail struct {
	// lost says that the trace can't tell, so any thread may do anything. The rest is then incomplete.
	lost bool
	// atomic says that the local is updated atomically.
	atomic bool
	// inRegion says that the address reaches a parallel region. The next three are
	// about such regions: reduced is for the last step of a reduction into the local.
	inRegion, read, written, reduced bool
	// calledOutside says that the address is passed to a function of the user's, outside regions.
	calledOutside bool
}

// A carrier is a value, of any type, from whose bits the address may be reached.
type carrier struct {
	value llvm.Value
	path
	origin
}

// An origin says how an address came to a value.
type origin struct {
	// byRegion says that it came by way of a parallel region's arguments.
	byRegion bool
	// reducing says that the use is a reduction's, of its original variable.
	reducing bool
	// isDistance says that the value is the difference of two pointers, and isPiece that it is some of an address's bits.
	isDistance, isPiece bool
}

func (c carrier) at(value llvm.Value, p path) carrier { return carrier{value, p, c.origin} }

// computed gives the carrier that an arithmetic instruction makes of this one.
func (c carrier) computed(inst llvm.Value) carrier {
	result := c.at(inst, c.moved(ir.AnyOffset))
	switch x, y := inst.Operand(0), inst.Operand(1); inst.Opcode() {
	case llvm.Sub:
		result.isDistance = c.isDistance || x.Opcode() == llvm.PtrToInt && y.Opcode() == llvm.PtrToInt
	case llvm.LShr, llvm.AShr, llvm.UDiv, llvm.SDiv:
		result.isPiece = !c.isDistance
	case llvm.And:
		result.isPiece = c.isPiece || !c.isDistance && !x.IsConstant() && !y.IsConstant()
	}
	return result
}

// trace follows a local's address through variables, structures, integers, calls and
// the arguments of regions. It ignores the order of instructions. Any use that
// it does not know, and any limit that it meets, loses the address.
func (p *program) trace(address llvm.Value) trail {
	if known, ok := p.trails[address]; ok {
		return known
	}
	t := &tracer{program: p, frames: map[carrier]*frame{}}
	t.enter(carrier{value: address}).open()
	p.trails[address] = t.trail
	return t.trail
}

type tracer struct {
	*program
	trail
	frames map[carrier]*frame
	steps  int
}

// A frame is the trace through one function from one of its values. What it
// finds of the parameters and the result serves each call that passes the same,
// so two objects stay apart though they share a constructor.
type frame struct {
	*tracer
	entry        carrier
	seen, rooted map[carrier]bool
	paths        map[llvm.Value]int
	// exits are the carriers that callers can see. Under recursion, some are found after a caller has asked.
	exits     []exit
	listeners []func(exit)
	isOpen    bool
}

// An exit is a function's result, or a parameter whose memory the function has made a carrier.
type exit struct {
	carrier
	isResult bool
}

func (t *tracer) enter(c carrier) *frame {
	f := t.frames[c]
	if f == nil {
		f = &frame{tracer: t, entry: c, seen: map[carrier]bool{}, rooted: map[carrier]bool{}, paths: map[llvm.Value]int{}}
		t.frames[c] = f
		f.follow(c)
	}
	return f
}

// listen calls a function with each exit, those still to be found included.
func (f *frame) listen(listener func(exit)) {
	f.listeners = append(f.listeners, listener)
	for _, e := range f.exits {
		listener(e)
	}
}

func (f *frame) leave(e exit) {
	f.exits = append(f.exits, e)
	for _, listener := range f.listeners {
		listener(e)
	}
}

// open goes on in every caller of the functions whose parameters become carriers.
// Those of a kernel or a region point beyond the thread's stack. Results don't
// matter, since the local is gone by then.
func (f *frame) open() {
	if f.isOpen {
		return
	}
	f.isOpen = true
	f.listen(func(e exit) {
		if e.isResult {
			return
		}
		fn := e.value.Owner()
		f.lost = f.lost || !fn.IsUsed()
		for _, call := range fn.Users() {
			switch place := slices.Index(fn.Params(), e.value); {
			case call.Opcode() == llvm.Call && call.Callee() == fn && !slices.Contains(call.Args(), fn) && place < len(call.Args()):
				f.root(e.at(call.Operand(place), e.path))
			case isBodyLoop(call):
				f.root(e.at(call.Operand(loopCaptured), e.path))
			default:
				f.lost = true
			}
		}
	})
}

// visit says whether a carrier is new to a set, and widens it if need be.
func (f *frame) visit(set map[carrier]bool, c *carrier) bool {
	if f.lost || set[*c] {
		return false
	}
	if f.steps++; f.steps >= maxSteps {
		f.lost = true
		return false
	}
	if op := c.value.Opcode(); op == llvm.Phi || op == llvm.Load {
		if f.paths[c.value]++; f.paths[c.value] > maxOffsets {
			c.path = c.moved(ir.AnyOffset)
		}
	}
	known := set[*c]
	set[*c] = true
	return !known
}

func isAggregate(v llvm.Value) bool {
	kind := v.Type().Kind()
	return kind == llvm.StructKind || kind == llvm.ArrayKind
}

func (f *frame) sizeOf(v llvm.Value) int64 { return int64(f.module.SizeOf(v.Type())) }

// holding gives the path from memory that starts with a carrier.
func (f *frame) holding(c carrier) path {
	if isAggregate(c.value) {
		return c.path
	}
	return c.stored(f.sizeOf(c.value))
}

// held gives the path from a value that lies at the start of memory, if the value is a carrier.
func (f *frame) held(memory path, v llvm.Value) (path, bool) {
	switch {
	case !memory.overlaps(f.sizeOf(v)):
		return path{}, false
	case isAggregate(v):
		return memory, true
	}
	return memory.loaded(), true
}

// follow goes forward from a carrier to all that uses it.
func (f *frame) follow(c carrier) {
	if c.orNone {
		c.orNone = false
		f.follow(c.at(c.value, path{}))
	}
	// An object that leads to its own address would have paths without end.
	if c.value == f.entry.value {
		c.path = c.folded(f.entry.depth + 1)
	}
	if !f.visit(f.seen, &c) {
		return
	}
	for _, user := range c.value.Users() {
		switch op := user.Opcode(); {
		case op == llvm.ICmp, op == llvm.FCmp, op == llvm.Br, op == llvm.Switch, op == llvm.Alloca:
			// An address can be put together again from tests of its pieces, or by looking them up.
			f.lost = f.lost || c.isPiece && c.depth == 0
		case op == llvm.GEP:
			// An address is of its base's object, whatever the indices are made from.
			if user.Operand(0) == c.value {
				f.follow(c.at(user, c.moved(ir.OffsetOf(f.module, user).Negated())))
			} else if c.isPiece && c.depth == 0 {
				f.lost = true
			}
		case user.IsCast(), op == llvm.Phi, op == llvm.Select, op == llvm.Freeze,
			op == llvm.InsertElement, op == llvm.ExtractElement, op == llvm.ShuffleVector, op == llvm.InsertValue && user.Operand(0) == c.value:
			f.follow(c.at(user, c.path))
		case user.IsBinary():
			f.follow(c.computed(user))
		case op == llvm.InsertValue:
			f.follow(c.at(user, f.holding(c).moved(ir.FieldOffset(f.module, user))))
		case op == llvm.ExtractValue:
			if p, ok := f.held(c.moved(ir.FieldOffset(f.module, user).Negated()), user); ok {
				f.follow(c.at(user, p))
			}
		default:
			use := c
			// A user-defined reduction may start from omp_orig.
			use.reducing = c.reducing || f.finishing[user.Block()] || strings.HasPrefix(user.CalleeName(), ".omp_initializer.")
			f.followUse(use, user)
		}
	}
}

func (f *frame) followUse(c carrier, user llvm.Value) {
	switch user.Opcode() {
	case llvm.Ret:
		f.leave(exit{c, true})
	case llvm.Load:
		f.access(c, &f.read)
		if p, ok := f.held(c.path, user); ok {
			f.follow(c.at(user, p))
		}
	case llvm.Store:
		f.followStore(c, user.Operand(0), user.Operand(1))
	case llvm.AtomicRMW, llvm.CmpXchg:
		f.access(c, &f.written)
		f.atomic = f.atomic || c.depth == 0
		f.lost = f.lost || slices.Contains(user.Operands()[1:], c.value) || c.overlaps(f.sizeOf(user.Operand(1)))
	case llvm.Call:
		f.followCall(c, user)
	default:
		f.lost = true
	}
}

func (f *frame) followStore(c carrier, stored, place llvm.Value) {
	if stored == c.value {
		f.root(c.at(place, f.holding(c)))
	}
	if place == c.value {
		f.access(c, &f.written)
		// Whatever else is stored here is another name for the memory that holds the address.
		if p, ok := f.held(c.path, stored); ok && c.isIndirect() {
			p.orNone = false
			f.root(c.at(stored, p))
		}
	}
}

// access records a use of the memory that a carrier points to, if that is the local itself and a region does it.
func (f *frame) access(c carrier, kind *bool) {
	switch {
	case c.depth > 0 || !c.byRegion:
	case c.reducing:
		f.reduced = true
	default:
		*kind = true
	}
}

// root goes back from a carrier to the objects that it may point into, and follows those.
func (f *frame) root(c carrier) {
	if c.orNone {
		c.orNone = false
		f.root(c.at(c.value, path{}))
	}
	if !f.visit(f.rooted, &c) {
		return
	}
	v := c.value
	switch op := v.Opcode(); {
	case v.IsConstant():
		f.lost = f.lost || namesVariable(v)
	case op == llvm.Alloca:
		f.follow(c)
	case v.Kind() == llvm.ArgumentKind:
		if v != f.entry.value || c.path != f.entry.path {
			f.leave(exit{c, false})
		}
		f.follow(c)
	case op == llvm.GEP:
		f.root(c.at(v.Operand(0), c.moved(ir.OffsetOf(f.module, v))))
	case op == llvm.Select:
		f.root(c.at(v.Operand(1), c.path))
		f.root(c.at(v.Operand(2), c.path))
	case v.IsCast(), op == llvm.Phi, op == llvm.Freeze:
		for _, operand := range v.Operands() {
			f.root(c.at(operand, c.path))
		}
	case op == llvm.Load:
		f.root(c.at(v.Operand(0), f.holding(c)))
	case op == llvm.ExtractValue:
		f.root(c.at(v.Operand(0), f.holding(c).moved(ir.FieldOffset(f.module, v))))
	case op == llvm.InsertValue:
		f.root(c.at(v.Operand(0), c.path))
		if p, ok := f.held(c.moved(ir.FieldOffset(f.module, v).Negated()), v.Operand(1)); ok {
			f.root(c.at(v.Operand(1), p))
		}
	case op == llvm.Call && v.CalleeName() == newTask && v.Callee().IsDeclaration():
		f.rootTask(c)
	case op == llvm.Call && v.CalleeName() == newDescriptorList && v.Callee().IsDeclaration():
		f.follow(c)
	case op == llvm.Call && ir.IsPointer(v) && f.functions[v.Callee()] != nil && returnsIntoArguments(v.Callee()):
		f.follow(c)
		for _, arg := range slices.DeleteFunc(v.Args(), func(arg llvm.Value) bool { return !ir.IsPointer(arg) }) {
			f.root(c.at(arg, c.moved(ir.AnyOffset)))
		}
	default:
		f.lost = true
	}
}

// namesVariable says whether a constant may hold the address of memory that can be written.
func namesVariable(constant llvm.Value) bool {
	switch constant.Kind() {
	case llvm.GlobalKind, llvm.AliasKind:
		return true
	case llvm.FunctionKind:
		return false
	}
	return constant.Opcode() == llvm.IntToPtr || slices.ContainsFunc(constant.Operands(), namesVariable)
}

// assignedValues lists all that a local pointer variable may hold, if only its own function's loads and stores touch it.
func assignedValues(place llvm.Value) (values []llvm.Value, ok bool) {
	alloca := ir.Strip(place)
	if alloca.Opcode() != llvm.Alloca || alloca.AllocatedType().Kind() != llvm.PointerKind {
		return nil, false
	}
	for _, use := range ir.AddressUses(alloca) {
		switch op := use.User.Opcode(); {
		case op == llvm.Store && !use.StoresAddress():
			values = append(values, use.User.Operand(0))
		case op != llvm.Load && !ir.IsMarker(use.User.CalleeName()):
			return nil, false
		}
	}
	return values, true
}

// returnsIntoArguments says whether a function's result is one of its
// arguments but for an offset, as an array's operator[] gives.
func returnsIntoArguments(fn llvm.Value) bool {
	var results []llvm.Value
	for _, exit := range ir.Returns(fn) {
		results = append(results, exit.Operands()...)
	}
	known := true
	ir.Reach(results, func(v llvm.Value) (sources []llvm.Value) {
		ok := false
		switch v = ir.Base(v); {
		case v.Kind() == llvm.ArgumentKind:
			ok = ir.IsPointer(v)
		case v.Opcode() == llvm.Load:
			sources, ok = assignedValues(v.Operand(0))
		}
		known = known && ok
		return sources
	})
	return known
}
