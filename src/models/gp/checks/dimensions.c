/* Whether each latent dimension in use stands for structure. */
#include <stdio.h>

#include "base/numbers.h"
#include "models/gp/checks/inspection.h"
#include "models/gp/checks/rare.h"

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

/* Among counts, a dimension is weak below so many nats a row, or this share of the strongest's. */
#define WEAK_NATS 0.75
#define WEAK_SHARE (2.0 / 3)

static status check_rows(inspection *it, failure *error) {
    const problem *job = it->gp->job;
    rare_use rare;
    TRY(rare_measure(job, it->now, it->active, &rare, error));
    const bool is_by_cell = columns_of(it) >= FEW_AMONG && rare.in_one_cell > ONE_CELL_SHARE;
    if (!is_by_cell &&
        rare.rows >= fmin(FEW_ROWS, FEW_ROWS_SHARE * (double)problem_data(job)->rows.total))
        return STATUS_OK;
    phrase reason;
    snprintf(reason.text, sizeof reason.text, "dimension %zu serves only about %.0f row%s%s",
             rare.dimension + 1, rare.rows, text_plural((size_t)lround(rare.rows)),
             is_by_cell ? ", and mostly one cell a row" : "");
    it->found.needs_robust |= robust_may_help(it);
    raise_doubt(it, reason.text,
                robust_may_help(it) ? "Those may be wrong cells, which --robust would find"
                                    : "Look at the rows that lie furthest out in it");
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
    raise_doubt(it, reason, "A sweep comes closer, though its choice too may be too high");
}

status inspect_dimensions(inspection *it, failure *error) {
    check_dimensions(it);
    check_column_count(it);
    TRY(check_rows(it, error));
    if (holds_counts(it))
        check_counts(it);
    return STATUS_OK;
}
