package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// followCall goes on with a carrier that a call uses.
func (f *frame) followCall(c carrier, call llvm.Value) {
	callee, name, args := call.Callee(), call.CalleeName(), call.Args()
	switch {
	case !slices.Contains(args, c.value), ir.IsMarker(name) && !ir.IsPointer(call):
	case callee.Kind() == llvm.InlineAsmKind:
		f.lost = true
	case name == "":
		params := len(call.CallType().Params())
		f.lost = f.lost || f.hiddenCallees[params]
		for _, candidate := range f.functions[call.Function()].callees {
			if len(candidate.Function.Params()) == params {
				f.enterCall(c, call, candidate.Function)
			}
		}
	case !callee.IsDeclaration():
		f.enterCall(c, call, callee)
	case name == ParallelEntry:
		if args[parallelArgs] == c.value {
			f.enterRegion(c, ir.Strip(args[parallelOutlined]))
		}
	case isBodyLoop(call):
		if args[loopCaptured] == c.value {
			f.enterLoop(c, ir.Strip(args[loopBody]))
		}
	case name == RegionReduce, name == TeamsReduce:
		// The list points to the variables, whose bytes go to other threads.
		f.lost = f.lost || c.depth > 1
	case ir.HasPrefix(name, "llvm.memcpy.", "llvm.memmove."):
		f.followCopy(c, args[0], args[1], args[2])
	case ir.IsIntrinsic(name) && (ir.IsPure(callee) || strings.HasSuffix(name, ".invariant.group.p0")):
		f.followIntrinsic(c, call)
	default:
		f.followLibraryCall(c, call)
	}
}

// followIntrinsic takes the result of one such as ptrmask, or a checked addition, to be made from the address.
func (f *frame) followIntrinsic(c carrier, call llvm.Value) {
	result := c.at(call, c.moved(ir.AnyOffset))
	if isAggregate(call) {
		result.path = f.holding(c.at(c.value, result.path)).moved(ir.AnyOffset)
	}
	f.follow(result)
}

func (f *frame) followLibraryCall(c carrier, call llvm.Value) {
	args := call.Args()
	switch use := f.usageOf(call.CalleeName()); {
	case use == fills && c.depth == 0, use == searches:
		f.access(c, &f.read)
		if args[0] == c.value {
			if use == fills {
				f.access(c, &f.written)
			}
			f.follow(c.at(call, c.moved(ir.AnyOffset)))
		}
	case use == parses && c.depth <= 1 && len(args) > 1:
		if args[0] == c.value {
			f.access(c, &f.read)
			f.root(c.at(args[1], f.holding(c.at(c.value, c.moved(ir.AnyOffset)))))
		}
		if args[1] == c.value {
			f.access(c, &f.written)
		}
	case use == sorts && c.depth == 0:
		f.access(c, &f.written)
		f.follow(c.at(call, c.path))
		f.enterComparisons(c, call)
	case use == onlyReads:
		f.access(c.at(c.value, path{}), &f.read)
	case use == writesNumbers:
		f.access(c, &f.written)
	case use == locks && c.depth == 0:
		f.atomic = true
		f.access(c, &f.written)
	case use == locks:
	case use == movesBytes && c.depth == 0, use == usesDescriptors && c.depth <= 1:
		f.access(c.at(c.value, path{}), &f.written)
	default:
		f.lost = true
	}
}

// enterComparisons passes a carrier as either argument of each function that a sort may call.
func (f *frame) enterComparisons(c carrier, call llvm.Value) {
	const compared = 2
	f.lost = f.lost || f.hiddenCallees[compared]
	named := ir.Strip(call.Args()[len(call.Args())-1])
	for _, candidate := range f.functions[call.Function()].callees {
		if params := candidate.Function.Params(); len(params) == compared && (!named.IsConstant() || named == candidate.Function) {
			for _, param := range params {
				f.enter(c.at(param, c.path)).listen(func(e exit) { f.lost = f.lost || !e.isResult })
			}
		}
	}
}

func (f *frame) followCopy(c carrier, to, from, bytes llvm.Value) {
	size, constant := bytes.Int()
	if !constant {
		size = ir.Far
	}
	if from == c.value {
		f.access(c, &f.read)
		if c.overlaps(size) {
			f.root(c.at(to, c.path))
		}
	}
	if to == c.value {
		f.access(c, &f.written)
		// As with a store, what is copied in may be another name for the memory that holds the address.
		if c.depth > 1 && c.overlaps(size) {
			f.root(c.at(from, c.path))
		}
	}
}

func (f *frame) enterCall(c carrier, call, callee llvm.Value) {
	args, params := call.Args(), callee.Params()
	if c.depth == 0 && !c.byRegion && !strings.HasPrefix(callee.Name(), ir.RegionPrefix) {
		f.calledOutside = true
	}
	for i, arg := range args {
		if arg != c.value {
			continue
		}
		// A variadic function finds its arguments in ways that are the back end's.
		if i >= len(params) || isAggregate(arg) != isAggregate(params[i]) {
			f.lost = true
			return
		}
		f.enter(c.at(params[i], c.path)).listen(func(e exit) {
			switch j := slices.Index(params, e.value); {
			case e.isResult && isAggregate(e.value) == isAggregate(call):
				f.follow(e.at(call, e.path))
			case !e.isResult && 0 <= j && j < len(args):
				f.root(e.at(args[j], e.path))
			default:
				f.lost = true
			}
		})
	}
}

// enterLoop serves what one of flang's loops captures, which is its body's second parameter.
func (f *frame) enterLoop(c carrier, body llvm.Value) {
	if f.functions[body] == nil || len(body.Params()) != 2 {
		f.lost = true
		return
	}
	f.enter(c.at(body.Params()[1], c.path)).listen(func(e exit) {
		if !e.isResult {
			f.root(e.at(c.value, e.path))
		}
	})
}

// enterRegion serves the array of a region's arguments, which follow two of the runtime's own.
func (f *frame) enterRegion(c carrier, outlined llvm.Value) {
	for i, param := range outlined.Params() {
		if i >= 2 && c.moved(ir.Exactly(int64(2-i)*pointerBytes)).overlaps(pointerBytes) {
			f.inRegion = true
			f.enter(carrier{param, c.loaded(), origin{byRegion: true}}).open()
		}
	}
}
