#include "models/gp/terms/quadrature/elbo.h"

#include <string.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "models/gp/terms/quadrature/passes.h"

static double *depth_in(const quadrature *self, const double *x, size_t row) {
    return (double *)x + self->log_depth.offset + row * self->vector->per_row;
}

bool quadrature_load(term *base, const double *x) {
    quadrature *self = (quadrature *)base;
    self->x = x;
    for (size_t n = 0; self->margins.depth && n < self->nodes.rows.count; n++)
        base->view->log_depth[n] = *depth_in(self, x, n);
    return columns_load(&self->columns, x) && nodes_load(&self->nodes, x, *base->view->jitter);
}

static term_pass with_covariates(const term *base, const term_pass *pass) {
    term_pass own = *pass;
    own.rows = rows_of_job(base->view->job, pass->rows);
    return own;
}

bool quadrature_forward(term *base, const term_pass *pass) {
    quadrature *self = (quadrature *)base;
    const term_pass own = with_covariates(base, pass);
    const double began = machine_seconds(), *log_depth = base->view->log_depth;
    const bool done = pass->index == PASS_MOMENTS ? passes_add_moments(self, own.rows)
                                                  : passes_add_entries(self, &own);
    if (pass->index == PASS_ENTRIES && log_depth)
        *entry_sums_of(self).value -=
            vector_dot(log_depth, log_depth, self->nodes.rows.count) / (2 * square(VAGUE_SD));
    base->view->row_seconds += machine_seconds() - began;
    return done;
}

static bool find_weights(quadrature *self) {
    const size_t D = self->columns.count, F = quadrature_features(self);
    if (!feature_moments_find(&self->moments, self->summed_moments))
        return false;
    weights_find(&self->weights, self->x, &self->moments, self->columns.gamma);
    matrix_copy(self->weights.a, mat_strided(self->packed.at, D, F, F + 1));
    matrix_copy(mat(self->x + self->columns.intercept.offset, D, 1),
                mat_strided(self->packed.at + F, D, 1, F + 1));
    return all_finite(self->packed.at, D * (F + 1));
}

/* The gradients while they are put together. Those in log gamma and log c wait in the places of
 * those in log sf and log theta. */
typedef struct {
    matrix grad_a, grad_phi;
    column_gradients by_column;
    double *grad_log_gamma, *grad_log_curvature;
} gradients;

/* -1/2 sum_d log det(I + gamma_d Phi) */
static double log_determinants(const quadrature *self, const gradients *grad) {
    const size_t F = quadrature_features(self);
    const double *lambda = self->moments.variances;
    double *factors = memset(self->row_work[0], 0, F * sizeof(double)), sum = 0;
    for (size_t d = 0; d < self->columns.count; d++) {
        const double gamma = self->columns.gamma[d];
        double product = 1, freedom = 0;
        for (size_t f = 0; f < F; f++) {
            const double kept = 1 / (1 + gamma * lambda[f]);
            factors[f] -= gamma * kept / 2;
            freedom += 1 - kept;
            product *= kept;
            if (product < 1e-200 || f + 1 == F) { /* few logarithms, and no underflow */
                sum += log(product) / 2;
                product = 1;
            }
        }
        grad->by_column.freedom[d] = freedom;
        grad->grad_log_gamma[d] -= freedom / 2;
    }
    matrix_copy_scaled_rows(factors, self->moments.axes, self->square);
    matrix_multiply(1, transposed(self->moments.axes), self->square, 1, grad->grad_phi);
    return sum;
}

/* -1/2 sum_d gamma_d sum_n r_n E[1 - w'w]: what the inducing points do not account for. */
static double trace_term(const quadrature *self, const gradients *grad) {
    const size_t F = quadrature_features(self), M = F - self->nodes.features->known;
    const feature_sums *sums = &self->moments.sums;
    const double left = *sums->weight - matrix_trace(mat_strided(sums->second.at, M, M, F)),
                 gammas = vector_sum(self->columns.gamma, self->columns.count);
    vector_add(-left / 2, self->columns.gamma, self->columns.count, grad->grad_log_gamma);
    matrix_add_to_diagonal(gammas / 2, mat_strided(self->grad_sums.second.at, M, M, F));
    return -gammas * left / 2;
}

