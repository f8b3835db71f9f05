/* The part of the bound that depends on the noise: one pattern of gaps, given its Phi. The matrices
 * are local or on a grid; on a grid the functions are collective. */
#pragma once

#include "linalg/grid.h"
#include "models/gp/targets.h"

typedef struct {
    double signal_var, noise_var;
} variances;

/* Summed over the patterns. gamma = signal_var / noise_var, and beta = 1 / noise_var. */
typedef struct {
    double value, of_log_gamma, of_log_beta;
} bound_totals;

enum { TOTAL_COUNT = sizeof(bound_totals) / sizeof(double) };

typedef struct {
    const pattern *group;
    variances levels;
    matrix phi;            /* [M, M] */
    matrix cross;          /* [columns, M], local: c' */
    const double *squares; /* [columns]: sum y^2 */
} pattern_problem;

typedef struct {
    matrix inverse;       /* [M, M]: B^-1 */
    matrix weights;       /* [columns, M]: a' */
    matrix local_weights; /* the same, whole on this rank */
    double *residual;     /* [columns]: the expected sum of squared residuals */
} pattern_solution;

typedef struct {
    /* Adds to the totals. False if B will not factor. `scratch` is [M, M]. */
    bool (*solve)(const pattern_problem *given, matrix scratch, const pattern_solution *found,
                  bound_totals *totals);

    /* Sets H = dF/dPhi and of_cross = dF/dc' (local), and adds L' dF/dK L to of_whitened_K. */
    void (*differentiate)(const pattern_problem *given, const pattern_solution *found, matrix H,
                          matrix of_cross, matrix of_whitened_K);
} pattern_solver;

/* For columns that share their variances, and so one B. */
extern const pattern_solver CHOLESKY_SOLVER;
