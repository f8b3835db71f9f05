/* --robust, by EM on a contaminated Student-t likelihood. Each round classifies every entry anew,
 * imputes the outliers from their rows' other entries, and weighs each row by how well the rest is
 * fitted (Lange, Little and Taylor 1989; docs/methods/noise.md). */
#include "base/numbers.h"
#include "models/gp/posterior/classifier.h"
#include "models/gp/terms/gaussian/robust/batches.h"
#include "models/gp/terms/gaussian/robust/causes.h"
#include "models/gp/terms/gaussian/robust/publish.h"
#include "models/gp/terms/gaussian/robust/screen.h"
#include "models/gp/terms/gaussian/robust/weights.h"
#include "models/gp/terms/reviser.h"

/* Until the first round. The degrees of freedom are few, so that a noisy row is not taken for
 * outliers. */
#define FIRST_FREEDOM 8.0
#define FIRST_SHARE 0.01

/* The share is learnt as if 1 of so many further entries had been an outlier. Beyond the most,
 * entries are not outliers but heavy-tailed, and each one dropped would make the next look
 * worse. */
#define PRIOR_ENTRIES 1000.0
#define MOST_SHARE 0.1

/* A column's width counts the entries within so many widths, be they inliers or outliers. A long
 * tail then widens it, and is not cut back a little more in each round. */
#define NEAR_WIDTHS 7.0

/* A round matters if it changes the class of this share of the outliers, or the weights' logarithms
 * by this much in the root mean square. */
#define CHANGED_ENTRIES 0.02
#define CHANGED_WEIGHTS 0.03

typedef struct {
    reviser base;
    const problem *job;
    const kernel_set *simd;
    view *table;
    const latents *space;
    size_t dims;
    size_t free_dims;                /* Q, or 0 where the rows' latents are known */
    double *spread, *leeway;         /* [D], as in contaminated_t */
    double *freedom, *share, *width; /* slices of the state */
} robust;

static contaminated_t likelihood_of(const robust *self) {
    return (contaminated_t){*self->freedom, *self->share, self->spread, self->leeway, self->width};
}

static void take_up(reviser *base) {
    const robust *self = (const robust *)base;
    const contaminated_t likelihood = likelihood_of(self);
    imputations_take_up(self->job->ranks, &likelihood, &self->table->Y);
}

/* A rare treatment with a large effect looks like an extreme value, and once left out it would
 * never be fitted. */
static status readmit_effects(const robust *self, failure *error) {
    const targets *Y = &self->table->Y;
    const size_t D = Y->data->columns;
    pool memory = {0};
    cause *causes;
    const status result =
        causes_find(self->job->ranks, Y, self->space, self->dims, &memory, &causes, error);
    for (size_t i = 0; result == STATUS_OK && i < Y->data->rows.count * D; i++)
        if (cause_reaches(&causes[i % D], row_moments_from(self->space->rows, i / D).mean))
            targets_set_fill(Y, i / D, i % D, NAN);
    pool_free(&memory);
    return result;
}

/* With known latents, what the other columns say of an entry is not needed, and a narrow peak must
 * not be taken for an outlier before the functions have had their chance. */
static status start(reviser *base, const reviser *earlier, failure *error) {
    const robust *self = (const robust *)base;
    targets *Y = &self->table->Y;
    const extreme_values *extremes = problem_extremes(self->job, TABLE_DATA);
    const size_t D = Y->data->columns;
    *self->freedom = FIRST_FREEDOM;
    *self->share = FIRST_SHARE;
    for (size_t d = 0; d < D; d++)
        self->width[d] = 1;
    imputations_clear(Y);
    for (size_t n = 0; n < Y->data->rows.count; n++)
        for (size_t d = 0; d < D; d++)
            if (extremes_include(extremes, d, Y->data->values[n * D + d]))
                targets_set_fill(Y, n, d, 0);
    const contaminated_t likelihood = likelihood_of(self);
    TRY(self->free_dims > 0
            ? screen_rows(self->simd, self->table,
                          earlier ? ((const robust *)earlier)->table : NULL, &likelihood, error)
            : readmit_effects(self, error));
    return batches_readmit(self->job, Y, error);
}

typedef struct {
    double outliers, changed,
        moved; /* entries; entries whose class changed; squared changes in log weight */
} tally;

