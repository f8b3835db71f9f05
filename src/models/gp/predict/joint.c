#include "models/gp/predict/joint.h"

#include <string.h>

#include "base/numbers.h"
#include "models/gp/posterior/opening.h"
#include "models/gp/posterior/scoring.h"
#include "models/gp/posterior/tangent.h"

static status open_view(const problem *job, const model_description *about, const bundle *stored,
                        size_t index, pool *memory, joint_view *one, failure *error) {
    const bundle *own;
    one->name = problem_view(job, index)->view;
    one->job = view_job_open(job, problem_view(job, index), &one->room);
    TRY(view_lend(job, about, stored, one->name, memory, &own, error));
    TRY(posterior_open(job, own, memory, &one->fit, error));
    TRY(outlier_filter_open(one->job, own, one->fit, one->fit->dims, memory, &one->entries, error));
    const table *data = &one->entries.usable;
    if (one->fit->depth_prior)
        one->log_depth = pool_doubles(memory, data->rows.count, 1);
    for (size_t n = 0; one->log_depth && n < data->rows.count; n++)
        one->log_depth[n] = posterior_guess_depth(one->fit, table_held_entries(data, n));
    return STATUS_OK;
}

static bool has_all_entries(const joint_view *one) {
    const table *usable = &one->entries.usable;
    return !outlier_filter_is_needed(&one->entries) &&
           (table_is_sparse(usable) ||
            all_finite(usable->values, usable->rows.count * usable->columns));
}

/* Gaussian rows that differ each need their own pair terms, which one tile of lanes keeps in cache.
 */
static row_lanes create_lanes(const joint *all, pool *memory) {
    size_t count = POSTERIOR_LANES;
    for (const joint_view *one = all->views; one < all->views + all->view_count; one++)
        if (posterior_is_gaussian(one->fit) && !all->rows_are_alike)
            count = one->fit->features->tile;
    return (row_lanes){.count = count,
                       .dims = all->dims,
                       .is_busy = pool_take(memory, count, sizeof(bool)),
                       .mean = pool_doubles(memory, count, all->dims),
                       .var = pool_doubles(memory, count, all->dims),
                       .value = pool_doubles(memory, count, 1),
                       .gradient = pool_doubles(memory, count, 2 * all->dims)};
}

status joint_open(const problem *job, const model_description *about, const bundle *stored,
                  pool *memory, joint *out, failure *error) {
    const size_t count = problem_view_count(job);
    *out = (joint){.views = pool_take(memory, count, sizeof(joint_view)),
                   .view_count = count,
                   .row_count = problem_data(job)->rows.count,
                   .rows = rows_of_job(job, (row_moments){0}),
                   .rows_are_alike = !problem_table(job, TABLE_COVARIATES)};
    TRY(comm_check_pool(job->ranks, memory, error));
    for (size_t v = 0; v < count; v++) {
        joint_view *one = &out->views[v];
        TRY(open_view(job, about, stored, v, memory, one, error));
        row_layout_add(&out->layout, one->fit, one->fit->feature_weights, memory);
        one->first = out->layout.views[v].first;
        one->depth = out->layout.views[v].depth;
        out->rows_are_alike &= has_all_entries(one);
    }
    const size_t C = out->columns = out->layout.columns, dims = out->dims = out->layout.dims;
    out->latent_dims = out->views->fit->dims;
    out->guided = &out->views->fit->guided;
    out->lanes = create_lanes(out, memory);
    for (size_t v = 0; v < count; v++)
        out->views[v].bound =
            (posterior_is_gaussian(out->views[v].fit) ? gaussian_bound : quadrature_bound)(
                &out->layout.views[v], &out->lanes, out->rows_are_alike, memory);
    out->lane_rows = observed_rows_create(out->lanes.count, C, memory);
    out->plane = pool_doubles(memory, 1 + out->latent_dims, tangent_width(C));
    out->slopes = pool_doubles(memory, C, dims);
    out->weighted = pool_doubles(memory, C, dims);
    out->products = pool_doubles(memory, 1 + dims, 1 + dims);
    out->eta = pool_doubles(memory, C, 1);
    out->gradient = pool_doubles(memory, C, 1);
    out->curvature = pool_doubles(memory, C, 1);
    return comm_check_pool(job->ranks, memory, error);
}

row_prior joint_prior(const joint *all, size_t row, size_t q) {
    if (q < all->latent_dims)
        return guide_prior(all->guided, row_moments_from(all->rows, row).given, q);
    const joint_view *one = all->views;
    while (one->depth != q)
        one++;
    return posterior_depth_prior(one->fit, one->log_depth[row]);
}

