#include "models/gp/terms/collapsed/robust/mends.h"

#include "base/numbers.h"

void mends_clear(const targets *Y) {
    for (size_t n = 0; n < Y->data->rows.count; n++) {
        mend *row = targets_mend(Y, n);
        row->weight = 1;
        for (size_t d = 0; d < Y->data->columns; d++)
            row->fill[d] = NAN;
    }
}

/* The row's weight has a Gamma posterior of this shape, with the mend's weight as its mean. */
static double constant_of_row(const noise_law *law, const targets *Y, size_t n) {
    double cells = 0, of_wrong = 0;
    for (size_t d = 0; d < Y->data->columns; d++)
        if (targets_wrong(Y, n, d))
            of_wrong += law_of_wrong(law, d, targets_cell(Y, n, d));
        else
            cells += !isnan(targets_cell(Y, n, d));
    const double shape = (law->freedom + cells) / 2, pull = law->freedom * targets_weight(Y, n) / 2;
    return of_wrong + law_height(law, cells) + shape * log(pull / shape) + shape - pull;
}

void mends_take_up(const comm *ranks, const noise_law *law, targets *Y) {
    targets_measure(ranks, Y);
    Y->constant = 0;
    for (size_t n = 0; n < Y->data->rows.count; n++)
        Y->constant += constant_of_row(law, Y, n);
    comm_sum(ranks, &Y->constant, 1);
}

static status read_cells(const bundle *stored, const targets *Y, failure *error) {
    const double *where = bundle_doubles(stored, "outliers"),
                 *expected = bundle_doubles(stored, "wrong_cells/expected"),
                 *weight = bundle_doubles(stored, "robust/row_weight");
    const shard rows = Y->data->rows;
    if (!where || !expected || !weight || bundle_extent(stored, "outliers", 1) != 2)
        return REFUSE(error, "a robust model needs /robust/row_weight, /wrong_cells/expected, and "
                             "/outliers with 2 columns");
    mends_clear(Y);
    for (size_t n = 0; n < rows.count; n++)
        targets_mend(Y, n)->weight = weight[n];
    for (size_t k = 0; k < bundle_extent(stored, "outliers", 0); k++, where += 2) {
        if (where[0] >= (double)rows.total || where[1] >= (double)Y->data->columns)
            return REFUSE(error, "/outliers names the cell (%g, %g), which %s does not have",
                          where[0], where[1], Y->data->source);
        const size_t n = (global_row)where[0] - rows.first, d = (size_t)where[1];
        if (shard_holds(rows, (global_row)where[0]) && !isnan(targets_cell(Y, n, d)))
            targets_mend(Y, n)->fill[d] = expected[k];
    }
    return STATUS_OK;
}

status mends_read(const problem *job, const bundle *stored, pool *memory, targets *Y,
                  failure *error) {
    noise_law law;
    TRY(law_read(stored, &law, error));
    if (!law.spread)
        return STATUS_OK;
    Y->mend_stride = mend_length(Y);
    Y->mends = pool_doubles(memory, Y->data->rows.count, Y->mend_stride);
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(comm_agree(job->ranks, read_cells(stored, Y, error), error));
    mends_take_up(job->ranks, &law, Y);
    return STATUS_OK;
}
