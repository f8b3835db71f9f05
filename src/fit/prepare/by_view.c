/* Each view is prepared as if it were the only one. */
#include "fit/prepare/prepare.h"

#include <string.h>

#include "models/views.h"

static status prepare_one(const model_kind *kind, const bundle *fitted, const problem *job,
                          dataset *tables, failure *error) {
    return fitted ? prepare_as_fitted(fitted, job, tables, error)
                  : prepare_for_fit(kind, job, tables, error);
}

typedef struct {
    const logger *log;
    const char *view;
} view_voice;

static void speak_for_view(void *context, log_level level, const char *line) {
    const view_voice *voice = context;
    log_line(voice->log, level, "View %s: %s", voice->view, line);
}

static status prepare_further(const model_kind *kind, const bundle *fitted, const problem *job,
                              job_table *one, bundle *notes, failure *error) {
    view_job own;
    bundle recipe = {0};
    view_job_open(job, one, &own);
    own.job.log = &(logger){speak_for_view, &(view_voice){job->log, one->view}};
    if (fitted)
        view_borrow(NULL, fitted, one->view, &recipe);
    status result = comm_check_pool(job->ranks, &recipe.memory, error);
    if (result == STATUS_OK)
        result = prepare_one(kind, fitted ? &recipe : NULL, &own.job, &own.tables, error);
    if (result == STATUS_BAD_INPUT && !fitted)
        failure_hint(error, "--view-preprocess %s=none leaves this view as it is", one->view);
    one->rows = own.tables.of[0].rows;
    view_file(NULL, &own.tables.preparation, one->view, one->view, notes);
    bundle_free(&recipe);
    return result;
}

/* Of every view that the model answers for, given or not. */
static void tell_of_scales(const bundle *fitted, const logger *log) {
    const size_t count = bundle_view_count(fitted);
    for (size_t v = 0; v < count; v++) {
        const char *view = bundle_view_name(fitted, v),
                   *method = bundle_text(fitted, view_path(view, "preparation/method").text);
        if (*method && strcmp(method, "none") != 0)
            log_note(log, "%s%s was fitted with --preprocess %s, and answers on that scale",
                     count > 1 ? "View " : "The model", count > 1 ? view_title(view) : "", method);
    }
}

status prepare_views(const model_kind *kind, const bundle *fitted, const problem *job,
                     dataset *tables, failure *error) {
    if (fitted && *tables->of[0].view && bundle_find(fitted, "preparation/adds_depth"))
        return REFUSE(
            error,
            "the model was fitted with --depth-covariate, so it needs --data for the rows' depths");
    if (fitted)
        tell_of_scales(fitted, job->log);
    if (!*tables->of[0].view)
        TRY(prepare_one(kind, fitted, job, tables, error));
    for (job_table *one = tables->of; one < tables->of + tables->count; one++)
        if (*one->view)
            TRY(prepare_further(kind, fitted, job, one, &tables->preparation, error));
    return comm_check_pool(job->ranks, &tables->preparation.memory, error);
}
