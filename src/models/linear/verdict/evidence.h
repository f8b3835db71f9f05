/* The two tests for missing units (docs/linear.md, "The verdict"). They look at the tables and
 * never at a fit, so no option changes what they find. */
#pragma once

#include "models/problem.h"

#define VERDICT_LEVEL 0.02 /* a p-value up to this is a finding */
#define VERDICT_POWER 0.8  /* "4 times in 5" */

/* The draws have a seed of their own, so that --seed cannot change the answer. */
enum { VERDICT_SEED = 0, NULL_DRAWS = 999, POWER_DRAWS = 400 };

#define NO_ROW UINT64_MAX

/* What a test may use. */
typedef struct {
    const problem *job;
    size_t units;
    bool *uses_row;          /* [this rank's rows] */
    global_row rows;         /* in use, on all ranks */
    const bool *is_constant; /* [m], of the outputs */
    const bool *repeats;     /* [m]: the output repeats another one */
    const bool *is_twin;     /* [m]: so does its input */
    bool *lacks_output;      /* [m]: its input varies, but its output is constant or suspect */
    size_t lacking;          /* the count of those */
} specimen;

typedef struct {
    double p_value;
    double detectable;   /* as a share of the outputs' variance; 1 if nothing is */
    size_t units;        /* that took part. With fewer than 2 there was no test */
    global_row lone_row; /* or NO_ROW: there was a finding, but not without this row */
} evidence;

/* Whether what a free regression on the inputs leaves is correlated between units. It may take rows
 * out of use. Collective. */
status regression_test(specimen *from, evidence *out, failure *error);

/* Whether X Y' is less symmetric than noise would make it. Collective. */
status symmetry_test(const specimen *from, evidence *out, failure *error);

/* The memory that each takes on this rank. Local. */
double regression_bytes(const problem *job);
double symmetry_bytes(const problem *job);
