#include "models/gp/gplvm.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/embedding.h"
#include "models/gp/gp.h"
#include "models/gp/parameters.h"
#include "models/gp/placement.h"
#include "models/gp/simulate.h"
#include "models/gp/summary.h"

/* Training latents kept for predict to start from, however many rows there were. */
enum { MOST_ANCHORS = 2048 };

static double cost(const settings *values, double rows, double columns) {
    return family_cost(rows, (double)values->inducing.value, (double)values->latent_dims.value,
                       columns);
}

static status open_model(const problem *job, pool *memory, model *out, failure *error) {
    const size_t Q = job->settings->latent_dims.value;
    gplvm *lvm = pool_take(memory, 1, sizeof *lvm);
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(family_open(job, Q, true, Q, memory, &lvm->gp, out, error));
    lvm->t = pool_doubles(memory, job->data->rows.count, Q);
    lvm->inducing = pool_doubles(memory, lvm->gp.F.points, Q);
    lvm->stretch = pool_doubles(memory, Q, 1);
    lvm->ard = pool_doubles(memory, Q, 1);
    lvm->centre = pool_doubles(memory, Q, 1);
    const table *data = job->data;
    const size_t anchors = min_size(MOST_ANCHORS, data->rows.total);
    out->result_bytes += 16 * (double)Q * (double)data->rows.total;
    out->passing_bytes =
        fmax(embedding_bytes(data, Q),
             out->passing_bytes + 8 * (double)Q * (double)(2 * data->rows.count + anchors));
    out->predict_bytes +=
        placement_bytes(lvm->gp.F.kernels->tile, anchors, Q, lvm->gp.F.points, data->columns);
    return STATUS_OK;
}

/* Sets t, and this rank's sums [3, Q] of m, m^2 + t and log t. */
static void sum_rows(gplvm *lvm, const double *rows, double *sums) {
    const size_t Q = lvm->gp.F.dims;
    memset(sums, 0, 3 * Q * sizeof *sums);
    for (size_t n = 0; n < lvm->gp.job->data->rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            const double m = rows[n * 2 * Q + q], log_t = rows[n * 2 * Q + Q + q];
            lvm->t[n * Q + q] = exp(log_t);
            sums[q] += m;
            sums[Q + q] += m * m + lvm->t[n * Q + q];
            sums[2 * Q + q] += log_t;
        }
}

/* The ARD update in closed form, from the sums over all ranks. Gives the KL term at that prior. */
static double update_prior(gplvm *lvm, const double *sums) {
    const size_t Q = lvm->gp.F.dims;
    const double N = (double)lvm->gp.job->data->rows.total;
    double kl = 0;
    for (size_t q = 0; q < Q; q++) {
        lvm->centre[q] = sums[q] / N;
        lvm->ard[q] = sums[Q + q] / N - square(lvm->centre[q]);
        kl += (N * log(lvm->ard[q]) - sums[2 * Q + q]) / 2;
    }
    return kl;
}

/* Adds the KL term's slopes, and turns dF/dt into dF/dlog t. `precision` is the posterior's, in the
 * prior's units: as it stands or as the slope in t wants it, whichever is more. */
static void finish_rows(gplvm *lvm, const double *rows, double *gradient, double *reach) {
    const size_t Q = lvm->gp.F.dims;
    for (size_t n = 0; n < lvm->gp.job->data->rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            const size_t mean = n * 2 * Q + q, var = mean + Q;
            const double alpha = lvm->ard[q], t = lvm->t[n * Q + q], S = t / alpha;
            const double wanted = 1 - 2 * alpha * gradient[var] * square(lvm->stretch[q]),
                         precision = wanted * S > 1 ? wanted : 1 / S;
            gradient[mean] =
                gradient[mean] * lvm->stretch[q] - (rows[mean] - lvm->centre[q]) / alpha;
            gradient[var] = (1 - wanted * S) / 2;
            reach[mean] = alpha / precision;
            reach[var] = 2 / (precision * S);
            lvm->gp.F.backward_extra[q] += precision;
        }
}

