#include "models/linear/verdict/correlation.h"

#include "base/numbers.h"
#include "base/random.h"
#include "linalg/matrix.h"
#include "models/linear/verdict/draws.h"
#include "models/linear/verdict/evidence.h"

enum {
    FEW_UNITS = 40,     /* up to here, whole correlation matrices are drawn */
    ENOUGH_LARGER = 200 /* such draws above the data's: the p-value is then plainly large (Besag and
                           Clifford 1991) */
};

correlation_draws correlation_create(size_t units, pool *memory) {
    return (correlation_draws){.drawn = {.entries = pool_doubles(memory, units, 2)},
                               .tops = pool_doubles(memory, NULL_DRAWS, 1),
                               .strengths = pool_doubles(memory, POWER_DRAWS, 1),
                               .loadings = pool_doubles(memory, units, 1),
                               .factor = pool_doubles(memory, FEW_UNITS, FEW_UNITS),
                               .gap = pool_doubles(memory, FEW_UNITS, FEW_UNITS)};
}

/* Bartlett's (1933) triangular factor of a Wishart matrix, with each row scaled to length 1. */
static void draw_factor(size_t rows, size_t draw, matrix T) {
    matrix_zero(T);
    for (size_t i = 0; i < T.rows; i++) {
        double *line = T.at + i * T.stride;
        for (size_t j = 0; j < min_size(i, rows); j++)
            line[j] = random_normal(VERDICT_SEED, STREAM_NULL_FACTORS, draw, i * FEW_UNITS + j);
        if (i < rows)
            line[i] = sqrt(random_chi_square(VERDICT_SEED, STREAM_NULL_CHAINS, draw, i, rows - i));
        matrix_scale(1 / sqrt(vector_dot(line, line, T.columns)), matrix_rows(T, i, 1));
    }
}

/* T T' has an eigenvalue as large as `top` if top I - T T' has no Cholesky factor. */
static double exact_p_value(const correlation_draws *self, size_t rows, size_t units, double top) {
    const matrix T = mat(self->factor, units, units), gap = mat(self->gap, units, units);
    size_t draws = 0, as_large = 0;
    for (; draws < NULL_DRAWS && as_large < ENOUGH_LARGER; draws++) {
        draw_factor(rows, draws, T);
        matrix_identity(gap);
        matrix_gram(-1, T, top, gap);
        as_large += !matrix_cholesky(gap);
    }
    return (double)(as_large + 1) / (double)(draws + 1);
}

static double mean_eigenvalue(const tridiagonal *drawn, size_t units) {
    return vector_sum(drawn->entries, drawn->length) / (double)units;
}

/* A covariance matrix, scaled to the same trace, stands in for the correlation matrix. Its largest
 * eigenvalue is a little larger, which errs towards finding nothing. */
void correlation_draw_tops(correlation_draws *self, size_t rows, size_t units) {
    for (size_t draw = 0; draw < NULL_DRAWS; draw++) {
        tridiagonal_draw_rectangular(&self->drawn, rows, units, draw);
        self->tops[draw] = tridiagonal_top(&self->drawn) / mean_eigenvalue(&self->drawn, units);
    }
}

double correlation_p_value(correlation_draws *self, size_t rows, size_t units, double top) {
    if (rows < 2) /* one row makes every correlation 1 or -1 */
        return 1;
    if (units <= FEW_UNITS)
        return exact_p_value(self, rows, units, top);
    correlation_draw_tops(self, rows, units);
    return draws_p_value(self->tops, top);
}

/* One simulated table, with a hidden input whose strength is yet to be chosen. */
typedef struct {
    tridiagonal *drawn;
    const double *loadings; /* the variance that a strength of 1 adds to a unit, over its noise */
    size_t units;
    double first_entry, critical;
} spiked_draw;

/* With the share r_i of each residual's variance hidden, the correlation matrix has an eigenvalue
 * of 1 + sum r - sum r^2 / sum r, or a little more. The first entry grows by its ratio to the rest.
 */
static bool is_found(void *context, double strength) {
    const spiked_draw *it = context;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < it->units; i++) {
        const double share = 1 - 1 / (1 + strength * it->loadings[i]);
        sum += share;
        squares += square(share);
    }
    const double m = (double)it->units, top = sum > 0 ? 1 + sum - squares / sum : 1;
    if (top >= m)
        return true;
    it->drawn->entries[0] = it->first_entry * top * (m - 1) / (m - top);
    return tridiagonal_top_exceeds(it->drawn, it->critical * mean_eigenvalue(it->drawn, it->units));
}

double correlation_detectable(correlation_draws *self, size_t rows, size_t units,
                              const double *variance_ratios) {
    if (rows < 2)
        return 1;
    correlation_draw_tops(self, rows, units);
    spiked_draw it = {&self->drawn, self->loadings, units,
                      .critical = draws_critical_value(self->tops)};
    for (size_t draw = 0; draw < POWER_DRAWS; draw++) {
        for (size_t i = 0; i < units; i++)
            self->loadings[i] = square(random_normal(VERDICT_SEED, STREAM_PLANTED, draw, i));
        const double mean = vector_sum(self->loadings, units) / (double)units;
        for (size_t i = 0; i < units; i++)
            self->loadings[i] *= variance_ratios[i] / mean;
        tridiagonal_draw_rectangular(&self->drawn, rows, units, draw);
        it.first_entry = self->drawn.entries[0];
        self->strengths[draw] = draws_least_strength(is_found, &it);
    }
    return draws_detectable_share(self->strengths);
}
