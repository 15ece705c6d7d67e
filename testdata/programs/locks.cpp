// Threads that wait for each other, in every shape. On AMD's GPUs they are lanes of one wavefront.
#include <atomic>
#include <cstdio>
#include <omp.h>

enum { threads = 70, nodes = 7 };

struct Guard {
  omp_lock_t *lock;
  explicit Guard(omp_lock_t *l) : lock(l) { omp_set_lock(lock); }
  ~Guard() { omp_unset_lock(lock); }
};

struct Mutex {
  virtual void lock() = 0;
  virtual void unlock() = 0;
};
struct Spin : Mutex {
  std::atomic<int> held{0};
  void lock() override { while (held.exchange(1, std::memory_order_acquire)) {} }
  void unlock() override { held.store(0, std::memory_order_release); }
};
struct Tested : Mutex {
  omp_lock_t l;
  Tested() { omp_init_lock(&l); }
  void lock() override { while (!omp_test_lock(&l)) {} }
  void unlock() override { omp_unset_lock(&l); }
};
struct Ticket : Mutex {
  std::atomic<int> next{0}, served{0};
  void lock() override { for (int mine = next++; served != mine;) {} }
  void unlock() override { served++; }
};

struct Node { omp_lock_t lock; int visits; };

// Starts with the node's lock held, and goes down hand over hand.
int descend(Node *tree, int at, int path) {
  tree[at].visits++;
  int child = 2 * at + 1 + path % 2;
  if (child < nodes) omp_set_lock(&tree[child].lock);
  omp_unset_lock(&tree[at].lock);
  volatile int here = at;
  return child < nodes ? descend(tree, child, path / 2) * 2 + here : here;
}

int nest(omp_nest_lock_t *l, int depth, int *count) {
  if (depth == 0) return omp_test_nest_lock(l);
  omp_set_nest_lock(l);
  ++*count;
  int deepest = nest(l, depth - 1, count);
  if (depth == 1) omp_unset_nest_lock(l);
  omp_unset_nest_lock(l);
  return deepest;
}

void rounds(int left, int *count) {
  if (left == 0) return;
#pragma omp critical(rounds)
  ++*count;
#pragma omp barrier
  rounds(left - 1, count);
#pragma omp barrier
}

int once(int *calls) {
#pragma omp critical(once)
  ++*calls;
  return 5;
}
int cached(int *calls) {
  static int value = once(calls);
  return value;
}

int main() {
  int on_device = 0, guarded = 0, mutexes[3] = {}, visits = 0, paths = 0, nested = 0, deepest = 0, barriers = 0, calls = 0, values = 0;
#pragma omp target map(on_device, guarded, mutexes, visits, paths, nested, deepest, barriers, calls, values)
  {
    on_device = !omp_is_initial_device();
    omp_lock_t lock;
    omp_nest_lock_t nest_lock;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
    Node tree[nodes];
    for (Node &n : tree) omp_init_lock(&n.lock), n.visits = 0;
    Spin spin;
    Tested tested;
    Ticket ticket;
    Mutex *all[] = {&spin, &tested, &ticket};
#pragma omp parallel num_threads(threads) reduction(+ : paths, deepest, values)
    {
#pragma omp for schedule(static, 1) nowait
      for (int i = 0; i < threads; i++) {
        {
          Guard g(&lock);
          guarded += i;
        }
        all[i % 3]->lock();
        mutexes[i % 3]++;
        all[i % 3]->unlock();
        omp_set_lock(&tree[0].lock);
        paths += descend(tree, 0, i);
        deepest += nest(&nest_lock, 1 + i % 4, &nested);
        values += cached(&calls);
      }
      int turns = 0;
      rounds(3, &turns);
#pragma omp master
      barriers = turns;
    }
    for (Node &n : tree) visits += n.visits;
  }
  printf("on device %d, guarded %d, mutexes %d %d %d\n", on_device, guarded, mutexes[0], mutexes[1], mutexes[2]);
  printf("tree %d %d, nested %d %d, barriers %d, static %d %d\n", visits, paths, nested, deepest, barriers, calls, values);

  // Each thread waits for a later one, by a flag, by a lock that was held at a barrier, and under a lock.
  int order = 0, passed = 0, polled = 0;
#pragma omp target map(order, passed, polled)
  {
    int turn = 0, ready = 0, busy = 0;
    omp_lock_t locks[2];
    omp_init_lock(locks), omp_init_lock(locks + 1);
#pragma omp parallel num_threads(4)
    {
      int last = omp_get_num_threads() - 1, me = omp_get_thread_num(), seen;
      do {
#pragma omp atomic read acquire
        seen = turn;
      } while (seen != last - me);
      order = order * 10 + me + 1;
#pragma omp atomic write release
      turn = seen + 1;

      if (me == last) omp_set_lock(locks);
#pragma omp barrier
      if (me != last) omp_set_lock(locks);
      passed = me == last ? 100 : passed + 1;
      omp_unset_lock(locks);

      for (bool done = false; !done;) {
        while (__atomic_exchange_n(&busy, 1, __ATOMIC_ACQUIRE)) {}
        ready |= me == last;
        if ((done = ready)) polled++;
        __atomic_store_n(&busy, 0, __ATOMIC_RELEASE);
      }
    }
  }
  printf("order %d, passed %d, polled %d\n", order, passed, polled);

  long sum = 0, held = 0;
#pragma omp target teams distribute parallel for num_teams(3) map(held) reduction(+ : sum)
  for (int i = 0; i < 500; i++) {
    if (i % 3 == 0) {
#pragma omp critical(outer)
      {
        if (i % 2) {
#pragma omp critical(inner)
          held += 1000;
        }
        held++;
      }
    }
    sum += i;
  }
  printf("critical %ld %ld\n", held, sum);
}
