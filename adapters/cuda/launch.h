// Runs an operator over its output: as a grid of threads under nvcc, and otherwise as a loop.
//
// An operator maps an output pixel to a function of the channel, so whatever the channels share is
// worked out once. A thread takes one pixel and every `groups`-th channel of it.
#pragma once

#include <stdio.h>

#include "view.h"

// Neighbouring threads must touch neighbouring elements: channels if those are last, else pixels.
template <typename Operator>
PER_PIXEL void compute(const Operator &op, unsigned thread, unsigned groups) {
  unsigned pixels = unsigned(op.out.pixels());
  unsigned number = op.out.is_channels_last ? thread / groups : thread % pixels;
  unsigned group = op.out.is_channels_last ? thread % groups : thread / pixels;
  Pixel at = op.out.pixel(number);
  auto element = op(at);
  for (int64_t c = group; c < op.out.channels; c += groups) op.out.store(at, c, element(c));
}

// A thread gets several channels only while that leaves enough threads to fill a GPU.
template <typename T> int64_t channel_groups(const View<T> &out) {
  constexpr int64_t ENOUGH_THREADS = 1 << 18, WARP = 32;
  int64_t groups = (ENOUGH_THREADS + out.pixels() - 1) / out.pixels();
  if (out.is_channels_last && out.channels > 4 && groups < WARP) groups = WARP;
  return groups < out.channels ? groups : out.channels;
}

#ifdef __CUDACC__
#include <cuda_fp16.h>

#define HAS_HALF
using Half = __half;
constexpr int DEVICE = KG_CUDA, BLOCK = 256;

template <typename Operator>
__global__ void each_thread(const Operator op, unsigned threads, unsigned groups) {
  unsigned thread = blockIdx.x * BLOCK + threadIdx.x;
  if (thread < threads) compute(op, thread, groups);
}

template <typename Operator> int launch(const Operator &op, const kg_params *p) {
  int64_t groups = channel_groups(op.out), threads = groups * op.out.pixels();
  if (threads > INT32_MAX) return KG_UNSUPPORTED;
  unsigned blocks = static_cast<unsigned>((threads + BLOCK - 1) / BLOCK);
  cudaStream_t stream = static_cast<cudaStream_t>(p->stream);
  each_thread<<<blocks, BLOCK, 0, stream>>>(op, unsigned(threads), unsigned(groups));
  cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) snprintf(p->message, KG_MESSAGE_SIZE, "%s", cudaGetErrorString(error));
  return error;
}
#else
#ifdef __FLT16_MAX__
#define HAS_HALF
using Half = _Float16;
#endif
constexpr int DEVICE = KG_CPU;

template <typename Operator> int launch(const Operator &op, const kg_params *) {
  int64_t groups = channel_groups(op.out), threads = groups * op.out.pixels();
  if (threads > INT32_MAX) return KG_UNSUPPORTED;
  for (unsigned thread = 0; thread < threads; thread++) compute(op, thread, unsigned(groups));
  return KG_OK;
}
#endif
