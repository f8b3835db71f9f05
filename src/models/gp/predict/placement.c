#include "models/gp/predict/placement.h"

#include <float.h>

#include "models/gp/latents/gaussian.h"

/* A row starts from these of its nearest anchors, counted from 0. The nearest few tend to lead to
 * one optimum, so the later starts lie further out. */
static const size_t START_RANKS[PLACEMENT_STARTS] = {0, 1, 3, 7, 15, 31};

#define TOLERANCE 1e-7 /* nats */

/* An anchor may lie any number of a narrow prior's standard deviations from the row's given value.
 */
#define FURTHEST_START 4.0

placement placement_create(joint *all, matrix anchors, pool *memory) {
    const size_t Q = all->dims, D = all->columns, rows = all->row_count;
    const placement work = {
        .all = all,
        .lanes = pool_take(memory, all->lanes.count, sizeof(placement_lane)),
        .rest = pool_doubles(memory, D, 1),
        .point = pool_doubles(memory, Q, 1),
        .anchors = {anchors, mat(pool_doubles(memory, anchors.rows, D), anchors.rows, D)},
        .precision = pool_doubles(memory, Q, Q),
        .seen = pool_doubles(memory, D, 1),
        .cap = pool_doubles(memory, D, 1),
        .mean = pool_doubles(memory, rows, Q),
        .var = pool_doubles(memory, rows, Q),
        .value = pool_doubles(memory, rows, 1)};
    for (size_t lane = 0; work.lanes && lane < all->lanes.count; lane++)
        work.lanes[lane] = (placement_lane){.y = pool_doubles(memory, D, 1),
                                            .noise_var = pool_doubles(memory, D, 1),
                                            .search = bfgs_create(2 * Q, memory)};
    return work;
}

double placement_bytes(size_t lanes, size_t anchors, size_t dims, size_t points, size_t columns) {
    const double M = (double)points, D = (double)columns;
    return 8 *
           (D * ((double)(anchors + 3 * lanes + 2 * dims) + M) + M * M * (1.5 * (double)lanes + 1));
}

matrix placement_curvature(placement *work, size_t row, const double *point, const double *y,
                           const double *var) {
    const matrix P = mat(work->precision, work->all->dims, work->all->dims);
    matrix_identity(P);
    joint_add_curvature(work->all, row, point, y, var, P);
    if (!matrix_cholesky(P))
        matrix_identity(P);
    return P;
}

/* Where cells may be wrong, none counts for more than its column's spread and twice its noise. */
void placement_prepare(placement *work) {
    const joint *all = work->all;
    const matrix points = work->anchors.points, decoded = work->anchors.decoded;
    for (const joint_view *one = all->views; one < all->views + all->view_count; one++) {
        posterior *fit = one->fit;
        posterior_means(
            fit, rows_at(points.at, all->dims),
            mat_strided(decoded.at + one->first, points.rows, fit->columns, decoded.stride));
        for (size_t d = 0; d < fit->columns; d++)
            work->cap[one->first + d] =
                fit->law.spread ? square(fit->law.spread[d]) + 4 * fit->noise_var[d] : DBL_MAX;
    }
}

nearest placement_nearest(const placement *work, size_t row, const double *y,
                          const double *noise_var, size_t wanted) {
    const joint *all = work->all;
    const row_moments known = row_moments_from(all->rows, row);
    for (const joint_view *one = all->views; one < all->views + all->view_count; one++)
        posterior_known_effect(one->fit, known, work->rest + one->first);
    for (size_t d = 0; d < all->columns; d++) {
        work->rest[d] = y[d] - work->rest[d];
        work->seen[d] = isnan(y[d]) ? 0 : 1 / noise_var[d];
    }
    return anchors_nearest(&work->anchors, wanted, work->rest, work->seen, work->cap, all->guided,
                           known.given);
}

static void choose_starts(const placement *work, placement_lane *lane) {
    const nearest found =
        placement_nearest(work, lane->row, lane->y, lane->noise_var, MOST_NEAREST);
    for (lane->start_count = 0;
         lane->start_count < PLACEMENT_STARTS && START_RANKS[lane->start_count] < found.count;
         lane->start_count++)
        lane->starts[lane->start_count] = found.index[START_RANKS[lane->start_count]];
}

/* With P the Gauss-Newton precision: S = 1 / diag P, and an inverse curvature of P^-1 for mu and of
 * 2 for log S. */
