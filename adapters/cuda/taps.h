// The pixels around a position on one axis. N is 1 for nearest, 2 for linear and 4 for cubic, and
// is known when compiling, so that the taps stay in registers.
#pragma once

#include "view.h"

template <int N> struct Taps {
  int64_t index[N];
  float weight[N];
};

// Indices may lie outside the image. Nearest takes the position as already rounded.
template <int N> PER_PIXEL Taps<N> taps_around(float position, float a) {
  position = fmaxf(fminf(position, 0x1p40f), -0x1p40f); // also makes NaN safe to cast
  float whole = floorf(position);
  Taps<N> taps;
  for (int k = 0; k < N; k++) {
    int offset = k - (N == 4);
    float d = fabsf(position - whole - offset);
    taps.index[k] = static_cast<int64_t>(whole) + offset;
    taps.weight[k] = N < 4    ? 1 - d
                     : d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1
                              : a * (d - 1) * (d - 2) * (d - 2);
  }
  return taps;
}

// Gives -1 where a constant border supplies the value.
PER_PIXEL int64_t bordered(int64_t index, int64_t length, int border) {
  if (index >= 0 && index < length) return index;
  if (border == KG_CONSTANT) return -1;
  if (border == KG_REPLICATE || length == 1) return clamped(index, length);
  int64_t period = border == KG_WRAP ? length : 2 * (length - (border == KG_REFLECT_101));
  int64_t phase = (index % period + period) % period;
  return phase < length ? phase : period - phase - (border == KG_REFLECT);
}

// One output pixel's taps, which serve each of its channels. D counts those through the slices.
template <typename T, int N, int D = 1> struct Footprint {
  const View<T> &in;
  int64_t item;
  Taps<D> through;
  Taps<N> down, across;
  float border_value;

  PER_PIXEL float operator()(int64_t channel) const {
    const T *plane = in.plane(item, channel);
    float sum = 0;
    for (int k = 0; k < D; k++)
      for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
          Pixel at = {item, through.index[k], down.index[i], across.index[j]};
          float tap = (at.z | at.y | at.x) < 0 ? border_value : float(plane[in.offset(at)]);
          sum += through.weight[k] * down.weight[i] * across.weight[j] * tap;
        }
    return sum;
  }
};
