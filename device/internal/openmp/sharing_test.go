package openmp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/openmp"
	"github.com/offcc/offcc/device/internal/pass"
	"github.com/offcc/offcc/device/internal/pass/passtest"
	"github.com/offcc/offcc/device/internal/vendors"
	"github.com/offcc/offcc/internal/format/offload"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// regionProgram has a region's thread do something with its local, %x, and then synchronise.
const regionProgram = `
%%config = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
@environment = constant { %%config } { %%config { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }
@global = global [8 x ptr] zeroinitializer

define ptx_kernel void @kernel(ptr %%launch) "offcc-mode"="spmd" {
  %%role = call i32 @__kmpc_target_init(ptr @environment, ptr %%launch)
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null, ptr null, i64 0, i32 0)
  ret void
}

define void @region(ptr %%gtid, ptr %%bound, i64 %%i) {
  %%x = alloca [4 x i32]
  %%a = alloca { ptr, [4 x i64] }
  %%b = alloca { ptr, [4 x i64] }
  %s
  %s
  ret void
}

%s

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)
declare void @__kmpc_barrier()
declare void @__kmpc_critical()
declare void @__atomic_load(i64, ptr, ptr, i32)
declare void @omp_set_lock(ptr)
declare ptr @strchr(ptr, i32)
declare ptr @strcpy(ptr, ptr)
declare ptr @strtok(ptr, ptr)
declare i64 @strtol(ptr, ptr, i32)
declare void @qsort(ptr, i64, i64, ptr)
declare i32 @printf(ptr, ...)
declare void @sincos(double, ptr, ptr)
declare void @_FortranAAssign(ptr, ptr)
declare void @_FortranAPointerAssociate(ptr, ptr)
declare void @_FortranAPointerAssociateScalar(ptr, ptr)
declare void @_FortranACopyInAssign(ptr, ptr)
declare void @_FortranACopyOutAssign(ptr, ptr)
declare void @_FortranATransfer(ptr, ptr, ptr)
declare i32 @_FortranAIAny4(ptr)
declare ptr @_FortranACreateDescriptorStack()
declare void @_FortranAPushDescriptor(ptr, ptr)
declare void @_FortranADescriptorAt(ptr, i64, ptr)
declare void @_FortranAInitArrayConstructorVector(ptr, ptr)
declare void @_FortranAPushArrayConstructorValue(ptr, ptr)
declare void @_FortranAPushArrayConstructorSimpleScalar(ptr, ptr)
declare ptr @strtok_r(ptr, ptr, ptr)
declare ptr @__kmpc_omp_task_alloc(ptr, i32, i32, i64, i64, ptr)
declare i32 @__kmpc_omp_task(ptr, i32, ptr)
declare void @__kmpc_taskloop(ptr, i32, ptr, ptr)
declare ptr @__kmpc_task_reduction_get_th_data(i32, ptr, ptr)
`

const (
	barrier = "call void @__kmpc_barrier()"
	publish = "store ptr %x, ptr @global"
	born    = "call void @llvm.lifetime.start.p0(ptr %x); "
	dies    = "call void @llvm.lifetime.end.p0(ptr %x)"
	// selfPointing has a %field of %x point to its start.
	selfPointing = "%field = getelementptr i8, ptr %x, i64 8; store ptr %x, ptr %field; "
	// described makes %a a descriptor of %x, and listed saves that as FORALL does.
	described = "store ptr %x, ptr %a; "
	listed    = described + "%l = call ptr @_FortranACreateDescriptorStack(); call void @_FortranAPushDescriptor(ptr %l, ptr %a); "
	runTask   = "%r = call i32 @__kmpc_omp_task(ptr null, i32 0, ptr %t); "
)

// task makes a task, %t, that shares %x and %a.
func task(flags string) string {
	return "%t = call ptr @__kmpc_omp_task_alloc(ptr null, i32 0, i32 " + flags + ", i64 40, i64 16, ptr @f); %s = load ptr, ptr %t; " +
		"store ptr %x, ptr %s; %second = getelementptr i8, ptr %s, i64 8; store ptr %a, ptr %second; "
}

func taskBody(code string) string {
	return "define i32 @f(i32 %gtid, ptr %t) {; %s = load ptr, ptr %t; %x = load ptr, ptr %s; " +
		"%second = getelementptr i8, ptr %s, i64 8; %a = load ptr, ptr %second; " + code + "; ret i32 0; }"
}

// chain stores %x behind a number of pointers, all of them locals.
func chain(depth int) string {
	text, last := "", "%x"
	for i := range depth {
		text += fmt.Sprintf("%%p%d = alloca ptr; store ptr %s, ptr %%p%[1]d; ", i, last)
		last = fmt.Sprintf("%%p%d", i)
	}
	return text
}

