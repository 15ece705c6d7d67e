// Tasks. Each runs at once on the thread that creates it, which satisfies every
// dependence and leaves nothing to wait for.
#include "context.h"

struct task;
typedef int32_t task_body(int32_t gtid, struct task *task);

// The front end's kmp_task_t. The task's private variables follow it.
struct task {
  void *shared_variables;
  task_body *body;
  int32_t part;
  task_body *destructor;
  void *priority;
};

enum { task_is_final = 1 << 1, task_has_destructor = 1 << 3 };

// Ours, just before the task.
struct task_header {
  alignas(16) struct frame frame;
  size_t size;
  uint32_t flags;
  int32_t resume; // an untied task asks to be run again from its next part
  int32_t running;
};

INLINE struct task_header *header_of(struct task *task) { return (struct task_header *)task - 1; }

INLINE struct task *new_task(uint32_t flags, size_t size) {
  struct task_header *header = heap_or_fail(sizeof *header + size);
  // A taskloop copies the whole task, and offcc check would report its unwritten parts.
  __builtin_memset(header + 1, 0, size);
  header->size = size;
  header->flags = flags;
  header->running = header->resume = 0;
  return (struct task *)(header + 1);
}

ANYWHERE struct task *__kmpc_omp_task_alloc(location loc, int32_t gtid, uint32_t flags, size_t size,
                                            size_t shared_size, task_body *body) {
  // flang's taskloop finds the shared variables where libomp puts them.
  size = (size + 7) & -8;
  struct task *task = new_task(flags, size + shared_size);
  task->shared_variables = (char *)task + size;
  task->body = body;
  task->part = 0;
  return task;
}

// A task's frame is its parent's, with the parent's own saved in the header.
INLINE void enter_task(context ctx, struct task *task) {
  struct task_header *header = header_of(task);
  header->running = 1;
  if (!(ctx & keeps_frames))
    return;
  struct frame *frame = current_frame();
  header->frame = *frame;
  frame->is_explicit = 1;
  frame->is_final |= (header->flags & task_is_final) != 0;
}

INLINE void run_parts(struct task *task) {
  while (header_of(task)->resume) {
    header_of(task)->resume = 0;
    task->body(0, task);
  }
}

INLINE void discard_task(struct task *task) {
  if (header_of(task)->flags & task_has_destructor)
    task->destructor(0, task);
  free(header_of(task));
}

INLINE void leave_task(context ctx, struct task *task) {
  run_parts(task);
  if (ctx & keeps_frames)
    *current_frame() = header_of(task)->frame;
  discard_task(task);
}

INLINE void run_task(context ctx, struct task *task) {
  header_of(task)->resume = 1;
  if (header_of(task)->running)
    return;
  enter_task(ctx, task);
  leave_task(ctx, task);
}

IN_CONTEXT(int32_t, __kmpc_omp_task, location loc, int32_t gtid, struct task *task) {
  run_task(ctx, task);
  return 0;
}

IN_CONTEXT(int32_t, __kmpc_omp_task_with_deps, location loc, int32_t gtid, struct task *task,
           int32_t count, void *dependences, int32_t unaliased_count, void *unaliased) {
  run_task(ctx, task);
  return 0;
}

IN_CONTEXT(void, __kmpc_omp_task_begin_if0, location loc, int32_t gtid, struct task *task) {
  enter_task(ctx, task);
}

IN_CONTEXT(void, __kmpc_omp_task_complete_if0, location loc, int32_t gtid, struct task *task) {
  leave_task(ctx, task);
}

typedef void task_copier(struct task *to, struct task *from, int32_t is_last);

enum { by_grain = 1, by_count = 2 };

