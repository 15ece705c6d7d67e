package openmp

import (
	"regexp"
	"strings"

	"github.com/offcc/offcc/device/internal/ir"
)

// A usage is what a library's function does with the memory that it is given.
type usage int

const (
	// unlisted is taken as keeps. No function of our own libraries that takes a pointer has it.
	unlisted usage = iota
	// keeps may hand an address to anyone. keepsFirst only reads its other arguments.
	keeps
	keepsFirst
	// ownRule is for the calls that followCall knows.
	ownRule
	// These neither keep an address nor copy one.
	onlyReads
	writesNumbers
	locks
	// exchanges updates its second argument atomically, and copies bytes between that and its others.
	exchanges
	// prints only reads, unless its format has a %n.
	prints
	// movesBytes may copy what it is given, but keeps no address of it.
	movesBytes
	// fills copies bytes into its first argument, and searches only reads. Both may return a pointer into that argument.
	fills
	searches
	// returnsLast returns its last argument, and does no more.
	returnsLast
	// parses stores a pointer into its first argument through its second.
	parses
	// splits writes to the text that its first argument gives or its last holds. It leaves pointers into it in the last, and returns one.
	splits
	// sorts passes pointers into its arguments to a function of the program's.
	sorts
	// loopsTasks runs copies of a task, and passes them to its last argument unless that is null.
	loopsTasks
	// storesSecond stores its second argument through its first.
	storesSecond
	// usesDescriptors is as movesBytes, for the data of Fortran's descriptors too.
	usesDescriptors
	// associates makes its first argument describe its second's data, and recalls makes its last describe its first's.
	// A list of descriptors counts as one that describes the data of them all.
	associates
	recalls
	// These copy their second argument's data to an array constructor, which points to its result's descriptor.
	appendsScalar
	appendsArray
)

// These return new memory that only their caller knows of.
const (
	newTask           = "__kmpc_omp_task_alloc"
	newDescriptorList = fortranPrefix + "CreateDescriptorStack"
)

const fortranPrefix = "_FortranA"

// cUsages is for libc and libm.
var cUsages = map[usage][]string{
	keepsFirst: {"strtok"},
	prints:     {"printf", "fprintf", "vprintf", "vfprintf", "__printf_chk", "__fprintf_chk", "__vprintf_chk", "__vfprintf_chk", "__llvm_omp_vprintf"},
	onlyReads: {
		"puts", "fputs", "fwrite", "fputc", "putc", "fflush", "strlen", "strnlen", "strcmp", "strncmp", "strcasecmp", "strncasecmp", "strcoll",
		"strspn", "strcspn", "memcmp", "bcmp", "atoi", "atol", "atoll", "nan", "nanf", "malloc", "calloc", "free", "__offcc_heap_release",
		"_Znwm", "_ZnwmRKSt9nothrow_t", "_ZnwmSt11align_val_tRKSt9nothrow_t", "_Znam", "_ZnamRKSt9nothrow_t",
		"_ZnamSt11align_val_tRKSt9nothrow_t", "_ZdlPv", "_ZdlPvm", "_ZdlPvSt11align_val_t", "_ZdlPvmSt11align_val_t", "_ZdlPvRKSt9nothrow_t",
		"_ZdlPvSt11align_val_tRKSt9nothrow_t", "_ZdaPv", "_ZdaPvm", "_ZdaPvSt11align_val_t", "_ZdaPvmSt11align_val_t", "_ZdaPvRKSt9nothrow_t",
		"_ZdaPvSt11align_val_tRKSt9nothrow_t",
		// It is given only a global.
		"__offcc_static_constructed",
		// These end the kernel.
		"__assert_fail", "__offcc_fail", "__offcc_fail_at", "__offcc_exit", "_ZSt21__glibcxx_assert_failPKciS0_S0_",
		"_ZSt19__throw_logic_errorPKc", "_ZSt20__throw_domain_errorPKc", "_ZSt24__throw_invalid_argumentPKc", "_ZSt20__throw_length_errorPKc",
		"_ZSt20__throw_out_of_rangePKc", "_ZSt24__throw_out_of_range_fmtPKcz", "_ZSt21__throw_runtime_errorPKc",
		"_ZSt19__throw_range_errorPKc", "_ZSt22__throw_overflow_errorPKc", "_ZSt23__throw_underflow_errorPKc",
	},
	writesNumbers: {
		"sincos", "sincosf", "frexp", "frexpf", "modf", "modff", "remquo", "remquof", "lgamma_r", "lgammaf_r", "__muloti4",
		// A new block's address leads to no local.
		"posix_memalign",
	},
	locks:     {"__cxa_guard_acquire", "__cxa_guard_release", "__cxa_guard_abort"},
	exchanges: {"__atomic_load", "__atomic_store", "__atomic_exchange", "__atomic_compare_exchange"},
	movesBytes: {
		"strdup", "strndup", "__offcc_output_reserve", "__offcc_output_word", "__offcc_output_bytes", "__offcc_output_string",
		// NVPTX passes complex numbers in memory.
		"creal", "crealf", "cimag", "cimagf", "cabs", "cabsf", "carg", "cargf", "conj", "conjf", "cproj", "cprojf", "cexp", "cexpf", "clog",
		"clogf", "cpow", "cpowf", "csqrt", "csqrtf", "ccosh", "ccoshf", "csinh", "csinhf", "ctanh", "ctanhf", "ccos", "ccosf", "csin", "csinf",
		"ctan", "ctanf", "cacos", "cacosf", "cacosh", "cacoshf", "casin", "casinf", "casinh", "casinhf", "catanh", "catanhf", "catan",
		"catanf",
	},
	fills: {
		"strcpy", "stpcpy", "strncpy", "stpncpy", "strcat", "strncat", "strxfrm", "memcpy", "memmove", "mempcpy", "memccpy", "memset", "bzero",
		"__strcpy_chk", "__stpcpy_chk", "__strncpy_chk", "__stpncpy_chk", "__strcat_chk", "__strncat_chk", "__memcpy_chk", "__memmove_chk",
		"__mempcpy_chk", "__memset_chk",
	},
	searches: {
		"strchr", "strrchr", "strchrnul", "strpbrk", "strstr", "memchr", "memrchr",
		// A copy of a block leads wherever the block does.
		"realloc",
	},
	parses: {"strtol", "strtoul", "strtoll", "strtoull", "__isoc23_strtol", "__isoc23_strtoul", "__isoc23_strtoll", "__isoc23_strtoull"},
	splits: {"strtok_r"},
	sorts:  {"qsort", "bsearch"},
}

