/* Whether the user's tables suit a model, and each other. */
#include "models/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"

static status refuse_first_gap(const model_kind *kind, const table *rows, failure *error) {
    for (size_t cell = 0; cell < rows->rows.count * rows->columns; cell++)
        if (isnan(rows->values[cell]))
            return REFUSE(error,
                          "%s: row %" PRIu64
                          ", column %s is missing (NaN), and the %s model takes no "
                          "missing cells there (%" PRIu64 " in all)",
                          rows->source, rows->rows.first + cell / rows->columns + 1,
                          text_name_or_number(&rows->column_names, cell % rows->columns).text,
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

/* Whether one of the first few names that meet another also stands elsewhere in `in_other`. Numbers
 * do not count, as one table may count from 0. */
static bool are_shuffled(const comm *ranks, const text_list *in_data, const text_list *in_other) {
    enum { MOST_TRIED = 8 };
    for (size_t tried = 0, i = 0; tried < MOST_TRIED; tried++) {
        while (i < in_data->count && strcmp(text_at(in_data, i), text_at(in_other, i)) == 0)
            i++;
        const uint64_t owner =
            comm_least(ranks, i < in_data->count ? (uint64_t)ranks->rank : UINT64_MAX);
        if (owner == UINT64_MAX)
            return false;
        char name[LIMIT_NAME_BYTES + 1] = "";
        if (owner == (uint64_t)ranks->rank)
            snprintf(name, sizeof name, "%s", text_at(in_data, i++));
        comm_broadcast_from(ranks, (int)owner, name, sizeof name);
        if (name[strspn(name, "0123456789")] && !comm_least(ranks, !names_include(in_other, name)))
            return true;
    }
    return false;
}

/* The same names in another order are refused. Other names get a warning, since "in 3" and "out 3"
 * may well belong together. Inputs may also lag, but `describes_rows` rules that out. `first` is
 * the position of this rank's first name. */
static status check_pairing(const problem *job, const table *other, const char *axis,
                            const text_list *in_data, const text_list *in_other, global_row first,
                            bool describes_rows, failure *error) {
    const table *data = &job->tables->of[0].rows;
    if (in_data->width == 0 || in_other->width == 0)
        return STATUS_OK;
    status result = STATUS_OK;
    for (size_t i = 0; i < in_data->count && result == STATUS_OK; i++)
        if (strcmp(text_at(in_data, i), text_at(in_other, i)) != 0)
            result = REFUSE(error, "%s %" PRIu64 " is %s in %s and %s in %s", axis, first + i + 1,
                            text_name_or_number(in_data, i).text, data->source,
                            text_name_or_number(in_other, i).text, other->source);
    if (comm_agree(job->ranks, result, error) == STATUS_OK)
        return STATUS_OK;
    uint64_t difference = unordered_hash(in_data) - unordered_hash(in_other);
    comm_sum_integers(job->ranks, &difference, 1);
    if (difference == 0)
        return REFUSE(error, "the tables have the same %s names in a different order: %s", axis,
                      error->message);
    if (describes_rows && are_shuffled(job->ranks, in_data, in_other))
        return REFUSE(error, "the tables share %s names, but in different places: %s", axis,
                      error->message);
    log_warning(job->log, "%ss are paired by position although their names differ: %s", axis,
                error->message);
    return STATUS_OK;
}

static status check_against_data(const model_kind *kind, const problem *job, const job_table *one,
                                 bool has_same_columns, failure *error) {
    const table *data = &job->tables->of[0].rows, *other = &one->rows;
    if (data->rows.total != other->rows.total ||
        (has_same_columns && data->columns != other->columns))
        return REFUSE(
            error,
            "%s is %" PRIu64 " x %zu but %s is %" PRIu64 " x %zu: the %s model "
            "needs the same %s in both",
            data->source, data->rows.total, data->columns, other->source, other->rows.total,
            other->columns + (role_describes_rows(one->role) ? other->label_names.count : 0),
            kind->name, has_same_columns ? "shape" : "rows");
    TRY(check_pairing(job, other, "row", &data->row_names, &other->row_names, data->rows.first,
                      role_describes_rows(one->role), error));
    return has_same_columns ? check_pairing(job, other, "column", &data->column_names,
                                            &other->column_names, 0, false, error)
                            : STATUS_OK;
}

status model_check_rows(const model_kind *kind, const problem *job, failure *error) {
    for (size_t i = 1; i < job->tables->count && job->tables->of[i].role != TABLE_VIEW; i++)
        TRY(check_against_data(kind, job, &job->tables->of[i], false, error));
    return STATUS_OK;
}

status model_check_tables(const model_kind *kind, const problem *job, failure *error) {
    const job_table *const first = job->tables->of, *const end = first + job->tables->count;
    for (const job_table *one = first + 1; one < end; one++) {
        const table_use *use = description_table(kind->about, one->role);
        const bool has_same_columns =
            first->role == TABLE_DATA && one->role != TABLE_VIEW && use && use->axis == 'D';
        TRY(check_against_data(kind, job, one, has_same_columns, error));
    }
    for (const job_table *one = first; one < end; one++) {
        const table_use *use = description_table(kind->about, one->role);
        if (one->rows.missing > 0 && !(use && use->takes_missing))
            return comm_agree(job->ranks, refuse_first_gap(kind, &one->rows, error), error);
    }
    return STATUS_OK;
}
