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
}

void dataset_put_labels(const table *rows, bundle *out) {
    if (rows->label_names.count == 0)
        return;
    bundle_put_names(out, "names/label_columns", rows->label_names);
    bundle_put_row_names(out, "names/labels", rows->labels, rows->rows, rows->label_names.count);
}