// openMPUsages leaves out the lock routines, and the numbers that end the names of entry points.
var openMPUsages = map[usage][]string{
	keeps: {
		"__kmpc_copyprivate", leaveCopies, "__kmpc_taskred_modifier_init",
		// Calls of these are written after the last trace.
		guardClear, guardPublish, guardReceive,
		"__offcc_kernel_start", "__offcc_parallel", "__offcc_take_block", "__offcc_release_blocks", "__offcc_lock_address", "__offcc_unlock_address",
		"__offcc_device_table",
	},
	ownRule: {RegionReduce, TeamsReduce, "__kmpc_for_static_loop", "__kmpc_distribute_static_loop", "__kmpc_distribute_for_static_loop"},
	onlyReads: {
		"omp_free", "__kmpc_free", allocShared, "__kmpc_free_shared", "__kmpc_error", "__atomic_is_lock_free", "__offcc_leave_league",
		// A task's body is traced from where the task is made. Tasks run at once, so nothing looks at their dependences.
		newTask, "__kmpc_omp_task", "__kmpc_omp_task_with_deps", "__kmpc_omp_task_begin_if", "__kmpc_omp_task_complete_if",
		"__kmpc_omp_wait_deps", "__kmpc_omp_taskwait_deps", "__kmpc_omp_reg_task_with_affinity",
		// Their only pointer is to a place in the source.
		"__kmpc_global_thread_num", "__kmpc_barrier", "__kmpc_flush", "__kmpc_cancel", "__kmpc_cancellationpoint", "__kmpc_cancel_barrier",
		"__kmpc_single", "__kmpc_end_single", "__kmpc_master", "__kmpc_end_master", "__kmpc_masked", "__kmpc_end_masked", "__kmpc_ordered",
		"__kmpc_end_ordered", "__kmpc_for_static_fini", "__kmpc_distribute_static_fini", "__kmpc_dispatch_init", "__kmpc_dispatch_fini",
		"__kmpc_dispatch_deinit", "__kmpc_omp_taskwait", "__kmpc_omp_taskyield", "__kmpc_taskgroup", "__kmpc_end_taskgroup",
		"__kmpc_task_reduction_modifier_fini",
	},
	writesNumbers: {
		"__kmpc_for_static_init", "__kmpc_distribute_static_init", "__kmpc_dispatch_next", "omp_get_schedule", "omp_get_place_proc_ids",
		"omp_get_partition_place_nums",
	},
	locks:       {"__kmpc_critical", "__kmpc_critical_with_hint", "__kmpc_end_critical"},
	movesBytes:  {"__offcc_join_league", "__offcc_shuffle_variable", "__offcc_gather_variable", "omp_init_allocator", "__kmpc_init_allocator"},
	searches:    {"omp_realloc"},
	returnsLast: {"__kmpc_taskred_init", "__kmpc_task_reduction_get_th_data", "__llvm_omp_indirect_call_lookup", "__offcc_host_function"},
	loopsTasks:  {"__kmpc_taskloop"},
}

