/* The collapsed bound without its KL term, and its slopes (docs/gplvm.md, eq. 5 to 8).
 *
 * It works where the kernel has unit lengthscales and unit height. One evaluation is
 *
 *     bound_forward      rows -> sums; allreduce; the M x M algebra
 *     bound_backward     -> this rank's rows, and its share of the other slopes
 *     bound_sum_slopes   allreduce
 *
 * A caller's own sums ride along in `forward_extra` and `backward_extra`. */
#pragma once

#include "kernels/kernels.h"
#include "linalg/grid.h"
#include "models/gp/targets.h"
#include "models/model.h"

typedef struct {
    const double *inducing; /* [M, Q], already stretched */
    double signal, noise, jitter;
    /* Row n is N((mean_n - centre) stretch, var_n stretch^2). A null `var` is 0, a null `centre`
     * 0 and a null `stretch` 1. */
    const double *mean, *var, *centre, *stretch;
    size_t mean_stride; /* `var` has the stride Q */
} gp_point;

/* Sums over rows going forward. The algebra overwrites each with what is shown after the arrow. */
typedef struct {
    double *all;
    size_t length;
    double *pairs;    /* [G, pairs]: C              -> dF/dC */
    double *gram;     /* [G, M, M]: W'W, lower      -> H L^-1, or B^-1 for a posterior */
    double *cross;    /* [D, M], by place: c'       -> the weights a' */
    double *of_K;     /* [M, M], not a sum over rows: -dF/dK */
    double *scalars;  /* [SCALARS], likewise */
    double *residual; /* [D], likewise: expected squared residuals, by place */
} bound_sums;

enum { SCALAR_VALUE, SCALAR_OF_LOG_GAMMA, SCALAR_OF_LOG_BETA, SCALARS };

/* Valid on every rank after bound_sum_slopes. */
typedef struct {
    double value; /* NaN if anything failed or is not finite, on any rank */
    double of_log_signal, of_log_noise;
    double of_inducing[]; /* [M, Q], then of_log_stretch and backward_extra */
} bound_slopes;

typedef struct {
    matrix whitener, phi, B, H, J, weights;
} bound_algebra;

/* One block of rows. Per-row arrays have the row index last unless they say otherwise. */
typedef struct {
    size_t lanes;
    double *mean, *t, *of_mean, *of_t; /* [Q, lanes] */
    double *psi, *W, *of_psi;          /* [M, lanes] */
    double *Y;                         /* [D, lanes] for every block of rows, by place */
    double *scratch;
    double *mask, *terms;                            /* with gaps: [G, lanes], [pairs, lanes] */
    double *by_row, *of_by_row, *picked, *of_picked; /* with gaps: [lanes, M] */
    size_t *list;                                    /* with gaps: [lanes] */
} bound_block;

typedef struct {
    const problem *job;
    const comm *ranks;
    const kernel_set *kernels;
    grid *grid;
    targets Y;
    size_t dims, points; /* Q, M */
    bool uncertain, gaps;
    double *whitener;  /* [M, M]: L^-1 */
    double *square;    /* [M, M] of scratch */
    double *projected; /* [D, M], by place: beta a' L^-1 */
    bound_sums sums;
    bound_algebra algebra;
    bound_block block;
    bound_slopes *slopes;
    double *of_log_stretch; /* [Q]: through the rows alone */
    double *forward_extra;  /* [3Q] */
    double *backward_extra; /* [Q] */
    double row_seconds, algebra_seconds;
    char engine[64];
} bound;

typedef struct {
    size_t dims, points;
    bool uncertain; /* false: known inputs, and no pair loop */
    const double *offset, *scale;
} bound_shape;

/* Collective, like all that follow but bound_backward. Needs bound_close whatever the status. */
status bound_open(const problem *job, bound_shape shape, pool *memory, bound *F, failure *error);
void bound_close(bound *F);

/* Whether K factors on every rank. */
bool bound_can_whiten(bound *F, const gp_point *at);

typedef enum { FOR_SLOPES, FOR_POSTERIOR } bound_purpose;

/* Returns the value as this rank sees it: NaN when a matrix would not factor. */
double bound_forward(bound *F, const gp_point *at, bound_purpose purpose);

/* of_rows: [rows, 2Q], each row's slopes in its stretched mean and variance; may be null. */
void bound_backward(bound *F, const gp_point *at, double *of_rows);
void bound_sum_slopes(bound *F);
