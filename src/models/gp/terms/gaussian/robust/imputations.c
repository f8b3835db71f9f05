#include "models/gp/terms/gaussian/robust/imputations.h"

#include "base/numbers.h"

void imputations_clear(const targets *Y) {
    for (size_t n = 0; n < Y->data->rows.count; n++) {
        imputation *row = targets_imputation(Y, n);
        row->weight = 1;
        for (size_t d = 0; d < Y->data->columns; d++)
            row->fill[d] = NAN;
    }
}

/* The row's weight has a Gamma posterior of this shape, with the stored weight as its mean. */
static double constant_of_weight(const contaminated_t *likelihood, double entries, double weight) {
    const double shape = (likelihood->freedom + entries) / 2,
                 weighted_half = likelihood->freedom * weight / 2;
    return shape * log(weighted_half / shape) + shape - weighted_half;
}

void imputations_take_up(const comm *ranks, const contaminated_t *likelihood, targets *Y) {
    double entries_before = 0, log_normaliser = 0;
    targets_measure(ranks, Y);
    Y->constant = 0;
    for (size_t n = 0; n < Y->data->rows.count; n++) {
        double entries = 0;
        for (size_t d = 0; d < Y->data->columns; d++)
            if (targets_is_outlier(Y, n, d))
                Y->constant += contaminated_t_log_outlier(likelihood, d, targets_entry(Y, n, d));
            else
                entries += !isnan(table_entry(Y->data, n, d));
        if (entries != entries_before)
            log_normaliser = contaminated_t_log_normaliser(likelihood, entries);
        entries_before = entries;
        Y->constant +=
            log_normaliser + constant_of_weight(likelihood, entries, targets_weight(Y, n));
    }
    comm_sum(ranks, &Y->constant, 1);
}

static status read_entries(const bundle *stored, const targets *Y, failure *error) {
    const double *where = bundle_doubles(stored, "outliers"),
                 *expected = bundle_doubles(stored, "wrong_cells/expected"),
                 *weight = bundle_doubles(stored, "robust/row_weight");
    const shard rows = Y->data->rows;
    if (!where || !expected || !weight || bundle_extent(stored, "outliers", 1) != 2)
        return REFUSE(error, "a robust model needs /robust/row_weight, /wrong_cells/expected, and "
                             "/outliers with 2 columns");
    imputations_clear(Y);
    for (size_t n = 0; n < rows.count; n++)
        targets_imputation(Y, n)->weight = weight[n];
    for (size_t k = 0; k < bundle_extent(stored, "outliers", 0); k++, where += 2) {
        if (where[0] >= (double)rows.total || where[1] >= (double)Y->data->columns)
            return REFUSE(error, "/outliers names the entry (%g, %g), which %s does not have",
                          where[0], where[1], Y->data->source);
        const size_t n = (global_row)where[0] - rows.first, d = (size_t)where[1];
        if (shard_holds(rows, (global_row)where[0]) && !isnan(targets_entry(Y, n, d)))
            targets_imputation(Y, n)->fill[d] = expected[k];
    }
    return STATUS_OK;
}

status imputations_read(const problem *job, const bundle *stored, pool *memory, targets *Y,
                        failure *error) {
    contaminated_t likelihood;
    TRY(contaminated_t_read(stored, &likelihood, error));
    if (!likelihood.spread)
        return STATUS_OK;
    Y->imputation_stride = imputation_length(Y);
    Y->imputations = pool_doubles(memory, Y->data->rows.count, Y->imputation_stride);
    TRY(comm_check_pool(job->ranks, memory, error));
    TRY(comm_agree(job->ranks, read_entries(stored, Y, error), error));
    imputations_take_up(job->ranks, &likelihood, Y);
    return STATUS_OK;
}
