/* Two tests on a sample of the rows, each at a level of 0.1%. The largest eigenvalue finds weak
 * structure in many columns (Johnstone 2001), and the largest correlation strong structure in few
 * (Jiang 2004). */
#include "models/gp/results/correlation.h"

#include <stdlib.h>

#include "models/gp/data/leading.h"
#include "models/gp/data/sampling.h"

enum { LEAST_ROWS = 100, MOST_ROWS = 5000, MOST_ENTRIES = 400000 };

#define LARGEST_SCORE 3.0
#define LEVEL 1e-3
#define TRACY_WIDOM_QUANTILE 3.27 /* at that level */

typedef struct {
    double value;
    size_t row;
} entry;

static int by_value(const void *left, const void *right) {
    return compare_doubles(&((const entry *)left)->value, &((const entry *)right)->value);
}

static size_t sample_size(const table *data) {
    return min_size(data->rows.total,
                    min_size(MOST_ROWS, max_size(LEAST_ROWS, MOST_ENTRIES / data->columns)));
}

/* On every rank, with NaN for gaps and outliers. */
static void take_sample(const problem *job, const targets *Y, matrix sample) {
    const shard rows = Y->data->rows;
    for (size_t i = 0; i < sample.rows; i++) {
        const global_row row = sampling_row(job, i, sample.rows);
        if (!shard_holds(rows, row))
            continue;
        double *own = matrix_rows(sample, i, 1).at;
        table_load_row(Y->data, row - rows.first, own);
        for (size_t d = 0; d < sample.columns; d++)
            own[d] = targets_is_outlier(Y, row - rows.first, d) ? NAN : own[d];
    }
    comm_sum(job->ranks, sample.at, sample.rows * sample.columns);
}

/* To mean 0 and variance 1, where ties share their mean rank and NaN becomes 0. A column of few
 * distinct entries keeps a lower variance, so that none passes LARGEST_SCORE. */
static void rank_column(matrix column, entry *sorted) {
    size_t count = 0;
    double squares = 0, largest = 0;
    for (size_t n = 0; n < column.rows; n++)
        if (!isnan(column.at[n * column.stride]))
            sorted[count++] = (entry){column.at[n * column.stride], n};
    matrix_zero(column);
    qsort(sorted, count, sizeof *sorted, by_value);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].value == sorted[first].value)
            end++;
        const double score = (double)(first + end) - (double)count;
        for (size_t i = first; i < end; i++)
            column.at[sorted[i].row * column.stride] = score;
        squares += (double)(end - first) * square(score);
        largest = fmax(largest, fabs(score));
    }
    if (largest > 0)
        matrix_scale(fmin(sqrt((double)column.rows / squares), LARGEST_SCORE / largest), column);
}

/* In a wide table, a noisy row would else be a direction of its own. */
static void limit_rows(matrix sample) {
    for (size_t n = 0; n < sample.rows; n++) {
        const matrix row = matrix_rows(sample, n, 1);
        matrix_scale(
            1 / sqrt(fmax(1, vector_dot(row.at, row.at, row.columns) / (double)row.columns)), row);
    }
}

/* The column that the fit leaves the least noise. */
static size_t best_fitted(const targets *Y, const posterior *fit) {
    size_t best = 0;
    double most = 0;
    for (size_t position = 0; position < fit->columns; position++) {
        const double ratio = Y->squares[position] / fmax(1, Y->inliers[position]) /
                             fit->noise_var[Y->order[position]];
        best = ratio > most ? Y->order[position] : best;
        most = fmax(most, ratio);
    }
    return best;
}

/* The fit chose the column, so the level is divided among all pairs. `products` is scratch. */
static bool has_partner(matrix sample, size_t column, double *products) {
    const double D = (double)sample.columns;
    double largest = 0;
    matrix_multiply(1, transposed(sample),
                    mat_strided(sample.at + column, sample.rows, 1, sample.stride), 0,
                    mat(products, sample.columns, 1));
    for (size_t d = 0; d < sample.columns; d++)
        largest = d == column ? largest : fmax(largest, square(products[d]));
    return largest > 2 * (double)sample.rows * log(square(D) / LEVEL);
}

static double largest_by_chance(double rows, double columns) {
    return leading_edge(rows, columns) + TRACY_WIDOM_QUANTILE * (sqrt(rows) + sqrt(columns)) *
                                             cbrt(1 / sqrt(rows) + 1 / sqrt(columns));
}

/* The root does the work. */
status correlation_find(const snapshot *now, bool *is_beyond_chance, failure *error) {
    const problem *job = now->table->job;
    const targets *Y = &now->table->Y;
    const size_t D = Y->data->columns, count = sample_size(Y->data);
    const matrix sample = mat(pool_doubles(now->memory, count, D), count, D);
    double *by_column = pool_doubles(now->memory, D, 1),
           *by_row = pool_doubles(now->memory, count, 1);
    entry *sorted = pool_take(now->memory, count, sizeof *sorted);
    TRY(comm_check_pool(job->ranks, now->memory, error));
    take_sample(job, Y, sample);
    const matrix own = matrix_rows(sample, 0, comm_is_root(job->ranks) ? count : 0);
    for (size_t d = 0; d < D; d++)
        rank_column(mat_strided(own.at + d, own.rows, 1, D), sorted);
    const bool is_paired =
        own.rows > 0 && has_partner(own, best_fitted(Y, now->functions), by_column);
    limit_rows(own);
    *is_beyond_chance = leading_squares(job->ranks, own, by_column, by_row) >
                            largest_by_chance((double)count, (double)D) ||
                        is_paired;
    comm_broadcast(job->ranks, is_beyond_chance, sizeof *is_beyond_chance);
    pool_give_back(now->memory, sample.at);
    return STATUS_OK;
}

double correlation_bytes(const table *data) {
    return 8 * (double)(1 + sample_size(data)) * (double)(3 + data->columns);
}
