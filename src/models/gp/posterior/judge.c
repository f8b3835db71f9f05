#include "models/gp/posterior/judge.h"

#include "base/numbers.h"

/* A cell so many of its column's spreads from the mean is wrong, however noisy its row. */
#define FAR_SPREADS 20.0

/* No cell is tried unless its squared error is so many variances. After the first few, those are
 * the row's own variances, or every noisy row would be taken apart. */
#define LEAST_SURPRISE 9.0
enum { FIRST_FEW = 8 };

judge judge_create(size_t columns, size_t dims, pool *memory) {
    return (judge){.line = tangent_create(columns, dims, memory),
                   .var = pool_doubles(memory, columns, 1),
                   .is_wrong = pool_take(memory, columns, sizeof(bool)),
                   .dropped = pool_take(memory, columns, sizeof(size_t))};
}

void judge_face(judge *self, posterior *fit, row_moments row, const double *mean,
                const double *var) {
    const double *width = fit->law.width;
    self->line.law = &fit->guided;
    self->line.given = row.given;
    if (self->line.dims > 0)
        posterior_tangent(fit, fit->feature_weights, row.mean, self->line.plane);
    for (size_t d = 0; d < fit->columns; d++) {
        self->line.plane[d * (1 + self->line.dims)] = mean[d];
        self->var[d] =
            fit->noise_var[d] * (width ? width[d] : 1) + judge_doubt(fit->noise_var[d], var[d]);
    }
}

/* Gives the count of cells seen. */
static double solve_without_wrong(judge *self, const double *y, const double *point,
                                  double weight) {
    double cells = 0;
    for (size_t d = 0; d < self->line.columns; d++) {
        const bool is_seen = !isnan(y[d]) && !self->is_wrong[d];
        self->line.precision[d] = is_seen ? weight / self->var[d] : 0;
        cells += is_seen;
    }
    tangent_solve(&self->line, y, point);
    return cells;
}

/* The row's mean surprise, were none of its cells wrong. */
static double usual_surprise(const tangent *line) {
    double roots = 0, cells = 0;
    for (size_t d = 0; d < line->columns; d++)
        if (line->precision[d] > 0) {
            roots += sqrt(sqrt(tangent_surprise(line, d)));
            cells++;
        }
    return variance_by_roots(roots / cells);
}

/* False if no cell is worth trying. */
static bool find_suspect(const judge *self, const noise_law *law, const double *y, double weight,
                         size_t tried, size_t *suspect) {
    const tangent *line = &self->line;
    double worst = 0;
    for (size_t d = 0; d < line->columns; d++) {
        const bool may_be = line->precision[d] > 0 && fabs(y[d]) >= law->leeway[d];
        const double surprise = may_be ? tangent_surprise(line, d) : 0;
        if (surprise > worst) {
            worst = surprise;
            *suspect = d;
        }
    }
    return worst > LEAST_SURPRISE * weight &&
           (tried < FIRST_FEW || worst > LEAST_SURPRISE * usual_surprise(line));
}

static double log_density(const noise_law *law, double cells, double squares) {
    return law_height(law, cells) - law_fall(law, cells, squares);
}

/* Drops suspects one by one, and gives how many. The first so many are wrong as make the row most
 * probable. It looks past a cell that gains nothing, since two wrong cells hide each other:
 * together they make their row look noisy. */
static size_t drop_suspects(judge *self, const noise_law *law, const double *y, double weight,
                            double cells) {
    tangent *line = &self->line;
    size_t tried = 0, best = 0, d = 0;
    double gain = 0, best_gain = 0;
    while (find_suspect(self, law, y, weight, tried, &d)) {
        gain += law_of_wrong(law, d, y[d]) -
                log_normal_density(0, 0, self->var[d] / tangent_kept(line, d)) -
                log_density(law, cells, line->squares / weight);
        tangent_drop(line, d);
        gain += log_density(law, --cells, line->squares / weight);
        self->dropped[tried++] = d;
        if (gain > best_gain) {
            best_gain = gain;
            best = tried;
        }
    }
    for (size_t i = 0; i < best; i++)
        self->is_wrong[self->dropped[i]] = true;
    return tried;
}

size_t judge_row(judge *self, const noise_law *law, const double *y, const double *point,
                 double weight) {
    const size_t D = self->line.columns;
    for (size_t d = 0; d < D; d++) {
        const double far = square(FAR_SPREADS) * (square(law->spread[d]) + self->var[d]);
        self->is_wrong[d] =
            square(y[d] - tangent_mean(&self->line, d)) > far && fabs(y[d]) >= law->leeway[d];
    }
    const double cells = solve_without_wrong(self, y, point, weight);
    tangent_find_doubts(&self->line);
    if (drop_suspects(self, law, y, weight, cells) > 0)
        solve_without_wrong(self, y, point, weight);
    size_t count = 0;
    for (size_t d = 0; d < D; d++)
        count += self->is_wrong[d];
    return count;
}
