// The elemental numeric intrinsics that flang doesn't expand in place.
#include <float.h>

#include "descriptor.h"

double exp(double), erfc(double), fma(double, double, double);

#define REAL_ENTRIES(real, kind, f, LIMIT)                                                                  \
  real fmod##f(real, real), frexp##f(real, int *), scalbln##f(real, long);                                  \
  real ENTRY(ModReal##kind)(real a, real p, PLACE) {                                                        \
    if (p == 0)                                                                                             \
      fail("MOD or MODULO with P equal to zero", HERE);                                                     \
    return fmod##f(a, p);                                                                                   \
  }                                                                                                         \
  real ENTRY(ModuloReal##kind)(real a, real p, PLACE) {                                                     \
    real rest = ENTRY(ModReal##kind)(a, p, HERE);                                                           \
    return rest != 0 && (rest < 0) != (p < 0) ? rest + p : rest;                                            \
  }                                                                                                         \
  int32_t ENTRY(Exponent##kind##_4)(real x) {                                                               \
    int exponent;                                                                                           \
    frexp##f(x, &exponent);                                                                                 \
    return __builtin_isfinite(x) ? exponent : INT32_MAX;                                                    \
  }                                                                                                         \
  int64_t ENTRY(Exponent##kind##_8)(real x) { return __builtin_isfinite(x) ? ENTRY(Exponent##kind##_4)(x) : INT64_MAX; } \
  real ENTRY(Fraction##kind)(real x) { return __builtin_isfinite(x) ? frexp##f(x, &(int){}) : NAN; }        \
  real ENTRY(Scale##kind)(real x, int64_t n) { return scalbln##f(x, n); }                                   \
  real ENTRY(SetExponent##kind)(real x, int64_t n) { return scalbln##f(ENTRY(Fraction##kind)(x), n); }      \
  real ENTRY(RRSpacing##kind)(real x) { return ENTRY(SetExponent##kind)(__builtin_fabs##f(x), LIMIT##_MANT_DIG); } \
  real ENTRY(Spacing##kind)(real x) {                                                                       \
    if (!__builtin_isfinite(x))                                                                             \
      return NAN;                                                                                           \
    real spacing = scalbln##f(1, ENTRY(Exponent##kind##_4)(x) - LIMIT##_MANT_DIG);                          \
    return x == 0 || spacing < LIMIT##_MIN ? LIMIT##_MIN : spacing;                                         \
  }                                                                                                         \
  real ENTRY(FPow##kind##k)(real x, int64_t n) {                                                            \
    real result = 1;                                                                                        \
    for (uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n; rest; rest >>= 1, x *= x)                      \
      result *= rest & 1 ? x : 1;                                                                           \
    return n < 0 ? 1 / result : result;                                                                     \
  }                                                                                                         \
  real ENTRY(FPow##kind##i)(real x, int32_t n) { return ENTRY(FPow##kind##k)(x, n); }

REAL_ENTRIES(float, 4, f, FLT)
REAL_ENTRIES(double, 8, , DBL)

// Complex powers, with the signatures that x86-64's ABI gives the calls in host IR.
typedef float float_pair __attribute__((vector_size(8)));

_Complex double ENTRY(zpowk)(double re, double im, int64_t n) {
  _Complex double z = __builtin_complex(re, im), result = 1;
  for (uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n; rest; rest >>= 1, z *= z)
    if (rest & 1)
      result *= z;
  return n < 0 ? 1 / result : result;
}

_Complex double ENTRY(zpowi)(double re, double im, int32_t n) { return ENTRY(zpowk)(re, im, n); }

float_pair ENTRY(cpowk)(float_pair z, int64_t n) {
  _Complex double result = ENTRY(zpowk)(z[0], z[1], n);
  return (float_pair){__real__ result, __imag__ result};
}

float_pair ENTRY(cpowi)(float_pair z, int32_t n) { return ENTRY(cpowk)(z, n); }

// exp(x*x) * erfc(x), by its asymptotic series where erfc would underflow.
double ENTRY(ErfcScaled8)(double x) {
  if (x < 25) {
    double square = x * x;
    return x < -27 ? INFINITY : exp(square) * erfc(x) * (1 + fma(x, x, -square));
  }
  double sum = 1;
  for (int k = 8; k > 0; k--)
    sum = 1 - sum * (2 * k - 1) / (2 * x * x);
  return sum * 0x1.20dd750429b6dp-1 / x; // 1 over the square root of pi
}

float ENTRY(ErfcScaled4)(float x) { return ENTRY(ErfcScaled8)(x); }

// flang raises IEEE flags beside NEAREST and a few others. GPUs have no flags,
// and the functions that would read them are refused by the link.
uint32_t ENTRY(MapException)(uint32_t) { return 0; }
void ENTRY(feraiseexcept)(uint32_t) {}
