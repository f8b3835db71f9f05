#include "models/gp/summary/diagnostics/survey.h"

#include "base/numbers.h"
#include "models/gp/data/leading.h"
#include "models/gp/data/sampling.h"
#include "models/gp/posterior/classifier.h"
#include "models/gp/terms/gaussian/noise/noise.h"

enum { LEAST_ROWS = 100, MOST_ROWS = 1000, MOST_ENTRIES = 400000 };

#define TAIL 4.5 /* widths. A Gaussian has 7 in a million beyond. */
#define LEAST_KEPT \
    0.25 /* of an entry's error. Where less stays in its residual, the tangent is no guide. */
#define LEAST_SPARE 3.5 /* entries of a row, beyond those that inferring its latent takes */
#define CLIP 3.0        /* likewise: so that one entry is no direction */

/* Sums over a column's entries y, and the sizes of their standard residuals. */
typedef struct {
    double y, y_squares, size, size_squares, products;
} size_moments;

typedef struct {
    const problem *job;
    const targets *Y;
    const snapshot *now;
    outlier_classifier classifier;
    matrix standard,
        kept; /* [this rank's sampled rows, D]: residual / its sd, NaN if unseen; 1 - leverage */
    double *y, *mean, *var; /* [D] */
    size_moments *moments;  /* [D] */
    residual_survey *out;
} survey;

static size_t sample_size(const table *data) {
    return min_size(data->rows.total,
                    min_size(MOST_ROWS, max_size(LEAST_ROWS, MOST_ENTRIES / data->columns)));
}

static void add_moments(double y, double size, size_moments *sums) {
    sums->y += y;
    sums->y_squares += square(y);
    sums->size += size;
    sums->size_squares += square(size);
    sums->products += y * size;
}

static double correlation_of(const size_moments *sums, double count) {
    const double variances = (count * sums->y_squares - square(sums->y)) *
                             (count * sums->size_squares - square(sums->size));
    return variances > 0 ? (count * sums->products - sums->y * sums->size) / sqrt(variances) : 0;
}

static void survey_row(survey *it, size_t n) {
    const size_t D = it->standard.columns, i = it->standard.rows++;
    const double *point = row_moments_from(it->now->rows, n).mean;
    posterior *fit = it->now->functions;
    tangent *line = &it->classifier.line;
    targets_load_entries(it->Y, n, it->y);
    posterior_at_points(fit, row_moments_from(it->now->rows, n), 1, it->mean, it->var);
    snapshot_add_departure(it->now, n, it->mean);
    it->out->nystrom_var += posterior_nystrom_var(fit, point);
    classifier_linearise(&it->classifier, fit, row_moments_from(it->now->rows, n), it->mean,
                         it->var);
    line->held = snapshot_cavity(it->now, n);
    for (size_t d = 0; d < D; d++)
        line->precision[d] = isnan(it->y[d]) || targets_is_outlier(it->Y, n, d)
                                 ? 0
                                 : targets_weight(it->Y, n) / it->classifier.var[d];
    tangent_solve(line, it->y, point);
    tangent_find_variances(line);
    for (size_t d = 0; d < D; d++) {
        column_residuals *column = &it->out->of[d];
        const double kept = it->kept.at[i * D + d] = tangent_kept(line, d);
        it->standard.at[i * D + d] = NAN;
        if (line->precision[d] == 0)
            continue;
        it->standard.at[i * D + d] =
            line->residual[d] * sqrt(line->precision[d] / fmax(kept, LEAST_KEPT));
        add_moments(it->y[d], fmin(CLIP, fabs(it->standard.at[i * D + d])), &it->moments[d]);
        column->entries++;
        column->leverage += 1 - kept;
        column->width += sqrt(fabs(it->standard.at[i * D + d]));
    }
}

static void finish_columns(const survey *it) {
    const size_t D = it->standard.columns;
    comm_sum(it->job->ranks, (double *)it->out->of, D * sizeof(column_residuals) / sizeof(double));
    comm_sum(it->job->ranks, (double *)it->moments, D * sizeof(size_moments) / sizeof(double));
    for (column_residuals *column = it->out->of; column < it->out->of + D; column++) {
        column->growth = correlation_of(&it->moments[column - it->out->of], column->entries);
        column->width = variance_by_roots(column->width / fmax(1, column->entries));
        column->leverage /= fmax(1, column->entries);
    }
}

