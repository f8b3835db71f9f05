/* A network guessed from the data: the leading directions of y - sigma^2 x, least squares within
 * them, and then the leading directions of what that leaves. No m x m matrix is formed. */
#pragma once

#include "models/linear/fitter.h"

/* Which directions lead. */
typedef enum {
    GUESS_BY_VARIANCE,  /* where y - sigma^2 x is largest, whatever drives it */
    GUESS_BY_COVARIANCE /* where it follows x most: not misled by a few noisy units */
} guess_rule;

/* The data along the basis: p = U x, and beside it q = U (y - sigma^2 x). */
typedef struct {
    double *rows;  /* [this rank's rows, 2K] */
    double *means; /* [2K] */
    double *gram;  /* about the means [2K, 2K] */
} projections;

/* Local. The caller checks the pool. */
projections projections_create(const fitter *fit, pool *memory);

/* Leaves a network with so many factors in the fitter, evaluated. Collective. False, on all ranks,
 * if there is none. */
bool guess_network(fitter *fit, projections along, size_t factors, guess_rule rule);