/* -1/2 sum_d c_d a_d' C a_d */
static double within_rows(const quadrature *self, const gradients *grad) {
    const matrix a = self->weights.a, scaled = self->weights.turned, moved = self->weights.solved;
    matrix_copy_scaled_rows(self->columns.curvature, a, scaled);
    matrix_multiply(1, scaled, self->moments.within, 0, moved);
    matrix_add(-1, moved, grad->grad_a);
    for (size_t d = 0; d < a.rows; d++)
        grad->grad_log_curvature[d] =
            -vector_dot(moved.at + d * a.stride, a.at + d * a.stride, a.columns) / 2;
    matrix_multiply(0.5, transposed(a), scaled, 0, self->grad_sums.of_means);
    matrix_add(-1, self->grad_sums.of_means, self->grad_sums.second);
    return vector_sum(grad->grad_log_curvature, a.rows);
}

static double weight_squares(const quadrature *self, size_t d) {
    const matrix a = matrix_rows(self->weights.a, d, 1);
    return vector_dot(a.at, a.at, a.columns) / self->columns.signal[d];
}

/* -1/2 sum_d |a_d|^2 / sf_d */
static double prior_of_weights(const quadrature *self, const gradients *grad) {
    double sum = 0;
    for (size_t d = 0; d < self->columns.count; d++) {
        matrix_add(-1 / self->columns.signal[d], matrix_rows(self->weights.a, d, 1),
                   matrix_rows(grad->grad_a, d, 1));
        sum -= weight_squares(self, d) / 2;
    }
    return sum;
}

static void finish_columns(const quadrature *self, const gradients *grad) {
    const entry_sums entries = entry_sums_of(self);
    const size_t F = quadrature_features(self);
    for (size_t d = 0; d < self->columns.count; d++) {
        grad->by_column.intercept[d] = entries.grad_weights.at[d * (F + 1) + F];
        grad->by_column.log_parameter[d] = entries.grad_log_parameter[d] +
                                           (grad->grad_log_gamma[d] + grad->grad_log_curvature[d]) *
                                               self->columns.curvature_elasticity[d];
        grad->by_column.unevenness[d] =
            fmax(1, entries.squared_curvature[d] * self->margins.observed[d] /
                        (self->columns.rows * square(self->columns.curvature[d])));
        grad->by_column.log_signal[d] = grad->grad_log_gamma[d] + weight_squares(self, d) / 2;
    }
}

/* From Phi = second - R wbar wbar' and the centring of eta to the sums, and from those to `outer`.
 */
static void finish_sums(const quadrature *self, const gradients *grad) {
    const size_t D = self->columns.count, F = quadrature_features(self);
    const feature_sums *sums = &self->moments.sums, *grad_sums = &self->grad_sums;
    const matrix a = self->weights.a, mean = mat(self->moments.mean, F, 1),
                 grad_first = mat(grad_sums->first, F, 1), outer = self->outer;
    matrix_add(1, grad->grad_phi, grad_sums->second);
    matrix_multiply(-2, grad->grad_phi, mean, 0, grad_first);
    matrix_multiply(1, transposed(a), mat_strided(entry_sums_of(self).grad_weights.at, D, F, F + 1),
                    0, outer);
    matrix_multiply(1, grad_first, mat(sums->first, 1, F), 1, outer);
    matrix_multiply(2, grad_sums->second, sums->second, 1, outer);
    matrix_multiply(2, grad_sums->of_means, sums->of_means, 1, outer);
    matrix_multiply(1, grad_sums->cross, transposed(sums->cross), 1, outer);
    /* This part sums to 0 with the one that centring left out of `outer`. */
    matrix_multiply(-1 / *sums->weight, transposed(a), mat(grad->by_column.intercept, D, 1), 1,
                    grad_first);
}

