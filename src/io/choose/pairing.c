#include "io/choose/pairing.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "io/choose/agreement.h"
#include "io/choose/edit.h"
#include "io/choose/keys.h"
#include "io/choose/matching.h"
#include "io/formats/format.h"

#define NAMES_HINT                                                                               \
    "give both tables the rows' names as their first column, with an empty heading if they are " \
    "numbers"

/* From the most trusted. An index of numbers is often renewed when a table is sorted or cut. */
typedef enum { BY_ROW_NAMES, BY_HEADING, BY_ANY_NAMES, BY_INDEX, BY_NOTHING } match_kind;

typedef struct {
    const row_key *in_first, *in_other;
    global_row *target; /* null if the two lists are the same */
    uint64_t matched;
} match;

typedef struct {
    const comm *ranks;
    const logger *log;
    const table_pair *pair;
    const table_choice *choice;
    const table *first, *other;
    bool are_as_long;
    key_list keys[2];
    pool *memory;
} pairer;

static bool is_row_names(const row_key *key) {
    return field_is_row_names(key->column);
}

static bool is_index(const row_key *key) {
    return is_row_names(key) && (key->are_numbers || key->repeat);
}

/* Two counts say nothing, unless they start apart. Even then R's own count from 1 is pandas' from
 * 0. */
static bool both_only_count(const row_key *a, const row_key *b) {
    return a->only_count && b->only_count &&
           (a->counts_from_one == b->counts_from_one ||
            (a->counts_from_one ? a : b)->column.of->is_numbered_by_r);
}

static match_kind kind_of(const row_key *a, const row_key *b) {
    const bool are_row_names = is_row_names(a) && is_row_names(b);
    if (are_row_names && !is_index(a) && !is_index(b))
        return BY_ROW_NAMES;
    if (are_row_names)
        return both_only_count(a, b) ? BY_NOTHING : BY_INDEX;
    if (strcmp(field_name(a->column), field_name(b->column)) == 0)
        return BY_HEADING;
    const bool may_coincide = a->are_numbers && !is_row_names(a) && !is_row_names(b);
    return a->only_count || b->only_count || a->repeat || b->repeat || may_coincide ? BY_NOTHING
                                                                                    : BY_ANY_NAMES;
}

static bool have_same_names(const pairer *it, const text_list *a, const text_list *b) {
    bool are_same = it->are_as_long;
    for (size_t n = 0; are_same && n < a->count; n++)
        are_same = strcmp(text_at(a, n), text_at(b, n)) == 0;
    return comm_least(it->ranks, are_same);
}

/* `*found` [sought's rows]. A row with no name is found nowhere. */
static status locate(const pairer *it, const row_key *known, const row_key *sought,
                     global_row **found, failure *error) {
    *found = pool_take(it->memory, sought->names.count, sizeof **found);
    TRY(comm_check_pool(it->ranks, it->memory, error));
    TRY(names_locate(it->ranks, known->names, sought->names, *found, error));
    for (size_t n = 0; n < sought->names.count; n++)
        if (!*text_at(&sought->names, n))
            (*found)[n] = NO_ROW;
    return STATUS_OK;
}

static status try_match(const pairer *it, match *one, failure *error) {
    if (have_same_names(it, &one->in_first->names, &one->in_other->names)) {
        one->matched = it->first->rows.total;
        return STATUS_OK;
    }
    TRY(locate(it, one->in_first, one->in_other, &one->target, error));
    for (size_t n = 0; n < it->other->rows.count; n++)
        one->matched += one->target[n] != NO_ROW;
    comm_sum_integers(it->ranks, &one->matched, 1);
    return STATUS_OK;
}

static bool pair_alike(const pairer *it, const match *a, const match *b) {
    bool are_alike = !a->target == !b->target;
    for (size_t n = 0; are_alike && a->target && n < it->other->rows.count; n++)
        are_alike = a->target[n] == b->target[n];
    return comm_least(it->ranks, are_alike);
}

static phrase key_phrase(const row_key *key) {
    return is_row_names(key) && !key->column.of->row_heading ? (phrase){"the row names"}
                                                             : quote_text(field_name(key->column));
}

static status refuse_rivals(const pairer *it, const match *a, const match *b, failure *error) {
    const bool differ_in_other = a->in_other != b->in_other;
    failure_describe(error, "the rows of %s and %s pair in one way by %s and in another by %s",
                     it->first->source, it->other->source,
                     key_phrase(differ_in_other ? a->in_other : a->in_first).text,
                     key_phrase(differ_in_other ? b->in_other : b->in_first).text);
    failure_hint(error, NAMES_HINT);
    return STATUS_BAD_INPUT;
}

