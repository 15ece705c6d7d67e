// The part of flang's runtime that regions call, for GPUs. The names, arguments
// and layouts are flang's: see its ISO_Fortran_binding.h and Runtime headers.
//
// Nothing here recurses or calls through a pointer, so a kernel's stack stays
// bounded. Elements are addressed by their position in array element order,
// which needs no array of subscripts in scratch memory.
#ifndef OFFCC_FORTRAN_DESCRIPTOR_H
#define OFFCC_FORTRAN_DESCRIPTOR_H

#include <offcc_libc.h>
#include <stdint.h>

#define ENTRY(name) _FortranA##name
// For code that folds away once a call's types and ranks are known.
#define FOLDING [[gnu::always_inline]] static inline
// For code that many entry points share.
#define SHARED [[gnu::noinline]] static

// The source position that most entry points take.
#define PLACE const char *file, int line
#define HERE file, line

enum { DESCRIPTOR_VERSION = 20240719, MAX_RANK = 15, HAS_ADDENDUM = 1 };
enum attribute : uint8_t { PLAIN, POINTER, ALLOCATABLE };

enum type_code : int8_t {
  INTEGER1 = 7, INTEGER2, INTEGER4, INTEGER8, INTEGER16,
  LOGICAL2 = 13, LOGICAL4, LOGICAL8,
  REAL4 = 27, REAL8,
  COMPLEX4 = 34, COMPLEX8,
  LOGICAL1 = 39, CHARACTER1, DERIVED = 42, CHARACTER2, CHARACTER4,
  OTHER_TYPE = -1,
};

enum category { INTEGER, UNSIGNED, REAL, COMPLEX, CHARACTER, LOGICAL, DERIVED_CATEGORY };

struct dimension {
  int64_t lower, extent, stride; // the stride is in bytes
};

// A pointer to the derived type, and a spare word, may follow the dimensions.
typedef struct {
  char *base;
  size_t element_bytes;
  int version;
  uint8_t rank;
  enum type_code type;
  enum attribute attribute;
  uint8_t flags;
  struct dimension dim[];
} descriptor;

// Room for a descriptor of a given rank, or for any.
#define DESCRIPTOR_WORDS(rank, addendum) (3 + 3 * (rank) + 2 * (addendum))
#define LOCAL_DESCRIPTOR(name)                                                 \
  uint64_t name##_words[DESCRIPTOR_WORDS(MAX_RANK, true)];                     \
  descriptor *name = (descriptor *)name##_words

struct derived_type;

[[noreturn]] static inline void fail(const char *message, PLACE) { __offcc_fail_at(message, file, nullptr, line); }

static inline bool is_integer(enum type_code type) { return type >= INTEGER1 && type <= INTEGER8; }
static inline bool is_logical(enum type_code type) { return type == LOGICAL1 || (type >= LOGICAL2 && type <= LOGICAL8); }
static inline bool is_character(enum type_code type) { return type == CHARACTER1 || type == CHARACTER2 || type == CHARACTER4; }
static inline int character_kind(enum type_code type) { return type == CHARACTER4 ? 4 : type == CHARACTER2 ? 2 : 1; }
static inline enum type_code integer_type(int kind) { return INTEGER1 + __builtin_ctz(kind); }

static inline enum type_code type_code_of(enum category category, int kind) {
  switch (category) {
  case INTEGER: return integer_type(kind);
  case REAL: return kind == 4 ? REAL4 : kind == 8 ? REAL8 : OTHER_TYPE;
  case COMPLEX: return kind == 4 ? COMPLEX4 : kind == 8 ? COMPLEX8 : OTHER_TYPE;
  case CHARACTER: return kind == 1 ? CHARACTER1 : kind == 2 ? CHARACTER2 : CHARACTER4;
  case LOGICAL: return kind == 1 ? LOGICAL1 : LOGICAL2 - 1 + __builtin_ctz(kind);
  case DERIVED_CATEGORY: return DERIVED;
  default: return OTHER_TYPE;
  }
}

static inline size_t descriptor_bytes(const descriptor *d) {
  return 8 * DESCRIPTOR_WORDS(d->rank, d->flags & HAS_ADDENDUM);
}

FOLDING const struct derived_type *derived_type_of(const descriptor *d) {
  return d->type == DERIVED && d->flags & HAS_ADDENDUM ? *(const struct derived_type *const *)&d->dim[d->rank] : nullptr;
}

// Sets the type, in a descriptor whose rank and flags are already right.
FOLDING void set_type(descriptor *d, enum type_code type, size_t element_bytes, const struct derived_type *derived) {
  d->type = type;
  d->element_bytes = element_bytes;
  if (d->flags & HAS_ADDENDUM)
    *(const struct derived_type **)&d->dim[d->rank] = derived;
}

// Describes no storage yet, and leaves the dimensions to the caller.
FOLDING void establish(descriptor *d, enum type_code type, size_t element_bytes, const struct derived_type *derived,
                       int rank, enum attribute attribute) {
  *d = (descriptor){.version = DESCRIPTOR_VERSION, .rank = rank, .attribute = attribute, .flags = derived != nullptr};
  set_type(d, type, element_bytes, derived);
}

FOLDING void establish_like(descriptor *d, const descriptor *model, int rank) {
  establish(d, model->type, model->element_bytes, derived_type_of(model), rank, ALLOCATABLE);
}

