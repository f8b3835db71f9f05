/* Sparse GP regression: the same bound with known inputs. The optimiser sees the inducing points in
 * standardised inputs, and the logarithm of each input's spread over its lengthscale. */
#include "base/numbers.h"
#include "base/random.h"
#include "models/gp/gp.h"
#include "models/gp/parameters.h"
#include "models/gp/posterior.h"
#include "models/gp/simulate.h"
#include "models/gp/summary.h"

typedef struct {
    gp_family gp;
    centring inputs;
    double *inducing, *stretch; /* [M, Q], [Q]: as the bound takes them */
} sparse_gp;

static double cost(const settings *values, double rows, double columns) {
    return family_cost(rows, (double)values->inducing.value, 0, columns);
}

static status open_model(const problem *job, pool *memory, model *out, failure *error) {
    const size_t Q = job->inputs->columns;
    sparse_gp *sparse = pool_take(memory, 1, sizeof *sparse);
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(family_open(job, Q, false, Q, memory, &sparse->gp, out, error));
    sparse->inducing = pool_doubles(memory, sparse->gp.F.points, Q);
    sparse->stretch = pool_doubles(memory, Q, 1);
    out->passing_bytes += out->predict_bytes; /* for the sensitivities */
    return centring_find(job->ranks, job->inputs, true, job->log, memory, &sparse->inputs, error);
}

/* The input's spread over its lengthscale. A constant input has no say: nothing can be learnt of
 * it. */
static double relevance_of(const sparse_gp *sparse, const double *x, size_t q) {
    const bound *F = &sparse->gp.F;
    return sparse->inputs.spread[q] > 0 ? exp(x[F->points * F->dims + q]) : 0;
}

static double tame_spread(const sparse_gp *sparse, size_t q) {
    return wild_tame_spread(sparse->gp.job->wild_inputs, q, sparse->inputs.spread[q]);
}

static gp_point point_at(sparse_gp *sparse, const double *x) {
    const size_t Q = sparse->gp.F.dims, M = sparse->gp.F.points;
    for (size_t q = 0; q < Q; q++) {
        const double relevance = relevance_of(sparse, x, q);
        sparse->stretch[q] = relevance / sparse->inputs.scale[q];
        for (size_t i = q; i < M * Q; i += Q)
            sparse->inducing[i] = x[i] * relevance;
    }
    gp_point at = family_point(&sparse->gp, x);
    at.inducing = sparse->inducing;
    at.mean = sparse->gp.job->inputs->values;
    at.mean_stride = Q;
    at.centre = sparse->inputs.offset;
    at.stretch = sparse->stretch;
    return at;
}

/* Lengthscales start at about the distance between inducing points. Much longer, and a wiggly
 * signal would pass for noise. That distance is among the tame cells. */
static status start(void *self, double *x, failure *error) {
    sparse_gp *sparse = self;
    const problem *job = sparse->gp.job;
    const size_t Q = sparse->gp.F.dims, M = sparse->gp.F.points;
    family_sample_rows(job, job->inputs->values, Q, Q, M, x);
    double varying = 0;
    for (size_t q = 0; q < Q; q++)
        varying += sparse->inputs.spread[q] > 0;
    const double relevance = fmax(1, pow((double)M, 1 / varying) / 6) / sqrt(varying);
    for (size_t q = 0; q < Q; q++) {
        const double tame_share = tame_spread(sparse, q) / sparse->inputs.scale[q];
        const double nudge = 1e-3 * tame_share; /* parts equal rows */
        for (size_t m = 0; m < M; m++)
            x[m * Q + q] = (x[m * Q + q] - sparse->inputs.offset[q]) / sparse->inputs.scale[q] +
                           nudge * random_normal(job->settings->seed, STREAM_INDUCING, m, 1 + q);
        x[M * Q + q] = tame_share > 0 ? log(relevance / tame_share) : 0;
    }
    family_set_variances(&sparse->gp, sparse->gp.F.Y.variance, 0.1 * sparse->gp.F.Y.variance, x);
    return family_settle_jitter(&sparse->gp, point_at(sparse, x), error);
}

static evaluation evaluate(void *self, const double *x, double *gradient, double *reach) {
    sparse_gp *sparse = self;
    bound *F = &sparse->gp.F;
    const size_t Q = F->dims, M = F->points;
    const double D = (double)F->Y.data->columns;
    const gp_point at = point_at(sparse, x);
    bound_forward(F, &at, FOR_SLOPES);
    bound_backward(F, &at, NULL);
    bound_sum_slopes(F);
    for (size_t q = 0; q < Q; q++) {
        const double relevance = relevance_of(sparse, x, q);
        double of_log_relevance = F->of_log_stretch[q];
        for (size_t i = q; i < M * Q; i += Q) {
            gradient[i] = F->slopes->of_inducing[i] * relevance;
            reach[i] = 1 / (D * (0.01 + square(relevance)));
            of_log_relevance += F->slopes->of_inducing[i] * at.inducing[i];
        }
        gradient[M * Q + q] = of_log_relevance;
        reach[M * Q + q] = 1 / ((double)M * D + 2 * fabs(of_log_relevance));
    }
    family_variance_slopes(&sparse->gp, x, gradient, reach);
    return (evaluation){F->slopes->value, F->slopes->value};
}

