/* Dense BFGS ascent for a small, local problem. The caller evaluates, so that many problems can
 * share one vectorised evaluation:
 *
 *     set `trial` and `inverse`;  bfgs_begin;
 *     do { evaluate at `trial` } while (bfgs_advance(...));     the answer is x and value */
#pragma once

#include "base/pool.h"

typedef struct {
    size_t length;
    double *x, *trial;
    double value;    /* at x; -infinity until some trial was finite */
    double *inverse; /* [length, length]: of minus the Hessian */
    double *gradient, *direction, *scratch;
    double slope, step;
    int evaluations, misses;
} bfgs;

/* The caller checks the pool. */
bfgs bfgs_create(size_t length, pool *memory);
void bfgs_begin(bfgs *search);

/* Takes the value and gradient at `trial`, and sets the next one. False when a step would gain
 * under `tolerance`, when none helps, or after a few hundred evaluations. */
bool bfgs_advance(bfgs *search, double value, const double *gradient, double tolerance);