static void begin_start(placement *work, placement_lane *lane) {
    const size_t Q = work->all->dims;
    bfgs *search = &lane->search;
    const matrix inverse = mat(search->inverse, 2 * Q, 2 * Q);
    for (size_t q = 0; q < Q; q++) {
        const row_prior own = joint_prior(work->all, lane->row, q);
        const double most = q < work->all->guided->count ? FURTHEST_START : INFINITY,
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

static void take_row(placement *work, size_t index, size_t row) {
    joint *all = work->all;
    placement_lane *lane = &work->lanes[index];
    lane->busy = joint_load_row(all, row, lane->y, lane->noise_var) > 0;
    for (size_t q = 0, i = row * all->dims; q < all->dims; q++, i++) {
        work->mean[i] = joint_prior(all, row, q).centre;
        work->var[i] = square(joint_prior(all, row, q).sd);
    }
    work->value[row] = lane->busy ? -INFINITY : 0;
    if (!lane->busy)
        return;
    lane->row = row;
    lane->start = 0;
    joint_set_lane(all, index, row, lane->y, lane->noise_var);
    choose_starts(work, lane);
    begin_start(work, lane);
}

/* A search moves mu, then log S, both in units of the row's prior. */
static void show_trial(const placement *work, size_t index) {
    const placement_lane *lane = &work->lanes[index];
    const size_t Q = work->all->dims;
    for (size_t q = 0, i = index * Q; q < Q; q++, i++) {
        const row_prior own = joint_prior(work->all, lane->row, q);
        work->all->lanes.mean[i] = own.centre + own.sd * lane->search.trial[q];
        work->all->lanes.var[i] = square(own.sd) * exp(lane->search.trial[Q + q]);
    }
}

/* Takes the KL term from the lane's value, which it gives, and its gradient to those coordinates.
 */
static double finish_trial(const placement *work, size_t index, double *gradient) {
    const placement_lane *lane = &work->lanes[index];
    const size_t Q = work->all->dims;
    const double *mean = lane->search.trial, *log_var = mean + Q;
    double kl = 0;
    for (size_t q = 0; q < Q; q++) {
        const double S = exp(log_var[q]), sd = joint_prior(work->all, lane->row, q).sd;
        const gaussian_slopes slopes =
            gaussian_less_kl(sd * gradient[q], square(sd) * gradient[Q + q], mean[q], S, 1);
        kl += gaussian_kl(1, square(mean[q]) + S, -log_var[q]);
        gradient[q] = slopes.of_mean;
        gradient[Q + q] = slopes.of_log_var;
    }
    return work->all->lanes.value[index] - kl;
}

/* Whether the search has come within a standard deviation of the row's best optimum so far. */
static bool repeats_best(const placement *work, const placement_lane *lane) {
    const size_t Q = work->all->dims, first = lane->row * Q;
    double distance = 0;
    for (size_t q = 0; q < Q; q++) {
        const row_prior own = joint_prior(work->all, lane->row, q);
        distance += square(own.centre + own.sd * lane->search.x[q] - work->mean[first + q]) /
                    work->var[first + q];
    }
    return distance < 1 && lane->search.value < work->value[lane->row];
}

static void advance(placement *work, size_t index) {
    const size_t Q = work->all->dims;
    placement_lane *lane = &work->lanes[index];
    bfgs *search = &lane->search;
    double *gradient = work->all->lanes.gradient + index * 2 * Q;
    if (bfgs_advance(search, finish_trial(work, index, gradient), gradient, TOLERANCE) &&
        !repeats_best(work, lane))
        return;
    if (search->value > work->value[lane->row]) {
        work->value[lane->row] = search->value;
        for (size_t q = 0; q < Q; q++) {
            const row_prior own = joint_prior(work->all, lane->row, q);
            work->mean[lane->row * Q + q] = own.centre + own.sd * search->x[q];
            work->var[lane->row * Q + q] = square(own.sd) * exp(search->x[Q + q]);
        }
    }
    lane->busy = ++lane->start < lane->start_count;
    if (lane->busy)
        begin_start(work, lane);
}

/* A lane takes the next row as soon as it is free, so slow rows hold up no others. */
bool placement_run(placement *work, const bool *wanted, const problem *job) {
    const size_t rows = work->all->row_count;
    for (size_t taken = 0;;) {
        size_t busy = 0;
        for (size_t index = 0; index < work->all->lanes.count; index++) {
            const placement_lane *lane = &work->lanes[index];
            for (; !lane->busy && taken < rows; taken++)
                if (!wanted || wanted[taken])
                    take_row(work, index, taken);
            if (lane->busy)
                show_trial(work, index);
            busy += lane->busy;
        }
        if (busy == 0)
            return true;
        joint_evaluate(work->all);
        for (size_t index = 0; index < work->all->lanes.count; index++)
            if (work->lanes[index].busy)
                advance(work, index);
        if (problem_tick(job, (double)(taken - busy) / (double)rows))
            return false;
    }
}
