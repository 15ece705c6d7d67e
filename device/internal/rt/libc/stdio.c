// Output to the host's streams. The host does the formatting, with its own printf,
// and gives the result to a call that asks for it.
#include "format.h"
#include "record.h"

// A FILE pointer is a standard stream's file descriptor, or the host's own pointer.
typedef struct stream FILE;
FILE *stdout = (FILE *)1;
FILE *stderr = (FILE *)2;

#define STANDARD_OUTPUT ((FILE *)1)

enum { EOF = -1 };

static void put_wide_string(struct record *r, const uint32_t *text, size_t limit) {
  size_t count = 0;
  while (text && count < limit && text[count])
    count++;
  if (text)
    __offcc_output_bytes(r, (const char *)text, count * sizeof *text);
  else
    __offcc_output_string(r, nullptr, 0);
}

// A negative precision is none.
static size_t limit_of(uint32_t precision) { return precision > INT32_MAX ? SIZE_MAX : precision; }

// A count is a %n, with the place for its result.
struct count {
  const char *start, *end; // null if there is none
  void *place;
  char length;
};

// Puts the arguments of the conversions that start before end, and gives the first %n from counts_from on.
static struct count put_arguments(struct record *r, struct arguments *all, const char *end, const char *counts_from) {
  struct count first = {};
  for (struct conversion c = {.end = all->format}; next_conversion(&c);) {
    bool is_sent = c.start < end;
    if (c.width != NO_ARGUMENT) {
      uint32_t width = take_argument(all, c.width, ARGUMENT_INT);
      if (is_sent)
        put_word(r, width);
    }
    uint32_t precision = c.stated_precision;
    if (c.precision != NO_ARGUMENT) {
      precision = take_argument(all, c.precision, ARGUMENT_INT);
      if (is_sent)
        put_word(r, precision);
    }
    if (c.value == NO_ARGUMENT)
      continue;
    argument value = take_argument(all, c.value, c.size);
    void *pointer = (void *)(uintptr_t)value;
    if (c.verb == 'n' && c.start >= counts_from && !first.start)
      first = (struct count){c.start, c.end, pointer, c.length};
    if (c.verb == 'n' || !is_sent)
      continue;
    size_t limit = limit_of(precision);
    if (c.verb == 'S' || (c.verb == 's' && c.length)) {
      put_wide_string(r, pointer, limit);
    } else if (c.verb == 's') {
      __offcc_output_string(r, pointer, limit);
    } else {
      put_word(r, value);
      if (c.size == ARGUMENT_LONG_DOUBLE)
        put_word(r, value >> 64);
    }
  }
  return first;
}

static void store_count(struct count count, int value) {
  switch (count.length) {
  case 0: *(int *)count.place = value; break;
  case 'H': *(char *)count.place = value; break;
  case 'h': *(short *)count.place = value; break;
  default: *(long *)count.place = value; break;
  }
}

// The first record prints. Then, for each %n, one more has the host count the text before it.
[[gnu::noinline]] static int print_formatted(FILE *stream, const char *format, va_list list, bool asks) {
  int result = 0;
  struct count count = {}, next = {};
  do {
    const char *end = count.start ? count.start : format + strlen(format);
    struct record r = count.start ? record_asking(OFFCC_RECORD_COUNT, true) : record_asking(OFFCC_RECORD_PRINTF, asks);
    while (record_continues(&r)) {
      if (!record_wants_fields(&r))
        continue;
      put_word(&r, (uintptr_t)stream);
      __offcc_output_bytes(&r, format, end - format);
      struct arguments all = {format};
      va_copy(all.list, list);
      next = put_arguments(&r, &all, end, count.start ? count.end : format);
      va_end(all.list);
    }
    int answer = record_answer(&r);
    if (!count.start)
      result = answer;
    else if (answer >= 0)
      store_count(count, answer);
    count = next;
  } while (count.start);
  return result;
}

// The same for most calls, in far fewer registers: the result is unused, and the format
// has no %n, position, wide string or long double.
[[gnu::noinline]] static void print_plain(FILE *stream, const char *format, va_list list) {
  for (struct record r = record_start(OFFCC_RECORD_PRINTF); record_continues(&r);) {
    if (!record_wants_fields(&r))
      continue;
    put_word(&r, (uintptr_t)stream);
    __offcc_output_string(&r, format, SIZE_MAX);
    va_list rest;
    va_copy(rest, list);
    for (struct conversion c = {.end = format}; read_conversion(&c);) {
      if (c.width != NO_ARGUMENT)
        put_word(&r, va_arg(rest, int));
      uint32_t precision = c.stated_precision;
      if (c.precision != NO_ARGUMENT)
        put_word(&r, precision = va_arg(rest, int));
      if (c.verb == 's')
        __offcc_output_string(&r, va_arg(rest, const char *), limit_of(precision));
      else if (c.value != NO_ARGUMENT)
        put_word(&r, c.size == ARGUMENT_INT ? va_arg(rest, uint32_t) : va_arg(rest, uint64_t));
    }
    va_end(rest);
  }
}

