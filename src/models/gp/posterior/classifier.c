#include "models/gp/posterior/classifier.h"

#include "base/numbers.h"

/* After so many entries have been tried, LEAST_LOO_SQUARE is in the row's own variances, or every
 * noisy row would be taken apart. */
enum { FIRST_FEW = 8 };

outlier_classifier classifier_create(const kernel_set *simd, size_t columns, size_t dims,
                                     pool *memory) {
    return (outlier_classifier){.line = tangent_create(simd, columns, dims, memory),
                                .var = pool_doubles(memory, columns, 1),
                                .is_outlier = pool_take(memory, columns, sizeof(bool)),
                                .dropped = pool_take(memory, columns, sizeof(size_t))};
}

void classifier_linearise(outlier_classifier *self, posterior *fit, row_moments row,
                          const double *mean, const double *var) {
    const double *width = fit->robust.width;
    self->line.guidance = &fit->guided;
    self->line.given = row.given;
    if (self->line.dims > 0)
        posterior_tangent(fit, fit->by_feature, row.mean, self->line.plane);
    for (size_t d = 0; d < fit->columns; d++) {
        self->line.plane[d] = mean[d];
        self->var[d] = fit->noise_var[d] * (width ? width[d] : 1) +
                       outlier_allowance(fit->noise_var[d], var[d]);
    }
}

/* Gives the count of entries seen. */
static double solve_without_outliers(outlier_classifier *self, const double *y, const double *point,
                                     double weight) {
    double entries = 0;
    for (size_t d = 0; d < self->line.columns; d++) {
        const bool is_seen = !isnan(y[d]) && !self->is_outlier[d];
        self->line.precision[d] = is_seen ? weight / self->var[d] : 0;
        entries += is_seen;
    }
    tangent_solve(&self->line, y, point);
    return entries;
}

/* The row's mean squared leave-one-out residual, had it no outliers. */
static double usual_loo_square(const tangent *line) {
    double roots = 0, entries = 0;
    for (size_t d = 0; d < line->columns; d++)
        if (line->precision[d] > 0) {
            roots += sqrt(sqrt(tangent_loo_square(line, d)));
            entries++;
        }
    return variance_by_roots(roots / entries);
}

/* False if no entry is worth trying. */
static bool find_suspect(const outlier_classifier *self, const contaminated_t *likelihood,
                         const double *y, double weight, size_t tried, size_t *suspect) {
    const tangent *line = &self->line;
    double worst = 0;
    for (size_t d = 0; d < line->columns; d++) {
        const bool may_be = line->precision[d] > 0 && fabs(y[d]) >= likelihood->leeway[d];
        const double loo_square = may_be ? tangent_loo_square(line, d) : 0;
        if (loo_square > worst) {
            worst = loo_square;
            *suspect = d;
        }
    }
    return worst > LEAST_LOO_SQUARE * weight &&
           (tried < FIRST_FEW || worst > LEAST_LOO_SQUARE * usual_loo_square(line));
}

static double log_density(const contaminated_t *likelihood, double entries, double squares) {
    return contaminated_t_log_normaliser(likelihood, entries) -
           contaminated_t_penalty(likelihood, entries, squares);
}

/* Drops suspects one by one, and gives how many. The first so many are outliers as make the row
 * most probable. It looks past an entry that gains nothing, since two outliers hide each other:
 * together they make their row look noisy. */
static size_t drop_suspects(outlier_classifier *self, const contaminated_t *likelihood,
                            const double *y, double weight, double entries) {
    tangent *line = &self->line;
    size_t tried = 0, best = 0, d = 0;
    double gain = 0, best_gain = 0;
    while (find_suspect(self, likelihood, y, weight, tried, &d)) {
        gain += contaminated_t_log_outlier(likelihood, d, y[d]) -
                log_normal_density(0, 0, self->var[d] / tangent_kept(line, d)) -
                log_density(likelihood, entries, line->squares / weight);
        tangent_drop(line, d);
        gain += log_density(likelihood, --entries, line->squares / weight);
        self->dropped[tried++] = d;
        if (gain > best_gain) {
            best_gain = gain;
            best = tried;
        }
    }
    for (size_t i = 0; i < best; i++)
        self->is_outlier[self->dropped[i]] = true;
    return tried;
}

size_t classifier_find_outliers(outlier_classifier *self, const contaminated_t *likelihood,
                                const double *y, const double *point, double weight) {
    const size_t D = self->line.columns;
    for (size_t d = 0; d < D; d++)
        self->is_outlier[d] = classifier_is_far(self, likelihood, y, d);
    const double entries = solve_without_outliers(self, y, point, weight);
    tangent_find_variances(&self->line);
    if (drop_suspects(self, likelihood, y, weight, entries) > 0)
        solve_without_outliers(self, y, point, weight);
    size_t count = 0;
    for (size_t d = 0; d < D; d++)
        count += self->is_outlier[d];
    return count;
}