/* The match of that kind with the most rows. Columns under different headings need half of them,
 * and there one that bears out the rows' positions beats its equals. */
static status find_best(const pairer *it, match_kind kind, match *best, failure *error) {
    const uint64_t least =
        kind == BY_ANY_NAMES ? (min_size(it->first->rows.total, it->other->rows.total) + 1) / 2 : 1;
    match rival = {0};
    for (size_t i = 0; i < it->keys[0].count * it->keys[1].count; i++) {
        match one = {.in_first = &it->keys[0].of[i / it->keys[1].count],
                     .in_other = &it->keys[1].of[i % it->keys[1].count]};
        if (kind_of(one.in_first, one.in_other) != kind)
            continue;
        TRY(try_match(it, &one, error));
        if (kind == BY_ANY_NAMES && !one.target) {
            *best = one;
            return STATUS_OK;
        }
        if (one.matched >= least && one.matched > best->matched)
            *best = one;
        else if (one.matched >= least && one.matched == best->matched &&
                 !pair_alike(it, &one, best))
            rival = one;
    }
    return rival.matched > 0 && rival.matched == best->matched
               ? refuse_rivals(it, best, &rival, error)
               : STATUS_OK;
}

static status check_unique(const pairer *it, const row_key *key, failure *error) {
    const table *rows = key->column.of;
    global_row *first_seen;
    TRY(locate(it, key, key, &first_seen, error));
    status result = STATUS_OK;
    for (size_t n = 0; n < rows->rows.count && result == STATUS_OK; n++)
        if (first_seen[n] != NO_ROW && first_seen[n] != rows->rows.first + n)
            result = REFUSE(error,
                            "--%s cannot be matched by name: rows %" PRIu64 " and %" PRIu64
                            " of %s are both named %s",
                            it->choice->option, first_seen[n] + 1, rows->rows.first + n + 1,
                            rows->source, quote_text(text_at(&key->names, n)).text);
    return comm_agree(it->ranks, result, error);
}

/* Whether a name of the other table stands in another row of the first, and if so, whether all are
 * moved by the same number of rows. */
typedef enum { ROWS_STAY, ROWS_SHIFT, ROWS_SCATTER } movement;

static movement find_movement(const pairer *it, const match *one) {
    double extremes[2] = {-INFINITY, -INFINITY};
    for (size_t n = 0; n < it->other->rows.count; n++) {
        if (one->target[n] == NO_ROW)
            continue;
        const bool stays =
            strcmp(text_at(&one->in_first->names, n), text_at(&one->in_other->names, n)) == 0;
        const double shift =
            stays ? 0 : (double)one->target[n] - (double)(it->other->rows.first + n);
        extremes[0] = fmax(extremes[0], shift);
        extremes[1] = fmax(extremes[1], -shift);
    }
    comm_max(it->ranks, extremes, 2);
    return extremes[0] != -extremes[1] ? ROWS_SCATTER : extremes[0] != 0 ? ROWS_SHIFT : ROWS_STAY;
}

/* Describes the first difference in `what`. */
static agreement compare_keys(const pairer *it, const match *one, failure *what) {
    return fields_compare(it->ranks, one->in_first->column, one->in_other->column, what);
}

/* For tables that are as long, and whose names differ: whether the position counts all the same.
 * `is_whole`: each row has one namesake. */
static bool position_prevails(const pairer *it, const match *one, bool is_whole) {
    const bool is_view = it->choice->has_own_rows;
    const bool has_index = is_row_names(one->in_first) && is_row_names(one->in_other);
    if (is_whole || (is_view && has_index))
        return false;
    const movement moved = find_movement(it, one);
    if (moved == ROWS_STAY || one->in_first->only_count || one->in_other->only_count)
        return true;
    failure ignored;
    const bool may_lag = !is_view && !it->choice->describes_rows;
    return may_lag && (moved == ROWS_SHIFT || ((one->in_first->repeat || one->in_other->repeat) &&
                                               compare_keys(it, one, &ignored) != LABELS_SHUFFLED));
}

static status refuse_renumbered(const pairer *it, const match *one, failure *error) {
    const bool is_first = one->in_first->only_count;
    failure_describe(error,
                     "%s and %s have as many rows, but the index of %s only counts them, and that "
                     "of the other has other numbers",
                     it->first->source, it->other->source,
                     (is_first ? it->first : it->other)->source);
    failure_hint(error, "give both the same index, or leave it out to pair the rows by position");
    return STATUS_BAD_INPUT;
}

