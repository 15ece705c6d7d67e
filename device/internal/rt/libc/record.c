#include <offcc_abi.h>

#include "record.h"

enum { RECORD_HEADER_WORDS = 2 };

// The next free position. It lives in device memory, where atomics are cheap
// and always available.
static uint64_t output_cursor;

static bool is_consumed_up_to(const struct record *r, uint64_t position) {
  return (int64_t)(SYSTEM_LOAD(&r->output->consumed) - position) >= 0;
}

static void record_claim(struct record *r) {
  uint64_t words = r->next + (r->kind & OFFCC_RECORD_ASKS ? 1 : 0);
  if (words > r->mask)
    r->kind |= OFFCC_RECORD_LONG;
  // After a trap the host skips ahead, past the records that were abandoned.
  uint64_t consumed = SYSTEM_LOAD(&r->output->consumed);
  if (DEVICE_LOAD(&output_cursor) < consumed)
    DEVICE_FETCH(max, &output_cursor, consumed);
  r->start = DEVICE_FETCH(add, &output_cursor, words);
  r->next = r->start + words;
  r->room = r->start + r->mask + 1;
  SYSTEM_STORE(&r->output->reserved, r->next);
}

static void record_stamp(struct record *r) {
  SYSTEM_FENCE(__ATOMIC_RELEASE);
  SYSTEM_STORE(&r->output->ring[r->start & r->mask], r->start ^ OFFCC_OUTPUT_STAMP);
}

static void record_stream(struct record *r, uint64_t written) {
  SYSTEM_FENCE(__ATOMIC_RELEASE);
  SYSTEM_STORE(&r->output->streamed, written);
}

static bool record_open(struct record *r) {
  bool is_long = r->kind & OFFCC_RECORD_LONG;
  if (!is_consumed_up_to(r, is_long ? r->start : r->next - (r->mask + 1)))
    return false;
  SYSTEM_FENCE(__ATOMIC_ACQUIRE);
  r->end = r->next;
  r->output->ring[(r->start + 1) & r->mask] = (r->end - r->start) << 8 | r->kind;
  r->next = r->start + RECORD_HEADER_WORDS;
  if (is_long)
    record_stamp(r);
  return true;
}

static void record_commit(struct record *r) {
  if (r->kind & OFFCC_RECORD_ASKS) {
    r->next = r->end - 1;
    put_word(r, 0);
  }
  if (r->kind & OFFCC_RECORD_LONG)
    record_stream(r, r->end);
  else
    record_stamp(r);
}

// The answer is all in one word, so taking it needs no fence.
static bool record_take_answer(struct record *r) {
  uint64_t *mailbox = &r->output->ring[(r->end - 1) & r->mask];
  bool passed_over = is_consumed_up_to(r, r->end);
  r->mailbox = SYSTEM_LOAD(mailbox);
  if (r->mailbox)
    SYSTEM_STORE(mailbox, 0);
  return r->mailbox || passed_over;
}

void __offcc_output_reserve(struct record *r) {
  switch (r->phase) {
  case RECORD_NEW:
    r->output = (struct offcc_output *)__offcc_device_env.output;
    r->mask = (__offcc_device_env.output_size - sizeof *r->output) / sizeof(uint64_t) - 1;
    r->next = RECORD_HEADER_WORDS;
    r->phase = RECORD_MEASURING;
    return;
  case RECORD_MEASURING:
    record_claim(r);
    r->phase = RECORD_WAITING;
    [[fallthrough]];
  case RECORD_WAITING:
    if (record_open(r))
      r->phase = RECORD_WRITING;
    else
      pause_briefly();
    return;
  case RECORD_WRITING:
    record_commit(r);
    r->phase = r->kind & OFFCC_RECORD_ASKS ? RECORD_ASKING : RECORD_DONE;
    return;
  case RECORD_ASKING:
    if (record_take_answer(r))
      r->phase = RECORD_DONE;
    else
      pause_briefly();
    return;
  case RECORD_DONE:
    return;
  }
}

[[gnu::noinline]] void put_word(struct record *r, uint64_t word) {
  if (r->next < r->end) {
    // Only a long record gets here. It is the oldest, so it waits for the host and for no lane.
    if (r->next >= r->room) {
      record_stream(r, r->next);
      while (!is_consumed_up_to(r, r->next))
        pause_briefly();
      SYSTEM_FENCE(__ATOMIC_ACQUIRE);
      r->room = r->next + r->mask + 1;
    }
    r->output->ring[r->next & r->mask] = word;
  }
  r->next++;
}

[[gnu::noinline]] void __offcc_output_bytes(struct record *r, const char *bytes, size_t size) {
  put_word(r, size);
  if (r->phase == RECORD_MEASURING) {
    r->next += (size + 7) / 8;
    return;
  }
  size_t i = 0;
  if ((uintptr_t)bytes % 8 == 0)
#pragma nounroll
    for (; size - i >= 8; i += 8)
      put_word(r, *(const uint64_t *)(bytes + i));
  uint64_t word = 0;
#pragma nounroll
  for (; i < size; i++) {
    word |= (uint64_t)(unsigned char)bytes[i] << i % 8 * 8;
    if (i % 8 == 7 || i + 1 == size) {
      put_word(r, word);
      word = 0;
    }
  }
}

[[gnu::noinline]] void __offcc_output_string(struct record *r, const char *text, size_t limit) {
  if (!text) {
    put_word(r, UINT64_MAX);
    return;
  }
  size_t size = 0;
#pragma nounroll
  while (size < limit && text[size])
    size++;
  __offcc_output_bytes(r, text, size);
}
