package openmp

import (
	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// followLibraryCall goes on with a carrier that one of the device libraries is given.
func (f *frame) followLibraryCall(c carrier, call llvm.Value) {
	args := call.Args()
	first, last := args[0], args[len(args)-1]
	// For a function that may load its way to the local.
	local := c.at(c.value, path{})
	switch use := f.usageOf(call.CalleeName()); {
	case use == onlyReads, use == keepsFirst && first != c.value, use == loopsTasks && last == llvm.Null(last.Type()):
		f.access(local, &f.read)
	case use == prints && ir.MayStoreCount(call):
		f.access(local, &f.written)
	case use == prints:
		f.access(local, &f.read)
	case use == writesNumbers:
		f.access(c, &f.written)
	case use == locks:
		f.atomic = f.atomic || c.depth == 0
		f.access(c, &f.written)
	case use == exchanges && c.depth == 0 && len(args) > 1:
		f.atomic = f.atomic || args[1] == c.value
		f.access(c, &f.written)
	case use == movesBytes && c.depth == 0, use == usesDescriptors && !c.isIndirect():
		f.access(local, &f.written)
	case use == fills && c.depth == 0, use == searches:
		f.access(c, &f.read)
		if first == c.value {
			if use == fills {
				f.access(c, &f.written)
			}
			f.follow(c.at(call, c.moved(ir.AnyOffset)))
		}
	case use == returnsLast:
		if last == c.value {
			f.follow(c.at(call, c.path))
		}
	case use == sorts && c.depth == 0:
		f.access(c, &f.written)
		f.follow(c.at(call, c.path))
		f.enterComparisons(c, call)
	case len(args) < 2:
		f.lost = true
	case use == parses && !c.isIndirect():
		if first == c.value {
			f.access(c, &f.read)
			f.root(c.at(args[1], f.holding(c.at(c.value, c.moved(ir.AnyOffset)))))
		}
		if args[1] == c.value {
			f.access(c, &f.written)
		}
	case use == splits && c.depth == 0:
		f.access(c, &f.written)
		if first == c.value {
			f.follow(c.at(call, c.path))
			f.root(c.at(last, f.holding(c)))
		}
	case use == splits && c.depth == 1 && !c.hasTail && first != c.value:
		f.access(local, &f.written)
		f.follow(c.at(call, path{}))
	case use == storesSecond:
		f.followStore(c, args[1], first)
	case use == associates && (first == c.value || args[1] == c.value), use == associates && !c.isIndirect():
		f.access(local, &f.written)
		f.followCopy(c, first, args[1], pointerBytes)
	case use == recalls:
		f.followCopy(c, last, first, pointerBytes)
	case use == appendsScalar && c.depth == 0, use == appendsArray && !c.isIndirect(),
		(use == appendsScalar || use == appendsArray) && args[1] != c.value && c.depth <= 2 && !c.hasTail:
		f.access(local, &f.written)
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

// rootTask follows a task that holds the address. Its body runs at once, on the thread that made it.
func (f *frame) rootTask(c carrier) {
	const flagsArg, bodyArg, hasDestructor = 2, 5, 1 << 3
	args := c.value.Args()
	if len(args) <= bodyArg {
		f.lost = true
		return
	}
	// The runtime finds a destructor in the task's memory, so the trace can't enter it.
	flags, constant := args[flagsArg].Int()
	f.lost = f.lost || !constant || flags&hasDestructor != 0
	f.follow(c)
	f.enterBody(c, ir.Strip(args[bodyArg]))
}