/* Adds to `*observed`. */
static bound_row load_view(const joint *all, const joint_view *one, size_t row, observed_row joined,
                           size_t *observed) {
    const row_moments known = row_moments_from(all->rows, row);
    const observed_row own = observed_from(joined, one->first);
    const double log_depth = joint_log_depth(one, row);
    *observed += outlier_filter_load_row(&one->entries, row, own.y);
    posterior_describe_row(one->fit, known, log_depth, own);
    return (bound_row){own, known.covariates, log_depth};
}

size_t joint_load_row(const joint *all, size_t row, observed_row out) {
    size_t observed = 0;
    for (size_t v = 0; v < all->view_count; v++)
        load_view(all, &all->views[v], row, out, &observed);
    return observed;
}

size_t joint_set_lane(joint *all, size_t lane, size_t row) {
    const observed_row joined = observed_from(all->lane_rows, lane * all->columns);
    bound_row own[MOST_VIEWS];
    size_t observed = 0;
    for (size_t v = 0; v < all->view_count; v++)
        own[v] = load_view(all, &all->views[v], row, joined, &observed);
    for (size_t v = 0; observed > 0 && v < all->view_count; v++)
        all->views[v].bound->set(all->views[v].bound, lane, &own[v]);
    return observed;
}

void joint_evaluate(joint *all) {
    memset(all->lanes.value, 0, all->lanes.count * sizeof(double));
    memset(all->lanes.gradient, 0, all->lanes.count * 2 * all->dims * sizeof(double));
    for (size_t v = 0; v < all->view_count; v++)
        all->views[v].bound->add(all->views[v].bound, &all->lanes);
}

/* Leaves the functions' values in `plane`. */
matrix joint_find_slopes(joint *all, const joint_view *one, size_t row, const double *point) {
    const size_t Q = all->latent_dims, dims = all->dims, D = one->fit->columns;
    posterior_tangent(one->fit, one->fit->by_feature, point, all->plane);
    for (size_t q = 0; q < dims; q++) {
        const double sd = joint_prior(all, row, q).sd;
        for (size_t d = 0; d < D; d++)
            all->slopes[d * dims + q] =
                sd * (q < Q ? all->plane[(1 + q) * tangent_width(D) + d] : q == one->depth);
    }
    return mat(all->slopes, D, dims);
}

static void add_wide_information(const joint *all, const row_sums *sums, observed_row own,
                                 size_t row, const double *point, double weight, matrix P) {
    const posterior *fit = sums->fit;
    const size_t Q = fit->dims;
    const matrix T = mat(fit->feature_tangent, sums->gram.rows, 1 + Q);
    fit->features->kind->tangent_at(fit->features, point, mat(T.at, fit->points, 1 + Q));
    matrix_triangular_multiply(FROM_LEFT, posterior_free_whitener(fit), T);
    row_sums_gram(sums, own, sums->gram);
    row_sums_products(sums, sums->gram, T, mat(all->products, 1 + Q, 1 + Q));
    for (size_t q = 0; q < Q; q++)
        for (size_t r = 0; r < Q; r++)
            P.at[q * P.stride + r] += weight * joint_prior(all, row, q).sd *
                                      joint_prior(all, row, r).sd *
                                      all->products[(1 + q) * (1 + Q) + 1 + r];
}

void joint_add_information(joint *all, size_t lane, size_t row, const double *point,
                           bool is_weighted, matrix P) {
    for (const joint_view *one = all->views; one < all->views + all->view_count; one++) {
        if (one->bound->entries[lane] == 0)
            continue;
        const observed_row own = observed_from(all->lane_rows, lane * all->columns + one->first);
        const block_view *view = &all->layout.views[one - all->views];
        if (view->is_wide) {
            add_wide_information(all, view->sums, own, row, point,
                                 is_weighted ? one->bound->weight[lane] : 1, P);
            continue;
        }
        const matrix J = joint_find_slopes(all, one, row, point);
        const double depth = one->depth ? point[one->depth] : 0;
        for (size_t d = 0; d < J.rows; d++)
            all->eta[d] = own.known[d] + all->plane[d] + depth;
        likelihood_deviance(one->fit->likelihood, one->fit->simd,
                            (predictors){J.rows, all->eta, own.parameter}, own.y, all->gradient,
                            all->curvature);
        if (is_weighted)
            matrix_scale(one->bound->weight[lane], mat(all->curvature, 1, J.rows));
        scoring_add_information(J, all->curvature, all->weighted, P);
    }
}