static status refuse_strangers(const pairer *it, failure *error) {
    phrase names[2] = {{"none"}, {"none"}};
    for (size_t i = 0; i < 2; i++)
        if ((i ? it->other : it->first)->rows.count > 0)
            names[i] = table_row_name(i ? it->other : it->first, 0);
    comm_broadcast(it->ranks, names, sizeof names);
    return REFUSE(
        error,
        "--%s cannot be matched: %s and %s have no row name in common (their first are %s "
        "and %s)",
        it->choice->option, it->first->source, it->other->source, names[0].text, names[1].text);
}

static status refuse_lengths(const pairer *it, failure *error) {
    const table *first = it->first, *other = it->other;
    failure_describe(error,
                     "%s is %" PRIu64 " x %zu but %s is %" PRIu64
                     " x %zu: --%s needs the same rows, where a table has no row names, or only a "
                     "count",
                     first->source, first->rows.total, first->columns, other->source,
                     other->rows.total,
                     other->columns + (it->choice->describes_rows ? other->label_names.count : 0),
                     it->choice->option);
    failure_hint(error, NAMES_HINT);
    return STATUS_BAD_INPUT;
}

/* Measurements under one name, such as a gene in two assays, are no evidence. */
static bool is_evidence(const pairer *it, field one) {
    const table_pair *pair = it->pair;
    const char *name = field_name(one);
    if (!*name || (field_is_row_names(one) && !one.of->row_heading))
        return false;
    bool describes_rows = !field_is_numeric(one) || source_is_set_aside(pair->how, name) ||
                          (it->choice->describes_rows && !pair->read->uses[pair->index].names);
    for (size_t i = 0; !describes_rows && i < pair->count; i++)
        describes_rows =
            pair->choices[i].describes_rows && source_names(&pair->read->uses[i], name);
    return describes_rows;
}

/* All but the field `passed`. `other` has the first table's rows. Numbers may be rounded, so only
 * their shuffling counts. */
static status check_shared_columns(const pairer *it, const table *other, size_t passed,
                                   failure *error) {
    agreement worst = LABELS_AGREE;
    for (field one = {other, 0}; one.index < field_count(other); one.index++) {
        const field namesake = {it->first, one.index != passed && is_evidence(it, one)
                                               ? field_find(it->first, field_name(one))
                                               : NO_FIELD};
        if (namesake.index == NO_FIELD)
            continue;
        failure found;
        const agreement verdict = fields_compare(it->ranks, namesake, one, &found);
        if (verdict > worst && (verdict == LABELS_SHUFFLED ||
                                !(field_is_numeric(one) || field_is_numeric(namesake)))) {
            worst = verdict;
            *error = found;
        }
    }
    const bool may_lag = !it->choice->has_own_rows && !it->choice->describes_rows;
    if (worst == LABELS_SHUFFLED && !may_lag) {
        failure_describe(error, "%s has its rows in another order: %s", other->source,
                         error->message);
        failure_hint(error, "sort them alike, or " NAMES_HINT);
        return STATUS_BAD_INPUT;
    }
    if (worst != LABELS_AGREE)
        log_warning(it->log, "%s may be matched wrongly: %s.", other->source, error->message);
    return STATUS_OK;
}

/* Names that are words vouch for themselves, and labels may differ from assay to assay. Numbers do
 * not, so the other table's labels are moved to where they say. */
static status check_numbered_match(const pairer *it, const match *one, failure *error) {
    table moved = {.source = it->other->source,
                   .rows = it->other->rows,
                   .label_names = it->other->label_names,
                   .labels = it->other->labels};
    status result = table_move_rows(it->ranks, &moved, one->target, it->first->rows.total, error);
    if (result == STATUS_OK)
        result = check_shared_columns(it, &moved, NO_FIELD, error);
    table_free(&moved);
    return result;
}

static status pair_by_position(const pairer *it, const match *differing, failure *error) {
    if (!it->are_as_long)
        return refuse_lengths(it, error);
    TRY(check_shared_columns(it, it->other,
                             differing ? differing->in_other->column.index : NO_FIELD, error));
    failure what;
    if (differing && compare_keys(it, differing, &what) != LABELS_AGREE)
        log_warning(it->log, "rows are paired by position although their names differ: %s",
                    what.message);
    return STATUS_OK;
}

