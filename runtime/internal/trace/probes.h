#ifndef OFFCC_TRACE_PROBES_H
#define OFFCC_TRACE_PROBES_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

// One for each tracewire.Kind. The kernel counts a probe's listeners here.
extern volatile uint16_t offcc_trace_semaphores[8];

// Passes a tracewire.Record to the probe of its kind. It keeps no pointer.
void offcc_trace_fire(int kind, int64_t device, uint64_t bytes, const char *name, const char *location,
                      int64_t nanoseconds, const void *record);

uint64_t offcc_trace_probes_address(void);

#pragma GCC visibility pop

#endif