// unchain loads %x back from a chain, as %q0.
func unchain(depth int) string {
	text, last := "", fmt.Sprintf("%%p%d", depth-1)
	for i := depth - 1; i >= 0; i-- {
		text += fmt.Sprintf("%%q%d = load ptr, ptr %s; ", i, last)
		last = fmt.Sprintf("%%q%d", i)
	}
	return text
}

type sharingCase struct {
	name, code, functions string
	// sync is a barrier if empty.
	sync string
}

// Another thread could get the address in each of these, or the trace can't tell.
var sharedCases = []sharingCase{
	{name: "stored", code: publish},
	{name: "under a lock", code: publish, sync: "call void @__kmpc_critical()"},
	{name: "before a flag", code: publish, sync: "store atomic i32 1, ptr @global release, align 4"},
	{name: "before a fence", code: publish, sync: "fence seq_cst"},
	{name: "as an integer", code: "%n = ptrtoint ptr %x to i64; %m = xor i64 %n, 1; store i64 %m, ptr @global"},
	{name: "read as an integer", code: "store ptr %x, ptr %a; %n = load i64, ptr %a; store i64 %n, ptr @global"},
	{name: "read in pieces", code: "store ptr %x, ptr %a; %p = getelementptr i8, ptr %a, i64 7; %n = load i8, ptr %p; store i8 %n, ptr @global"},
	{name: "in a vector", code: "%v = insertelement <2 x ptr> poison, ptr %x, i32 0; store <2 x ptr> %v, ptr @global"},
	{name: "in a structure", code: "%s = insertvalue { i64, ptr } poison, ptr %x, 1; store { i64, ptr } %s, ptr @global"},
	{name: "exchanged in", code: "%old = atomicrmw xchg ptr @global, ptr %x monotonic"},
	{name: "exchanged out", code: "store ptr %x, ptr %a; %p = atomicrmw xchg ptr %a, ptr null monotonic; store ptr %p, ptr @global"},
	{name: "masked", code: "%p = call ptr @llvm.ptrmask.p0.i64(ptr %x, i64 -8); store ptr %p, ptr @global"},
	{name: "shuffled", code: "%n = ptrtoint ptr %x to i32; %m = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %n, i32 0, i32 31)"},
	{name: "kept by a library", code: "%p = call ptr @strtok(ptr %x, ptr null)"},
	{name: "returned by a library", code: "%p = call ptr @strchr(ptr %x, i32 0); store ptr %p, ptr @global"},
	{name: "returned by a copy", code: "%p = call ptr @strcpy(ptr %x, ptr @global); store ptr %p, ptr @global"},
	{name: "copied as text", code: "store ptr %x, ptr %a; %p = call ptr @strcpy(ptr @global, ptr %a)"},
	{name: "stored by a parser", code: "%n = call i64 @strtol(ptr %x, ptr @global, i32 10)"},
	{name: "stored by a comparison", code: "call void @qsort(ptr %x, i64 4, i64 4, ptr @f)",
		functions: "define i32 @f(ptr %p, ptr %q) {; store ptr %q, ptr @global; ret i32 0; }"},
	{name: "live at a barrier in a callee", code: born + publish + "; call void @f(); " + dies, sync: " ",
		functions: "define void @f() {; " + barrier + "; ret void; }"},
	{name: "given to a library through a pointer", code: "store ptr @strchr, ptr %a; %f = load ptr, ptr %a; %p = call ptr %f(ptr %x, i32 0)"},
	{name: "given to assembly", code: `call void asm "", "l"(ptr %x)`},
	{name: "made a Fortran pointer's target", code: "store ptr %x, ptr %a; call void @_FortranAPointerAssociate(ptr @global, ptr %a)"},
	{name: "read from a Fortran pointer", code: described + "call void @_FortranAPointerAssociate(ptr %b, ptr %a); %p = load ptr, ptr %b; store ptr %p, ptr @global"},
	{name: "stored through a Fortran pointer",
		code: "store ptr @global, ptr %a; call void @_FortranAPointerAssociate(ptr %b, ptr %a); %p = load ptr, ptr %b; store ptr %x, ptr %p"},
	{name: "made a scalar pointer's target", code: "call void @_FortranAPointerAssociateScalar(ptr @global, ptr %x)"},
	{name: "transferred as data", code: described + "store ptr %a, ptr %b; call void @_FortranATransfer(ptr @global, ptr %b, ptr null)"},
	{name: "recalled from a list", code: listed + "call void @_FortranADescriptorAt(ptr %l, i64 0, ptr @global)"},
	{name: "put in an array constructor", code: described + "call void @_FortranAPushArrayConstructorSimpleScalar(ptr %b, ptr %a)"},
	{name: "left by a tokeniser", code: "%p = call ptr @strtok_r(ptr %x, ptr null, ptr @global)"},
	{name: "resumed by a tokeniser", code: described + "%p = call ptr @strtok_r(ptr null, ptr null, ptr %a); store ptr %p, ptr @global"},
	{name: "stored by a task", code: task("1") + runTask, functions: taskBody(publish)},
	{name: "handed back by a task", code: task("1") + runTask + "%p = load ptr, ptr %a; store ptr %p, ptr @global", functions: taskBody(described)},
	{name: "in a task with a destructor", code: task("9") + runTask, functions: taskBody("")},
	{name: "in a task that a function copies", code: task("1") + "call void @__kmpc_taskloop(ptr null, i32 0, ptr %t, ptr @f)", functions: taskBody("")},
	{name: "returned for a task's reduction", code: "%p = call ptr @__kmpc_task_reduction_get_th_data(i32 0, ptr null, ptr %x); store ptr %p, ptr @global"},
	{name: "passed as a variadic argument", code: "call void (...) @f(ptr %x)", functions: "define void @f(...) {; ret void; }"},
	{name: "deeper than the trace goes", code: chain(12) + "store ptr %p11, ptr @global"},
	{name: "deep, and read back", code: chain(12) + unchain(12) + "store ptr %q0, ptr @global"},
	{name: "read from itself", code: selfPointing + "%q = load ptr, ptr %field; store ptr %q, ptr @global"},
	{name: "read from itself twice", code: "store ptr %x, ptr %x; %p = load ptr, ptr %x; %q = load ptr, ptr %p; %r = load i64, ptr %q; store i64 %r, ptr @global"},
	{name: "copied from itself", code: selfPointing + "call void @llvm.memcpy.p0.p0.i64(ptr @global, ptr %x, i64 16, i1 false)"},
	{name: "spelt out", code: "%n = ptrtoint ptr %x to i64; %d = lshr i64 %n, %i; %p = getelementptr i8, ptr @global, i64 %d; %c = load i8, ptr %p; store i8 %c, ptr @global"},
	{name: "loaded atomically by a library", code: "store ptr %x, ptr %a; call void @__atomic_load(i64 16, ptr %a, ptr @global, i32 0)"},
	{name: "copied", code: "store ptr %x, ptr %a; call void @llvm.memcpy.p0.p0.i64(ptr @global, ptr %a, i64 %i, i1 false)"},
	{name: "stored through a pointer from a structure",
		code: "store { ptr, i64 } { ptr @global, i64 0 }, ptr %a; %p = load ptr, ptr %a; store ptr %x, ptr %p"},
	{name: "stored through a pointer from an integer",
		code: "store i64 %i, ptr %a; %p = load ptr, ptr %a; store ptr %x, ptr %p"},
	{name: "returned by a recursive call", code: "%p = call ptr @f(ptr %x, i1 true)",
		functions: "define ptr @f(ptr %p, i1 %c) {; br i1 %c, label %base, label %deeper; base:; ret ptr %p; " +
			"deeper:; %q = call ptr @f(ptr %p, i1 true); store ptr %q, ptr @global; ret ptr null; }"},
	// NVPTX has no atomics on the stack.
	{name: "updated atomically", code: "%old = atomicrmw add ptr %x, i32 1 monotonic"},
	{name: "used as a lock", code: "call void @omp_set_lock(ptr %x)"},
}

