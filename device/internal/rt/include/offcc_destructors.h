// The list of the statics that have been constructed, on a GPU and on the CPU device.
// The device link gives each a node and a number, and calls the destructors itself.
// One library of each device includes this, once.
#include <stdint.h>

struct offcc_static {
  struct offcc_static *earlier;
  uint64_t number;
};

static struct offcc_static *latest_static;

// Only a later kernel reads the list, so this needs no fence. Code that was built
// without thread-safe statics may come here twice, and a node must not be listed twice.
void __offcc_static_constructed(struct offcc_static *node, uint64_t number) {
  if (__atomic_exchange_n(&node->number, number, __ATOMIC_RELAXED) == 0)
    node->earlier = __atomic_exchange_n(&latest_static, node, __ATOMIC_RELAXED);
}

// Takes the latest from the list and gives its number, or 0 at the end.
uint64_t __offcc_static_to_destroy(void) {
  struct offcc_static *node = latest_static;
  if (!node)
    return 0;
  latest_static = node->earlier;
  return node->number;
}
