#include "models/gp/terms/gaussian/floor/cross_validation.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "models/gp/data/sampling.h"
#include "models/gp/posterior/scoring.h"

enum { FOLDS = 5, FIRST_ROWS = 200, MOST_ROWS = 1000, MOST_ENTRIES = 100000 };

static const scoring_rule RULE = {.least_gain = 0.5,
                                  .longest_step = INFINITY,
                                  .shortening = 0.5,
                                  .most_steps = 4,
                                  .most_misses = 2};

/* An outlier counts as an error of so many variances. Were it left out, a column could lose its
 * tails and its noise together. */
#define OUTLIER_ERROR 9.0

typedef struct {
    double strength;
    size_t column;
} candidate;

static int strongest_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->strength != b->strength)
        return a->strength > b->strength ? -1 : 1;
    return (a->column > b->column) - (a->column < b->column);
}

static int by_column(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    return (a->column > b->column) - (a->column < b->column);
}

static void choose_high_snr(cross_validation *self, candidate *all) {
    const targets *Y = self->Y;
    const size_t D = Y->data->columns, C = self->sample.columns;
    const matrix whole = self->fit->by_feature, own = self->by_feature;
    for (size_t position = 0; position < D; position++) {
        const size_t d = Y->order[position];
        all[position] = (candidate){
            Y->squares[position] / fmax(1, Y->inliers[position]) / self->fit->noise_var[d], d};
    }
    qsort(all, D, sizeof *all, strongest_first);
    qsort(all, C, sizeof *all, by_column);
    for (size_t c = 0; c < C; c++) {
        self->high_snr[c] = all[c].column;
        matrix_copy(mat_strided(whole.at + all[c].column, whole.rows, 1, whole.stride),
                    mat_strided(own.at + c, own.rows, 1, own.stride));
    }
}

/* The local row that is the sample's ith, if this rank has it. */
static bool find_row(const cross_validation *self, size_t i, size_t *n) {
    const global_row row = sampling_row(self->job, i, self->sample.rows);
    *n = row - self->Y->data->rows.first;
    return shard_holds(self->Y->data->rows, row);
}

/* What a local row's means have that does not move with its latent. */
static void find_effect(const cross_validation *self, size_t n) {
    posterior_known_effect(self->fit, row_moments_from(self->now->rows, n), self->effect);
    snapshot_add_departure(self->now, n, self->effect);
}

static void take_sample(cross_validation *self, row_moments rows) {
    const size_t C = self->sample.columns, count = self->sample.rows, Q = self->fit->dims;
    sampling_take_rows(self->job, rows.mean, rows.mean_stride, Q, count, self->anchors.at);
    for (size_t i = 0, n; i < count; i++) {
        posterior_tangent(self->fit, self->by_feature, self->anchors.at + i * Q, self->line.plane);
        const bool is_mine = find_row(self, i, &n);
        if (is_mine)
            find_effect(self, n);
        for (size_t c = 0; c < C; c++) {
            const size_t d = self->high_snr[c];
            self->decoded[c * count + i] =
                (float)(tangent_mean(&self->line, c) / sqrt(self->fit->noise_var[d]));
            if (is_mine)
                self->sample.at[i * C + c] = targets_is_outlier(self->Y, n, d)
                                                 ? NAN
                                                 : targets_entry(self->Y, n, d) - self->effect[d];
        }
    }
    comm_sum(self->job->ranks, self->sample.at, count * C);
}

status cross_validation_open(const problem *job, const targets *Y, const snapshot *now,
                             cross_validation *out, failure *error) {
    const size_t D = Y->data->columns, C = min_size(D, MOST_HIGH_SNR), Q = now->functions->dims,
                 F = now->functions->by_feature.rows, width = tangent_width(C);
    const size_t rows = min_size(Y->data->rows.total, min_size(MOST_ROWS, MOST_ENTRIES / C));
    pool *memory = now->memory;
    *out = (cross_validation){.job = job,
                              .Y = Y,
                              .fit = now->functions,
                              .now = now,
                              .effect = pool_doubles(memory, D, 1),
                              .high_snr = pool_take(memory, C, sizeof(size_t)),
                              .sample = mat(pool_doubles(memory, rows, C), rows, C),
                              .by_feature = mat(pool_doubles(memory, F, width), F, width),
                              .anchors = mat(pool_doubles(memory, rows, Q), rows, Q),
                              .decoded = pool_take(memory, rows, C * sizeof(float)),
                              .distances = pool_take(memory, rows, (FOLDS + 2) * sizeof(float)),
                              .line = tangent_create(now->functions->simd, C, Q, memory),
                              .point = pool_doubles(memory, Q, 1),
                              .trial = pool_doubles(memory, Q, 1),
                              .mean = pool_doubles(memory, D, 1)};
    candidate *all = pool_take(memory, D, sizeof *all);
    TRY(comm_check_pool(job->ranks, memory, error));
    out->line.guidance = &out->fit->guided;
    choose_high_snr(out, all);
    take_sample(out, now->rows);
    return STATUS_OK;
}

