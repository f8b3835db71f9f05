/* Whether a fit leaves the noise that it assumes. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "models/gp/summary/diagnostics/inspection.h"

/* Below this share of the variance, residuals are the fit's own error and tell nothing of noise. */
#define NO_NOISE 1e-4

/* Residuals are unequal if one column's variance is this many times the lower quartile's, beyond
 * chance. The logarithm of a width from n entries has a standard error of WIDTH_ERROR / sqrt(n). */
#define UNEQUAL_RATIO 2.0
#define WIDTH_ERROR 1.7

/* Tails are heavy if they hold this share of the noise, in several rows or in one entry so far out.
 * With few columns, a row or two of clean data end on a wrong branch of the embedding. */
enum { HEAVY_ROWS = 3 };
#define HEAVY_SHARE 0.025
#define GLARING_WIDTHS 10.0

/* Noise that is skewed or grows with the mean makes the residuals' sizes correlate with the
 * entries. It counts from this correlation on, beyond so many standard errors. */
#define LEAST_GROWTH 0.25
#define CHANCE_ERRORS 3.0

static bool has_noise(const inspection *it) {
    return it->table->term->levels > 1 ||
           it->now->functions->noise_var[0] > NO_NOISE * it->table->Y.variance;
}

diagnosis inspect_widths(const inspection *it, double *upper) {
    diagnosis found = {"", "Use --noise-model column"};
    const size_t D = columns_of(it);
    const double errors = WIDTH_ERROR * (1 + sqrt(2 * log((double)D)));
    size_t count = 0, widest = 0;
    double lower = 0;
    for (size_t d = 0; d < D; d++) {
        const column_residuals *column = &it->seen.of[d];
        if (column->entries == 0 || it->table->columns.spread[d] == 0)
            continue;
        const double least = column->width * exp(-errors / sqrt(column->entries));
        upper[count++] = column->width * exp(WIDTH_ERROR / sqrt(column->entries));
        widest = least > lower ? d : widest;
        lower = fmax(lower, least);
    }
    qsort(upper, count, sizeof *upper, compare_doubles);
    if (has_noise(it) && count > 1 && lower > UNEQUAL_RATIO * upper[(count - 1) / 4])
        snprintf(found.cause, sizeof found.cause,
                 "the columns share one noise level, but the residuals of column %s are over %.3g "
                 "times as wide as the quieter columns'",
                 text_name_or_number(&it->table->Y.data->column_names, widest).text,
                 sqrt(lower / fmax(upper[(count - 1) / 4], 1e-8 * lower)));
    return found;
}

diagnosis inspect_tails(const inspection *it) {
    const residual_survey *seen = &it->seen;
    diagnosis found = {"", "Use --robust"};
    if (has_noise(it) && seen->tail_share > HEAVY_SHARE &&
        (seen->tail_rows >= HEAVY_ROWS || seen->furthest > GLARING_WIDTHS))
        snprintf(found.cause, sizeof found.cause,
                 "the residuals have heavy tails, out to %.3g standard deviations",
                 round(seen->furthest));
    else if (extremes_any(problem_extremes(it->table->job, TABLE_DATA)))
        snprintf(found.cause, sizeof found.cause, "the table has extreme values");
    return found;
}

diagnosis inspect_growth(const inspection *it) {
    diagnosis found = {"", "If they are amounts, fit their logarithms"};
    double growth = 0, entries = 0;
    for (const column_residuals *column = it->seen.of; column < it->seen.of + columns_of(it);
         column++) {
        growth += column->entries * column->growth;
        entries += column->entries;
    }
    if (growth > LEAST_GROWTH * entries + CHANCE_ERRORS * sqrt(entries))
        snprintf(found.cause, sizeof found.cause, "the noise grows with the entries");
    return found;
}
