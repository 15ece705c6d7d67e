// The functions that libclc computes, under their C names. libclc spells them
// as OpenCL C does, mangled by the name's length and the argument types.
//
// OpenCL asks less than C does of signed zeros and subnormals, and libclc
// has a few faults. Each repair below can go when testdata/libc/libm_accuracy.c passes
// without it.
#include "libm.h"

// These define NAME as a value that may use clc_NAME, which is libclc's.
#define DOUBLE(length, name, value)                                            \
  double clc_##name(double) __asm__("_Z" #length #name "d");                   \
  double name(double x) { return value; }
#define FLOAT(length, name, value)                                             \
  float clc_##name##f(float) __asm__("_Z" #length #name "f");                  \
  float name##f(float x) { return value; }

#define UNARY(length, name) DOUBLE(length, name, clc_##name(x)) FLOAT(length, name, clc_##name##f(x))

#define BINARY(length, name)                                                   \
  double clc_##name(double, double) __asm__("_Z" #length #name "dd");          \
  float clc_##name##f(float, float) __asm__("_Z" #length #name "ff");          \
  double name(double x, double y) { return clc_##name(x, y); }                 \
  float name##f(float x, float y) { return clc_##name##f(x, y); }

UNARY(3, cos) UNARY(4, acos) UNARY(4, tanh) UNARY(5, asinh) UNARY(5, acosh) UNARY(5, atanh)
UNARY(5, sinpi) UNARY(5, cospi) UNARY(5, tanpi) UNARY(6, asinpi) UNARY(6, acospi) UNARY(6, atanpi)
UNARY(5, exp10) UNARY(3, log) UNARY(4, log2) UNARY(5, log10) UNARY(5, log1p) UNARY(4, cbrt)
BINARY(5, atan2) BINARY(7, atan2pi) BINARY(5, hypot)

// The double forms lose the sign of zero.
static double keep_zero(double x, double result) { return x == 0 ? x : result; }
#define THROUGH_ZERO(length, name) DOUBLE(length, name, keep_zero(x, clc_##name(x))) FLOAT(length, name, clc_##name##f(x))

THROUGH_ZERO(3, sin) THROUGH_ZERO(3, tan) THROUGH_ZERO(4, asin) THROUGH_ZERO(4, atan)
THROUGH_ZERO(5, expm1) THROUGH_ZERO(3, erf)

double clc_sincos(double, double *) __asm__("_Z6sincosdPd");
float clc_sincosf(float, float *) __asm__("_Z6sincosfPf");
void sincos(double x, double *sine, double *cosine) { *sine = keep_zero(x, clc_sincos(x, cosine)); }
void sincosf(float x, float *sine, float *cosine) { *sine = clc_sincosf(x, cosine); }

// These index a table by their argument, out of bounds if it is huge or a NaN.
DOUBLE(4, sinh, fabs(x) < 1000 ? clc_sinh(x) : x * INFINITY)
DOUBLE(4, cosh, fabs(x) < 1000 ? clc_cosh(x) : x * x * INFINITY)
FLOAT(4, sinh, __builtin_fabsf(x) < 1000 ? clc_sinhf(x) : x * INFINITY)
FLOAT(4, cosh, __builtin_fabsf(x) < 1000 ? clc_coshf(x) : x * x * INFINITY)

// The float forms give zero for subnormal results.
DOUBLE(3, exp, clc_exp(x))
DOUBLE(4, exp2, clc_exp2(x))
DOUBLE(4, erfc, clc_erfc(x))
#define E_TO_MINUS_32 1.26641655e-14f
FLOAT(3, exp, clc_expf(x < -87 ? x + 32 : x) * (x < -87 ? E_TO_MINUS_32 : 1))
FLOAT(4, exp2, clc_exp2f(x < -125 ? x + 32 : x) * (x < -125 ? 0x1p-32f : 1))
FLOAT(4, erfc, x > 9 ? (float)erfc(x) : clc_erfcf(x))

double clc_pow(double, double) __asm__("_Z3powdd");
float clc_powf(float, float) __asm__("_Z3powff");
float powf(float x, float y) { return clc_powf(x, y); }

// The double form misjudges whether a huge exponent is an integer. From 2^64 on,
// all are even and give the same result.
double pow(double x, double y) { return clc_pow(x, fabs(y) > 0x1p64 ? copysign(0x1p64, y) : y); }

// The float form is far from the true value near its zeros and poles.
double clc_lgamma_r(double, int *) __asm__("_Z8lgamma_rdPi");

double lgamma_r(double x, int *sign) {
  double result = clc_lgamma_r(x, sign);
  // OpenCL gives the sign 0 at the poles.
  if (*sign == 0 || x == 0)
    *sign = x == 0 && sign_bit(x) ? -1 : 1;
  return result;
}

float lgammaf_r(float x, int *sign) { return lgamma_r(x, sign); }
double lgamma(double x) { return lgamma_r(x, &(int){}); }
float lgammaf(float x) { return lgamma(x); }
