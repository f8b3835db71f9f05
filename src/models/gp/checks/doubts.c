#include "models/gp/checks/doubts.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "config/command_line.h"
#include "models/gp/checks/rare.h"
#include "models/gp/checks/survey.h"

/* A dimension serves one or two columns if they take this share of its use, and it moves all the
 * others together by less than so many of their noise variances. */
#define LONE_SHARE 0.85
#define LONE_REST 3.0
enum { ALONE_AMONG = 3, FEW_AMONG = 5 }; /* the least columns among which one, and two, are few */

/* Such dimensions can be mixed with each other. So a column also has one to itself if the row's
 * place follows it this closely, while the others leave this share of its variance unknown. */
#define LONE_LEVERAGE 0.6
#define LONE_UNKNOWN 0.5

/* A rare dimension is doubted if it serves under so many rows, and under this share of them, or if
 * one cell a row takes this share of it. */
#define ONE_CELL_SHARE 0.6
#define FEW_ROWS 10.0
#define FEW_ROWS_SHARE 0.06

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

/* Among counts, a dimension is weak below so many nats a row, or this share of the strongest's. */
#define WEAK_NATS 0.75
#define WEAK_SHARE (2.0 / 3)

typedef struct {
    const assembly *gp;
    const view *table;
    const snapshot *now;
    residual_survey seen;
    const char *size;
    doubts found;
    bundle *out;
} inspection;

static size_t columns_of(const inspection *it) {
    return it->table->Y.data->columns;
}

static phrase name_of(const inspection *it, size_t d) {
    return text_name_or_number(&it->table->Y.data->column_names, d);
}

static bool is_active(const inspection *it, size_t q) {
    return ((const int64_t *)bundle_find(it->out, "active")->data)[q];
}

static bool holds_counts(const inspection *it) {
    return settings_has_counts(it->gp->job->settings) || table_is_sparse(it->table->Y.data);
}

static void raise_doubt(inspection *it, const char *reason, const char *remedy) {
    it->found.any = true;
    bundle_add_line(it->out, "summary/warnings", "%s is not to be trusted: %s. %s.", it->size,
                    reason, remedy);
}

static status check_rows(inspection *it, failure *error) {
    const problem *job = it->gp->job;
    rare_use rare;
    TRY(rare_measure(job, it->now, bundle_find(it->out, "active")->data, &rare, error));
    const bool is_by_cell = columns_of(it) >= FEW_AMONG && rare.in_one_cell > ONE_CELL_SHARE;
    if (!is_by_cell &&
        rare.rows >= fmin(FEW_ROWS, FEW_ROWS_SHARE * (double)problem_data(job)->rows.total))
        return STATUS_OK;
    phrase reason;
    snprintf(reason.text, sizeof reason.text, "dimension %zu serves only about %.0f row%s%s",
             rare.dimension + 1, rare.rows, text_plural((size_t)lround(rare.rows)),
             is_by_cell ? ", and mostly one cell a row" : "");
    it->found.needs_robust |= !job->settings->robust;
    raise_doubt(it, reason.text,
                job->settings->robust ? "Look at the rows that lie furthest out in it"
                                      : "Those may be wrong cells, which --robust would find");
    return STATUS_OK;
}

static bool find_lone_dimension(const inspection *it, size_t q, char *reason, size_t bytes) {
    const size_t D = columns_of(it), Q = it->gp->dims;
    const double *use = it->seen.use + q;
    size_t first = 0, second = 1;
    double all = 0;
    for (size_t d = 0; d < D; d++) {
        all += use[d * Q];
        if (use[d * Q] > use[first * Q]) {
            second = first;
            first = d;
        } else if (d != first && use[d * Q] > use[second * Q]) {
            second = d;
        }
    }
    const double enough = fmax(LONE_SHARE * all, all - LONE_REST);
    if (use[first * Q] > enough)
        snprintf(reason, bytes, "dimension %zu serves only column %s", q + 1,
                 name_of(it, first).text);
    else if (D >= FEW_AMONG && use[first * Q] + use[second * Q] > enough)
        snprintf(reason, bytes, "dimension %zu serves only columns %s and %s", q + 1,
                 name_of(it, first).text, name_of(it, second).text);
    return *reason;
}

static bool find_lone_column(const inspection *it, size_t d, char *reason, size_t bytes) {
    const centring *columns = &it->table->columns;
    const column_residuals *column = &it->seen.of[d];
    if (column->leverage > LONE_LEVERAGE &&
        column->unknown > LONE_UNKNOWN * square(columns->spread[d] / columns->scale[d]))
        snprintf(reason, bytes, "column %s has a dimension to itself", name_of(it, d).text);
    return *reason;
}

