package openmp

import (
	"slices"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
	"github.com/offcc/offcc/device/internal/target"
	"github.com/offcc/offcc/internal/ir/llvm"
)

// scopes has the widest synchronisation that may happen while each function runs.
type scopes map[*function]scope

func (p *program) findScopes() scopes {
	own, found := scopes{}, scopes{}
	for _, f := range p.order {
		for _, inst := range f.Function.Instructions() {
			own[f] = max(own[f], p.scopeOf(inst))
		}
	}
	for _, least := range []scope{teamScope, deviceScope, atomicUpdate} {
		for f := range p.reaching(func(f *function) bool { return own[f] >= least }) {
			found[f] = least
		}
	}
	return found
}

// scopeWhileLive gives the widest synchronisation between the start and the end of
// a local's lifetime. One with no lifetime markers lives as long as its function runs.
func (p *program) scopeWhileLive(f *function, local llvm.Value, during scopes) scope {
	var starts, ends []llvm.Value
	for _, use := range ir.AddressUses(local) {
		switch name := use.User.CalleeName(); {
		case strings.HasPrefix(name, "llvm.lifetime.start"):
			starts = append(starts, use.User)
		case strings.HasPrefix(name, "llvm.lifetime.end"):
			ends = append(ends, use.User)
		}
	}
	if len(starts) == 0 {
		return during[f]
	}
	widest := noScope
	for _, inst := range ir.Reach(starts, func(inst llvm.Value) []llvm.Value {
		if slices.Contains(ends, inst) {
			return nil
		}
		return following(inst)
	}) {
		widest = max(widest, p.scopeOf(inst))
		if inst.Opcode() != llvm.Call {
			continue
		}
		if callee, name := p.functions[inst.Callee()], inst.CalleeName(); callee != nil {
			widest = max(widest, during[callee])
		} else if name == "" || strings.HasPrefix(name, "__kmpc_") || p.usageOf(name) == sorts {
			// It may run any of the function's callees.
			return during[f]
		}
	}
	return widest
}

// A scope says how far an instruction may synchronise. Each includes those before it.
type scope int

const (
	noScope scope = iota
	teamScope
	deviceScope
	atomicUpdate
)

// quietCalls start the names of the runtime's functions that synchronise with no thread. Any other may.
var quietCalls = []string{"omp_get_", "omp_in_", "omp_is_", "__kmpc_get_", "__kmpc_global_thread_num", "__kmpc_target_", ParallelEntry,
	"__kmpc_for_static_", "__kmpc_distribute_", "__kmpc_omp_", "__kmpc_task", "__kmpc_push_", "__kmpc_alloc", "__kmpc_free"}

func (p *program) scopeOf(inst llvm.Value) scope {
	switch op := inst.Opcode(); op {
	case llvm.AtomicRMW, llvm.CmpXchg:
		return atomicUpdate
	case llvm.Fence:
		return deviceScope
	case llvm.Load, llvm.Store:
		if !inst.IsAtomicOrVolatile() {
			return noScope
		}
		if operands := inst.Operands(); ir.Base(operands[len(operands)-1]).Type().Space() == target.Shared {
			return teamScope
		}
		return deviceScope
	case llvm.Call:
		return p.scopeOfCall(inst)
	}
	return noScope
}

func (p *program) scopeOfCall(call llvm.Value) scope {
	switch callee, name := call.Callee(), call.CalleeName(); {
	case callee.Kind() == llvm.InlineAsmKind:
		return deviceScope
	case name == "" && p.hiddenCallees[len(call.CallType().Params())]:
		return atomicUpdate
	case name == "", !callee.IsDeclaration():
	case isLockRoutine(name), ir.HasPrefix(name, "__atomic_", "__sync_"):
		return atomicUpdate
	case ir.HasPrefix(name, "__kmpc_critical", "__kmpc_flush", "offcc_fence"):
		return deviceScope
	case ir.IsIntrinsic(name):
		// A vendor's barriers, fences and atomics lack one of these attributes.
		if callee.Attr(llvm.OnFunction, "convergent") != 0 {
			return teamScope
		}
		if callee.Attr(llvm.OnFunction, "nosync") == 0 && !ir.HasPrefix(name, "llvm.mem", "llvm.trap", "llvm.ubsantrap", "llvm.debugtrap") && !ir.IsMarker(name) {
			return deviceScope
		}
	case (ir.IsRuntimeCall(call) || strings.HasPrefix(name, "offcc_")) && !ir.HasPrefix(name, quietCalls...):
		return teamScope
	}
	return noScope
}

