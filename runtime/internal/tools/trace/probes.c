// The USDT probes, in a C frame, where a tracer can't disturb a Go stack. The
// notes are in SystemTap's format, version 3, and are written out here so that
// building the runtime needs no sys/sdt.h.
#include "probes.h"

#include <sys/syscall.h>
#include <unistd.h>

// The kernel finds a semaphore by its offset in the file, in the first writable
// mapping that holds it. A page of their own is never part of two mappings.
__attribute__((section(".probes"), aligned(4096))) volatile uint16_t offcc_trace_semaphores[12];

// Tools compare this address with the one in each note, to see if the file has
// been moved. A program's own probes share it, by these names.
__asm__(".pushsection .stapsdt.base, \"aG\", @progbits, .stapsdt.base, comdat\n"
        ".weak _.stapsdt.base\n"
        ".hidden _.stapsdt.base\n"
        "_.stapsdt.base: .space 1\n"
        ".size _.stapsdt.base, 1\n"
        ".popsection");

// The registers are fixed, so one eBPF program suits every build of the runtime.
#define PROBE(number, probe, arguments, ...)                                                       \
  __asm__ volatile("1: nop\n"                                                                      \
                   ".pushsection .note.stapsdt, \"\", @note\n"                                     \
                   ".balign 4\n"                                                                   \
                   ".4byte 3f - 2f, 5f - 4f, 3\n"                                                  \
                   "2: .asciz \"stapsdt\"\n"                                                       \
                   "3: .balign 4\n"                                                                \
                   "4: .8byte 1b, _.stapsdt.base, offcc_trace_semaphores + 2 * " #number "\n"      \
                   ".asciz \"offcc\", \"" #probe "\", \"" arguments "\"\n"                         \
                   "5: .balign 4\n"                                                                \
                   ".popsection"                                                                   \
                   :                                                                               \
                   : __VA_ARGS__                                                                   \
                   : "memory")

#define EVENT(kind, probe)                                                                         \
  case kind: {                                                                                     \
    register int64_t r8 __asm__("r8") = nanoseconds;                                               \
    register uint64_t r9 __asm__("r9") = address;                                                  \
    PROBE(kind, probe, "-8@%%rdi 8@%%rsi 8@%%rdx 8@%%rcx -8@%%r8 8@%%r9",                          \
          "D"(device), "S"(bytes), "d"(name), "c"(location), "r"(r8), "r"(r9));                    \
    break;                                                                                         \
  }

void offcc_trace_event(int kind, int64_t device, uint64_t bytes, const char *name, const char *location,
                       int64_t nanoseconds, uint64_t address) {
  switch (kind) {
    EVENT(0, image_load)
    EVENT(1, alloc)
    EVENT(2, free)
    EVENT(3, copy_to_device)
    EVENT(4, copy_from_device)
    EVENT(5, copy_on_device)
    EVENT(6, kernel_launch)
    EVENT(7, kernel_done)
  }
}

void offcc_trace_batch(const void *records, uint64_t bytes, uint64_t count) {
  PROBE(8, records, "8@%%rdi 8@%%rsi 8@%%rdx", "D"(records), "S"(bytes), "d"(count));
}

// The system call costs more than all the rest of an event. A forked child can't run Go, so never gets here.
uint32_t offcc_trace_thread(void) {
  static __thread uint32_t number;
  if (!number)
    number = syscall(SYS_gettid);
  return number;
}

uint64_t offcc_trace_probes_address(void) { return (uintptr_t)offcc_trace_batch; }
