#include "models/gp/terms/quadrature/weights.h"

#include <string.h>

#include "base/numbers.h"
#include "linalg/decompose.h"

#define ROUNDING 1e-14 /* in the variance of a feature */

/* A direction with gamma lambda below this is the prior's: a new reference forgets its weight. */
#define LEAST_SIGNAL 0.01

/* A coordinate moves no further than if it had this share of the most curvature that it can. */
#define LEAST_CURVATURE 0.05

void weights_build(const build_context *build, size_t columns, weights *self) {
    const size_t D = columns, F = build->points + build->covariates;
    pool *memory = build->memory;
    *self =
        (weights){.coordinates = {"weights", SECTION_SHARED, AS_IT_IS, .axes = 2, .shape = {D, F}},
                  .a = mat(pool_doubles(memory, D, F), D, F),
                  .turned = mat(pool_doubles(memory, D, F), D, F),
                  .solved = mat(pool_doubles(memory, D, F), D, F),
                  .square = mat(pool_doubles(memory, F, F), F, F),
                  .variances = pool_doubles(memory, F, 1)};
    layout_add(build->vector, &self->coordinates);
}

static matrix coordinates_in(const weights *self, const double *x) {
    return mat(x + self->coordinates.offset, self->a.rows, self->a.columns);
}

/* Row d, along the axes of Phi, times (Phi + I / gamma_d)^-1. */
static void shrink(const feature_moments *now, const double *gamma, matrix rows) {
    for (size_t d = 0; d < rows.rows; d++)
        for (size_t f = 0; f < rows.columns; f++)
            rows.at[d * rows.stride + f] *= gamma[d] / (1 + gamma[d] * now->variances[f]);
}

/* `cross` with its rows along the axes of Phi. */
static matrix turned_cross(const weights *self, const feature_moments *now) {
    matrix_multiply(1, now->axes, now->sums.cross, 0, self->square);
    return self->square;
}

void weights_find(const weights *self, const double *x, const feature_moments *now,
                  const double *gamma) {
    if (self->is_plain) {
        matrix_copy(coordinates_in(self, x), self->a);
        return;
    }
    matrix_multiply(1, coordinates_in(self, x), transposed(turned_cross(self, now)), 0,
                    self->turned);
    shrink(now, gamma, self->turned);
    matrix_multiply(1, self->turned, now->axes, 0, self->a);
}

/* With h_d = (Phi + I / gamma_d)^-1 dF/da_d. */
void weights_backward(const weights *self, const double *x, const feature_moments *now,
                      const double *gamma, matrix gradient, matrix grad_phi, matrix grad_cross,
                      double *grad_log_gamma) {
    const matrix h = self->solved;
    if (self->is_plain)
        return;
    matrix_multiply(1, gradient, transposed(now->axes), 0, self->turned);
    shrink(now, gamma, self->turned);
    matrix_multiply(1, self->turned, now->axes, 0, h);
    matrix_multiply(1, h, now->sums.cross, 0, gradient);
    matrix_multiply(1, transposed(h), coordinates_in(self, x), 1, grad_cross);
    matrix_multiply(-0.5, transposed(h), self->a, 0, self->square);
    for (size_t i = 0; i < h.columns; i++)
        for (size_t j = 0; j < h.columns; j++)
            grad_phi.at[i * grad_phi.stride + j] +=
                self->square.at[i * h.columns + j] + self->square.at[j * h.columns + i];
    for (size_t d = 0; d < h.rows; d++)
        grad_log_gamma[d] +=
            vector_dot(h.at + d * h.stride, self->a.at + d * h.stride, h.columns) / gamma[d];
}

/* The curvature in v_d is c_d cross' (Phi + I / gamma_d)^-1 cross, which is at most c_d sum r. */
void weights_write_gradient(const weights *self, const feature_moments *now,
                            const column_parameters *columns, const double *unevenness,
                            const double *summed, double *gradient, double *preconditioner) {
    const size_t D = self->a.rows, F = self->a.columns;
    const matrix squares = turned_cross(self, now), out = coordinates_in(self, preconditioner);
    const double least = LEAST_CURVATURE * *now->sums.weight;
    memcpy(gradient + self->coordinates.offset, summed, D * F * sizeof *summed);
    for (size_t i = 0; i < F * F; i++)
        squares.at[i] = square(squares.at[i]);
    for (size_t i = 0; i < D * F; i++)
        self->turned.at[i] = 1;
    shrink(now, columns->gamma, self->turned);
    matrix_multiply(1, self->turned, squares, 0, out);
    for (size_t d = 0; d < D; d++) {
        const double curvature = columns->curvature[d] * sqrt(unevenness[d]) / COLUMN_STEP_SCALE;
        for (size_t i = d * F; i < (d + 1) * F; i++)
            out.at[i] = 1 / (curvature * (out.at[i] + least));
    }
}

/* Along the axes of the mean features' own moments, `cross` is diagonal. */
bool weights_rebase(const weights *self, const feature_moments *now, const double *gamma,
                    matrix to_reference, double *x) {
    const size_t D = self->a.rows, F = self->a.columns;
    const double total = *now->sums.weight;
    const matrix right = self->solved, v = coordinates_in(self, x);
    matrix_copy(now->sums.of_means, to_reference);
    matrix_gram(-total, mat(now->mean, F, 1), 1, to_reference);
    if (!matrix_eigen(to_reference, self->variances))
        return false;
    matrix_multiply(1, self->a, transposed(now->axes), 0, self->turned);
    double least = INFINITY;
    for (size_t d = 0; d < D; d++) {
        least = fmin(least, LEAST_SIGNAL / gamma[d]);
        for (size_t f = 0; f < F; f++)
            self->turned.at[d * F + f] *= now->variances[f] + 1 / gamma[d];
    }
    matrix_multiply(1, self->turned, now->axes, 0, right);
    matrix_multiply(1, right, transposed(to_reference), 0, v);
    for (size_t f = 0; f < F; f++) {
        const double lambda = fmax(0, self->variances[f]),
                     sd = sqrt((lambda + least) / total + ROUNDING);
        matrix_scale(1 / sd, matrix_rows(to_reference, f, 1));
        for (size_t d = 0; d < D; d++)
            v.at[d * F + f] *= sd / fmax(lambda, LEAST_SIGNAL / gamma[d]);
    }
    return true;
}
