package compat

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// FlangOptionals lets a construct name an optional dummy that is absent.
//
// flang maps the bytes at its null address, so items are marked for the runtime to pass over then. If the dummy has
// a descriptor, flang maps a copy that it has not filled in, and the region takes that for present. The copy now
// starts as zeros, and a region that finds those has a null address instead.
var FlangOptionals = pass.Pass{Name: "flang-optionals", When: isFromFlang, Run: func(u *pass.Unit) error {
	for _, global := range u.Module.Globals() {
		if !ir.IsMapTypes(global) {
			continue
		}
		for i, t := range ir.MapTypes(global) {
			if t.Parent() < 0 && t&(ir.MapLiteral|ir.MapPointerAndObject) == 0 {
				ir.SetElement(global, i, t|ir.MapOptional)
			}
		}
	}
	var cleared []llvm.Value
	for _, fn := range ir.Definitions(u.Module) {
		if slices.ContainsFunc(ir.Select(fn, llvm.Call), func(call llvm.Value) bool {
			return ir.HasPrefix(call.CalleeName(), "__tgt_", targetTaskAlloc, taskAlloc)
		}) {
			cleared = append(cleared, clearOptionalCopies(fn)...)
		}
	}
	for _, list := range launchLists(u.Module) {
		if list.bases == nil && len(cleared) > 0 {
			list.bases = deferredBases(u.Module, list)
		}
		if kernel := list.kernel(); kernel != 0 && list.bases != nil {
			nullAbsentParams(kernel, list, cleared)
		}
	}
	return nil
}}

// deferredBases finds the stores to the array that a launch's task has a copy of.
func deferredBases(m llvm.Module, list itemList) []llvm.Value {
	for _, alloc := range ir.Calls(m, targetTaskAlloc, taskAlloc) {
		for _, use := range ir.AddressUses(alloc) {
			if !strings.HasPrefix(use.User.CalleeName(), "llvm.memcpy.") {
				continue
			}
			if array := ir.Base(use.User.Operand(1)); strings.HasPrefix(array.Name(), ".offload_baseptrs") &&
				mapTypesOf(ir.Strip(alloc.Args()[taskEntryArg]), map[llvm.Value]bool{}) == list.flags {
				return firstStores(m, array, len(list.types))
			}
		}
	}
	return nil
}

// clearOptionalCopies gives zeros to the descriptors that are only ever written after a test of an address, and lists them.
// A variable's own descriptor is none of those, since it has a first value.
func clearOptionalCopies(fn llvm.Value) (cleared []llvm.Value) {
	tests := map[llvm.Value][]llvm.Value{}
	for _, block := range fn.Blocks() {
		if branch := block.Terminator(); testsAddress(branch) {
			for _, inst := range block.Successors()[0].Instructions() {
				if strings.HasPrefix(inst.CalleeName(), "llvm.memcpy") {
					tests[inst.Operand(0)] = append(tests[inst.Operand(0)], branch)
				}
			}
		}
	}
	for _, local := range ir.Select(fn, llvm.Alloca) {
		if len(tests[local]) == 0 || !isDescriptor(local.AllocatedType()) || len(ir.WrittenTo(local)) != len(tests[local]) {
			continue
		}
		for _, branch := range tests[local] {
			llvm.Before(branch).Store(llvm.Null(local.AllocatedType()), local)
		}
		// flang tags such a copy as the dummy's data, so LLVM would let loads see the zeros through it.
		for _, user := range local.Users() {
			if user.Opcode() == llvm.Call {
				user.Untag("tbaa")
			}
		}
		cleared = append(cleared, local)
	}
	return cleared
}

// testsAddress says whether a branch takes its first way if an address is not null, as for PRESENT.
func testsAddress(branch llvm.Value) bool {
	if branch.Opcode() != llvm.Br || len(branch.Operands()) == 1 {
		return false
	}
	test := branch.Operand(0)
	return test.Opcode() == llvm.ICmp && test.Predicate() == llvm.NotEqual && test.Operand(1).IsInt(0) && test.Operand(0).Opcode() == llvm.PtrToInt
}

// mayBeAmong says whether an address may be one of some descriptors, or a copy of one.
func mayBeAmong(address llvm.Value, descriptors []llvm.Value) bool {
	// A host's parallel region or task is handed its procedure's descriptors.
	if address.Opcode() == llvm.Load && ir.IsMLIROutlined(address.Function()) {
		return len(descriptors) > 0 && slices.ContainsFunc(address.Users(), func(user llvm.Value) bool {
			return user.Opcode() == llvm.GEP && isDescriptor(user.IndexedType())
		})
	}
	return slices.ContainsFunc(ir.Reach([]llvm.Value{address}, ir.WrittenTo), func(v llvm.Value) bool { return slices.Contains(descriptors, v) })
}

// nullAbsentParams serves a kernel's parameters that may be among some descriptors.
func nullAbsentParams(kernel llvm.Value, list itemList, descriptors []llvm.Value) {
	// Any true descriptor has a version here.
	const versionOffset = 16
	params := pointerParams(kernel)
	for i, t := range list.types {
		if t&ir.MapParam == 0 || len(params) == 0 {
			continue
		}
		param := params[0]
		if params = params[1:]; list.bases[i] == 0 || t&ir.MapLiteral != 0 {
			continue
		}
		if !mayBeAmong(list.bases[i].Operand(0), descriptors) {
			continue
		}
		users, b := param.Users(), llvm.Before(ir.AfterAllocas(kernel))
		version := b.Load(llvm.Int(32), b.GEP(llvm.Int(8), param, llvm.Int64(versionOffset)))
		address := b.Select(b.Compare(llvm.Equal, version, llvm.Null(version.Type())), llvm.Null(param.Type()), param)
		for _, user := range users {
			ir.ReplaceOperand(user, param, address)
		}
	}
}
