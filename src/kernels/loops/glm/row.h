/* One row, with its columns in the lanes. */
#pragma once

#include "kernels/loops/glm/families.h"

/* Vector loads and stores from column d, which stop at the row's end. */
INLINE vector load_columns(const glm_row *row, const double *from, size_t d, real filler) {
    return from ? gather(from + d, 1, row->columns - d, filler) : splat(filler);
}

INLINE void store_columns(const glm_row *row, double *to, size_t d, vector x) {
    if (row->columns - d >= WIDTH)
        *(vector *)(to + d) = x;
    else
        for (size_t i = 0; d + i < row->columns; i++)
            to[d + i] = x[i];
}

static double score_row(const glm_row *row, const double *y, double *grad_eta,
                        double *information) {
    const glm_family family = row->likelihood.family;
    vector some_y[LONGEST_STRIP], eta[LONGEST_STRIP], sum = {0};
    strip entries;
    entries.likelihood = &row->likelihood;
    entries.points = 1;
    entries.y = some_y;
    entries.eta = eta;
    for (size_t first = 0; first < row->columns; first += (size_t)LONGEST_STRIP * WIDTH) {
        const size_t count = min_size(LONGEST_STRIP, (row->columns - first + WIDTH - 1) / WIDTH);
        for (size_t j = 0, d = first; j < count; j++, d += WIDTH) {
            some_y[j] = load_columns(row, y, d, NAN);
            eta[j] = bounded(load_columns(row, row->eta, d, 0));
            entries.parameter[j] = load_columns(row, row->parameters, d, 1);
            const moments at =
                FAMILIES[family].moments(&row->likelihood, eta[j], entries.parameter[j]);
            store_columns(row, information, d, only(is_observed(some_y[j]), at.information));
        }
        entries.count = round_up(count, DEPTH);
        for (size_t j = count; j < entries.count; j++)
            some_y[j] = eta[j] = entries.parameter[j] = splat(NAN);
        FAMILIES[family].score(&entries);
        for (size_t j = 0, d = first; j < count; j++, d += WIDTH) {
            sum += only(is_observed(some_y[j]), entries.value[j]);
            store_columns(row, grad_eta, d, eta[j]);
        }
    }
    return lane_total(sum);
}

static void row_moments(const glm_row *row, double *mean, double *variance) {
    for (size_t d = 0; d < row->columns; d += WIDTH) {
        const moments at = FAMILIES[row->likelihood.family].moments(
            &row->likelihood, load_columns(row, row->eta, d, 0),
            load_columns(row, row->parameters, d, 1));
        store_columns(row, mean, d, at.mean);
        store_columns(row, variance, d, at.variance);
    }
}