double cross_validation_bytes(size_t columns, size_t dims, size_t points) {
    const double C = (double)min_size(columns, MOST_HIGH_SNR);
    return 8 *
           (4.0 * MOST_ENTRIES + C * (4 * C + (double)(points + 3 * dims)) + 8 * (double)columns);
}

/* Takes the tangent there, and gives the chi-square of the seen entries and of the prior. */
static double move_to(cross_validation *self, const double *y, const double *point) {
    const tangent *line = &self->line;
    posterior_tangent(self->fit, self->by_feature, point, line->plane);
    double squares = tangent_prior_squares(line, point, NULL);
    for (size_t c = 0; c < line->columns; c++)
        squares +=
            line->precision[c] > 0 ? line->precision[c] * square(y[c] - tangent_mean(line, c)) : 0;
    return squares;
}

/* For each fold, its columns' part of the row's squared distances from all anchors. Then that of
 * the guided dimensions. */
static void find_distances(const cross_validation *self, const double *y, double weight,
                           const size_t *fold_of) {
    const size_t A = self->anchors.rows;
    memset(self->distances, 0, (FOLDS + 1) * A * sizeof(float));
    for (size_t c = 0; c < self->sample.columns; c++) {
        const float entry = (float)(y[c] / sqrt(self->fit->noise_var[self->high_snr[c]])),
                    *mean = self->decoded + c * A;
        float *sums = self->distances + fold_of[c] * A;
        if (isnan(entry))
            continue;
        for (size_t a = 0; a < A; a++)
            sums[a] += (entry - mean[a]) * (entry - mean[a]);
    }
    for (size_t q = 0; self->line.given && q < self->line.guidance->count; q++) {
        const row_prior own = guide_prior(self->line.guidance, self->line.given, q);
        for (size_t a = 0; a < A; a++)
            self->distances[FOLDS * A + a] +=
                (float)(square((matrix_rows(self->anchors, a, 1).at[q] - own.centre) / own.sd) /
                        weight);
    }
}

/* After that: the nearest anchor but the row's own, by all but one fold. */
static const double *nearest_other(const cross_validation *self, size_t i, size_t fold) {
    const size_t A = self->anchors.rows;
    float *sums =
        memcpy(self->distances + (FOLDS + 1) * A, self->distances + FOLDS * A, A * sizeof(float));
    for (size_t seen = 1; seen < FOLDS; seen++) {
        const float *part = self->distances + (fold + seen) % FOLDS * A;
        for (size_t a = 0; a < A; a++)
            sums[a] += part[a];
    }
    size_t best = (i + 1) % A;
    float least = sums[i] = INFINITY;
    for (size_t a = 0; a < A; a++)
        if (sums[a] < least)
            least = sums[best = a];
    return matrix_rows(self->anchors, best, 1).at;
}

/* Of that and the latent that the other views give, whichever suits all that is seen. */
static const double *start_among_views(cross_validation *self, const double *y,
                                       const double *other) {
    const double *centre = self->line.held->centre;
    return move_to(self, y, other) < move_to(self, y, centre) ? other : centre;
}

/* By Gauss-Newton, from the nearest other row: the row's own latent would give its held-out entries
 * away. Leaves the tangent at the point found. */
static void infer_row(cross_validation *self, size_t i, size_t fold) {
    const size_t Q = self->line.dims;
    const double *y = self->sample.at + i * self->sample.columns,
                 *other = nearest_other(self, i, fold);
    memcpy(self->point, self->line.held ? start_among_views(self, y, other) : other,
           Q * sizeof(double));
    scoring search = scoring_begin(&RULE, Q, self->point, self->line.step);
    for (scoring_state state = SCORING_RETRY; state != SCORING_DONE;) {
        for (size_t q = 0; q < Q; q++)
            self->trial[q] = self->point[q] + search.step[q];
        state = scoring_take(&search, move_to(self, y, self->trial));
        if (state == SCORING_SOLVE) {
            tangent_solve(&self->line, y, self->point);
            scoring_propose(&search, search.misfit - self->line.squares);
        }
    }
    if (search.misses > 0)
        move_to(self, y, self->point);
}

