// Reading a printf format, to learn the types of its arguments. The host does the
// formatting, and its reader must take the same fields for each conversion.
#ifndef OFFCC_LIBC_FORMAT_H
#define OFFCC_LIBC_FORMAT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// How an argument lies in a va_list.
enum argument_size { ARGUMENT_INT, ARGUMENT_WORD, ARGUMENT_LONG_DOUBLE };

// An argument's position counts from 1, as in "%2$d", or is one of these.
enum { NO_ARGUMENT = -1, NEXT_ARGUMENT = 0 };

struct conversion {
  const char *start, *end;
  int width, precision, value; // the positions of these arguments
  uint32_t stated_precision;   // UINT32_MAX if there is none
  enum argument_size size;     // of the value
  char length, verb;           // 'H' stands for "hh"
};

static inline uint32_t read_number(const char **at) {
  uint64_t number = 0;
  for (; **at >= '0' && **at <= '9'; ++*at)
    if ((number = number * 10 + (**at - '0')) > INT32_MAX)
      number = INT32_MAX;
  return number;
}

static inline int read_position(const char **at) {
  const char *after = *at;
  int position = read_number(&after);
  if (after == *at || *after != '$')
    return NEXT_ARGUMENT;
  *at = after + 1;
  return position;
}

static inline int read_star(const char **at) {
  if (**at != '*')
    return NO_ARGUMENT;
  ++*at;
  return read_position(at);
}

[[gnu::always_inline]] static inline bool is_one_of(char c, const char *set, size_t count) {
  bool found = false;
#pragma unroll
  for (size_t i = 0; i < count; i++)
    found |= set[i] == c;
  return found;
}

#define is_among(c, set) is_one_of(c, set, sizeof set - 1)

// Moves to the conversion that follows c->end, if there is one.
[[gnu::always_inline]] static inline bool read_conversion(struct conversion *c) {
  const char *at = c->end;
  for (; *at != '%'; at++)
    if (!*at)
      return false;
  c->start = at++;
  c->value = read_position(&at);
  while (is_among(*at, "-+ #0'I"))
    at++;
  if ((c->width = read_star(&at)) == NO_ARGUMENT)
    read_number(&at);
  c->precision = NO_ARGUMENT;
  c->stated_precision = UINT32_MAX;
  if (*at == '.') {
    at++;
    if ((c->precision = read_star(&at)) == NO_ARGUMENT)
      c->stated_precision = read_number(&at);
  }
  for (c->length = 0; is_among(*at, "hljztqLZ"); at++)
    c->length = c->length == 'h' ? 'H' : *at;
  c->verb = *at;
  c->end = at + (*at != 0);

  c->size = ARGUMENT_WORD;
  if (is_among(c->verb, "diuoxXbB"))
    c->size = !c->length || is_among(c->length, "hH") ? ARGUMENT_INT : ARGUMENT_WORD;
  else if (is_among(c->verb, "fFeEgGaA"))
    c->size = c->length == 'L' ? ARGUMENT_LONG_DOUBLE : ARGUMENT_WORD;
  else if (is_among(c->verb, "cC"))
    c->size = ARGUMENT_INT;
  else if (!is_among(c->verb, "sSpn"))
    c->value = NO_ARGUMENT;
  return true;
}

[[gnu::noinline]] static bool next_conversion(struct conversion *c) { return read_conversion(c); }

// A long double is the host's, and here only bits.
typedef unsigned __int128 argument;

static inline argument next_argument(va_list *list, enum argument_size size) {
  if (size == ARGUMENT_INT)
    return va_arg(*list, uint32_t);
  return size == ARGUMENT_WORD ? va_arg(*list, uint64_t) : va_arg(*list, argument);
}

struct arguments {
  const char *format;
  va_list list;
};

// Takes the next argument, or finds one by the sizes of those before it. A table
// of sizes would take stack from every kernel that prints, so a word holds some at a time.
[[gnu::noinline]] static argument take_argument(struct arguments *all, int position, enum argument_size size) {
  if (position == NEXT_ARGUMENT)
    return next_argument(&all->list, size);
  enum { AT_A_TIME = 32 };
  va_list list;
  va_copy(list, all->list);
  for (int at = 1; at < position;) {
    uint64_t sizes = 0;
    for (struct conversion c = {.end = all->format}; next_conversion(&c);)
      if (c.value >= at && c.value - at < AT_A_TIME)
        sizes |= (uint64_t)c.size << 2 * (c.value - at);
    for (int i = 0; i < AT_A_TIME && at < position; i++, at++, sizes >>= 2)
      next_argument(&list, sizes & 3);
  }
  argument value = next_argument(&list, size);
  va_end(list);
  return value;
}

#endif
