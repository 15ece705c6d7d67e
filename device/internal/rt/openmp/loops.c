// Loops whose iterations are dealt out once: static schedules, and distribute.
// Front ends normalise each loop to count upward by 1.
#include "schedule.h"

INLINE uint32_t league_thread(void) { return hw_block() * hw_threads() + hw_thread(); }
INLINE uint32_t league_size(void) { return hw_blocks() * hw_threads(); }

// The templates work in the unsigned type U, on an inclusive range.
#define STATIC_LOOPS(suffix, T, U)                                                                 \
  INLINE void deal_blocks##suffix(U id, U count, int32_t *last, T *lower, T *upper, T *stride) {   \
    U trips = (U)*upper - (U)*lower + 1, even = trips / count, extra = trips % count;              \
    U first = BLOCK_START(id, even, extra), size = even + (id < extra);                            \
    *last = size && first + size == trips;                                                         \
    *lower += first;                                                                               \
    *upper = (U)*lower + size - 1;                                                                 \
    *stride = trips;                                                                               \
  }                                                                                                \
                                                                                                   \
  /* Single iterations in turn. The upper bound stays the whole loop's. */                         \
  INLINE void deal_cyclic##suffix(U id, U count, int32_t *last, T *lower, T *upper, T *stride) {   \
    *last = ((U)*upper - (U)*lower) % count == id;                                                 \
    *lower = __builtin_elementwise_add_sat(*lower, (T)id);                                         \
    *stride = count;                                                                               \
  }                                                                                                \
                                                                                                   \
  INLINE void deal_chunks##suffix(U id, U count, U chunk, int32_t *last, T *lower, T *upper,       \
                                  T *stride) {                                                     \
    if (chunk == 1) {                                                                              \
      deal_cyclic##suffix(id, count, last, lower, upper, stride);                                  \
      *upper = *lower;                                                                             \
      return;                                                                                      \
    }                                                                                              \
    U span = (U)*upper - (U)*lower;                                                                \
    /* Clamping keeps the products in range for any chunk and count. */                            \
    uint64_t trips = (uint64_t)span + 1, size = chunk < trips ? chunk : trips;                     \
    uint64_t first = id * size, round = count * size;                                              \
    *last = span / chunk % count == id;                                                            \
    *lower += first < trips ? first : trips;                                                       \
    *upper = __builtin_elementwise_add_sat(*lower, (T)(size - 1));                                 \
    *stride = round < trips ? round : trips;                                                       \
  }                                                                                                \
                                                                                                   \
  /* One run of iterations for each team, in whole wavefronts so that each stays aligned. */       \
  INLINE void deal_runs##suffix(int32_t *last, T *lower, T *upper, T *stride) {                    \
    const U largest = (T)-1 < 0 ? (U)-1 / 2 : (U)-1;                                               \
    U span = (U)*upper - (U)*lower;                                                                \
    uint64_t share = hw_threads();                                                                 \
    if (share * hw_blocks() <= span)                                                               \
      share = (uint64_t)(span / hw_blocks() | (hw_wave_size() - 1)) + 1;                           \
    uint64_t first = share * hw_block();                                                           \
    *last = first <= span && span - first < share;                                                 \
    *upper = (U)*lower + (first + share - 1 < span ? first + share - 1 : span);                    \
    *lower = ((U)*lower + (first <= span ? first : span + 1)) & largest;                           \
    /* The largest stride shows the optimiser that the outer loop runs once. */                    \
    *stride = largest;                                                                             \
  }                                                                                                \
                                                                                                   \
  IN_CONTEXT(void, __kmpc_for_static_init##suffix, location loc, int32_t gtid, int32_t schedule,   \
             int32_t *last, T *lower, T *upper, T *stride, T step, T chunk) {                      \
    U id = thread_num(ctx), count = team_size(ctx);                                                \
    switch (schedule & ~schedule_modifiers) {                                                      \
    case threads_across_teams:                                                                     \
      return deal_cyclic##suffix(hw_block() * count + id, hw_blocks() * count, last, lower, upper, \
                                 stride);                                                          \
    case threads_cyclic:                                                                           \
      return deal_cyclic##suffix(id, count, last, lower, upper, stride);                           \
    case threads_chunked:                                                                          \
      return deal_chunks##suffix(id, count, chunk > 0 ? chunk : 1, last, lower, upper, stride);    \
    default:                                                                                       \
      return deal_blocks##suffix(id, count, last, lower, upper, stride);                           \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  ANYWHERE void __kmpc_distribute_static_init##suffix(location loc, int32_t gtid,                  \
                                                      int32_t schedule, int32_t *last, T *lower,   \
                                                      T *upper, T *stride, T step, T chunk) {      \
    switch (schedule & ~schedule_modifiers) {                                                      \
    case teams_whole:                                                                              \
      *last = ((U)*upper - (U)*lower) / hw_threads() % hw_blocks() == hw_block();                  \
      /* The largest stride shows the optimiser that the outer loop runs once. */                  \
      *stride = (T)-1 < 0 ? (U)-1 / 2 : (U)-1;                                                     \
      return;                                                                                      \
    case league_cyclic:                                                                            \
      /* Teams of one thread are those that the program asked for, and keep their blocks. */       \
      if (hw_threads() > 1)                                                                        \
        return deal_cyclic##suffix(league_thread(), league_size(), last, lower, upper, stride);    \
      deal_blocks##suffix(hw_block(), hw_blocks(), last, lower, upper, stride);                    \
      *stride = 1;                                                                                 \
      return;                                                                                      \
    case league_chunked:                                                                           \
      return deal_chunks##suffix(league_thread(), league_size(), 1, last, lower, upper, stride);   \
    case teams_in_runs:                                                                            \
      return deal_runs##suffix(last, lower, upper, stride);                                        \
    case teams_chunked:                                                                            \
      return deal_chunks##suffix(hw_block(), hw_blocks(), chunk > 0 ? chunk : 1, last, lower,      \
                                 upper, stride);                                                   \
    default:                                                                                       \
      return deal_blocks##suffix(hw_block(), hw_blocks(), last, lower, upper, stride);             \
    }                                                                                              \
  }

