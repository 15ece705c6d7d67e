// The one operation on x86's long double that device code has, so that it can print one.
#include <stdint.h>

// The format has a 15-bit exponent, and a 64-bit significand whose leading bit is explicit.
unsigned __int128 __long_double_bits(double x) {
  enum { DOUBLE_BIAS = 1023, EXTENDED_BIAS = 16383 };
  uint64_t bits = __builtin_bit_cast(uint64_t, x), significand = bits << 12 >> 1;
  uint32_t exponent = bits >> 52 & 0x7ff;
  if (exponent != 0) {
    significand |= (uint64_t)1 << 63;
    exponent = exponent == 0x7ff ? 0x7fff : exponent + EXTENDED_BIAS - DOUBLE_BIAS;
  } else if (significand != 0) {
    int shift = __builtin_clzll(significand);
    significand <<= shift;
    exponent = 1 + EXTENDED_BIAS - DOUBLE_BIAS - shift;
  }
  return (unsigned __int128)(bits >> 63 << 15 | exponent) << 64 | significand;
}