func isLockRoutine(name string) bool {
	return strings.HasPrefix(name, "omp_") && strings.Contains(name, "_lock")
}

// A usage is what a library's function does with the memory that it is given.
type usage int

const (
	// mayKeep is for every function that is not listed below: it may hand an address to anyone.
	mayKeep usage = iota
	// These neither keep an address nor copy one.
	onlyReads
	writesNumbers
	locks
	// movesBytes may copy what it is given, but keeps no address of it.
	movesBytes
	// fills copies bytes into its first argument, and searches only reads. Both may return a pointer into that argument.
	fills
	searches
	// parses stores a pointer into its first argument through its second.
	parses
	// sorts passes pointers into its arguments to a function of the program's.
	sorts
	// usesDescriptors is as movesBytes, for the data of Fortran's descriptors too.
	usesDescriptors
)

var readingFunctions = []string{"printf", "fprintf", "vprintf", "vfprintf", "__printf_chk", "__fprintf_chk", "__vprintf_chk", "__vfprintf_chk", "__llvm_omp_vprintf", "puts", "fputs", "fwrite",
	"__assert_fail", "strlen", "strnlen", "strcmp", "strncmp", "strcasecmp", "strncasecmp", "strcoll", "strspn", "strcspn", "memcmp", "bcmp",
	"atoi", "atol", "atoll", "malloc", "calloc", "free", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"}

// byteFunctions has the rest of the C library's functions that take memory and keep none. strtok does keep it.
var byteFunctions = map[usage][]string{
	fills: {"strcpy", "stpcpy", "strncpy", "stpncpy", "strcat", "strncat", "strxfrm", "memcpy", "memmove", "mempcpy", "memccpy", "memset", "bzero",
		"__strcpy_chk", "__stpcpy_chk", "__strcat_chk", "__strncat_chk"},
	searches:   {"strchr", "strrchr", "strchrnul", "strpbrk", "strstr", "memchr", "memrchr"},
	parses:     {"strtol", "strtoul", "strtoll", "strtoull", "__isoc23_strtol", "__isoc23_strtoul", "__isoc23_strtoll", "__isoc23_strtoull"},
	sorts:      {"qsort", "bsearch"},
	movesBytes: {"strdup", "strndup"},
}

var numericFunctions = []string{"sincos", "sincosf", "frexp", "frexpf", "modf", "modff", "remquo", "remquof", "lgamma_r", "lgammaf_r"}

// fortranFunctions start the names of flang's entry points that associate no pointer, and save no descriptor.
var fortranFunctions = []string{"Adjust", "All", "Any", "Assign", "Character", "Count", "Cpp", "Cshift", "Destroy", "DotProduct", "Eoshift",
	"Findloc", "Index", "Initialize", "IsContiguous", "Lbound", "LenTrim", "Matmul", "Max", "Min", "Norm2", "Pack", "Parity", "Product", "Repeat",
	"Reshape", "Scan", "Size", "Spread", "Sum", "Transpose", "Trim", "Unpack", "Verify"}

func (p *program) usageOf(name string) usage {
	if p.target.Math.CName != nil && p.target.Math.CName(name) != "" {
		name = p.target.Math.CName(name)
	}
	for use, names := range byteFunctions {
		if slices.Contains(names, name) {
			return use
		}
	}
	entry, isFortran := strings.CutPrefix(name, "_FortranA")
	switch {
	case slices.Contains(readingFunctions, name), isFortran && ir.HasPrefix(entry, "io", "Stop", "ReportFatal"),
		// Tasks run at once, so the runtime never looks at their dependences.
		ir.HasPrefix(name, "__kmpc_omp_task_with_deps", "__kmpc_omp_wait_deps", "__kmpc_omp_taskwait_deps", "__kmpc_omp_reg_task_with_affinity",
			"__kmpc_free_shared", "__kmpc_push_", allocShared):
		return onlyReads
	case slices.Contains(numericFunctions, name),
		ir.HasPrefix(name, "__kmpc_for_static_init", "__kmpc_distribute_static_init", "__kmpc_dispatch_", "omp_get_schedule", "llvm.memset.", "llvm.va_start", "llvm.va_end"):
		return writesNumbers
	case isLockRoutine(name):
		return locks
	case ir.HasPrefix(name, "__offcc_shuffle_variable", "__offcc_gather_variable", "llvm.va_copy"):
		return movesBytes
	case isFortran && ir.HasPrefix(entry, fortranFunctions...):
		return usesDescriptors
	}
	return mayKeep
}
