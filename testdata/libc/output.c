// Prints or fails on the device, in the way that its argument names.
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void formats(void) {
  char unterminated[2] = {'a', 'b'};
  printf("%hhd %hu %lx %+.3e %a %10.4g|%-5c|%.*s|%s|%p\n", (signed char)-128, (unsigned short)1, -1L, 1e300, 0.1f, 1. / 3, 'x', 2, unterminated, "", NULL);
  puts("puts");
  putchar('c');
  fputs("fputs", stdout);
  fwrite("\0\n", 1, 2, stdout);
  fprintf(stderr, "%s %d\n", "stderr", 2);
  fflush(stdout);
}

int main(int argc, char **argv) {
  static char text[1100000];
  char mode = argv[1][0];
  if (mode == 'h') // the right answer for 'f'
    return formats(), 0;
  memset(text, '.', mode == 'l' ? sizeof text - 1 : 4000);
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(128) map(to : text)
  for (int i = 0; i < 512; i++) {
    if (omp_is_initial_device())
      abort();
    if (mode == 'f' && i == 0)
      formats();
    if (mode == 'm' || (mode == 'l' && i == 0))
      printf("%d %s\n", i, text);
    if (mode == 'a' && i == 7)
      puts("before the failure");
    assert(mode != 'a' || i != 7);
    assert(mode != 'e');
    if (mode == 'b')
      abort();
    if (mode == 'x')
      exit(5);
    if (mode == 'd')
      free(text + i);
    if (mode == 'n')
      fputs("lost", (FILE *)text);
    if (mode == 's' && i == 0)
      printf("%m\n"), exit(0);
  }
}
