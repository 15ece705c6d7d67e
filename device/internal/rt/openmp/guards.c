// What the link puts around the code that only a team's leader runs, in a guarded kernel.
// In any other place each thread leads itself, and these do nothing.
#include "context.h"

INLINE int is_guarded(context ctx) { return place(ctx) == in_serial_team; }

IN_CONTEXT(int32_t, __offcc_leads) { return !is_guarded(ctx) || hw_thread() == 0; }

// This keeps the optimiser from moving guarded loads to where all threads would run them.
ANYWHERE void __offcc_enter_section(void) { __asm__ volatile("" ::: "memory"); }

// This keeps the optimiser from giving the leader and the rest separate ways onward.
IN_CONTEXT(void, __offcc_rejoin) {
  if (lanes_in_lockstep && is_guarded(ctx))
    hw_sync_lanes(0);
}

IN_CONTEXT(void, __offcc_guard_barrier) {
  if (is_guarded(ctx))
    hw_barrier();
}

ANYWHERE void __offcc_clear_replica(void *variable, size_t size) { __builtin_memset(variable, 0, size); }

IN_CONTEXT(void, __offcc_publish, void *room, const void *variable, size_t size) {
  if (is_guarded(ctx) && hw_thread() == 0)
    __builtin_memcpy(room, variable, size);
}

IN_CONTEXT(void, __offcc_receive, const void *room, void *variable, size_t size) {
  if (!is_guarded(ctx))
    return;
  __offcc_enter_section();
  __builtin_memcpy(variable, room, size);
}
