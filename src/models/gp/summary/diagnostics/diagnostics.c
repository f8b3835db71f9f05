#include "models/gp/summary/diagnostics/diagnostics.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/gp/results/explained.h"
#include "models/gp/summary/diagnostics/inspection.h"
#include "models/gp/summary/diagnostics/points.h"

/* Poisson entries leave a mean deviance of at most 1.16, whatever their mean. */
#define MOST_POISSON_DEVIANCE 1.3

static bool holds_counts(const inspection *it) {
    return settings_transform_counts(it->table->job->settings) ||
           table_is_sparse(it->table->Y.data);
}

static bool has_any_in_use(const inspection *it) {
    const int64_t *active = bundle_find(it->out, "active")->data;
    bool any = false;
    for (size_t q = 0; q < it->gp->dims; q++)
        any |= active[q] != 0;
    return any;
}

static diagnosis inspect_counts(const inspection *it) {
    const double left =
        explained_unit(it->table, it->out) * (1 - explained_share(it->table, it->out));
    diagnosis found = {"", "Use --likelihood negative-binomial"};
    if (it->table->job->settings->likelihood.value == LIKELIHOOD_POISSON &&
        left > MOST_POISSON_DEVIANCE)
        snprintf(found.cause, sizeof found.cause,
                 "the counts vary more than Poisson ones, and leave a deviance of %.3g an entry",
                 left);
    return found;
}

static diagnosis inspect_points(const inspection *it, const double *information) {
    const size_t M = it->gp->points;
    diagnosis found = {"", "Raise --inducing"};
    if (points_are_saturated(it->gp, it->table) &&
        points_leave_structure(it->gp, &it->seen, information))
        snprintf(found.cause, sizeof found.cause, "%zu inducing point%s too few for these data", M,
                 M == 1 ? " is" : "s are");
    return found;
}

/* Each cause can bring on the signs of those after it, so only the first is named. */
static status diagnose(inspection *it, diagnosis *found, failure *error) {
    const problem *job = it->table->job;
    const double *information = bundle_doubles(it->out, "information");
    double *scratch = pool_doubles(it->now->memory, columns_of(it), 1);
    const bool is_shared = it->table->term->levels == 1,
               lacks_robust =
                   !job->settings->robust &&
                   (!holds_counts(it) || extremes_any(problem_extremes(job, TABLE_DATA)));
    const bool has_time = problem_table(job, TABLE_TIME);
    if (!information && !has_time && !is_shared && !lacks_robust &&
        !comm_least(job->ranks, points_are_saturated(it->gp, it->table)))
        return STATUS_OK;
    TRY(survey_take(job, &it->table->Y, it->now, &it->seen, error));
    if (has_time)
        TRY(inspect_persistence(it, found, error));
    if (!*found->cause && is_shared)
        *found = inspect_widths(it, scratch);
    if (!*found->cause && lacks_robust)
        *found = inspect_tails(it);
    if (!*found->cause && lacks_robust && information)
        *found = inspect_rare_dimensions(it);
    if (!*found->cause && is_shared && information)
        *found = inspect_leverage(it);
    if (!*found->cause && information && !holds_counts(it) && has_any_in_use(it))
        *found = inspect_growth(it);
    if (!*found->cause)
        *found = inspect_points(it, information);
    return STATUS_OK;
}

status diagnostics_run(const assembly *gp, const snapshot *now, const char *size, bundle *out,
                       bool *has_warned, failure *error) {
    inspection it = {.gp = gp, .table = now->table, .now = now, .out = out};
    diagnosis found = {"", NULL};
    if (view_is_gaussian(now->table))
        TRY(diagnose(&it, &found, error));
    else
        found = inspect_counts(&it);
    if (*found.cause && !*has_warned)
        bundle_add_line(out, "summary/warnings", "%s may be too high: %s. %s.", size, found.cause,
                        found.action);
    *has_warned |= *found.cause != '\0';
    return STATUS_OK;
}
