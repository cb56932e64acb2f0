#include "roi_bins.h"

#include <stdlib.h>

/* Only the last two taps are searched, which finds every repeat when the samples ascend. */
static tap *append(tap *first, tap *end, tap next, int merges) {
  for (tap *earlier = end - first > 2 ? end - 2 : first; merges && earlier < end; earlier++)
    if (earlier->offset == next.offset) {
      earlier->weight += next.weight;
      return end;
    }
  *end = next;
  return end + 1;
}

int plan_bins(bin_table *table, const roi_job *job, int64_t box, int axis, int64_t step) {
  const kg_params *params = job->params;
  int64_t length = axis ? job->in.height : job->in.width,
          bins = axis ? job->out.height : job->out.width;
  int is_offset = params->coordinates == KG_HALF_PIXEL, averages = params->pooling == KG_AVG;
  double start = roi_value(job->rois, box, 1 + axis) * params->spatial_scale - 0.5 * is_offset;
  double size =
      roi_value(job->rois, box, 3 + axis) * params->spatial_scale - 0.5 * is_offset - start;
  if (!isfinite(size)) start = size = 0;
  if (!is_offset) size = fmax(size, 1);
  double count =
      params->sampling_ratio ? params->sampling_ratio : fmax(ceil(size / (double)bins), 0);
  if (count * (double)bins > 0x1p40) return 0;
  table->start = calloc((size_t)bins + 1, sizeof *table->start);
  tap *end = table->taps = malloc((2 * (size_t)count * (size_t)bins + 1) * sizeof(tap));
  if (!table->start || !table->taps) return 0;
  for (int64_t bin = 0; bin < bins; bin++) {
    tap *first = end;
    for (double i = 0; i < count; i++) {
      double position = start + ((double)bin + (i + 0.5) / count) * size / (double)bins;
      double share = (position >= -1 && position <= (double)length) / (averages ? count : 1);
      position = fmin(fmax(position, 0), (double)(length - 1));
      int64_t left = (int64_t)position, right = at_most(left + 1, length - 1);
      double beyond = position - (double)left;
      end = append(first, end, (tap){left * step, share * (1 - beyond)}, averages);
      end = append(first, end, (tap){right * step, share * beyond}, averages);
    }
    table->start[bin + 1] = end - table->taps;
  }
  return 1;
}

void free_bins(bin_table *table) {
  free(table->start);
  free(table->taps);
}
