/* Rows drawn from all ranks, by the seed alone. */
#pragma once

#include "models/model.h"

/* `count` distinct rows, one from each equal run of the job's rows, as [count, width] on every
 * rank. `values` has this rank's rows, `stride` apart. Collective. */
void sampling_take_rows(const problem *job, const double *values, size_t stride, size_t width,
                        size_t count, double *sample);
