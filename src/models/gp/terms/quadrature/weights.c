#include "models/gp/terms/quadrature/weights.h"

#include <string.h>

#include "base/numbers.h"

void weights_build(const build_context *build, size_t columns, weights *self) {
    const size_t D = columns, F = build->points + build->covariates;
    pool *memory = build->memory;
    *self =
        (weights){.coordinates = {"weights", SECTION_SHARED, AS_IT_IS, .axes = 2, .shape = {D, F}},
                  .regression = mat(pool_doubles(memory, F, F), F, F)};
    matrix *by_column[] = {&self->a, &self->t, &self->turned, &self->solved};
    for (size_t i = 0; i < COUNT_OF(by_column); i++)
        *by_column[i] = mat(pool_doubles(memory, D, F), D, F);
    layout_add(build->vector, &self->coordinates);
    state_reserve(build->state, F * F, &self->within, memory);
    state_reserve(build->state, F * F, &self->axes, memory);
    state_reserve(build->state, F, &self->variances, memory);
    state_reserve(build->state, D, &self->gamma, memory);
}

static matrix square_of(const weights *self, double *slice) {
    return mat(slice, self->a.columns, self->a.columns);
}

static matrix coordinates_in(const weights *self, const double *x) {
    return mat(x + self->coordinates.offset, self->a.rows, self->a.columns);
}

/* out_d = (Phi + I / gamma_d)^-1 right_d. They may be the same. */
static void solve(const weights *self, const feature_moments *now, const double *gamma,
                  matrix right, matrix out) {
    const matrix turned = self->turned;
    matrix_multiply(1, right, transposed(now->axes), 0, turned);
    for (size_t d = 0; d < turned.rows; d++)
        for (size_t f = 0; f < turned.columns; f++)
            turned.at[d * turned.stride + f] *= gamma[d] / (1 + gamma[d] * now->variances[f]);
    matrix_multiply(1, turned, now->axes, 0, out);
}

/* out = rows (regression + I / gamma_ref) */
static void apply_reference(const weights *self, matrix rows, matrix regression, matrix out) {
    matrix_multiply(1, rows, regression, 0, out);
    for (size_t d = 0; d < rows.rows; d++)
        matrix_add(1 / self->gamma[d], matrix_rows(rows, d, 1), matrix_rows(out, d, 1));
}

void weights_find(const weights *self, const double *x, const feature_moments *now,
                  const double *gamma) {
    if (self->is_plain) {
        matrix_copy(coordinates_in(self, x), self->a);
        return;
    }
    matrix_multiply(1, coordinates_in(self, x), square_of(self, self->axes), 0, self->t);
    matrix_copy(now->sums.cross, self->regression);
    matrix_add(1, square_of(self, self->within), self->regression);
    apply_reference(self, self->t, transposed(self->regression), self->a);
    solve(self, now, gamma, self->a, self->a);
}

void weights_backward(const weights *self, const feature_moments *now, const double *gamma,
                      matrix gradient, matrix of_phi, matrix grad_cross, double *grad_log_gamma) {
    const matrix h = self->solved;
    if (self->is_plain)
        return;
    solve(self, now, gamma, gradient, h);
    matrix_multiply(1, transposed(h), self->t, 1, grad_cross);
    matrix_multiply(-0.5, transposed(h), self->a, 1, of_phi);
    matrix_multiply(-0.5, transposed(self->a), h, 1, of_phi);
    for (size_t d = 0; d < h.rows; d++)
        grad_log_gamma[d] +=
            vector_dot(h.at + d * h.stride, self->a.at + d * h.stride, h.columns) / gamma[d];
    apply_reference(self, h, self->regression, self->turned);
    matrix_multiply(1, self->turned, transposed(square_of(self, self->axes)), 0, gradient);
}

/* The curvature in a is c (Phi + I / gamma), and t moves a by the ratio of that to the reference's.
 */
void weights_pull_back(const weights *self, const column_parameters *columns, const double *summed,
                       double *gradient, double *preconditioner) {
    const size_t D = self->a.rows, F = self->a.columns;
    memcpy(gradient + self->coordinates.offset, summed, D * F * sizeof *summed);
    preconditioner += self->coordinates.offset;
    for (size_t d = 0; d < D; d++) {
        const double ridge = 1 / columns->gamma[d],
                     before = self->is_plain ? ridge : 1 / self->gamma[d];
        for (size_t f = 0; f < F; f++)
            preconditioner[d * F + f] =
                (self->variances[f] + ridge) /
                (columns->curvature[d] * square(self->variances[f] + before));
    }
}

void weights_rebase(const weights *self, const feature_moments *now, const double *gamma,
                    bool turns, double *x) {
    const size_t F = self->a.columns;
    const matrix axes = square_of(self, self->axes), overlap = self->regression;
    if (turns)
        matrix_copy(now->axes, axes);
    matrix_multiply(1, axes, transposed(now->axes), 0, overlap);
    for (size_t f = 0; f < F; f++) {
        self->variances[f] = 0;
        for (size_t k = 0; k < F; k++)
            self->variances[f] += square(overlap.at[f * F + k]) * now->variances[k];
    }
    matrix_copy(now->within, square_of(self, self->within));
    memcpy(self->gamma, gamma, self->a.rows * sizeof *gamma);
    matrix_multiply(1, self->a, transposed(axes), 0, coordinates_in(self, x));
}
