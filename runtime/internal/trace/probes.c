// The USDT probes, in a C frame, where a tracer can't disturb a Go stack. The
// notes are in SystemTap's format, version 3, and are written out here so that
// building the runtime needs no sys/sdt.h.
#include "probes.h"

// The kernel finds a semaphore by its offset in the file, in the first writable
// mapping that holds it. A page of their own is never part of two mappings.
__attribute__((section(".probes"), aligned(4096))) volatile uint16_t offcc_trace_semaphores[8];

// Tools compare this address with the one in each note, to see if the file has
// been moved. A program's own probes share it, by these names.
__asm__(".pushsection .stapsdt.base, \"aG\", @progbits, .stapsdt.base, comdat\n"
        ".weak _.stapsdt.base\n"
        ".hidden _.stapsdt.base\n"
        "_.stapsdt.base: .space 1\n"
        ".size _.stapsdt.base, 1\n"
        ".popsection");

// The registers are fixed, so one eBPF program suits every build of the runtime.
#define PROBE(kind, probe)                                                                         \
  case kind: {                                                                                     \
    register int64_t r8 __asm__("r8") = nanoseconds;                                               \
    register const void *r9 __asm__("r9") = record;                                                \
    __asm__ volatile("1: nop\n"                                                                    \
                     ".pushsection .note.stapsdt, \"\", @note\n"                                   \
                     ".balign 4\n"                                                                 \
                     ".4byte 3f - 2f, 5f - 4f, 3\n"                                                \
                     "2: .asciz \"stapsdt\"\n"                                                     \
                     "3: .balign 4\n"                                                              \
                     "4: .8byte 1b, _.stapsdt.base, offcc_trace_semaphores + 2 * " #kind "\n"      \
                     ".asciz \"offcc\", \"" #probe "\"\n"                                          \
                     ".asciz \"-8@%%rdi 8@%%rsi 8@%%rdx 8@%%rcx -8@%%r8 8@%%r9\"\n"                \
                     "5: .balign 4\n"                                                              \
                     ".popsection"                                                                 \
                     :                                                                             \
                     : "D"(device), "S"(bytes), "d"(name), "c"(location), "r"(r8), "r"(r9)         \
                     : "memory");                                                                  \
    break;                                                                                         \
  }

void offcc_trace_fire(int kind, int64_t device, uint64_t bytes, const char *name, const char *location,
                      int64_t nanoseconds, const void *record) {
  switch (kind) {
    PROBE(0, image_load)
    PROBE(1, alloc)
    PROBE(2, free)
    PROBE(3, copy_to_device)
    PROBE(4, copy_from_device)
    PROBE(5, copy_on_device)
    PROBE(6, kernel_launch)
    PROBE(7, kernel_done)
  }
}

uint64_t offcc_trace_probes_address(void) { return (uintptr_t)offcc_trace_fire; }