/* A row with few entries to spare may be on a wrong branch of the embedding, however clean it
 * is. */
static bool is_well_determined(const survey *it, size_t n) {
    double spare = 0;
    for (size_t i = n * it->kept.columns; i < (n + 1) * it->kept.columns; i++)
        spare += isnan(it->standard.at[i]) ? 0 : it->kept.at[i];
    return !it->now->rows.var || spare > LEAST_SPARE;
}

/* A narrow column is held against the fit's noise, or the widest column: its tails do no harm.
 * Leaves in `standard` what has independent entries if the fit is right, less the directions that
 * inferring the latents has taken up. */
static void measure_tails(const survey *it) {
    const size_t D = it->standard.columns;
    enum { ENTRIES, TAIL_ROWS, TAIL_SQUARES, SUMS };
    double sums[SUMS] = {0}, furthest = 0, least_width = NOISE_FLOOR;
    for (size_t d = 0; d < D; d++)
        least_width = fmin(1, fmax(least_width, it->out->of[d].width));
    for (size_t n = 0; n < it->standard.rows; n++) {
        double *row = it->standard.at + n * D, entries = 0;
        bool has_tail = false;
        const double tail = is_well_determined(it, n) ? TAIL : INFINITY;
        for (size_t d = 0; d < D; d++) {
            const double z =
                isnan(row[d]) ? 0 : row[d] / sqrt(fmax(least_width, it->out->of[d].width));
            entries += !isnan(row[d]);
            has_tail |= fabs(z) > tail;
            sums[TAIL_SQUARES] += fabs(z) > tail ? square(z) : 0;
            furthest = fmax(furthest, fabs(z));
            row[d] = fmax(-CLIP, fmin(CLIP, z)) * sqrt(it->kept.at[n * D + d]);
        }
        sums[ENTRIES] += entries;
        sums[TAIL_ROWS] += has_tail;
        matrix_scale(1 / sqrt(fmax(1, vector_dot(row, row, D) / (2 * fmax(1, entries)))),
                     mat(row, 1, D));
    }
    comm_sum(it->job->ranks, sums, SUMS);
    comm_max(it->job->ranks, &furthest, 1);
    it->out->tail_rows = sums[TAIL_ROWS];
    it->out->tail_share = sums[TAIL_SQUARES] / fmax(1, sums[ENTRIES]);
    it->out->furthest = furthest;
}

status survey_take(const problem *job, const targets *Y, const snapshot *now, residual_survey *out,
                   failure *error) {
    const shard rows = Y->data->rows;
    const size_t D = Y->data->columns, Q = now->rows.var ? now->functions->dims : 0,
                 count = sample_size(Y->data), most = min_size(count, rows.count);
    pool *memory = now->memory;
    *out = (residual_survey){.of = pool_take(memory, D, sizeof(column_residuals))};
    survey it = {.job = job,
                 .Y = Y,
                 .now = now,
                 .classifier = classifier_create(now->functions->simd, D, Q, memory),
                 .standard = mat(pool_doubles(memory, most, D), 0, D),
                 .kept = mat(pool_doubles(memory, most, D), most, D),
                 .y = pool_doubles(memory, D, 1),
                 .mean = pool_doubles(memory, D, 1),
                 .var = pool_doubles(memory, D, 1),
                 .moments = pool_take(memory, D, sizeof(size_moments)),
                 .out = out};
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t i = 0; i < count && !problem_tick(job, 0); i++)
        if (shard_holds(rows, sampling_row(job, i, count)))
            survey_row(&it, sampling_row(job, i, count) - rows.first);
    if (problem_gives_up(job))
        return FAIL(error, "the fit's checks were stopped");
    finish_columns(&it);
    measure_tails(&it);
    comm_sum(job->ranks, &out->nystrom_var, 1);
    out->nystrom_var /= (double)count;
    out->common = leading_squares(job->ranks, it.standard, it.y, it.kept.at) /
                  leading_edge((double)count, (double)D);
    return STATUS_OK;
}

double survey_bytes(const table *data, size_t dims) {
    return 8 * (double)data->columns *
           (double)(2 * min_size(sample_size(data), data->rows.count) + 4 * dims + 22);
}
