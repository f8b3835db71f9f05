#include "models/gp/centring.h"

#include <stdio.h>

#include "base/limits.h"
#include "base/numbers.h"

/* Two passes, so that a large offset costs the spread no digits. */
static void measure(const comm *ranks, const table *rows, double *extremes, const centring *out) {
    const size_t D = rows->columns, cells = rows->rows.count * D;
    for (size_t d = 0; d < 2 * D; d++)
        extremes[d] = -INFINITY;
    for (const double *row = rows->values; row < rows->values + cells; row += D)
        for (size_t d = 0; d < D; d++)
            if (!isnan(row[d])) {
                out->offset[d] += row[d];
                out->count[d]++;
                extremes[d] = row[d] > extremes[d] ? row[d] : extremes[d];
                extremes[D + d] = -row[d] > extremes[D + d] ? -row[d] : extremes[D + d];
            }
    comm_sum(ranks, out->offset, D);
    comm_sum(ranks, out->count, D);
    comm_max(ranks, extremes, 2 * D);
    for (size_t d = 0; d < D; d++)
        out->offset[d] = extremes[d] == -extremes[D + d] && out->count[d] > 0
                             ? extremes[d]
                             : out->offset[d] / fmax(1, out->count[d]);
    for (const double *row = rows->values; row < rows->values + cells; row += D)
        for (size_t d = 0; d < D; d++)
            out->spread[d] += isnan(row[d]) ? 0 : square(row[d] - out->offset[d]);
    comm_sum(ranks, out->spread, D);
    for (size_t d = 0; d < D; d++)
        out->spread[d] = sqrt(out->spread[d] / fmax(1, out->count[d]));
}

static void warn_of_columns(const table *rows, const centring *found, bool empty,
                            const logger *log) {
    enum { MOST_NAMED = 8 };
    char names[MOST_NAMED * (sizeof(phrase) + 2)] = "";
    size_t count = 0;
    for (size_t d = 0, used = 0; d < rows->columns; d++)
        if (found->spread[d] == 0 && (found->count[d] == 0) == empty && count++ < MOST_NAMED)
            used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "",
                                     text_name_or_number(&rows->column_names, d).text);
    if (count > 0)
        log_warning(log, "%s: %zu %s column%s%s: %s%s", rows->source, count,
                    empty ? "all-missing" : "constant", text_plural(count),
                    empty ? ", left out of the fit" : ", best removed", names,
                    count > MOST_NAMED ? ", ..." : "");
}

status centring_find(const comm *ranks, const table *rows, bool standardize, const logger *log,
                     pool *memory, centring *out, failure *error) {
    const size_t D = rows->columns;
    *out = (centring){pool_doubles(memory, D, 1), pool_doubles(memory, D, 1),
                      pool_doubles(memory, D, 1), pool_doubles(memory, D, 1)};
    double *extremes = pool_doubles(memory, 2, D), widest = 0;
    TRY(comm_check_pool(ranks, memory, error));
    measure(ranks, rows, extremes, out);
    for (size_t d = 0; d < D; d++) {
        out->spread[d] = out->spread[d] < 1 / LIMIT_MAGNITUDE ? 0 : out->spread[d];
        out->scale[d] = standardize && out->spread[d] > 0 ? out->spread[d] : 1;
        widest = fmax(widest, out->spread[d]);
    }
    if (widest == 0)
        return REFUSE(error, "%s has nothing to fit: no column varies%s", rows->source,
                      rows->rows.total == 1 ? ", as there is only one row"
                                            : " (by more than 1e-100)");
    warn_of_columns(rows, out, false, log);
    warn_of_columns(rows, out, true, log);
    return STATUS_OK;
}
