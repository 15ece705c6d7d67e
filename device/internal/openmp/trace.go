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

// A carrier is a value from which the address can be reached.
type carrier struct {
	value llvm.Value
	path
	origin
}

// A trail is all that may be done with a local's address.
type trail struct {
	accesses []access
	// lost says that it goes beyond the thread's stack, where anything may use it.
	lost bool
}

// trace follows a local's address through pointer variables, structures, calls
// and the arguments of regions. It ignores the order of instructions.
func (p *program) trace(address llvm.Value) trail {
	t := &tracer{program: p, calls: map[carrier]*frame{}}
	t.enter(carrier{value: address}).leave()
	return t.trail
}

type tracer struct {
	*program
	trail
	calls map[carrier]*frame
	steps int
}

// A frame is the trace through one function from one of its values. What it
// finds of the parameters and the result serves each call that passes the same,
// so two objects stay apart though they share a constructor.
type frame struct {
	*tracer
	entry  carrier
	seen   map[carrier]bool
	rooted map[carrier]bool
	paths  map[llvm.Value]int
	// params point to memory that the function made a carrier.
	params  []carrier
	results []carrier
}

func (t *tracer) enter(c carrier) *frame {
	f := t.calls[c]
	if f == nil {
		f = &frame{tracer: t, entry: c, seen: map[carrier]bool{}, rooted: map[carrier]bool{}, paths: map[llvm.Value]int{}}
		t.calls[c] = f
		f.follow(c)
	}
	return f
}

// leave goes on in every caller of the functions whose parameters are carriers.
// Those of a kernel or a region point beyond the thread's stack.
func (f *frame) leave() {
	for i := 0; i < len(f.params); i++ {
		c := f.params[i]
		fn := c.value.Owner()
		users := fn.Users()
		f.lost = f.lost || len(users) == 0
		for _, call := range users {
			switch place := slices.Index(fn.Params(), c.value); {
			case call.Opcode() == llvm.Call && call.Callee() == fn && place < len(call.Args()):
				f.root(carrier{call.Operand(place), c.path, c.origin})
			case isBodyLoop(call):
				f.root(carrier{call.Operand(loopCaptured), c.path, c.origin})
			default:
				f.lost = true
			}
		}
	}
}

// flang's loops pass the runtime their body, and then what it captures.
const loopBody, loopCaptured = 1, 2

func isBodyLoop(call llvm.Value) bool {
	name := call.CalleeName()
	return strings.HasPrefix(name, "__kmpc_") && strings.Contains(name, "_static_loop")
}

// visit says whether a carrier is new to a set, and widens it if need be.
func (f *frame) visit(set map[carrier]bool, c *carrier) bool {
	if set[*c] {
		return false
	}
	if f.steps++; f.steps >= maxSteps {
		f.lost = true
		return false
	}
	if c.value.Opcode() == llvm.Phi || c.value.Opcode() == llvm.Load {
		if f.paths[c.value]++; f.paths[c.value] > maxOffsets {
			c.path = c.moved(anyOffset)
		}
	}
	known := set[*c]
	set[*c] = true
	return !known
}

func (f *frame) follow(c carrier) {
	if !f.visit(f.seen, &c) {
		return
	}
	for _, user := range c.value.Users() {
		next := carrier{user, c.path, c.origin}
		switch op := user.Opcode(); op {
		case llvm.GEP:
			next.path = c.moved(-offsetOf(user))
			f.follow(next)
		case llvm.AddrSpaceCast, llvm.BitCast, llvm.Phi, llvm.Select:
			f.follow(next)
		case llvm.InsertValue, llvm.ExtractValue:
			f.followField(c, next)
		default:
			// A user-defined reduction may start from omp_orig.
			next.reducing = c.reducing || f.finishing[user.Block()] || strings.Contains(user.CalleeName(), "omp_initializer")
			if c.depth == 0 {
				f.accesses = append(f.accesses, access{Use: ir.Use{User: user, Operand: c.value}, origin: next.origin})
			}
			f.followUse(carrier{c.value, c.path, next.origin}, user)
		}
	}
}

func isAggregate(v llvm.Value) bool {
	kind := v.Type().Kind()
	return kind == llvm.StructKind || kind == llvm.ArrayKind
}

func isPointer(v llvm.Value) bool { return v.Type().Kind() == llvm.PointerKind }

func (f *frame) followField(c, next carrier) {
	switch {
	case isAggregate(c.value) && isPointer(next.value):
		next.path = c.loaded()
	case !isAggregate(next.value), !isAggregate(c.value) && c.depth == maxDepth:
		return
	case isAggregate(c.value):
		next.path = c.moved(anyOffset)
	default:
		next.path = c.stored().moved(anyOffset)
	}
	f.follow(next)
}

func (f *frame) followUse(c carrier, user llvm.Value) {
	switch user.Opcode() {
	case llvm.Ret:
		f.results = append(f.results, c)
	case llvm.Load:
		if isPointer(user) && c.within(1) {
			f.follow(carrier{user, c.loaded(), c.origin})
		} else if isAggregate(user) && c.within(int64(f.module.SizeOf(user.Type()))) {
			f.follow(carrier{user, c.path, c.origin})
		}
	case llvm.Store:
		f.followStore(c, user.Operand(0), user.Operand(1))
	case llvm.AtomicRMW, llvm.CmpXchg:
		if user.Operand(0) != c.value {
			f.lost = true
		}
	case llvm.Call:
		f.followCall(c, user)
	}
}

