/* A start near the linear limit, where the GP-LVM is probabilistic PCA. */
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "base/random.h"
#include "models/gp/revise/rounds.h"
#include "models/gp/sampling.h"
#include "models/gp/start/embedding.h"
#include "models/gp/start/start.h"

#define TOTAL_ARD 0.3    /* long lengthscales: shorter ones lead to poorer optima */
#define LEAST_SHARE 1e-4 /* of that, for a dimension that the data do not fill */
#define LEAST_NOISE 0.02 /* of the variance */

/* Probabilistic PCA of the data. */
typedef struct {
    double eigenvalues[LIMIT_LATENT_DIMS]; /* 0 for a dimension that the data do not fill */
    double kept, noise_var;                /* their sum; the mean of the others */
} linear_limit;

static double ard_of(const linear_limit *pca, size_t q) {
    return TOTAL_ARD * fmax(pca->eigenvalues[q] / pca->kept, LEAST_SHARE);
}

static bool row_is_empty(const targets *Y, size_t row) {
    for (size_t g = 0; g < Y->pattern_count; g++)
        if (targets_observed(Y, row, Y->patterns[g].first))
            return false;
    return true;
}

/* The means hold unit-variance scores. Dimensions that the data do not fill get random ones. */
static void place_rows(const assembly *gp, const linear_limit *pca, double *x) {
    const layout *vector = &gp->vector;
    double *mean = x + layout_offset(vector, "latent_mean"),
           *log_var = x + layout_offset(vector, "latent_var");
    for (size_t n = 0; n < vector->rows.count; n++) {
        const bool empty = row_is_empty(&gp->views[0].Y, n);
        for (size_t q = 0, i = n * vector->per_row; q < gp->dims; q++, i++) {
            const double eigenvalue = pca->eigenvalues[q], noise = pca->noise_var;
            const double score = eigenvalue > 0
                                     ? mean[i]
                                     : random_normal(gp->job->settings->seed, STREAM_START,
                                                     vector->rows.first + n, q);
            mean[i] = empty ? 0 : sqrt(ard_of(pca, q)) * score;
            log_var[i] =
                log(ard_of(pca, q) * (empty ? 1 : noise / (fmax(eigenvalue, noise) + noise)));
        }
    }
}

/* A wild row lies far out among the latents. With no inducing point there the model could only call
 * it noise, and that noise would drown everything else. Mended, it lies with the rest. */
static void cover_wild_rows(const assembly *gp, const double *mean, double *points) {
    enum { POINTS_FOR_ONE_TAKEN = 3 };
    const problem *job = gp->job;
    const table *data = problem_data(job);
    const size_t Q = gp->dims,
                 most = wild_any(problem_wild(job, TABLE_DATA)) && !gp->views[0].Y.mends
                            ? gp->points / POINTS_FOR_ONE_TAKEN
                            : 0;
    for (size_t taken = 0, n = 0; taken < most; taken++) {
        while (n < data->rows.count && !wild_in_row(problem_wild(job, TABLE_DATA), data, n))
            n++;
        const uint64_t owner =
            comm_least(job->ranks, n < data->rows.count ? (uint64_t)job->ranks->rank : UINT64_MAX);
        if (owner == UINT64_MAX)
            return;
        double *point = points + taken * POINTS_FOR_ONE_TAKEN * Q;
        if (owner == (uint64_t)job->ranks->rank)
            memcpy(point, mean + n++ * gp->vector.per_row, Q * sizeof *point);
        comm_broadcast_from(job->ranks, (int)owner, point, Q * sizeof *point);
    }
}

status start_gplvm(void *self, double *x, failure *error) {
    assembly *gp = self;
    const view *only = &gp->views[0];
    TRY(rounds_start(gp, error));
    const targets scaled = view_for_start(only), *Y = &scaled;
    const size_t Q = gp->dims, D = Y->data->columns, stride = gp->vector.per_row;
    double *mean = x + layout_offset(&gp->vector, "latent_mean"),
           *points = x + layout_offset(&gp->vector, "inducing");
    linear_limit pca = {0};
    TRY(embedding_find(gp->job, Y, min_size(Q, D), mean, stride, pca.eigenvalues, error));
    pca.kept = vector_sum(pca.eigenvalues, Q);
    const double discarded = D > Q ? (Y->variance * (double)D - pca.kept) / (double)(D - Q) : 0;
    pca.noise_var = fmax(discarded, LEAST_NOISE * Y->variance);
    place_rows(gp, &pca, x);
    only->noise->kind->start_at(only->noise, pca.kept / (TOTAL_ARD * (double)D), pca.noise_var, x);
    sampling_take_rows(gp->job, mean, stride, Q, gp->points, points);
    cover_wild_rows(gp, mean, points);
    for (size_t q = 0; q < Q; q++)
        start_part_points(gp, q, sqrt(ard_of(&pca, q)), x);
    *gp->unfolding = 1;
    return start_settle_jitter(gp, x, error);
}

double start_gplvm_bytes(const assembly *gp) {
    return embedding_bytes(gp->views[0].Y.data, gp->dims);
}
