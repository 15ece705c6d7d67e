#ifndef OFFCC_TRACE_PROBES_H
#define OFFCC_TRACE_PROBES_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

// One for each tracewire.Kind, and then one for batches. The kernel counts a probe's listeners here.
extern volatile uint16_t offcc_trace_semaphores[12];

// These keep no pointer.
void offcc_trace_event(int kind, int64_t device, uint64_t bytes, const char *name, const char *location,
                       int64_t nanoseconds, uint64_t address);
void offcc_trace_batch(const void *records, uint64_t bytes, uint64_t count);

uint32_t offcc_trace_thread(void);
uint64_t offcc_trace_probes_address(void);

#pragma GCC visibility pop

#endif
