#include "models/gp/terms/view.h"

#include <string.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "models/gp/terms/collapsed/robust/mends.h"

static status centre(const workshop *shop, view *self, failure *error) {
    const problem *job = shop->job;
    const status result = centring_find(
        job->ranks, problem_data(job), job->settings->robust ? self->usual.limits : NULL,
        job->settings->standardize, job->log, shop->memory, &self->columns, error);
    if (result == STATUS_BAD_INPUT && job->is_only_scored)
        failure_describe(error, "once a fold's rows are held out, %s", error->message);
    return result;
}

status view_open(const workshop *shop, view *self, failure *error) {
    const problem *job = shop->job;
    const table *data = problem_data(job);
    if (!shop->stored &&
        (job->settings->robust || job->settings->noise_model.value == NOISE_COLUMN))
        TRY(ranges_find(job, data, problem_wild(job, TABLE_DATA), shop->memory, &self->usual,
                        error));
    if (shop->stored)
        self->columns =
            (centring){.offset = (double *)bundle_doubles(shop->stored, "params/offset"),
                       .scale = (double *)bundle_doubles(shop->stored, "params/scale")};
    else
        TRY(centre(shop, self, error));
    TRY(targets_create(job->ranks, data, self->columns.offset, self->columns.scale, shop->memory,
                       &self->Y, error));
    if (!shop->stored && job->settings->robust)
        self->Y.variance = centring_variance(&self->columns, data->columns);
    return shop->stored ? mends_read(job, shop->stored, shop->memory, &self->Y, error)
                        : covariates_measure(job, shop->memory, &self->covariates, error);
}

status view_open_draft(const workshop *shop, const view *whole, bool fills_gaps, view *self,
                       failure *error) {
    self->usual = whole->usual;
    self->columns = whole->columns;
    self->covariates = whole->covariates;
    TRY(targets_create(shop->job->ranks, problem_data(shop->job), self->columns.offset,
                       self->columns.scale, shop->memory, &self->Y, error));
    self->Y.variance = whole->Y.variance;
    self->fills_gaps = fills_gaps && targets_have_gaps(&self->Y);
    if (self->fills_gaps)
        targets_join_patterns(&self->Y);
    return STATUS_OK;
}

void view_build(const workshop *shop, const recipe *parts, const latents *space, const grid *ranks,
                dealing deal, view *self) {
    const size_t M = shop->points + shop->covariates, D = self->Y.data->columns,
                 G = runs_most_patterns(&self->Y, M);
    const bool uncertain = space->kind->learnt;
    exchange *buffer = shop->buffer;
    pool *memory = shop->memory;
    workshop all_features = *shop; /* the passes treat them alike */
    all_features.points = M;
    self->passes = parts->statistics(&all_features, &self->Y, uncertain);
    if (self->passes)
        self->features =
            covariates_add(shop, parts->covariance(shop, space, D, self->passes->lanes),
                           shop->stored ? NULL : &self->covariates, D);
    self->noise = parts->noise(shop, &self->Y, &self->columns, &self->usual);
    if (!self->noise)
        return;
    const size_t totals = totals_length(self->noise->levels);
    self->algebra = bound_create(shop->job, &self->Y, self->noise->levels, M, shop->covariates,
                                 ranks, deal, memory);
    if (uncertain)
        exchange_reserve(buffer, ZONE_PATTERNS, G * pair_count(M), &self->sums.pairs, memory);
    exchange_reserve(buffer, ZONE_PATTERNS, G * M * M, &self->sums.gram, memory);
    exchange_reserve(buffer, ZONE_PATTERNS, runs_most_columns(&self->Y, M) * M, &self->sums.cross,
                     memory);
    exchange_reserve(buffer, ZONE_SOLVED, M * M, &self->of_K, memory);
    exchange_reserve(buffer, ZONE_SOLVED, totals, &self->totals, memory);
    exchange_reserve(buffer, ZONE_SLOPES, totals, &self->roots_totals, memory);
}

/* With scattered gaps the patterns' arrays are nearly all of a fit's memory. So their slopes take
 * the place of their sums, which nothing needs by then. */
static sum_slopes slopes_of(const view *self) {
    return (sum_slopes){self->sums.run, .of_pairs = self->sums.pairs, .of_gram = self->sums.gram,
                        .of_cross = self->sums.cross};
}

static matrix of_K(const view *self) {
    return mat(self->of_K, self->features->points, self->features->points);
}

static row_pass pass_over(const view *self, const latents *space) {
    return (row_pass){self->features, rows_of_job(self->job, space->rows), self->algebra.whitener,
                      self->algebra.square};
}

targets view_for_start(const view *self) {
    const targets *Y = &self->Y;
    targets scaled = *Y;
    scaled.scale = self->noise->start_scale;
    scaled.variance = 0;
    for (size_t place = 0; place < Y->data->columns; place++) {
        const size_t d = Y->order[place];
        scaled.variance +=
            Y->squares[place] * square(Y->scale[d] / scaled.scale[d]) / fmax(1, Y->cells);
    }
    return scaled;
}

void view_take_up(view *self) {
    if (self->fills_gaps)
        targets_measure(self->job->ranks, &self->Y);
    self->passes->kind->fill(self->passes);
}

bool view_load(view *self, const double *x) {
    const double began = machine_seconds();
    const matrix K = self->algebra.square;
    self->levels = self->noise->kind->load(self->noise, x);
    self->features->kind->load(self->features, x);
    self->features->kind->fill_K(self->features, K);
    const bool factored = bound_whiten(&self->algebra, K, *self->jitter);
    self->algebra_seconds += machine_seconds() - began;
    return factored;
}

bool view_add_sums(view *self, const latents *space, pattern_run run) {
    self->sums.run = run;
    const double began = machine_seconds();
    const row_pass pass = pass_over(self, space);
    const bool done = self->passes->kind->forward(self->passes, &pass, &self->sums);
    self->row_seconds += machine_seconds() - began;
    return done;
}

static bool is_at_last_run(const view *self) {
    return self->sums.run.first + self->sums.run.count == self->Y.pattern_count;
}

bool view_find_slopes(view *self) {
    const double began = machine_seconds();
    const sum_slopes slopes = slopes_of(self);
    const bool done =
        bound_find_slopes(&self->algebra, self->levels, &self->sums, &slopes, view_totals(self));
    if (done && is_at_last_run(self))
        bound_find_slopes_in_K(&self->algebra, of_K(self));
    self->algebra_seconds += machine_seconds() - began;
    return done;
}

/* What does not come from rows is added by the root alone. */
bool view_carry_back(view *self, const latents *space, row_slopes of_rows, bool is_root) {
    const double began = machine_seconds();
    const sum_slopes slopes = slopes_of(self);
    const row_pass pass = pass_over(self, space);
    bound_finish_slopes(&self->algebra, &slopes);
    if (is_root && is_at_last_run(self)) {
        memcpy(self->roots_totals, self->totals,
               totals_length(self->noise->levels) * sizeof(double));
        self->features->kind->carry_back_K(self->features, of_K(self), pass.scratch);
    }
    const bool done = self->passes->kind->backward(self->passes, &pass, &slopes, of_rows);
    self->row_seconds += machine_seconds() - began;
    return done;
}

void view_pull_back(const view *self, const double *x, pace speed, double *gradient,
                    double *reach) {
    self->features->kind->pull_back(self->features, x, speed, gradient, reach);
    self->noise->kind->pull_back(self->noise, x, (const bound_totals *)self->roots_totals, speed,
                                 gradient, reach);
}