// In these the trace must see that the local is private, or common kernels would need the heap.
var privateCases = []sharingCase{
	{name: "only read", code: "%n = load i32, ptr %x; store i32 %n, ptr @global"},
	{name: "stored with no synchronisation", code: publish, sync: " "},
	{name: "behind a few pointers", code: chain(5)},
	{name: "behind many pointers", code: chain(12)},
	{name: "pointing into itself", code: selfPointing + "%q = load ptr, ptr %field; %n = load i32, ptr %q; store i32 %n, ptr @global"},
	{name: "linked to itself", code: "%next = getelementptr i8, ptr %x, i64 8; store ptr %x, ptr %next; %p = load ptr, ptr %next; " +
		"%after = getelementptr i8, ptr %p, i64 8; %q = load ptr, ptr %after; %n = load i32, ptr %q; store i32 %n, ptr @global"},
	{name: "searched by halves", code: "%n = ptrtoint ptr %x to i64; %m = ptrtoint ptr %a to i64; %d = sub i64 %n, %m; %h = ashr i64 %d, 1; %c = icmp eq i64 %h, 0"},
	{name: "compared", code: "%n = ptrtoint ptr %x to i64; %c = icmp eq i64 %n, %i; store i1 %c, ptr @global"},
	{name: "made an index", code: "%n = ptrtoint ptr %x to i64; %d = sub i64 %n, %i; %p = getelementptr i8, ptr @global, i64 %d; store ptr %p, ptr @global"},
	{name: "beside an array", code: "store ptr %x, ptr %a; %p = getelementptr { ptr, [4 x i64] }, ptr %a, i32 0, i32 1, i64 %i; " +
		"%n = load i64, ptr %p; store i64 %n, ptr @global"},
	{name: "beside a field", code: "%s = insertvalue { ptr, i64 } zeroinitializer, ptr %x, 0; %n = extractvalue { ptr, i64 } %s, 1; store i64 %n, ptr @global"},
	{name: "copied to a local", code: "store ptr %x, ptr %a; call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 40, i1 false)"},
	{name: "dead before the barrier", code: born + publish + "; " + dies},
	{name: "dead before an atomic", code: born + publish + "; " + dies, sync: "%old = atomicrmw add ptr @global, i32 1 monotonic"},
	{name: "used as a string", code: "%p = call ptr @strcpy(ptr %x, ptr @global); %q = call ptr @strchr(ptr %p, i32 0); " +
		"%n = call i64 @strtol(ptr %q, ptr %a, i32 10); %r = call ptr @strcpy(ptr @global, ptr %x)"},
	{name: "sorted", code: "call void @qsort(ptr %x, i64 4, i64 4, ptr @f)",
		functions: "define i32 @f(ptr %p, ptr %q) {; %n = load i32, ptr %p; ret i32 %n; }"},
	{name: "printed", code: "%n = call i32 (ptr, ...) @printf(ptr %x, ptr %x)"},
	{name: "filled by sincos", code: "call void @sincos(double 0.0, ptr %x, ptr %x)"},
	{name: "assigned by Fortran's runtime", code: "store ptr %x, ptr %a; call void @_FortranAAssign(ptr @global, ptr %a)"},
	{name: "copied in and out", code: described + "call void @_FortranACopyInAssign(ptr %b, ptr %a); call void @_FortranACopyOutAssign(ptr %a, ptr %b)"},
	{name: "transferred", code: described + "call void @_FortranATransfer(ptr @global, ptr %a, ptr %a)"},
	{name: "reduced by kind", code: described + "%n = call i32 @_FortranAIAny4(ptr %a)"},
	{name: "a local pointer's target", code: "call void @_FortranAPointerAssociateScalar(ptr %a, ptr %x); call void @_FortranAPointerAssociate(ptr %b, ptr %a)"},
	{name: "saved in a list", code: listed + "call void @_FortranADescriptorAt(ptr %l, i64 0, ptr %b)"},
	{name: "built by an array constructor", code: described + "call void @_FortranAInitArrayConstructorVector(ptr %b, ptr %a); " +
		"call void @_FortranAPushArrayConstructorValue(ptr %b, ptr @global); call void @_FortranAPushArrayConstructorSimpleScalar(ptr %b, ptr %x)"},
	{name: "split into tokens", code: "%p = call ptr @strtok_r(ptr %x, ptr null, ptr %a); %q = call ptr @strtok_r(ptr null, ptr null, ptr %a)"},
	{name: "written by a task", code: task("1") + runTask, functions: taskBody("store i32 1, ptr %x")},
	{name: "written by a loop of tasks", code: task("1") + "call void @__kmpc_taskloop(ptr null, i32 0, ptr %t, ptr null)", functions: taskBody("store i32 1, ptr %x")},
	{name: "sharing a constructor with a shared object", code: "call void @f(ptr %a, ptr %x); call void @f(ptr @global, ptr %b)",
		functions: "define void @f(ptr %this, ptr %p) {; store ptr %p, ptr %this; ret void; }"},
}

