// Makes the same output calls on the host or, given an argument, on the device.
// It writes their results to stdout, and some of their text to the file "log".
#include <locale.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#define SHOW(call) printf(" = %ld\n", (long)(call))

enum { LONG = 2200000, THREADS = 160 };

#pragma omp declare target
static void calls(FILE *log, FILE *readonly, const char *text) {
  SHOW(printf("abc"));
  SHOW(printf("%s", ""));
  SHOW(printf("%-8.3f|%g|%#llx|%c|50%%", 2. / 3, 1e-300, -1LL, 0));
  SHOW(printf("%3$s %1$*4$d %2$.*4$f %1$x %5$.*4$s", 255, 0.5, "third", 4, "clipped"));
  SHOW(printf("%ls|%5.3ls|%lc|%S|%C", L"gr\u00fc\u00df", L"\u00e9\u00e9", L'\u20ac', L"", L'x'));
  SHOW(printf("before%lcafter", (wint_t)-2));
  SHOW(printf("%d %Lf %.20Lg %d", 1, 1.5L, 0.1L, 2));
  SHOW(printf("%3$d %2$Lf %1$d", 1, 2.5L, 3));
  const double widened[] = {-0.1, 0, 5e-324, 1e308 * text[0]};
  for (int i = 0; i < 4; i++)
    SHOW(printf("%La", (long double)widened[i]));

  signed char tiny = 0;
  short small = 0;
  int counts[2] = {0};
  long wide = -1;
  printf("%n%300d%hhn|%s%hn%ln%n.", &counts[0], 1, &tiny, "ab", &small, &wide, &counts[1]);
  printf(" counted %d %d %d %ld %d\n", counts[0], tiny, small, wide, counts[1]);
  SHOW(printf("%2$s%1$n!", counts, "four") + counts[0]);
  int (*volatile through_pointer)(const char *) = puts;
  SHOW(through_pointer("puts"));
  SHOW(putchar(0x141));

  SHOW(fprintf(log, "%s %d\n", "to a file", 1));
  fprintf(log, "%2000000d|%.1100000f\n", 1, 0.5);
  SHOW(fprintf(log, "%d %.999s %d\n", 1, text + 1, 2));
  SHOW(fwrite(text, 1000, LONG / 1000, log));
  SHOW(fputs("fputs", log) + fputc('\n', log) + putc('x', log) + fflush(log));
  SHOW(fprintf(readonly, "x"));
  SHOW(fputs("x", readonly) + fputc('x', readonly) + fwrite("xy", 1, 2, readonly));
}
#pragma omp end declare target

int main(int argc, char **argv) {
  setlocale(LC_ALL, "C.UTF-8");
  FILE *log = fopen("log", "w"), *readonly = fopen("/dev/null", "r"), *sink = fopen("/dev/null", "w");
  char *text = calloc(LONG + 1, 1);
  for (int i = 0; i < LONG; i++)
    text[i] = 'a' + i % 23;
  fputs("host first\n", log);
#pragma omp target map(to : text[0 : LONG + 1]) if (argc > 1)
  {
    if (omp_is_initial_device() != (argc == 1))
      abort();
    calls(log, readonly, text);
  }
  fputs("host last\n", log);

  // Lanes ask at once, among others that fill the ring or send a long record.
  int wrong = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(THREADS / 2) reduction(+ : wrong) \
    map(to : text[0 : LONG + 1]) if (target : argc > 1)
  for (int i = 0; i < THREADS; i++) {
    int size = 3 * i;
    if (i == 70)
      wrong += fwrite(text, 1, LONG / 2, sink) != LONG / 2;
    else if (i % 3 == 2)
      fwrite(text, 200, i, sink);
    else
      wrong += fprintf(sink, "%.*s%*d", size, text, i + 1, 0) != size + i + 1;
  }

  // A team's local that only %n writes.
  int seen = 0;
#pragma omp target teams num_teams(1) map(seen) if (argc > 1)
  {
    int count[1] = {0};
#pragma omp parallel num_threads(2)
    {
      if (omp_get_thread_num() == omp_get_num_threads() - 1)
        fprintf(sink, "12345%n", count);
#pragma omp barrier
      if (omp_get_thread_num() == 0)
        seen = count[0];
    }
  }
  printf("%d wrong, %d seen\n", wrong, seen);
}
