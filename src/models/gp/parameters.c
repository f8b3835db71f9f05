#include "models/gp/parameters.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"

status parameters_check_sizes(const bundle *stored, failure *error) {
    const size_t M = bundle_extent(stored, "params/inducing", 0),
                 Q = bundle_extent(stored, "params/inducing", 1);
    if (M < 1 || M > LIMIT_INDUCING || Q < 1)
        return REFUSE(
            error, "/params/inducing is %zu x %zu; it takes 1 to %d rows and at least one column",
            M, Q, LIMIT_INDUCING);
    return STATUS_OK;
}

/* Distances are taken from the first inducing point, so that a large offset costs no digits. */
gp_point parameters_point(const bundle *stored, const double *rows, pool *memory) {
    const size_t M = bundle_extent(stored, "params/inducing", 0),
                 Q = bundle_extent(stored, "params/inducing", 1);
    const double *Z = bundle_doubles(stored, "params/inducing"),
                 *ard = bundle_doubles(stored, "params/ard");
    double *inducing = pool_doubles(memory, M, Q), *stretch = pool_doubles(memory, Q, 1);
    for (size_t q = 0; inducing && stretch && q < Q; q++) {
        stretch[q] = sqrt(ard[q]);
        for (size_t m = 0; m < M; m++)
            inducing[m * Q + q] = (Z[m * Q + q] - Z[q]) * stretch[q];
    }
    return (gp_point){.inducing = inducing,
                      .signal = bundle_number(stored, "params/signal_var"),
                      .noise = bundle_number(stored, "params/noise_var"),
                      .jitter = bundle_number(stored, "params/jitter"),
                      .mean = rows,
                      .var = bundle_doubles(stored, "params/latent_var"),
                      .centre = Z,
                      .stretch = stretch,
                      .mean_stride = Q};
}

static void put_paths(const bound *F, bundle *out) {
    bundle_put_text(out, "@simd", F->kernels->name);
    bundle_put_text(out, "@linalg", F->grid ? "scalapack" : "lapack");
}

