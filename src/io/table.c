#include "io/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/limits.h"

bool table_lacks_row(const table *rows, size_t row) {
    for (size_t d = 0; d < rows->columns; d++)
        if (!isnan(table_entry(rows, row, d)))
            return false;
    return true;
}

static status refuse_entry(const table *rows, size_t row, size_t column, double value,
                           failure *error) {
    failure_describe(error, "%s, row %" PRIu64 ", column %s: %g %s", rows->source,
                     rows->rows.first + row + 1,
                     text_name_or_number(&rows->column_names, column).text, value,
                     isinf(value) ? "is not a finite number" : "is too large");
    failure_hint(error, "entries must lie within +-%g; NaN marks a missing one", LIMIT_MAGNITUDE);
    return STATUS_BAD_INPUT;
}

static status count_missing(const table *rows, uint64_t *missing, failure *error) {
    for (size_t n = 0; n < rows->rows.count; n++) {
        const held_entries row = table_held_entries(rows, n);
        for (size_t i = 0; i < row.count; i++) {
            *missing += isnan(row.values[i]) != 0;
            if (fabs(row.values[i]) > LIMIT_MAGNITUDE)
                return refuse_entry(rows, n, held_column(row, i), row.values[i], error);
        }
    }
    return STATUS_OK;
}

status table_inspect(const comm *ranks, table *rows, failure *error) {
    uint64_t missing = 0;
    TRY(comm_agree(ranks, count_missing(rows, &missing, error), error));
    comm_sum_integers(ranks, &missing, 1);
    rows->missing = missing;
    return STATUS_OK;
}

double table_search_entry(const table *rows, size_t row, size_t column) {
    const held_entries held = table_held_entries(rows, row);
    size_t low = 0;
    for (size_t high = held.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (held_column(held, middle) < column)
            low = middle + 1;
        else
            high = middle;
    }
    return low < held.count && held_column(held, low) == column ? held.values[low] : 0;
}

void table_load_row(const table *rows, size_t row, double *values) {
    if (!table_is_sparse(rows)) {
        memcpy(values, rows->values + row * rows->columns, rows->columns * sizeof *values);
        return;
    }
    memset(values, 0, rows->columns * sizeof *values);
    for (size_t i = rows->stored.starts[row]; i < rows->stored.starts[row + 1]; i++)
        values[rows->stored.columns[i]] = rows->stored.values[i];
}

void table_free(table *rows) {
    pool_free(&rows->memory);
    *rows = (table){0};
}

static uint64_t hash_bits(uint64_t hash, uint64_t bits) {
    hash = (hash ^ bits) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

static uint64_t hash_value(uint64_t hash, double value) {
    uint64_t bits = UINT64_MAX;
    value += 0.0; /* -0 becomes 0 */
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return hash_bits(hash, bits);
}

uint64_t table_hash_row(const table *rows, size_t row) {
    const held_entries held = table_held_entries(rows, row);
    uint64_t hash = 0;
    for (size_t d = 0, i = 0; d < rows->columns; d++)
        hash = hash_value(hash, i < held.count && held_column(held, i) == d ? held.values[i++] : 0);
    return hash;
}

uint64_t table_hash_nonzero(const table *rows, size_t row) {
    const held_entries held = table_held_entries(rows, row);
    uint64_t hash = 0;
    for (size_t i = 0; i < held.count; i++)
        if (held.values[i] != 0)
            hash = hash_value(hash_bits(hash, 1 + held_column(held, i)), held.values[i]);
    return hash;
}
