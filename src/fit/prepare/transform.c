#include "fit/prepare/transform.h"

#include <math.h>

static double share_observed(held_entries row, const double *shares) {
    double share = 0;
    for (size_t i = 0; i < row.count; i++)
        share += isnan(row.values[i]) ? 0 : shares[held_column(row, i)];
    return share;
}

void transform_find_totals(const table *rows, column_shares shares, double *totals) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        double sum = 0;
        bool has_gap = false;
        for (size_t i = 0; i < row.count; i++) {
            has_gap |= isnan(row.values[i]);
            sum += isnan(row.values[i]) ? 0 : row.values[i];
        }
        const double share = has_gap ? share_observed(row, shares.of_column) : shares.of_all;
        totals[n] = share > 0 ? sum / share : sum > 0 ? sum : NAN;
    }
}

void transform_scale_rows(table *rows, const double *totals, double target) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        double *values = (double *)row.values;
        for (size_t i = 0; totals[n] > 0 && i < row.count; i++)
            values[i] = values[i] / totals[n] * target;
    }
}

void transform_values(table *rows, double (*function)(double)) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        double *values = (double *)row.values;
        for (size_t i = 0; i < row.count; i++)
            values[i] = values[i] == 0 ? 0 : function(values[i]);
    }
}
