/* The interpolation kernels. */
#ifndef NATIVE_FILTERS_H
#define NATIVE_FILTERS_H

#include <math.h>

#include "kernelgate.h"

static inline int filter_radius(int mode) {
  return mode == KG_LANCZOS4 ? 4 : mode == KG_LANCZOS3 ? 3 : mode == KG_CUBIC ? 2 : 1;
}

static inline double filter_at(double distance, int mode, double cubic_a) {
  double d = fabs(distance), radius = filter_radius(mode);
  if (d >= radius) return 0;
  if (mode == KG_LINEAR) return 1 - d;
  if (mode == KG_CUBIC)
    return d < 1 ? ((cubic_a + 2) * d - (cubic_a + 3)) * d * d + 1
                 : cubic_a * (((d - 5) * d + 8) * d - 4);
  double angle = 3.14159265358979323846 * d;
  return d < 1e-9 ? 1 : radius * sin(angle) * sin(angle / radius) / (angle * angle);
}

/* How fast a linear or a cubic weight grows as the position moves on. `distance` runs from the
 * tap to the position, and at a kink the slope is that of the far side. */
static inline double filter_slope(double distance, int mode, double cubic_a) {
  double d = fabs(distance), sign = distance < 0 ? -1 : 1;
  if (mode == KG_LINEAR) return -sign;
  return sign * (d < 1 ? (3 * (cubic_a + 2) * d - 2 * (cubic_a + 3)) * d
                       : cubic_a * (3 * d - 4) * (d - 2));
}

#endif
