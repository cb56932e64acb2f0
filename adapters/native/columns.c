#include "columns.h"

#include <stdlib.h>

#ifdef NATIVE_AVX2

/* Gives each group a step for each tap of its longest output. Returns the count of all steps. */
static int64_t measure_groups(column_plan *plan) {
  const tap_table *taps = plan->taps;
  int64_t lanes = plan->lanes, length = taps->outputs * lanes, needed = 0, steps = 0;
  for (int64_t i = 0; i < plan->group_count; i++) {
    column_group *each = &plan->groups[i];
    *each = (column_group){.target = at_most(i * VECTOR, at_least(length - VECTOR, 0))};
    int64_t lowest = needed, end = at_most(each->target + VECTOR, length);
    for (int64_t x = each->target / lanes; x * lanes < end; x++) {
      if (!tap_count(taps, x)) continue;
      each->step_count = at_least(each->step_count, tap_count(taps, x));
      lowest = at_most(lowest, taps->index[taps->start[x]] * lanes);
      needed = at_least(needed, (taps->index[taps->start[x + 1] - 1] + 1) * lanes);
    }
    each->needed = needed;
    steps += each->step_count;
    while (plan->ring_size < needed + VECTOR - lowest) plan->ring_size *= 2;
  }
  return steps;
}

int plan_columns(column_plan *plan, const tap_table *taps, int64_t lanes) {
  int64_t groups = (taps->outputs * lanes + VECTOR - 1) / VECTOR;
  *plan = (column_plan){.taps = taps, .lanes = lanes, .group_count = groups, .ring_size = VECTOR};
  if (!(plan->groups = malloc((size_t)groups * sizeof(column_group)))) return 0;
  /* To transpose a vector costs about as much as two of its steps, and a step by windows 1.5. */
  int64_t transposed = measure_groups(plan) + 2 * (groups + taps->inputs * lanes / VECTOR);
  if (has_avx512() && plan_permutes(plan, transposed * 2 / 3)) return 1;
  free(plan->permutes);
  plan->permutes = NULL;
  if (plan_windows(plan, transposed * 2 / 3)) return 1;
  free(plan->windows);
  plan->windows = NULL;
  measure_groups(plan);
  return plan_transposed(plan);
}

void free_column_plan(column_plan *plan) {
  free(plan->groups);
  free(plan->permutes);
  free(plan->windows);
  free(plan->slots);
}

void filter_columns(const column_plan *plan, const float *const sources[BATCH],
                    float *const targets[BATCH], float *room, memory_span upcoming) {
  if (plan->permutes) filter_by_permutes(plan, sources, targets, upcoming);
  else if (plan->windows) filter_by_windows(plan, sources, targets, upcoming);
  else filter_transposed(plan, sources, targets, room, upcoming);
}

#endif