typedef struct {
    const robust *self;
    const snapshot *now;
    contaminated_t likelihood;
    outlier_classifier classifier;
    double *y, *mean, *var; /* [D]; [POSTERIOR_LANES, D] each */
    double *near; /* [D, 2]: the count of a column's entries that are not far off, and their squared
                     standard residuals */
    row_misfit *misfits; /* [rows] */
    tally sums;
} classification;

/* By the tangent. `var` is the predictive variance. A row whose outliers have changed is about to
 * move, and is measured where it will go. */
static row_misfit measure_misfit(const classification *it, const double *S, const double *var,
                                 bool will_move) {
    const tangent *line = &it->classifier.line;
    const double *noise_var = it->now->functions->noise_var;
    row_misfit misfit = {0};
    for (size_t d = 0; d < line->columns; d++) {
        if (line->precision[d] == 0)
            continue;
        double expected = square(will_move ? line->residual[d] : it->y[d] - tangent_mean(line, d));
        for (size_t q = 0; S && q < line->dims; q++)
            expected += square(tangent_slopes(line, q)[d]) * S[q];
        misfit.squares += (expected + var[d]) / noise_var[d] - 1;
        misfit.allowance += outlier_allowance(noise_var[d], var[d]) / noise_var[d];
        misfit.entries++;
    }
    return misfit;
}

static void add_near_entries(const classification *it, double weight) {
    const tangent *line = &it->classifier.line;
    for (size_t d = 0; d < line->columns; d++) {
        const double squared =
            weight * square(line->residual[d]) / it->now->functions->noise_var[d];
        if (squared < square(NEAR_WIDTHS) * it->likelihood.width[d]) {
            it->near[2 * d]++;
            it->near[2 * d + 1] += squared;
        }
    }
}

static void classify_row(classification *it, size_t n, const double *mean, const double *var) {
    const targets *Y = &it->self->table->Y;
    const row_moments row = row_moments_from(it->now->rows, n);
    targets_load_entries(Y, n, it->y);
    classifier_linearise(&it->classifier, it->now->functions, row, mean, var);
    it->classifier.line.held = snapshot_cavity(it->now, n);
    it->sums.outliers += (double)classifier_find_outliers(&it->classifier, &it->likelihood, it->y,
                                                          row.mean, targets_weight(Y, n));
    const double changed_before = it->sums.changed;
    for (size_t d = 0; d < Y->data->columns; d++) {
        const bool is_outlier = it->classifier.is_outlier[d];
        it->sums.changed += is_outlier != targets_is_outlier(Y, n, d);
        targets_set_fill(Y, n, d, is_outlier ? tangent_predict(&it->classifier.line, d) : NAN);
    }
    add_near_entries(it, targets_weight(Y, n));
    it->misfits[n] = measure_misfit(it, row.var, var, it->sums.changed > changed_before);
}

static void weigh_rows(classification *it) {
    const targets *Y = &it->self->table->Y;
    weights_forgive_edges(it->self->job->ranks, it->misfits, Y->data->rows.count);
    weights_fit_likelihood(it->self->job->ranks, it->misfits, Y->data->rows.count, &it->likelihood);
    for (size_t n = 0; n < Y->data->rows.count; n++) {
        const double weight =
            contaminated_t_weight(&it->likelihood, it->misfits[n].entries, it->misfits[n].squares);
        it->sums.moved += square(log(weight / targets_weight(Y, n)));
        targets_imputation(Y, n)->weight = weight;
    }
}

