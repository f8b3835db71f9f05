#include "io/choose/picks.h"

#include <string.h>

#include "base/label.h"
#include "io/choose/keys.h"
#include "io/formats/format.h"

typedef struct {
    const char **names;
    size_t count;
} drop_list;

static status find_dropped(picking *it, drop_list *dropped, failure *error) {
    const char *text = it->how->drop;
    dropped->names = pool_take(&it->read.memory, strlen(text), sizeof *dropped->names);
    TRY(comm_check_pool(it->how->ranks, &it->read.memory, error));
    for (; *text; text += *text == ',') {
        const field named = field_leading(it->searched, it->searched_count, text, ",", &text);
        if (!named.of)
            return field_refuse_unknown(it->searched, it->searched_count, "drop", text, ",", error);
        dropped->names[dropped->count++] = field_name(named);
    }
    return STATUS_OK;
}

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool holds_booleans(const comm *ranks, field one) {
    bool all_are = true;
    phrase room;
    for (size_t n = 0; all_are && n < one.of->rows.count; n++)
        all_are = label_is_boolean(field_text(one, n, &room)) || field_is_missing(one, n);
    return comm_least(ranks, all_are);
}

static status pick_named(picking *it, size_t index, const drop_list *dropped, failure *error) {
    const table_choice *choice = &it->choices[index];
    const source_use *use = &it->read.uses[index];
    picks *picked = &it->picked[index];
    TRY(source_find_named(use, choice->option, picked->taken, &picked->count, error));
    for (size_t i = 0; i < picked->count; i++) {
        const field one = {&use->from->whole, picked->taken[i]};
        const phrase name = quote_text(field_name(one));
        if (!field_is_numeric(one) && !choice->takes_text && !holds_booleans(it->how->ranks, one))
            return REFUSE(error, "--%s takes numbers, but the column %s of %s holds %s",
                          choice->option, name.text, one.of->source,
                          field_is_row_names(one) ? "the row names" : "text");
        if (!choice->is_key && is_among(field_name(one), dropped->names, dropped->count))
            return REFUSE(error, "--%s names the column %s, and so does --drop", choice->option,
                          name.text);
    }
    return STATUS_OK;
}

static const origin *as_read(const origin *from) {
    return from->original ? from->original : from;
}

static bool is_named_by_another(const picking *it, const origin *from, field one) {
    for (size_t c = 0; c < it->count; c++) {
        const source_use *use = &it->read.uses[c];
        for (size_t i = 0; use->names && i < it->picked[c].count; i++) {
            const field named = {&use->from->whole, it->picked[c].taken[i]};
            if (as_read(use->from) == as_read(from)
                    ? named.index == one.index
                    : it->choices[c].is_key && strcmp(field_name(named), field_name(one)) == 0)
                return true;
        }
    }
    return false;
}

static left_reason reason_to_leave(const picking *it, size_t index, field one,
                                   const drop_list *dropped) {
    const table_choice *choice = &it->choices[index];
    const char *name = field_name(one);
    if (is_named_by_another(it, it->read.uses[index].from, one))
        return LEFT_TO_ANOTHER;
    if (is_among(name, dropped->names, dropped->count))
        return LEFT_BY_DROP;
    if (is_among(name, it->conditions.names, it->conditions.count) &&
        !names_include(&choice->taken_by_fit, name))
        return LEFT_BY_WHERE;
    return names_include(&choice->left_out_by_fit, name) ? LEFT_BY_FIT : NOT_LEFT;
}

