/* The means of a complete view lie in the span of its M columns of weights. So a wide one is seen
 * through an orthonormal basis of that span, and a step costs the same for any number of columns.
 */
#include "models/gp/fitting/drafts/row_estimates.h"

#include "base/limits.h"
#include "linalg/decompose.h"
#include "models/gp/data/sparse_product.h"
#include "models/gp/posterior/map_search.h"

enum { MOST_STEPS = 6 };

/* How one view's entries become some of a row's numbers. */
typedef struct {
    const targets *Y;
    posterior *fit;
    matrix weights; /* [its numbers, M] */
    matrix basis;   /* [M, D], over the noise's spread; empty where the numbers are the entries */
    matrix entries; /* [lanes, D] of scratch, for a dense table with a basis */
    sparse_product product;
} projection;

typedef struct {
    projection projections[MOST_VIEWS];
    row_moments rows;
    map_search work;

} row_estimates;

static bool find_basis(projection *one) {
    const matrix A = one->fit->feature_weights;
    for (size_t d = 0; d < A.rows; d++)
        for (size_t m = 0; m < A.columns; m++)
            one->basis.at[m * A.rows + d] = A.at[d * A.stride + m] / sqrt(one->fit->noise_var[d]);
    if (!matrix_orthonormalize_rows(one->basis))
        return false;
    for (size_t m = 0; m < A.columns; m++)
        for (size_t d = 0; d < A.rows; d++)
            one->basis.at[m * A.rows + d] /= sqrt(one->fit->noise_var[d]);
    matrix_multiply(1, one->basis, A, 0, one->weights);
    if (table_is_sparse(one->Y->data))
        sparse_product_load(&one->product, transposed(one->basis));
    return true;
}

static projection projection_create(const snapshot *now, pool *memory) {
    const size_t M = now->functions->points, D = now->functions->columns;
    projection one = {&now->table->Y, now->functions, .weights = now->functions->feature_weights};
    if (D <= M || one.Y->data->missing > 0 || one.Y->imputations)
        return one;
    one.weights = mat(pool_doubles(memory, M, M), M, M);
    one.basis = mat(pool_doubles(memory, M, D), M, D);
    if (table_is_sparse(one.Y->data))
        one.product = sparse_product_create(one.Y, one.fit->simd, M, MAP_SEARCH_LANES, memory);
    else
        one.entries = mat(pool_doubles(memory, MAP_SEARCH_LANES, D), MAP_SEARCH_LANES, D);
    return one;
}

/* y and precision: [the block's rows, the view's numbers]. */
static void load_through_basis(const projection *one, size_t first, matrix y, matrix precision) {
    if (table_is_sparse(one->Y->data)) {
        matrix_copy(sparse_product_rows(&one->product, first, y.rows), y);
    } else {
        targets_load(one->Y, first, y.rows, one->entries.at);
        matrix_multiply(1, matrix_rows(one->entries, 0, y.rows), transposed(one->basis), 0, y);
    }
    for (size_t n = 0; n < y.rows; n++)
        for (size_t c = 0; c < y.columns; c++)
            precision.at[n * precision.stride + c] = 1;
}

static void load_entries(const projection *one, size_t first, matrix y, matrix precision) {
    for (size_t n = 0; n < y.rows; n++) {
        double *entries = y.at + n * y.stride;
        targets_load_entries(one->Y, first + n, entries);
        for (size_t d = 0; d < y.columns; d++) {
            const bool is_seen = !isnan(entries[d]) && !targets_is_outlier(one->Y, first + n, d);
            precision.at[n * precision.stride + d] =
                is_seen ? targets_weight(one->Y, first + n) / one->fit->noise_var[d] : 0;
            entries[d] = is_seen ? entries[d] : 0;
        }
    }
}

static void take_out_known(const projection *one, row_moments rows, matrix y) {
    covariance *features = one->fit->features;
    const size_t J = features->known, first = features->points - J;
    if (J == 0)
        return;
    rows = row_moved_to(rows, bundle_doubles(one->fit->stored, "params/inducing"));
    rows.mean_stride = 0;
    matrix_multiply(
        -1, transposed(matrix_rows(features->kind->expect(features, rows, y.rows), first, J)),
        transposed(mat_strided(one->weights.at + first, y.columns, J, one->weights.stride)), 1, y);
}

static void load_block(row_estimates *it, size_t first, size_t count) {
    map_search *work = &it->work;
    const size_t Q = work->plan.dims, C = work->columns;
    for (size_t v = 0, at = 0; v < work->plan.view_count; at += it->projections[v++].weights.rows) {
        const projection *one = &it->projections[v];
        const matrix y = mat_strided(work->y + at, count, one->weights.rows, C);
        (one->basis.at ? load_through_basis : load_entries)(
            one, first, y, mat_strided(work->precision + at, count, y.columns, C));
        take_out_known(one, row_moments_from(it->rows, first), y);
    }
    for (size_t n = 0; n < count; n++)
        for (size_t q = 0; q < Q; q++)
            work->prior[n * Q + q] = guide_prior(&it->projections->fit->guided,
                                                 row_moments_from(it->rows, first + n).given, q);
}

