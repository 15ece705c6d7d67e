// Starting kernels and parallel regions.
#include "context.h"

// The link numbers each region from 1, and writes the function that runs one.
typedef void region_body(void **args);
typedef void region_switch(uint32_t number, void **args);

enum { no_region = 0, inline_args = 16 };

// What the main thread hands its workers.
SHARED struct {
  uint32_t number;
  void **args;
  void *room[inline_args];
} work;
SHARED struct icvs work_icvs;

// In lockstep, the spare lanes of a partly used wavefront just sit masked off.
INLINE int is_bystander(uint32_t thread, uint32_t size) {
  if (lanes_in_lockstep)
    return hw_uniform(thread & -hw_wave_size()) >= hw_uniform(size);
  return thread >= size;
}

// Tells offcc check that a thread is not of the team whose barrier comes next.
INLINE void sit_out(void) { hw_sleep_no_time(); }

INLINE int joins_region(uint32_t thread) {
  if (!lanes_in_lockstep)
    return 1;
  int joins = thread < region.size;
  if (!joins)
    sit_out();
  // This keeps the branch above from becoming the other arm of the caller's.
  hw_sync_lanes(0);
  return joins;
}

INLINE void attend_barriers(void) {
  uint32_t attended = 0;
  do {
    sit_out();
    hw_barrier();
  } while (__scoped_atomic_load_n(&region.last_barrier, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP) !=
         ++attended);
}

// A barrier before this lets bystanders leave the last region, and one after
// it starts the new one.
INLINE void open_region(uint32_t size) {
  region.size = size;
  region.barriers = 0;
  region.last_barrier = 0;
}

// A barrier must follow before the region's first loop.
INLINE void reset_loops(context ctx) {
  if (ctx & keeps_frames)
    dealt.counters[0] = dealt.counters[1] = dealt.queue = 0;
}

INLINE void close_region(uint32_t thread) {
  if (thread == 0)
    __scoped_atomic_store_n(&region.last_barrier, region.barriers + 1, __ATOMIC_RELAXED,
                            __MEMORY_SCOPE_WRKGRP);
  hw_barrier();
}

INLINE void serve_regions(context ctx, region_switch *run) {
  uint32_t thread = thread_num_at(in_worker_region);
  for (;;) {
    hw_barrier();
    hw_barrier();
    uint32_t number = hw_uniform(work.number);
    if (number == no_region)
      return;
    if (is_bystander(thread, region.size)) {
      attend_barriers();
      continue;
    }
    if (ctx & keeps_frames)
      *current_frame() = (struct frame){in_worker_region, in_worker_region, .level = 1, work_icvs};
    if (joins_region(thread))
      run(number, work.args);
    close_region(thread);
  }
}

