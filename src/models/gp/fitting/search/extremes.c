#include "models/gp/fitting/search/extremes.h"

#include "base/numbers.h"

#define FAR_OUT 2.0 /* in a column's usual spreads */
#define LOW_WEIGHT 0.25

static bool is_extreme_row(const view *table, size_t n) {
    const targets *Y = &table->Y;
    double squares = 0, entries = 0;
    for (size_t d = 0; d < Y->data->columns; d++) {
        const double z = targets_entry(Y, n, d) * Y->scale[d] / table->columns.spread[d];
        squares += isfinite(z) ? square(z) : 0;
        entries += isfinite(z) != 0;
    }
    return squares > square(FAR_OUT) * entries;
}

static bool is_extreme_entry(const view *table, size_t n, size_t d) {
    const targets *Y = &table->Y;
    const double expected = targets_imputation(Y, n)->fill[d] - Y->offset[d];
    return fabs(expected) > FAR_OUT * table->columns.spread[d] &&
           targets_entry(Y, n, d) * Y->scale[d] / expected > 1;
}

static bool readmit_row(const view *table, size_t n) {
    const targets *Y = &table->Y;
    const bool is_whole = targets_weight(Y, n) < LOW_WEIGHT && is_extreme_row(table, n);
    bool any = is_whole;
    for (size_t d = 0; d < Y->data->columns; d++)
        if (targets_is_outlier(Y, n, d) && (is_whole || is_extreme_entry(table, n, d))) {
            targets_set_fill(Y, n, d, NAN);
            any = true;
        }
    if (is_whole)
        targets_imputation(Y, n)->weight = 1;
    return any;
}

bool extremes_readmit(assembly *gp) {
    bool any = false;
    for (const view *one = gp->views; one < gp->views + gp->view_count; one++)
        for (size_t n = 0; one->Y.imputations && n < one->Y.data->rows.count; n++)
            any |= readmit_row(one, n);
    return !comm_least(gp->job->ranks, !any);
}