/* Keeps a row's latent if its ELBO, by the tangent, beats `*best`. */
static void offer(const map_search *work, size_t lane, double *best, double *mean, double *var) {
    const size_t Q = work->plan.dims;
    double log_var[LIMIT_LATENT_DIMS], value = -work->misfit[lane];
    for (size_t q = 0; q < Q; q++)
        value += log_var[q] = map_search_log_var(work, lane, q);
    if (value < *best)
        return;
    *best = value;
    for (size_t q = 0, i = lane * Q; q < Q; q++, i++) {
        mean[i] = work->prior[i].centre + work->prior[i].sd * work->latent[i];
        var[i] = square(work->prior[i].sd) * exp(log_var[q]);
    }
}

/* mean, var: the block's. A row from an anchor is also tried on the nearest other fold. */
static void infer_block(map_search *work, size_t count, estimate_start from, double *mean,
                        double *var) {
    const size_t Q = work->plan.dims;
    size_t lanes[MAP_SEARCH_LANES], again[MAP_SEARCH_LANES], others = 0;
    double best[MAP_SEARCH_LANES];
    if (from == FROM_ANCHORS)
        map_search_find_anchors(work, count);
    for (size_t lane = 0; lane < count; lane++) {
        lanes[lane] = lane;
        best[lane] = -INFINITY;
        if (from != FROM_ANCHORS)
            map_search_start_at(work, lane, mean + lane * Q);
    }
    map_search_descend(work, lanes, count, from == STAYING ? 0 : MOST_STEPS);
    for (size_t lane = 0; lane < count; lane++) {
        offer(work, lane, &best[lane], mean, var);
        const nearest fold =
            from == FROM_ANCHORS ? map_search_other_folds(work, lane, 1) : (nearest){0};
        if (fold.count == 0)
            continue;
        map_search_start_at(work, lane, matrix_rows(work->plan.anchors, fold.index[0], 1).at);
        lanes[others] = lane;
        again[others++] = lane;
    }
    map_search_descend(work, lanes, others, MOST_STEPS);
    for (size_t i = 0; i < others; i++)
        offer(work, again[i], &best[again[i]], mean, var);
}

static status open_estimates(const problem *job, const snapshot *now, matrix anchors, pool *memory,
                             row_estimates *it, failure *error) {
    map_search_plan plan = {now->functions->simd,    .view_count = now->view_count,
                            .dims = anchors.columns, .guided = now->functions->guided.count,
                            .anchors = anchors,      .rows_are_alike = true};
    for (size_t v = 0; v < now->view_count; v++) {
        const projection *one = &it->projections[v];
        it->projections[v] = projection_create(&now[v], memory);
        plan.views[v] = (map_search_view){one->fit->features, one->weights};
        plan.views[v].weights.columns -= one->fit->features->known;
        plan.rows_are_alike &= one->Y->data->missing == 0 && !one->Y->imputations;
    }
    it->work = map_search_create(&plan, memory);
    TRY(comm_check_pool(job->ranks, memory, error));
    bool sound = true;
    double *usual = it->work.usual;
    for (projection *one = it->projections; one < it->projections + now->view_count; one++) {
        sound &= !one->basis.at || find_basis(one);
        for (size_t c = 0; c < one->weights.rows; c++)
            *usual++ = one->basis.at ? 1 : 1 / one->fit->noise_var[c];
    }
    map_search_prepare(&it->work);
    return comm_agree(job->ranks,
                      sound ? STATUS_OK
                            : BREAK_DOWN(error, "the rows could not be placed under the draft"),
                      error);
}

status row_estimates_find(const problem *job, const snapshot *now, matrix anchors,
                          estimate_start from, double *mean, double *var, failure *error) {
    const size_t rows = problem_data(job)->rows.count, Q = anchors.columns;
    row_estimates it = {.rows = now->rows};
    pool memory = {0};
    const status result = open_estimates(job, now, anchors, &memory, &it, error);
    for (size_t first = 0; result == STATUS_OK && first < rows && !problem_tick(job, 0);
         first += MAP_SEARCH_LANES) {
        const size_t count = min_size(MAP_SEARCH_LANES, rows - first);
        load_block(&it, first, count);
        infer_block(&it.work, count, from, mean + first * Q, var + first * Q);
    }
    pool_free(&memory);
    TRY(result);
    return problem_gives_up(job) ? FAIL(error, "the inference of the rows' latents was stopped")
                                 : STATUS_OK;
}
