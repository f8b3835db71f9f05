/* Which features of a 10x matrix are read, and under which names. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "io/formats/tenx.h"

#define GENES "Gene Expression"
#define ALL_TYPES "all"

enum { SUFFIX_BYTES = 12, MOST_TYPES_LISTED = 8 };

static int by_name(const void *name, const void *entry) {
    return strcmp(name, *(const char *const *)entry);
}

/* As anndata's var_names_make_unique: the repeats of A become, ..., passing over names
 * that are taken. */
static status make_unique(text_list *names, pool *memory, failure *error) {
    const size_t count = names->count, width = names->width + SUFFIX_BYTES;
    const text_list unique = {pool_take(memory, count, width), count, width};
    const char **sorted = text_sorted(names, memory);
    TRY(pool_check(memory, error));
    for (size_t i = 0, suffix = 0; i < count; i++) {
        char *name = text_at(&unique, text_place(names, sorted[i]));
        if (i == 0 || strcmp(sorted[i], sorted[i - 1]) != 0) {
            snprintf(name, width, "%s", sorted[i]);
            suffix = 0;
            continue;
        }
        do
            snprintf(name, width, "%s-%zu", sorted[i], ++suffix);
        while (bsearch(name, (const void *)sorted, count, sizeof *sorted, by_name));
    }
    *names = unique;
    return STATUS_OK;
}

typedef struct {
    char text[MOST_TYPES_LISTED * (sizeof(phrase) + 32)];
    size_t count;
} type_list;

/* "'Gene Expression' (33538), 'Antibody Capture' (17)". */
static type_list list_types(const text_list *types) {
    size_t example[MOST_TYPES_LISTED] = {0}, features[MOST_TYPES_LISTED] = {0};
    type_list list = {0};
    for (size_t i = 0; types->width && i < types->count && *types->entries; i++) {
        size_t k = 0;
        while (k < list.count && strcmp(text_at(types, example[k]), text_at(types, i)) != 0)
            k++;
        if (k == MOST_TYPES_LISTED)
            continue;
        example[k] = i;
        features[k]++;
        list.count = max_size(list.count, k + 1);
    }
    for (size_t k = 0, used = 0; k < list.count; k++)
        used +=
            (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%s (%zu)", k ? ", " : "",
                             quote_text(text_at(types, example[k])).text, features[k]);
    return list;
}

static status mark_types(const table_request *request, const char *wanted, const text_list *types,
                         bool *is_kept, failure *error) {
    for (const char *next = wanted; *next; next += *next == ',') {
        next += strspn(next, " ");
        phrase type;
        snprintf(type.text, sizeof type.text, "%.*s", (int)strcspn(next, ","), next);
        next += strcspn(next, ",");
        bool is_there = false;
        for (size_t i = 0; types->width && i < types->count; i++)
            if (strcasecmp(text_at(types, i), type.text) == 0)
                is_there = is_kept[i] = true;
        if (is_there)
            continue;
        const type_list held = list_types(types);
        failure_describe(error, "%s has no features of the type %s; %s%s", request->path,
                         quote_text(type.text).text, held.count ? "it has " : "it names no types",
                         held.text);
        if (held.count)
            failure_hint(error, "name a type after a colon, or take every one with %s:" ALL_TYPES,
                         text_quote(request->path).text);
        return STATUS_BAD_INPUT;
    }
    return STATUS_OK;
}

status tenx_choose_features(const table_request *request, const char *wanted, text_list names,
                            text_list types, pool *memory, column_subset *kept, failure *error) {
    const type_list held = list_types(&types);
    const bool takes_all =
        wanted ? strcmp(wanted, ALL_TYPES) == 0 : held.count < 2 || request->is_matched_by_name;
    bool *is_kept = pool_take(memory, names.count, sizeof *is_kept);
    uint64_t *places = pool_take(memory, names.count, sizeof *places);
    TRY(make_unique(&names, memory, error));
    if (!takes_all)
        TRY(mark_types(request, wanted ? wanted : GENES, &types, is_kept, error));
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++) {
        places[i] = takes_all || is_kept[i] ? count : NOT_KEPT;
        if (places[i] != NOT_KEPT)
            memmove(text_at(&names, count++), text_at(&names, i), names.width);
    }
    if (count < names.count)
        log_note(request->log,
                 "%s holds %s. Only %s is read; FILE:TYPE reads another, and FILE:" ALL_TYPES
                 " every one",
                 request->path, held.text, wanted ? wanted : GENES);
    names.count = count;
    *kept = (column_subset){places, names};
    return STATUS_OK;
}
