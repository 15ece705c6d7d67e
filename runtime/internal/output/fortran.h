#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Returns false if the program lacks flang's runtime, or the items are damaged.
// format is null for list-directed output. It keeps none of the pointers.
// status receives IOSTAT, if the statement handles errors.
__attribute__((visibility("hidden"))) bool offcc_replay_fortran(int unit, const char *file, int line,
                                                                const char *format, size_t format_length,
                                                                const uint64_t *items, size_t words, int *status);
