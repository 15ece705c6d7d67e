// The entry points that clang and flang emit for target constructs. Mappers run
// here, so that their many calls back stay in C, and Go gets one flat list.
#include "_cgo_export.h"
#include "caller.h"
#include "shim.h"

#include <stdlib.h>
#include <string.h>

// The flags that matter here; package mapping has the rest.
#define MAP_ALWAYS 0x4ull
#define MAP_DELETE 0x8ull
#define MAP_KERNEL_PARAM 0x20ull
#define MAP_RETURN_PARAM 0x40ull
#define MAP_PRIVATE 0x80ull
#define MAP_LITERAL 0x100ull
#define MAP_CLOSE 0x400ull
#define MAP_PRESENT 0x1000ull
#define MAP_HOLD 0x2000ull
#define MAP_ATTACH 0x4000ull
#define MAP_EXPANDED (1ull << 40)
#define MAP_STRIDED (1ull << 44)
#define MAP_COMPONENT (1ull << 46)
// offcc's compiler marks the items that may be an absent dummy of Fortran, and have a null base then.
#define MAP_OPTIONAL (1ull << 45)

typedef void mapper_function(void *list, void *base, void *begin, int64_t size, int64_t type, void *name);

// A directive's list items, as front ends pass them.
struct clauses {
  int32_t count;
  void **bases, **begins;
  int64_t *sizes, *types;
  void **names, **mappers;
};

enum { INLINE_ITEMS = 24 };

struct item_list {
  struct shim_item *items;
  size_t count, capacity;
  // While a mapper runs: where its components start, and the modifiers that
  // they inherit (OpenMP 5.2, section 5.8.3), which clang does not pass on.
  size_t first_component;
  uint64_t inherited;
  struct shim_item inline_items[INLINE_ITEMS];
};

static void grow(struct item_list *list) {
  bool was_inline = list->items == list->inline_items;
  list->capacity *= 4;
  list->items = shim_resize(was_inline ? NULL : list->items, list->capacity, sizeof *list->items);
  if (was_inline)
    memcpy(list->items, list->inline_items, sizeof list->inline_items);
}

static void append(struct item_list *list, void *base, void *begin, int64_t size, uint64_t type, void *name) {
  if (list->count == list->capacity)
    grow(list);
  list->items[list->count++] = (struct shim_item){base, begin, size, type, name, base};
}

int64_t __tgt_mapper_num_components(void *handle) {
  struct item_list *list = handle;
  return list->count - list->first_component;
}

void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size, int64_t type, void *name) {
  struct item_list *list = handle;
  uint64_t flags = (type & ~(MAP_KERNEL_PARAM | MAP_RETURN_PARAM)) | MAP_COMPONENT;
  if (!(flags & MAP_ATTACH))
    flags |= list->inherited;
  // present is about the list item, which the first component stands for.
  if (list->count == list->first_component)
    flags |= list->items[list->count - 1].type & MAP_PRESENT;
  append(list, base, begin, size, flags, name);
}

static void append_mapped(struct item_list *list, mapper_function *mapper, void *base, void *begin, int64_t size, uint64_t type, void *name) {
  append(list, base, begin, size, type | MAP_EXPANDED, name);
  list->first_component = list->count;
  list->inherited = type & (MAP_ALWAYS | MAP_DELETE | MAP_CLOSE | MAP_HOLD);
  mapper(list, base, begin, size, type, name);
}

// One of a strided item's, as in package omp. The last is the element.
struct dimension {
  uint64_t lower, count, stride;
};

// Package omp deals with the descriptors that offcc has not repaired, whose lower bounds are not all zero.
static bool is_repaired(const struct dimension *dimensions, int64_t count) {
  enum { MOST_DIMENSIONS = 32 };
  if (count < 1 || count > MOST_DIMENSIONS)
    return false;
  for (int64_t i = 0; i < count; i++)
    if (dimensions[i].lower)
      return false;
  return dimensions[count - 1].count == 1;
}

static void append_elements(struct item_list *list, mapper_function *mapper, char *first, const struct dimension *d, int64_t count,
                            uint64_t type, void *name) {
  if (count == 1)
    return append_mapped(list, mapper, first, first, d->stride, type, name);
  for (uint64_t i = 0; i < d->count; i++)
    append_elements(list, mapper, first + i * d->stride, d + 1, count - 1, type, name);
}

static void flatten(struct item_list *list, const struct clauses *c) {
  list->items = list->inline_items;
  list->count = 0;
  list->capacity = INLINE_ITEMS;
  for (int32_t i = 0; i < c->count; i++) {
    uint64_t type = c->types[i];
    void *name = c->names ? c->names[i] : NULL;
    mapper_function *mapper = c->mappers ? (mapper_function *)c->mappers[i] : NULL;
    if (type & MAP_OPTIONAL && !c->bases[i])
      append(list, NULL, NULL, 0, type & (MAP_KERNEL_PARAM | MAP_RETURN_PARAM), name);
    else if (!mapper || type & (MAP_PRIVATE | MAP_LITERAL | MAP_ATTACH) || (type & MAP_STRIDED && !is_repaired(c->begins[i], c->sizes[i])))
      append(list, c->bases[i], c->begins[i], c->sizes[i], type, name);
    else if (type & MAP_STRIDED)
      append_elements(list, mapper, c->bases[i], c->begins[i], c->sizes[i], type & ~MAP_STRIDED, name);
    else
      append_mapped(list, mapper, c->bases[i], c->begins[i], c->sizes[i], type, name);
  }
}

