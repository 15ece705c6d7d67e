// Atomics and wavefront operations, as libc needs them.
#ifndef OFFCC_LIBC_MACHINE_H
#define OFFCC_LIBC_MACHINE_H

#include <stdint.h>

// Atomics are relaxed, with fences where order matters.
#define DEVICE_LOAD(p) __scoped_atomic_load_n(p, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define DEVICE_STORE(p, v) __scoped_atomic_store_n(p, v, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define DEVICE_FETCH(op, p, v) __scoped_atomic_fetch_##op(p, v, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define DEVICE_CAS(p, expected, v)                                             \
  __scoped_atomic_compare_exchange_n(p, expected, v, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#ifdef __NVPTX__ // clang widens every scope to the system there
#define DEVICE_FENCE(order) __nvvm_membar_gl()
#else
#define DEVICE_FENCE(order) __scoped_atomic_thread_fence(order, __MEMORY_SCOPE_DEVICE)
#endif
#define SYSTEM_LOAD(p) __atomic_load_n(p, __ATOMIC_RELAXED)
#define SYSTEM_STORE(p, v) __atomic_store_n(p, v, __ATOMIC_RELAXED)
#define SYSTEM_FENCE(order) __atomic_thread_fence(order)

// An AMDGPU wavefront's lanes run in lockstep, so a lane must never wait in a
// loop for one that has left it. Loops that wait test any_lockstep_lane, which
// keeps the lanes together. NVPTX threads make progress on their own.
#ifdef __AMDGCN__
// clang's builtin insists on a wavefront size; the intrinsic suits both.
uint64_t lane_ballot(bool) __asm__("llvm.amdgcn.ballot.i64");

static inline bool any_lockstep_lane(bool condition) { return lane_ballot(condition) != 0; }

static inline void pause_briefly(void) { __builtin_amdgcn_s_sleep(8); }
#elifdef __NVPTX__
void nanosleep_intrinsic(uint32_t) __asm__("llvm.nvvm.nanosleep");

static inline bool any_lockstep_lane(bool condition) { return condition; }
static inline void pause_briefly(void) { nanosleep_intrinsic(500); }
#endif

#endif
