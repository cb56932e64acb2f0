// roi_align, with a bin of a box for each output pixel.
#pragma once

#include "taps.h"

// The samples that one bin takes along one axis.
struct Samples {
  float start, spacing;
  int count;
  int64_t length;

  // Outside the image, both weights are 0.
  PER_PIXEL Taps<2> taps(int i) const {
    float position = start + (i + 0.5f) * spacing;
    Taps<2> found = taps_around<2>(fminf(fmaxf(position, 0), float(length - 1)), 0);
    for (int k = 0; k < 2; k++) {
      found.index[k] = clamped(found.index[k], length);
      found.weight[k] *= position >= -1 && position <= float(length);
    }
    return found;
  }
};

template <typename T> struct RoiAlign {
  View<T> in, out;
  kg_tensor rois;
  float scale, zero; // `zero` is the stored value that stands for 0
  int ratio;
  bool is_offset, averages;

  struct Bin {
    const RoiAlign &op;
    int64_t item;
    Samples down, across;

    PER_PIXEL float operator()(int64_t channel) const {
      float sum = 0, largest = -INFINITY;
      for (int y = 0; y < down.count; y++)
        for (int x = 0; x < across.count; x++) {
          Taps<2> rows = down.taps(y), columns = across.taps(x);
          for (int i = 0; i < 2; i++)
            for (int j = 0; j < 2; j++) {
              float tap = op.in.load({item, 0, rows.index[i], columns.index[j]}, channel) - op.zero;
              float term = rows.weight[i] * columns.weight[j] * tap;
              if (op.averages) sum += term / (float(down.count) * across.count);
              else largest = fmaxf(largest, term);
            }
        }
      return op.zero + (op.averages || !down.count || !across.count ? sum : largest);
    }
  };

  PER_PIXEL float number(int64_t box, int column) const {
    return static_cast<const float *>(rois.data)[box * rois.strides[0] + column * rois.strides[1]];
  }

  PER_PIXEL Samples samples(int64_t box, int axis, int64_t bin, int64_t bins,
                            int64_t length) const {
    float start = number(box, 1 + axis) * scale - 0.5f * is_offset;
    float size = number(box, 3 + axis) * scale - 0.5f * is_offset - start;
    if (!isfinite(size)) start = size = 0;
    float each = (is_offset ? size : fmaxf(size, 1)) / bins;
    int count = ratio ? ratio : static_cast<int>(fmaxf(ceilf(each), 0));
    return {start + bin * each, each / count, count, length};
  }

  PER_PIXEL Bin operator()(Pixel at) const {
    return {*this, static_cast<int64_t>(number(at.n, 0)),
            samples(at.n, 1, at.y, out.rows.length, in.rows.length),
            samples(at.n, 0, at.x, out.columns.length, in.columns.length)};
  }
};
