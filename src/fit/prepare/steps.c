#include "fit/prepare/steps.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "io/columns.h"

void step_warn(const preparing *it, const char *format, ...) {
    char line[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log_warning(it->job->log, "%s", line);
    bundle_add_line(it->notes, "summary/warnings", "%s", line);
}

status step_admit(const preparing *it, census entries, failure *error) {
    table *data = it->data;
    if (entries.least < 0 && it->made.method != METHOD_NONE)
        return census_check_amounts(it->job->ranks, data, method_word(it->made.method).text, error);
    if (!data->memory.blocks) { /* the rows of a library's caller */
        double *own = pool_doubles(&data->memory, data->rows.count, data->columns);
        if (own)
            data->values =
                memcpy(own, data->values, data->rows.count * data->columns * sizeof *own);
    }
    return comm_check_pool(it->job->ranks, &data->memory, error);
}

status step_find_totals(preparing *it, column_shares shares, double **totals, failure *error) {
    const table *data = it->data;
    double *found = *totals = pool_doubles(&it->scratch, data->rows.count, 1);
    TRY(comm_check_pool(it->job->ranks, &it->scratch, error));
    transform_find_totals(data, shares, found);
    uint64_t empty = 0;
    for (size_t n = 0; n < data->rows.count; n++)
        empty += found[n] == 0;
    comm_sum_integers(it->job->ranks, &empty, 1);
    if (empty)
        step_warn(it,
                  "%s: %" PRIu64 " row%s a total of 0, which log-normalize cannot scale. Such rows "
                  "stay 0, and are best removed.",
                  data->source, empty, empty == 1 ? " has" : "s have");
    if (data->missing)
        log_note(it->job->log,
                 "%s: the total of a row with missing entries is estimated from its other entries",
                 data->source);
    return STATUS_OK;
}

void step_transform(const preparing *it, const double *totals) {
    if (totals)
        transform_scale_rows(it->data, totals, it->made.total);
    if (it->made.method != METHOD_NONE)
        transform_values(it->data, it->made.method == METHOD_SQRT ? sqrt : log1p);
}

/* Nameless columns get their numbers in the source, so that results can be traced to it. */
static void number_columns(const preparing *it) {
    const recipe *made = &it->made;
    const size_t width = (size_t)snprintf(NULL, 0, "%zu", made->columns) + 1;
    const text_list names = {pool_take(&it->notes->memory, made->kept_count, width),
                             made->kept_count, width};
    for (size_t j = 0; names.entries && j < names.count; j++)
        snprintf(text_at(&names, j), width, "%zu", made->kept[j] + 1);
    it->data->column_names = names;
    bundle_put_names(it->notes, ROLES[TABLE_DATA].column_names, names);
}

status step_keep(const preparing *it, const size_t *places, failure *error) {
    const comm *ranks = it->job->ranks;
    TRY(columns_take(ranks, it->data, places, it->made.kept_count, error));
    if (it->made.names.width == 0 && it->made.kept_count < it->made.columns)
        number_columns(it);
    return comm_check_pool(ranks, &it->notes->memory, error);
}