static gp_point point_at(gplvm *lvm, const double *x) {
    const size_t Q = lvm->gp.F.dims, M = lvm->gp.F.points;
    for (size_t q = 0; q < Q; q++)
        lvm->stretch[q] = exp(x[M * Q + q]);
    for (size_t i = 0; i < M * Q; i++)
        lvm->inducing[i] = x[i] * lvm->stretch[i % Q];
    gp_point at = family_point(&lvm->gp, x);
    at.inducing = lvm->inducing;
    at.stretch = lvm->stretch;
    at.mean = x + lvm->gp.shared;
    at.mean_stride = 2 * Q;
    at.var = lvm->t;
    return at;
}

/* While the embedding unfolds the noise barely moves, and r not at all: a falling noise would pin
 * the rows down, and a free r would switch dimensions off, too soon. The factors are measured. */
static void finish_shared(const gplvm *lvm, const double *x, double *gradient, double *reach) {
    const bound *F = &lvm->gp.F;
    const size_t Q = F->dims, M = F->points, shared = lvm->gp.shared;
    const bool unfolding = lvm->gp.state.unfolding != 0;
    for (size_t q = 0; q < Q; q++) {
        double of_log_stretch = F->of_log_stretch[q];
        for (size_t i = q; i < M * Q; i += Q) {
            gradient[i] = F->slopes->of_inducing[i] * lvm->stretch[q];
            reach[i] = lvm->ard[q] * (double)M / F->backward_extra[q];
            of_log_stretch += gradient[i] * x[i];
        }
        gradient[M * Q + q] = unfolding ? 0 : of_log_stretch;
        reach[M * Q + q] =
            unfolding ? 0 : 0.1 / ((double)(M * F->Y.data->columns) + 2 * fabs(of_log_stretch));
    }
    family_variance_slopes(&lvm->gp, x, gradient, reach);
    reach[shared - 2] *= 0.3;
    reach[shared - 1] *= unfolding ? 0.003 : 1;
}

static evaluation evaluate(void *self, const double *x, double *gradient, double *reach) {
    gplvm *lvm = self;
    bound *F = &lvm->gp.F;
    const size_t shared = lvm->gp.shared;
    const gp_point at = point_at(lvm, x);
    sum_rows(lvm, at.mean, F->forward_extra);
    bound_forward(F, &at, FOR_SLOPES);
    const double kl = update_prior(lvm, F->forward_extra);
    bound_backward(F, &at, gradient + shared);
    finish_rows(lvm, at.mean, gradient + shared, reach + shared);
    F->slopes->value -= comm_is_root(F->ranks) ? kl : 0;
    bound_sum_slopes(F);
    finish_shared(lvm, x, gradient, reach);
    return (evaluation){F->slopes->value, F->slopes->value};
}

static review end_unfolding(void *self, double *x, const climb *so_far) {
    enum { UNFOLDING_STEPS = 30 };
    gp_family *gp = self;
    (void)x;
    if (gp->state.unfolding == 0)
        return so_far->settled ? REVIEW_DONE : REVIEW_CONTINUE;
    if (so_far->steps < UNFOLDING_STEPS && !so_far->stalled)
        return REVIEW_CONTINUE;
    gp->state.unfolding = 0;
    return REVIEW_RESTART;
}

/* 1/2 sum (mu^2 + S - log S - 1), over all ranks. */
static double stored_kl(const problem *job, const bundle *stored) {
    const double *mean = bundle_doubles(stored, "params/latent_mean"),
                 *var = bundle_doubles(stored, "params/latent_var");
    double kl = 0;
    for (size_t i = 0, count = array_length(bundle_find(stored, "params/latent_mean")); i < count;
         i++)
        kl += (square(mean[i]) + var[i] - log(var[i]) - 1) / 2;
    comm_sum(job->ranks, &kl, 1);
    return kl;
}