static double *copy_of(const double *values, size_t count, bundle *out) {
    double *copy = pool_doubles(&out->memory, count, 1);
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

/* Back from places to the table's own column order. */
static void put_posterior(const bound *F, bundle *out) {
    const size_t M = F->points, D = F->Y.data->columns, G = F->Y.pattern_count;
    double *weights = pool_doubles(&out->memory, D, M),
           *explained = pool_doubles(&out->memory, D, 1);
    double *observed = pool_doubles(&out->memory, D, 1);
    int64_t *pattern_of = pool_take(&out->memory, D, sizeof *pattern_of);
    for (size_t g = 0; g < G && !out->memory.failed; g++) {
        const pattern *group = &F->Y.patterns[g];
        for (size_t place = group->first; place < group->first + group->columns; place++) {
            const size_t d = F->Y.order[place];
            memcpy(weights + d * M, F->sums.cross + place * M, M * sizeof *weights);
            pattern_of[d] = (int64_t)g;
            observed[d] = group->rows;
            explained[d] =
                F->Y.squares[place] > 0 ? 1 - F->sums.residual[place] / F->Y.squares[place] : 0;
        }
    }
    bundle_put_vector(out, "explained", explained, D);
    bundle_put_matrix(out, "posterior/weights", weights, D, M);
    bundle_put_vector(out, "posterior/observed", observed, D);
    bundle_put_integers(out, "posterior/pattern", pattern_of, D);
    bundle_put_matrix(out, "posterior/whitener", copy_of(F->whitener, M * M, out), M, M);
    bundle_put(
        out, "posterior/covariance",
        (array){.dims = 3, .shape = {G, M, M}, .data = copy_of(F->sums.gram, G * M * M, out)});
}

status parameters_publish(gp_family *gp, const double *x, const double *rows, bundle *out,
                          double *value, failure *error) {
    const comm *ranks = gp->job->ranks;
    const size_t D = gp->job->data->columns;
    const gp_point fitted = family_point(gp, x);
    bundle_put_number(out, "params/signal_var", fitted.signal);
    bundle_put_number(out, "params/noise_var", fitted.noise);
    bundle_put_number(out, "params/jitter", fitted.jitter);
    bundle_put_vector(out, "params/offset", copy_of(gp->columns.offset, D, out), D);
    bundle_put_vector(out, "params/scale", copy_of(gp->columns.scale, D, out), D);
    bundle_put_number(out, "run/seconds/rows", gp->F.row_seconds);
    bundle_put_number(out, "run/seconds/algebra", gp->F.algebra_seconds);
    gp_point at = parameters_point(out, rows, &out->memory);
    TRY(comm_check_pool(ranks, &out->memory, error));
    /* Rounding differs from that in the optimiser's coordinates, which may matter at the very edge
     * of what will factor. */
    for (int tries = 0;; tries++) {
        *value = bound_forward(&gp->F, &at, FOR_POSTERIOR);
        if (comm_least(ranks, isfinite(*value) != 0))
            break;
        if (tries == 8 || !comm_least(ranks, !problem_tick(gp->job, 1)))
            return BREAK_DOWN(error, "the bound is not finite at the fitted parameters");
        at.jitter *= 4;
        bundle_put_number(out, "params/jitter", at.jitter);
    }
    put_paths(&gp->F, out);
    put_posterior(&gp->F, out);
    return comm_check_pool(ranks, &out->memory, error);
}

/* z = (Z - centre) sqrt(ard), and the bound does not depend on the centre. */
static void put_gradients(const bound *F, const gp_point *at, bundle *out) {
    const size_t M = F->points, Q = F->dims;
    double *of_inducing = pool_doubles(&out->memory, M, Q),
           *of_ard = pool_doubles(&out->memory, Q, 1);
    for (size_t q = 0; q < Q && !out->memory.failed; q++) {
        double of_log_stretch = F->of_log_stretch[q];
        for (size_t i = q; i < M * Q; i += Q) {
            of_inducing[i] = F->slopes->of_inducing[i] * at->stretch[q];
            of_log_stretch += F->slopes->of_inducing[i] * at->inducing[i];
        }
        of_ard[q] = of_log_stretch / (2 * square(at->stretch[q]));
    }
    bundle_put_number(out, "objective", F->slopes->value);
    bundle_put_matrix(out, "grad/inducing", of_inducing, M, Q);
    bundle_put_vector(out, "grad/ard", of_ard, Q);
    bundle_put_number(out, "grad/signal_var", F->slopes->of_log_signal / at->signal);
    bundle_put_number(out, "grad/noise_var", F->slopes->of_log_noise / at->noise);
    put_paths(F, out);
}

status parameters_differentiate(const problem *job, const bundle *stored, const double *rows,
                                double *of_rows, bundle *out, failure *error) {
    TRY(parameters_check_sizes(stored, error));
    pool memory = {0};
    bound F;
    const gp_point at = parameters_point(stored, rows, &memory);
    const bound_shape shape = {.dims = at.mean_stride,
                               .points = bundle_extent(stored, "params/inducing", 0),
                               .uncertain = of_rows != NULL,
                               .offset = bundle_doubles(stored, "params/offset"),
                               .scale = bundle_doubles(stored, "params/scale")};
    status result = bound_open(job, shape, &memory, &F, error);
    if (result == STATUS_OK && at.inducing && at.stretch) {
        bound_forward(&F, &at, FOR_SLOPES);
        bound_backward(&F, &at, of_rows);
        bound_sum_slopes(&F);
        put_gradients(&F, &at, out);
        if (isnan(F.slopes->value))
            result = REFUSE(error,
                            "the bound is not finite at these parameters: a matrix will not "
                            "factor with a jitter of %g, or a number overflows",
                            at.jitter);
    }
    bound_close(&F);
    pool_free(&memory);
    return result;
}
