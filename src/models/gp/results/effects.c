#include "models/gp/results/effects.h"

#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "models/gp/data/sampling.h"
#include "models/gp/results/explained.h"

enum {
    MOST_CURVES = 12,
    MOST_FOR_ONE_INPUT = 3,
    STEPS = 61,
    MOST_LEVELS = 8, /* an input with so few values is shown at those alone */
    EXAMPLE_ROWS = 8,
    SAMPLE_ROWS = 1024
};

typedef struct {
    posterior *fit;
    bool has_noise_in_var;    /* as a Gaussian view has; else all is on the scale of eta */
    matrix sample;            /* training rows' inputs */
    double *sorted, *medians; /* [sample.rows] of scratch; [Q] */
    double *steps, *points;   /* [STEPS] along the present input; [STEPS, Q] */
    double *mean, *var;       /* [STEPS, D] along the last curve traced */
    double *movement;         /* [D] */
} tracer;

typedef struct {
    size_t count;
    int64_t *input, *column; /* [curves] */
    double *at, *mean, *sd;  /* [curves, STEPS] */
    double *in_rows;         /* [curves, EXAMPLE_ROWS, STEPS] */
} curves;

double effects_bytes(size_t columns, size_t inputs) {
    return 8 * ((double)(SAMPLE_ROWS + STEPS + 1) * (double)(inputs + 1) +
                (2 * STEPS + 1) * (double)columns);
}

static void sort_input(const tracer *work, size_t q) {
    for (size_t n = 0; n < work->sample.rows; n++)
        work->sorted[n] = work->sample.at[n * work->sample.stride + q];
    qsort(work->sorted, work->sample.rows, sizeof(double), compare_doubles);
}

/* An input's few values, with the last repeated; or even steps over all but 1% at each end. */
static void choose_steps(const tracer *work, size_t q) {
    const size_t count = work->sample.rows;
    const double *sorted = work->sorted;
    sort_input(work, q);
    size_t levels = 0;
    for (size_t n = 0; n < count && levels <= MOST_LEVELS; n++)
        if (n == 0 || sorted[n] != sorted[n - 1])
            work->steps[levels++] = sorted[n];
    const size_t cut = sorted[count / 100] < sorted[count - 1 - count / 100] ? count / 100 : 0;
    const double low = sorted[cut], high = sorted[count - 1 - cut];
    for (size_t i = 0; i < STEPS; i++)
        work->steps[i] = levels <= MOST_LEVELS ? work->steps[min_size(i, levels - 1)]
                                               : low + (high - low) * (double)i / (STEPS - 1);
}

/* The other inputs are those of an example row, or past the last of those their medians. */
static void trace(const tracer *work, size_t q, size_t example) {
    const size_t Q = work->fit->dims;
    const bool at_medians = example == EXAMPLE_ROWS;
    const double *held = at_medians
                             ? work->medians
                             : work->sample.at + example * work->sample.rows / EXAMPLE_ROWS * Q;
    for (size_t i = 0; i < STEPS; i++) {
        memcpy(work->points + i * Q, held, Q * sizeof *held);
        work->points[i * Q + q] = work->steps[i];
    }
    if (at_medians)
        posterior_at_points(work->fit, rows_at(work->points, Q), STEPS, work->mean, work->var);
    else
        posterior_means(work->fit, rows_at(work->points, Q),
                        mat(work->mean, STEPS, work->fit->columns));
}

/* By how far their curves swing, over their noise. */
static nearest most_moved(const tracer *work, size_t q, size_t wanted) {
    const size_t D = work->fit->columns;
    memset(work->movement, 0, D * sizeof(double));
    for (size_t example = 0; example <= EXAMPLE_ROWS; example++) {
        trace(work, q, example);
        for (size_t d = 0; d < D; d++) {
            double low = INFINITY, high = -INFINITY;
            for (size_t i = d; i < STEPS * D; i += D) {
                low = fmin(low, work->mean[i]);
                high = fmax(high, work->mean[i]);
            }
            work->movement[d] += square(high - low) / work->fit->noise_var[d];
        }
    }
    nearest found = {.wanted = wanted};
    for (size_t d = 0; d < D; d++)
        nearest_offer(&found, d, -work->movement[d]);
    return found;
}

