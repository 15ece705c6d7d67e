// Loops whose chunks are fetched one at a time: dynamic, guided, runtime and ordered.
#include "schedule.h"

enum { deal_in_turn, deal_on_demand, deal_shrinking, deal_in_order };

SHARED uint64_t next_iteration;

INLINE uint32_t runtime_schedule(struct icvs icvs) {
  enum { dynamic = 2, guided = 3, kind_bits = 0xff };
  switch (icvs.schedule & kind_bits) {
  case dynamic:
    return threads_dynamic;
  case guided:
    return threads_guided;
  default:
    return icvs.chunk ? threads_chunked : threads_blocked;
  }
}

INLINE void start_dispatch(context ctx, uint32_t schedule, uint64_t lower, uint64_t trips,
                           int64_t chunk) {
  struct frame *frame = current_frame();
  uint32_t id = thread_num(ctx), count = team_size(ctx);
  schedule &= ~schedule_modifiers;
  int ordered = schedule >= ordered_first && schedule <= ordered_last;
  if (ordered)
    schedule -= ordered_first - threads_chunked;
  if (schedule == threads_runtime) {
    schedule = runtime_schedule(frame->icvs);
    chunk = frame->icvs.chunk;
  }
  // A chunk of 0 stands for one block to each thread. Clamping keeps sums of chunks in range.
  uint64_t size = schedule == threads_blocked ? 0 : chunk < 1 ? 1 : chunk < trips ? chunk : trips;

  uint32_t kind = deal_in_turn;
  if (count > 1 && ordered)
    kind = deal_in_order;
  else if (count > 1 && (schedule == threads_dynamic || schedule == threads_guided))
    kind = schedule == threads_dynamic ? deal_on_demand : deal_shrinking;
  frame->loop = (struct dispatch){lower, trips, size, kind == deal_in_turn ? id : 0, kind};

  // The first barrier waits for stragglers in an earlier nowait loop.
  if (kind == deal_on_demand || kind == deal_shrinking) {
    team_barrier(ctx);
    if (id == 0)
      next_iteration = 0;
    team_barrier(ctx);
  }
}

enum { loop_done, loop_chunk, loop_wait };

// Gives the start of a static schedule's chunk number loop->next, as __kmpc_for_static_init would.
INLINE uint64_t numbered_chunk(struct dispatch *loop, uint32_t count, uint64_t *size) {
  if (loop->chunk)
    return loop->next * loop->chunk;
  uint64_t even = loop->trips / count, extra = loop->trips % count;
  *size = even + (loop->next < extra);
  return loop->next < count ? BLOCK_START(loop->next, even, extra) : loop->trips;
}

// Gives the next chunk as [*begin, *end), counted from the loop's start.
INLINE int next_chunk(context ctx, uint64_t *begin, uint64_t *end) {
  struct dispatch *loop = &current_frame()->loop;
  uint32_t count = team_size(ctx);
  uint64_t size = loop->chunk;
  int result = loop_chunk;
  if (loop->kind == deal_shrinking) {
    uint64_t taken = __scoped_atomic_load_n(&next_iteration, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    uint64_t share = taken < loop->trips ? (loop->trips - taken) >> (33 - __builtin_clz(count)) : 0;
    size = share > size ? share : size;
  }
  switch (loop->kind) {
  case deal_in_turn:
    *begin = numbered_chunk(loop, count, &size);
    loop->next += count;
    break;
  case deal_in_order:
    // A thread can't spin for its turn in lockstep with the thread it waits for.
    // All take each step together, and all but one get an empty chunk.
    team_barrier(ctx);
    *begin = numbered_chunk(loop, count, &size);
    loop->next++;
    if (loop->turn != thread_num(ctx))
      result = loop_wait;
    loop->turn = loop->turn + 1 == count ? 0 : loop->turn + 1;
    break;
  default:
    *begin = __scoped_atomic_fetch_add(&next_iteration, size, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
  if (*begin >= loop->trips)
    return loop_done;
  *end = loop->trips - *begin < size ? loop->trips : *begin + size;
  return result;
}

#define DISPATCH_LOOPS(suffix, T, U)                                                               \
  WITH_FRAME(void, __kmpc_dispatch_init##suffix, location loc, int32_t gtid, int32_t schedule,     \
             T lower, T upper, T step, T chunk) {                                                  \
    uint64_t trips = upper < lower ? 0 : (uint64_t)((U)upper - (U)lower) + 1;                      \
    start_dispatch(ctx, schedule, lower, trips, chunk);                                            \
  }                                                                                                \
                                                                                                   \
  WITH_FRAME(int32_t, __kmpc_dispatch_next##suffix, location loc, int32_t gtid, int32_t *last,     \
             T *lower, T *upper, T *stride) {                                                      \
    uint64_t begin, end;                                                                           \
    int got = next_chunk(ctx, &begin, &end);                                                       \
    struct dispatch *loop = &current_frame()->loop;                                                \
    *stride = 1;                                                                                   \
    if (got == loop_chunk) {                                                                       \
      *lower = loop->lower + begin;                                                                \
      *upper = loop->lower + end - 1;                                                              \
      *last = end == loop->trips;                                                                  \
    } else if (got == loop_wait) {                                                                 \
      *lower = 1;                                                                                  \
      *upper = 0;                                                                                  \
    }                                                                                              \
    return got != loop_done;                                                                       \
  }                                                                                                \
                                                                                                   \
  ANYWHERE void __kmpc_dispatch_fini##suffix(location loc, int32_t gtid) {}

DISPATCH_LOOPS(_4, int32_t, uint32_t)
DISPATCH_LOOPS(_4u, uint32_t, uint32_t)
DISPATCH_LOOPS(_8, int64_t, uint64_t)
DISPATCH_LOOPS(_8u, uint64_t, uint64_t)

ANYWHERE void __kmpc_dispatch_deinit(location loc, int32_t gtid) {}

// Ordered loops run one chunk at a time, so their ordered blocks need no more.
ANYWHERE void __kmpc_ordered(location loc, int32_t gtid) {}
ANYWHERE void __kmpc_end_ordered(location loc, int32_t gtid) {}
