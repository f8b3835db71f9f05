#include "io/choose/ids.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "io/choose/edit.h"
#include "io/formats/hdf5_frame.h"
#include "io/read.h"

enum { ID_BYTES = 32 };

/* `rounded` is within 2^10 of the integer whose lower 32 bits are `low`. A number that was stored
 * as a real is the same in both, and exact. */
static void spell_id(double rounded, double low, char *text) {
    if (isnan(rounded))
        return;
    if (rounded == low) {
        snprintf(text, ID_BYTES, fabs(low) < 0x1p64 && low == floor(low) ? "%.0f" : "%.17g", low);
        return;
    }
    const uint64_t near =
        rounded < 0 ? (uint64_t)(int64_t)rounded : (uint64_t)fmin(rounded, 0x1p64 - 0x1p11);
    const uint64_t bits = near + (uint64_t)(int32_t)((uint32_t)low - (uint32_t)near);
    snprintf(text, ID_BYTES, "%s%" PRIu64, rounded < 0 ? "-" : "", rounded < 0 ? -bits : bits);
}

typedef struct {
    size_t *ids, id_count; /* columns */
    size_t *others, other_count;
    table low, spelt;
    pool memory;
} id_search;

static status find_ids(const table_request *request, const table *whole, id_search *it,
                       failure *error) {
    double *largest = pool_doubles(&it->memory, whole->columns, 1);
    it->ids = pool_take(&it->memory, whole->columns, sizeof *it->ids);
    it->others = pool_take(&it->memory, whole->columns, sizeof *it->others);
    TRY(comm_check_pool(request->ranks, &it->memory, error));
    for (size_t n = 0; n < whole->rows.count; n++) {
        const held_entries row = table_held_entries(whole, n);
        for (size_t i = 0; i < row.count; i++)
            if (fabs(row.values[i]) >= 0x1p53 && isfinite(row.values[i]))
                largest[held_column(row, i)] = 1;
    }
    comm_max(request->ranks, largest, whole->columns);
    for (size_t d = 0; d < whole->columns; d++) {
        const phrase number = text_name_or_number(&(text_list){0}, d);
        const char *name =
            whole->column_names.width ? text_at(&whole->column_names, d) : number.text;
        if (largest[d] > 0 && request->keeps_text(request->context, name, FLAW_LONG))
            it->ids[it->id_count++] = d;
        else
            it->others[it->other_count++] = d;
    }
    return STATUS_OK;
}

static status spell_ids(const comm *ranks, const table *whole, id_search *it, failure *error) {
    const size_t count = it->id_count, width = max_size(whole->column_names.width, ID_BYTES);
    table *spelt = &it->spelt;
    *spelt = (table){.rows = whole->rows,
                     .label_names = {pool_take(&it->memory, count, width), count, width},
                     .labels = {pool_take(&it->memory, whole->rows.count * count, ID_BYTES),
                                whole->rows.count * count, ID_BYTES}};
    TRY(comm_check_pool(ranks, &it->memory, error));
    for (size_t i = 0; i < count; i++) {
        const size_t d = it->ids[i];
        snprintf(text_at(&spelt->label_names, i), width, "%s",
                 whole->column_names.width ? text_at(&whole->column_names, d)
                                           : text_name_or_number(&(text_list){0}, d).text);
        for (size_t n = 0; n < whole->rows.count; n++)
            spell_id(table_entry(whole, n, d), table_entry(&it->low, n, d),
                     text_at(&spelt->labels, n * count + i));
    }
    return STATUS_OK;
}

/* An array's own labels only came with it. It becomes a frame, whose labels can be taken. */
static status replace_ids(const comm *ranks, origin *from, id_search *it, failure *error) {
    const table before = from->whole;
    const size_t kept = from->kind == ORIGIN_FRAME ? before.label_names.count : 0;
    field *labels = pool_take(&it->memory, kept + it->id_count, sizeof *labels);
    TRY(comm_check_pool(ranks, &it->memory, error));
    for (size_t i = 0; i < kept + it->id_count; i++)
        labels[i] =
            i < kept ? (field){&before, before.columns + 1 + i} : (field){&it->spelt, 1 + i - kept};
    TRY(table_set_labels(ranks, labels, kept + it->id_count, &from->whole, error));
    from->kind = ORIGIN_FRAME;
    return comm_agree(ranks, table_keep_columns(&from->whole, it->others, it->other_count, error),
                      error);
}

static status keep_exact(table_reader *reader, table_request request, origin *from, id_search *it,
                         failure *error) {
    TRY(find_ids(&request, &from->whole, it, error));
    if (it->id_count == 0)
        return STATUS_OK;
    if (from->kind == ORIGIN_TEXT) { /* its reader keeps those that it can */
        failure_describe(error, "%s: column %s has numbers too long to be told apart", request.path,
                         text_name_or_number(&from->whole.column_names, it->ids[0]).text);
        failure_hint(error, "save them as whole numbers with all their digits, under a heading");
        return STATUS_BAD_INPUT;
    }
    request.wants_low_bits = true;
    request.log = NULL;
    TRY(reader ? table_read_with(reader, &request, &it->low, error)
               : frame_read(&request, from->frame, &it->low, error));
    if (it->low.rows.total != from->whole.rows.total || it->low.columns != from->whole.columns)
        return REFUSE(error, "%s changed while it was being read", request.path);
    TRY(spell_ids(request.ranks, &from->whole, it, error));
    return replace_ids(request.ranks, from, it, error);
}

status ids_keep_exact(table_reader *reader, table_request request, origin *from, failure *error) {
    id_search it = {0};
    const status result = keep_exact(reader, request, from, &it, error);
    table_free(&it.low);
    pool_free(&it.memory);
    return result;
}
