#include "models/gp/data/centring.h"

#include <stdio.h>

#include "base/numbers.h"
#include "models/moments.h"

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

status centring_find(const comm *ranks, const table *rows, const double *limits, bool standardize,
                     const logger *log, pool *memory, centring *out, failure *error) {
    const size_t D = rows->columns;
    const moments found = moments_create(D, memory);
    *out = (centring){found.mean, found.spread, found.count, pool_doubles(memory, D, 1)};
    TRY(comm_check_pool(ranks, memory, error));
    for (size_t d = 0; limits && d < D; d++) {
        found.low[d] = limits[d];
        found.high[d] = limits[D + d];
    }
    moments_measure(ranks, rows, &found);
    double widest = 0;
    for (size_t d = 0; d < D; d++) {
        out->scale[d] = standardize && out->spread[d] > 0 ? out->spread[d] : 1;
        widest = fmax(widest, out->spread[d]);
    }
    if (widest == 0)
        return REFUSE(error, "%s has nothing to fit: no column varies%s", rows->source,
                      rows->rows.total == 1 ? ", as there is only one row"
                                            : " (by more than rounding error, or 1e-100)");
    warn_of_columns(rows, out, false, log);
    warn_of_columns(rows, out, true, log);
    return STATUS_OK;
}

double centring_variance(const centring *found, size_t columns) {
    double squares = 0, entries = 0;
    for (size_t d = 0; d < columns; d++) {
        squares += found->count[d] * square(found->spread[d] / found->scale[d]);
        entries += found->count[d];
    }
    return squares / entries;
}
