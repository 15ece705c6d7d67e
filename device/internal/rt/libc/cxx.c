// What compiled C++ and libstdc++'s headers call, by their Itanium names.
#include <offcc_destructors.h>
#include <offcc_libc.h>

#include "machine.h"

[[noreturn]] void __cxa_pure_virtual(void) { __offcc_fail("a pure virtual function was called"); }
[[noreturn]] void __cxa_deleted_virtual(void) { __offcc_fail("a deleted virtual function was called"); }
[[noreturn]] void _ZSt9terminatev(void) { __offcc_fail("std::terminate was called"); }

[[noreturn]] void __assert_fail(const char *condition, const char *file, unsigned line, const char *function);

[[noreturn]] void _ZSt21__glibcxx_assert_failPKciS0_S0_(const char *file, int line, const char *function,
                                                        const char *condition) {
  __assert_fail(condition, file, line, function);
}

// Devices can't unwind, so an exception ends the kernel.
#define THROWER(symbol, parameters, type)                                      \
  [[noreturn]] void symbol parameters { __offcc_fail("std::" type " was thrown, and device code can't catch exceptions"); }

THROWER(_ZSt17__throw_bad_allocv, (void), "bad_alloc")
THROWER(_ZSt28__throw_bad_array_new_lengthv, (void), "bad_array_new_length")
THROWER(__cxa_throw_bad_array_new_length, (void), "bad_array_new_length")
THROWER(_ZSt16__throw_bad_castv, (void), "bad_cast")
THROWER(_ZSt25__throw_bad_function_callv, (void), "bad_function_call")
THROWER(_ZSt19__throw_logic_errorPKc, (const char *), "logic_error")
THROWER(_ZSt20__throw_domain_errorPKc, (const char *), "domain_error")
THROWER(_ZSt24__throw_invalid_argumentPKc, (const char *), "invalid_argument")
THROWER(_ZSt20__throw_length_errorPKc, (const char *), "length_error")
THROWER(_ZSt20__throw_out_of_rangePKc, (const char *), "out_of_range")
THROWER(_ZSt24__throw_out_of_range_fmtPKcz, (const char *, ...), "out_of_range")
THROWER(_ZSt21__throw_runtime_errorPKc, (const char *), "runtime_error")
THROWER(_ZSt19__throw_range_errorPKc, (const char *), "range_error")
THROWER(_ZSt22__throw_overflow_errorPKc, (const char *), "overflow_error")
THROWER(_ZSt23__throw_underflow_errorPKc, (const char *), "underflow_error")

char __dso_handle;

// The type information of a class with virtual functions points into these
// tables. Only dynamic_cast and exceptions, which the link refuses, read them.
#define TYPE_INFO_TABLE(name) void *_ZTVN10__cxxabiv1##name##E[3];
TYPE_INFO_TABLE(17__class_type_info)
TYPE_INFO_TABLE(20__si_class_type_info)
TYPE_INFO_TABLE(21__vmi_class_type_info)
TYPE_INFO_TABLE(19__pointer_type_info)
TYPE_INFO_TABLE(20__function_type_info)
TYPE_INFO_TABLE(16__enum_type_info)
