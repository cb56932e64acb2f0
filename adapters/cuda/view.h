// Elements of any layout and strides, for code that runs on a GPU and on the CPU alike.
#pragma once

#include <math.h>

#include <type_traits>

#include "kernelgate.h"

#ifdef __CUDACC__
#define PER_PIXEL __host__ __device__ inline
#else
#define PER_PIXEL inline
#endif

struct Index {
  int64_t n, c, y, x;
};

PER_PIXEL int64_t clamped(int64_t index, int64_t length) {
  return index < 0 ? 0 : index >= length ? length - 1 : index;
}

template <typename T> struct View {
  T *data;
  int64_t items, channels, height, width, lanes;
  int64_t item_step, block_step, row_step, column_step;
  int64_t lane_step;

  View(const kg_tensor *tensor, int layout) : data(static_cast<T *>(tensor->data)) {
    const int64_t *shape = tensor->shape, *strides = tensor->strides;
    int block = layout == KG_NHWC ? 3 : layout == KG_NHWCD4 ? 2 : 1;
    int row = block == 1 ? 2 : 1, column = layout == KG_NHWC ? 2 : 3;
    bool packed = layout == KG_NCHW4 || layout == KG_NHWCD4;
    lanes = packed ? 4 : 1, lane_step = packed ? strides[4] : 0;
    items = shape[0], item_step = strides[0];
    channels = shape[block] * lanes, block_step = strides[block];
    height = shape[row], row_step = strides[row];
    width = shape[column], column_step = strides[column];
    side_by_side = layout == KG_NHWC ? channels : lanes;
  }

  PER_PIXEL int64_t size() const { return items * channels * height * width; }

  // Neighbouring numbers are neighbours in a dense tensor, so a warp's stores coalesce.
  PER_PIXEL Index index_of(int64_t number) const {
    int64_t pixel = number / side_by_side, row = pixel / width, plane = row / height;
    int64_t groups = channels / side_by_side;
    return {plane / groups, plane % groups * side_by_side + number % side_by_side, row % height,
            pixel % width};
  }

  PER_PIXEL T &at(Index i) const {
    int64_t channel = i.c / lanes * block_step + i.c % lanes * lane_step;
    return data[i.n * item_step + channel + i.y * row_step + i.x * column_step];
  }

  PER_PIXEL float load(Index i) const { return static_cast<float>(at(i)); }

  PER_PIXEL void store(Index i, float value) const {
    if constexpr (std::is_integral<T>::value) {
      constexpr float count = 1 << 8 * sizeof(T), low = std::is_signed<T>::value ? -count / 2 : 0;
      value = roundf(fminf(fmaxf(value, low), low + count - 1));
    }
    at(i) = static_cast<T>(value);
  }

private:
  int64_t side_by_side; // channels that are adjacent in a dense tensor
};
