// PRINT, WRITE and FLUSH on external units. A statement gathers its items on the
// heap and sends them as one record, which the host replays through flang's own
// runtime. So the bytes, and their order among the host's output, are the host's.
//
// The record's fields are the unit, the source file and line, the format (null
// for list-directed output), and a string of items. An item is a word that holds
// its size in bytes, shifted left by 8, and its tag; then its padded bytes. A tag
// is a type code, or one of enum item_tag.
#include "../libc/record.h"
#include "derived.h"
#include "number.h"

enum item_tag { ADVANCE_ITEM = 100, HANDLES_ERRORS_ITEM, FLUSH_ITEM };

struct statement {
  int unit, line;
  const char *file, *format;
  size_t format_length;
  char *items;
  size_t size, room;
  bool handles_errors;
};

SHARED struct statement *begin_statement(const char *format, size_t format_length, int unit, PLACE) {
  struct statement *s = __offcc_must_allocate(16, sizeof *s);
  *s = (struct statement){unit, line, file, format, format_length};
  return s;
}

SHARED bool add_item(struct statement *s, int tag, const void *bytes, size_t size) {
  size_t end = s->size + 8 + (size + 7) / 8 * 8;
  if (end > s->room) {
    s->room = 2 * end + 64;
    char *larger = __offcc_must_allocate(16, s->room);
    copy_element(larger, s->items, s->size);
    free(s->items);
    s->items = larger;
  }
  *(uint64_t *)(s->items + end - 8) = 0;
  *(uint64_t *)(s->items + s->size) = size << 8 | tag;
  copy_element(s->items + s->size + 8, bytes, size);
  s->size = end;
  return true;
}

struct statement *ENTRY(ioBeginExternalListOutput)(int unit, PLACE) { return begin_statement(nullptr, 0, unit, HERE); }

struct statement *ENTRY(ioBeginExternalFormattedOutput)(const char *format, size_t length, const descriptor *array,
                                                        int unit, PLACE) {
  if (format || !array)
    return begin_statement(format, length, unit, HERE);
  if (!is_contiguous_up_to(array, array->rank))
    fail("device code can't use a format that is an array with gaps", HERE);
  return begin_statement(array->base, element_count(array) * array->element_bytes, unit, HERE);
}

struct statement *ENTRY(ioBeginFlush)(int unit, PLACE) {
  struct statement *s = begin_statement(nullptr, 0, unit, HERE);
  add_item(s, FLUSH_ITEM, nullptr, 0);
  return s;
}

// Only a statement that handles errors waits for the host to carry it out.
void ENTRY(ioEnableHandlers)(struct statement *s, bool has_iostat, bool has_err, bool, bool, bool) {
  s->handles_errors = has_iostat || has_err;
  if (s->handles_errors)
    add_item(s, HANDLES_ERRORS_ITEM, nullptr, 0);
}

bool ENTRY(ioSetAdvance)(struct statement *s, const char *text, size_t length) { return add_item(s, ADVANCE_ITEM, text, length); }
bool ENTRY(ioOutputAscii)(struct statement *s, const char *text, size_t length) { return add_item(s, CHARACTER1, text, length); }

#define OUTPUT_SCALAR(name, type, code)                                        \
  bool ENTRY(ioOutput##name)(struct statement *s, type value) { return add_item(s, code, &value, sizeof value); }

OUTPUT_SCALAR(Integer8, int8_t, INTEGER1) OUTPUT_SCALAR(Integer16, int16_t, INTEGER2)
OUTPUT_SCALAR(Integer32, int32_t, INTEGER4) OUTPUT_SCALAR(Integer64, int64_t, INTEGER8)
OUTPUT_SCALAR(Real32, float, REAL4) OUTPUT_SCALAR(Real64, double, REAL8) OUTPUT_SCALAR(Logical, bool, LOGICAL1)

bool ENTRY(ioOutputComplex32)(struct statement *s, float re, float im) { return add_item(s, COMPLEX4, (float[]){re, im}, 8); }
bool ENTRY(ioOutputComplex64)(struct statement *s, double re, double im) { return add_item(s, COMPLEX8, (double[]){re, im}, 16); }

static void add_value(struct statement *s, enum type_code type, const char *value, size_t bytes) {
  if (!type_bytes(type) && type != CHARACTER1)
    fail("device code can't print a value of this kind", s->file, s->line);
  add_item(s, type, value, bytes);
}

[[gnu::noinline]]
bool ENTRY(ioOutputDescriptor)(struct statement *s, const descriptor *d) {
  for (size_t i = 0, count = element_count(d); i < count; i++)
    add_value(s, d->type, element(d, i), d->element_bytes);
  return true;
}

// The table lists the defined output procedures in scope, and starts with their number.
[[gnu::noinline]]
bool ENTRY(ioOutputDerivedType)(struct statement *s, const descriptor *d, const size_t *table) {
  enum { WRITE_FORMATTED = 1 << 5 };
  struct walk w;
  walk_start(&w);
  for (size_t i = 0, count = element_count(d); i < count; i++) {
    walk_enter(&w, derived_type_of(d), element(d, i), 1, nullptr);
    char *at;
    for (const struct component *c; (c = walk_next(&w, &at));) {
      if ((table && *table) || w.levels[w.depth - 1].type->special_binding_set & WRITE_FORMATTED)
        fail("device code can't use defined output for a derived type", s->file, s->line);
      if (c->derived) {
        walk_enter(&w, c->derived, at, component_count(c), nullptr);
        continue;
      }
      size_t bytes = component_element_bytes(c);
      for (size_t left = component_count(c); left; left--, at += bytes)
        add_value(s, type_code_of(c->category, c->kind), at, bytes);
    }
  }
  return true;
}

[[gnu::noinline]] int ENTRY(ioEndIoStatement)(struct statement *s) {
  struct record r = record_asking(OFFCC_RECORD_FORTRAN, s->handles_errors);
  while (record_continues(&r)) {
    if (!record_wants_fields(&r))
      continue;
    put_word(&r, s->unit);
    __offcc_output_string(&r, s->file, SIZE_MAX);
    put_word(&r, s->line);
    if (s->format)
      __offcc_output_bytes(&r, s->format, s->format_length);
    else
      __offcc_output_string(&r, nullptr, 0);
    __offcc_output_bytes(&r, s->items, s->size);
  }
  free(s->items);
  free(s);
  return record_answer(&r);
}
