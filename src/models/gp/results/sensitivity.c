#include "models/gp/results/sensitivity.h"

#include "base/numbers.h"
#include "models/gp/predict/posterior.h"
#include "models/gp/sampling.h"

enum { MOST_ROWS = 512 };

status sensitivity_put(const assembly *gp, const snapshot *now, bundle *out, failure *error) {
    const problem *job = gp->job;
    const targets *Y = &gp->views[0].Y;
    const size_t Q = gp->dims, D = Y->data->columns,
                 count = min_size(MOST_ROWS, Y->data->rows.total);
    double *sample = pool_doubles(now->memory, count, Q),
           *plane = pool_doubles(now->memory, D, 1 + Q);
    double *sensitivity = pool_doubles(&out->memory, Q, 1);
    posterior *fit = now->functions;
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(comm_check_pool(job->ranks, now->memory, error));
    sampling_take_rows(job, gp->space->rows.mean, gp->space->rows.mean_stride, Q, count, sample);
    for (size_t n = 0; n < count; n++) {
        posterior_tangent(fit, fit->feature_weights, sample + n * Q, plane);
        for (size_t i = 0; i < D * Q; i++) {
            const double spread =
                wild_tame_spread(problem_wild(job, TABLE_INPUTS), i % Q, gp->space->unit[i % Q]);
            sensitivity[i % Q] +=
                square(plane[i + i / Q + 1] * spread) / ((double)(count * D) * Y->variance);
        }
    }
    bundle_put_vector(out, "sensitivity", sensitivity, Q);
    return STATUS_OK;
}
