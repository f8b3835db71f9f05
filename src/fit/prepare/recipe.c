#include "fit/prepare/recipe.h"

#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "config/settings.h"

phrase method_word(method which) {
    return option_word(option_find("preprocess"), which);
}

method method_named(const char *word) {
    method which = METHOD_NONE;
    while (which < METHODS && strcmp(word, method_word(which).text) != 0)
        which++;
    return which;
}

void recipe_put(const recipe *made, bundle *out) {
    text_list names = made->names;
    names.entries = pool_take(&out->memory, names.count, names.width);
    int64_t *kept = pool_take(&out->memory, made->kept_count, sizeof *kept);
    if (!names.entries || !kept)
        return;
    if (names.width)
        memcpy(names.entries, made->names.entries, names.count * names.width);
    for (size_t j = 0; j < made->kept_count; j++)
        kept[j] = (int64_t)made->kept[j];
    bundle_put_text(out, "preparation/method", method_word(made->method).text);
    bundle_put_integer(out, "preparation/column_count", (int64_t)made->columns);
    bundle_put_names(out, "preparation/columns", names);
    bundle_put_integers(out, "preparation/kept", kept, made->kept_count);
    bundle_put_integer(out, "preparation/were_whole", made->were_whole);
    if (made->method != METHOD_LOG_NORMALIZE)
        return;
    bundle_put_copy(out, "preparation/shares", made->shares, made->columns);
    bundle_put_number(out, "preparation/total", made->total);
    if (made->adds_depth)
        bundle_put_integer(out, "preparation/adds_depth", true);
}

static bool has_sound_totals(const bundle *fitted, const recipe *made) {
    return made->shares &&
           array_length(bundle_find(fitted, "preparation/shares")) == made->columns &&
           all_finite(made->shares, made->columns) && made->total > 0 && isfinite(made->total);
}

static bool take_kept(const double *stored, recipe *made) {
    for (size_t j = 0; j < made->kept_count; j++) {
        if (!(stored[j] >= (j ? floor(stored[j - 1]) + 1 : 0) && stored[j] < (double)made->columns))
            return false;
        made->kept[j] = (size_t)stored[j];
    }
    return made->kept_count > 0;
}

status recipe_get(const bundle *fitted, pool *memory, recipe *made, failure *error) {
    const double columns = bundle_number(fitted, "preparation/column_count");
    const double *kept = bundle_doubles(fitted, "preparation/kept");
    *made =
        (recipe){.method = method_named(bundle_text(fitted, "preparation/method")),
                 .columns = columns >= 1 && columns <= LIMIT_COLUMNS ? (size_t)columns : 0,
                 .names = bundle_names(fitted, "preparation/columns"),
                 .were_whole = bundle_number(fitted, "preparation/were_whole") > 0,
                 .shares = bundle_doubles(fitted, "preparation/shares"),
                 .total = bundle_number(fitted, "preparation/total"),
                 .adds_depth = bundle_number(fitted, "preparation/adds_depth") > 0,
                 .kept_count = kept ? array_length(bundle_find(fitted, "preparation/kept")) : 0};
    made->kept = pool_take(memory, made->kept_count, sizeof *made->kept);
    TRY(pool_check(memory, error));
    if (made->method == METHODS || !kept || !take_kept(kept, made) ||
        (made->names.width && made->names.count != made->columns) ||
        (made->method == METHOD_LOG_NORMALIZE && !has_sound_totals(fitted, made)))
        return REFUSE(error, "the model's /preparation is damaged, so new rows cannot be prepared");
    return STATUS_OK;
}