// fortranUsages has flang's entry points, without their prefix or the types and kinds that end them.
var fortranUsages = map[usage][]string{
	onlyReads: {
		"ClassIs", "SameTypeAs", "ExtendsTypeOf", "Finalize", "IsContiguous", "IsContiguousUpTo", "IsAssumedSize", "Size", "SizeDim",
		"LboundDim", "PointerIsAssociated", "PointerIsAssociatedWith", "LenTrim", "CharacterCompareScalar", "Mod", "Modulo", "StopStatement",
		"StopStatementText", "ReportFatalUserError", "CreateDescriptorStack", "CreateValueStack", "DestroyDescriptorStack",
		// A statement holds on to its format, but only its own thread reads that.
		"ioBeginExternalListOutput", "ioBeginExternalFormattedOutput", "ioBeginFlush", "ioEnableHandlers", "ioSetAdvance", "ioOutput",
		"ioOutputAscii", "ioOutputLogical", "ioOutputDescriptor", "ioOutputDerivedType", "ioEndIoStatement",
	},
	usesDescriptors: {
		"AllocatableInitIntrinsicForAllocate", "AllocatableInitCharacterForAllocate", "AllocatableInitDerivedForAllocate",
		"PointerNullifyIntrinsic", "PointerNullifyCharacter", "PointerNullifyDerived", "AllocatableApplyMold", "AllocatableSetBounds",
		"AllocatableAllocate", "AllocatableAllocateSource", "AllocatableDeallocate", "AllocatableDeallocatePolymorphic", "PointerApplyMold",
		"PointerSetBounds", "PointerAllocate", "PointerAllocateSource", "PointerDeallocate", "PointerDeallocatePolymorphic",
		"Assign", "AssignTemporary", "AssignExplicitLengthCharacter", "AssignPolymorphic", "CopyInAssign", "CopyOutAssign", "ShallowCopy",
		"ShallowCopyDirect", "Initialize", "InitializeClone", "Destroy", "DestroyWithoutFinalization", "PushValue", "ValueAt",
		"DestroyValueStack",
		"Index", "Scan", "Verify", "Trim", "Repeat", "Adjustl", "Adjustr", "Lbound", "Ubound", "Shape", "DotProduct", "DotProductLogical",
		"CppDotProduct", "Matmul", "MatmulTranspose",
		"CppSum", "CppProduct", "Norm", "Norm2Dim", "Sum", "SumDim", "Product", "ProductDim", "IAll", "IAllDim", "IAny", "IAnyDim", "IParity",
		"IParityDim", "All", "AllDim", "Any", "AnyDim", "Parity", "ParityDim", "Count", "CountDim", "Findloc", "FindlocDim", "Maxval",
		"MaxvalDim", "MaxvalCharacter", "Minval", "MinvalDim", "MinvalCharacter", "Maxloc", "MaxlocDim", "MaxlocCharacter", "Minloc",
		"MinlocDim", "MinlocCharacter",
		"Reshape", "Transpose", "Spread", "Cshift", "CshiftVector", "Eoshift", "EoshiftVector", "Pack", "Unpack", "Transfer", "TransferSize",
	},
	storesSecond: {"PointerAssociateScalar", "InitArrayConstructorVector"},
	associates: {
		"PointerAssociate", "PointerAssociateLowerBounds", "PointerAssociateRemapping", "PointerAssociateRemappingMonomorphic", "MoveAlloc",
		"CopyAndUpdateDescriptor", "PushDescriptor",
	},
	recalls:       {"DescriptorAt"},
	appendsScalar: {"PushArrayConstructorSimpleScalar"},
	appendsArray:  {"PushArrayConstructorValue"},
}

var usages = func() map[string]usage {
	byName := map[string]usage{}
	add := func(prefix string, table map[usage][]string) {
		for use, names := range table {
			for _, name := range names {
				byName[prefix+name] = use
			}
		}
	}
	add("", cUsages)
	add("", openMPUsages)
	add(fortranPrefix, fortranUsages)
	return byName
}()

// variantSuffix tells apart the entry points that do one job for several types.
var variantSuffix = regexp.MustCompile(`((Integer|Real|Complex|Logical)?_?[0-9]+u?)+$`)

func (p *program) usageOf(name string) usage {
	if p.target.Math.CName != nil && p.target.Math.CName(name) != "" {
		name = p.target.Math.CName(name)
	}
	return usageNamed(name)
}

func usageNamed(name string) usage {
	switch use, listed := usages[strings.TrimPrefix(strings.TrimPrefix(name, "__offcc_quiet_"), "plain_")]; {
	case listed:
		return use
	case isLockRoutine(name):
		return locks
	case strings.HasPrefix(name, "__kmpc_push_"):
		return onlyReads
	case ir.HasPrefix(name, "llvm.memset.", "llvm.va_start", "llvm.va_end"):
		return writesNumbers
	case strings.HasPrefix(name, "llvm.va_copy"):
		return movesBytes
	case ir.HasPrefix(name, fortranPrefix, "__kmpc_"):
		return usages[variantSuffix.ReplaceAllString(name, "")]
	}
	return unlisted
}
