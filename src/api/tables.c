#include "api/tables.h"

#include <inttypes.h>

#include "base/limits.h"
#include "io/formats/entries.h"
#include "io/sparse.h"

static status check_size(const ardent_table *given, size_t roots_columns, const char *name,
                         failure *error) {
    const size_t columns = given ? given->columns : 0;
    if (columns != roots_columns)
        return REFUSE(error, "the %s have %zu columns on one rank and %zu on another", name,
                      roots_columns, columns);
    if (given && (columns < 1 || columns > LIMIT_COLUMNS || given->rows > LIMIT_ROWS))
        return REFUSE(error, "the %s are %zu x %zu; the limits are %llu rows and 1 to %llu columns",
                      name, given->rows, columns, LIMIT_ROWS, LIMIT_COLUMNS);
    return STATUS_OK;
}

/* Adds a table of that size, as yet without entries. `added` stays as it is if none is given. */
static status add_empty(const comm *ranks, const ardent_table *given, table_role role,
                        const char *view, dataset *tables, table **added, failure *error) {
    const char *name = *view ? view : ROLES[role].option;
    size_t roots_columns = given ? given->columns : 0;
    comm_broadcast(ranks, &roots_columns, sizeof roots_columns);
    TRY(comm_agree(ranks, check_size(given, roots_columns, name, error), error));
    if (!given)
        return STATUS_OK;
    name = pool_copy_text(&tables->memory, name);
    TRY(comm_check_pool(ranks, &tables->memory, error));
    const shard rows = comm_shard_of_counts(ranks, given->rows);
    if (rows.total == 0)
        return REFUSE(error, "the %s have no rows on any rank", name);
    *added = *view ? dataset_add_named(tables, view) : dataset_add(tables, role);
    **added = (table){.source = name, .rows = rows, .columns = given->columns};
    return STATUS_OK;
}

static status point_at(const double *values, table *out, failure *error) {
    static double no_values[1];
    if (out->rows.count > 0 && !values)
        return REFUSE(error, "the %s have %zu rows, but their values are null", out->source,
                      out->rows.count);
    out->values = out->rows.count > 0 ? (double *)values : no_values;
    return STATUS_OK;
}

status tables_borrow(const comm *ranks, const ardent_table *given, table_role role,
                     const char *view, dataset *tables, failure *error) {
    table *out = NULL;
    TRY(add_empty(ranks, given, role, view, tables, &out, error));
    if (!out)
        return STATUS_OK;
    TRY(comm_agree(ranks, point_at(given->values, out, error), error));
    return table_inspect(ranks, out, error);
}

static status check_starts(const ardent_sparse_table *given, global_row first, failure *error) {
    if (given->rows == 0)
        return STATUS_OK;
    if (!given->starts || given->starts[0] != 0)
        return REFUSE(error, "the sparse data need starts that begin with 0 on each rank");
    for (size_t n = 0; n < given->rows; n++)
        if (given->starts[n + 1] < given->starts[n])
            return REFUSE(error, "row %" PRIu64 " of the sparse data ends before it starts",
                          first + n + 1);
    if (given->starts[given->rows] > 0 && !(given->indices && given->values))
        return REFUSE(error, "the sparse data have entries, but their indices or values are null");
    return STATUS_OK;
}

static status copy_entries(const ardent_sparse_table *given, entry_store *entries, table *out,
                           failure *error) {
    TRY(check_starts(given, out->rows.first, error));
    for (size_t n = 0; n < given->rows; n++)
        for (int64_t i = given->starts[n]; i < given->starts[n + 1]; i++) {
            const int32_t column = given->indices[i];
            if (column < 0 || (size_t)column >= given->columns)
                return REFUSE(error,
                              "row %" PRIu64 " of the sparse data has the index %" PRId32
                              "; the columns are 0 to %zu",
                              out->rows.first + n + 1, column, given->columns - 1);
            entries_add(entries, n, (size_t)column, given->values[i]);
        }
    return entries_finish(entries, out, error);
}

status tables_copy_sparse(const comm *ranks, const ardent_sparse_table *given, dataset *tables,
                          failure *error) {
    const ardent_table *size = given ? &(ardent_table){NULL, given->rows, given->columns} : NULL;
    table *out = NULL;
    TRY(add_empty(ranks, size, TABLE_DATA, "", tables, &out, error));
    if (!out)
        return STATUS_OK;
    entry_store entries;
    entries_open(&entries, given->rows, given->columns);
    const status copied = copy_entries(given, &entries, out, error);
    entries_free(&entries);
    TRY(comm_agree(ranks, copied, error));
    TRY(table_inspect(ranks, out, error));
    return out->missing > 0 ? sparse_make_dense(ranks, out, error) : STATUS_OK;
}
