#include "models/gp/objective/stored_fit.h"

#include <stdio.h>
#include <string.h>

#include "models/gp/objective/objective.h"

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
    bundle_put_number(out, "params/jitter", *one->jitter);
}

static void put_view_names(const assembly *gp, bundle *out) {
    const text_list names = {pool_take(&out->memory, gp->view_count, VIEW_NAME_BYTES),
                             gp->view_count, VIEW_NAME_BYTES};
    for (size_t v = 0; names.cells && v < names.count; v++)
        snprintf(text_at(&names, v), names.width, "%s", view_title(gp->views[v].name));
    bundle_put_names(out, VIEW_NAMES, names);
}

/* Back from places to the table's own column order. */
static void put_posterior(const view *one, const collection *found, bundle *out) {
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
            pattern_of[d] = found->inverse_of[g];
            observed[d] = group->rows;
            explained[d] =
                Y->squares[place] > 0 ? 1 - found->residual[place] / Y->squares[place] : 0;
        }
    }
    bundle_put_number(out, "params/jitter", *one->jitter);
    bundle_put_vector(out, "explained", explained, D);
    bundle_put_matrix(out, "posterior/weights", weights, D, M);
    bundle_put_vector(out, "posterior/observed", observed, D);
    bundle_put_integers(out, "posterior/pattern", pattern_of, D);
    bundle_put_matrix(out, "posterior/whitener", copy_of(one->algebra.whitener.at, M * M, out), M,
                      M);
    bundle_put(out, "posterior/covariance",
               (array){.dims = 3, .shape = {found->count, M, M}, .data = found->inverses});
    const lone_rows *lone = &found->lone;
    if (lone->features.rows == 0)
        return;
    bundle_put_matrix(out, "posterior/lone_directions", lone->directions.at, lone->features.rows,
                      M);
    bundle_put_matrix(out, "posterior/lone_variances", lone->variances.at, lone->features.rows, D);
}

/* Rounding differs from that in the optimiser's coordinates, which may matter at the very edge of
 * what will factor. Then the jitter is raised. */
static status put_objective(assembly *gp, const double *x, collection *found, bundle *out,
                            failure *error) {
    enum { MOST_RAISES = 8, RAISE = 4 };
    double value = objective_with_posteriors(gp, x, found);
    for (int raises = 0; !isfinite(value); raises++) {
        if (raises == MOST_RAISES || problem_gives_up(gp->job))
            return BREAK_DOWN(error, "the bound is not finite at the fitted parameters");
        for (size_t v = 0; v < gp->view_count; v++) {
            *gp->views[v].jitter *= RAISE;
            collection_clear(&found[v]);
        }
        value = objective_with_posteriors(gp, x, found);
    }
    bundle_put_number(out, "objective", value);
    return STATUS_OK;
}

status snapshot_put_fit(assembly *gp, const double *x, bundle *out, failure *error) {
    if (gp->space->kind->learnt)
        TRY(gp->space->kind->learnt->store(gp->space, x, out, error));
    double row_seconds = 0, algebra_seconds = 0;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        bundle own = {0};
        put_view(one, x, &own);
        view_file(gp->parts->about, &own, one->name, NULL, out);
        row_seconds += one->row_seconds;
        algebra_seconds += one->algebra_seconds;
    }
    if (gp->view_count > 1)
        put_view_names(gp, out);
    bundle_put_number(out, "run/seconds/rows", row_seconds);
    bundle_put_number(out, "run/seconds/algebra", algebra_seconds);
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

status snapshot_put_posterior(assembly *gp, const double *x, bundle *out, failure *error) {
    const size_t count = gp->view_count;
    collection found[MOST_VIEWS];
    for (size_t v = 0; v < count; v++)
        found[v] = collection_create(&gp->views[v], &out->memory);
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    TRY(put_objective(gp, x, found, out, error));
    for (size_t v = 0; v < count; v++) {
        bundle own = {0};
        collection_finish(&found[v]);
        put_posterior(&gp->views[v], &found[v], &own);
        view_file(gp->parts->about, &own, gp->views[v].name, NULL, out);
    }
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

status snapshot_open(const assembly *gp, const bundle *fitted, pool *memory, snapshot **out,
                     failure *error) {
    const row_moments learnt = {.mean = bundle_doubles(fitted, "params/latent_mean"),
                                .var = bundle_doubles(fitted, "params/latent_var"),
                                .mean_stride = gp->dims,
                                .var_stride = gp->dims};
    snapshot *all = *out = pool_take(memory, gp->view_count, sizeof *all);
    TRY(comm_check_pool(gp->job->ranks, memory, error));
    for (size_t v = 0; v < gp->view_count; v++) {
        const bundle *own;
        all[v] = (snapshot){
            .table = &gp->views[v],
            .rows = rows_of_job(gp->job, gp->space->kind->learnt ? learnt : gp->space->rows),
            .memory = memory,
            .views = all,
            .view_count = gp->view_count};
        TRY(view_lend(gp->job, gp->parts->about, fitted, gp->views[v].name, memory, &own, error));
        TRY(posterior_open(gp->job, gp->parts, own, memory, &all[v].functions, error));
        snapshot_prepare(&all[v]);
    }
    return comm_check_pool(gp->job->ranks, memory, error);
}