/* sensitivity_q: the mean square of the fit's slope in input q, times that input's variance, as a
 * share of the data's variance. Unlike a lengthscale, it can be compared between inputs. */
static status put_sensitivity(const sparse_gp *sparse, bundle *out, failure *error) {
    enum { MOST_ROWS = 512 };
    const problem *job = sparse->gp.job;
    const size_t Q = sparse->gp.F.dims, D = job->data->columns,
                 count = min_size(MOST_ROWS, job->data->rows.total);
    pool memory = {0};
    posterior fit;
    double *sample = pool_doubles(&memory, count, Q), *slopes = pool_doubles(&memory, D, Q);
    double *sensitivity = pool_doubles(&out->memory, Q, 1);
    status result = comm_check_pool(job->ranks, &out->memory, error);
    if (result == STATUS_OK)
        result = posterior_open(job, out, &memory, &fit, error);
    if (result == STATUS_OK) {
        family_sample_rows(job, job->inputs->values, Q, Q, count, sample);
        for (size_t n = 0; n < count; n++) {
            posterior_slopes(&fit, sample + n * Q, slopes);
            for (size_t i = 0; i < D * Q; i++)
                sensitivity[i % Q] += square(slopes[i] * tame_spread(sparse, i % Q)) /
                                      ((double)(count * D) * sparse->gp.F.Y.variance);
        }
        bundle_put_vector(out, "sensitivity", sensitivity, Q);
    }
    pool_free(&memory);
    return result;
}

static status publish(void *self, const double *x, bundle *out, failure *error) {
    sparse_gp *sparse = self;
    const problem *job = sparse->gp.job;
    const size_t Q = sparse->gp.F.dims, M = sparse->gp.F.points;
    double *inducing = pool_doubles(&out->memory, M, Q), *ard = pool_doubles(&out->memory, Q, 1),
           value;
    bundle_put_matrix(out, "params/inducing", inducing, M, Q);
    bundle_put_vector(out, "params/ard", ard, Q);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    for (size_t q = 0; q < Q; q++) {
        ard[q] = fmax(square(relevance_of(sparse, x, q) / sparse->inputs.scale[q]), LEAST_ARD);
        for (size_t i = q; i < M * Q; i += Q)
            inducing[i] = sparse->inputs.offset[q] + sparse->inputs.scale[q] * x[i];
    }
    TRY(parameters_publish(&sparse->gp, x, job->inputs->values, out, &value, error));
    bundle_put_number(out, "objective", value);
    TRY(put_sensitivity(sparse, out, error));
    summarise_sparse_gp(&sparse->gp, &sparse->inputs, out);
    return STATUS_OK;
}

static status differentiate(const problem *job, const bundle *stored, bundle *out, failure *error) {
    return parameters_differentiate(job, stored, job->inputs->values, NULL, out, error);
}

static status predict(const problem *job, const bundle *stored, bundle *out, failure *error) {
    TRY(posterior_predict(job, stored, out, error));
    if (!job->data)
        return STATUS_OK;
    table usable;
    TRY(posterior_usable_data(job, stored, &out->memory, &usable, error));
    const size_t D = job->data->columns;
    double *log_density = pool_doubles(&out->memory, job->data->rows.count, 1);
    TRY(comm_check_pool(job->ranks, &out->memory, error));
    const double *y = usable.values, *mean = bundle_doubles(out, "mean"),
                 *var = bundle_doubles(out, "var");
    for (size_t i = 0; i < job->data->rows.count * D; i++)
        if (!isnan(y[i]))
            log_density[i / D] += log_normal_density(y[i], mean[i], var[i]);
    bundle_put_rows(out, "log_density", log_density, job->data->rows, 0);
    return STATUS_OK;
}

static const model_block BLOCKS[] = {PARAMETER_BLOCKS("I"), {NULL, NULL, 0}};

const model_kind SPARSE_GP = {
    .name = "sparse-gp",
    .title = "Sparse GP regression",
    .takes_inputs = true,
    .takes_missing = true,
    .objective_ranks_sizes = true,
    .sizes = {"inducing"},
    .blocks = BLOCKS,
    .cost = cost,
    .open = open_model,
    .close = family_close,
    .start = start,
    .evaluate = evaluate,
    .publish = publish,
    .differentiate = differentiate,
    .predict = predict,
    .simulate = simulate_sparse_gp,
};