static void add_error(const cross_validation *self, size_t n, size_t d, double mean,
                      held_out_errors *found) {
    mean += self->effect[d];
    const double error = targets_entry(self->Y, n, d) - mean;
    if (isnan(error))
        return;
    found->entries++;
    found->spread += targets_weight(self->Y, n) *
                     square(targets_is_outlier(self->Y, n, d) ? mean : mean + error);
    const double squared = targets_is_outlier(self->Y, n, d)
                               ? OUTLIER_ERROR * self->fit->noise_var[d]
                               : targets_weight(self->Y, n) * square(error);
    found->squares += squared;
    found->roots += sqrt(sqrt(squared));
}

/* The columns that are not high-SNR, from the point last found. */
static void add_others(cross_validation *self, size_t n, held_out_errors *found) {
    const size_t D = self->fit->columns, C = self->sample.columns;
    posterior_means(self->fit, rows_at(self->point, 0), mat(self->mean, 1, D));
    for (size_t d = 0, c = 0; d < D; d++)
        if (c < C && self->high_snr[c] == d)
            c++;
        else
            add_error(self, n, d, self->mean[d], &found[d]);
}

/* Each row deals the groups to the folds anew, so that no column is always held out with
 * another. */
static void measure_row(cross_validation *self, size_t i, size_t n, const size_t *group,
                        const bool *wanted, held_out_errors *found) {
    const size_t C = self->sample.columns;
    const double *y = self->sample.at + i * C, weight = targets_weight(self->Y, n);
    size_t fold_of[MOST_HIGH_SNR], dealt = 0, order[MOST_HIGH_SNR];
    for (size_t c = 0; c < C; c++) {
        const size_t at =
            random_bits(self->job->settings->seed, STREAM_HIDDEN_ENTRIES, i, c) % (c + 1);
        order[c] = at < c ? order[at] : c;
        order[at] = c;
    }
    for (size_t k = 0; k < C; k++)
        if (group[order[k]] == order[k])
            fold_of[order[k]] = dealt++ % FOLDS;
    bool is_wanted[FOLDS] = {false};
    for (size_t c = 0; c < C; c++) {
        fold_of[c] = fold_of[group[c]];
        is_wanted[fold_of[c]] |= !wanted || wanted[self->high_snr[c]];
    }
    find_distances(self, y, weight, fold_of);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        if (!is_wanted[fold])
            continue;
        for (size_t c = 0; c < C; c++)
            self->line.precision[c] = isnan(y[c]) || fold_of[c] == fold
                                          ? 0
                                          : weight / self->fit->noise_var[self->high_snr[c]];
        infer_row(self, i, fold);
        for (size_t c = 0; c < C; c++)
            if (fold_of[c] == fold)
                add_error(self, n, self->high_snr[c], tangent_mean(&self->line, c),
                          &found[self->high_snr[c]]);
    }
}

void cross_validation_measure(cross_validation *self, const size_t *group, const bool *wanted,
                              held_out_errors *found) {
    const size_t D = self->fit->columns, C = self->sample.columns,
                 apart = max_size(1, self->sample.rows / FIRST_ROWS);
    size_t others_wanted = wanted ? 0 : D - C;
    for (size_t d = 0; wanted && d < D; d++)
        others_wanted += wanted[d];
    for (size_t c = 0; wanted && c < C; c++)
        others_wanted -= wanted[self->high_snr[c]];
    if (!wanted || !comm_is_root(self->job->ranks))
        memset(found, 0, D * sizeof *found);
    for (size_t i = 0, n; i < self->sample.rows; i++) {
        if ((i % apart == 0) != !wanted || !find_row(self, i, &n))
            continue;
        self->line.given = row_moments_from(self->now->rows, n).given;
        self->line.held = snapshot_cavity(self->now, n);
        find_effect(self, n);
        measure_row(self, i, n, group, others_wanted > 0 ? NULL : wanted, found);
        if (others_wanted > 0)
            add_others(self, n, found);
    }
    comm_sum(self->job->ranks, (double *)found, D * sizeof *found / sizeof(double));
}
