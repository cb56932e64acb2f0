// Each operator as a function of one output element, which is what one GPU thread computes.
#pragma once

#include "view.h"

struct Taps {
  int count;
  int64_t index[4];
  float weight[4];
};

// Indices may lie outside the image. Nearest takes the position as already rounded.
PER_PIXEL Taps taps_around(float position, const kg_params &p) {
  position = fmaxf(fminf(position, 0x1p40f), -0x1p40f); // also makes NaN safe to cast
  float whole = floorf(position), a = static_cast<float>(p.cubic_a);
  Taps taps = {p.mode == KG_CUBIC ? 4 : p.mode == KG_LINEAR ? 2 : 1, {}, {}};
  for (int k = 0; k < taps.count; k++) {
    int offset = k - (taps.count == 4);
    float d = fabsf(position - whole - offset);
    taps.index[k] = static_cast<int64_t>(whole) + offset;
    taps.weight[k] = taps.count < 4 ? 1 - d
                     : d <= 1       ? ((a + 2) * d - (a + 3)) * d * d + 1
                                    : a * (d - 1) * (d - 2) * (d - 2);
  }
  return taps;
}

// Index i of the resized image samples the source at start + i * step.
struct Axis {
  int64_t source, resized;
  double start, step;

  Axis(int64_t from, int64_t to, double scale, int coordinates) : source(from), resized(to) {
    step = scale ? 1 / scale : static_cast<double>(from) / to;
    start = coordinates == KG_ASYMMETRIC ? 0 : (step - 1) / 2;
    if (coordinates == KG_HALF_PIXEL_SYMMETRIC) start = (from - 1 - (to - 1) * step) / 2;
    if (coordinates == KG_ALIGN_CORNERS) start = 0, step = to > 1 ? (from - 1.0) / (to - 1) : 0;
    if (coordinates == KG_PYTORCH_HALF_PIXEL && to == 1) start = 0;
  }

  PER_PIXEL Taps taps(int64_t i, const kg_params &p) const {
    double position = start + i * step;
    if (p.mode == KG_NEAREST) {
      bool by_half = p.nearest_rounding >= KG_ROUND_PREFER_FLOOR;
      bool up = p.nearest_rounding == KG_CEIL || p.nearest_rounding == KG_ROUND_PREFER_FLOOR;
      position = up ? ceil(position - 0.5 * by_half) : floor(position + 0.5 * by_half);
    }
    Taps found = taps_around(static_cast<float>(position), p);
    for (int k = 0; k < found.count; k++) found.index[k] = clamped(found.index[k], source);
    return found;
  }

  // The first and last resized index whose taps may reach a source pixel.
  PER_PIXEL int64_t first_reader(int64_t pixel) const { return pixel ? reader(pixel - 3, 0) : 0; }
  PER_PIXEL int64_t last_reader(int64_t pixel) const {
    return pixel < source - 1 ? reader(pixel + 3, resized - 1) : resized - 1;
  }

  PER_PIXEL float weight_of(int64_t pixel, int64_t i, const kg_params &p) const {
    Taps found = taps(i, p);
    float sum = 0;
    for (int k = 0; k < found.count; k++) sum += found.index[k] == pixel ? found.weight[k] : 0;
    return sum;
  }

private:
  PER_PIXEL int64_t reader(int64_t position, int64_t otherwise) const {
    return step ? clamped(static_cast<int64_t>((position - start) / step), resized) : otherwise;
  }
};

template <typename T> struct Resize {
  View<T> in, out;
  Axis rows, columns;
  kg_params p;

  PER_PIXEL float operator()(Index at) const {
    Taps down = rows.taps(at.y, p), across = columns.taps(at.x, p);
    float sum = 0;
    for (int i = 0; i < down.count; i++)
      for (int j = 0; j < across.count; j++)
        sum += down.weight[i] * across.weight[j] *
               in.load({at.n, at.c, down.index[i], across.index[j]});
    return sum;
  }
};

// A gather, so there are no atomics and every run gives the same bits.
template <typename T> struct ResizeBackward {
  View<T> in, out;
  Axis rows, columns;
  kg_params p;

  PER_PIXEL float operator()(Index at) const {
    float sum = 0;
    for (int64_t y = rows.first_reader(at.y); y <= rows.last_reader(at.y); y++) {
      float down = rows.weight_of(at.y, y, p);
      if (down == 0) continue;
      for (int64_t x = columns.first_reader(at.x); x <= columns.last_reader(at.x); x++)
        if (float across = columns.weight_of(at.x, x, p))
          sum += down * across * in.load({at.n, at.c, y, x});
    }
    return sum;
  }
};

// Gives -1 where a constant border supplies the value.
PER_PIXEL int64_t bordered(int64_t index, int64_t length, int border) {
  if (border == KG_CONSTANT) return index == clamped(index, length) ? index : -1;
  if (border == KG_REPLICATE || length == 1) return clamped(index, length);
  int64_t period = border == KG_WRAP ? length : 2 * (length - (border == KG_REFLECT_101));
  int64_t phase = (index % period + period) % period;
  return phase < length ? phase : period - phase - (border == KG_REFLECT);
}

template <typename T> struct Warp {
  View<T> in, out;
  kg_tensor matrix;
  kg_params p;

  PER_PIXEL float mapped(int row, Index at) const {
    const int64_t *step = matrix.strides;
    const float *m = static_cast<const float *>(matrix.data) + at.n * step[0] + row * step[1];
    return m[0] * at.x + m[step[2]] * at.y + m[2 * step[2]];
  }

  PER_PIXEL Taps taps(float position) const {
    return taps_around(p.mode == KG_NEAREST ? rintf(position) : position, p);
  }

  PER_PIXEL float operator()(Index at) const {
    float w = mapped(2, at), sum = 0;
    Taps across = taps(mapped(0, at) / w), down = taps(mapped(1, at) / w);
    for (int i = 0; i < down.count; i++)
      for (int j = 0; j < across.count; j++) {
        int64_t y = bordered(down.index[i], in.height, p.border);
        int64_t x = bordered(across.index[j], in.width, p.border);
        float tap = y < 0 || x < 0 ? static_cast<float>(p.border_value) : in.load({at.n, at.c, y, x});
        sum += down.weight[i] * across.weight[j] * tap;
      }
    return sum;
  }
};
