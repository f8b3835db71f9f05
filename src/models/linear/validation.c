#include "models/linear/validation.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "models/linear/refit.h"
#include "models/linear/ridge.h"
#include "models/linear/sample.h"
#include "models/linear/search.h"

/* Folds are scored until they hold ENOUGH_ROWS, or WIDE_ROWS with ENOUGH_ENTRIES. */
enum { FOLDS = 5, ENOUGH_ROWS = 2000, WIDE_ROWS = 200, ENOUGH_ENTRIES = 100000 };
#define COVERAGE 0.95
#define COVERING_SQUARE 3.8415 /* of a standard normal variable, at that coverage */
#define TOLERATED_MISFIT 0.05  /* of what the rival explains or leaves, whichever is less */
#define MISFIT_ERRORS 3        /* standard errors allowed for chance, beyond that */
#define NEGLIGIBLE_R2 1e-4     /* a fold is not fitted more closely than this */
#define SWAP_GAIN 4            /* how many times better the tables must do when exchanged */
#define CLEAR_LEAD 0.1         /* over ridge, which itself loses about m / n */

/* Squared errors of one held-out row, after those of the predictors. */
enum { BY_MEANS = PREDICTORS, ERRORS };

typedef struct {
    const fitter *fit;
    const comm *ranks, *alone;
    position best;
    paired_sample rows;
    size_t *fold; /* [rows] */
    size_t folds; /* those that are scored */
    /* Each rank fills in its folds' part of these, in the order of the folds. */
    double *errors; /* [held-out rows, ERRORS] */
    double *excess; /* [held-out rows, m]: the excess_var at which the entry is covered */
    double fitted[FOLDS];
} validator;

/* Runs of rows, or whole stimuli, so that a held-out row has no near copy among the others. */
static void assign_folds(validator *self, validation *out) {
    const size_t n = self->rows.X.rows, runs = min_size(n, SAMPLE_RUNS);
    out->by_stimulus = self->rows.stimuli >= FOLDS;
    size_t counts[FOLDS] = {0};
    for (size_t row = 0; row < n; row++) {
        const size_t stimulus = out->by_stimulus ? self->rows.stimulus[row] : NO_STIMULUS;
        self->fold[row] = (stimulus != NO_STIMULUS ? stimulus : row * runs / n) % FOLDS;
        counts[self->fold[row]]++;
    }
    while (self->folds < FOLDS && out->rows < ENOUGH_ROWS &&
           (out->rows < WIDE_ROWS || out->rows * self->rows.X.columns < ENOUGH_ENTRIES))
        out->rows += counts[self->folds++];
}

static size_t count_rows(const validator *self, size_t first_fold, size_t end_fold) {
    size_t count = 0;
    for (size_t row = 0; row < self->rows.X.rows; row++)
        count += self->fold[row] >= first_fold && self->fold[row] < end_fold;
    return count;
}

/* The rows of `from` outside the fold, and then those in it. */
static matrix split(const validator *self, size_t fold, matrix from, pool *memory) {
    const matrix to = mat(pool_doubles(memory, from.rows, from.columns), from.rows, from.columns);
    size_t next[2] = {0, from.rows - count_rows(self, fold, fold + 1)};
    for (size_t row = 0; to.at && row < from.rows; row++)
        matrix_copy(matrix_rows(from, row, 1), matrix_rows(to, next[self->fold[row] == fold]++, 1));
    return to;
}

static void subtract_means(matrix rows, const double *means) {
    for (size_t row = 0; row < rows.rows; row++)
        vector_add(-1, means, rows.columns, rows.at + row * rows.stride);
}

/* Leaves the residuals in `predicted`. */
static void note_errors(matrix Y, matrix predicted, double *errors) {
    matrix_add(-1, Y, predicted);
    for (size_t row = 0; row < Y.rows; row++) {
        const double *e = predicted.at + row * predicted.stride;
        errors[row * ERRORS] = vector_dot(e, e, Y.columns);
    }
}

/* For centred inputs. */
static void predict_by_own_gains(const recordings *data, matrix X, matrix predicted) {
    for (size_t i = 0; i < data->units; i++) {
        double cross = 0;
        for (size_t row = 0; row < data->inputs.rows; row++)
            cross += data->inputs.at[row * data->inputs.stride + i] *
                     data->outputs.at[row * data->outputs.stride + i];
        const bool varies = data->x.squares[i] > VARIANCE_FLOOR * data->rows;
        for (size_t row = 0; row < X.rows; row++)
            predicted.at[row * predicted.stride + i] =
                varies ? cross / data->x.squares[i] * X.at[row * X.stride + i] : 0;
    }
}

/* Solves eq. 12 for each residual. `X` is centred. */
static void note_excess(const fitter *part, matrix X, matrix residuals, double *excess) {
    const size_t m = X.columns;
    scratch room = part->room;
    double *variance = scratch_list(&room);
    network_residual_variance(&part->net, room, variance);
    const double usual = vector_sum(part->data.x.squares, m) / part->data.rows + VARIANCE_FLOOR;
    for (size_t row = 0; row < X.rows; row++) {
        const double distance = vector_dot(X.at + row * m, X.at + row * m, m) + VARIANCE_FLOOR;
        for (size_t i = 0; i < m; i++)
            excess[row * m + i] =
                (square(residuals.at[row * m + i]) / (COVERING_SQUARE * variance[i]) - 1) * usual /
                distance;
    }
}

