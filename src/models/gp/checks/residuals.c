/* Whether what the fit leaves looks like the noise that it assumes. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "models/gp/checks/inspection.h"

/* Below this share of the variance, residuals are the fit's own error and tell nothing of noise. */
#define NO_NOISE 1e-4

/* Residuals are unequal if one column's variance is this many times the lower quartile's, beyond
 * chance. The logarithm of a width from n cells has a standard error of WIDTH_ERROR / sqrt(n). */
#define UNEQUAL_RATIO 2.0
#define WIDTH_ERROR 1.7

/* Tails are heavy if they hold this share of the noise, in several rows or in one cell so far out.
 * With few columns, a row or two of clean data end on a wrong branch of the embedding. */
enum { HEAVY_ROWS = 3 };
#define HEAVY_SHARE 0.025
#define GLARING_WIDTHS 10.0

/* Inducing points are too few if the data determine this share of their weights, and something is
 * still unfitted: a direction common to the residuals, or the gaps between the points. */
#define SATURATED 0.93
#define COMMON_RESIDUAL 1.15
#define UNREACHED_SHARE 0.03 /* of the noise */

/* `upper` is [D] of scratch. */
static void check_widths(inspection *it, double *upper) {
    const size_t D = columns_of(it);
    const double errors = WIDTH_ERROR * (1 + sqrt(2 * log((double)D)));
    size_t count = 0, widest = 0;
    double lower = 0;
    for (size_t d = 0; d < D; d++) {
        const column_residuals *column = &it->seen.of[d];
        if (column->cells == 0 || it->table->columns.spread[d] == 0)
            continue;
        const double least = column->width * exp(-errors / sqrt(column->cells));
        upper[count++] = column->width * exp(WIDTH_ERROR / sqrt(column->cells));
        widest = least > lower ? d : widest;
        lower = fmax(lower, least);
    }
    qsort(upper, count, sizeof *upper, compare_doubles);
    if (count < 2 || lower <= UNEQUAL_RATIO * upper[(count - 1) / 4])
        return;
    char reason[3 * sizeof(phrase)];
    snprintf(
        reason, sizeof reason,
        "the columns share one noise level, but the residuals of column %s are over %.3g times "
        "as wide as the quieter columns'",
        name_of(it, widest).text, sqrt(lower / fmax(upper[(count - 1) / 4], 1e-8 * lower)));
    it->found.needs_column_noise = true;
    raise_doubt(it, reason, "--noise-model column gives each its own");
}

static void check_tails(inspection *it) {
    const residual_survey *seen = &it->seen;
    char reason[2 * sizeof(phrase)] = "the table has wild cells";
    if (seen->tail_share > HEAVY_SHARE &&
        (seen->tail_rows >= HEAVY_ROWS || seen->furthest > GLARING_WIDTHS))
        snprintf(reason, sizeof reason,
                 "the residuals have heavy tails, out to %.3g standard deviations",
                 round(seen->furthest));
    else if (!wild_any(problem_wild(it->table->job, TABLE_DATA)))
        return;
    if (!robust_may_help(it)) {
        it->found.needs_sweep = true;
        raise_doubt(
            it, reason,
            "Small counts have such tails, so --robust is no remedy: compare sizes with a sweep");
        return;
    }
    it->found.needs_robust = true;
    raise_doubt(it, reason, "--robust leaves out wrong cells, and weighs noisy rows");
}

/* The mean share of its M weights that a column determines, among the columns with signal. */
static double saturation(const inspection *it) {
    const view *table = it->table;
    double sum = 0, squares = 0, varying = 0;
    for (size_t level = 0; level < table->noise->levels; level++) {
        sum += view_totals(table)->of[level].freedom;
        squares += square(view_totals(table)->of[level].freedom);
    }
    for (size_t d = 0; d < columns_of(it); d++)
        varying += table->columns.count[d] > 0;
    return (table->noise->levels > 1 ? squares / sum : sum / varying) /
           (double)table->features->points;
}

/* One that stands in for the functions' curvature has far less information than the true ones. With
 * known places nothing can stand in, and any want of points counts. */
static bool has_stand_in(const inspection *it) {
    const double *information = bundle_doubles(it->out, "information");
    double least = INFINITY, most = 0;
    for (size_t q = 0; information && q < it->gp->dims; q++)
        if (is_active(it, q)) {
            least = fmin(least, information[q]);
            most = fmax(most, information[q]);
        }
    return !information || least < most / 2;
}

static void check_points(inspection *it) {
    const size_t M = it->gp->points;
    const bool is_unfitted = (it->now->rows.var && it->seen.common > COMMON_RESIDUAL) ||
                             (it->seen.unreached > UNREACHED_SHARE && has_stand_in(it));
    if (M == it->table->Y.data->rows.total || !(saturation(it) > SATURATED && is_unfitted))
        return;
    char reason[sizeof(phrase)];
    snprintf(reason, sizeof reason, "%zu inducing point%s too few for these data", M,
             M == 1 ? " is" : "s are");
    it->found.needs_points = true;
    raise_doubt(it, reason, "Raise --inducing");
}

status inspect_residuals(inspection *it, failure *error) {
    const problem *job = it->table->job;
    double *scratch = pool_doubles(it->now->memory, columns_of(it), 1);
    TRY(comm_check_pool(job->ranks, it->now->memory, error));
    const bool has_noise = it->now->functions->noise_var[0] > NO_NOISE * it->table->Y.variance ||
                           it->table->noise->levels > 1;
    if (it->table->noise->levels == 1 && has_noise)
        check_widths(it, scratch);
    if (!job->settings->robust && (has_noise || wild_any(problem_wild(job, TABLE_DATA))))
        check_tails(it);
    check_points(it);
    return STATUS_OK;
}
