/* The largest eigenvalue of the correlation matrix of independent Gaussian rows (Roy's largest
 * root; Johnstone 2001): how large it is by chance, and how strong a hidden input must be to stand
 * out. All is local. */
#pragma once

#include "base/pool.h"
#include "models/linear/verdict/tridiagonal.h"

typedef struct {
    tridiagonal drawn;
    double *tops, *strengths; /* [NULL_DRAWS], [POWER_DRAWS] */
    double *loadings;         /* [m] */
    double *factor, *gap;     /* square, for few units */
} correlation_draws;

/* For up to so many units. The caller checks the pool. */
correlation_draws correlation_create(size_t units, pool *memory);

double correlation_p_value(correlation_draws *self, size_t rows, size_t units, double top);

/* Sets `tops` to draws of a covariance matrix's largest eigenvalue over its mean one. */
void correlation_draw_tops(correlation_draws *self, size_t rows, size_t units);

/* `variance_ratios` [units] is each output's variance over that of its noise. */
double correlation_detectable(correlation_draws *self, size_t rows, size_t units,
                              const double *variance_ratios);
