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
	case name == forkTeams, name == forkThreads:
		for i, arg := range args {
			if region, ok := handoverAt(call, i); ok && arg == c.value {
				f.enter(c.at(region.fn.Params()[region.param], c.path)).listen(func(exit) { f.lost = true })
			} else if arg == c.value {
				f.lost = true
			}
		}
	case isBodyLoop(call):
		if args[loopCaptured] == c.value {
			f.enterBody(c, ir.Strip(args[loopBody]))
		}
	case name == RegionReduce, name == TeamsReduce:
		// The list points to the variables, whose bytes go to other threads.
		f.lost = f.lost || c.isIndirect()
	case ir.HasPrefix(name, "llvm.memcpy.", "llvm.memmove."):
		size, constant := args[2].Int()
		if !constant {
			size = ir.Far
		}
		f.followCopy(c, args[0], args[1], size)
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

func (f *frame) followCopy(c carrier, to, from llvm.Value, size int64) {
	if from == c.value {
		f.access(c, &f.read)
		if c.overlaps(size) {
			f.root(c.at(to, c.path))
		}
	}
	if to == c.value {
		f.access(c, &f.written)
		// As with a store, what is copied in may be another name for the memory that holds the address.
		if c.isIndirect() && c.overlaps(size) {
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

// enterBody serves a task, or what one of flang's loops captures. Each is its body's second parameter.
func (f *frame) enterBody(c carrier, body llvm.Value) {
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
