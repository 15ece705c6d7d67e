// Variables of a target region that all of its teams share. The first team to
// come makes the launch's copy from its own, and the last to leave frees it.
#include "lock.h"

struct league_variable {
  struct league_variable *next;
  uint64_t launch;
  uint32_t number, teams_left;
  alignas(16) char bytes[];
};

static struct league_variable *league_variables;
static lock league_lock;

ANYWHERE void *__offcc_join_league(const void *own, size_t size, uint32_t number) {
  take_lock(&league_lock);
  struct league_variable *v = league_variables;
  while (v && (v->launch != hw_launch() || v->number != number))
    v = v->next;
  if (!v) {
    v = heap_or_fail(sizeof *v + size);
    *v = (struct league_variable){league_variables, hw_launch(), number, hw_blocks()};
    __builtin_memcpy(v->bytes, own, size);
    league_variables = v;
  }
  drop_lock(&league_lock);
  return v->bytes;
}

ANYWHERE void __offcc_leave_league(char *bytes) {
  struct league_variable *v = (struct league_variable *)(bytes - offsetof(struct league_variable, bytes));
  take_lock(&league_lock);
  if (--v->teams_left == 0) {
    struct league_variable **link = &league_variables;
    while (*link != v)
      link = &(*link)->next;
    *link = v->next;
    free(v);
  }
  drop_lock(&league_lock);
}