INLINE void run_taskloop(context ctx, struct task *pattern, uint64_t *lower, uint64_t *upper,
                         int64_t step, int32_t schedule, uint64_t amount, int32_t strict,
                         task_copier *copy) {
  // Bounds wrap round for an empty loop, whose count then comes to 0 or less.
  int64_t trips = (int64_t)(*upper - *lower + step) / step;
  uint64_t tasks = 1;
  if (schedule == by_count && amount)
    tasks = amount;
  else if (schedule == by_grain && amount && trips > amount)
    tasks = (trips + (strict ? amount - 1 : 0)) / amount;

  struct task_header *header = header_of(pattern);
  for (uint64_t next = *lower; trips > 0; tasks--) {
    int64_t size = (trips + tasks - 1) / tasks;
    if (schedule == by_grain && strict && tasks > 1)
      size = amount;
    trips -= size;
    struct task *task = new_task(header->flags, header->size);
    __builtin_memcpy(task, pattern, header->size);
    // flang keeps the bounds among the shared variables.
    task->shared_variables = (char *)task + ((char *)pattern->shared_variables - (char *)pattern);
    *(uint64_t *)((char *)task + ((char *)lower - (char *)pattern)) = next;
    next += size * step;
    *(uint64_t *)((char *)task + ((char *)upper - (char *)pattern)) = next - step;
    if (copy)
      copy(task, pattern, trips == 0);
    run_task(ctx, task);
  }
  discard_task(pattern);
}

IN_CONTEXT(void, __kmpc_taskloop, location loc, int32_t gtid, struct task *task, int32_t condition,
           uint64_t *lower, uint64_t *upper, int64_t step, int32_t nogroup, int32_t schedule,
           uint64_t amount, task_copier *copy) {
  run_taskloop(ctx, task, lower, upper, step, schedule, amount, 0, copy);
}

IN_CONTEXT(void, __kmpc_taskloop_5, location loc, int32_t gtid, struct task *task, int32_t condition,
           uint64_t *lower, uint64_t *upper, int64_t step, int32_t nogroup, int32_t schedule,
           uint64_t amount, int32_t strict, task_copier *copy) {
  run_taskloop(ctx, task, lower, upper, step, schedule, amount, strict, copy);
}

ANYWHERE int32_t __kmpc_omp_taskwait(location loc, int32_t gtid) { return 0; }
ANYWHERE int32_t __kmpc_omp_taskyield(location loc, int32_t gtid, int32_t end_part) { return 0; }
ANYWHERE void __kmpc_taskgroup(location loc, int32_t gtid) {}
ANYWHERE void __kmpc_end_taskgroup(location loc, int32_t gtid) {}
ANYWHERE void __kmpc_omp_wait_deps(location loc, int32_t gtid, int32_t count, void *dependences,
                                   int32_t unaliased_count, void *unaliased) {}
ANYWHERE void __kmpc_omp_taskwait_deps_51(location loc, int32_t gtid, int32_t count,
                                          void *dependences, int32_t unaliased_count,
                                          void *unaliased, int32_t nowait) {}
ANYWHERE int32_t __kmpc_omp_reg_task_with_affinity(location loc, int32_t gtid, struct task *task,
                                                   int32_t count, void *affinities) {
  return 0;
}

// All the tasks of a group run on one thread, one after another, so they can
// update the group's variable itself in place of private copies.
ANYWHERE void *__kmpc_taskred_init(int32_t gtid, int32_t count, void *items) { return items; }

// The front end's kmp_taskred_input_t. Its functions are never called, so their room links the items.
struct task_item {
  void *thread_copy, *original;
  size_t size;
  struct task_item *next, *enclosing;
  void *combiner;
  uint32_t flags;
};

// With the `task` modifier each thread has a group, whose variable is the thread's private copy.
WITH_FRAME(void *, __kmpc_taskred_modifier_init, location loc, int32_t gtid, int32_t is_worksharing,
           int32_t count, struct task_item *items) {
  struct task_item **newest = &current_frame()->reductions, *enclosing = *newest;
  for (struct task_item *item = items; item < items + count; item++) {
    item->next = *newest;
    item->enclosing = enclosing;
    *newest = item;
  }
  return items;
}

WITH_FRAME(void, __kmpc_task_reduction_modifier_fini, location loc, int32_t gtid, int32_t is_worksharing) {
  current_frame()->reductions = current_frame()->reductions->enclosing;
}

// A task in another function than its group's names the original variable.
IN_CONTEXT(void *, __kmpc_task_reduction_get_th_data, int32_t gtid, void *group, void *variable) {
  if (ctx & keeps_frames)
    for (struct task_item *item = current_frame()->reductions; item; item = item->next)
      if (item->original == variable)
        return item->thread_copy;
  return variable;
}

WITH_FRAME(int32_t, omp_in_final) { return current_frame()->is_final; }
WITH_FRAME(int32_t, omp_in_explicit_task) { return current_frame()->is_explicit; }
ANYWHERE int32_t omp_get_max_task_priority(void) { return 0; }
