/* Rows with parameters: a row's coordinates are [m | log t]. Priors share out the dimensions. */
#include <string.h>

#include "base/numbers.h"
#include "models/gp/latents/gaussian.h"
#include "models/gp/latents/prior.h"
#include "models/gp/sampling.h"

enum { PRIORS = 2 };

typedef struct {
    latents base;
    const problem *job;
    shard rows;
    size_t dims, points;
    const layout *vector;
    block mean, log_var;
    prior *priors[PRIORS + 1];           /* ended by null */
    double *var;                         /* [rows, Q] */
    conditional *own;                    /* [Q], of the row in hand */
    double *sum_log_var, *sum_precision; /* [Q], over the rows */
} free_rows;

static void load(latents *base, const double *x) {
    free_rows *self = (free_rows *)base;
    const size_t Q = self->dims, stride = self->vector->per_row;
    const double *log_var = x + self->log_var.offset;
    for (size_t n = 0; n < self->rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            self->var[n * Q + q] = exp(log_var[n * stride + q]);
            self->sum_log_var[q] += log_var[n * stride + q];
        }
    base->rows = (row_moments){
        .mean = x + self->mean.offset, .var = self->var, .mean_stride = stride, .var_stride = Q};
    for (prior **one = self->priors; *one; one++)
        (*one)->kind->add_sums(*one, x, base->rows);
}

static double divergence(latents *base) {
    free_rows *self = (free_rows *)base;
    double kl = 0;
    for (prior **one = self->priors; *one; one++)
        kl += (*one)->kind->divergence(*one, self->sum_log_var, base);
    return kl;
}

static row_slopes begin_slopes(latents *base, double *gradient) {
    const free_rows *self = (const free_rows *)base;
    const layout *vector = self->vector;
    memset(gradient + vector->shared, 0, self->rows.count * vector->per_row * sizeof *gradient);
    return (row_slopes){gradient + self->mean.offset, gradient + self->log_var.offset,
                        vector->per_row, base->unit_var};
}

/* The curvature in a mean is the posterior's precision. Far from the optimum that may be much more
 * than 1 / S, so the larger of 1 / S and the best precision stands for it (docs/optimiser.md).
 * Inducing points feel only the data's share of it, which is summed in units of 1 / `spread_var`.
 */
static void pull_back(latents *base, const double *x, double *gradient, double *reach) {
    free_rows *self = (free_rows *)base;
    const size_t Q = self->dims, stride = self->vector->per_row;
    for (size_t n = 0; n < self->rows.count; n++) {
        for (prior **one = self->priors; *one; one++)
            (*one)->kind->of_row(*one, base, n, self->own);
        for (size_t q = 0; q < Q; q++) {
            const size_t mean = self->mean.offset + n * stride + q,
                         var = self->log_var.offset + n * stride + q;
            const double prior_var = self->own[q].var, tied = 1 + self->own[q].coupling,
                         S = self->var[n * Q + q] / prior_var;
            const gaussian_slopes slopes =
                gaussian_less_kl(gradient[mean], gradient[var] * (prior_var / base->unit_var[q]),
                                 x[mean] - self->own[q].centre, S, prior_var);
            const double precision =
                slopes.best_precision * S > tied ? slopes.best_precision : tied / S;
            gradient[mean] = slopes.of_mean;
            gradient[var] = slopes.of_log_var + self->own[q].coupling / 2;
            reach[mean] = prior_var / precision;
            reach[var] = 2 / (precision * S);
            self->sum_precision[q] += precision + (base->spread_var[q] / prior_var - 1) *
                                                      fmax(0, slopes.best_precision - 1);
        }
    }
    for (prior **one = self->priors; *one; one++)
        if ((*one)->kind->add_slopes)
            (*one)->kind->add_slopes(*one, base);
}

static void pull_back_shared(const latents *base, pace speed, double *gradient, double *reach) {
    for (prior *const *one = ((const free_rows *)base)->priors; *one; one++)
        if ((*one)->kind->pull_back)
            (*one)->kind->pull_back(*one, speed, gradient, reach);
}