static void pick_rest(picking *it, size_t index, const drop_list *dropped) {
    const origin *from = it->read.uses[index].from;
    const bool takes_text = it->choices[index].takes_text && from->kind != ORIGIN_ARRAY;
    picks *picked = &it->picked[index];
    for (field one = {&from->whole, 0}; one.index < field_count(one.of); one.index++) {
        if (field_is_row_names(one) && !(takes_text && picked->lacks_row_names))
            continue;
        const left_reason reason = reason_to_leave(it, index, one, dropped);
        const bool could_take = field_is_numeric(one) || takes_text;
        if (reason == NOT_LEFT && could_take)
            picked->taken[picked->count++] = one.index;
        /* A text column is noted too, since it may be one of numbers in the next file. */
        if (reason == NOT_LEFT || (!could_take && from->kind != ORIGIN_TEXT))
            continue;
        picked->reasons[picked->left_count] = reason;
        picked->left[picked->left_count++] = one.index;
    }
}

static void log_picks(const picking *it, size_t index) {
    static const char *const why[NOT_LEFT] = {[LEFT_TO_ANOTHER] = "named by another option",
                                              [LEFT_BY_DROP] = "for --drop",
                                              [LEFT_BY_WHERE] = "used by --where",
                                              [LEFT_BY_FIT] = "as in the fit"};
    const table_choice *choice = &it->choices[index];
    const table *whole = &it->read.uses[index].from->whole;
    const picks *picked = &it->picked[index];
    name_list taken = {0};
    for (size_t i = 0; i < picked->count; i++)
        if (*field_name((field){whole, picked->taken[i]}))
            name_list_add(&taken, field_name((field){whole, picked->taken[i]}));
    if (it->read.uses[index].names || it->read.uses[index].from->frame || choice->describes_rows ||
        picked->left_count)
        log_note(it->how->log, "--%s takes %zu column%s of %s%s%s", choice->option, picked->count,
                 text_plural(picked->count), whole->source, taken.count ? ": " : "",
                 name_list_close(&taken));
    for (left_reason reason = 0; reason < NOT_LEFT; reason++) {
        name_list left = {0};
        for (size_t i = 0; i < picked->left_count; i++)
            if (picked->reasons[i] == reason)
                name_list_add(&left, field_name((field){whole, picked->left[i]}));
        if (left.count)
            log_note(it->how->log, "Left out of --%s, %s: %s", choice->option, why[reason],
                     name_list_close(&left));
    }
}

static status pick_all(picking *it, failure *error) {
    drop_list dropped = {0};
    for (size_t i = 0; i < it->count; i++) {
        const size_t room = field_count(&it->read.uses[i].from->whole);
        it->picked[i].taken = pool_take(&it->read.memory, room, sizeof(size_t));
        it->picked[i].left = pool_take(&it->read.memory, room, sizeof(size_t));
        it->picked[i].reasons = pool_take(&it->read.memory, room, sizeof(left_reason));
    }
    TRY(find_dropped(it, &dropped, error));
    for (size_t i = 0; i < it->count; i++)
        if (it->read.uses[i].names)
            TRY(pick_named(it, i, &dropped, error));
    for (size_t i = 0; i < it->count; i++) {
        if (!it->read.uses[i].names)
            pick_rest(it, i, &dropped);
        log_picks(it, i);
        if (it->picked[i].count == 0)
            return REFUSE(error, "%s has no column %s for --%s", it->choices[i].source,
                          it->picked[i].left_count    ? "left"
                          : it->choices[i].takes_text ? "but the row names"
                                                      : "of numbers",
                          it->choices[i].option);
    }
    return STATUS_OK;
}

/* The text reader takes a first column of words for row names. In a sample sheet it may well be a
 * label, such as the batch. */
status picks_make(picking *it, failure *error) {
    for (size_t i = 0; i < it->count; i++) {
        const table_choice *choice = &it->choices[i];
        const table *whole = &as_read(it->read.uses[i].from)->whole;
        it->picked[i].lacks_row_names =
            choice->describes_rows && whole->row_heading &&
            (names_include(&choice->taken_by_fit, whole->row_heading) ||
             !field_names_rows(it->how->ranks, (field){whole, whole->columns}));
    }
    return pick_all(it, error);
}
