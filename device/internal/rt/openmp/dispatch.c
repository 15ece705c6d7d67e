// Loops whose chunks are fetched one at a time: dynamic, guided, runtime and ordered.
#include "lock.h"
#include "schedule.h"

enum { deal_in_turn, deal_on_demand, deal_shrinking, deal_in_order, from_queue = 4 };

#define TEAM_ATOMIC __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP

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
  if (count > 1 && ordered && ctx & takes_turns)
    kind = deal_in_order;
  else if (count > 1 && (schedule == threads_dynamic || schedule == threads_guided))
    kind = schedule == threads_dynamic ? deal_on_demand : deal_shrinking;
  frame->loop = (struct dispatch){lower, trips, size, kind == deal_in_turn || kind == deal_in_order ? id : 0, kind};
  if (kind == deal_in_order)
    frame->queued += trips;
  if (kind != deal_on_demand && kind != deal_shrinking)
    return;

  // No loop may start with a barrier: a thread can be waiting for what the others will do in it.
  // After a barrier, nobody uses the last loop's counter, and it is cleared for the next. After nowait
  // there may be stragglers in any earlier loop, so this one's iterations join theirs in one queue.
  if (frame->counter_busy) {
    frame->loop.kind |= from_queue;
    frame->loop.next = frame->queued;
    frame->queued += trips;
    return;
  }
  if (id == 0)
    dealt.counters[frame->counter] = 0;
  frame->counter ^= 1;
  frame->counter_busy = 1;
}

INLINE uint64_t chunk_after(struct dispatch *loop, uint64_t taken, uint32_t count) {
  if ((loop->kind & ~from_queue) != deal_shrinking || taken >= loop->trips)
    return loop->chunk;
  uint64_t share = (loop->trips - taken) >> (33 - __builtin_clz(count));
  return share > loop->chunk ? share : loop->chunk;
}

// The loop starts at loop->next in the queue. A thread must take nothing beyond its end. One that
// comes while an ordered loop still holds the head back leaves this loop to the threads that follow it.
INLINE uint64_t queued_chunk(struct dispatch *loop, uint32_t count, uint64_t *size) {
  uint64_t head = __scoped_atomic_load_n(&dealt.queue, TEAM_ATOMIC);
  for (;;) {
    uint64_t taken = head - loop->next;
    if (taken >= loop->trips)
      return taken;
    *size = __builtin_elementwise_min(chunk_after(loop, taken, count), loop->trips - taken);
    if (__scoped_atomic_compare_exchange_n(&dealt.queue, &head, head + *size, 0, __ATOMIC_RELAXED, TEAM_ATOMIC))
      return taken;
  }
}

// Gives the start of a static schedule's chunk, as __kmpc_for_static_init would.
INLINE uint64_t numbered_chunk(struct dispatch *loop, uint64_t number, uint32_t count, uint64_t *size) {
  *size = loop->chunk;
  if (loop->chunk)
    return number * loop->chunk;
  uint64_t even = loop->trips / count, extra = loop->trips % count;
  *size = even + (number < extra);
  return number < count ? BLOCK_START(number, even, extra) : loop->trips;
}

// An ordered loop's iterations are the last that have joined the queue, whose head passes each chunk once that is finished.
// This waits for those before the thread's own chunk, and gives the end of that in the queue.
INLINE uint64_t await_turn(struct frame *frame, uint32_t count) {
  struct dispatch *loop = &frame->loop;
  uint64_t size, begin = frame->queued - loop->trips + numbered_chunk(loop, loop->next - count, count, &size);
  for (;; back_off()) {
    hw_yield();
    if (__scoped_atomic_load_n(&dealt.queue, TEAM_ATOMIC) == begin)
      break;
  }
  hw_fence();
  return frame->queued - begin < size ? frame->queued : begin + size;
}

// Gives the next chunk as [*begin, *end), counted from the loop's start.
INLINE bool next_chunk(context ctx, uint64_t *begin, uint64_t *end) {
  struct dispatch *loop = &current_frame()->loop;
  uint32_t count = team_size(ctx);
  uint64_t size = loop->chunk;
  switch (loop->kind) {
  case deal_in_order:
    // The context keeps the wait, which is costly on AMDGPU, out of other kernels.
    if (ctx & takes_turns && loop->started) {
      // The wait ends with a fence, which also publishes what the chunk has written.
      __scoped_atomic_store_n(&dealt.queue, await_turn(current_frame(), count), TEAM_ATOMIC);
      hw_rejoin();
    }
    loop->started = 1;
    [[fallthrough]];
  case deal_in_turn:
    *begin = numbered_chunk(loop, loop->next, count, &size);
    loop->next += count;
    break;
  case deal_shrinking:
    size = chunk_after(loop, __scoped_atomic_load_n(&dealt.counters[current_frame()->counter], TEAM_ATOMIC), count);
    [[fallthrough]];
  case deal_on_demand:
    *begin = __scoped_atomic_fetch_add(&dealt.counters[current_frame()->counter], size, TEAM_ATOMIC);
    break;
  default:
    *begin = queued_chunk(loop, count, &size);
  }
  if (*begin >= loop->trips)
    return false;
  *end = loop->trips - *begin < size ? loop->trips : *begin + size;
  return true;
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
    if (!next_chunk(ctx, &begin, &end))                                                            \
      return 0;                                                                                    \
    struct dispatch *loop = &current_frame()->loop;                                                \
    *stride = 1;                                                                                   \
    *lower = loop->lower + begin;                                                                  \
    *upper = loop->lower + end - 1;                                                                \
    *last = end == loop->trips;                                                                    \
    return 1;                                                                                      \
  }                                                                                                \
                                                                                                   \
  ANYWHERE void __kmpc_dispatch_fini##suffix(location loc, int32_t gtid) {}

DISPATCH_LOOPS(_4, int32_t, uint32_t)
DISPATCH_LOOPS(_4u, uint32_t, uint32_t)
DISPATCH_LOOPS(_8, int64_t, uint64_t)
DISPATCH_LOOPS(_8u, uint64_t, uint64_t)

ANYWHERE void __kmpc_dispatch_deinit(location loc, int32_t gtid) {}

// The thread keeps the turn until it asks for its next chunk.
WITH_FRAME(void, __kmpc_ordered, location loc, int32_t gtid) {
  if (current_frame()->loop.kind == deal_in_order)
    await_turn(current_frame(), team_size(ctx));
}

ANYWHERE void __kmpc_end_ordered(location loc, int32_t gtid) {}