static status revise(reviser *base, const snapshot *now, double *x, bool *matters, failure *error) {
    const robust *self = (const robust *)base;
    const targets *Y = &self->table->Y;
    const size_t D = Y->data->columns, rows = Y->data->rows.count;
    (void)x;
    classification it = {
        .self = self,
        .now = now,
        .likelihood = likelihood_of(self),
        .classifier = classifier_create(
            self->simd, D, self->free_dims > 0 ? now->functions->dims : 0, now->memory),
        .y = pool_doubles(now->memory, D, 1),
        .mean = pool_doubles(now->memory, POSTERIOR_LANES, D),
        .var = pool_doubles(now->memory, POSTERIOR_LANES, D),
        .near = pool_doubles(now->memory, D, 2),
        .misfits = pool_take(now->memory, rows, sizeof(row_misfit))};
    TRY(comm_check_pool(self->job->ranks, now->memory, error));
    now->functions->robust = it.likelihood;
    for (size_t n = 0; n < rows; n++) {
        const size_t lane = n % POSTERIOR_LANES;
        if (lane == 0)
            posterior_at_points(now->functions, row_moments_from(now->rows, n),
                                min_size(POSTERIOR_LANES, rows - n), it.mean, it.var);
        snapshot_add_departure(now, n, it.mean + lane * D);
        classify_row(&it, n, it.mean + lane * D, it.var + lane * D);
    }
    weigh_rows(&it);
    comm_sum(self->job->ranks, (double *)&it.sums, sizeof it.sums / sizeof(double));
    comm_sum(self->job->ranks, it.near, 2 * D);
    for (size_t d = 0; d < D; d++)
        self->width[d] = fmax(1, it.near[2 * d + 1] / fmax(1, it.near[2 * d]));
    *self->freedom = it.likelihood.freedom;
    *self->share = fmin(MOST_SHARE, (it.sums.outliers + 1) / (Y->entries + PRIOR_ENTRIES));
    *matters |= it.sums.changed > CHANGED_ENTRIES * it.sums.outliers ||
                it.sums.moved > square(CHANGED_WEIGHTS) * (double)Y->data->rows.total;
    return STATUS_OK;
}

static status warn_of_causes(const robust *self, pool *memory, bundle *out, failure *error) {
    const targets *Y = &self->table->Y;
    cause *causes;
    TRY(causes_find(self->job->ranks, Y, self->space, self->dims, memory, &causes, error));
    size_t d = 0;
    while (d < Y->data->columns && !causes[d].exists)
        d++;
    if (d < Y->data->columns)
        bundle_add_line(
            out, "summary/warnings",
            "The outliers in column %s lie mostly where input %s is about %.3g, so "
            "they may be a true effect of it. Compare a fit without --robust.",
            text_name_or_number(&Y->data->column_names, d).text,
            text_name_or_number(&problem_inputs(self->job)->column_names, causes[d].input).text,
            causes[d].theirs);
    return STATUS_OK;
}

static status publish(reviser *base, const snapshot *now, bundle *out, failure *error) {
    const robust *self = (const robust *)base;
    const contaminated_t likelihood = likelihood_of(self);
    if (self->free_dims == 0)
        TRY(warn_of_causes(self, now->memory, out, error));
    return robust_publish(self->job, &self->table->Y, &likelihood, now->functions->noise_var, out,
                          error);
}

static const reviser_kind ROBUST = {start, revise, take_up, .publish = publish};

static void describe_columns(const robust *self) {
    const view *table = self->table;
    const size_t D = table->Y.data->columns;
    for (size_t d = 0; d < D; d++) {
        const double offset = table->columns.offset[d], scale = table->columns.scale[d],
                     spread = table->columns.spread[d] / scale, *limits = table->usual.limits;
        const double furthest = fmax(offset - limits[d], limits[D + d] - offset) / scale;
        self->spread[d] = spread > 0 ? spread : sqrt(table->Y.variance);
        self->leeway[d] =
            table->usual.is_near_constant[d] ? fmax(0, furthest) + self->spread[d] : 0;
    }
}

reviser *robust_reviser(const build_context *build, view *table, const latents *space) {
    if (!build->job->settings->robust)
        return NULL;
    const size_t D = table->Y.data->columns;
    const double rows = (double)table->Y.data->rows.count;
    robust *self = pool_take(build->memory, 1, sizeof *self);
    double *spread = pool_doubles(build->memory, D, 1), *leeway = pool_doubles(build->memory, D, 1);
    if (!self || !spread || !leeway)
        return NULL;

    const double classification_bytes =
        8 * (3 * rows + (double)D * (double)(2 * POSTERIOR_LANES + 3 * build->dims));
    *self = (robust){
        .base = {&ROBUST, .passing_bytes = fmax(classification_bytes, screen_bytes(table->Y.data)),
                 .result_bytes = 8 * (double)table->Y.data->rows.total},
        .job = build->job,
        .simd = build->simd,
        .table = table,
        .space = space,
        .dims = build->dims,
        .free_dims = space->kind->learnt ? build->dims : 0,
        .spread = spread,
        .leeway = leeway};
    describe_columns(self);
    state_reserve(build->state, 1, &self->freedom, build->memory);
    state_reserve(build->state, 1, &self->share, build->memory);
    state_reserve(build->state, D, &self->width, build->memory);
    return &self->base;
}
