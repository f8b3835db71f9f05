/* Whether the user's tables suit a model, and each other. */
#include "models/model.h"

#include <inttypes.h>
#include <string.h>

static status refuse_first_gap(const model_kind *kind, const table *rows, failure *error) {
    for (size_t entry = 0; entry < rows->rows.count * rows->columns; entry++)
        if (isnan(rows->values[entry]))
            return REFUSE(error,
                          "%s: row %s, column %s is missing (NaN), and the %s model takes no "
                          "missing entries there (%" PRIu64 " in all)",
                          rows->source, table_row_name(rows, entry / rows->columns).text,
                          text_name_or_number(&rows->column_names, entry % rows->columns).text,
                          kind->name, rows->missing);
    return STATUS_OK;
}

/* Equal for the same names in any order. */
static uint64_t unordered_hash(const text_list *names) {
    uint64_t sum = 0;
    for (size_t i = 0; i < names->count; i++)
        sum += text_hash(text_at(names, i));
    return sum;
}

/* The same names in another order are refused. Other names get a warning, since "in 3" and "out 3"
 * may well belong together. */
static status check_same_columns(const problem *job, const table *data, const table *other,
                                 failure *error) {
    const text_list *in_data = &data->column_names, *in_other = &other->column_names;
    size_t d = in_data->width && in_other->width ? 0 : data->columns;
    while (d < data->columns && strcmp(text_at(in_data, d), text_at(in_other, d)) == 0)
        d++;
    if (d == data->columns)
        return STATUS_OK;
    failure_describe(error, "column %zu is %s in %s and %s in %s", d + 1,
                     text_name_or_number(in_data, d).text, data->source,
                     text_name_or_number(in_other, d).text, other->source);
    if (unordered_hash(in_data) == unordered_hash(in_other))
        return REFUSE(error, "the tables have the same column names in a different order: %s",
                      error->message);
    log_warning(job->log, "columns are paired by position although their names differ: %s",
                error->message);
    return STATUS_OK;
}

static status check_same_shape(const model_kind *kind, const problem *job, const table *other,
                               failure *error) {
    const table *data = &job->tables->of[0].rows;
    if (data->columns != other->columns)
        return REFUSE(error,
                      "%s is %" PRIu64 " x %zu but %s is %" PRIu64 " x %zu: the %s model "
                      "needs the same shape in both",
                      data->source, data->rows.total, data->columns, other->source,
                      other->rows.total, other->columns, kind->name);
    return check_same_columns(job, data, other, error);
}

status model_check_tables(const model_kind *kind, const problem *job, failure *error) {
    const job_table *const first = job->tables->of, *const end = first + job->tables->count;
    for (const job_table *one = first + 1; one < end; one++) {
        const table_use *use = description_table(kind->about, one->role);
        if (first->role == TABLE_DATA && one->role != TABLE_VIEW && use && use->axis == 'D')
            TRY(check_same_shape(kind, job, &one->rows, error));
    }
    for (const job_table *one = first; one < end; one++) {
        const table_use *use = description_table(kind->about, one->role);
        if (one->rows.missing > 0 && !(use && use->takes_missing))
            return comm_agree(job->ranks, refuse_first_gap(kind, &one->rows, error), error);
    }
    return STATUS_OK;
}
