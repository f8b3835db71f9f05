#include "models/gp/summary/guide_words.h"

#include "base/limits.h"
#include "base/numbers.h"

/* Rows have left their prior if their mean squared distance from it is so many of its variances. */
#define STRAYED 3.0

void guides_inform(const guide *guidance, matrix use, bundle *out) {
    double *information = bundle_find(out, "information")->data;
    for (size_t q = 0; q < guidance->count; q++) {
        double precision = 0;
        for (size_t v = 0; v < use.rows; v++)
            precision += use.at[v * use.stride + q];
        information[q] = log1p(precision) / 2;
    }
}

typedef struct {
    double known, squares, furthest;
} moves;

static moves measure_moves(const problem *job, row_moments rows, size_t q) {
    moves found = {0};
    for (size_t n = 0; n < problem_data(job)->rows.count; n++) {
        const row_moments row = row_moments_from(rows, n);
        if (isnan(row.given[q]))
            continue;
        found.known++;
        found.squares += square(row.mean[q] - row.given[q]);
        found.furthest = fmax(found.furthest, fabs(row.mean[q] - row.given[q]));
    }
    comm_sum(job->ranks, &found.known, 1);
    comm_sum(job->ranks, &found.squares, 1);
    comm_max(job->ranks, &found.furthest, 1);
    return found;
}

void guides_describe(const assembly *gp, const snapshot *now, bundle *out) {
    const table *given = problem_table(gp->job, TABLE_PRIOR_MEAN);
    const int64_t *active = bundle_find(out, "active")->data;
    double moved[LIMIT_LATENT_DIMS];
    for (size_t q = 0; q < gp->guided.count; q++) {
        const phrase name = text_name_or_number(&given->column_names, q);
        const moves found = measure_moves(gp->job, now->rows, q);
        const double sd = gp->guided.sd[q], unknown = (double)given->rows.total - found.known;
        moved[q] = sqrt(found.squares / found.known);
        bundle_add_line(out, "summary/findings",
                        "Dimension %zu is in the units of column %s. Rows moved from their given "
                        "values by %.3g (root mean square) and at most %.3g, with --prior-sd %.3g.",
                        q + 1, name.text, moved[q], found.furthest, sd);
        if (unknown > 0)
            bundle_add_line(
                out, "summary/findings", "%.0f row%s no value of %s, and the data alone placed %s.",
                unknown, unknown == 1 ? " has" : "s have", name.text, unknown == 1 ? "it" : "them");
        if (!active[q])
            bundle_add_line(out, "summary/warnings",
                            "The data do not depend on %s: dimension %zu only repeats its prior.",
                            name.text, q + 1);
        else if (square(moved[q] / sd) > STRAYED)
            bundle_add_line(out, "summary/warnings",
                            "Rows moved %.2g times --prior-sd, so dimension %zu may stand for more "
                            "than %s. Either those values are rougher than that, or other "
                            "structure needs more --latent-dims.",
                            moved[q] / sd, q + 1, name.text);
    }
    if (gp->guided.count == 0)
        return;
    bundle_put_copy(out, "prior/moved", moved, gp->guided.count);
    bool uses_others = false;
    for (size_t q = gp->guided.count; q < gp->dims; q++)
        uses_others |= active[q] != 0;
    if (uses_others)
        bundle_add_line(out, "summary/advice",
                        "With too small a --prior-sd, the other dimensions make up for it. Fit "
                        "again with twice the value, and keep the higher objective.");
}
