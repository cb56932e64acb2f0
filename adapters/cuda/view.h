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

struct Pixel {
  int64_t n, z, y, x;
};

PER_PIXEL int64_t clamped(int64_t index, int64_t length) {
  return index < 0 ? 0 : index >= length ? length - 1 : index;
}

// An axis that the layout lacks has a length of 1.
struct Dimension {
  int64_t length = 1, step = 0;
};

template <typename T> struct View {
  T *data;
  Dimension items, blocks, slices, rows, columns;
  // A packed layout has blocks of four channels, and any other has blocks of one.
  int lane_bits = 0;
  int64_t lane_step = 0, channels;
  bool is_channels_last;

  View(const kg_tensor *tensor, int layout) : data(static_cast<T *>(tensor->data)) {
    static const char *const letters[] = {"nchw", "nhwc", "nchwl", "nhcwl",
                                          "ncw",  "nwc", "ncdhw", "ndhwc"};
    for (int axis = 0; axis < tensor->ndim; axis++) {
      Dimension own = {tensor->shape[axis], tensor->strides[axis]};
      switch (letters[layout][axis]) {
      case 'n': items = own; break;
      case 'c': blocks = own; break;
      case 'd': slices = own; break;
      case 'h': rows = own; break;
      case 'w': columns = own; break;
      default: lane_bits = 2, lane_step = own.step;
      }
    }
    channels = blocks.length << lane_bits;
    is_channels_last = letters[layout][tensor->ndim - 1] == 'c';
  }

  PER_PIXEL int64_t pixels() const {
    return items.length * slices.length * rows.length * columns.length;
  }

  // A GPU divides 32-bit numbers many times faster than longer ones.
  PER_PIXEL Pixel pixel(unsigned number) const {
    unsigned width = unsigned(columns.length), height = unsigned(rows.length);
    unsigned depth = unsigned(slices.length), row = number / width, slice = row / height;
    unsigned item = depth > 1 ? slice / depth : slice;
    return {item, slice - item * depth, row - slice * height, number - row * width};
  }

  // Where a channel of an item starts.
  PER_PIXEL T *plane(int64_t n, int64_t c) const {
    return data + n * items.step + (c >> lane_bits) * blocks.step + (c & 3) * lane_step;
  }

  PER_PIXEL int64_t offset(Pixel at) const {
    return at.z * slices.step + at.y * rows.step + at.x * columns.step;
  }

  PER_PIXEL float load(Pixel at, int64_t c) const { return float(plane(at.n, c)[offset(at)]); }

  PER_PIXEL void store(Pixel at, int64_t c, float value) const {
    if constexpr (std::is_integral<T>::value) {
      constexpr float count = 1 << 8 * sizeof(T), low = std::is_signed<T>::value ? -count / 2 : 0;
      value = roundf(fminf(fmaxf(value, low), low + count - 1));
    }
    plane(at.n, c)[offset(at)] = static_cast<T>(value);
  }
};