static status publish(void *self, const double *x, bundle *out, failure *error) {
    gplvm *lvm = self;
    const problem *job = lvm->gp.job;
    const shard rows = job->data->rows;
    const size_t Q = lvm->gp.F.dims, M = lvm->gp.F.points,
                 anchor_count = min_size(MOST_ANCHORS, rows.total);
    double *mean = pool_doubles(&out->memory, rows.count, Q),
           *var = pool_doubles(&out->memory, rows.count, Q);
    double *inducing = pool_doubles(&out->memory, M, Q), *ard = pool_doubles(&out->memory, Q, 1);
    double *information = pool_doubles(&out->memory, Q, 1),
           *sums = pool_doubles(&out->memory, 3, Q);
    double *anchors = pool_doubles(&out->memory, anchor_count, Q), value;
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    sum_rows(lvm, x + lvm->gp.shared, sums);
    comm_sum(job->ranks, sums, 3 * Q);
    update_prior(lvm, sums);
    for (size_t q = 0; q < Q; q++) {
        ard[q] = lvm->ard[q];
        information[q] = (log(ard[q]) - sums[2 * Q + q] / (double)rows.total) / 2;
        for (size_t m = 0; m < M; m++)
            inducing[m * Q + q] = (x[m * Q + q] - lvm->centre[q]) / sqrt(ard[q]);
    }
    for (size_t n = 0; n < rows.count; n++)
        for (size_t q = 0; q < Q; q++) {
            mean[n * Q + q] = (x[lvm->gp.shared + n * 2 * Q + q] - lvm->centre[q]) / sqrt(ard[q]);
            var[n * Q + q] = lvm->t[n * Q + q] / ard[q];
        }
    for (size_t q = 0; q < Q; q++)
        ard[q] = fmax(ard[q] * exp(2 * x[M * Q + q]), LEAST_ARD);
    family_sample_rows(job, mean, Q, Q, anchor_count, anchors);
    bundle_put_rows(out, "params/latent_mean", mean, rows, Q);
    bundle_put_rows(out, "params/latent_var", var, rows, Q);
    bundle_put_matrix(out, "params/inducing", inducing, M, Q);
    bundle_put_vector(out, "params/ard", ard, Q);
    bundle_put_vector(out, "information", information, Q);
    bundle_put_matrix(out, "posterior/anchors", anchors, anchor_count, Q);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(parameters_publish(&lvm->gp, x, mean, out, &value, error));
    bundle_put_number(out, "objective", value - stored_kl(job, out));
    summarise_gplvm(&lvm->gp, out);
    return STATUS_OK;
}

static status differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    const shard rows = job->data->rows;
    const size_t Q = bundle_extent(stored, "params/ard", 0);
    const double *mean = bundle_doubles(stored, "params/latent_mean"),
                 *var = bundle_doubles(stored, "params/latent_var");
    const double *ard = bundle_doubles(stored, "params/ard");
    double *of_rows = pool_doubles(&out->memory, rows.count, 2 * Q);
    double *of_mean = pool_doubles(&out->memory, rows.count, Q),
           *of_var = pool_doubles(&out->memory, rows.count, Q);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    TRY(parameters_differentiate(job, stored, mean, of_rows, out, error));
    for (size_t n = 0; n < rows.count; n++)
        for (size_t q = 0, i = n * Q; q < Q; q++, i++) {
            of_mean[i] = of_rows[n * 2 * Q + q] * sqrt(ard[q]) - mean[i];
            of_var[i] = of_rows[n * 2 * Q + Q + q] * ard[q] + (1 / var[i] - 1) / 2;
        }
    bundle_put_number(out, "objective", bundle_number(out, "objective") - stored_kl(job, stored));
    bundle_put_rows(out, "grad/latent_mean", of_mean, rows, Q);
    bundle_put_rows(out, "grad/latent_var", of_var, rows, Q);
    return STATUS_OK;
}

static const model_block BLOCKS[] = {PARAMETER_BLOCKS("Q"),
                                     {"params/latent_mean", "NQ", 0},
                                     {"params/latent_var", "NQ", BLOCK_POSITIVE},
                                     {"posterior/anchors", "AQ", BLOCK_FOR_PREDICT},
                                     {NULL, NULL, 0}};

const model_kind GPLVM = {
    .name = "gplvm",
    .title = "Bayesian GP-LVM",
    .takes_missing = true,
    .objective_ranks_sizes = true,
    .sizes = {"latent-dims", "inducing"},
    .in_use = "active",
    .blocks = BLOCKS,
    .cost = cost,
    .open = open_model,
    .close = family_close,
    .start = gplvm_start,
    .evaluate = evaluate,
    .review = end_unfolding,
    .publish = publish,
    .differentiate = differentiate,
    .predict = gplvm_predict,
    .decode = gplvm_decode,
    .simulate = simulate_gplvm,
};
