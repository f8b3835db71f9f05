/* How each column's fitted mean changes along each dimension, over the training rows. */
#pragma once

#include "models/gp/posterior/posterior.h"

/* Puts slopes/mean and slopes/rms [D, Q], in the data's units, and slopes/noise_sd [D], by which
 * columns are compared. Those of counts are in eta, and are compared as they are. `points` are this
 * rank's `rows`. Collective. */
status slopes_put(const problem *job, posterior *fit, row_moments points, shard rows, bundle *out,
                  failure *error);

/* After that, use [Q]: the mean square slopes over the noise, summed over the columns, along a
 * standard deviation of the prior. It is the precision that a row's entries add. Raises leading [Q]
 * to the largest of one column's. Local. */
void slopes_find_use(const posterior *fit, const bundle *out, double *use, double *leading);

/* What slopes_put and trends_put put, and what it takes besides while it works. Local. */
double slopes_result_bytes(size_t columns, size_t dims);
double slopes_work_bytes(size_t points, size_t columns, size_t dims);
