/* Each view is prepared as if it were the only one. */
#include "fit/prepare/prepare.h"

#include "models/views.h"

static status prepare_one(const model_kind *kind, const bundle *fitted, const problem *job,
                          dataset *tables, failure *error) {
    return fitted ? prepare_as_fitted(fitted, job, tables, error)
                  : prepare_for_fit(kind, job, tables, error);
}

static status prepare_further(const model_kind *kind, const bundle *fitted, const problem *job,
                              job_table *one, bundle *notes, failure *error) {
    view_job own;
    bundle recipe = {0};
    view_job_open(job, one, &own);
    if (fitted)
        view_borrow(NULL, fitted, one->view, &recipe);
    status result = comm_check_pool(job->ranks, &recipe.memory, error);
    if (result == STATUS_OK)
        result = prepare_one(kind, fitted ? &recipe : NULL, &own.job, &own.tables, error);
    one->rows = own.tables.of[0].rows;
    view_file(NULL, &own.tables.preparation, one->view, one->view, notes);
    bundle_free(&recipe);
    return result;
}

status prepare_views(const model_kind *kind, const bundle *fitted, const problem *job,
                     dataset *tables, failure *error) {
    if (!*tables->of[0].view)
        TRY(prepare_one(kind, fitted, job, tables, error));
    for (job_table *one = tables->of; one < tables->of + tables->count; one++)
        if (*one->view)
            TRY(prepare_further(kind, fitted, job, one, &tables->preparation, error));
    return comm_check_pool(job->ranks, &tables->preparation.memory, error);
}
