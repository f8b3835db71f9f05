/* Rows that were entered more than once. Their noise repeats with them, which both tests would take
 * for a hidden input. */
#pragma once

#include "models/problem.h"

/* The share of the rows that equal an earlier one in both tables. Collective. */
status duplicate_rows_measure(const problem *job, pool *memory, double *share, failure *error);
