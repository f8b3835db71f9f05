#include "io/choose/matching.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "io/sparse.h"

enum { PIECE_BYTES = 1 << 22 };

/* Items of one size that lie over the ranks, shown to all a piece at a time. */
typedef struct {
    const void *items; /* this rank's */
    size_t count, size;
    const global_row *places; /* of each; null for its place among all the items */
    void (*see)(void *context, global_row place, const char *item);
    void *context;
} parade;

static status hold_parade(const comm *ranks, const parade *it, pool *scratch, failure *error) {
    const size_t most = max_size(1, PIECE_BYTES / (it->size + sizeof(global_row)));
    char *items = pool_take(scratch, most, it->size);
    global_row *places = pool_take(scratch, most, sizeof *places), passed = 0;
    TRY(comm_check_pool(ranks, scratch, error));
    for (int owner = 0; owner < ranks->size && it->size > 0; owner++) {
        size_t count = it->count;
        comm_broadcast_from(ranks, owner, &count, sizeof count);
        for (size_t first = 0; first < count; first += most) {
            const size_t length = min_size(most, count - first);
            if (owner == ranks->rank) {
                memcpy(items, (const char *)it->items + first * it->size, length * it->size);
                for (size_t i = 0; i < length; i++)
                    places[i] = it->places ? it->places[first + i] : passed + first + i;
            }
            comm_broadcast_from(ranks, owner, items, length * it->size);
            comm_broadcast_from(ranks, owner, places, length * sizeof *places);
            for (size_t i = 0; i < length; i++)
                it->see(it->context, places[i], items + i * it->size);
        }
        passed += count;
    }
    return STATUS_OK;
}

static status show_to_all(const comm *ranks, parade it, failure *error) {
    pool scratch = {0};
    const status result = hold_parade(ranks, &it, &scratch, error);
    pool_free(&scratch);
    return result;
}

typedef struct {
    text_list sought;
    const char **sorted; /* its names */
    global_row *found;
} search;

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Equal names are found together, so a run that is found already is passed at once. */
static void see_name(void *context, global_row place, const char *name) {
    const search *it = context;
    size_t low = 0;
    for (size_t high = it->sought.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(it->sorted[middle], name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < it->sought.count && strcmp(it->sorted[low], name) == 0; low++) {
        global_row *found =
            &it->found[(size_t)(it->sorted[low] - it->sought.entries) / it->sought.width];
        if (*found != NO_ROW)
            return;
        *found = place;
    }
}

status names_locate(const comm *ranks, text_list known, text_list sought, global_row *found,
                    failure *error) {
    pool scratch = {0};
    search it = {sought, (const char **)pool_take(&scratch, sought.count, sizeof(char *)), found};
    status result = comm_check_pool(ranks, &scratch, error);
    if (result == STATUS_OK) {
        for (size_t i = 0; i < sought.count; i++) {
            it.sorted[i] = text_at(&sought, i);
            found[i] = NO_ROW;
        }
        qsort((void *)it.sorted, sought.count, sizeof *it.sorted, by_text);
        result = show_to_all(
            ranks, (parade){known.entries, known.count, known.width, NULL, see_name, &it}, error);
    }
    pool_free(&scratch);
    return result;
}

typedef struct {
    shard rows;
    size_t size, copies;
    char *items;
} landing;

static void see_item(void *context, global_row place, const char *item) {
    const landing *it = context;
    for (size_t copy = 0; place != NO_ROW && copy < it->copies; copy++) {
        const global_row row = place * it->copies + copy;
        if (shard_holds(it->rows, row))
            memcpy(it->items + (row - it->rows.first) * it->size, item, it->size);
    }
}

static status move_items(const comm *ranks, table *rows, const global_row *target, const void *from,
                         landing to, failure *error) {
    TRY(show_to_all(ranks, (parade){from, rows->rows.count, to.size, target, see_item, &to},
                    error));
    pool_give_back(&rows->memory, from);
    return STATUS_OK;
}

/* A null `target` keeps the order. */
static status rearrange(const comm *ranks, table *rows, const global_row *target, size_t copies,
                        global_row total, failure *error) {
    const shard even = comm_shard(ranks, total);
    const size_t L = rows->label_names.count, D = rows->columns;
    TRY(sparse_make_dense(ranks, rows, error));
    double *values = pool_doubles(&rows->memory, even.count, D);
    const landing names = {even, rows->row_names.width, copies,
                           pool_take(&rows->memory, even.count, rows->row_names.width)},
                  labels = {even, L * rows->labels.width, copies,
                            pool_take(&rows->memory, even.count, L * rows->labels.width)};
    TRY(comm_check_memory(ranks, rows->memory.bytes, "matching the rows", error));
    TRY(comm_check_pool(ranks, &rows->memory, error));
    for (size_t i = 0; i < even.count * D; i++)
        values[i] = NAN;
    TRY(move_items(ranks, rows, target, rows->values,
                   (landing){even, D * sizeof(double), copies, (char *)values}, error));
    TRY(move_items(ranks, rows, target, rows->row_names.entries, names, error));
    TRY(move_items(ranks, rows, target, rows->labels.entries, labels, error));
    rows->rows = even;
    rows->values = values;
    rows->row_names = (text_list){names.items, names.size ? even.count : 0, names.size};
    rows->labels = (text_list){labels.items, even.count * L, rows->labels.width};
    return STATUS_OK;
}

status table_move_rows(const comm *ranks, table *rows, const global_row *target, global_row total,
                       failure *error) {
    return rearrange(ranks, rows, target, 1, total, error);
}

status table_repeat_rows(const comm *ranks, table *rows, size_t copies, failure *error) {
    return rearrange(ranks, rows, NULL, copies, rows->rows.total * copies, error);
}

/* A new number is never above the old, and the owners come in order, so none is changed twice. */
static void renumber(const comm *ranks, shard rows, const bool *wanted, double *numbers,
                     double *places, size_t count) {
    size_t kept = 0;
    for (size_t n = 0; n < rows.count; n++)
        kept += wanted[n];
    global_row next = comm_shard_of_counts(ranks, kept).first;
    for (int owner = 0; owner < ranks->size; owner++) {
        shard shown = rows;
        for (size_t n = 0; owner == ranks->rank && n < rows.count; n++)
            numbers[n] = wanted[n] ? (double)next++ : NAN;
        comm_broadcast_from(ranks, owner, &shown, sizeof shown);
        comm_broadcast_from(ranks, owner, numbers, shown.count * sizeof *numbers);
        for (size_t i = 0; i < count; i++)
            if (!isnan(places[i]) && shard_holds(shown, (global_row)places[i]))
                places[i] = numbers[(global_row)places[i] - shown.first];
    }
}

status rows_renumber(const comm *ranks, shard rows, const bool *wanted, double *places,
                     size_t count, failure *error) {
    pool scratch = {0};
    double *numbers =
        pool_doubles(&scratch, SIZE_MAX - comm_least(ranks, SIZE_MAX - rows.count), 1);
    const status result = comm_check_pool(ranks, &scratch, error);
    if (result == STATUS_OK)
        renumber(ranks, rows, wanted, numbers, places, count);
    pool_free(&scratch);
    return result;
}
