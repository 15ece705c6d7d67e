// Where in the nest of teams and parallel regions a thread is.
//
// The device link works out the places from which each function can be reached,
// and passes that set as a constant first argument. With one place, the code
// below folds to a few register reads. Only kernels that reach a function with
// several, or one that changes ICVs, keep frames.
#ifndef OFFCC_CONTEXT_H
#define OFFCC_CONTEXT_H

#include "hardware.h"
#include <offcc_abi.h>
#include <offcc_libc.h>

// These mirror openmp.Context in the compiler.
enum {
  in_spmd_team = 1 << 0,     // outside parallel regions; every thread runs the same code
  in_main_thread = 1 << 1,   // outside parallel regions; the workers wait
  in_serial_team = 1 << 2,   // outside parallel regions; the first thread leads, and any others follow
  in_whole_region = 1 << 3,  // a region of all the block's threads
  in_part_region = 1 << 4,   // a region of the block's first threads
  in_worker_region = 1 << 5, // a region of the first threads after the main thread's wavefront
  in_nested_region = 1 << 6, // a region within a region, which has one thread
  any_place = (1 << 7) - 1,

  keeps_frames = 1 << 7,
  shares_locals = 1 << 8,    // an SPMD team has variables in shared memory
  reads_launch_env = 1 << 9,
  takes_turns = 1 << 10, // a kernel that runs this code has an ordered block

  outside_regions = in_spmd_team | in_main_thread | in_serial_team,
  in_counted_region = in_part_region | in_worker_region,
};
typedef uint32_t context;

// Entry points. The link turns a call of NAME into one of NAME.in_context or
// NAME.with_frame; the second makes the calling kernels keep frames.
#define ENTRY(suffix, type, name, ...)                                                             \
  __attribute__((always_inline)) type name(context ctx __VA_OPT__(, ) __VA_ARGS__) __asm__(       \
      #name suffix);                                                                               \
  type name(context ctx __VA_OPT__(, ) __VA_ARGS__)
#define IN_CONTEXT(...) ENTRY(".in_context", __VA_ARGS__)
#define WITH_FRAME(...) ENTRY(".with_frame", __VA_ARGS__)
#define ANYWHERE __attribute__((always_inline))

typedef const struct source_location *location;

// The ICVs of a data environment.
struct icvs {
  uint32_t threads; // 0 for as many as the team has
  uint32_t schedule, chunk;
  int32_t default_device;
  uint32_t active_levels;
  uintptr_t allocator;
};

enum { schedule_static = 1, default_allocator = 1 };
#define DEFAULT_ICVS                                                                               \
  ((struct icvs){.schedule = schedule_static, .chunk = 1, .active_levels = 1,                      \
                 .allocator = default_allocator})

// A worksharing loop that hands out its chunks one at a time.
struct dispatch {
  uint64_t lower, trips, chunk, next;
  uint32_t kind, started;
};

// A task, implicit or explicit. Frames live on their thread's stack.
struct frame {
  uint8_t place;
  uint8_t outermost; // the place of the region at level 1, or else of the team
  uint8_t is_explicit, is_final;
  uint8_t counter, counter_busy; // which of `dealt` the last loop took, and whether no barrier has followed
  uint16_t level;
  struct icvs icvs;
  struct dispatch loop;
  struct task_item *reductions; // those with the `task` modifier, newest first
  uint64_t queued;              // the iterations of the loops that have used dealt.queue
};
static_assert(sizeof(struct frame) <= 96, "the link reserves 96 bytes for a kernel's frame");

SHARED typeof(PRIVATE struct frame *) frames[max_block_threads];

// The current part or worker region.
SHARED struct {
  uint32_t size;
  uint32_t barriers;     // how many the region has reached
  uint32_t last_barrier; // set once the region ends
} region;

// The iterations that the current region's dynamic loops have given out.
SHARED struct {
  uint64_t counters[2], queue;
} dealt;

SHARED typeof(struct offcc_launch_env *) launch_env;

INLINE struct frame *current_frame(void) { return (struct frame *)frames[hw_thread()]; }
INLINE void set_frame(struct frame *frame) { frames[hw_thread()] = (PRIVATE struct frame *)frame; }

INLINE uint32_t place(context ctx) {
  uint32_t places = ctx & any_place;
  return places & (places - 1) ? current_frame()->place : places;
}

INLINE uint32_t outermost_place(context ctx) {
  return place(ctx) == in_nested_region ? current_frame()->outermost : place(ctx);
}

INLINE struct icvs current_icvs(context ctx) {
  return ctx & keeps_frames ? current_frame()->icvs : DEFAULT_ICVS;
}

INLINE uint32_t thread_num_at(uint32_t at) {
  if (at == in_worker_region)
    return hw_thread() - hw_wave_size();
  return at & (in_whole_region | in_part_region) ? hw_thread() : 0;
}

INLINE uint32_t team_size_at(uint32_t at) {
  if (at == in_whole_region)
    return hw_threads();
  return at & in_counted_region ? region.size : 1;
}

INLINE uint32_t thread_num(context ctx) { return thread_num_at(place(ctx)); }
INLINE uint32_t team_size(context ctx) { return team_size_at(place(ctx)); }

INLINE uint32_t thread_limit(context ctx) {
  int generic = outermost_place(ctx) & (in_main_thread | in_worker_region);
  return hw_threads() - (generic ? hw_wave_size() : 0);
}

// The hardware's barrier waits for the whole block. Threads outside a smaller
// region therefore attend each of its barriers, until they count its last.
INLINE void team_barrier(context ctx) {
  uint32_t at = place(ctx);
  if (at & in_counted_region && thread_num_at(at) == 0)
    region.barriers++;
  if (at & (in_spmd_team | in_whole_region | in_counted_region))
    hw_barrier();
  if (ctx & keeps_frames)
    current_frame()->counter_busy = 0;
}

INLINE void *heap_or_fail(size_t size) {
  void *block = malloc(size ? size : 1);
  if (!block)
    __offcc_fail("the device heap has no room for a region's variables: raise OFFCC_HEAP_SIZE");
  return block;
}

#endif
