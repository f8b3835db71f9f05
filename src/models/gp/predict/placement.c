#include "models/gp/predict/placement.h"

#include <float.h>
#include <string.h>

/* A row starts from these of its nearest anchors, counted from 0. The nearest few tend to lead to
 * one optimum, so the later starts lie further out. */
static const size_t START_RANKS[PLACEMENT_STARTS] = {0, 1, 3, 7, 15, 31};

#define TOLERANCE 1e-7 /* nats */

/* An anchor may lie any number of a narrow prior's standard deviations from the row's given value.
 */
#define FURTHEST_START 4.0

placement placement_create(const problem *job, posterior *fit, matrix anchors, pool *memory) {
    const size_t Q = fit->dims, D = fit->columns, rows = problem_data(job)->rows.count;
    placement work = {
        .fit = fit,
        .rest = pool_doubles(memory, D, 1),
        .point = pool_doubles(memory, Q, 1),
        .bounds = row_bounds_create(fit, memory),
        .anchors = {anchors, mat(pool_doubles(memory, anchors.rows, D), anchors.rows, D)},
        .plane = pool_doubles(memory, D, 1 + Q),
        .weighted = pool_doubles(memory, D, Q),
        .precision = pool_doubles(memory, Q, Q),
        .seen = pool_doubles(memory, D, 1),
        .cap = pool_doubles(memory, D, 1),
        .mean = pool_doubles(memory, rows, Q),
        .var = pool_doubles(memory, rows, Q),
        .value = pool_doubles(memory, rows, 1)};
    work.rows = rows_of_job(job, rows_at(work.mean, Q));
    work.lanes = pool_take(memory, work.bounds.lanes, sizeof *work.lanes);
    for (size_t lane = 0; work.lanes && lane < work.bounds.lanes; lane++)
        work.lanes[lane] = (placement_lane){.y = pool_doubles(memory, D, 1),
                                            .noise_var = pool_doubles(memory, D, 1),
                                            .search = bfgs_create(2 * Q, memory)};
    return work;
}

double placement_bytes(size_t lanes, size_t anchors, size_t dims, size_t points, size_t columns) {
    const double M = (double)points, D = (double)columns;
    return 8 *
           (D * ((double)(anchors + 2 * lanes + 2 * dims) + M) + M * M * (1.5 * (double)lanes + 1));
}

static row_prior prior_of(const placement *work, size_t row, size_t q) {
    return guide_prior(&work->fit->guided, row_moments_from(work->rows, row).given, q);
}

matrix placement_curvature(placement *work, size_t row, const double *point, const double *y,
                           const double *var) {
    const size_t Q = work->fit->dims;
    const matrix P = mat(work->precision, Q, Q);
    posterior_tangent(work->fit, work->fit->feature_weights, point, work->plane);
    for (size_t q = 0; q < work->fit->guided.count; q++)
        matrix_scale(prior_of(work, row, q).sd,
                     mat_strided(work->plane + 1 + q, work->fit->columns, 1, 1 + Q));
    size_t observed = 0;
    for (size_t d = 0; d < work->fit->columns; d++)
        if (!isnan(y[d]))
            matrix_copy_scaled(1 / sqrt(var[d]), mat(work->plane + d * (1 + Q) + 1, 1, Q),
                               mat(work->weighted + observed++ * Q, 1, Q));
    matrix_identity(P);
    matrix_gram(1, transposed(mat(work->weighted, observed, Q)), 1, P);
    if (!matrix_cholesky(P))
        matrix_identity(P);
    return P;
}

/* Where cells may be wrong, none counts for more than its column's spread and twice its noise. */
void placement_prepare(placement *work) {
    const anchor_set *anchors = &work->anchors;
    const double *spread = work->fit->law.spread;
    posterior_at_points(work->fit, rows_at(anchors->points.at, work->fit->dims),
                        anchors->points.rows, anchors->decoded.at, NULL);
    for (size_t d = 0; d < work->fit->columns; d++)
        work->cap[d] = spread ? square(spread[d]) + 4 * work->fit->noise_var[d] : DBL_MAX;
}

nearest placement_nearest(const placement *work, size_t row, const double *y, size_t wanted) {
    const row_moments known = row_moments_from(work->rows, row);
    posterior_known_effect(work->fit, known, work->rest);
    posterior_row_noise(work->fit, known, work->seen);
    for (size_t d = 0; d < work->fit->columns; d++) {
        work->rest[d] = y[d] - work->rest[d];
        work->seen[d] = isnan(y[d]) ? 0 : 1 / work->seen[d];
    }
    return anchors_nearest(&work->anchors, wanted, work->rest, work->seen, work->cap,
                           &work->fit->guided, known.given);
}

static void choose_starts(const placement *work, placement_lane *lane) {
    const nearest found = placement_nearest(work, lane->row, lane->y, MOST_NEAREST);
    for (lane->start_count = 0;
         lane->start_count < PLACEMENT_STARTS && START_RANKS[lane->start_count] < found.count;
         lane->start_count++)
        lane->starts[lane->start_count] = found.index[START_RANKS[lane->start_count]];
}

