// Writing one record of offcc_output.h. The caller's loop runs once to measure
// the fields, and again to write them when the ring has room:
//
//   for (struct record r = record_start(kind); record_continues(&r);)
//     if (record_wants_fields(&r))
//       put_word(&r, ...);
//
// A lane writes and commits inside the loop in which its neighbours wait,
// because the host can free room only up to the first unwritten record. It takes
// its answer inside that loop too.
#ifndef OFFCC_LIBC_RECORD_H
#define OFFCC_LIBC_RECORD_H

#include <offcc_libc.h>
#include <offcc_output.h>
#include <stddef.h>

#include "machine.h"

enum record_phase { RECORD_NEW, RECORD_MEASURING, RECORD_WAITING, RECORD_WRITING, RECORD_ASKING, RECORD_DONE };

struct record {
  enum record_phase phase;
  uint32_t kind; // with its flags
  struct offcc_output *output;
  uint64_t mask;
  uint64_t start, next;
  uint64_t end; // zero until there is room, so that measuring writes nothing
  uint64_t room; // the first position whose word the host may not have read
  uint64_t mailbox;
};

// Moves a record to its next phase. The device link looks for this name to
// learn which kernels print.
[[gnu::noinline]] void __offcc_output_reserve(struct record *r);

static inline struct record record_start(enum offcc_record_kind kind) {
  return (struct record){.kind = kind};
}

// The loop of a record that asks ends when the host has answered.
static inline struct record record_asking(enum offcc_record_kind kind, bool asks) {
  return (struct record){.kind = kind | (asks ? OFFCC_RECORD_ASKS : 0)};
}

// Gives 0 for a record that does not ask.
static inline int64_t record_answer(const struct record *r) {
  if (!(r->kind & OFFCC_RECORD_ASKS))
    return 0;
  if (!r->mailbox)
    __offcc_fail("the host did not give the result of an output call: link the program again, if an earlier offcc made it");
  return r->mailbox - OFFCC_OUTPUT_ANSWER_BIAS;
}

static inline bool record_continues(struct record *r) {
  __offcc_output_reserve(r);
  return any_lockstep_lane(r->phase != RECORD_DONE);
}

static inline bool record_wants_fields(const struct record *r) {
  return r->phase == RECORD_MEASURING || r->phase == RECORD_WRITING;
}

void put_word(struct record *r, uint64_t word) __asm__("__offcc_output_word");
void __offcc_output_bytes(struct record *r, const char *bytes, size_t size);
// Puts a string of at most limit bytes, which may be null.
void __offcc_output_string(struct record *r, const char *text, size_t limit);

#endif
