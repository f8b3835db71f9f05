/* Whether the user's tables suit a model, and each other. */
#include "models/model.h"

#include <inttypes.h>
#include <string.h>

#include "base/numbers.h"

static status refuse_first_gap(const model_kind *kind, const table *rows, failure *error) {
    for (size_t cell = 0; cell < rows->rows.count * rows->columns; cell++)
        if (isnan(rows->values[cell]))
            return REFUSE(error,
                          "%s: row %" PRIu64 ", column %s is missing, and the %s model takes no "
                          "missing cells there (%" PRIu64 " in all)",
                          rows->source, rows->rows.first + cell / rows->columns + 1,
                          text_name_or_number(&rows->column_names, cell % rows->columns).text,
                          kind->name, rows->missing);
    return STATUS_OK;
}

/* A sum of FNV-1a hashes, each finished by a fold: equal for the same names in any order. */
static uint64_t unordered_hash(const text_list *names) {
    uint64_t sum = 0;
    for (size_t i = 0; i < names->count; i++) {
        uint64_t hash = 0xCBF29CE484222325;
        for (const char *letter = text_at(names, i); *letter; letter++)
            hash = (hash ^ (unsigned char)*letter) * 0x100000001B3;
        sum += hash * (hash ^ hash >> 32);
    }
    return sum;
}

/* The same names in another order are refused. Other names get a warning, since "in 3" and "out 3"
 * may well belong together. `first` is the position of this rank's first name. */
static status check_pairing(const problem *job, const char *axis, const text_list *in_data,
                            const text_list *in_inputs, global_row first, failure *error) {
    if (in_data->width == 0 || in_inputs->width == 0)
        return STATUS_OK;
    status result = STATUS_OK;
    for (size_t i = 0; i < in_data->count && result == STATUS_OK; i++)
        if (strcmp(text_at(in_data, i), text_at(in_inputs, i)) != 0)
            result = REFUSE(error, "%s %" PRIu64 " is %s in %s and %s in %s", axis, first + i + 1,
                            text_name_or_number(in_data, i).text, job->data->source,
                            text_name_or_number(in_inputs, i).text, job->inputs->source);
    if (comm_agree(job->ranks, result, error) == STATUS_OK)
        return STATUS_OK;
    uint64_t difference = unordered_hash(in_data) - unordered_hash(in_inputs);
    comm_sum_integers(job->ranks, &difference, 1);
    if (difference == 0)
        return REFUSE(error, "the tables have the same %s names in a different order: %s", axis,
                      error->message);
    log_warning(job->log, "%ss are paired by position although their names differ: %s", axis,
                error->message);
    return STATUS_OK;
}

status model_check_tables(const model_kind *kind, const problem *job, failure *error) {
    const table *data = job->data, *inputs = job->inputs;
    if (data && inputs) {
        if (data->rows.total != inputs->rows.total ||
            (kind->inputs_match_data && data->columns != inputs->columns))
            return REFUSE(error,
                          "%s is %" PRIu64 " x %zu but %s is %" PRIu64 " x %zu: the %s model "
                          "needs the same %s in both",
                          data->source, data->rows.total, data->columns, inputs->source,
                          inputs->rows.total, inputs->columns, kind->name,
                          kind->inputs_match_data ? "shape" : "rows");
        TRY(check_pairing(job, "row", &data->row_names, &inputs->row_names, data->rows.first,
                          error));
        if (kind->inputs_match_data)
            TRY(check_pairing(job, "column", &data->column_names, &inputs->column_names, 0, error));
    }
    if (data && data->missing > 0 && !kind->takes_missing)
        return comm_agree(job->ranks, refuse_first_gap(kind, data, error), error);
    if (inputs && inputs->missing > 0)
        return comm_agree(job->ranks, refuse_first_gap(kind, inputs, error), error);
    return STATUS_OK;
}
