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
`

const (
	barrier = "call void @__kmpc_barrier()"
	publish = "store ptr %x, ptr @global"
	born    = "call void @llvm.lifetime.start.p0(ptr %x); "
	dies    = "call void @llvm.lifetime.end.p0(ptr %x)"
)

// chain stores %x behind a number of pointers, all of them locals.
func chain(depth int) string {
	text, last := "", "%x"
	for i := range depth {
		text += fmt.Sprintf("%%p%d = alloca ptr; store ptr %s, ptr %%p%[1]d; ", i, last)
		last = fmt.Sprintf("%%p%d", i)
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
	{name: "passed as a variadic argument", code: "call void (...) @f(ptr %x)", functions: "define void @f(...) {; ret void; }"},
	{name: "deeper than the trace goes", code: chain(12) + "store ptr %p11, ptr @global"},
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
	u := &pass.Unit{Module: m, Target: traits, Kernels: []llvm.Value{m.Function("kernel")}}
	if err := pass.Run(u, []pass.Pass{openmp.ShareLocals}, pass.Options{VerifyEach: true}); err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(ir.Select(m.Function("region"), llvm.Alloca), func(alloca llvm.Value) bool { return alloca.Name() == "x" })
}
