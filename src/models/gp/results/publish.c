#include "models/gp/results/publish.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/objective.h"

static void put_paths(const assembly *gp, bundle *out) {
    bundle_put_text(out, "@simd", gp->simd->name);
    bundle_put_text(out, "@linalg", gp->ranks ? "scalapack" : "lapack");
}

static double *copy_of(const double *values, size_t count, bundle *out) {
    double *copy = pool_doubles(&out->memory, count, 1);
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

static void put_view(const view *one, const double *x, bundle *out) {
    const size_t D = one->Y.data->columns;
    one->features->kind->store(one->features, x, out);
    one->noise->kind->store(one->noise, x, out);
    bundle_put_vector(out, "params/offset", copy_of(one->columns.offset, D, out), D);
    bundle_put_vector(out, "params/scale", copy_of(one->columns.scale, D, out), D);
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
        gp->state.jitter *= RAISE;
        value = objective_with_posteriors(gp, x, found);
    }
    bundle_put_number(out, "params/jitter", gp->state.jitter);
    bundle_put_number(out, "objective", value);
    return STATUS_OK;
}

status publish_fit(assembly *gp, double *x, bundle *out, failure *error) {
    const view *only = &gp->views[0];
    const size_t M = gp->points, D = only->Y.data->columns;
    if (gp->space->kind->learnt)
        TRY(gp->space->kind->learnt->store(gp->space, x, out, error));
    put_view(only, x, out);
    bundle_put_number(out, "params/jitter", gp->state.jitter);
    const bound_posterior found = {.inverse =
                                       pool_doubles(&out->memory, only->Y.pattern_count, M * M),
                                   .weights = pool_doubles(&out->memory, D, M),
                                   .residual = pool_doubles(&out->memory, D, 1)};
    TRY(comm_check_pool(gp->job->ranks, &out->memory, error));
    assembly_adopt(gp, out, x);
    TRY(put_objective(gp, x, &found, out, error));
    put_paths(gp, out);
    put_posterior(only, &found, out);
    return comm_check_pool(gp->job->ranks, &out->memory, error);
}

static status evaluate_stored(assembly *gp, const bundle *stored, pool *memory, bundle *out,
                              failure *error) {
    const size_t length = layout_length(&gp->vector);
    double *x = pool_doubles(memory, length, 1), *gradient = pool_doubles(memory, length, 1),
           *reach = pool_doubles(memory, length, 1);
    TRY(comm_check_pool(gp->job->ranks, memory, error));
    assembly_adopt(gp, stored, x);
    const double value = objective_evaluate(gp, x, gradient, reach).value;
    if (isnan(value))
        return REFUSE(
            error,
            "the bound is not finite at these parameters: a matrix will not factor with a "
            "jitter of %g, or a number overflows",
            gp->state.jitter);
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
