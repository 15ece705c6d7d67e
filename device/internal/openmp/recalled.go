package openmp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// LostLengthFailure is in the error of RecallLocals.
const LostLengthFailure = "has an array of variable length with an allocator, whose length clang has dropped"

// RecallLocals takes from a source's host IR the alignments that clang's pass for a GPU drops: those of
// the locals that it globalises, and of those with an allocator. To align a namesake too does no harm.
var RecallLocals = pass.Pass{Name: "recall-locals", Run: func(u *pass.Unit) error {
	globalised := ir.Calls(u.Module, allocShared)
	allocated := slices.DeleteFunc(u.Module.Globals(), func(v llvm.Value) bool { return allocatedName(v) == "" || onlyUser(v) == 0 })
	if len(globalised)+len(allocated) == 0 {
		return nil
	}
	read := pass.State[Compile](u).ReadHost
	if read == nil {
		return nil
	}
	host, err := read()
	if err != nil {
		return err
	}
	defer host.Dispose()
	alignGlobalised(globalised, host)
	for _, call := range ir.Calls(host, "__kmpc_alloc", "__kmpc_aligned_alloc") {
		parts, args := allocatedBlock.FindStringSubmatch(call.Name()), call.Args()
		for _, global := range allocated {
			if parts == nil || unnumbered(parts[1]) != unnumbered(allocatedName(global)) {
				continue
			}
			if !args[len(args)-2].IsConstant() {
				return pass.Errorf(onlyUser(global).Entry().First(), "%s\nnote: give %q no allocator", LostLengthFailure, parts[1])
			}
			if align, constant := args[1].Int(); constant && call.CalleeName() == "__kmpc_aligned_alloc" {
				global.SetAlign(max(global.Align(), uint64(align)))
			}
		}
	}
	return nil
}}

// unnumbered drops what LLVM may have added to make a name unique.
func unnumbered(name string) string { return strings.TrimRight(name, "0123456789") }

// allocatedBlock is the host's name for the memory of a local with an allocator.
var allocatedBlock = regexp.MustCompile(`^\.([^.]+)\.+void\.addr[0-9]*$`)

// alignGlobalised knows a local by its size.
func alignGlobalised(calls []llvm.Value, host llvm.Module) {
	aligns := map[int64]uint64{}
	for _, fn := range ir.Definitions(host) {
		for _, alloca := range ir.Select(fn, llvm.Alloca) {
			if size, fixed := ir.AllocaSize(alloca); fixed && alloca.Align() > min(size, heapAlign) {
				aligns[int64(size)] = max(aligns[int64(size)], alloca.Align())
			}
		}
	}
	for _, call := range calls {
		if size, constant := call.Operand(0).Int(); constant && aligns[size] > 0 {
			call.AddAttrs(llvm.OnFunction, llvm.StringAttr(alignAttr, strconv.FormatUint(aligns[size], 10)))
		}
	}
}