// Gives the number of bytes written.
[[gnu::noinline]] static int64_t print_text(FILE *stream, const char *text, size_t size, bool newline, bool asks) {
  struct record r = record_asking(OFFCC_RECORD_TEXT, asks);
  while (record_continues(&r)) {
    if (!record_wants_fields(&r))
      continue;
    put_word(&r, (uintptr_t)stream);
    __offcc_output_bytes(&r, text, size);
    put_word(&r, newline);
  }
  return record_answer(&r);
}

static int print_character(FILE *stream, char c, bool asks) {
  return print_text(stream, &c, 1, false, asks) == 1 ? (unsigned char)c : EOF;
}

static int flush(FILE *stream, bool asks) {
  struct record r = record_asking(OFFCC_RECORD_FLUSH, asks);
  while (record_continues(&r))
    if (record_wants_fields(&r))
      put_word(&r, (uintptr_t)stream);
  return record_answer(&r);
}

// Each function has a twin that does not wait for its result. The device link calls that where the result is unused.
#define TWINS(result, name, parameters, ...)                                   \
  result name parameters {                                                     \
    const bool asks = true;                                                    \
    __VA_ARGS__;                                                               \
  }                                                                            \
  result __offcc_quiet_##name parameters {                                     \
    const bool asks = false;                                                   \
    __VA_ARGS__;                                                               \
  }

// Those with a format have a third form, for a plain one.
#define FORMATTED(name, parameters, stream, start, finish)                     \
  TWINS(int, name, parameters, start; int result = print_formatted(stream, format, list, asks); finish; return result) \
  int __offcc_quiet_plain_##name parameters {                                  \
    start;                                                                     \
    print_plain(stream, format, list);                                         \
    finish;                                                                    \
    return 0;                                                                  \
  }
#define VARIADIC(name, parameters, stream) FORMATTED(name, parameters, stream, va_list list; va_start(list, format), va_end(list))
#define WITH_LIST(name, parameters, stream) FORMATTED(name, parameters, stream, , )

VARIADIC(printf, (const char *format, ...), STANDARD_OUTPUT)
VARIADIC(fprintf, (FILE *stream, const char *format, ...), stream)
// clang turns printf into vprintf on NVPTX, where a va_list is a plain pointer.
WITH_LIST(vprintf, (const char *format, va_list list), STANDARD_OUTPUT)
WITH_LIST(vfprintf, (FILE *stream, const char *format, va_list list), stream)

// glibc's names under _FORTIFY_SOURCE.
VARIADIC(__printf_chk, (int, const char *format, ...), STANDARD_OUTPUT)
VARIADIC(__fprintf_chk, (FILE *stream, int, const char *format, ...), stream)
WITH_LIST(__vprintf_chk, (int, const char *format, va_list list), STANDARD_OUTPUT)
WITH_LIST(__vfprintf_chk, (FILE *stream, int, const char *format, va_list list), stream)

// For success, puts and fputs give what glibc does.
TWINS(int, puts, (const char *text), int64_t size = strlen(text);
      if (print_text(STANDARD_OUTPUT, text, size, true, asks) <= size) return EOF;
      return size < INT32_MAX ? size + 1 : INT32_MAX)
TWINS(int, fputs, (const char *text, FILE *stream), int64_t size = strlen(text);
      return print_text(stream, text, size, false, asks) == size ? 1 : EOF)
TWINS(size_t, fwrite, (const void *data, size_t size, size_t count, FILE *stream),
      int64_t written = print_text(stream, data, size * count, false, asks);
      return written > 0 ? written / size : 0)
TWINS(int, fputc, (int c, FILE *stream), return print_character(stream, c, asks))
TWINS(int, putc, (int c, FILE *stream), return print_character(stream, c, asks))
TWINS(int, putchar, (int c), return print_character(STANDARD_OUTPUT, c, asks))
TWINS(int, fflush, (FILE *stream), return flush(stream, asks))
