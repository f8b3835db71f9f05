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

/* Among counts, a rare gene or spike looks like an outlier, and is the signal. */
void defaults_resolve(const problem *job, settings *values) {
    const option *robust = option_find("robust");
    if (settings_given(values, robust))
        return;
    bool has_measurements = false, has_transformed_counts = false;
    for (size_t v = 0; v < problem_view_count(job); v++) {
        view_job room;
        const problem *own = view_job_open(job, problem_view(job, v), &room);
        if (settings_fit_counts(own->settings))
            continue;
        has_measurements = true;
        has_transformed_counts |=
            table_is_sparse(problem_data(own)) || settings_transform_counts(own->settings);
    }
    values->robust =
        option_serves_model(robust, values->model) && has_measurements && !has_transformed_counts;
}
