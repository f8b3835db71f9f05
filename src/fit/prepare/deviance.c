/* With T = sum_n y_n and E = sum_n r_n over a column's observed entries,
 *     deviance = 2 sum_n y_n log(y_n / r_n) - 2 T log(T / E). */
#include "fit/prepare/deviance.h"

#include <math.h>

enum { TABLED_COUNTS = 256 };

/* Sums of whole numbers are free of order. Counts are in units of N m_d, and r sums to about 1, so
 * no sum comes near 2^11. */
static uint64_t to_fixed(double term) {
    return (uint64_t)(int64_t)(term * 0x1p52);
}

static double from_fixed(uint64_t sum) {
    return (double)(int64_t)sum * 0x1p-52;
}

typedef struct {
    uint64_t log_ratios, counts, lost_exposure;
} column_sums;

/* Gives the exposure of this rank's rows. */
static uint64_t add_rows(const table *rows, const double *per_count, const double *totals,
                         double per_total, column_sums *sums) {
    double logs[TABLED_COUNTS];
    for (int y = 1; y < TABLED_COUNTS; y++)
        logs[y] = log(y);
    uint64_t exposure = 0;
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        const double r = per_total * (totals ? fmax(totals[n], 0) : 1), log_r = log(r);
        exposure += to_fixed(r);
        for (size_t i = 0; i < row.count; i++) {
            const size_t d = held_column(row, i);
            const double y = row.values[i], share = y * per_count[d];
            if (isnan(y))
                sums[d].lost_exposure += to_fixed(r);
            if (!(y > 0))
                continue;
            sums[d].counts += to_fixed(share);
            sums[d].log_ratios +=
                to_fixed(share * ((y < TABLED_COUNTS ? logs[(int)y] : log(y)) - log_r));
        }
    }
    return exposure;
}

status deviance_of_columns(const comm *ranks, const table *rows, const double *mean,
                           const double *totals, double *deviance, failure *error) {
    const size_t D = rows->columns;
    const double N = (double)rows->rows.total;
    pool scratch = {0};
    column_sums *sums = pool_take(&scratch, D, sizeof *sums);
    double *per_count = pool_doubles(&scratch, D, 1), mean_total = 0;
    const status result = comm_check_pool(ranks, &scratch, error);
    if (result == STATUS_OK) {
        for (size_t d = 0; d < D; d++) {
            per_count[d] = mean[d] > 0 ? 1 / (N * mean[d]) : 0;
            mean_total += fmax(mean[d], 0);
        }
        const double per_total = 1 / (N * (totals && mean_total > 0 ? mean_total : 1));
        uint64_t exposure = add_rows(rows, per_count, totals, per_total, sums);
        comm_sum_integers(ranks, &exposure, 1);
        comm_sum_integers(ranks, (uint64_t *)sums, D * sizeof *sums / sizeof exposure);
        for (size_t d = 0; d < D; d++) {
            const double T = from_fixed(sums[d].counts) * N * mean[d],
                         E = from_fixed(exposure - sums[d].lost_exposure);
            deviance[d] =
                T > 0 ? 2 * (from_fixed(sums[d].log_ratios) * N * mean[d] - T * log(T / E)) : 0;
        }
    }
    pool_free(&scratch);
    return result;
}