func TestSharing(t *testing.T) {
	for want, cases := range map[bool][]sharingCase{false: sharedCases, true: privateCases} {
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				if got := staysOnStack(t, c); got != want {
					t.Errorf("the local stays on the stack: %t, want %t", got, want)
				}
			})
		}
	}
}

func staysOnStack(t *testing.T, c sharingCase) bool {
	passtest.OpenLLVM(t)
	vendor, arch, err := vendors.ParseArch("sm_90")
	if err != nil {
		t.Fatal(err)
	}
	traits, err := vendors.Traits(vendor, arch, nil)
	if err != nil {
		t.Fatal(err)
	}
	if c.sync == "" {
		c.sync = barrier
	}
	text := strings.ReplaceAll(fmt.Sprintf(regionProgram, c.code, c.sync, c.functions), ";", "\n")
	m, err := ir.Parse([]byte(text), c.name)
	if err != nil {
		t.Fatal(err)
	}
	u := &pass.Unit{Module: m, Target: traits, Manifest: &offload.Manifest{}, Kernels: []llvm.Value{m.Function("kernel")}}
	if err := pass.Run(u, []pass.Pass{openmp.ShareLocals}, pass.Options{VerifyEach: true}); err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(ir.Select(m.Function("region"), llvm.Alloca), func(alloca llvm.Value) bool { return alloca.Name() == "x" })
}