// Returns -1 to the threads that run the kernel's body, as __kmpc_target_init does.
IN_CONTEXT(int32_t, __offcc_kernel_start, struct offcc_launch_env *env, struct frame *frame,
           region_switch *run) {
  uint32_t at = ctx & any_place;
  if (ctx & keeps_frames) {
    *frame = (struct frame){at, at, .icvs = DEFAULT_ICVS};
    set_frame(frame);
  }
  // Each thread stores the same value, and so needs no barrier to read it.
  if (ctx & reads_launch_env)
    __scoped_atomic_store_n(&launch_env, env, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  if (at != in_main_thread)
    return -1;
  // Every thread has stored the kernel's arguments, perhaps to shared variables.
  hw_barrier();
  if (hw_uniform(hw_thread()) >= hw_wave_size())
    serve_regions(ctx, run);
  return hw_thread() == 0 ? -1 : 0;
}

IN_CONTEXT(void, __kmpc_target_deinit) {
  if (place(ctx) != in_main_thread)
    return;
  hw_barrier();
  work.number = no_region;
  hw_barrier();
}

INLINE uint32_t region_size(context ctx, int32_t condition, int32_t requested) {
  struct icvs icvs = current_icvs(ctx);
  uint32_t limit = thread_limit(ctx), wanted = requested > 0 ? requested : icvs.threads;
  if (!condition || icvs.active_levels == 0)
    return 1;
  return wanted && wanted < limit ? wanted : limit;
}

INLINE void hand_to_workers(context ctx, uint32_t size, uint32_t number, void **args,
                            size_t count) {
  void **copy = count > inline_args ? heap_or_fail(count * sizeof *args) : (void **)work.room;
  hw_barrier();
  __builtin_memcpy(copy, args, count * sizeof *args);
  work.args = copy;
  work.number = number;
  if (ctx & keeps_frames)
    work_icvs = current_frame()->icvs;
  open_region(size);
  reset_loops(ctx);
  hw_barrier();
  attend_barriers();
  if (count > inline_args)
    free(copy);
}

// `whole` says that the link has proved the region to have all the block's threads.
IN_CONTEXT(void, __offcc_parallel, int32_t condition, int32_t requested, int32_t whole,
           uint32_t number, region_body *body, void **args, size_t count) {
  uint32_t at = place(ctx), inner = in_nested_region;
  if (at == in_main_thread) {
    hand_to_workers(ctx, region_size(ctx, condition, requested), number, args, count);
    return;
  }
  int takes_part = 1, guarded = at == in_serial_team, together = guarded || at == in_spmd_team;
  int fenced = guarded || ctx & (shares_locals | keeps_frames);
  // Only the leader has seen the team's ICVs change.
  if (guarded && ctx & keeps_frames && hw_thread() == 0)
    work_icvs = current_frame()->icvs;
  // The last region has ended with a barrier.
  if (together && hw_thread() == 0)
    reset_loops(ctx);
  if (together && whole) {
    inner = in_whole_region;
    if (fenced)
      hw_barrier();
  } else if (together) {
    inner = in_part_region;
    uint32_t size = region_size(ctx, condition, requested);
    hw_barrier();
    if (hw_thread() == 0)
      open_region(size);
    hw_barrier();
    if (is_bystander(hw_thread(), region.size)) {
      attend_barriers();
      return;
    }
    takes_part = joins_region(hw_thread());
  }

  struct frame frame, *parent = NULL;
  if (ctx & keeps_frames) {
    parent = current_frame();
    frame = (struct frame){inner, inner == in_nested_region ? parent->outermost : inner,
                           .level = parent->level + 1, parent->icvs};
    if (guarded)
      frame.icvs = work_icvs;
    set_frame(&frame);
  }
  if (takes_part)
    body(args);
  if (ctx & keeps_frames)
    set_frame(parent);

  if (inner == in_part_region)
    close_region(hw_thread());
  else if (inner == in_whole_region && fenced)
    hw_barrier();
}

// The link puts variables that threads share in shared memory where it can,
// and calls these for the rest.
ANYWHERE void *__kmpc_alloc_shared(size_t size) { return heap_or_fail(size); }
ANYWHERE void __kmpc_free_shared(void *block, size_t size) { free(block); }

// The blocks that stand in for one alloca form a list, newest first.
struct block {
  struct block *previous;
  alignas(16) char bytes[];
};

ANYWHERE void *__offcc_take_block(struct block **held, size_t size) {
  struct block *block = heap_or_fail(sizeof *block + size);
  block->previous = *held;
  *held = block;
  return block->bytes;
}

ANYWHERE void __offcc_release_blocks(struct block **held) {
  while (*held) {
    struct block *block = *held;
    *held = block->previous;
    free(block);
  }
}

// No entry point here needs a thread's global number.
ANYWHERE int32_t __kmpc_global_thread_num(location loc) { return 0; }

// A team's threads already share one compute unit, so there is nothing to bind.
ANYWHERE void __kmpc_push_proc_bind(location loc, int32_t gtid, int32_t policy) {}

// The host has applied these clauses to the launch.
ANYWHERE void __kmpc_push_num_teams(location loc, int32_t gtid, int32_t teams, int32_t threads) {}
ANYWHERE void __kmpc_push_num_teams_51(location loc, int32_t gtid, int32_t least, int32_t most,
                                       int32_t threads) {}

// The front ends' helpers count threads from the first that can join a region.
IN_CONTEXT(uint32_t, __kmpc_get_hardware_thread_id_in_block) {
  return place(ctx) == in_worker_region ? thread_num_at(in_worker_region) : hw_thread();
}
ANYWHERE uint32_t __kmpc_get_hardware_num_threads_in_block(void) { return hw_threads(); }
ANYWHERE uint32_t __kmpc_get_warp_size(void) { return hw_wave_size(); }
