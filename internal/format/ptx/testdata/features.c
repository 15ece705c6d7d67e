// Makes LLVM write each kind of declaration and statement that it has.
#include <stdarg.h>

struct record {
  int number;
  char bytes[5];
  const char *text;
};
struct __attribute__((packed)) packed {
  char tag;
  int *pointer;
};

int table[4] = {1, 2, 3};
int *third = &table[2];
struct packed unaligned = {7, &table[1]};
float ratio = 1.5f;
__attribute__((address_space(3), loader_uninitialized)) int tile[64], unused[8];
__attribute__((address_space(4))) const int weights[2] = {7, 8};

__attribute__((noinline)) void mark(int i) { tile[i] = weights[i & 1]; }
void other_name(int) __attribute__((alias("mark")));
void (*hook)(int) = mark;

__attribute__((noinline)) int sum(int n, ...) {
  va_list list;
  va_start(list, n);
  int total = 0;
  while (n--)
    total += va_arg(list, int);
  va_end(list);
  return total;
}

__attribute__((nvptx_kernel)) void everything(int *out, struct record r, int n) {
  volatile int *scratch = __builtin_alloca(n * 4);
  switch (n) {
  case 0: out[1] = 3; break;
  case 1: out[2] = sum(2, n, r.bytes[n]); break;
  case 2: other_name(n); break;
  case 3: hook(n); break;
  case 4: out[11] = scratch[out[0]]; break;
  }
}
