/* A start near the linear limit, where the GP-LVM is probabilistic PCA. */
#include "models/gp/gplvm.h"

#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "models/gp/embedding.h"

#define TOTAL_ARD 0.3    /* long lengthscales: shorter ones lead to poorer optima */
#define LEAST_NOISE 0.02 /* of the variance */

static bool row_is_empty(const targets *Y, size_t row) {
    for (size_t g = 0; g < Y->pattern_count; g++)
        if (targets_observed(Y, row, Y->patterns[g].first))
            return false;
    return true;
}

/* Dimensions that the data do not fill get a small eigenvalue and random scores. */
static void place_rows(const gplvm *lvm, const double *eigenvalues, double noise, double *rows) {
    const problem *job = lvm->gp.job;
    const size_t Q = lvm->gp.F.dims;
    for (size_t n = 0; n < job->data->rows.count; n++) {
        const bool empty = row_is_empty(&lvm->gp.F.Y, n);
        double *row = rows + n * 2 * Q;
        for (size_t q = 0; q < Q; q++) {
            const double score = eigenvalues[q] > 0
                                     ? row[q]
                                     : random_normal(job->settings->seed, STREAM_START,
                                                     job->data->rows.first + n, q);
            row[q] = empty ? 0 : sqrt(lvm->ard[q]) * score;
            row[Q + q] =
                log(lvm->ard[q] * (empty ? 1 : noise / (fmax(eigenvalues[q], noise) + noise)));
        }
    }
}

/* A wild row lies far out among the latents. With no inducing point there the model could only call
 * it noise, and that noise would drown everything else. */
static void cover_wild_rows(const gplvm *lvm, const double *rows, double *inducing) {
    enum { POINTS_FOR_ONE_TAKEN = 3 };
    const problem *job = lvm->gp.job;
    const table *data = job->data;
    const size_t Q = lvm->gp.F.dims, most = lvm->gp.F.points / POINTS_FOR_ONE_TAKEN;
    for (size_t taken = 0, n = 0; taken < most && wild_any(job->wild_data); taken++) {
        while (n < data->rows.count && !wild_in_row(job->wild_data, data, n))
            n++;
        const uint64_t owner =
            comm_least(job->ranks, n < data->rows.count ? (uint64_t)job->ranks->rank : UINT64_MAX);
        if (owner == UINT64_MAX)
            return;
        double *point = inducing + taken * POINTS_FOR_ONE_TAKEN * Q;
        if (owner == (uint64_t)job->ranks->rank)
            memcpy(point, rows + n++ * 2 * Q, Q * sizeof *point);
        comm_broadcast_from(job->ranks, (int)owner, point, Q * sizeof *point);
    }
}

status gplvm_start(void *self, double *x, failure *error) {
    gplvm *lvm = self;
    const problem *job = lvm->gp.job;
    const targets *Y = &lvm->gp.F.Y;
    const size_t Q = lvm->gp.F.dims, M = lvm->gp.F.points, D = job->data->columns,
                 found = min_size(Q, D);
    double *rows = x + lvm->gp.shared, *eigenvalues = lvm->centre, kept = 0;
    TRY(embedding_find(&lvm->gp, found, rows, 2 * Q, eigenvalues, error));
    for (size_t q = 0; q < Q; q++) {
        eigenvalues[q] = q < found ? eigenvalues[q] : 0;
        kept += eigenvalues[q];
    }
    const double discarded = D > Q ? (Y->variance * (double)D - kept) / (double)(D - Q) : 0;
    const double noise = fmax(discarded, LEAST_NOISE * Y->variance);
    for (size_t q = 0; q < Q; q++)
        lvm->ard[q] = TOTAL_ARD * fmax(eigenvalues[q] / kept, 1e-4);
    place_rows(lvm, eigenvalues, noise, rows);
    family_set_variances(&lvm->gp, kept / (TOTAL_ARD * (double)D), noise, x);
    family_sample_rows(job, rows, 2 * Q, Q, M, x);
    cover_wild_rows(lvm, rows, x);
    for (size_t i = 0; i < M * Q; i++) /* equal rows would give points that never part */
        x[i] += 1e-3 * sqrt(lvm->ard[i % Q]) *
                random_normal(job->settings->seed, STREAM_INDUCING, i / Q, 1 + i % Q);
    lvm->gp.state.unfolding = 1;
    return family_settle_jitter(&lvm->gp, (gp_point){.inducing = x}, error);
}
