/* Fisher scoring for one row's latent (McCullagh and Nelder 1989, section 2.5), which for Gaussian
 * entries is Gauss-Newton. With J the slopes of the entries' linear predictors, g and c the
 * gradient and the curvature of their log likelihood, and a Gaussian prior,
 *
 *     P = prior precision + J' diag(c) J        step = P^-1 (J' g + the prior's gradient)
 *
 * It lowers the `misfit`: the entries' deviance plus the prior's chi-square. Local. */
#pragma once

#include "linalg/matrix.h"

/* P [Q, Q] += J' diag(curvature) J. J and `scratch` are [D, Q]. */
void scoring_add_information(matrix J, const double *curvature, double *scratch, matrix P);

/* The lower triangle of P becomes L, with L L' = P, and the gradient [Q] becomes the step. Gives
 * the fall in the misfit that the step promises. The prior keeps every pivot above `least_pivot`,
 * which is enforced against rounding. */
double scoring_solve(matrix P, double least_pivot, double *step);

typedef struct {
    double least_gain;   /* a step that promises less is the last */
    double longest_step; /* in any coordinate */
    double shortening;   /* of a step that did not help */
    int most_steps, most_misses;
} scoring_rule;

/* The search. Its caller evaluates, so that many rows can share one vectorised evaluation:
 *
 *     scoring_begin;
 *     repeat: find the misfit at point + step, and scoring_take it;
 *             on SCORING_SOLVE, solve for `step` there, and scoring_propose it */
typedef struct {
    const scoring_rule *rule;
    size_t dims;
    double *point, *step; /* [Q], the caller's */
    double misfit;        /* at `point` */
    int steps, misses;    /* `misses` counts those since the last step */
    bool is_last;
} scoring;

typedef enum { SCORING_SOLVE, SCORING_RETRY, SCORING_DONE } scoring_state;

/* From the start in `point`. */
scoring scoring_begin(const scoring_rule *rule, size_t dims, double *point, double *step);
scoring_state scoring_take(scoring *self, double misfit);
void scoring_propose(scoring *self, double gain);
