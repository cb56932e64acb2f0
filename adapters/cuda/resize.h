// Resize and its backward.
#pragma once

#include "taps.h"

// Index i of the resized image samples the source at start + i * step.
template <int N> struct Axis {
  int64_t source, resized;
  double start, step;
  int rounding;
  float cubic_a;

  Axis(int64_t from, int64_t to, double scale, const kg_params &p)
      : source(from), resized(to), rounding(p.nearest_rounding), cubic_a(float(p.cubic_a)) {
    step = scale ? 1 / scale : static_cast<double>(from) / to;
    start = p.coordinates == KG_ASYMMETRIC ? 0 : (step - 1) / 2;
    if (p.coordinates == KG_HALF_PIXEL_SYMMETRIC) start = (from - 1 - (to - 1) * step) / 2;
    if (p.coordinates == KG_ALIGN_CORNERS) start = 0, step = to > 1 ? (from - 1.0) / (to - 1) : 0;
    if (p.coordinates == KG_PYTORCH_HALF_PIXEL && to == 1) start = 0;
  }

  PER_PIXEL Taps<N> taps(int64_t i) const {
    double position = start + i * step;
    if (N == 1) {
      bool by_half = rounding >= KG_ROUND_PREFER_FLOOR;
      bool up = rounding == KG_CEIL || rounding == KG_ROUND_PREFER_FLOOR;
      position = up ? ceil(position - 0.5 * by_half) : floor(position + 0.5 * by_half);
    }
    Taps<N> found = taps_around<N>(static_cast<float>(position), cubic_a);
    for (int k = 0; k < N; k++) found.index[k] = clamped(found.index[k], source);
    return found;
  }

  // The first and last resized index whose taps may reach a source pixel.
  PER_PIXEL int64_t first_reader(int64_t pixel) const {
    return pixel ? reader(pixel - REACH, 0) : 0;
  }
  PER_PIXEL int64_t last_reader(int64_t pixel) const {
    return pixel < source - 1 ? reader(pixel + REACH, resized - 1) : resized - 1;
  }

  PER_PIXEL float weight_of(int64_t pixel, int64_t i) const {
    Taps<N> found = taps(i);
    float sum = 0;
    for (int k = 0; k < N; k++) sum += found.index[k] == pixel ? found.weight[k] : 0;
    return sum;
  }

private:
  static constexpr int REACH = N == 4 ? 3 : 2;

  PER_PIXEL int64_t reader(int64_t position, int64_t otherwise) const {
    return step ? clamped(static_cast<int64_t>((position - start) / step), resized) : otherwise;
  }
};

template <typename T, int N> struct Resize {
  View<T> in, out;
  Axis<N> rows, columns;

  PER_PIXEL Footprint<T, N> operator()(Pixel at) const {
    return {in, at.n, {{0}, {1}}, rows.taps(at.y), columns.taps(at.x), 0};
  }
};

// A gather, so there are no atomics and every run gives the same bits.
template <typename T, int N> struct ResizeBackward {
  View<T> in, out;
  Axis<N> rows, columns;

  struct Readers {
    const ResizeBackward &op;
    Pixel at;
    int64_t top, bottom, left, right;

    PER_PIXEL float operator()(int64_t channel) const {
      float sum = 0;
      for (int64_t y = top; y <= bottom; y++) {
        float down = op.rows.weight_of(at.y, y);
        if (down == 0) continue;
        for (int64_t x = left; x <= right; x++)
          if (float across = op.columns.weight_of(at.x, x))
            sum += down * across * op.in.load({at.n, 0, y, x}, channel);
      }
      return sum;
    }
  };

  PER_PIXEL Readers operator()(Pixel at) const {
    return {*this, at, rows.first_reader(at.y), rows.last_reader(at.y),
            columns.first_reader(at.x), columns.last_reader(at.x)};
  }
};
