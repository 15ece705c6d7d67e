// Replays a device's Fortran output statement through flang's runtime, whose
// entry points are declared in its io-api.h.
#include "fortran.h"

#include <string.h>

// The references are weak because most programs have no Fortran. A program whose
// region has a statement also has it in the region's host version, which brings
// in the entry points that the statement needs.
#define IO(name) _FortranAio##name
#define WEAK __attribute__((weak))
WEAK void *IO(BeginExternalListOutput)(int unit, const char *file, int line);
WEAK void *IO(BeginExternalFormattedOutput)(const char *, size_t, const void *, int unit, const char *file, int line);
WEAK void *IO(BeginFlush)(int unit, const char *file, int line);
WEAK void IO(EnableHandlers)(void *, bool iostat, bool err, bool end, bool eor, bool iomsg);
WEAK bool IO(SetAdvance)(void *, const char *, size_t);
WEAK bool IO(OutputAscii)(void *, const char *, size_t);
WEAK bool IO(OutputInteger8)(void *, int8_t);
WEAK bool IO(OutputInteger16)(void *, int16_t);
WEAK bool IO(OutputInteger32)(void *, int32_t);
WEAK bool IO(OutputInteger64)(void *, int64_t);
WEAK bool IO(OutputReal32)(void *, float);
WEAK bool IO(OutputReal64)(void *, double);
WEAK bool IO(OutputComplex32)(void *, float, float);
WEAK bool IO(OutputComplex64)(void *, double, double);
WEAK bool IO(OutputLogical)(void *, bool);
WEAK int IO(EndIoStatement)(void *);

// flang's type codes, and the tags of the device's fortran/print.c.
enum tag {
  INTEGER1 = 7, INTEGER2, INTEGER4, INTEGER8,
  LOGICAL2 = 13, LOGICAL4, LOGICAL8,
  REAL4 = 27, REAL8,
  COMPLEX4 = 34, COMPLEX8,
  LOGICAL1 = 39, CHARACTER1,
  ADVANCE = 100, HANDLES_ERRORS, FLUSH,
};

// Gives whether the entry point is there.
#define CALL(name, ...) (IO(name) && (IO(name)(statement, __VA_ARGS__), true))

static bool replay_item(void *statement, enum tag tag, const char *bytes, size_t size) {
  union {
    int64_t whole;
    float singles[2];
    double doubles[2];
  } value;
  memset(&value, 0, sizeof value);
  memcpy(&value, bytes, size < sizeof value ? size : sizeof value);
  switch (tag) {
  case INTEGER1: return CALL(OutputInteger8, value.whole);
  case INTEGER2: return CALL(OutputInteger16, value.whole);
  case INTEGER4: return CALL(OutputInteger32, value.whole);
  case INTEGER8: return CALL(OutputInteger64, value.whole);
  case REAL4: return CALL(OutputReal32, value.singles[0]);
  case REAL8: return CALL(OutputReal64, value.doubles[0]);
  case COMPLEX4: return CALL(OutputComplex32, value.singles[0], value.singles[1]);
  case COMPLEX8: return CALL(OutputComplex64, value.doubles[0], value.doubles[1]);
  case LOGICAL1: case LOGICAL2: case LOGICAL4: case LOGICAL8: return CALL(OutputLogical, value.whole);
  case CHARACTER1: return CALL(OutputAscii, bytes, size);
  case ADVANCE: return CALL(SetAdvance, bytes, size);
  case HANDLES_ERRORS: return CALL(EnableHandlers, true, false, false, false, false);
  case FLUSH: return true;
  }
  return false;
}

bool offcc_replay_fortran(int unit, const char *file, int line, const char *format, size_t format_length,
                          const uint64_t *items, size_t words, int *status) {
  void *statement = NULL;
  if (words && items[0] == FLUSH)
    statement = IO(BeginFlush) ? IO(BeginFlush)(unit, file, line) : NULL;
  else if (!format && IO(BeginExternalListOutput))
    statement = IO(BeginExternalListOutput)(unit, file, line);
  else if (format && IO(BeginExternalFormattedOutput))
    statement = IO(BeginExternalFormattedOutput)(format, format_length, NULL, unit, file, line);
  if (!statement)
    return false;
  bool complete = true;
  for (size_t i = 0; complete && i < words;) {
    uint64_t head = items[i++], size = head >> 8;
    complete = size <= (words - i) * 8 && replay_item(statement, head & 0xff, (const char *)&items[i], size);
    i += (size + 7) / 8;
  }
  *status = IO(EndIoStatement)(statement);
  return complete;
}