static void check_dimensions(inspection *it) {
    char reason[3 * sizeof(phrase)] = "";
    bool is_lone = false, any_active = false;
    for (size_t q = it->gp->guided.count;
         q < it->gp->dims && columns_of(it) >= ALONE_AMONG && !is_lone; q++) {
        any_active |= is_active(it, q);
        is_lone = is_active(it, q) && find_lone_dimension(it, q, reason, sizeof reason);
    }
    for (size_t d = 0; d < columns_of(it) && any_active && !is_lone; d++)
        is_lone = find_lone_column(it, d, reason, sizeof reason);
    const bool is_shared = it->table->noise->levels == 1;
    if (!is_lone)
        return;
    it->found.needs_column_noise |= is_shared;
    raise_doubt(it, reason,
                is_shared ? "That may be noise, which --noise-model column would take up"
                          : "If that is of no interest, leave it out of the table");
}

/* Each of k dimensions could stand for a column's noise unless two columns or more are left over.
 * With a noise for each column, k + 1 can be told from k only if (D - k - 1)^2 >= D + k + 1, which
 * is Ledermann's bound. Two dimensions are let pass with shared noise, or every small table would
 * be doubted. */
static void check_column_count(inspection *it) {
    double used = 0, D = 0;
    for (size_t q = 0; q < it->gp->dims; q++)
        used += is_active(it, q);
    for (size_t d = 0; d < columns_of(it); d++)
        D += it->table->columns.spread[d] > 0;
    if (it->gp->job->settings->noise_model.value == NOISE_COLUMN && used < (double)it->gp->dims &&
        square(fmax(0, D - used - 1)) < D + used + 1)
        raise_doubt(it,
                    "with so few columns, a further dimension cannot be told from their own noises",
                    "Take it as the least, and compare a fit with shared noise");
    else if (used > 2 && used > D - 2)
        raise_doubt(
            it,
            "it is nearly the number of columns, so a dimension may stand for noise or curvature",
            "A sweep will show whether fewer predict as well");
}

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

/* A robust fit would discount the few cells in which a rare count shows. */
static void check_tails(inspection *it) {
    const residual_survey *seen = &it->seen;
    const bool has_wild_cells = wild_any(problem_wild(it->gp->job, TABLE_DATA));
    char reason[2 * sizeof(phrase)] = "the table has wild cells";
    if (seen->tail_share > HEAVY_SHARE &&
        (seen->tail_rows >= HEAVY_ROWS || seen->furthest > GLARING_WIDTHS))
        snprintf(reason, sizeof reason,
                 "the residuals have heavy tails, out to %.3g standard deviations",
                 round(seen->furthest));
    else if (!has_wild_cells)
        return;
    if (holds_counts(it) && !has_wild_cells) {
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

/* No noise model here follows that of counts, which grows with the mean and falls with depth. */
static void check_counts(inspection *it) {
    const double *information = bundle_doubles(it->out, "information");
    const size_t Q = it->gp->dims;
    size_t weakest = Q;
    double most = 0;
    for (size_t q = 0; q < Q; q++) {
        most = fmax(most, information[q]);
        if (q >= it->gp->guided.count && is_active(it, q) &&
            (weakest == Q || information[q] < information[weakest]))
            weakest = q;
    }
    if (weakest == Q || information[weakest] > fmax(WEAK_NATS, WEAK_SHARE * most))
        return;
    char reason[2 * sizeof(phrase)];
    snprintf(reason, sizeof reason,
             "the noise of counts differs from cell to cell, and can pass for a weak dimension "
             "such as dimension %zu",
             weakest + 1);
    it->found.needs_sweep = true;
    raise_doubt(it, reason, "A sweep will show how many help to predict");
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

status doubts_raise(const assembly *gp, const snapshot *now, const char *size, bundle *out,
                    doubts *found, failure *error) {
    inspection it = {.gp = gp, .table = &gp->views[0], .now = now, .size = size, .out = out};
    double *scratch = pool_doubles(now->memory, columns_of(&it), 1);
    TRY(survey_take(gp->job, &it.table->Y, now, &it.seen, error));
    if (now->rows.var) {
        check_dimensions(&it);
        check_column_count(&it);
        TRY(check_rows(&it, error));
        if (holds_counts(&it))
            check_counts(&it);
    }
    const bool has_noise = now->functions->noise_var[0] > NO_NOISE * it.table->Y.variance ||
                           it.table->noise->levels > 1;
    if (it.table->noise->levels == 1 && has_noise)
        check_widths(&it, scratch);
    if (!gp->job->settings->robust && (has_noise || wild_any(problem_wild(gp->job, TABLE_DATA))))
        check_tails(&it);
    check_points(&it);
    *found = it.found;
    return STATUS_OK;
}

void doubts_advise(const assembly *gp, doubts found, bundle *out) {
    settings values = *gp->job->settings;
    if (found.needs_column_noise)
        values.noise_model = size_alone(NOISE_COLUMN);
    if (found.needs_points)
        values.inducing =
            size_alone(min_size(LIMIT_INDUCING, min_size(problem_data(gp->job)->rows.total,
                                                         2 * max_size(gp->points, 2 * gp->dims))));
    values.robust |= found.needs_robust;
    const command_line again = command_line_of("fit", &values, "-2");
    if (doubts_have_remedy(found) && *again.text)
        bundle_add_line(out, "summary/advice", "Fit again: %s", again.text);
}