static void keep_curve(const tracer *work, size_t d, size_t example, size_t curve,
                       const curves *kept) {
    const posterior *fit = work->fit;
    const bool at_medians = example == EXAMPLE_ROWS;
    double *mean = at_medians ? kept->mean + curve * STEPS
                              : kept->in_rows + (curve * EXAMPLE_ROWS + example) * STEPS;
    for (size_t i = 0, entry = d; i < STEPS; i++, entry += fit->columns) {
        mean[i] = fit->offset[d] + fit->scale[d] * work->mean[entry];
        if (at_medians)
            kept->sd[curve * STEPS + i] =
                fit->scale[d] *
                sqrt(fmax(0, work->var[entry] - (work->has_noise_in_var ? fit->noise_var[d] : 0)));
    }
}

static void add_curves(const tracer *work, size_t q, size_t wanted, curves *kept) {
    choose_steps(work, q);
    const nearest columns = most_moved(work, q, wanted);
    for (size_t example = 0; example <= EXAMPLE_ROWS; example++) {
        trace(work, q, example);
        for (size_t j = 0; j < columns.count; j++)
            keep_curve(work, columns.index[j], example, kept->count + j, kept);
    }
    for (size_t j = 0; j < columns.count; j++, kept->count++) {
        kept->input[kept->count] = (int64_t)q;
        kept->column[kept->count] = (int64_t)columns.index[j];
        memcpy(kept->at + kept->count * STEPS, work->steps, STEPS * sizeof(double));
    }
}

static nearest strongest_inputs(const bundle *fitted) {
    const array *active = bundle_find(fitted, "active");
    nearest found = {.wanted = MOST_CURVES};
    for (size_t q = 0; q < array_length(active); q++)
        if (((const int64_t *)active->data)[q])
            nearest_offer(&found, q, -bundle_doubles(fitted, "sensitivity")[q]);
    return found;
}

static void put_curves(const curves *kept, bundle *out) {
    bundle_put_integers(out, "effects/input", kept->input, kept->count);
    bundle_put_integers(out, "effects/column", kept->column, kept->count);
    bundle_put_matrix(out, "effects/at", kept->at, kept->count, STEPS);
    bundle_put_matrix(out, "effects/mean", kept->mean, kept->count, STEPS);
    bundle_put_matrix(out, "effects/sd", kept->sd, kept->count, STEPS);
    bundle_put_matrix(out, "effects/in_rows", kept->in_rows, kept->count,
                      (size_t)EXAMPLE_ROWS * STEPS);
}

status effects_put(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const problem *job = gp->job;
    const size_t Q = gp->dims, D = now->functions->columns,
                 rows = min_size(SAMPLE_ROWS, problem_data(job)->rows.total);
    const tracer work = {.fit = now->functions,
                         .has_noise_in_var = view_is_gaussian(now->table),
                         .sample = mat(pool_doubles(now->memory, rows, Q), rows, Q),
                         .sorted = pool_doubles(now->memory, rows, 1),
                         .medians = pool_doubles(now->memory, Q, 1),
                         .steps = pool_doubles(now->memory, STEPS, 1),
                         .points = pool_doubles(now->memory, STEPS, Q),
                         .mean = pool_doubles(now->memory, STEPS, D),
                         .var = pool_doubles(now->memory, STEPS, D),
                         .movement = pool_doubles(now->memory, D, 1)};
    curves kept = {.input = pool_take(&out->memory, MOST_CURVES, sizeof(int64_t)),
                   .column = pool_take(&out->memory, MOST_CURVES, sizeof(int64_t)),
                   .at = pool_doubles(&out->memory, MOST_CURVES, STEPS),
                   .mean = pool_doubles(&out->memory, MOST_CURVES, STEPS),
                   .sd = pool_doubles(&out->memory, MOST_CURVES, STEPS),
                   .in_rows =
                       pool_doubles(&out->memory, (size_t)MOST_CURVES * EXAMPLE_ROWS, STEPS)};
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(comm_check_pool(job->ranks, now->memory, error));
    sampling_take_rows(job, now->rows.mean, now->rows.mean_stride, Q, rows, work.sample.at);
    for (size_t q = 0; q < Q; q++) {
        sort_input(&work, q);
        work.medians[q] = work.sorted[rows / 2];
    }
    const nearest inputs = strongest_inputs(out);
    for (size_t i = 0; i < inputs.count && !problem_tick(job, 0); i++)
        add_curves(&work, inputs.index[i], min_size(MOST_FOR_ONE_INPUT, MOST_CURVES / inputs.count),
                   &kept);
    if (problem_gives_up(job))
        return FAIL(error, "the work on the inputs' effects was stopped");
    put_curves(&kept, out);
    return STATUS_OK;
}
