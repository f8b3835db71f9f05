#include "models/gp/family.h"

#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "models/gp/posterior.h"

#define FIRST_JITTER 1e-8
#define NOISE_FLOOR 1e-8 /* of the data's variance */

status family_open(const problem *job, size_t dims, bool uncertain, size_t extra, pool *memory,
                   gp_family *gp, model *out, failure *error) {
    const table *data = job->data;
    const size_t asked = job->settings->inducing.value, points = min_size(asked, data->rows.total);
    *gp = (gp_family){.job = job,
                      .shared = points * dims + extra + VARIANCE_COORDINATES,
                      .state = {.jitter = FIRST_JITTER}};
    TRY(centring_find(job->ranks, data, job->settings->standardize, job->log, memory, &gp->columns,
                      error));
    if (points < asked)
        log_warning(job->log, "--inducing is lowered from %zu to %zu, the number of rows", asked,
                    points);
    *out = (model){.self = gp,
                   .shared = gp->shared,
                   .calibrated = points * dims,
                   .per_row = uncertain ? 2 * dims : 0,
                   .state = (double *)&gp->state,
                   .state_length = sizeof gp->state / sizeof(double),
                   .engine = gp->F.engine};
    const bound_shape shape = {dims, points, uncertain, gp->columns.offset, gp->columns.scale};
    TRY(bound_open(job, shape, memory, &gp->F, error));
    const double D = (double)data->columns, M = (double)points;
    out->cells = gp->F.Y.cells;
    out->passing_bytes = out->result_bytes =
        8 * (M * M * (double)(gp->F.Y.pattern_count + 1) + D * (M + 5));
    out->predict_bytes = posterior_bytes(points, data->columns, gp->F.Y.pattern_count);
    return STATUS_OK;
}

void family_close(void *self) {
    bound_close(&((gp_family *)self)->F);
}

/* Multiply-adds of one evaluation. `dims` is 0 without the pair loop. */
double family_cost(double rows, double points, double dims, double columns) {
    points = fmin(points, rows);
    return rows * points * (points * (2.5 + (dims > 0 ? 2 * dims + 11 : 0)) + 2 * columns) +
           5 * pow(points, 3);
}

void family_set_variances(const gp_family *gp, double signal, double noise, double *x) {
    x[gp->shared - 2] = log(signal / gp->F.Y.variance);
    x[gp->shared - 1] = log(noise / gp->F.Y.variance - NOISE_FLOOR);
}

gp_point family_point(const gp_family *gp, const double *x) {
    const double variance = gp->F.Y.variance;
    return (gp_point){.signal = variance * exp(x[gp->shared - 2]),
                      .noise = variance * (exp(x[gp->shared - 1]) + NOISE_FLOOR),
                      .jitter = gp->state.jitter};
}

bool family_noise_at_floor(const gp_family *gp, double noise) {
    return noise < 2 * NOISE_FLOOR * gp->F.Y.variance;
}

void family_variance_slopes(const gp_family *gp, const double *x, double *gradient, double *reach) {
    const size_t signal = gp->shared - 2, noise = gp->shared - 1;
    const double above_floor = 1 / (1 + NOISE_FLOOR * exp(-x[noise]));
    gradient[signal] = gp->F.slopes->of_log_signal;
    gradient[noise] = gp->F.slopes->of_log_noise * above_floor;
    reach[signal] =
        1 / ((double)(gp->F.points * gp->job->data->columns) / 2 + fabs(gradient[signal]));
    reach[noise] = 1 / (1 + gp->F.Y.cells * square(above_floor) / 2 + fabs(gradient[noise]));
}

status family_settle_jitter(gp_family *gp, gp_point at, failure *error) {
    for (int tries = 0; tries < 7; tries++) {
        at.jitter = gp->state.jitter = FIRST_JITTER * pow(10, tries);
        if (bound_can_whiten(&gp->F, &at)) {
            if (tries > 0)
                log_warning(gp->job->log, "the jitter is raised to %g, so that K factors",
                            gp->state.jitter);
            return STATUS_OK;
        }
    }
    return BREAK_DOWN(error, "the kernel matrix will not factor, even with a jitter of %g",
                      gp->state.jitter);
}

void family_sample_rows(const problem *job, const double *values, size_t stride, size_t width,
                        size_t count, double *sample) {
    const shard rows = job->data->rows;
    memset(sample, 0, count * width * sizeof *sample);
    for (size_t i = 0; i < count; i++) {
        const shard run = shard_even(rows.total, (int)i, (int)count);
        const global_row row =
            run.first + random_bits(job->settings->seed, STREAM_INDUCING, i, 0) % run.count;
        if (shard_holds(rows, row))
            memcpy(sample + i * width, values + (row - rows.first) * stride,
                   width * sizeof *sample);
    }
    comm_sum(job->ranks, sample, count * width);
}