static status pair_without_match(const pairer *it, failure *error) {
    const match names = {.in_first = it->keys[0].of, .in_other = it->keys[1].of};
    const bool are_named = it->keys[0].count && it->keys[1].count && is_row_names(names.in_first) &&
                           is_row_names(names.in_other) &&
                           !both_only_count(names.in_first, names.in_other);
    if (are_named && (it->choice->has_own_rows || !it->are_as_long))
        return refuse_strangers(it, error);
    return pair_by_position(it, are_named ? &names : NULL, error);
}

static void tell_of_match(const pairer *it, const match *one) {
    if (!is_row_names(one->in_first) || !is_row_names(one->in_other))
        log_note(it->log, "The rows of %s are named by %s, and those of %s by %s.",
                 it->other->source, key_phrase(one->in_other).text, it->first->source,
                 key_phrase(one->in_first).text);
    if (one->in_first->only_count && one->in_other->only_count)
        log_warning(it->log,
                    "%s and %s are matched by their index, of which one starts at 0 and the other "
                    "at 1. If they only count the same rows, save them without it.",
                    it->first->source, it->other->source);
}

/* A count serves as the index of rows that were taken from its table, in the same program. In the
 * data it more likely dates from after they were taken. */
static bool may_be_recounted(const match *one) {
    return one->in_first->only_count ||
           (one->in_other->only_count && one->in_first->column.of->is_numbered_by_r !=
                                             one->in_other->column.of->is_numbered_by_r);
}

static status pair_by_match(const pairer *it, const match *one, pairing *found, failure *error) {
    const bool are_numbers = one->in_first->are_numbers || one->in_first->repeat;
    if (!one->target)
        return are_numbers && is_row_names(one->in_first) && is_row_names(one->in_other)
                   ? pair_by_position(it, NULL, error)
                   : STATUS_OK;
    status repeats = check_unique(it, one->in_first, error);
    if (repeats == STATUS_OK)
        repeats = check_unique(it, one->in_other, error);
    const bool is_whole = repeats == STATUS_OK && one->matched == it->first->rows.total;
    if (repeats != STATUS_FAILED && it->are_as_long && position_prevails(it, one, is_whole))
        return pair_by_position(it, one, error);
    TRY(repeats);
    if (!it->are_as_long && !it->choice->has_own_rows && may_be_recounted(one))
        return refuse_lengths(it, error);
    if (it->are_as_long && !is_whole && (one->in_first->only_count || one->in_other->only_count) &&
        find_movement(it, one) == ROWS_SCATTER)
        return refuse_renumbered(it, one, error);
    tell_of_match(it, one);
    *found = (pairing){one->target, one->in_other->column, one->matched};
    return are_numbers ? check_numbered_match(it, one, error) : STATUS_OK;
}

/* The usual case, which needs no copy of the names. */
static bool have_same_words(const pairer *it) {
    const text_list *names = &it->first->row_names;
    if (!names->width || !it->other->row_names.width)
        return false;
    const char *name = names->count ? text_at(names, 0) : "";
    const bool are_numbers = comm_least(it->ranks, !name[strspn(name, "0123456789.")]);
    return !are_numbers && have_same_names(it, names, &it->other->row_names) &&
           field_names_rows(it->ranks, (field){it->first, it->first->columns});
}

status pairing_find(const table_pair *pair, pool *memory, pairing *found, failure *error) {
    pairer it = {.ranks = pair->how->ranks,
                 .log = pair->how->summary,
                 .pair = pair,
                 .choice = &pair->choices[pair->index],
                 .first = pair->first,
                 .other = pair->other,
                 .are_as_long = pair->first->rows.total == pair->other->rows.total,
                 .memory = memory};
    *found = (pairing){0};
    if (it.first == it.other || have_same_words(&it))
        return STATUS_OK;
    TRY(keys_find(it.ranks, it.first, memory, &it.keys[0], error));
    TRY(keys_find(it.ranks, it.other, memory, &it.keys[1], error));
    key_list *own = &it.keys[1];
    if (it.choice->describes_rows && it.other->row_heading && own->of[0].repeat)
        memmove(own->of, own->of + 1,
                --own->count * sizeof *own->of); /* a label, such as the batch */
    for (match_kind kind = 0; kind < BY_NOTHING; kind++) {
        match best = {0};
        TRY(find_best(&it, kind, &best, error));
        if (best.matched > 0)
            return pair_by_match(&it, &best, found, error);
    }
    return pair_without_match(&it, error);
}