/* An inducing point is about as stiff as the N / M rows that it stands for. */
static double inducing_reach(const latents *base, size_t q, double columns, double stretch) {
    const free_rows *self = (const free_rows *)base;
    (void)columns;
    (void)stretch;
    return base->spread_var[q] * (double)self->points / self->sum_precision[q];
}

static size_t anchor_count(const free_rows *self) {
    return min_size(MOST_ANCHORS, self->rows.total);
}

/* Outside an evaluation. Collective. */
static void take_up(free_rows *self, const double *x) {
    memset(self->sum_log_var, 0, self->dims * sizeof(double));
    for (prior **one = self->priors; *one; one++)
        memset(*(*one)->sums, 0, (*one)->sum_count * sizeof(double));
    load(&self->base, x);
    comm_sum(self->job->ranks, self->sum_log_var, self->dims);
    for (prior **one = self->priors; *one; one++)
        comm_sum(self->job->ranks, *(*one)->sums, (*one)->sum_count);
    divergence(&self->base);
}

static status store(latents *base, const double *x, bundle *out, failure *error) {
    free_rows *self = (free_rows *)base;
    const size_t Q = self->dims, rows = self->rows.count;
    double *mean = pool_doubles(&out->memory, rows, Q), *var = pool_doubles(&out->memory, rows, Q);
    double *information = pool_doubles(&out->memory, Q, 1);
    double *anchors = pool_doubles(&out->memory, anchor_count(self), Q);
    TRY(comm_check_pool(self->job->ranks, &out->memory, error));
    take_up(self, x);
    for (size_t q = 0; q < Q; q++)
        information[q] =
            (log(base->spread_var[q]) - self->sum_log_var[q] / (double)self->rows.total) / 2;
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
    for (prior **one = self->priors; *one; one++)
        if ((*one)->kind->store)
            (*one)->kind->store(*one, out);
    return STATUS_OK;
}

static void adopt(latents *base) {
    for (prior **one = ((free_rows *)base)->priors; *one; one++)
        (*one)->kind->adopt(*one);
}

static const latents_duties DUTIES = {load,  divergence, begin_slopes, pull_back, pull_back_shared,
                                      store, adopt};
static const latents_kind FREE = {&DUTIES, inducing_reach};

status free_latents(const workshop *shop, latents **built, failure *error) {
    const size_t Q = shop->dims;
    const shard rows = shop->vector->rows;
    pool *memory = shop->memory;
    free_rows *self = pool_take(memory, 1, sizeof *self);
    const latents base = latents_create(&FREE, Q, memory);
    TRY(comm_check_pool(shop->job->ranks, memory, error));
    *self =
        (free_rows){.base = base,
                    .job = shop->job,
                    .rows = rows,
                    .dims = Q,
                    .points = shop->points,
                    .vector = shop->vector,
                    .mean = {"latent_mean", SECTION_PER_ROW, AS_IT_IS, .axes = 1, .shape = {Q}},
                    .log_var = {"latent_var", SECTION_PER_ROW, LOGARITHM, .axes = 1, .shape = {Q}},
                    .var = pool_doubles(memory, rows.count, Q),
                    .own = pool_take(memory, Q, sizeof(conditional))};
    self->base.stored_bytes = 8 * (double)Q * (double)(2 * rows.count + anchor_count(self));
    self->base.stored_bytes_in_all = 16 * (double)Q * (double)rows.total;
    layout_add(shop->vector, &self->mean);
    layout_add(shop->vector, &self->log_var);
    prior_builder *const builders[PRIORS] = {
        guided_prior, problem_table(shop->job, TABLE_TIME) ? chain_prior : standard_prior};
    for (size_t i = 0; i < PRIORS; i++) {
        TRY(builders[i](shop, i > 0 ? self->priors[i - 1]->end : 0, &self->priors[i], error));
        exchange_reserve(shop->buffer, ZONE_SUMS, self->priors[i]->sum_count, self->priors[i]->sums,
                         memory);
    }
    exchange_reserve(shop->buffer, ZONE_SUMS, Q, &self->sum_log_var, memory);
    exchange_reserve(shop->buffer, ZONE_SLOPES, Q, &self->sum_precision, memory);
    *built = &self->base;
    return STATUS_OK;
}
