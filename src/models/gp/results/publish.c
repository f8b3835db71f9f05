#include "models/gp/results/publish.h"

#include "models/gp/objective/objective.h"
#include "models/gp/objective/stored_fit.h"

static void put_paths(const assembly *gp, bundle *out) {
    bundle_put_text(out, "@simd", gp->simd->name);
    bundle_put_text(out, "@linalg", gp->ranks ? "scalapack" : "lapack");
}

status publish_by_view(const assembly *gp, const snapshot *views, view_work *work, void *context,
                       bundle *out, failure *error) {
    for (const snapshot *now = views; now < views + gp->view_count; now++) {
        const char *name = now->table->name;
        bundle own = {0};
        view_borrow(gp->parts->about, out, name, &own);
        status result = comm_check_pool(gp->job->ranks, &own.memory, error);
        if (result == STATUS_OK)
            result = work(gp, now, context, &own, error);
        view_file(gp->parts->about, &own, name, gp->view_count > 1 ? view_title(name) : NULL, out);
        TRY(result);
    }
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

static status put_revisions(const assembly *gp, const snapshot *now, void *context, bundle *own,
                            failure *error) {
    (void)context;
    for (reviser *const *one = gp->revisers; *one; one++)
        if (&gp->views[(*one)->view] == now->table)
            TRY((*one)->kind->publish(*one, now, own, error));
    return STATUS_OK;
}

static status put_findings(assembly *gp, summariser *summarise, pool *memory, bundle *out,
                           failure *error) {
    snapshot *now;
    TRY(snapshot_open(gp, out, memory, &now, error));
    TRY(summarise(gp, now, out, error));
    return publish_by_view(gp, now, put_revisions, NULL, out, error);
}

status publish_fit(assembly *gp, summariser *summarise, double *x, bundle *out, failure *error) {
    TRY(snapshot_put_fit(gp, x, out, error));
    assembly_adopt(gp, out, x);
    TRY(snapshot_put_posterior(gp, x, out, error));
    put_paths(gp, out);
    pool memory = {0};
    const status result = put_findings(gp, summarise, &memory, out, error);
    pool_free(&memory);
    return result;
}

static status evaluate_stored(assembly *gp, const bundle *stored, pool *memory, bundle *out,
                              failure *error) {
    const size_t length = layout_length(&gp->vector);
    double *x = pool_doubles(memory, length, 1), *gradient = pool_doubles(memory, length, 1),
           *preconditioner = pool_doubles(memory, length, 1);
    TRY(comm_check_pool(gp->job->ranks, memory, error));
    assembly_adopt(gp, stored, x);
    const double value = objective_evaluate(gp, x, gradient, preconditioner).value;
    if (isnan(value))
        return REFUSE(
            error,
            "the bound is not finite at these parameters: a matrix will not factor with a "
            "jitter of %g, or a number overflows",
            *gp->views[0].jitter);
    bundle_put_number(out, "objective", value);
    layout_put_gradients(&gp->vector, stored, gradient, out);
    put_paths(gp, out);
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

status publish_gradient(const problem *job, const recipe *parts, const bundle *stored, bundle *out,
                        failure *error) {
    pool memory = {0};
    assembly *gp;
    status result = assembly_open_stored(job, parts, stored, &memory, &gp, error);
    if (result == STATUS_OK)
        result = evaluate_stored(gp, stored, &memory, out, error);
    if (gp)
        assembly_close(gp);
    pool_free(&memory);
    return result;
}