STATIC_LOOPS(_4, int32_t, uint32_t)
STATIC_LOOPS(_4u, uint32_t, uint32_t)
STATIC_LOOPS(_8, int64_t, uint64_t)
STATIC_LOOPS(_8u, uint64_t, uint64_t)

ANYWHERE void __kmpc_for_static_fini(location loc, int32_t gtid) {}
ANYWHERE void __kmpc_distribute_static_fini(location loc, int32_t gtid) {}

// flang passes a loop's body as a function of the iteration's number. A chunk
// of 0 leaves the schedule to us.
#define BODY_LOOPS(suffix, U)                                                                      \
  typedef void loop_body##suffix(U iteration, void *captured);                                     \
                                                                                                   \
  INLINE void run_chunks##suffix(loop_body##suffix *body, void *captured, U begin, U end, U id,    \
                                 U count, U chunk) {                                               \
    if (chunk <= 1) {                                                                              \
      for (U i = begin + id; i < end; i = __builtin_elementwise_add_sat(i, count))                 \
        body(i, captured);                                                                         \
      return;                                                                                      \
    }                                                                                              \
    for (uint64_t at = begin + (uint64_t)id * chunk; at < end; at += (uint64_t)count * chunk)      \
      for (U i = at; i < end && i - at < chunk; i++)                                               \
        body(i, captured);                                                                         \
  }                                                                                                \
                                                                                                   \
  IN_CONTEXT(void, __kmpc_for_static_loop##suffix, location loc, loop_body##suffix *body,          \
             void *captured, U trips, U threads, U chunk, uint8_t once) {                          \
    run_chunks##suffix(body, captured, 0, trips, thread_num(ctx), team_size(ctx), chunk);          \
  }                                                                                                \
                                                                                                   \
  ANYWHERE void __kmpc_distribute_static_loop##suffix(                                             \
      location loc, loop_body##suffix *body, void *captured, U trips, U chunk, uint8_t once) {     \
    run_chunks##suffix(body, captured, 0, trips, hw_block(), hw_blocks(), chunk);                  \
  }                                                                                                \
                                                                                                   \
  IN_CONTEXT(void, __kmpc_distribute_for_static_loop##suffix, location loc,                        \
             loop_body##suffix *body, void *captured, U trips, U threads, U team_chunk,            \
             U thread_chunk, uint8_t once) {                                                       \
    U id = thread_num(ctx), count = team_size(ctx);                                                \
    if (!team_chunk)                                                                               \
      return run_chunks##suffix(body, captured, 0, trips, hw_block() * count + id,                 \
                                hw_blocks() * count, thread_chunk);                                \
    for (uint64_t at = (uint64_t)hw_block() * team_chunk; at < trips;                              \
         at += (uint64_t)hw_blocks() * team_chunk)                                                 \
      run_chunks##suffix(body, captured, at, trips - at < team_chunk ? trips : at + team_chunk,    \
                         id, count, thread_chunk);                                                 \
  }

BODY_LOOPS(_4, uint32_t)
BODY_LOOPS(_4u, uint32_t)
BODY_LOOPS(_8, uint64_t)
BODY_LOOPS(_8u, uint64_t)
