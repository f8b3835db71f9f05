#include "models/gp/predict/joint.h"
#include "base/numbers.h"

#include <string.h>

static status open_view(const problem *job, const recipe *parts, const bundle *stored, size_t index,
                        pool *memory, joint_view *one, failure *error) {
    const bundle *own;
    one->name = problem_view(job, index)->view;
    one->job = view_job_open(job, problem_view(job, index), &one->room);
    TRY(view_lend(job, parts->about, stored, one->name, memory, &own, error));
    TRY(posterior_open(job, parts, own, memory, &one->fit, error));

    return outlier_filter_open(one->job, own, one->fit, one->fit->dims, memory, &one->entries,
                               error);
}

static bool has_all_entries(const joint_view *one) {
    const table *right = &one->entries.right;
    return !outlier_filter_is_needed(&one->entries) &&
           (table_is_sparse(right) ||
            all_finite(right->values, right->rows.count * right->columns));
}

status joint_open(const problem *job, const recipe *parts, const bundle *stored, pool *memory,
                  joint *out, failure *error) {
    const size_t count = problem_view_count(job);
    *out = (joint){.views = pool_take(memory, count, sizeof(joint_view)),
                   .view_count = count,
                   .row_count = problem_data(job)->rows.count,
                   .rows = rows_of_job(job, (row_moments){0}),
                   .rows_are_alike = !problem_table(job, TABLE_COVARIATES)};
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t v = 0; v < count; v++) {
        TRY(open_view(job, parts, stored, v, memory, &out->views[v], error));
        out->views[v].first = out->columns;
        out->columns += out->views[v].fit->columns;
        out->rows_are_alike &= has_all_entries(&out->views[v]);
    }
    for (size_t v = 0; v < count; v++)
        out->views[v].bounds = row_bounds_create(out->views[v].fit, out->rows_are_alike, memory);
    const size_t Q = out->dims = out->views->fit->dims, lanes = out->views->bounds.lanes;
    out->guided = &out->views->fit->guided;
    out->lanes = (row_lanes){lanes, pool_doubles(memory, lanes, Q), pool_doubles(memory, lanes, Q),
                             pool_doubles(memory, lanes, 1), pool_doubles(memory, lanes, 2 * Q)};
    out->plane = pool_doubles(memory, out->columns, 1 + Q);
    out->weighted = pool_doubles(memory, out->columns, Q);
    out->effect = pool_doubles(memory, out->columns, 1);
    return comm_check_pool(job->ranks, memory, error);
}

size_t joint_load_row(const joint *all, size_t row, double *y, double *noise_var) {
    size_t observed = 0;
    for (const joint_view *one = all->views; one < all->views + all->view_count; one++) {
        observed += posterior_scale_row(one->fit, &one->entries.right, row, y + one->first);
        posterior_row_noise(one->fit, row_moments_from(all->rows, row), noise_var + one->first);
    }
    return observed;
}

void joint_set_lane(joint *all, size_t lane, size_t row, const double *y, const double *noise_var) {
    const row_moments known = row_moments_from(all->rows, row);
    for (joint_view *one = all->views; one < all->views + all->view_count; one++)
        row_bounds_set(&one->bounds, lane, known, y + one->first,
                       posterior_known_effect(one->fit, known, all->effect),
                       noise_var + one->first);
}

void joint_evaluate(joint *all) {
    memset(all->lanes.value, 0, all->lanes.count * sizeof(double));
    memset(all->lanes.gradient, 0, all->lanes.count * 2 * all->dims * sizeof(double));
    for (size_t v = 0; v < all->view_count; v++)
        row_bounds_add(&all->views[v].bounds, &all->lanes);
}

void joint_find_plane(joint *all, const joint_view *one, size_t row, const double *point) {
    const size_t Q = all->dims;
    double *plane = all->plane + one->first * (1 + Q);
    posterior_tangent(one->fit, one->fit->feature_weights, point, plane);
    for (size_t q = 0; q < all->guided->count; q++)
        matrix_scale(joint_prior(all, row, q).sd,
                     mat_strided(plane + 1 + q, one->fit->columns, 1, 1 + Q));
}

void joint_add_curvature(joint *all, size_t row, const double *point, const double *y,
                         const double *var, matrix P) {
    const size_t Q = all->dims;
    size_t observed = 0;
    for (const joint_view *one = all->views; one < all->views + all->view_count; one++)
        for (size_t d = one->first, before = observed; d < one->first + one->fit->columns; d++) {
            if (isnan(y[d]))
                continue;
            if (observed == before)
                joint_find_plane(all, one, row, point);
            matrix_copy_scaled(1 / sqrt(var[d]), mat(all->plane + d * (1 + Q) + 1, 1, Q),
                               mat(all->weighted + observed++ * Q, 1, Q));
        }
    matrix_gram(1, transposed(mat(all->weighted, observed, Q)), 1, P);
}
