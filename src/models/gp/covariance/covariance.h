/* A covariance function k with unit variance, and its inducing points Z. It gives K = k(Z, Z), the
 * psi statistics of Titsias and Lawrence (2010), and their backward passes. A row's features are
 * k(Z, x): Psi1 is their mean under q(x), and the pair terms are their covariances, so that Psi2 =
 * Psi1' Psi1 + the pair terms' sum. Everything here is local. */
#pragma once

#include "linalg/matrix.h"
#include "models/gp/latents/latents.h"

/* The objective's gradient in one block's features. */
typedef struct {
    const double *grad_psi;   /* [M, lanes] */
    const double *grad_pairs; /* [pairs], or with `per_row` [pairs, lanes]; null for none */
    bool per_row;
    double *pair_sum; /* or null: [lanes], set to each row's sum of grad_pairs * term */
} feature_gradient;

typedef struct covariance covariance;

typedef struct {
    void (*load)(covariance *self, const double *x);

    /* K [M, M], without jitter. */
    void (*fill_K)(covariance *self, matrix K);

    /* Psi1' [M, count] for a block of at most `lanes` rows. The stride is count rounded up to the
     * instruction set's tile, and the rest is 0. The caller may overwrite it after the last of the
     * next three, which are about this block. Before them it may scale a row's features, and they
     * then go by the scaled ones. There is room after it for the covariates' features. */
    matrix (*expect)(covariance *self, row_moments rows, size_t count);
    void (*add_pair_sums)(covariance *self, double *sums); /* [pairs] */
    void (*pair_terms)(covariance *self, double *terms);   /* [pairs, stride] */

    /* These two add to its slice of ZONE_GRADIENTS, and the first also to the rows'. */
    void (*backward)(covariance *self, feature_gradient grad, row_gradient rows);
    void (*backward_K)(covariance *self, matrix grad_K, matrix scratch);

    /* For rows that all have the variances `var` [Q], and the features phi at twice those: E k k' =
     * phi phi' (1 + excess). The second takes the gradient in log(1 + excess), a pair's in the
     * lower triangle. Both leave out known features. */
    void (*find_excess)(const covariance *self, const double *var, matrix excess);
    void (*backward_excess)(covariance *self, const double *var, matrix grad_log,
                            row_gradient rows);

    /* At `count` known points, [M less the known features, (1 + Q) stride]: the features, and their
     * derivatives in each dimension. The stride is as in `expect`. */
    matrix (*tangents)(covariance *self, row_moments points, size_t count, double *room);

    /* At one known point, [M, 1 + Q]: the features, and their derivatives. */
    void (*tangent_at)(const covariance *self, const double *point, matrix tangent);

    void (*write_gradient)(const covariance *self, const double *x, step_scales step_scale,
                           double *gradient, double *preconditioner);
    void (*store)(const covariance *self, const double *x, bundle *out);
    void (*adopt)(covariance *self, const bundle *stored);
} covariance_kind;

struct covariance {
    const covariance_kind *kind;
    size_t points, lanes, tile; /* `points` counts all its features */
    size_t known;               /* the last so many are covariates, and have no inducing point */
};

/* `space` is null if it will only be used after `adopt`. `columns` counts those that share it. Null
 * if the pool has failed. */
typedef covariance *covariance_builder(const build_context *build, const latents *space,
                                       size_t columns, size_t lanes);

covariance_builder rbf_covariance;
