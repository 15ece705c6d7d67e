// Leagues whose teams run one after another, each on the kernel's own thread.
#include <stddef.h>
#include <stdint.h>

#include "tasks.h"

int32_t omp_get_team_num(void), omp_get_num_teams(void), omp_get_max_teams(void), omp_get_teams_thread_limit(void);

// A membership is passed to the threads of a parallel region as one word. It has no teams in a league of libomp's.
static _Thread_local union membership {
  struct {
    int32_t team, teams;
  };
  uint64_t word;
} own;

uint64_t __offcc_membership(void) { return own.word; }
void __offcc_join_team(uint64_t membership) { own.word = membership; }

int32_t __offcc_team_num(void) { return own.teams ? own.team : omp_get_team_num(); }
int32_t __offcc_num_teams(void) { return own.teams ? own.teams : omp_get_num_teams(); }

int32_t __offcc_league_size(int32_t clause) {
  int32_t teams = clause > 0 ? clause : omp_get_max_teams();
  return teams > 0 ? teams : 1;
}

void *__offcc_begin_team(int32_t team, int32_t teams, int32_t thread_limit) {
  own = (union membership){{team, teams}};
  return begin_task(thread_limit > 0 ? thread_limit : omp_get_teams_thread_limit());
}

void __offcc_end_team(void *task) {
  end_task(task);
  own.word = 0;
}

// These surround a kernel that has a thread limit and no teams.
void *__offcc_begin_limit(int32_t thread_limit) { return thread_limit > 0 ? begin_task(thread_limit) : NULL; }

void __offcc_end_limit(void *task) {
  if (task)
    end_task(task);
}

enum { teams_chunked = 91 };

// clang's loops count up by one, and are not empty.
#define DISTRIBUTE(suffix, T, S)                                                                                   \
  void __kmpc_for_static_init##suffix(location, int32_t, int32_t, int32_t *, T *, T *, S *, S, S);                 \
                                                                                                                   \
  void __offcc_distribute##suffix(location loc, int32_t gtid, int32_t schedule, int32_t *is_last, T *lower,        \
                                  T *upper, S *stride, S step, S chunk) {                                          \
    if (!own.teams)                                                                                                \
      return __kmpc_for_static_init##suffix(loc, gtid, schedule, is_last, lower, upper, stride, step, chunk);      \
    uint64_t team = own.team, teams = own.teams, trips = (uint64_t)*upper - *lower + 1, first, size;               \
    if (schedule == teams_chunked) {                                                                               \
      size = chunk < 1 ? 1 : least(chunk, trips);                                                                  \
      uint64_t chunks = (trips - 1) / size + 1;                                                                    \
      first = team < chunks ? team * size : trips, *stride = size * least(teams, chunks);                          \
      *is_last = team == (chunks - 1) % teams;                                                                     \
    } else {                                                                                                       \
      size = trips / teams + (team < trips % teams);                                                               \
      first = trips / teams * team + least(team, trips % teams), *stride = trips;                                  \
      *is_last = team == least(teams, trips) - 1;                                                                  \
    }                                                                                                              \
    *lower += first, *upper = *lower + (least(size, trips - first) - 1);                                           \
  }

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

DISTRIBUTE(_4, int32_t, int32_t)
DISTRIBUTE(_4u, uint32_t, int32_t)
DISTRIBUTE(_8, int64_t, int64_t)
DISTRIBUTE(_8u, uint64_t, int64_t)
