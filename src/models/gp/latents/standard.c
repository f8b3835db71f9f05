/* A row's coordinates are [m | log t]. In a fit the prior is N(centre, unit_var) with both at their
 * best values, which is the ARD update (docs/gplvm.md, eq. 9); files hold the same model under
 * N(0, I). */
#include <string.h>

#include "base/numbers.h"
#include "models/gp/latents/gaussian.h"
#include "models/gp/latents/latents.h"
#include "models/gp/sampling.h"

typedef struct {
    latents base;
    const problem *job;
    shard rows;
    size_t dims, points;
    const layout *vector;
    block mean, log_var;
    bool has_fixed_prior;
    double *var;                                 /* [rows, Q] */
    double *sum_mean, *sum_moment, *sum_log_var; /* [Q]: of m, m^2 + t and log t over the rows */
    double *sum_precision;                       /* [Q] */
} standard;

static void load(latents *base, const double *x) {
    standard *self = (standard *)base;
    const size_t Q = self->dims, stride = self->vector->per_row;
    const double *mean = x + self->mean.offset, *log_var = x + self->log_var.offset;
    for (size_t n = 0; n < self->rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            const double m = mean[n * stride + q], log_t = log_var[n * stride + q];
            const double t = self->var[n * Q + q] = exp(log_t);
            self->sum_mean[q] += m;
            self->sum_moment[q] += m * m + t;
            self->sum_log_var[q] += log_t;
        }
    base->rows =
        (row_moments){.mean = mean, .var = self->var, .mean_stride = stride, .var_stride = Q};
}

static double divergence(latents *base) {
    standard *self = (standard *)base;
    const double N = (double)self->rows.total;
    double kl = 0;
    for (size_t q = 0; q < self->dims; q++) {
        const bool fixed = self->has_fixed_prior;
        base->centre[q] = fixed ? 0 : self->sum_mean[q] / N;
        base->unit_var[q] = fixed ? 1 : self->sum_moment[q] / N - square(base->centre[q]);
        kl += gaussian_kl(N, fixed ? self->sum_moment[q] : N,
                          N * log(base->unit_var[q]) - self->sum_log_var[q]);
    }
    return kl;
}

static row_slopes begin_slopes(latents *base, double *gradient) {
    const standard *self = (const standard *)base;
    const layout *vector = self->vector;
    memset(gradient + vector->shared, 0, self->rows.count * vector->per_row * sizeof *gradient);
    return (row_slopes){gradient + self->mean.offset, gradient + self->log_var.offset,
                        vector->per_row, base->unit_var};
}

/* The curvature in a mean is the posterior's precision. Far from the optimum that may be much more
 * than 1 / S, so the larger of 1 / S and the best precision stands for it (docs/optimiser.md). */
static void pull_back(latents *base, const double *x, double *gradient, double *reach) {
    standard *self = (standard *)base;
    const size_t Q = self->dims, stride = self->vector->per_row;
    for (size_t n = 0; n < self->rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            const size_t mean = self->mean.offset + n * stride + q,
                         var = self->log_var.offset + n * stride + q;
            const double prior_var = base->unit_var[q], S = self->var[n * Q + q] / prior_var;
            const gaussian_slopes slopes = gaussian_less_kl(
                gradient[mean], gradient[var], x[mean] - base->centre[q], S, prior_var);
            const double precision = slopes.best_precision * S > 1 ? slopes.best_precision : 1 / S;
            gradient[mean] = slopes.of_mean;
            gradient[var] = slopes.of_log_var;
            reach[mean] = prior_var / precision;
            reach[var] = 2 / (precision * S);
            self->sum_precision[q] += precision;
        }
}

/* An inducing point is about as stiff as the N / M rows that it stands for. */
static double inducing_reach(const latents *base, size_t q, double columns, double stretch) {
    const standard *self = (const standard *)base;
    (void)columns;
    (void)stretch;
    return base->unit_var[q] * (double)self->points / self->sum_precision[q];
}

static size_t anchor_count(const standard *self) {
    return min_size(MOST_ANCHORS, self->rows.total);
}

static status store(latents *base, const double *x, bundle *out, failure *error) {
    standard *self = (standard *)base;
    const size_t Q = self->dims, rows = self->rows.count;
    double *mean = pool_doubles(&out->memory, rows, Q), *var = pool_doubles(&out->memory, rows, Q);
    double *information = pool_doubles(&out->memory, Q, 1);
    double *anchors = pool_doubles(&out->memory, anchor_count(self), Q);
    TRY(comm_check_pool(self->job->ranks, &out->memory, error));
    double *const sums[] = {self->sum_mean, self->sum_moment, self->sum_log_var};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        memset(sums[i], 0, Q * sizeof(double));
    load(base, x);
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        comm_sum(self->job->ranks, sums[i], Q);
    divergence(base);
    for (size_t q = 0; q < Q; q++)
        information[q] =
            (log(base->unit_var[q]) - self->sum_log_var[q] / (double)self->rows.total) / 2;
    for (size_t n = 0; n < rows; n++)
        for (size_t q = 0, i = n * Q; q < Q; q++, i++) {
            mean[i] = latents_in_file(base, q, base->rows.mean[n * base->rows.mean_stride + q]);
            var[i] = self->var[i] / base->unit_var[q];
        }
    sampling_take_rows(self->job, mean, Q, Q, anchor_count(self), anchors);
    bundle_put_rows(out, "params/latent_mean", mean, self->rows, Q);
    bundle_put_rows(out, "params/latent_var", var, self->rows, Q);
    bundle_put_vector(out, "information", information, Q);
    bundle_put_matrix(out, "posterior/anchors", anchors, anchor_count(self), Q);
    return STATUS_OK;
}

static void adopt(latents *base) {
    ((standard *)base)->has_fixed_prior = true;
}

static const latents_duties DUTIES = {load, divergence, begin_slopes, pull_back, store, adopt};
static const latents_kind STANDARD = {&DUTIES, inducing_reach};

status standard_latents(const workshop *shop, latents **built, failure *error) {
    const size_t Q = shop->dims;
    const shard rows = shop->vector->rows;
    pool *memory = shop->memory;
    standard *self = pool_take(memory, 1, sizeof *self);
    const latents base = latents_create(&STANDARD, Q, memory);
    TRY(comm_check_pool(shop->job->ranks, memory, error));
    *self =
        (standard){.base = base,
                   .job = shop->job,
                   .rows = rows,
                   .dims = Q,
                   .points = shop->points,
                   .vector = shop->vector,
                   .mean = {"latent_mean", SECTION_PER_ROW, AS_IT_IS, .axes = 1, .shape = {Q}},
                   .log_var = {"latent_var", SECTION_PER_ROW, LOGARITHM, .axes = 1, .shape = {Q}},
                   .var = pool_doubles(memory, rows.count, Q)};
    self->base.stored_bytes = 8 * (double)Q * (double)(2 * rows.count + anchor_count(self));
    self->base.stored_bytes_in_all = 16 * (double)Q * (double)rows.total;
    layout_add(shop->vector, &self->mean);
    layout_add(shop->vector, &self->log_var);
    exchange_reserve(shop->buffer, ZONE_SUMS, Q, &self->sum_mean, memory);
    exchange_reserve(shop->buffer, ZONE_SUMS, Q, &self->sum_moment, memory);
    exchange_reserve(shop->buffer, ZONE_SUMS, Q, &self->sum_log_var, memory);
    exchange_reserve(shop->buffer, ZONE_SLOPES, Q, &self->sum_precision, memory);
    *built = &self->base;
    return STATUS_OK;
}
