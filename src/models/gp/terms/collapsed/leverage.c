#include "models/gp/terms/collapsed/leverage.h"

/* Lists this rank's high-leverage rows in `found`, with their w in `features`, and gives their
 * count. */
static size_t search(const view *table, row_moments rows, matrix factor, double gamma,
                     size_t *found, double *features, double *scratch) {
    covariance *own = table->features;
    const size_t M = own->points, total = table->Y.data->rows.count;
    size_t count = 0;
    for (size_t first = 0; first < total; first += own->lanes) {
        const size_t block = min_size(own->lanes, total - first);
        const matrix psi = own->kind->expect(own, row_moments_from(rows, first), block),
                     part = mat(scratch, M, psi.columns);
        matrix_triangular_multiply(FROM_LEFT, collapsed_of(table)->algebra.whitener, psi);
        matrix_copy(psi, part);
        matrix_triangular_multiply(FROM_LEFT, factor, part);
        for (size_t n = 0; n < block && count < LEVERAGE_ROWS_A_POINT * M; n++) {
            double squares = 0;
            for (size_t m = 0; m < M; m++)
                squares += square(part.at[m * part.stride + n]);
            if (LEVERAGE_ROWS_A_POINT * gamma * targets_weight(&table->Y, first + n) * squares <= 1)
                continue;
            matrix_transpose(mat_strided(psi.at + n, M, 1, psi.stride),
                             mat(features + count * M, 1, M));
            found[count++] = first + n;
        }
    }
    return count;
}

static void find_directions(const leverage_rows *self, matrix factor) {
    const size_t M = factor.rows;
    matrix_copy(self->features, self->directions);
    matrix_triangular_multiply(FROM_RIGHT, transposed(factor), self->directions);
    for (size_t k = 0; k < self->directions.rows; k++) {
        const matrix row = matrix_rows(self->directions, k, 1);
        matrix_scale(1 / vector_dot(row.at, row.at, M), row);
    }
    matrix_triangular_multiply(FROM_RIGHT, factor, self->directions);
}

static leverage_rows gather(const view *table, const size_t *found, matrix features, pool *memory) {
    const comm *ranks = table->job->ranks;
    const size_t M = features.columns, D = table->Y.data->columns;
    const shard mine = comm_shard_of_counts(ranks, features.rows);
    const size_t count = mine.total;
    const leverage_rows all = {mat(pool_doubles(memory, count, M), count, M),
                               mat(pool_doubles(memory, count, M), count, M),
                               mat(pool_doubles(memory, count, D), count, D)};
    if (!comm_least(ranks, !memory->failed) || count == 0)
        return (leverage_rows){0};
    matrix_copy(features, matrix_rows(all.features, mine.first, mine.count));
    for (size_t k = 0; k < mine.count; k++)
        for (size_t d = 0; d < D; d++)
            all.variances.at[(mine.first + k) * D + d] =
                isnan(table_entry(table->Y.data, found[k], d)) ? 1 : 0;
    comm_sum(ranks, all.features.at, count * M);
    comm_sum(ranks, all.variances.at, count * D);
    return all;
}

leverage_rows leverage_rows_find(const view *table, row_moments rows, matrix factor, double gamma,
                                 pool *memory) {
    const size_t M = factor.rows, most = LEVERAGE_ROWS_A_POINT * M;
    size_t *found = pool_take(memory, most, sizeof *found);
    double *features = pool_doubles(memory, most, M),
           *scratch = pool_doubles(memory, M, table->features->lanes);
    const size_t count =
        memory->failed ? 0 : search(table, rows, factor, gamma, found, features, scratch);
    const leverage_rows all = gather(table, found, mat(features, count, M), memory);
    if (all.features.at)
        find_directions(&all, factor);
    pool_give_back(memory, features);
    pool_give_back(memory, scratch);
    return all;
}

/* A share s of the row would bring the variance v down to v / (1 + s gamma v). */
void leverage_rows_take(const leverage_rows *self, const view *table, const pattern *group,
                        matrix inverse, double gamma) {
    const size_t M = self->features.columns, *columns = table->Y.order + group->first;
    const matrix product = mat(collapsed_of(table)->algebra.square.at, 1, M);
    const double shared_gamma = gamma * group->rows / (double)table->Y.data->rows.total;
    for (size_t k = 0; k < self->variances.rows; k++) {
        double *variances = matrix_rows(self->variances, k, 1).at, own = 0;
        const matrix w = matrix_rows(self->features, k, 1);
        if (inverse.at && variances[*columns] != 0) {
            matrix_multiply(1, w, inverse, 0, product);
            own = fmax(0, vector_dot(product.at, w.at, M));
        }
        for (size_t i = 0; i < group->columns; i++)
            variances[columns[i]] = own - own / (1 + shared_gamma * own);
    }
}
