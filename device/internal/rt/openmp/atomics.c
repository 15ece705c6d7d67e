// Atomic operations on objects that no instruction covers, such as complex numbers: libatomic's
// generic functions, and the locks that the link puts around wide instructions.
#include "lock.h"

static lock address_locks[1024];

INLINE lock *lock_for(const void *object) {
  return &address_locks[(uintptr_t)object / 16 % (sizeof address_locks / sizeof *address_locks)];
}

ANYWHERE void __offcc_lock_address(const void *object) { take_lock(lock_for(object)); }
ANYWHERE void __offcc_unlock_address(const void *object) { drop_lock(lock_for(object)); }

// clang keeps these names for its builtins.
#define LIBATOMIC(type, name, ...)                                                                 \
  ANYWHERE type generic_##name(__VA_ARGS__) __asm__("__atomic_" #name);                            \
  ANYWHERE type generic_##name(__VA_ARGS__)

LIBATOMIC(bool, is_lock_free, size_t size, const void *object) {
  return size <= 8 && __builtin_popcountl(size) == 1 && ((uintptr_t)object & (size - 1)) == 0;
}

// Other code may use instructions on an object that they cover, so these must too.
#define WITH_WORD(T, ...)                                                                          \
  if (size == sizeof(T) && generic_is_lock_free(size, object)) {                                   \
    T *word = object;                                                                              \
    hw_yield();                                                                                    \
    hw_fence();                                                                                    \
    __VA_ARGS__                                                                                    \
  }
#define WITH_ANY_WORD(...)                                                                         \
  WITH_WORD(uint8_t, __VA_ARGS__)                                                                  \
  WITH_WORD(uint16_t, __VA_ARGS__)                                                                 \
  WITH_WORD(uint32_t, __VA_ARGS__)                                                                 \
  WITH_WORD(uint64_t, __VA_ARGS__)

#define WORD_AT(bytes)                                                                             \
  ({                                                                                               \
    typeof(*word) copy;                                                                            \
    __builtin_memcpy(&copy, bytes, sizeof copy);                                                   \
    copy;                                                                                          \
  })

INLINE void give_word(void *to, uint64_t word, size_t size) {
  hw_fence();
  __builtin_memcpy(to, &word, size);
}

LIBATOMIC(void, load, size_t size, void *object, void *result, int order) {
  WITH_ANY_WORD(return give_word(result, __atomic_load_n(word, __ATOMIC_RELAXED), sizeof *word);)
  __offcc_lock_address(object);
  __builtin_memcpy(result, object, size);
  __offcc_unlock_address(object);
}

LIBATOMIC(void, store, size_t size, void *object, void *value, int order) {
  WITH_ANY_WORD(__atomic_store_n(word, WORD_AT(value), __ATOMIC_RELAXED); return hw_fence();)
  __offcc_lock_address(object);
  __builtin_memcpy(object, value, size);
  __offcc_unlock_address(object);
}

LIBATOMIC(void, exchange, size_t size, void *object, void *value, void *result, int order) {
  WITH_ANY_WORD(return give_word(result, __atomic_exchange_n(word, WORD_AT(value), __ATOMIC_RELAXED), sizeof *word);)
  __offcc_lock_address(object);
  // The value and the result may be one.
  for (size_t i = 0; i < size; i++) {
    char old = ((char *)object)[i];
    ((char *)object)[i] = ((char *)value)[i];
    ((char *)result)[i] = old;
  }
  __offcc_unlock_address(object);
}

LIBATOMIC(bool, compare_exchange, size_t size, void *object, void *expected, void *value, int success, int failure) {
  WITH_ANY_WORD(
    typeof(*word) found = WORD_AT(expected);
    bool swapped = __atomic_compare_exchange_n(word, &found, WORD_AT(value), false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    give_word(expected, found, swapped ? 0 : sizeof *word);
    return swapped;)
  __offcc_lock_address(object);
  bool same = true;
  for (size_t i = 0; i < size; i++)
    same &= ((char *)object)[i] == ((char *)expected)[i];
  if (same)
    __builtin_memcpy(object, value, size);
  else
    __builtin_memcpy(expected, object, size);
  __offcc_unlock_address(object);
  return same;
}
