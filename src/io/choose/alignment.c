#include "io/choose/alignment.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "io/choose/matching.h"
#include "io/choose/pairing.h"

/* That which has all the labels of the use's rows. */
static origin *fullest(const source_use *use) {
    return use->annotations ? use->annotations : use->from;
}

/* The rows in each trial, if a source with the first one's rows has three axes; else 0. */
static size_t find_bins(const table_pair *pair) {
    for (size_t i = 0; i < pair->count; i++) {
        const table *whole = &pair->read->uses[i].from->whole;
        if (whole->bins > 0 && whole->rows.total == pair->first->rows.total)
            return whole->bins;
    }
    return 0;
}

/* The original stays as it is: a view may take it too. A null `target` repeats each row. */
static status add_copy(const table_pair *pair, sources *read, origin *from,
                       const global_row *target, failure *error) {
    if (!from || from->aligned)
        return STATUS_OK;
    const comm *ranks = pair->how->ranks;
    origin *copy = from->aligned = &read->origins[read->count++];
    *copy = (origin){from->kind, from->path, from->frame, from->whole, .original = from};
    table *rows = &copy->whole;
    text_list *names = &rows->column_names;
    rows->memory = (pool){0};
    char *own_names = pool_take(&rows->memory, names->count, names->width);
    TRY(comm_check_pool(ranks, &rows->memory, error));
    if (names->width)
        names->entries = memcpy(own_names, names->entries, names->count * names->width);
    return target ? table_move_rows(ranks, rows, target, pair->first->rows.total, error)
                  : table_repeat_rows(ranks, rows, find_bins(pair), error);
}

static status give_places(const table_pair *pair, const pairing *found, failure *error) {
    table *places = pair->choices[pair->index].places;
    const text_list names = {NULL, pair->other->rows.count, field_width(found->names)};
    *places = (table){.source = "a view's places", .rows = pair->other->rows, .columns = 1};
    places->values = pool_doubles(&places->memory, names.count, 1);
    places->row_names =
        (text_list){pool_take(&places->memory, names.count, names.width), names.count, names.width};
    TRY(comm_check_pool(pair->how->ranks, &places->memory, error));
    for (size_t n = 0; n < names.count; n++) {
        phrase room;
        snprintf(text_at(&places->row_names, n), names.width, "%s",
                 field_text(found->names, n, &room));
        places->values[n] = found->target[n] == NO_ROW ? NAN : (double)found->target[n];
    }
    return STATUS_OK;
}

static void tell_of_sheet(const table_pair *pair, const pairing *found) {
    const table *first = pair->first, *other = pair->other;
    const uint64_t lacking = first->rows.total - found->matched;
    log_note(pair->how->summary, "%s: %" PRIu64 " of its %" PRIu64 " rows were matched by name%s.",
             other->source, found->matched, other->rows.total,
             found->matched < other->rows.total ? ", and the others are left out" : "");
    if (lacking > 0)
        log_warning(pair->how->summary,
                    "%s lacks %" PRIu64 " of the %" PRIu64
                    " rows of %s, which count as missing there.",
                    other->source, lacking, first->rows.total, first->source);
}

static status align(const table_pair *pair, sources *read, pool *scratch, failure *error) {
    const table_choice *choice = &pair->choices[pair->index];
    source_use *use = &read->uses[pair->index];
    const size_t bins = find_bins(pair);
    const bool is_per_trial = choice->describes_rows && bins > 1 &&
                              pair->other->rows.total * bins == pair->first->rows.total;
    pairing found = {0};
    if (!is_per_trial)
        TRY(pairing_find(pair, scratch, &found, error));
    if (choice->has_own_rows)
        return found.target ? give_places(pair, &found, error) : STATUS_OK;
    use->from->is_paired = fullest(use)->is_paired = true;
    if (found.target)
        tell_of_sheet(pair, &found);
    if (!found.target && !is_per_trial)
        return STATUS_OK;
    TRY(add_copy(pair, read, use->from, found.target, error));
    return add_copy(pair, read, use->annotations, found.target, error);
}

status sources_align(const choosing *how, const table_choice *choices, size_t count, sources *read,
                     failure *error) {
    table_pair pair = {how, choices, count, read, .first = &fullest(read->uses)->whole};
    const table *first = &read->uses[0].from->whole;
    for (pair.index = 1; pair.index < count; pair.index++) {
        const table_choice *choice = &choices[pair.index];
        source_use *use = &read->uses[pair.index];
        const table *other = &use->from->whole;
        pair.other = &fullest(use)->whole;
        if (choice->has_own_rows && first->bins && other->bins && first->bins != other->bins)
            return REFUSE(
                error, "the views cannot be matched: %s has %zu time bins a trial and %s has %zu",
                first->source, first->bins, other->source, other->bins);
        use->is_apart = choice->is_key && !choice->takes_text && find_bins(&pair) > 0 &&
                        other->rows.total != first->rows.total;
        if (use->is_apart || (use->from->is_paired && !choice->has_own_rows))
            continue;
        pool scratch = {0};
        const status result = align(&pair, read, &scratch, error);
        pool_free(&scratch);
        TRY(result);
    }
    for (size_t i = 1; i < count; i++) {
        source_use *use = &read->uses[i];
        use->is_apart |= choices[i].has_own_rows;
        if (use->is_apart || !use->from->aligned)
            continue;
        use->from = use->from->aligned;
        use->annotations = use->annotations ? use->annotations->aligned : NULL;
    }
    return STATUS_OK;
}