static bool score_fold(validator *self, size_t fold, pool *memory) {
    const size_t m = self->rows.X.columns, held = count_rows(self, fold, fold + 1);
    const size_t kept = self->rows.X.rows - held, before = count_rows(self, 0, fold);
    const matrix all_X = split(self, fold, self->rows.X, memory);
    const matrix all_Y = split(self, fold, self->rows.Y, memory);
    const matrix predicted = mat(pool_doubles(memory, held, m), held, m);
    refit *part = pool_take(memory, 1, sizeof *part);
    failure ignored;
    if (memory->failed ||
        refit_open(part, self->fit, self->alone, matrix_rows(all_X, 0, kept),
                   matrix_rows(all_Y, 0, kept), memory, &ignored) != STATUS_OK ||
        !refit_from(part, self->best))
        return false;
    const recordings *data = &part->fit.data;
    const matrix X = matrix_rows(all_X, kept, held), Y = matrix_rows(all_Y, kept, held);
    double *errors = self->errors + before * ERRORS;
    self->fitted[fold] = fitter_explain(&part->fit, NULL);

    inference *inferred = &part->fit.likely.inferred;
    for (size_t first = 0; first < held; first += inferred->block) {
        const size_t count = min_size(inferred->block, held - first);
        inference_predict(inferred, &part->fit.net, matrix_rows(X, first, count), 1,
                          matrix_rows(predicted, first, count));
    }
    note_errors(Y, predicted, errors + BY_NETWORK);
    subtract_means(X, data->x.mean);
    subtract_means(Y, data->y.mean);
    note_excess(&part->fit, X, predicted, self->excess + before * m);
    matrix_zero(predicted);
    note_errors(Y, predicted, errors + BY_MEANS);
    predict_by_own_gains(data, X, predicted);
    note_errors(Y, predicted, errors + BY_DIAGONAL);
    if (!ridge_predict(data, X, memory, predicted))
        return false;
    note_errors(Y, predicted, errors + BY_RIDGE);
    return true;
}

/* The network's R^2 with unlimited rows lies about midway between those on fitted and on held-out
 * rows. A rival that beats even that has the better form, and not just the fewer parameters. */
static void conclude(const validator *self, validation *out) {
    double sums[ERRORS] = {0}, squares = 0;
    for (size_t row = 0; row < out->rows; row++)
        vector_add(1, self->errors + row * ERRORS, ERRORS, sums);
    const double total = sums[BY_MEANS] + VARIANCE_FLOOR;
    for (size_t k = 0; k < PREDICTORS; k++)
        out->explained[k] = 1 - sums[k] / total;
    out->fitted = vector_sum(self->fitted, self->folds) / (double)self->folds;
    out->best_rival = sums[BY_RIDGE] <= sums[BY_DIAGONAL] ? BY_RIDGE : BY_DIAGONAL;
    const double mean_lead = (sums[BY_NETWORK] - sums[out->best_rival]) / (double)out->rows;
    for (const double *e = self->errors; e < self->errors + out->rows * ERRORS; e += ERRORS)
        squares += square(e[BY_NETWORK] - e[out->best_rival] - mean_lead);
    const double rival = out->explained[out->best_rival], own = out->explained[BY_NETWORK];
    const double gap = rival - fmax(own, (own + out->fitted) / 2);
    out->shortfall = rival > 0 ? fmax(gap, 0) / rival : 0;
    const double chance = MISFIT_ERRORS * sqrt(squares) / total + NEGLIGIBLE_R2;
    out->misfit = rival > 0 && gap > TOLERATED_MISFIT * fmin(rival, 1 - rival) + chance;
    out->trails = rival > 0 && rival - own > chance;

    const size_t entries = out->rows * self->rows.X.columns;
    qsort(self->excess, entries, sizeof *self->excess, compare_doubles);
    out->excess_var = fmax(self->excess[(size_t)(COVERAGE * (double)entries)], 0);
}

/* If a fold breaks down, no rows count as held out. Collective. */
static status cross_validate(validator self, pool *memory, validation *out, failure *error) {
    const size_t m = self.rows.X.columns;
    *out = (validation){.sampled = self.rows.X.rows};
    assign_folds(&self, out);
    self.errors = pool_doubles(memory, out->rows, ERRORS);
    self.excess = pool_doubles(memory, out->rows, m);
    TRY(comm_check_pool(self.ranks, memory, error));
    bool done = true;
    status result = STATUS_OK;
    for (size_t fold = (size_t)self.ranks->rank; fold < self.folds && done;
         fold += (size_t)self.ranks->size) {
        pool passing = {0};
        done = score_fold(&self, fold, &passing);
        result = pool_check(&passing, error);
        pool_free(&passing);
    }
    TRY(comm_agree(self.ranks, result, error));
    comm_sum(self.ranks, self.errors, out->rows * ERRORS);
    comm_sum(self.ranks, self.excess, out->rows * m);
    comm_sum(self.ranks, self.fitted, FOLDS);
    if (comm_least(self.ranks, done))
        conclude(&self, out);
    else
        out->rows = 0;
    comm_broadcast(self.ranks, out, sizeof *out);
    pool_give_back(memory, self.excess);
    return STATUS_OK;
}

