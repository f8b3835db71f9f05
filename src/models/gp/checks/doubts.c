#include "models/gp/checks/doubts.h"

#include "base/limits.h"
#include "base/numbers.h"
#include "config/command_line.h"
#include "models/gp/checks/inspection.h"

bool holds_counts(const inspection *it) {
    return settings_has_counts(it->table->job->settings) || table_is_sparse(it->table->Y.data);
}

bool robust_may_help(const inspection *it) {
    const problem *job = it->table->job;
    return !job->settings->robust && (!holds_counts(it) || wild_any(problem_wild(job, TABLE_DATA)));
}

void raise_doubt(inspection *it, const char *reason, const char *remedy) {
    it->found.any = true;
    bundle_add_line(it->out, "summary/warnings", "%s is not to be trusted: %s. %s.", it->size,
                    reason, remedy);
}

status doubts_raise(const assembly *gp, const snapshot *now, const int64_t *active,
                    const char *size, bundle *out, doubts *found, failure *error) {
    inspection it = {.gp = gp,
                     .table = now->table,
                     .now = now,
                     .active = active,
                     .found = *found,
                     .size = size,
                     .out = out};
    TRY(survey_take(it.table->job, &it.table->Y, now, &it.seen, error));
    if (now->rows.var)
        TRY(inspect_dimensions(&it, error));
    TRY(inspect_residuals(&it, error));
    if (problem_table(gp->job, TABLE_TIME))
        TRY(inspect_persistence(&it, error));
    *found = it.found;
    return STATUS_OK;
}

void doubts_advise(const assembly *gp, doubts found, bundle *out) {
    settings values = problem_asked(gp->job);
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
