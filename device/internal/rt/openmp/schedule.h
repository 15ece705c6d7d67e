// The schedule codes that front ends pass.
#ifndef OFFCC_SCHEDULE_H
#define OFFCC_SCHEDULE_H

#include "context.h"

enum {
  threads_chunked = 33,
  threads_blocked = 34,
  threads_dynamic = 35,
  threads_guided = 36,
  threads_runtime = 37,
  ordered_first = 65, // ordered loops have the codes above plus 32
  ordered_last = 72,
  teams_chunked = 91,
  teams_blocked = 92,
  schedule_modifiers = 3 << 29,

  // offcc's own, which mirror those of package openmp in the compiler.
  threads_cyclic = 201,
  threads_across_teams = 202, // the grid-stride loop, inside teams_whole
  teams_whole = 203,          // every team is given the whole loop
  teams_any_way = 204,        // teams_blocked, where the link may choose another
  teams_in_runs = 205,        // every team is given one run of whole wavefronts
  league_cyclic = 207,        // a distribute loop that every thread of the launch shares
  league_chunked = 208,       // the same, for code that loops over chunks
};

// Where a block of schedule(static) starts. Every kind of loop must agree on it.
#define BLOCK_START(id, even, extra) ((id) * (even) + ((id) < (extra) ? (id) : (extra)))

#endif
