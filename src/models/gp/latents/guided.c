/* Each row has a prior of its own, about its given value. A fit works on the standardized values,
 * so its path does not depend on their units. The prior's scale is given, so here the inverse
 * lengthscale alone gives the ARD weight. */
#include "base/numbers.h"
#include "models/gp/latents/gaussian.h"
#include "models/gp/latents/prior.h"

typedef struct {
    prior base;
    const guide *guidance;
    const table *given;
    bool is_in_file_units;
    double *sums; /* [G, 2]: of ((m - centre)^2 + t) / var and of log var over the rows */
} guided;

/* A value v of the file is (v - centre) / sd in the fit. */
static row_prior unit_of(const guided *self, size_t q) {
    return self->is_in_file_units ? (row_prior){0, 1} : guide_prior(self->guidance, NULL, q);
}

static row_prior prior_of(const guided *self, size_t row, size_t q) {
    const row_prior unit = unit_of(self, q),
                    own = guide_prior(self->guidance,
                                      self->given->values + row * self->guidance->count, q);
    return (row_prior){(own.centre - unit.centre) / unit.sd, own.sd / unit.sd};
}

static void add_sums(prior *base, const double *x, row_moments rows) {
    (void)x;
    const guided *self = (const guided *)base;
    for (size_t q = 0; q < base->end; q++)
        for (size_t n = 0; n < self->given->rows.count; n++) {
            const row_prior own = prior_of(self, n, q);
            self->sums[2 * q] += (square(rows.mean[n * rows.mean_stride + q] - own.centre) +
                                  rows.var[n * rows.var_stride + q]) /
                                 square(own.sd);
            self->sums[2 * q + 1] += 2 * log(own.sd);
        }
}

static double kl_divergence(prior *base, const double *sum_log_var, latents *space) {
    const guided *self = (const guided *)base;
    double kl = 0;
    for (size_t q = 0; q < base->end; q++) {
        const row_prior unit = unit_of(self, q);
        space->centre[q] = -unit.centre / unit.sd;
        space->unit_var[q] = 1 / square(unit.sd);
        space->spread_var[q] = square(self->guidance->spread[q] / unit.sd);
        kl += gaussian_kl((double)self->given->rows.total, self->sums[2 * q],
                          self->sums[2 * q + 1] - sum_log_var[q]);
    }
    return kl;
}

static void of_row(const prior *base, const latents *space, size_t row, conditional *own) {
    (void)space;
    for (size_t q = 0; q < base->end; q++) {
        const row_prior given = prior_of((const guided *)base, row, q);
        own[q] = (conditional){given.centre, square(given.sd), 0};
    }
}

static void store(const prior *base, bundle *out) {
    guide_put(((const guided *)base)->guidance, out);
}

static void adopt(prior *base) {
    ((guided *)base)->is_in_file_units = true;
}

static const prior_kind GUIDED = {add_sums, kl_divergence, of_row, .store = store, .adopt = adopt};

status guided_prior(const build_context *build, size_t first, prior **built, failure *error) {
    const size_t G = build->guided->count;
    guided *self = pool_take(build->memory, 1, sizeof *self);
    TRY(comm_check_pool(build->job->ranks, build->memory, error));
    *self = (guided){.base = {&GUIDED, first, G, &self->sums, 2 * G, .start_bytes = 0},
                     .guidance = build->guided,
                     .given = problem_table(build->job, TABLE_PRIOR_MEAN)};
    *built = &self->base;
    return STATUS_OK;
}
