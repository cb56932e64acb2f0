/* Loading and storing one element of any dtype, as a double. */
#ifndef NATIVE_ELEMENTS_H
#define NATIVE_ELEMENTS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "kernelgate.h"

/* float16 and bfloat16 differ only in how many of their 16 bits are the fraction. */
enum { FLOAT16_FRACTION = 10, BFLOAT16_FRACTION = 7 };
enum { DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023 };

static inline int element_size(int dtype) {
  switch (dtype) {
  case KG_FLOAT64: return 8;
  case KG_FLOAT32: return 4;
  case KG_FLOAT16:
  case KG_BFLOAT16:
  case KG_UINT16:
  case KG_INT16: return 2;
  default: return 1;
  }
}

/* Quantized data is interpolated as stored, since input and output share a scale. */
static inline int stored_dtype(int dtype) {
  return dtype == KG_QUINT8 ? KG_UINT8 : dtype == KG_QINT8 ? KG_INT8 : dtype;
}

/* These two do what ldexp(1, exponent) and ilogb do for normal numbers, without a call. */
static inline double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

static inline int exponent_of(double positive) {
  uint64_t bits;
  memcpy(&bits, &positive, sizeof bits);
  return (int)(bits >> DOUBLE_FRACTION) - DOUBLE_BIAS;
}

static inline double from_short_float(uint16_t bits, int fraction_bits) {
  int top_exponent = (1 << (15 - fraction_bits)) - 1, bias = top_exponent / 2;
  int exponent = (bits & 0x7fff) >> fraction_bits, fraction = bits & ((1 << fraction_bits) - 1);
  double sign = 1 - 2 * (bits >> 15);
  if (exponent == top_exponent) return fraction ? NAN : sign * INFINITY;
  if (exponent == 0) return sign * fraction * power_of_two(1 - bias - fraction_bits);
  return sign * (fraction + (1 << fraction_bits)) * power_of_two(exponent - bias - fraction_bits);
}

static inline uint16_t to_short_float(double value, int fraction_bits) {
  int top_exponent = (1 << (15 - fraction_bits)) - 1, bias = top_exponent / 2;
  int sign = signbit(value) ? 0x8000 : 0, infinity = top_exponent << fraction_bits;
  if (isnan(value)) return (uint16_t)(infinity | 1 << (fraction_bits - 1));
  double size = fabs(value);
  if (size >= power_of_two(bias + 1)) return (uint16_t)(sign | infinity);
  int exponent = size < power_of_two(1 - bias) ? 1 - bias : exponent_of(size);
  /* The leading 1 adds to the exponent field, and so does a carry out of the fraction. */
  int significand = (int)rint(size * power_of_two(fraction_bits - exponent));
  return (uint16_t)(sign | (((exponent + bias - 1) << fraction_bits) + significand));
}

static inline int32_t to_integer(double value, int rounding, double low, double high) {
  if (!(value > low)) return (int32_t)low; /* NaN too, whose cast is undefined */
  if (value > high) return (int32_t)high;
  switch (rounding) {
  case KG_TRUNCATE: return (int32_t)value;
  case KG_HALF_UP: return (int32_t)floor(value + 0.5);
  case KG_HALF_EVEN: return (int32_t)rint(value);
  default: return (int32_t)round(value);
  }
}

static inline int32_t byte_at(const void *row, int64_t at, int dtype) {
  return dtype == KG_INT8 ? ((const int8_t *)row)[at] : ((const uint8_t *)row)[at];
}

static inline double load_element(const void *data, int dtype, int64_t at) {
  switch (dtype) {
  case KG_FLOAT32: return ((const float *)data)[at];
  case KG_FLOAT64: return ((const double *)data)[at];
  case KG_FLOAT16: return from_short_float(((const uint16_t *)data)[at], FLOAT16_FRACTION);
  case KG_BFLOAT16: return from_short_float(((const uint16_t *)data)[at], BFLOAT16_FRACTION);
  case KG_UINT16: return ((const uint16_t *)data)[at];
  case KG_INT16: return ((const int16_t *)data)[at];
  case KG_UINT8:
  case KG_QUINT8: return ((const uint8_t *)data)[at];
  default: return ((const int8_t *)data)[at];
  }
}

static inline void store_element(void *data, int dtype, int64_t at, double value, int rounding) {
  switch (dtype) {
  case KG_FLOAT32: ((float *)data)[at] = (float)value; break;
  case KG_FLOAT64: ((double *)data)[at] = value; break;
  case KG_FLOAT16: ((uint16_t *)data)[at] = to_short_float(value, FLOAT16_FRACTION); break;
  case KG_BFLOAT16: ((uint16_t *)data)[at] = to_short_float(value, BFLOAT16_FRACTION); break;
  case KG_UINT16:
    ((uint16_t *)data)[at] = (uint16_t)to_integer(value, rounding, 0, UINT16_MAX);
    break;
  case KG_INT16:
    ((int16_t *)data)[at] = (int16_t)to_integer(value, rounding, INT16_MIN, INT16_MAX);
    break;
  case KG_UINT8:
  case KG_QUINT8: ((uint8_t *)data)[at] = (uint8_t)to_integer(value, rounding, 0, UINT8_MAX); break;
  default: ((int8_t *)data)[at] = (int8_t)to_integer(value, rounding, INT8_MIN, INT8_MAX); break;
  }
}

#endif
