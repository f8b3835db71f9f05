#include "io/choose/rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

/* Items lie over the ranks in order: rank r has those from edges[r] to edges[r + 1]. */
typedef struct {
    const comm *ranks;
    uint64_t *before, *after; /* edges, [ranks + 1] */
} dealing;

static void find_edges(const comm *ranks, size_t count, uint64_t *edges) {
    const size_t size = (size_t)ranks->size;
    memset(edges, 0, (size + 1) * sizeof *edges);
    edges[ranks->rank + 1] = count;
    comm_sum_integers(ranks, edges, size + 1);
    for (size_t r = 0; r < size; r++)
        edges[r + 1] += edges[r];
}

static void plan(const dealing *deal, size_t count_before, size_t count_after) {
    find_edges(deal->ranks, count_before, deal->before);
    find_edges(deal->ranks, count_after, deal->after);
}

/* Every rank goes through the runs of items in one order, so no two wait for each other. */
static void move(const dealing *deal, const char *from, char *to, size_t size) {
    const int me = deal->ranks->rank, ranks = deal->ranks->size;
    for (int source = 0, target = 0; source < ranks && target < ranks;) {
        const size_t first = max_size(deal->before[source], deal->after[target]);
        const size_t end = min_size(deal->before[source + 1], deal->after[target + 1]);
        const size_t bytes = (end - first) * size;
        if (source == me && target == me)
            memcpy(to + (first - deal->after[me]) * size, from + (first - deal->before[me]) * size,
                   bytes);
        else if (source == me)
            comm_send(deal->ranks, target, from + (first - deal->before[me]) * size, bytes);
        else if (target == me)
            comm_receive(deal->ranks, source, to + (first - deal->after[me]) * size, bytes);
        ++*(end == deal->before[source + 1] ? &source : &target);
    }
}

/* Gives the items in new room, and frees the old. Null on all ranks if
 * any is out of memory. */
static void *deal_out(const dealing *deal, void *items, size_t size, pool *memory) {
    const int me = deal->ranks->rank;
    const size_t kept = deal->before[me + 1] - deal->before[me];
    pool_shrink(memory, items, kept * size);
    char *dealt = pool_take(memory, deal->after[me + 1] - deal->after[me], size);
    if (!comm_least(deal->ranks, dealt != NULL) || !dealt)
        return NULL;
    move(deal, items, dealt, size);
    pool_give_back(memory, items);
    return dealt;
}

/* For an array with one item of `size` bytes a row. */
static void *keep_items(const dealing *deal, table *rows, const bool *wanted, void *items,
                        size_t size) {
    if (size == 0)
        return items;
    char *next = items;
    for (size_t n = 0; n < rows->rows.count; n++)
        if (wanted[n])
            next = (char *)memmove(next, (char *)items + n * size, size) + size;
    return deal_out(deal, items, size, &rows->memory);
}

/* The rows' lengths move as rows do, and then the entries. Leaves the dealing planned for those. */
static status keep_stored(const dealing *deal, table *rows, const bool *wanted, size_t count,
                          failure *error) {
    sparse_storage *stored = &rows->stored;
    size_t kept = 0;
    for (size_t n = 0; n < rows->rows.count; n++) {
        const size_t first = stored->starts[n], length = stored->starts[n + 1] - first;
        stored->starts[n] = length;
        if (!wanted[n])
            continue;
        memmove(stored->columns + kept, stored->columns + first, length * sizeof *stored->columns);
        memmove(stored->values + kept, stored->values + first, length * sizeof *stored->values);
        kept += length;
    }
    const size_t *lengths = keep_items(deal, rows, wanted, stored->starts, sizeof *lengths);
    stored->starts = pool_take(&rows->memory, count + 1, sizeof *stored->starts);
    TRY(comm_check_pool(deal->ranks, &rows->memory, error));
    for (size_t n = 0; lengths && n < count; n++)
        stored->starts[n + 1] = stored->starts[n] + lengths[n];
    plan(deal, kept, stored->starts[count]);
    stored->columns = deal_out(deal, stored->columns, sizeof *stored->columns, &rows->memory);
    stored->values = deal_out(deal, stored->values, sizeof *stored->values, &rows->memory);
    return STATUS_OK;
}

status table_keep_rows(const comm *ranks, table *rows, const bool *wanted, failure *error) {
    const size_t edges = (size_t)ranks->size + 1, labels = rows->label_names.count;
    const dealing deal = {ranks, pool_take(&rows->memory, edges, sizeof(uint64_t)),
                          pool_take(&rows->memory, edges, sizeof(uint64_t))};
    TRY(comm_check_pool(ranks, &rows->memory, error));
    size_t kept = 0;
    for (size_t n = 0; n < rows->rows.count; n++)
        kept += wanted[n];
    const shard even = comm_shard(ranks, comm_shard_of_counts(ranks, kept).total);
    plan(&deal, kept, even.count);
    rows->row_names.entries =
        keep_items(&deal, rows, wanted, rows->row_names.entries, rows->row_names.width);
    rows->labels.entries =
        keep_items(&deal, rows, wanted, rows->labels.entries, labels * rows->labels.width);
    if (table_is_sparse(rows))
        TRY(keep_stored(&deal, rows, wanted, even.count, error));
    else
        rows->values =
            keep_items(&deal, rows, wanted, rows->values, rows->columns * sizeof(double));
    TRY(comm_check_pool(ranks, &rows->memory, error));
    rows->rows = even;
    rows->row_names.count = rows->row_names.width ? even.count : 0;
    rows->labels.count = even.count * labels;
    return table_inspect(ranks, rows, error);
}

status table_number_rows(const comm *ranks, table *rows, failure *error) {
    const size_t width = (size_t)snprintf(NULL, 0, "%" PRIu64, rows->rows.total) + 1;
    rows->row_names =
        (text_list){pool_take(&rows->memory, rows->rows.count, width), rows->rows.count, width};
    TRY(comm_check_pool(ranks, &rows->memory, error));
    for (size_t n = 0; n < rows->rows.count; n++)
        snprintf(text_at(&rows->row_names, n), width, "%" PRIu64, rows->rows.first + n + 1);
    return STATUS_OK;
}
