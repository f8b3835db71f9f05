#include "sweep/units.h"

#include "base/numbers.h"

/* Long enough that the rows beside a block say little of it, and enough for a standard error. */
enum { BLOCKS_A_FOLD = 4 };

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
    if (!sequence)
        return (held_units){UNIT_ROW, rows.total, rows, NULL};
    double last = rows.count > 0 ? sequence->values[rows.count - 1] : 0;
    comm_max(job->ranks, &last, 1);
    const held_units whole = {UNIT_SEQUENCE, (uint64_t)last + 1, rows, sequence->values};
    if (whole.count >= job->settings->folds && !has_giant(job->ranks, &whole))
        return whole;
    return (held_units){UNIT_BLOCK, min_size(rows.total, BLOCKS_A_FOLD * job->settings->folds),
                        rows, sequence->values};
}

uint64_t unit_of(const held_units *units, size_t row) {
    const global_row among_all = units->rows.first + row;
    return units->kind == UNIT_ROW        ? among_all
           : units->kind == UNIT_SEQUENCE ? (uint64_t)units->sequence[row]
                                          : among_all * units->count / units->rows.total;
}