/* With P the Gauss-Newton precision: S = 1 / diag P, and an inverse curvature of P^-1 for mu and of
 * 2 for log S. */
static void begin_start(placement *work, placement_lane *lane) {
    const size_t Q = work->fit->dims;
    bfgs *search = &lane->search;
    const matrix inverse = mat(search->inverse, 2 * Q, 2 * Q);
    for (size_t q = 0; q < Q; q++) {
        const row_prior own = prior_of(work, lane->row, q);
        const double most = q < work->fit->guided.count ? FURTHEST_START : INFINITY,
                     anchor = work->anchors.points.at[lane->starts[lane->start] * Q + q];
        search->trial[q] = fmax(-most, fmin(most, (anchor - own.centre) / own.sd));
        work->point[q] = own.centre + own.sd * search->trial[q];
    }
    const matrix L = placement_curvature(work, lane->row, work->point, lane->y, lane->noise_var);
    for (size_t q = 0; q < Q; q++)
        search->trial[Q + q] = -log(vector_dot(L.at + q * Q, L.at + q * Q, q + 1));
    matrix_triangular_invert(L);
    matrix_identity(inverse);
    matrix_scale(2, inverse);
    matrix_multiply(1, transposed(L), L, 0, mat_strided(inverse.at, Q, Q, 2 * Q));
    bfgs_begin(search);
}

static void take_row(placement *work, size_t index, const table *data, size_t row) {
    posterior *fit = work->fit;
    const row_moments known = row_moments_from(work->rows, row);
    placement_lane *lane = &work->lanes[index];
    lane->busy = posterior_scale_row(fit, data, row, lane->y) > 0;
    for (size_t q = 0, i = row * fit->dims; q < fit->dims; q++, i++) {
        work->mean[i] = prior_of(work, row, q).centre;
        work->var[i] = square(prior_of(work, row, q).sd);
    }
    work->value[row] = lane->busy ? -INFINITY : 0;
    if (!lane->busy)
        return;
    lane->row = row;
    lane->start = 0;
    posterior_row_noise(fit, known, lane->noise_var);
    row_bounds_set(&work->bounds, index, known, lane->y,
                   posterior_known_effect(fit, known, work->rest), lane->noise_var);
    choose_starts(work, lane);
    begin_start(work, lane);
}

/* Whether the search has come within a standard deviation of the row's best optimum so far. */
static bool repeats_best(const placement *work, const placement_lane *lane) {
    const size_t Q = work->fit->dims, first = lane->row * Q;
    double distance = 0;
    for (size_t q = 0; q < Q; q++) {
        const row_prior own = prior_of(work, lane->row, q);
        distance += square(own.centre + own.sd * lane->search.x[q] - work->mean[first + q]) /
                    work->var[first + q];
    }
    return distance < 1 && lane->search.value < work->value[lane->row];
}

static void advance(placement *work, size_t index) {
    const size_t Q = work->fit->dims;
    placement_lane *lane = &work->lanes[index];
    bfgs *search = &lane->search;
    if (bfgs_advance(search, work->bounds.value[index], work->bounds.gradient + index * 2 * Q,
                     TOLERANCE) &&
        !repeats_best(work, lane))
        return;
    if (search->value > work->value[lane->row]) {
        work->value[lane->row] = search->value;
        for (size_t q = 0; q < Q; q++) {
            const row_prior own = prior_of(work, lane->row, q);
            work->mean[lane->row * Q + q] = own.centre + own.sd * search->x[q];
            work->var[lane->row * Q + q] = square(own.sd) * exp(search->x[Q + q]);
        }
    }
    lane->busy = ++lane->start < lane->start_count;
    if (lane->busy)
        begin_start(work, lane);
}

/* A lane takes the next row as soon as it is free, so slow rows hold up no others. */
bool placement_run(placement *work, const table *data, const bool *wanted, const problem *job) {
    const size_t rows = data->rows.count, length = 2 * work->fit->dims;
    for (size_t taken = 0;;) {
        size_t busy = 0;
        for (size_t index = 0; index < work->bounds.lanes; index++) {
            const placement_lane *lane = &work->lanes[index];
            for (; !lane->busy && taken < rows; taken++)
                if (!wanted || wanted[taken])
                    take_row(work, index, data, taken);
            if (lane->busy)
                memcpy(work->bounds.x + index * length, lane->search.trial,
                       length * sizeof(double));
            busy += lane->busy;
        }
        if (busy == 0)
            return true;
        row_bounds_evaluate(&work->bounds);
        for (size_t index = 0; index < work->bounds.lanes; index++)
            if (work->lanes[index].busy)
                advance(work, index);
        if (problem_tick(job, (double)(taken - busy) / (double)rows))
            return false;
    }
}
