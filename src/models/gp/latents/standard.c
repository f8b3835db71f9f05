/* In a fit the prior is N(centre, unit_var) with both at their best values, which is the ARD update
 * (docs/methods/gplvm.md, eq. 9); files hold the same model under N(0, I). */
#include "base/numbers.h"
#include "models/gp/latents/gaussian.h"
#include "models/gp/latents/prior.h"

/* A dimension that is off draws its means so close together that their variance is lost in the
 * rounding of their squares. So the sums are in quadruple precision. They go between the ranks in
 * parts: multiples of two grids, which add up exactly, and the rest. */
#ifdef __SIZEOF_FLOAT128__
typedef __float128 quadruple;
#else
typedef long double quadruple;
#endif

enum { PARTS = 3, SUMS_A_DIM = 2 * PARTS };

static void add_in_parts(quadruple value, double parts[PARTS]) {
    static const double grids[PARTS - 1] = {0x1p-20, 0x1p-56};
    for (size_t i = 0; i < PARTS; i++) {
        const double part =
            i + 1 < PARTS ? grids[i] * round((double)value / grids[i]) : (double)value;
        parts[i] += part;
        value -= part;
    }
}

static quadruple joined(const double parts[PARTS]) {
    return (quadruple)parts[0] + parts[1] + parts[2];
}

typedef struct {
    prior base;
    shard rows;
    bool is_fixed;
    double *sums; /* [Q, 2, PARTS]: of m and of m^2 + t over the rows */
} standard;

static void add_sums(prior *base, const double *x, row_moments rows) {
    (void)x;
    const standard *self = (const standard *)base;
    for (size_t q = base->first; q < base->end && self->rows.count > 0; q++) {
        const double origin = rows.mean[q];
        double sum = 0, squares = 0;
        for (size_t n = 0; n < self->rows.count; n++) {
            const double apart = rows.mean[n * rows.mean_stride + q] - origin;
            sum += apart;
            squares += square(apart) + rows.var[n * rows.var_stride + q];
        }
        const quadruple whole = (quadruple)self->rows.count * origin + sum;
        add_in_parts(whole, self->sums + q * SUMS_A_DIM);
        add_in_parts((whole + sum) * origin + squares, self->sums + q * SUMS_A_DIM + PARTS);
    }
}

static double kl_divergence(prior *base, const double *sum_log_var, latents *space) {
    const standard *self = (const standard *)base;
    const double N = (double)self->rows.total;
    double kl = 0;
    for (size_t q = base->first; q < base->end; q++) {
        const quadruple centre = joined(self->sums + q * SUMS_A_DIM) / N,
                        moment = joined(self->sums + q * SUMS_A_DIM + PARTS);
        space->centre[q] = self->is_fixed ? 0 : (double)centre;
        space->unit_var[q] = self->is_fixed ? 1 : (double)(moment / N - centre * centre);
        space->spread_var[q] = space->unit_var[q];
        space->kl[q] = gaussian_kl(N, self->is_fixed ? (double)moment : N,
                                   N * log(space->unit_var[q]) - sum_log_var[q]);
        kl += space->kl[q];
    }
    return kl;
}

static void of_row(const prior *base, const latents *space, size_t row, conditional *own) {
    (void)row;
    for (size_t q = base->first; q < base->end; q++)
        own[q] = (conditional){space->centre[q], space->unit_var[q], 0};
}

static void adopt(prior *base) {
    ((standard *)base)->is_fixed = true;
}

static const prior_kind STANDARD = {add_sums, kl_divergence, of_row, .adopt = adopt};

status standard_prior(const build_context *build, size_t first, prior **built, failure *error) {
    standard *self = pool_take(build->memory, 1, sizeof *self);
    TRY(comm_check_pool(build->job->ranks, build->memory, error));
    *self = (standard){.base = {&STANDARD, first, build->dims, &self->sums,
                                SUMS_A_DIM * build->dims, .start_bytes = 0},
                       .rows = build->vector->rows};
    *built = &self->base;
    return STATUS_OK;
}
