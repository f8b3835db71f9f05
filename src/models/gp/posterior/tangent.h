/* One row, with the functions replaced by their tangent at a point. Its latent x then has
 * a Gaussian posterior, and an entry can be left out of it by a rank-one update. With no dimensions
 * the row's latent is known, and the residuals are plain ones. Local. */
#pragma once

#include "base/numbers.h"
#include "kernels/kernels.h"
#include "linalg/matrix.h"
#include "models/gp/data/guide.h"

/* A Gaussian over a row's latent. */
typedef struct {
    double *centre, *precision; /* [Q], [Q, Q] */
} latent_gaussian;

/* The arrays over a row's columns are padded with zeros to this width. */
static inline size_t tangent_width(size_t columns) {
    return round_up(columns, CACHE_LINE);
}

typedef struct {
    const kernel_set *simd;
    size_t columns, width, dims;
    /* Set by the caller. */
    double *plane;     /* [1 + Q, width]: the columns' means at the point, and their slopes J' */
    double *precision; /* [D]: of each entry; 0 for one that is not to be seen */
    const guide
        *guidance; /* with the row's `given` values, its prior: N(0, I) until they are set */
    const double *given;
    const latent_gaussian *held; /* or null: it takes the place of that prior */
    /* By tangent_solve. */
    double *step;     /* [Q]: from the point to the posterior's mean */
    double *residual; /* [D]: from there; NaN for a missing entry */
    double squares;   /* sum_d precision residual^2 + |x|^2: chi-square over the entries seen */
    /* By tangent_find_variances. */
    double *mean_var;         /* [D]: the variance of each column's mean under the posterior */
    double *root;             /* [Q, width]: L^-1 J' */
    double *factor;           /* [Q, Q]: L, with L L' the posterior's precision */
    double *scratch, *by_dim; /* [1 + Q, width] and [Q] of scratch */
} tangent;

/* The caller checks the pool. */
tangent tangent_create(const kernel_set *simd, size_t columns, size_t dims, pool *memory);

static inline double *tangent_slopes(const tangent *line, size_t dim) {
    return line->plane + (1 + dim) * line->width;
}

static inline double tangent_mean(const tangent *line, size_t column) {
    return line->plane[column];
}

/* After tangent_solve: the column's mean at the posterior's. */
double tangent_predict(const tangent *line, size_t column);

/* The prior's chi-square at `point` + `step`, or with a null step at the point. */
double tangent_prior_squares(const tangent *line, const double *point, const double *step);

/* y: [D], with NaN only where the precision is 0. */
void tangent_solve(tangent *line, const double *y, const double *point);
void tangent_find_variances(tangent *line);

/* After tangent_solve: the posterior. `out` may be the Gaussian that was held. */
void tangent_conclude(const tangent *line, const double *point, const latent_gaussian *out);

/* After both, if the point was the prior's centre: the residuals and the squares of other entries
 * with the same precisions. It needs no new factor, and spoils `step`. */
void tangent_solve_again(tangent *line, const double *y);

/* After both. The share of a seen entry's own error that stays in its residual: 1 - leverage. */
static inline double tangent_kept(const tangent *line, size_t column) {
    const double least = 1e-9; /* below this, rounding decides */
    const double kept = 1 - line->precision[column] * line->mean_var[column];
    return kept > least ? kept : least;
}

/* Likewise: its squared error, in variances, if it were predicted from the row's other entries. */
static inline double tangent_loo_square(const tangent *line, size_t column) {
    const double r = line->residual[column];
    return line->precision[column] * r * r / tangent_kept(line, column);
}

/* Likewise: stops seeing it. Updates all but `step` and `factor`. */
void tangent_drop(tangent *line, size_t column);
