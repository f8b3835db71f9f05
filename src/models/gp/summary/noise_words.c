#include "models/gp/summary/noise_words.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/gp/results/explained.h"
#include "models/gp/terms/gaussian/noise/noise.h"

/* A column is pure noise if the fit explains less of it. */
#define LEAST_EXPLAINED 0.02

static void name_pure_noise(const view *table, bundle *out) {
    enum { MOST_NAMED = 6 };
    const double *explained = bundle_doubles(out, "explained");
    char names[MOST_NAMED * (sizeof(phrase) + 2)] = "";
    size_t count = 0, varying = 0;
    for (size_t d = 0, used = 0; d < table->Y.data->columns; d++) {
        varying += table->columns.spread[d] > 0;
        if (table->columns.spread[d] > 0 && explained[d] < LEAST_EXPLAINED && count++ < MOST_NAMED)
            used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "",
                                     text_name_or_number(&table->Y.data->column_names, d).text);
    }
    if (count > 0 && count < varying)
        bundle_add_line(out, "summary/findings", "%zu column%s nothing but noise to the fit: %s%s.",
                        count, count == 1 ? " is" : "s are", names,
                        count > MOST_NAMED ? " and others" : "");
}

/* Gives the least share of any column. */
static double describe_columns(const view *table, const posterior *fit, bundle *out) {
    const text_list *names = &table->Y.data->column_names;
    double *sd = pool_doubles(&out->memory, fit->columns, 1), least = INFINITY, most = -1;
    size_t quietest = 0, noisiest = 0;
    for (size_t d = 0; sd && d < fit->columns; d++) {
        sd[d] =
            table->columns.spread[d] > 0 ? sqrt(fit->noise_var[d]) * table->columns.scale[d] : 0;
        const double share = sd[d] > 0 ? noise_share_of_column(table, fit, d) : NAN;
        quietest = share < least ? d : quietest;
        noisiest = share > most ? d : noisiest;
        least = fmin(least, share);
        most = fmax(most, share);
    }
    bundle_put_vector(out, "noise_sd", sd, fit->columns);
    bundle_add_line(
        out, "summary/findings",
        "Each column has its own noise, which is %.3g%% of its variance on average: from "
        "%.3g%% (column %s) to %.3g%% (column %s).",
        100 * noise_share(table, fit), 100 * fmin(1, least),
        text_name_or_number(names, quietest).text, 100 * fmin(1, most),
        text_name_or_number(names, noisiest).text);
    name_pure_noise(table, out);
    return least;
}

static double describe_level(const problem *job, const view *table, const posterior *fit,
                             bundle *out) {
    bundle_add_line(
        out, "summary/findings",
        "The noise has a standard deviation of %.3g, against %.3g for the%s data: it is %.3g%% of "
        "the variance, and the signal the rest.",
        sqrt(fit->noise_var[0]), sqrt(table->Y.variance),
        job->settings->standardize ? " standardized" : "", 100 * fmin(1, noise_share(table, fit)));
    return noise_share(table, fit);
}

void noise_describe(const problem *job, const view *table, const posterior *fit, bundle *out) {
    const double least_share = table->term->levels > 1 ? describe_columns(table, fit, out)
                                                       : describe_level(job, table, fit, out);
    if (least_share < 2 * NOISE_FLOOR)
        bundle_add_line(out, "summary/warnings",
                        "The noise is at its floor: the fit passes through the data. Look for "
                        "repeated rows, or for columns computed from others.");
}
