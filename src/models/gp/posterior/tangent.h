/* One row, with the functions replaced by their tangent at a point. Its latent x then has
 * a Gaussian posterior, and an entry can be left out of it by a rank-one update. With no dimensions
 * the row's latent is known, and the residuals are plain ones. Local. */
#pragma once

#include "linalg/matrix.h"
#include "models/gp/data/guide.h"

/* A Gaussian over a row's latent. */
typedef struct {
    double *centre, *precision; /* [Q], [Q, Q] */
} latent_gaussian;

typedef struct {
    size_t columns, dims;
    /* Set by the caller. */
    double *plane;     /* [D, 1 + Q]: each column's mean at the point, and its slopes J */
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
    double *gain;             /* [D, Q]: J P^-1, for the posterior's precision P */
    double *factor, *scratch; /* [Q, Q]: of P; [D, 1 + Q] */
} tangent;

/* The caller checks the pool. */
tangent tangent_create(size_t columns, size_t dims, pool *memory);

static inline const double *tangent_slopes(const tangent *line, size_t column) {
    return line->plane + column * (1 + line->dims) + 1;
}

static inline double tangent_mean(const tangent *line, size_t column) {
    return line->plane[column * (1 + line->dims)];
}

/* After tangent_solve: the column's mean at the posterior's. */
static inline double tangent_predict(const tangent *line, size_t column) {
    return tangent_mean(line, column) +
           vector_dot(tangent_slopes(line, column), line->step, line->dims);
}

/* The prior's chi-square at `point` + `step`, or with a null step at the point. */
double tangent_prior_squares(const tangent *line, const double *point, const double *step);

/* y: [D], with NaN only where the precision is 0. */
void tangent_solve(tangent *line, const double *y, const double *point);
void tangent_find_variances(tangent *line);

/* Between the two: the posterior. `out` may be the Gaussian that was held. */
void tangent_conclude(const tangent *line, const double *point, const latent_gaussian *out);

/* After both. The share of a seen entry's own error that stays in its residual: 1 - leverage. */
double tangent_kept(const tangent *line, size_t column);

/* Likewise: its squared error, in variances, if it were predicted from the row's other entries. */
static inline double tangent_loo_square(const tangent *line, size_t column) {
    const double r = line->residual[column];
    return line->precision[column] * r * r / tangent_kept(line, column);
}

/* Likewise: stops seeing it. Updates all but `step` and `factor`. */
void tangent_drop(tangent *line, size_t column);
