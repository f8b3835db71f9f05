/* Automatic relevance determination: A_ij ~ N(0, 1 / (alpha_i beta_j)) (docs/linear.md, eq. 5 to
 * 7). A' is given in two parts, `observed` [K, m] and `hidden` [K, H]. All is local. */
#pragma once

#include "models/linear/network.h"

/* The likelihood does not see a rotation R of the columns of A, so the best one is part of the
 * prior: a row of A has the covariance C / alpha_i, where C = R diag(1 / beta) R'. */
typedef struct {
    double *row_precision; /* alpha [m + H]; over the recorded units, 1 / alpha averages 1 */
    double *column_root;   /* the Cholesky factor of C [K, K] */
} relevance;

typedef struct {
    double *observed, *hidden, *squares[2], *values;
} relevance_scratch;

relevance_scratch relevance_scratch_create(const network *largest, pool *memory);

/* Repeats the closed-form updates to their fixed point. Turns the hidden units, the columns of
 * `hidden`, so that the weakest is the last. */
bool relevance_update(relevance prior, matrix observed, matrix hidden, relevance_scratch work);

/* Turns the factors by R, strongest first, and gives beta [K]. */
bool relevance_turn_factors(relevance prior, matrix observed, matrix hidden,
                            double *column_precision, relevance_scratch work);

/* The log prior, less a constant, of A1' = T'U and A0' = T^-1 B for a lower triangular T. Adds its
 * derivatives in U and B to `slope` and that in T to `root_slope`. */
double relevance_log_prior(relevance prior, const network *net, matrix T, network *slope,
                           matrix root_slope, relevance_scratch work);
