/* The taps of a box's bins along one axis. They serve every channel. For an average, the taps of a
 * bin that read one pixel are merged, which halves them on each axis. */
#ifndef NATIVE_ROI_BINS_H
#define NATIVE_ROI_BINS_H

#include <stdatomic.h>

#include "image.h"

typedef struct {
  image_stack in, out;
  const kg_tensor *rois;
  const kg_params *params;
  double zero; /* the stored value that stands for 0 */
  atomic_int *out_of_memory;
} roi_job;

typedef struct {
  int64_t offset;
  double weight;
} tap;

/* The taps of bin i are start[i] up to start[i + 1]. Unmerged, each two make a sample. */
typedef struct {
  int64_t *start;
  tap *taps;
} bin_table;

typedef struct {
  const tap *first, *end;
} tap_span;

static inline tap_span bin_of(const bin_table *table, int64_t bin) {
  return (tap_span){table->taps + table->start[bin], table->taps + table->start[bin + 1]};
}

static inline double roi_value(const kg_tensor *rois, int64_t box, int column) {
  return load_element(rois->data, rois->dtype, box * rois->strides[0] + column * rois->strides[1]);
}

/* Axis 0 is across, and its pixels lie `step` elements apart. Returns 0 when memory runs out.
 * The caller frees the table either way. */
int plan_bins(bin_table *table, const roi_job *job, int64_t box, int axis, int64_t step);
void free_bins(bin_table *table);

/* The tuned path. Returns 1 once it has filled the output, and 0 if the job is not its kind or
 * memory ran out. */
int roi_align_channels_avx2(const roi_job *job);

#endif
