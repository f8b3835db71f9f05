#include "sweep/units.h"

#include "base/numbers.h"
#include "linalg/matrix.h"

/* Long enough that the rows beside a block say little of it, and enough for a standard error. */
enum { BLOCKS_A_FOLD = 4 };

/* Rows resemble their neighbours if this share of them are nearer to the next row than to one a
 * hundredth of the table on, and so many standard errors more than half. A table that is only
 * sorted by a few classes stays near a half. */
#define NEARER_SHARE 0.62
#define CHANCE 4.0
enum { MOST_COMPARED = 500, LEAST_LAG = 5, LAGS_A_TABLE = 100 };

/* rows [3, D]: a row, the next, and one further on. Each column has a vote, so that units and
 * extreme values have no say. 1 if the next is nearer, -1 if it is further, and 0 for a tie. */
static int compare_neighbour(const double *rows, size_t D) {
    int64_t votes = 0;
    for (size_t d = 0; d < D; d++) {
        const double near = fabs(rows[D + d] - rows[d]), far = fabs(rows[2 * D + d] - rows[d]);
        votes += (near < far) - (near > far);
    }
    return (votes > 0) - (votes < 0);
}

/* A sign test. `scratch` is [3, D]. */
static bool rows_resemble_neighbours(const comm *ranks, const table *data, double *scratch) {
    const size_t D = data->columns;
    const uint64_t lag = max_size(LEAST_LAG, data->rows.total / LAGS_A_TABLE),
                   starts = data->rows.total - min_size(lag, data->rows.total),
                   count = min_size(MOST_COMPARED, starts);
    double nearer = 0, decided = 0;
    for (uint64_t i = 0; i < count; i++) {
        const global_row first = i * starts / count, rows[] = {first, first + 1, first + lag};
        matrix_zero(mat(scratch, COUNT_OF(rows), D));
        for (size_t k = 0; k < COUNT_OF(rows); k++)
            if (shard_holds(data->rows, rows[k]))
                table_load_row(data, rows[k] - data->rows.first, scratch + k * D);
        comm_sum(ranks, scratch, COUNT_OF(rows) * D);
        const int sign = compare_neighbour(scratch, D);
        nearer += sign > 0;
        decided += sign != 0;
    }
    return nearer > fmax(NEARER_SHARE * decided, (decided + CHANCE * sqrt(decided)) / 2);
}

status units_resolve(const problem *job, settings *values, failure *error) {
    if (settings_given(values, option_find("blocks")) || problem_table(job, TABLE_SEQUENCE))
        return STATUS_OK;
    pool memory = {0};
    double *scratch = pool_doubles(&memory, 3, problem_data(job)->columns);
    const status result = comm_check_pool(job->ranks, &memory, error);
    values->blocks =
        result == STATUS_OK && rows_resemble_neighbours(job->ranks, problem_data(job), scratch);
    pool_free(&memory);
    return result;
}

/* Such a sequence holds the middle row. */
static bool has_giant(const comm *ranks, const held_units *units) {
    const shard rows = units->rows;
    double middle =
        shard_holds(rows, rows.total / 2) ? units->sequence[rows.total / 2 - rows.first] : 0;
    comm_max(ranks, &middle, 1);
    uint64_t length = 0;
    for (size_t n = 0; n < rows.count; n++)
        length += units->sequence[n] == middle;
    comm_sum_integers(ranks, &length, 1);
    return 2 * length > rows.total;
}

held_units units_of(const problem *job) {
    const table *sequence = problem_table(job, TABLE_SEQUENCE);
    const shard rows = problem_data(job)->rows;
    const held_units blocks = {UNIT_BLOCK,
                               min_size(rows.total, BLOCKS_A_FOLD * job->settings->folds), rows,
                               sequence ? sequence->values : NULL};
    if (!sequence)
        return job->settings->blocks ? blocks : (held_units){UNIT_ROW, rows.total, rows, NULL};
    double last = rows.count > 0 ? sequence->values[rows.count - 1] : 0;
    comm_max(job->ranks, &last, 1);
    const held_units whole = {UNIT_SEQUENCE, (uint64_t)last + 1, rows, sequence->values};
    return whole.count >= job->settings->folds && !has_giant(job->ranks, &whole) ? whole : blocks;
}

uint64_t unit_of(const held_units *units, size_t row) {
    const global_row among_all = units->rows.first + row;
    return units->kind == UNIT_ROW        ? among_all
           : units->kind == UNIT_SEQUENCE ? (uint64_t)units->sequence[row]
                                          : among_all * units->count / units->rows.total;
}
