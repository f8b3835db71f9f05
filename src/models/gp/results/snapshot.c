#include "models/gp/results/snapshot.h"

#include <string.h>

#include "models/gp/objective.h"

static double *copy_of(const double *values, size_t count, bundle *out) {
    double *copy = pool_doubles(&out->memory, count, 1);
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

static void put_view(const view *one, const double *x, bundle *out) {
    const size_t D = one->Y.data->columns;
    one->features->kind->store(one->features, x, out);
    one->noise->kind->store(one->noise, x, out);
    bundle_put_copy(out, "params/offset", one->columns.offset, D);
    bundle_put_copy(out, "params/scale", one->columns.scale, D);
    bundle_put_number(out, "run/seconds/rows", one->row_seconds);
    bundle_put_number(out, "run/seconds/algebra", one->algebra_seconds);
}

/* Back from places to the table's own column order. */
static void put_posterior(const view *one, const bound_posterior *found, bundle *out) {
    const targets *Y = &one->Y;
    const size_t M = one->features->points, D = Y->data->columns, G = Y->pattern_count;
    double *weights = pool_doubles(&out->memory, D, M),
           *explained = pool_doubles(&out->memory, D, 1);
    double *observed = pool_doubles(&out->memory, D, 1);
    int64_t *pattern_of = pool_take(&out->memory, D, sizeof *pattern_of);
    for (size_t g = 0; g < G && !out->memory.failed; g++) {
        const pattern *group = &Y->patterns[g];
        for (size_t place = group->first; place < group->first + group->columns; place++) {
            const size_t d = Y->order[place];
            memcpy(weights + d * M, found->weights + place * M, M * sizeof *weights);
            pattern_of[d] = (int64_t)g;
            observed[d] = group->rows;
            explained[d] =
                Y->squares[place] > 0 ? 1 - found->residual[place] / Y->squares[place] : 0;
        }
    }
    bundle_put_vector(out, "explained", explained, D);
    bundle_put_matrix(out, "posterior/weights", weights, D, M);
    bundle_put_vector(out, "posterior/observed", observed, D);
    bundle_put_integers(out, "posterior/pattern", pattern_of, D);
    bundle_put_matrix(out, "posterior/whitener", copy_of(one->algebra.whitener.at, M * M, out), M,
                      M);
    bundle_put(out, "posterior/covariance",
               (array){.dims = 3, .shape = {G, M, M}, .data = found->inverse});
}

/* Rounding differs from that in the optimiser's coordinates, which may matter at the very edge of
 * what will factor. Then the jitter is raised. */
static status put_objective(assembly *gp, const double *x, const bound_posterior *found,
                            bundle *out, failure *error) {
    enum { MOST_RAISES = 8, RAISE = 4 };
    double value = objective_with_posteriors(gp, x, found);
    for (int raises = 0; !isfinite(value); raises++) {
        if (raises == MOST_RAISES || problem_gives_up(gp->job))
            return BREAK_DOWN(error, "the bound is not finite at the fitted parameters");
        *gp->jitter *= RAISE;
        value = objective_with_posteriors(gp, x, found);
    }
    bundle_put_number(out, "params/jitter", *gp->jitter);
    bundle_put_number(out, "objective", value);
    return STATUS_OK;
}

status snapshot_put_fit(assembly *gp, const double *x, bundle *out, failure *error) {
    if (gp->space->kind->learnt)
        TRY(gp->space->kind->learnt->store(gp->space, x, out, error));
    put_view(&gp->views[0], x, out);
    bundle_put_number(out, "params/jitter", *gp->jitter);
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

status snapshot_put_posterior(assembly *gp, const double *x, bundle *out, failure *error) {
    const view *only = &gp->views[0];
    const size_t M = only->features->points, D = only->Y.data->columns;
    const bound_posterior found = {.inverse =
                                       pool_doubles(&out->memory, only->Y.pattern_count, M * M),
                                   .weights = pool_doubles(&out->memory, D, M),
                                   .residual = pool_doubles(&out->memory, D, 1)};
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    TRY(put_objective(gp, x, &found, out, error));
    put_posterior(only, &found, out);
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

status snapshot_open(const assembly *gp, const bundle *fitted, pool *memory, snapshot *out,
                     failure *error) {
    const row_moments learnt = {.mean = bundle_doubles(fitted, "params/latent_mean"),
                                .var = bundle_doubles(fitted, "params/latent_var"),
                                .mean_stride = gp->dims,
                                .var_stride = gp->dims};
    *out =
        (snapshot){.rows = rows_of_job(gp->job, gp->space->kind->learnt ? learnt : gp->space->rows),
                   .memory = memory};
    return posterior_open(gp->job, gp->parts, fitted, memory, &out->functions, error);
}
