#include "models/gp/data/regression.h"

#include "base/numbers.h"
#include "linalg/decompose.h"
#include "models/gp/data/sparse_product.h"

#define FLAT_RIDGE 1e-8 /* a row */

/* grams: [G, J J], lower triangles. As in statistics/gaps.h, a pattern that is mostly observed is
 * all rows less its missing ones. `weighted` is [rows, J] of scratch. */
static void sum_grams(const targets *Y, matrix known, matrix weighted, double *grams, matrix all) {
    const size_t J = known.columns;
    for (size_t n = 0; n < known.rows; n++) /* the targets have the weight's root already */
        matrix_copy_scaled(pow(targets_weight(Y, n), 0.25), matrix_rows(known, n, 1),
                           matrix_rows(weighted, n, 1));
    matrix_gram(1, transposed(weighted), 0, all);
    for (size_t g = 0; g < Y->pattern_count; g++) {
        const pattern *group = &Y->patterns[g];
        const matrix gram = mat(grams + g * J * J, J, J);
        if (group->mostly_observed)
            matrix_copy(all, gram);
        for (size_t n = 0; n < known.rows && targets_have_gaps(Y); n++)
            if (targets_observed(Y, n, group->first) != group->mostly_observed)
                matrix_gram(group->mostly_observed ? -1 : 1, mat(weighted.at + n * J, J, 1), 1,
                            gram);
    }
}

/* U: the eigenvectors of the pattern's K'K. `effects` holds K'y, and `turned` is [J, D] of scratch.
 */
static void solve_pattern(const targets *Y, const pattern *group, matrix U, const double *lambda,
                          const double *gamma, matrix turned, regression *out) {
    const size_t J = U.rows, D = out->effects.columns;
    const matrix effects = mat_strided(out->effects.at + group->first, J, group->columns, D);
    turned.columns = group->columns;
    matrix_multiply(1, U, effects, 0, turned);
    for (size_t i = 0, position = group->first; i < group->columns; i++, position++) {
        const double ridge = gamma ? 1 / gamma[Y->order[position]] : FLAT_RIDGE * (1 + group->rows);
        for (size_t j = 0; j < J; j++) {
            double *e = &turned.at[j * D + i];
            const double precision = ridge + fmax(0, lambda[j]);
            out->explained[position] += square(*e) / precision;
            out->log_det += log(precision / ridge) / 2;
            *e /= precision;
        }
    }
    matrix_multiply(1, transposed(U), turned, 0, effects);
}

/* cross [J, D] += K'Y over this rank's rows. */
static void add_dense_cross(const targets *Y, matrix known, matrix cross) {
    for (size_t n = 0; n < known.rows; n++) {
        targets_load(Y, n, 1, Y->row);
        matrix_multiply(1, mat(known.at + n * known.stride, known.columns, 1),
                        mat(Y->row, 1, cross.columns), 1, cross);
    }
}

/* The same product, from the stored entries. Collective. */
static status find_sparse_cross(const problem *job, const targets *Y, matrix known, pool *scratch,
                                matrix cross, failure *error) {
    const kernel_set *simd;
    TRY(comm_agree(job->ranks, kernels_choose(job->settings->simd, &simd, error), error));
    const sparse_product product =
        sparse_product_create(Y, simd, known.columns, SPARSE_BATCH, scratch);
    TRY(comm_check_pool(job->ranks, scratch, error));
    sparse_cross_begin(&product);
    for (size_t first = 0; first < known.rows; first += SPARSE_BATCH) {
        const size_t rows = min_size(SPARSE_BATCH, known.rows - first);
        matrix_copy(matrix_rows(known, first, rows), matrix_rows(product.by_row, 0, rows));
        sparse_cross_add(&product, first, rows);
    }
    matrix_transpose(sparse_cross_finish(&product), cross);
    return STATUS_OK;
}

static status solve(const problem *job, const targets *Y, matrix known, const double *gamma,
                    pool *scratch, regression *out, failure *error) {
    const size_t J = known.columns, D = Y->data->columns, G = Y->pattern_count;
    double *grams = pool_doubles(scratch, G + 1, J * J), *lambda = pool_doubles(scratch, J, 1);
    const matrix weighted = mat(pool_doubles(scratch, known.rows, J), known.rows, J),
                 turned = mat(pool_doubles(scratch, J, D), J, D);
    TRY(comm_check_pool(job->ranks, scratch, error));
    sum_grams(Y, known, weighted, grams, mat(grams + G * J * J, J, J));
    if (table_is_sparse(Y->data))
        TRY(find_sparse_cross(job, Y, known, scratch, out->effects, error));
    else
        add_dense_cross(Y, known, out->effects);
    comm_sum(job->ranks, grams, G * J * J);
    comm_sum(job->ranks, out->effects.at, J * D);
    bool sound = true;
    for (size_t g = 0; g < G && comm_is_root(job->ranks); g++) {
        const matrix U = mat(grams + g * J * J, J, J);
        sound &= matrix_eigen(U, lambda);
        solve_pattern(Y, &Y->patterns[g], U, lambda, gamma, turned, out);
    }
    comm_broadcast(job->ranks, out->effects.at, J * D * sizeof(double));
    comm_broadcast(job->ranks, out->explained, D * sizeof(double));
    comm_broadcast(job->ranks, &out->log_det, sizeof out->log_det);
    return comm_agree(
        job->ranks,
        sound ? STATUS_OK : BREAK_DOWN(error, "the regression on what is known of the rows failed"),
        error);
}

status regression_fit(const problem *job, const targets *Y, matrix known, const double *gamma,
                      pool *memory, regression *out, failure *error) {
    const size_t J = known.columns, D = Y->data->columns;
    *out = (regression){mat(pool_doubles(memory, J, D), J, D), pool_doubles(memory, D, 1), 0};
    TRY(comm_check_pool(job->ranks, memory, error));
    pool scratch = {0};
    const status result = J > 0 ? solve(job, Y, known, gamma, &scratch, out, error) : STATUS_OK;
    pool_free(&scratch);
    return result;
}
