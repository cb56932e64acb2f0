// The operators that sample the input at a position for each output pixel.
#pragma once

#include "taps.h"

struct Position {
  float x, y, z;
};

// Of a perspective matrix, or of an affine one, which has no last row.
struct Projection {
  kg_tensor matrix;

  PER_PIXEL float mapped(int row, Pixel at) const {
    const int64_t *step = matrix.strides;
    const float *m = static_cast<const float *>(matrix.data) + at.n * step[0] + row * step[1];
    return m[0] * at.x + m[step[2]] * at.y + m[2 * step[2]];
  }

  PER_PIXEL Position operator()(Pixel at) const {
    if (matrix.shape[1] == 2) return {mapped(0, at), mapped(1, at), 0};
    float w = mapped(2, at);
    return {mapped(0, at) / w, mapped(1, at) / w, 0};
  }
};

// Of a map or a grid. A listed value v is the position origin + v * step.
struct Listing {
  View<const float> values;
  Position origin = {0, 0, 0}, step = {1, 1, 1};

  explicit Listing(const kg_tensor *tensor)
      : values(tensor, tensor->ndim == 5 ? KG_NDHWC : KG_NHWC) {}

  PER_PIXEL Position operator()(Pixel at) const {
    return {origin.x + step.x * values.load(at, 0), origin.y + step.y * values.load(at, 1),
            values.channels == 3 ? origin.z + step.z * values.load(at, 2) : 0};
  }
};

template <typename T, int N, int D, typename Positions> struct Warp {
  View<T> in, out;
  Positions positions;
  int border;
  float border_value, cubic_a;

  template <int COUNT> PER_PIXEL Taps<COUNT> taps(float position, Dimension axis) const {
    Taps<COUNT> found = taps_around<COUNT>(COUNT == 1 ? rintf(position) : position, cubic_a);
    for (int k = 0; k < COUNT; k++) found.index[k] = bordered(found.index[k], axis.length, border);
    return found;
  }

  PER_PIXEL Footprint<T, N, D> operator()(Pixel at) const {
    Position p = positions(at);
    return {in, at.n, taps<D>(p.z, in.slices), taps<N>(p.y, in.rows), taps<N>(p.x, in.columns),
            border_value};
  }
};
