#include "models/gp/bound.h"

#include <stdio.h>
#include <string.h>

#include "base/machine.h"
#include "base/numbers.h"
#include "models/gp/stages.h"

/* From here ScaLAPACK beats repeating the algebra on every rank (docs/performance.md). */
enum { SCALAPACK_FROM_POINTS = 500 };

static bool wants_grid(const bound *F, const char *choice) {
    if (strcmp(choice, "auto") != 0)
        return strcmp(choice, "scalapack") == 0;
    return F->points >= SCALAPACK_FROM_POINTS && F->Y.pattern_count < (size_t)F->ranks->size;
}

static size_t slope_count(const bound *F) {
    return sizeof(bound_slopes) / sizeof(double) + (F->points + 2) * F->dims;
}

static size_t pair_sum_count(const bound *F) {
    return F->uncertain ? F->Y.pattern_count * pair_count(F->points) : 0;
}

/* One array, so that the sums over rows (from forward_extra to the end of cross) and the algebra's
 * results (from pairs to the end) each take one allreduce. */
static void take_memory(bound *F, pool *memory) {
    const size_t M = F->points, Q = F->dims, D = F->Y.data->columns, G = F->Y.pattern_count;
    bound_sums *sums = &F->sums;
    sums->length = 3 * Q + pair_sum_count(F) + (G + 1) * M * M + D * M + SCALARS + D;
    sums->all = pool_doubles(memory, sums->length, 1);
    F->whitener = pool_doubles(memory, M, M);
    F->square = pool_doubles(memory, M, M);
    F->projected = pool_doubles(memory, D, M);
    F->slopes = pool_take(memory, slope_count(F), sizeof(double));
    algebra_take_memory(F, memory);
    rows_take_memory(F, memory);
    if (memory->failed)
        return;
    F->forward_extra = sums->all;
    sums->pairs = F->forward_extra + 3 * Q;
    sums->gram = sums->pairs + pair_sum_count(F);
    sums->cross = sums->gram + G * M * M;
    sums->of_K = sums->cross + D * M;
    sums->scalars = sums->of_K + M * M;
    sums->residual = sums->scalars + SCALARS;
    F->of_log_stretch = F->slopes->of_inducing + M * Q;
    F->backward_extra = F->of_log_stretch + Q;
}

status bound_open(const problem *job, bound_shape shape, pool *memory, bound *F, failure *error) {
    const comm *ranks = job->ranks;
    const settings *values = job->settings;
    const table *data = job->data;
    *F = (bound){.job = job,
                 .ranks = ranks,
                 .dims = shape.dims,
                 .points = shape.points,
                 .uncertain = shape.uncertain,
                 .gaps = data->missing > 0};
    TRY(comm_agree(ranks, kernels_choose(values->simd, &F->kernels, error), error));
    TRY(targets_create(ranks, data, shape.offset, shape.scale, memory, &F->Y, error));
    if (wants_grid(F, values->linalg))
        F->grid = grid_open(ranks, memory);
    take_memory(F, memory);
    char purpose[128];
    const int used = snprintf(purpose, sizeof purpose, "the bound with --inducing %zu", F->points);
    if (F->gaps)
        snprintf(purpose + used, sizeof purpose - (size_t)used,
                 " and %zu patterns of missing cells", F->Y.pattern_count);
    TRY(comm_check_memory(ranks, memory->bytes + data->memory.bytes, purpose, error));
    snprintf(F->engine, sizeof F->engine, "%s kernel, %s", F->kernels->name,
             F->grid ? "scalapack" : "lapack");
    TRY(comm_check_pool(ranks, memory, error));
    rows_load_targets(F);
    return STATUS_OK;
}

void bound_close(bound *F) {
    grid_close(F->grid);
    F->grid = NULL;
}

bool bound_can_whiten(bound *F, const gp_point *at) {
    return comm_least(F->ranks, algebra_whiten(F, at));
}

/* A failure may be one rank's alone, so no collective is skipped because of it. */
double bound_forward(bound *F, const gp_point *at, bound_purpose purpose) {
    bound_sums *sums = &F->sums;
    const double began = machine_seconds();
    memset(sums->pairs, 0, (size_t)(sums->all + sums->length - sums->pairs) * sizeof(double));
    const bool whitened = algebra_whiten(F, at);
    const double rows_began = machine_seconds();
    if (!whitened || !rows_forward(F, at))
        sums->cross[0] = NAN;
    const double rows_ended = machine_seconds();
    comm_sum(F->ranks, sums->all, (size_t)(sums->of_K - sums->all));
    const double summed = machine_seconds();
    algebra_solve(F, at, purpose);
    F->row_seconds += rows_ended - rows_began;
    F->algebra_seconds += rows_began - began + machine_seconds() - summed;
    return sums->scalars[SCALAR_VALUE];
}

void bound_backward(bound *F, const gp_point *at, double *of_rows) {
    const double *scalars = F->sums.scalars, began = machine_seconds();
    memset(F->slopes, 0, slope_count(F) * sizeof(double));
    if (!isfinite(scalars[SCALAR_VALUE])) {
        F->slopes->value = NAN;
        return;
    }
    if (comm_is_root(F->ranks)) { /* gamma = signal / noise, beta = 1 / noise */
        F->slopes->value = scalars[SCALAR_VALUE];
        F->slopes->of_log_signal = scalars[SCALAR_OF_LOG_GAMMA];
        F->slopes->of_log_noise = -scalars[SCALAR_OF_LOG_GAMMA] - scalars[SCALAR_OF_LOG_BETA];
        algebra_carry_back(F, at);
    }
    if (!rows_backward(F, at, of_rows))
        F->slopes->value = NAN;
    F->row_seconds += machine_seconds() - began;
}

/* Every row's slopes enter of_log_stretch, so checking the sums checks the rows too. */
void bound_sum_slopes(bound *F) {
    double *all = (double *)F->slopes;
    comm_sum(F->ranks, all, slope_count(F));
    if (!all_finite(all, slope_count(F)))
        F->slopes->value = NAN;
}