static inline void set_bounds(struct dimension *dim, int64_t lower, int64_t upper) {
  dim->lower = upper < lower ? 1 : lower;
  dim->extent = upper < lower ? 0 : upper - lower + 1;
}

FOLDING size_t element_count(const descriptor *d) {
  size_t count = 1;
  for (int k = 0; k < d->rank; k++)
    count *= d->dim[k].extent;
  return count;
}

// Gives an element by its position from 0. A scalar is every element.
static inline char *element(const descriptor *d, size_t position) {
  char *p = d->base;
#pragma nounroll
  for (int k = 0; k < d->rank; k++) {
    size_t extent = d->dim[k].extent;
    if (position < extent)
      return p + (int64_t)position * d->dim[k].stride;
    p += (int64_t)(position % extent) * d->dim[k].stride;
    position /= extent;
  }
  return p;
}

FOLDING bool is_contiguous_up_to(const descriptor *d, int rank) {
  int64_t bytes = d->element_bytes;
  bool contiguous = true;
  for (int k = 0; k < rank; k++) {
    contiguous &= d->dim[k].stride == bytes || d->dim[k].extent == 1;
    bytes *= d->dim[k].extent;
  }
  return contiguous || bytes == 0;
}

// Lays the elements out contiguously, and gives their size.
static inline size_t set_strides(descriptor *d) {
  size_t bytes = d->element_bytes;
  for (int k = 0; k < d->rank; k++) {
    d->dim[k].stride = bytes;
    if (__builtin_mul_overflow(bytes, (size_t)d->dim[k].extent, &bytes))
      return SIZE_MAX;
  }
  return bytes;
}

// Allocates for a descriptor whose type and bounds are set.
static inline void allocate_or_fail(descriptor *d) { d->base = __offcc_must_allocate(16, set_strides(d)); }

static inline void allocate_vector(descriptor *d, int64_t extent) {
  set_bounds(&d->dim[0], 1, extent);
  allocate_or_fail(d);
}

// Copies one element. The common sizes are moved as words, which are aligned
// unless they are text.
FOLDING void copy_element(char *to, const char *from, size_t bytes) {
  if (bytes % 4 == 0 && ((uintptr_t)to | (uintptr_t)from) % 4 == 0)
    for (size_t i = 0; i < bytes / 4; i++)
      ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
  else
    for (size_t i = 0; i < bytes; i++)
      to[i] = from[i];
}

static inline void pad_with_blanks(char *text, size_t from, size_t to, int kind) {
  for (size_t i = from; i < to; i++)
    text[i] = i & (kind - 1) ? 0 : ' ';
}

// Integers and logicals of every kind.
FOLDING int64_t load_integer(const char *p, size_t bytes) {
  return bytes == 4 ? *(int32_t *)p : bytes == 8 ? *(int64_t *)p : bytes == 2 ? *(int16_t *)p : *(int8_t *)p;
}

FOLDING void store_integer(char *p, size_t bytes, int64_t value) {
  if (bytes == 4)
    *(int32_t *)p = value;
  else if (bytes == 8)
    *(int64_t *)p = value;
  else if (bytes == 2)
    *(int16_t *)p = value;
  else if (bytes == 1)
    *(int8_t *)p = value;
  else
    *(__int128 *)p = value;
}

static inline int64_t integer_at(const descriptor *d, size_t position) {
  return load_integer(element(d, position), d->element_bytes);
}

// Says whether an optional MASK argument selects a position.
FOLDING bool selected(const descriptor *mask, size_t position) { return !mask || integer_at(mask, position); }

// The elements of an array whose positions are first, first + step, and so on.
struct line {
  size_t first, step, count;
};

FOLDING struct line whole_array(const descriptor *d) { return (struct line){0, 1, element_count(d)}; }

// Gives one of the lines along a dimension, which are numbered as the elements
// of the array that lacks the dimension.
static inline struct line line_along(const descriptor *d, int dim, size_t number) {
  size_t step = 1, count = d->dim[dim - 1].extent;
  for (int k = 0; k < dim - 1; k++)
    step *= d->dim[k].extent;
  return (struct line){number % step + number / step * step * count, step, count};
}

static inline void check_dim(int dim, int rank, PLACE) {
  if (dim < 1 || dim > rank)
    fail("the DIM argument is outside the array's rank", HERE);
}

// Sets a result's bounds to an array's without one dimension, and allocates it.
SHARED void allocate_reduced(descriptor *result, const descriptor *array, int dim, PLACE) {
  check_dim(dim, array->rank, HERE);
  for (int k = 0; k < result->rank; k++)
    set_bounds(&result->dim[k], 1, array->dim[k + (k >= dim - 1)].extent);
  allocate_or_fail(result);
}

// derived.c: these act on each element of a derived type, and on no other.
FOLDING void initialize(const descriptor *d);
// After a bitwise copy, gives the copy allocatable components of its own.
FOLDING void deepen(const descriptor *d);
FOLDING void destroy(const descriptor *d);
FOLDING void refuse_finalization(const descriptor *d, PLACE);

// character.c: compares as if the shorter were padded with blanks.
static int compare_text(const char *a, size_t a_bytes, const char *b, size_t b_bytes, int kind);

#endif
