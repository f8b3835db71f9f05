#include "io/choose/keys.h"

#include <stdlib.h>

#include "base/label.h"
#include "base/numbers.h"
#include "io/formats/text_token.h"

bool field_names_rows(const comm *ranks, field one) {
    const shard rows = one.of->rows;
    uint64_t hashes[LABELS_SAMPLED] = {0};
    const size_t count = min_size(rows.total, LABELS_SAMPLED);
    phrase room;
    for (size_t n = 0; n < rows.count && rows.first + n < count; n++)
        hashes[rows.first + n] = text_hash(field_text(one, n, &room));
    comm_sum_integers(ranks, hashes, count);
    return labels_are_names(hashes, count);
}

static bool is_headed_as_names(field one) {
    const char *name = field_name(one);
    return token_heads_names(&(token){.text = name, .length = strlen(name)});
}

static status spell_names(const comm *ranks, row_key *key, pool *memory, failure *error) {
    const table *rows = key->column.of;
    const size_t count = rows->rows.count, width = field_width(key->column);
    key->names = (text_list){pool_take(memory, count, width), count, width};
    TRY(comm_check_pool(ranks, memory, error));
    bool are_whole = true, counts_from[2] = {true, true};
    for (size_t n = 0; n < count; n++) {
        phrase room;
        char *name = text_at(&key->names, n);
        strncpy(name, field_text(key->column, n, &room), width - 1);
        label_standardize(name);
        are_whole = are_whole && (!*name || label_is_whole(name));
        for (size_t start = 0; start < 2; start++)
            counts_from[start] = counts_from[start] && *name && are_whole &&
                                 strtoull(name, NULL, 10) == start + rows->rows.first + n;
    }
    key->are_numbers = comm_least(ranks, are_whole);
    key->counts_from_one = comm_least(ranks, counts_from[1]);
    key->only_count = field_is_row_names(key->column) &&
                      (comm_least(ranks, counts_from[0]) || key->counts_from_one);
    return STATUS_OK;
}

/* Measurements hardly repeat either, be they kept as text. */
static bool holds_numerals(const comm *ranks, field one) {
    phrase room;
    bool all_are = true;
    for (size_t n = 0; all_are && n < one.of->rows.count; n++) {
        const char *text = field_text(one, n, &room);
        all_are = !*text || !isnan(label_number(text));
    }
    return comm_least(ranks, all_are);
}

static status try_column(const comm *ranks, field one, pool *memory, key_list *keys,
                         failure *error) {
    const bool is_headed = is_headed_as_names(one);
    if ((field_is_numeric(one) && !is_headed) || !field_names_rows(ranks, one))
        return STATUS_OK;
    const bool has_numerals = field_is_numeric(one) || holds_numerals(ranks, one);
    if (has_numerals && !is_headed)
        return STATUS_OK;
    row_key *key = &keys->of[keys->count];
    *key = (row_key){.column = one};
    TRY(spell_names(ranks, key, memory, error));
    keys->count += !has_numerals || key->are_numbers;
    return STATUS_OK;
}

status keys_find(const comm *ranks, const table *rows, pool *memory, key_list *keys,
                 failure *error) {
    keys->count = 0;
    if (rows->row_names.width) {
        const field names = {rows, rows->columns};
        keys->of[keys->count++] = (row_key){names, .repeat = !field_names_rows(ranks, names)};
        TRY(spell_names(ranks, keys->of, memory, error));
    }
    for (field one = {rows, 0}; one.index < field_count(rows) && keys->count < MOST_KEYS;
         one.index++)
        if (!field_is_row_names(one))
            TRY(try_column(ranks, one, memory, keys, error));
    return STATUS_OK;
}
