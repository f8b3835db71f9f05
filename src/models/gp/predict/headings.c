#include "models/gp/predict/headings.h"

#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "models/gp/posterior/scaled_latents.h"
#include "models/shown.h"

/* positions[q]: the column that is headed STEM_(q + 1), or else the count of columns. Gives how
 * many were found. */
static size_t find_headed(const table *points, const char *stem, size_t dims, size_t *positions) {
    size_t found = 0;
    for (size_t q = 0; q < dims; q++) {
        phrase heading;
        snprintf(heading.text, sizeof heading.text, "%s_%zu", stem, q + 1);
        const size_t column = text_find(&points->column_names, heading.text);
        const bool is_there = column < points->column_names.count;
        positions[q] = is_there ? column : points->columns;
        found += is_there;
    }
    return found;
}

static status check_embedding(const bundle *stored, const table *points, const size_t *positions,
                              failure *error) {
    const double *active = bundle_doubles(stored, "active");
    for (size_t q = 0; q < bundle_extent(stored, "params/ard", 0); q++)
        if (positions[q] == points->columns && (!active || active[q] != 0))
            return REFUSE(error, "%s is headed as an embedding, but lacks dimension_%zu",
                          points->source, q + 1);
    return STATUS_OK;
}

status headings_resolve(const problem *job, const bundle *stored, pool *memory, table *points,
                        failure *error) {
    const size_t Q = bundle_extent(stored, "params/ard", 0),
                 G = bundle_extent(stored, "prior/centre", 0);
    size_t *positions = pool_take(memory, Q, sizeof *positions);
    double *values = pool_doubles(memory, points->rows.count, Q);
    TRY(comm_check_pool(job->ranks, memory, error));
    const bool are_latents = find_headed(points, "latent", Q, positions) == Q;
    if (!are_latents && find_headed(points, "dimension", Q, positions) == 0)
        return points->columns == Q
                   ? STATUS_OK
                   : REFUSE(error, "%s has %zu columns, but the model has %zu latent dimensions",
                            points->source, points->columns, Q);
    if (!are_latents) {
        TRY(check_embedding(stored, points, positions, error));
        log_note(job->log, "%s is headed as an embedding, and is read in its units",
                 points->source);
    }
    for (size_t q = 0; q < Q; q++) {
        const double unit = are_latents ? 1 : sqrt(embedding_weights(stored)[q]),
                     usual = q < G ? bundle_doubles(stored, "prior/centre")[q] : 0;
        for (size_t n = 0; n < points->rows.count; n++)
            values[n * Q + q] = positions[q] < points->columns
                                    ? table_entry(points, n, positions[q]) / unit
                                    : usual;
    }
    *points =
        (table){.source = points->source, .rows = points->rows, .columns = Q, .values = values};
    return table_inspect(job->ranks, points, error);
}