static void release(struct item_list *list) {
  if (list->items != list->inline_items)
    free(list->items);
}

// use_device_ptr and use_device_addr read their results from the array of bases.
static void return_results(const struct item_list *list, const struct clauses *c) {
  const struct shim_item *item = list->items;
  for (int32_t i = 0; i < c->count; i++)
    if (c->types[i] & MAP_RETURN_PARAM) {
      while (!(item->type & MAP_RETURN_PARAM))
        item++;
      c->bases[i] = item++->result;
    }
}

static void run_data(enum shim_data_op op, void *location, int64_t device, const struct clauses *c) {
  struct item_list list;
  flatten(&list, c);
  device = shim_resolve_device(device);
  shim_enter();
  int on_device = goData(op, location, device, list.items, list.count);
  shim_leave();
  if (on_device && op == SHIM_ENTER_DATA)
    return_results(&list, c);
  release(&list);
}

#define CLAUSE_PARAMETERS                                                                          \
  int32_t count, void **bases, void **begins, int64_t *sizes, int64_t *types, void **names, void **mappers
#define CLAUSES (&(struct clauses){count, bases, begins, sizes, types, names, mappers})

// Front ends put a nowait construct in a task of its own, which libomp runs on a
// helper thread once its dependences are met. So the nowait forms just do the
// work, and ignore the lists of dependences that follow, which are always empty.
#define DATA_ENTRY_POINTS(name, op)                                                                \
  void __tgt_target_data_##name##_mapper(void *location, int64_t device, CLAUSE_PARAMETERS) {      \
    SHIM_NOTE_CALLER();                                                                            \
    run_data(op, location, device, CLAUSES);                                                       \
  }                                                                                                \
  void __tgt_target_data_##name##_nowait_mapper(void *location, int64_t device, CLAUSE_PARAMETERS) { \
    run_data(op, location, device, CLAUSES);                                                       \
  }

DATA_ENTRY_POINTS(begin, SHIM_ENTER_DATA)
DATA_ENTRY_POINTS(end, SHIM_EXIT_DATA)
DATA_ENTRY_POINTS(update, SHIM_UPDATE_DATA)

// libomp polls this for a task whose work is still queued on a device. A task
// here has waited for its work, so there is never any left.
void __tgt_target_nowait_query(void **handle) { *handle = NULL; }

// Returns 0, or non-zero to make the caller run the region on the host.
static int32_t run_region(struct shim_target *target, const struct clauses *c) {
  struct item_list list;
  flatten(&list, c);
  target->device = shim_resolve_device(target->device);
  target->team_threads = shim_team_threads();
  int ran = SHIM_CALL(goRun(target, list.items, list.count));
  release(&list);
  return ran ? 0 : -1;
}

// LLVM's __tgt_kernel_arguments. Version 1, of clang 15, ends after trip_count.
struct kernel_arguments {
  uint32_t version, count;
  void **bases, **begins;
  int64_t *sizes, *types;
  void **names, **mappers;
  uint64_t trip_count, flags;
  int32_t teams[3], threads[3];
  uint32_t shared_bytes;
};

enum { LATEST_ARGUMENTS_VERSION = 3 };

int32_t __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads, void *region,
                            const struct kernel_arguments *a) {
  if (a->version > LATEST_ARGUMENTS_VERSION)
    shim_die("a target region was compiled by a front end newer than this runtime knows: compile it with offcc");
  struct shim_target target = {location, device, region, a->trip_count, {teams}, {threads}};
  if (a->version >= 2) {
    for (int i = 1; i < 3; i++)
      target.teams[i] = a->teams[i], target.threads[i] = a->threads[i];
    target.shared_bytes = a->shared_bytes;
  }
  return run_region(&target, &(struct clauses){a->count, a->bases, a->begins, a->sizes, a->types, a->names, a->mappers});
}

int32_t __tgt_target_kernel_nowait(void *location, int64_t device, int32_t teams, int32_t threads, void *region,
                                   const struct kernel_arguments *a) {
  return __tgt_target_kernel(location, device, teams, threads, region, a);
}

// The rest is clang 14's: a loop's trip count comes in a call of its own.
static __thread uint64_t pushed_trip_count;

void __kmpc_push_target_tripcount_mapper(void *location, int64_t device, uint64_t trip_count) {
  pushed_trip_count = trip_count;
}

int32_t __tgt_target_teams_mapper(void *location, int64_t device, void *region, CLAUSE_PARAMETERS, int32_t teams,
                                  int32_t threads) {
  struct shim_target target = {location, device, region, pushed_trip_count, {teams}, {threads}};
  pushed_trip_count = 0;
  return run_region(&target, CLAUSES);
}

int32_t __tgt_target_teams_nowait_mapper(void *location, int64_t device, void *region, CLAUSE_PARAMETERS,
                                         int32_t teams, int32_t threads) {
  return __tgt_target_teams_mapper(location, device, region, count, bases, begins, sizes, types, names, mappers, teams, threads);
}

int32_t __tgt_target_mapper(void *location, int64_t device, void *region, CLAUSE_PARAMETERS) {
  return __tgt_target_teams_mapper(location, device, region, count, bases, begins, sizes, types, names, mappers, -1, 0);
}

int32_t __tgt_target_nowait_mapper(void *location, int64_t device, void *region, CLAUSE_PARAMETERS) {
  return __tgt_target_mapper(location, device, region, count, bases, begins, sizes, types, names, mappers);
}
