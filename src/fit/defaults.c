#include "fit/defaults.h"

#include "base/numbers.h"
#include "fit/copies.h"
#include "models/views.h"

/* A sweep's first size is no default but a list, to which a resume may add. */
void defaults_recall(const comm *ranks, command_id command, settings *values) {
    static const char *const names[] = {"latent-dims",     "inducing",   "noise-model",
                                        "robust",          "offsets",    "noisy-inputs",
                                        "likelihood",      "row-totals", "view-likelihood",
                                        "view-row-totals", "blocks"};
    const bool is_sweep = command == COMMAND_SWEEP;
    settings recorded;
    if (!(values->resume || values->task.count > 0) ||
        !copies_settings(is_sweep ? &SWEEP_RECORDS : &CHECKPOINTS, ranks, values->out, &recorded))
        return;
    for (size_t i = is_sweep; i < COUNT_OF(names); i++) {
        const option *entry = option_find(names[i]);
        char text[VALUE_BYTES];
        failure ignored;
        settings_format(&recorded, entry, text);
        const bool is_open = entry->type == OPTION_LIST /* to which the run may have added */
                                 ? starts_with(text, settings_path(values, entry->name))
                                 : !settings_given(values, entry);
        if (is_open && (entry->commands & command) && option_serves_model(entry, values->model))
            (void)settings_set(values, entry, text, &ignored);
    }
}

static bool holds_counts(const problem *job, const job_table *view) {
    view_job room;
    const settings *own = view_job_open(job, view, &room)->settings;
    return table_is_sparse(&view->rows) || settings_transform_counts(own) ||
           settings_fit_counts(own);
}

/* Among counts, a rare gene or spike looks like an outlier, and is the signal. */
void defaults_resolve(const problem *job, settings *values) {
    const option *robust = option_find("robust");
    if (settings_given(values, robust))
        return;
    values->robust = option_serves_model(robust, values->model);
    for (size_t v = 0; v < problem_view_count(job); v++)
        values->robust &= !holds_counts(job, problem_view(job, v));
}
