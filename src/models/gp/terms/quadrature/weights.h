/* The means a_d of the columns' weights, in coordinates that suit the optimiser.
 *
 * Plain weights would have to follow every move of the rows and the inducing points. So the
 * coordinates v_d give a value of eta for each row, through reference features that are fixed, and
 * a_d is the ridge regression of those values on the features as they are now:
 *
 *     a_d = (Phi + I / gamma_d)^-1 cross v_d
 *
 * as the collapsed bound has it for Gaussian data. The reference features are the rows' own at some
 * earlier step, made orthonormal. This changes the path, and not the objective. Local. */
#pragma once

#include "models/gp/terms/quadrature/columns.h"
#include "models/gp/terms/quadrature/moments.h"

typedef struct {
    block coordinates;
    bool is_plain;         /* the coordinates are a itself */
    matrix a;              /* [D, F] */
    matrix turned, solved; /* [D, F] of scratch */
    matrix square;         /* [F, F] of scratch */
    double *variances;     /* [F] of scratch */
} weights;

/* `self` must not move. The caller checks the pool. */
void weights_build(const build_context *build, size_t columns, weights *self);

/* Sets `a`. */
void weights_find(const weights *self, const double *x, const feature_moments *now,
                  const double *gamma);

/* After that: turns `gradient` [D, F] from one in a to one in the coordinates, and adds to those in
 * Phi, in `cross` and in log gamma. */
void weights_backward(const weights *self, const double *x, const feature_moments *now,
                      const double *gamma, matrix gradient, matrix grad_phi, matrix grad_cross,
                      double *grad_log_gamma);

void weights_write_gradient(const weights *self, const feature_moments *now,
                            const column_parameters *columns, const double *unevenness,
                            const double *summed, double *gradient, double *preconditioner);

/* For a new reference, `to_reference` [F, F] times the rows' mean features less wbar. Sets x so
 * that `a` stays as it is, but for what the data say nothing about. False if there is no such
 * reference. */
bool weights_rebase(const weights *self, const feature_moments *now, const double *gamma,
                    matrix to_reference, double *x);
