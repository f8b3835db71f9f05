/* The memory of a fit, for planning a sweep. */
#pragma once

#include "models/problem.h"

/* Bytes on this rank. A fit peaks at tables + fitting. */
typedef struct {
    double tables, fitting;
    double predicting; /* a fitted model and predict's work space, less its arrays for each row */
} fit_memory;

/* What the job would need, found without fitting. Collective. */
status fit_estimate_memory(const problem *job, fit_memory *bytes, failure *error);
