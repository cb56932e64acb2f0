#include "taps.h"

#include <stdlib.h>

#include "borders.h"
#include "filters.h"

/* Input pixels per output pixel, kept as a fraction: dividing last keeps whole positions whole. */
typedef struct {
  double inputs, outputs, top, bottom;
  double crop_start, crop_end;
} axis;

static double position_of(double i, const axis *a, int coordinates) {
  switch (coordinates) {
  case KG_ASYMMETRIC: return i * a->top / a->bottom;
  case KG_ALIGN_CORNERS: return a->outputs > 1 ? i * (a->inputs - 1) / (a->outputs - 1) : 0;
  case KG_HALF_PIXEL_SYMMETRIC:
    return (i + 0.5 - a->outputs / 2) * a->top / a->bottom + (a->inputs - 1) / 2;
  case KG_TF_CROP_AND_RESIZE: {
    double start = a->crop_start * (a->inputs - 1), end = a->crop_end * (a->inputs - 1);
    return a->outputs > 1 ? start + i * (end - start) / (a->outputs - 1) : (start + end) / 2;
  }
  case KG_PYTORCH_HALF_PIXEL:
    if (a->outputs == 1) return 0;
    /* fall through */
  default: return (i + 0.5) * a->top / a->bottom - 0.5;
  }
}

/* For a position that fits 64 bits. floor() itself is a call, unless the build has SSE4.1. */
static int64_t floor_of(double position) {
  int64_t whole = (int64_t)position;
  return whole - ((double)whole > position);
}

static int64_t nearest_to(double position, int rounding) {
  switch (rounding) {
  case KG_FLOOR: return floor_of(position);
  case KG_CEIL: return -floor_of(-position);
  case KG_ROUND_PREFER_FLOOR: return -floor_of(0.5 - position);
  default: return floor_of(position + 0.5);
  }
}

/* The weight of a pixel at `distance` from the position. `width` is that of a cell or a lobe. */
static double weight_at(double distance, double width, const kg_params *params) {
  if (params->mode != KG_AREA)
    return filter_at(width == 1 ? distance : distance / width, params->mode, params->cubic_a);
  double overlap = (width + 1) / 2 - fabs(distance), most = width < 1 ? width : 1;
  return overlap < 0 ? 0 : overlap < most ? overlap : most;
}

static int allocate(tap_table *table, int64_t outputs, int64_t inputs, int64_t capacity) {
  *table = (tap_table){
      .outputs = outputs,
      .inputs = inputs,
      .start = calloc((size_t)outputs + 2, sizeof(int64_t)),
      .index = malloc((size_t)capacity * sizeof(int64_t)),
      .weight = malloc((size_t)capacity * sizeof(double)),
  };
  return table->start && table->index && table->weight;
}

static axis axis_of(double inputs, double outputs, int number, const kg_params *params) {
  double scale = (double[]){params->scale_w, params->scale_h, params->scale_d}[number];
  axis a = {inputs, outputs, scale ? 1 : inputs, scale ? scale : outputs, 0, 1};
  int rank = space_rank(params->layout);
  if (number < rank) {
    a.crop_start = params->roi[rank - 1 - number];
    a.crop_end = params->roi[2 * rank - 1 - number];
  }
  return a;
}

int resize_taps(tap_table *table, int64_t inputs, int64_t outputs, int axis_number,
                const kg_params *params) {
  axis a = axis_of((double)inputs, (double)outputs, axis_number, params);
  int crops = params->coordinates == KG_TF_CROP_AND_RESIZE;
  int area = params->mode == KG_AREA, drops_outside = area || params->exclude_outside;
  double step = a.top / a.bottom, width = area || (params->antialias && step > 1) ? step : 1;
  int64_t reach = (int64_t)ceil(area ? (width + 1) / 2 : filter_radius(params->mode) * width);
  if (!allocate(table, outputs, inputs, 2 * reach * outputs)) return 0;

  int64_t count = 0;
  for (int64_t i = 0; i < outputs; i++) {
    /* A tiny scale can put a position anywhere, and casting a huge double is undefined. */
    double position = position_of((double)i, &a, params->coordinates), total = 0;
    if (!(fabs(position) < 0x1p50)) position = position < 0 ? -0x1p50 : 0x1p50;
    table->start[i + 1] = count;
    if (crops && (position < 0 || position > a.inputs - 1)) continue;
    if (params->mode == KG_NEAREST) {
      int64_t pixel = nearest_to(position, params->nearest_rounding);
      table->index[count] = clamp_index(pixel, inputs);
      table->weight[count++] = total = 1;
    } else {
      int64_t left = floor_of(position);
      for (int64_t pixel = left - reach + 1; pixel <= left + reach; pixel++) {
        double weight = weight_at((double)pixel - position, width, params);
        if (weight == 0 || (drops_outside && pixel != clamp_index(pixel, inputs))) continue;
        total += weight;
        table->index[count] = apply_border(pixel, inputs, params->edge);
        if (table->index[count] != OUTSIDE) table->weight[count++] = weight;
      }
    }
    for (int64_t tap = table->start[i]; tap < count && total != 1; tap++)
      table->weight[tap] /= total;
    table->start[i + 1] = count;
  }
  return 1;
}

/* A counting sort by input index. */
int transpose_taps(tap_table *table) {
  tap_table forward = *table;
  int64_t count = forward.start[forward.outputs];
  int allocated = allocate(table, forward.inputs, forward.outputs, count);
  if (allocated) {
    int64_t *next = table->start + 1;
    for (int64_t tap = 0; tap < count; tap++) next[forward.index[tap] + 1]++;
    for (int64_t i = 0; i < forward.inputs; i++) next[i + 1] += next[i];
    for (int64_t i = 0; i < forward.outputs; i++)
      for (int64_t tap = forward.start[i]; tap < forward.start[i + 1]; tap++) {
        int64_t place = next[forward.index[tap]]++;
        table->index[place] = i;
        table->weight[place] = forward.weight[tap];
      }
  }
  free_taps(&forward);
  return allocated;
}

int64_t most_taps(const tap_table *table) {
  int64_t most = 0;
  for (int64_t i = 0; i < table->outputs; i++) {
    if (!tap_count(table, i)) return 0;
    most = at_least(most, tap_count(table, i));
  }
  return most;
}

void free_taps(tap_table *table) {
  free(table->start);
  free(table->index);
  free(table->weight);
}