func (f *frame) followStore(c carrier, stored, place llvm.Value) {
	switch {
	case stored != c.value:
		// Whatever else is stored here is another name for the same structure.
		if c.depth > 1 && c.within(1) && isPointer(stored) {
			f.root(carrier{stored, c.loaded(), c.origin})
		}
	case isAggregate(stored):
		f.root(carrier{place, c.path, c.origin})
	case c.depth < maxDepth:
		f.root(carrier{place, c.stored(), c.origin})
	}
}

// root goes back from a pointer to the objects that it may point into, and
// follows those.
func (f *frame) root(c carrier) {
	if !f.visit(f.rooted, &c) {
		return
	}
	v := c.value
	back := func(to llvm.Value, p path) { f.root(carrier{to, p, c.origin}) }
	switch op := v.Opcode(); {
	case op == llvm.GEP:
		back(v.Operand(0), c.moved(offsetOf(v)))
	case op == llvm.AddrSpaceCast, op == llvm.BitCast, op == llvm.Phi, op == llvm.Select:
		for _, operand := range v.Operands() {
			if isPointer(operand) {
				back(operand, c.path)
			}
		}
	case op == llvm.Alloca:
		f.follow(c)
	case v.Kind() == llvm.ArgumentKind:
		if v != f.entry.value || c.path != f.entry.path {
			f.params = append(f.params, c)
		}
		f.follow(c)
	case op == llvm.Load:
		if c.depth == maxDepth {
			return
		}
		back(v.Operand(0), c.stored())
	case op == llvm.Call && f.functions[v.Callee()] != nil && returnsIntoArguments(v.Callee()):
		f.follow(c)
		for _, arg := range slices.DeleteFunc(v.Args(), func(arg llvm.Value) bool { return !isPointer(arg) }) {
			back(arg, c.moved(anyOffset))
		}
	case v != llvm.Null(v.Type()):
		f.lost = true
	}
}

// isPointerVariable says whether a place is a local pointer that only its own
// function's loads and stores touch, so that all its values are in sight.
func isPointerVariable(place llvm.Value) bool {
	slot := ir.Strip(place)
	return slot.Opcode() == llvm.Alloca && slot.AllocatedType().Kind() == llvm.PointerKind && !escapes(slot)
}

// returnsIntoArguments says whether a function's result is one of its
// arguments but for an offset, as an array's operator[] gives.
func returnsIntoArguments(fn llvm.Value) bool {
	var results []llvm.Value
	for _, exit := range ir.Returns(fn) {
		results = append(results, exit.Operand(0))
	}
	unknown := false
	ir.Reach(results, func(v llvm.Value) (sources []llvm.Value) {
		switch v = ir.Base(v); {
		case v.Kind() == llvm.ArgumentKind:
		case v.Opcode() == llvm.Load && isPointerVariable(v.Operand(0)):
			for _, use := range ir.AddressUses(ir.Strip(v.Operand(0))) {
				if use.User.Opcode() == llvm.Store {
					sources = append(sources, use.User.Operand(0))
				}
			}
		default:
			unknown = true
		}
		return sources
	})
	return !unknown
}

func (f *frame) followCall(c carrier, call llvm.Value) {
	name, args := call.CalleeName(), call.Args()
	switch {
	case name == ParallelEntry:
		f.enterRegion(c, ir.Strip(call.Operand(parallelOutlined)))
	case name == "__kmpc_copyprivate":
		f.lost = true
	case strings.HasPrefix(name, "llvm.memcpy"), strings.HasPrefix(name, "llvm.memmove"):
		f.followCopy(c, args[0], args[1], args[2])
	case isBodyLoop(call):
		if body := ir.Strip(args[loopBody]); args[loopCaptured] == c.value && f.functions[body] != nil {
			for _, param := range f.enter(carrier{body.Params()[1], c.path, c.origin}).params {
				f.root(carrier{c.value, param.path, param.origin})
			}
		}
	case name == "":
		for _, callee := range f.functions[call.Function()].callees {
			if len(callee.Function.Params()) == len(args) {
				f.enterCall(c, call, callee.Function)
			}
		}
	case f.functions[call.Callee()] != nil:
		f.enterCall(c, call, call.Callee())
	}
}

func (f *frame) followCopy(c carrier, to, from, bytes llvm.Value) {
	if size, constant := bytes.Int(); c.depth == 0 || constant && !c.within(size) {
		return
	}
	if from == c.value {
		f.root(carrier{to, c.path, c.origin})
	} else if c.depth > 1 {
		// As with a store, what is copied in may be another name for the structure.
		f.root(carrier{from, c.path, c.origin})
	}
}

func (f *frame) enterCall(c carrier, call, callee llvm.Value) {
	args, params := call.Args(), callee.Params()
	for i := range min(len(args), len(params)) {
		if args[i] != c.value || args[i].Type() != params[i].Type() {
			continue
		}
		inner := f.enter(carrier{params[i], c.path, c.origin})
		for _, result := range inner.results {
			if result.value.Type() == call.Type() {
				f.follow(carrier{call, result.path, result.origin})
			}
		}
		for _, param := range inner.params {
			if j := slices.Index(params, param.value); 0 <= j && j < len(args) && isPointer(args[j]) {
				f.root(carrier{args[j], param.path, param.origin})
			}
		}
	}
}

// enterRegion serves the array of a region's arguments, which follow two of the runtime's own.
func (f *frame) enterRegion(c carrier, outlined llvm.Value) {
	for i, param := range outlined.Params() {
		if i >= 2 && isPointer(param) && c.moved(int64(2-i)*pointerBytes).within(1) {
			f.enter(carrier{param, c.loaded(), origin{inRegion: true}}).leave()
		}
	}
}