/* Sets self->best by a search on all of the sample. Local. */
static bool fit_afresh(const validator *self, pool *memory) {
    refit *whole = pool_take(memory, 1, sizeof *whole);
    failure ignored;
    if (!whole ||
        refit_open(whole, self->fit, self->alone, self->rows.X, self->rows.Y, memory, &ignored) !=
            STATUS_OK ||
        !refit_afresh(whole))
        return false;
    position_copy(search_best(&whole->fit, whole->solver.x), self->best);
    return true;
}

/* The share of its best rival's error that the network saves. */
static double lead_of(const validation *self) {
    return 1 - (1 - self->explained[BY_NETWORK]) /
                   (1 - self->explained[self->best_rival] + NEGLIGIBLE_R2);
}

/* The inverse of sigma^2 I + A A' is a multiple of I less a low-rank part. A network follows that
 * with a factor for nearly every other direction, or badly. With few rows its rivals do badly too,
 * and the sign is that it loses its lead over them. Only then are the tables tried the other way
 * round. Collective. */
static status try_swapped(validator self, size_t factors, pool *memory, validation *out,
                          failure *error) {
    const size_t m = self.rows.X.columns;
    const double own = out->explained[BY_NETWORK];
    const bool is_crowded = self.fit->plan.ard && 2 * factors >= m;
    const bool has_few_rows = (double)self.rows.X.rows * CLEAR_LEAD < (double)m;
    const bool trails = lead_of(out) < -CLEAR_LEAD;
    if (out->rows == 0 || !search_has_settled(self.fit) ||
        !(out->misfit || is_crowded || (has_few_rows && (trails || SWAP_GAIN * own < 1))))
        return STATUS_OK;
    const matrix X = self.rows.Y;
    self.rows.Y = self.rows.X;
    self.rows.X = X;
    self.best.x = pool_doubles(memory, position_x_length(self.best.most), 1);
    self.best.parametrisation_numbers =
        pool_doubles(memory, position_parametrisation_length(self.best.most), 1);
    TRY(comm_check_pool(self.ranks, memory, error));
    pool passing = {0};
    const bool done = fit_afresh(&self, &passing);
    const status result = comm_check_pool(self.ranks, &passing, error);
    pool_free(&passing);
    if (result != STATUS_OK || !comm_least(self.ranks, done))
        return result;
    validation swapped;
    TRY(cross_validate(self, memory, &swapped, error));
    const size_t needed = (size_t)*position_parametrisation(self.best).factors;
    out->swapped_factors = needed;
    out->swapped_explained = swapped.explained[BY_NETWORK];
    out->swapped_rival = swapped.explained[swapped.best_rival];
    const bool has_better_form = out->misfit
                                     ? SWAP_GAIN * swapped.shortfall < out->shortfall
                                     : is_crowded && !swapped.misfit && 2 * needed <= factors;
    const bool leads = has_few_rows && lead_of(&swapped) > CLEAR_LEAD &&
                       (trails || SWAP_GAIN * own < out->swapped_explained);
    out->is_swapped =
        swapped.rows > 0 && needed > 0 && out->swapped_explained > 0 && (has_better_form || leads);
    comm_broadcast(self.ranks, out, sizeof *out);
    return STATUS_OK;
}

static status validate_with(validator *self, pool *passing, validation *out, failure *error) {
    const problem *job = self->fit->job;
    self->fold = pool_take(passing, sample_rows(job), sizeof *self->fold);
    TRY(sample_gather(job, &self->fit->data, passing, &self->rows, error)); /* checks the pool */
    TRY(cross_validate(*self, passing, out, error));
    TRY(try_swapped(*self, (size_t)*position_parametrisation(self->best).factors, passing, out,
                    error));
    return problem_gives_up(job) ? FAIL(error, "the cross-validation was stopped") : STATUS_OK;
}

status validation_make(const fitter *fit, position best, validation *out, failure *error) {
    const comm *ranks = fit->job->ranks;
    *out = (validation){0};
    if (sample_rows(fit->job) < FOLDS)
        return STATUS_OK;
    comm alone = comm_split(ranks, ranks->rank);
    validator self = {.fit = fit, .ranks = ranks, .alone = &alone, .best = best};
    pool passing = {0};
    const status result = validate_with(&self, &passing, out, error);
    pool_free(&passing);
    comm_free(&alone);
    return result;
}

/* The sample, its copy for a fold, the results and the ridge, and a refit. */
double validation_bytes(const fitter *fit) {
    enum { TABLES = 6, SQUARES = 5 };
    const size_t n = sample_rows(fit->job), m = fit->data.units, r = min_size(n, m);
    return (double)(sizeof(double) * (TABLES * n * m + SQUARES * r * r)) + refit_bytes(fit, n);
}
