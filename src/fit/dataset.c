#include "fit/dataset.h"

status dataset_check_sources(const model_kind *kind, dataset_use use, bool has_data,
                             bool has_inputs, failure *error) {
    if (!has_data && (use == FOR_FITTING || !kind->takes_inputs))
        return REFUSE(error, "--data is needed: it names the table that the model explains");
    if (kind->takes_inputs && !has_inputs)
        return REFUSE(error, "the %s model needs --inputs, row for row with the data", kind->name);
    if (!kind->takes_inputs && has_inputs)
        return REFUSE(error, "the %s model takes no --inputs", kind->name);
    return STATUS_OK;
}

status dataset_read(const model_kind *kind, dataset_use use, problem *job, dataset *tables,
                    failure *error) {
    const settings *values = job->settings;
    TRY(dataset_check_sources(kind, use, values->data[0], values->inputs[0], error));
    if (values->data[0]) {
        TRY(table_read(job->ranks, values->data, values->transpose, job->log, &tables->data,
                       error));
        job->data = &tables->data;
    }
    if (values->inputs[0]) {
        TRY(table_read(job->ranks, values->inputs, values->transpose, job->log, &tables->inputs,
                       error));
        job->inputs = &tables->inputs;
    }
    return STATUS_OK;
}

void dataset_free(dataset *tables) {
    table_free(&tables->data);
    table_free(&tables->inputs);
    pool_free(&tables->memory);
}

static status screen(const problem *job, const table *rows, wild_weighing weighing, pool *memory,
                     wild_cells *found, failure *error) {
    TRY(wild_find(job->ranks, rows, weighing, memory, found, error));
    if (wild_any(found))
        log_warning(job->log, "%s", found->warning);
    return STATUS_OK;
}

status dataset_screen(const model_kind *kind, problem *job, dataset *tables, failure *error) {
    const bool standardized =
        job->settings->standardize && option_serves_model(option_find("standardize"), kind->name);
    job->wild_data = &tables->wild_data;
    job->wild_inputs = &tables->wild_inputs;
    TRY(screen(job, job->data, standardized ? WEIGH_STANDARDIZED : WEIGH_AS_THEY_ARE,
               &tables->memory, &tables->wild_data, error));
    if (!job->inputs)
        return STATUS_OK;
    return screen(job, job->inputs, kind->inputs_match_data ? WEIGH_AS_THEY_ARE : WEIGH_EACH_ALONE,
                  &tables->memory, &tables->wild_inputs, error);
}

void dataset_put_labels(const table *rows, bundle *out) {
    if (rows->label_names.count == 0)
        return;
    bundle_put_names(out, "names/label_columns", rows->label_names);
    bundle_put_row_names(out, "names/labels", rows->labels, rows->rows, rows->label_names.count);
}

void dataset_put_warnings(const problem *job, bundle *out) {
    if (wild_any(job->wild_data))
        bundle_add_line(out, "summary/warnings", "%s", job->wild_data->warning);
    if (wild_any(job->wild_inputs))
        bundle_add_line(out, "summary/warnings", "%s", job->wild_inputs->warning);
}