static void find_gradients(quadrature *self) {
    const size_t D = self->columns.count, F = quadrature_features(self);
    const entry_sums entries = entry_sums_of(self);
    const column_gradients by_column = column_gradients_in(self, self->found);
    const gradients grad = {mat(self->found, D, F), self->grad_phi, by_column, by_column.log_signal,
                            by_column.log_parameter};
    memset(self->found, 0, quadrature_shared_length(self) * sizeof(double));
    memset(self->grad_sums.weight, 0, feature_sums_length(F) * sizeof(double));
    matrix_zero(grad.grad_phi);
    matrix_copy(mat_strided(entries.grad_weights.at, D, F, F + 1), grad.grad_a);
    self->value = *entries.value + self->columns.log_prior;
    self->value += prior_of_weights(self, &grad);
    self->value += log_determinants(self, &grad);
    self->value += trace_term(self, &grad);
    self->value += self->is_relaxed ? within_rows(self, &grad) : 0;
    weights_backward(&self->weights, self->x, &self->moments, self->columns.gamma, grad.grad_a,
                     grad.grad_phi, self->grad_sums.cross, grad.grad_log_gamma);
    finish_columns(self, &grad);
    finish_sums(self, &grad);
}

bool quadrature_solve(term *base, const term_pass *pass) {
    quadrature *self = (quadrature *)base;
    const double began = machine_seconds();
    const bool sound = pass->index == PASS_ENTRIES || find_weights(self);
    if (pass->index == PASS_ENTRIES)
        find_gradients(self);
    base->view->algebra_seconds += machine_seconds() - began;
    return sound;
}

/* What does not come from rows is added by the root alone. */
bool quadrature_backward(term *base, const term_pass *pass) {
    quadrature *self = (quadrature *)base;
    if (pass->index == PASS_MOMENTS)
        return true;
    const term_pass own = with_covariates(base, pass);
    const double began = machine_seconds();
    if (comm_is_root(base->view->job->ranks)) {
        memcpy(self->shared, self->found, quadrature_shared_length(self) * sizeof(double));
        nodes_backward_whitener(&self->nodes, self->outer, self->square);
    }
    const bool done = passes_backward(self, &own);
    base->view->row_seconds += machine_seconds() - began;
    return done;
}

double quadrature_value(const term *base) {
    return ((const quadrature *)base)->value;
}

/* The curvature in o_n is that of the row's entries. It grows as r_n until they are overdispersed.
 */
static void write_depth_gradient(const quadrature *self, const double *x, double *gradient,
                                 double *preconditioner) {
    const double at_usual = vector_sum(self->columns.curvature, self->columns.count),
                 excess = fmax(0, self->margins.total / at_usual - 1);
    for (size_t n = 0; n < self->nodes.rows.count; n++) {
        const double r = self->margins.weight[n],
                     own = self->grad_log_depth[n] - *depth_in(self, x, n) / square(VAGUE_SD);
        *depth_in(self, gradient, n) = own;
        *depth_in(self, preconditioner, n) =
            1 / (r * self->margins.total / (1 + r * excess) + 1 / square(VAGUE_SD) + fabs(own));
    }
}

void quadrature_write_gradient(const term *base, const double *x, step_scales step_scale,
                               double *gradient, double *preconditioner) {
    const quadrature *self = (const quadrature *)base;
    base->view->features->kind->write_gradient(base->view->features, x, step_scale, gradient,
                                               preconditioner);
    columns_write_gradient(&self->columns, x, column_gradients_in(self, self->shared), step_scale,
                           gradient, preconditioner);
    weights_write_gradient(&self->weights, &self->moments, &self->columns,
                           column_gradients_in(self, self->shared).unevenness, self->shared,
                           gradient, preconditioner);
    if (self->margins.depth)
        write_depth_gradient(self, x, gradient, preconditioner);
}

status quadrature_find_weights(quadrature *self, const double *x, failure *error) {
    const problem *job = self->base.view->job;
    const size_t length = feature_sums_length(quadrature_features(self));
    memset(self->summed_moments, 0, length * sizeof(double));
    const bool sound = quadrature_load(&self->base, x) &&
                       passes_add_moments(self, rows_of_job(job, self->space->rows));
    comm_sum(job->ranks, self->summed_moments, length);
    if (comm_least(job->ranks, sound && find_weights(self)))
        return STATUS_OK;
    if (problem_gives_up(job))
        return FAIL(error, "the work on the weights was stopped");
    return BREAK_DOWN(error,
                      "the weights cannot be found: K will not factor, or a number overflows");
}
