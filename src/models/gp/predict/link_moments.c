#include "models/gp/predict/link_moments.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/predict/cubature.h"

void link_moments_at(const posterior *fit, double *mean, double *var, double *scratch) {
    const size_t D = fit->columns;
    const double *eta = memcpy(scratch, mean, D * sizeof *mean);
    likelihood_moments(fit->likelihood, fit->simd, (predictors){D, eta, fit->parameter}, mean,
                       scratch + D);
    for (size_t d = 0; d < D; d++)
        var[d] = fit->likelihood->variance(mean[d], var[d], fit->parameter[d]);
}

link_moments link_moments_create(const row_layout *layout, pool *memory) {
    const matrix rule = cubature_create(layout->dims, POSTERIOR_LANES, memory);
    const size_t C = layout->columns;
    size_t M = 0;
    for (size_t v = 0; v < layout->view_count; v++)
        M = max_size(M, layout->views[v].fit->points);
    return (link_moments){
        .rule = rule,
        .points = mat(pool_doubles(memory, rule.rows, rule.columns), rule.rows, rule.columns),
        .eta = pool_doubles(memory, rule.rows, C),
        .mean = pool_doubles(memory, C, 1),
        .var = pool_doubles(memory, C, 1),
        .function_var = pool_doubles(memory, C, 1),
        .square = pool_doubles(memory, M, M)};
}

/* The variance is that of the mean over the points, plus the mean of the variance. That is
 * quadratic in the mean, so two values of it give its expectation exactly. */
void link_moments_over(const link_moments *self, posterior *fit, row_moments row, double log_depth,
                       size_t depth, double *mean, double *var) {
    const size_t D = fit->columns, P = self->points.rows;
    row = row_moved_to(row, self->points.at);
    row.mean_stride = self->points.stride;
    row.covariate_stride = row.given_stride = 0;
    posterior_over_points(fit, row, mat(self->eta, P, D), self->function_var, self->square);
    matrix_zero(mat(mean, 1, D));
    matrix_zero(mat(var, 1, D));
    for (size_t p = 0; p < P; p++) {
        double *eta = self->eta + p * D;
        const double shift =
            log_depth + (depth ? self->points.at[p * self->points.stride + depth] : 0);
        for (size_t d = 0; d < D; d++)
            eta[d] += fit->offset[d] + shift;
        likelihood_moments(fit->likelihood, fit->simd, (predictors){D, eta, fit->parameter},
                           self->mean, self->var);
        for (size_t d = 0; d < D; d++) {
            mean[d] += self->mean[d];
            var[d] += square(self->mean[d]);
        }
    }
    for (size_t d = 0; d < D; d++) {
        mean[d] /= (double)P;
        const double sd = sqrt(fmax(0, var[d] / (double)P - square(mean[d]))),
                     eta_var = self->function_var[d];
        var[d] =
            square(sd) + (fit->likelihood->variance(mean[d] - sd, eta_var, fit->parameter[d]) +
                          fit->likelihood->variance(mean[d] + sd, eta_var, fit->parameter[d])) /
                             2;
    }
}
