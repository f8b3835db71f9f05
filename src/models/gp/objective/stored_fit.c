#include "models/gp/objective/stored_fit.h"

#include <stdio.h>

#include "models/gp/objective/objective.h"
#include "models/gp/posterior/opening.h"

static status put_view(const view *one, const double *x, bundle *out, failure *error) {
    bundle_put_text(out, "covariance_function", one->covariance->name);
    one->features->kind->store(one->features, x, out);
    bundle_put_number(out, "params/jitter", *one->jitter);
    return one->term->kind->store(one->term, x, out, error);
}

static void put_view_names(const assembly *gp, bundle *out) {
    const text_list names = {pool_take(&out->memory, gp->view_count, VIEW_NAME_BYTES),
                             gp->view_count, VIEW_NAME_BYTES};
    for (size_t v = 0; names.entries && v < names.count; v++)
        snprintf(text_at(&names, v), names.width, "%s", view_title(gp->views[v].name));
    bundle_put_names(out, VIEW_NAMES, names);
}

/* Rounding differs from that in the optimiser's coordinates, which may matter at the very edge of
 * what will factor. Then the jitter is raised. */
static status put_objective(assembly *gp, const double *x, bundle *out, failure *error) {
    for (int raises = 0;; raises++) {
        for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
            one->term->kind->begin_posterior(one->term, &out->memory);
        TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
        const double value = objective_with_posteriors(gp, x);
        if (problem_gives_up(gp->job))
            return FAIL(error, "the work on the posterior was stopped");
        if (isfinite(value)) {
            bundle_put_number(out, "objective", value);
            return STATUS_OK;
        }
        if (raises == MOST_JITTER_RAISES)
            return BREAK_DOWN(error, "the bound is not finite at the fitted parameters");
        assembly_raise_jitter(gp);
    }
}

status snapshot_put_fit(assembly *gp, const double *x, bundle *out, failure *error) {
    if (gp->space->kind->learnt)
        TRY(gp->space->kind->learnt->store(gp->space, x, out, error));
    double row_seconds = 0, algebra_seconds = 0;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        bundle own = {0};
        const status result = put_view(one, x, &own, error);
        view_file(gp->parts->about, &own, one->name, NULL, out);
        TRY(result);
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
    TRY(put_objective(gp, x, out, error));
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++) {
        bundle own = {0};
        bundle_put_number(&own, "params/jitter", *one->jitter);
        one->term->kind->put_posterior(one->term, &own);
        view_file(gp->parts->about, &own, one->name, NULL, out);
    }
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

status snapshot_open(const assembly *gp, const bundle *fitted, pool *memory, snapshot **out,
                     failure *error) {
    const size_t Q = bundle_extent(fitted, "params/latent_mean", 1);
    const row_moments learnt = {.mean = bundle_doubles(fitted, "params/latent_mean"),
                                .var = bundle_doubles(fitted, "params/latent_var"),
                                .mean_stride = Q,
                                .var_stride = Q};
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
        TRY(posterior_open(gp->job, own, memory, &all[v].functions, error));
        snapshot_prepare(&all[v]);
    }
    return comm_check_pool(gp->job->ranks, memory, error);
}
