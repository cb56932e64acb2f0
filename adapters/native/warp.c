/* The operators that sample the input at a position for each output pixel. */
#include "cpu.h"
#include "threads.h"
#include "warp_generic.h"
#include "warp_linear.h"

static int warp(const kg_tensor *src, warp_job job) {
  if (src->device != KG_CPU) return KG_UNSUPPORTED;
#ifdef NATIVE_AVX2
  if (has_avx2() && warp_linear_avx2(&job)) return KG_OK;
#endif
  int64_t rows = job.out.items * job.out.depth * job.out.height;
  parallel_for(job.params->threads, rows, warp_rows, &job);
  return KG_OK;
}

int kg_warp_perspective(const kg_tensor *src, const kg_tensor *matrix, const kg_tensor *dst,
                        const kg_params *params) {
  image_stack in = stack_of(src, params->layout), out = stack_of(dst, params->layout);
  return warp(src, (warp_job){.in = in, .out = out, .params = params, .matrix = matrix});
}

int kg_warp_affine(const kg_tensor *src, const kg_tensor *matrix, const kg_tensor *dst,
                   const kg_params *params) {
  return kg_warp_perspective(src, matrix, dst, params);
}

int kg_remap(const kg_tensor *src, const kg_tensor *map, const kg_tensor *dst,
             const kg_params *params) {
  return warp(src, remap_job(src, map, dst, params));
}

int kg_grid_sample(const kg_tensor *src, const kg_tensor *grid, const kg_tensor *dst,
                   const kg_params *params) {
  return warp(src, grid_job(src, grid, dst, params));
}
