/* The means a_d of the columns' weights, in coordinates that suit the optimiser.
 *
 * Plain weights would have to follow every move of the rows and the inducing points. So the
 * coordinates are the weights t_d on reference features, which are the rows' own at some earlier
 * step, and a_d is the ridge regression of that function on the features as they are now:
 *
 *     a_d = (Phi + I / gamma_d)^-1 (cross + C_ref + I / gamma_ref,d) t_d
 *
 * At the reference a = t. The coordinates lie along the axes of Phi there, in which the curvature
 * is nearly diagonal. This changes the path, and not the objective. Local. */
#pragma once

#include "models/gp/terms/quadrature/columns.h"
#include "models/gp/terms/quadrature/moments.h"

typedef struct {
    block coordinates;
    bool is_plain; /* the coordinates are a itself */
    /* Slices of the state: the reference's C and axes [F, F], eigenvalues [F] and gamma [D]. */
    double *within, *axes, *variances, *gamma;
    matrix a;                 /* [D, F] */
    matrix t, turned, solved; /* [D, F] */
    matrix regression;        /* [F, F]: cross + C_ref */
} weights;

/* `self` must not move. The caller checks the pool. */
void weights_build(const build_context *build, size_t columns, weights *self);

/* Sets `a`. */
void weights_find(const weights *self, const double *x, const feature_moments *now,
                  const double *gamma);

/* After that: turns `gradient` [D, F] from one in a to one in the coordinates, and adds to those in
 * Phi, in `cross` and in log gamma. */
void weights_backward(const weights *self, const feature_moments *now, const double *gamma,
                      matrix gradient, matrix of_phi, matrix grad_cross, double *grad_log_gamma);

void weights_pull_back(const weights *self, const column_parameters *columns, const double *summed,
                       double *gradient, double *preconditioner);

/* Makes `now` the reference, and sets x so that `a` stays as it is. Without `turns` the axes stay
 * too, and so does the meaning of the optimiser's history. */
void weights_rebase(const weights *self, const feature_moments *now, const double *gamma,
                    bool turns, double *x);
