#include "report/results.h"

#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "fit/fit.h"
#include "fit/stored.h"

typedef enum { TEXT, ANY_NUMBER, FINITE, NOT_NEGATIVE } content;

typedef struct {
    const char *name, *axes;
    content holds;
} known_array;

static const known_array KNOWN[] = {
    /* fit */
    {"@model", "", TEXT},
    {"objective", "", FINITE},
    {"trace/evaluations", "T", NOT_NEGATIVE},
    {"trace/objective", "T", FINITE},
    {"params/latent_mean", "NQ", FINITE},
    {"params/latent_var", "NQ", NOT_NEGATIVE},
    {"params/ard", "Q", NOT_NEGATIVE},
    {"active", "Q", NOT_NEGATIVE},
    {"information", "Q", FINITE},
    {"sensitivity", "Q", NOT_NEGATIVE},
    {"params/offset", "D", FINITE},
    {"params/observed_mean", "D", FINITE},
    {"explained", "D", FINITE},
    {"params/A", "RK", FINITE},
    {"params/hidden_mean", "H", FINITE},
    {"params/row_precision", "R", NOT_NEGATIVE},
    {"params/column_precision", "K", NOT_NEGATIVE},
    {"active_hidden", "H", NOT_NEGATIVE},
    {"active_factors", "K", NOT_NEGATIVE},
    {"run/fingerprint", "F", FINITE},
    /* predict */
    {"mean", "ND", ANY_NUMBER},
    {"var", "ND", ANY_NUMBER},
    {"log_density", "N", ANY_NUMBER},
    {"latent_mean", "NQ", FINITE},
    {"latent_var", "NQ", NOT_NEGATIVE},
    {"hidden_inputs", "NH", ANY_NUMBER},
    /* simulate */
    {"Y", "ND", ANY_NUMBER},
    {"X", "NQ", ANY_NUMBER},
    {"truth/latents", "NQ", FINITE},
    {"truth/hidden_inputs", "NH", FINITE},
    {"truth/A", "RK", FINITE},
    /* all three */
    {"names/rows", "N", TEXT},
    {"names/columns", "D", TEXT},
    {"names/inputs", "Q", TEXT},
    {"names/label_columns", "L", TEXT},
    {"names/labels", "NL", TEXT},
    {0}};

static const known_array KNOWN_IN_RANKING[] = {{"@model", "", TEXT},
                                               {"size_names", "A", TEXT},
                                               {"sizes", "SA", NOT_NEGATIVE},
                                               {"heldout", "S", ANY_NUMBER},
                                               {"heldout_se", "S", ANY_NUMBER},
                                               {"shortfall", "S", ANY_NUMBER},
                                               {"shortfall_se", "S", ANY_NUMBER},
                                               {"objective", "S", ANY_NUMBER},
                                               {"chosen", "", NOT_NEGATIVE},
                                               {"folds", "", NOT_NEGATIVE},
                                               {"rivals/names", "V", TEXT},
                                               {"rivals/heldout", "V", ANY_NUMBER},
                                               {"rivals/heldout_se", "V", ANY_NUMBER},
                                               {0}};

static const known_array *find_known(const char *name) {
    const known_array *known = KNOWN;
    while (known->name && strcmp(known->name, name) != 0)
        known++;
    return known;
}

const char *results_axes(const char *name) {
    return find_known(name)->axes;
}

/* `origins` has, for each letter, the array that gave it its length. */
static status check_shape(results *found, const known_array *known, const array *shape,
                          const char **origins, failure *error) {
    static const char *const forms[] = {"one value", "a vector", "a matrix"};
    const size_t dims = strlen(known->axes);
    if ((shape->type == ELEMENT_TEXT) != (known->holds == TEXT) ||
        (dims == 0 ? array_length(shape) != 1 : shape->dims != dims))
        return REFUSE(error, "%s: /%s should be %s, of %s", found->path.text, known->name,
                      forms[dims], known->holds == TEXT ? "text" : "numbers");
    for (size_t axis = 0; axis < dims; axis++) {
        const char letter = known->axes[axis];
        const size_t length = shape->shape[axis];
        if (length > (letter == 'N' || letter == 'T' ? LIMIT_ROWS : LIMIT_COLUMNS + LIMIT_HIDDEN))
            return REFUSE(error, "%s: /%s has %c = %zu, which is past the limit", found->path.text,
                          known->name, letter, length);
        if (origins[letter - 'A'] && results_length(found, letter) != length)
            return REFUSE(error, "%s: /%s has %c = %zu, but /%s has %c = %zu", found->path.text,
                          known->name, letter, length, origins[letter - 'A'], letter,
                          results_length(found, letter));
        origins[letter - 'A'] = known->name;
        found->lengths[letter - 'A'] = length;
    }
    return STATUS_OK;
}

static status read_checked(const results *found, const known_array *known, const row_range *rows,
                           bundle *arrays, failure *error) {
    TRY(store_read(&found->file, known->name, rows, arrays, error));
    const array *item = bundle_find(arrays, known->name);
    const double *values = item->data;
    for (size_t i = 0, count = known->holds >= FINITE ? array_length(item) : 0; i < count; i++)
        if (!isfinite(values[i]) || (known->holds == NOT_NEGATIVE && values[i] < 0))
            return REFUSE(error, "%s: /%s holds %g, and must be %s", found->path.text, known->name,
                          values[i], isfinite(values[i]) ? "at least 0" : "finite");
    return STATUS_OK;
}

/* The axis R is the columns followed by the hidden units. */
static status check_units(results *found, const char *const *origins, failure *error) {
    const size_t D = results_length(found, 'D'), H = results_length(found, 'H'),
                 R = results_length(found, 'R');
    if (origins['R' - 'A'] && R != D + H)
        return REFUSE(error, "%s: /%s has %zu rows, for %zu recorded units and %zu hidden ones",
                      found->path.text, origins['R' - 'A'], R, D, H);
    return STATUS_OK;
}

static status read_all(results *found, const known_array *table, failure *error) {
    static const char *const records[] = {"summary", "settings", "run", "run/seconds"};
    const char *origins[26] = {0};
    for (size_t i = 0; i < COUNT_OF(records); i++)
        if (store_lists(&found->file, records[i]))
            TRY(store_read_group(&found->file, records[i], &found->arrays, error));
    for (const known_array *known = table; known->name; known++) {
        array shape;
        if (known->name[0] != '@' && !store_lists(&found->file, known->name))
            continue;
        if (!store_describe(&found->file, known->name, &shape))
            return REFUSE(error, "%s: /%s is missing or damaged", found->path.text, known->name);
        TRY(check_shape(found, known, &shape, origins, error));
        if (known->axes[0] == 'N')
            bundle_put(&found->arrays, known->name, shape);
        else
            TRY(read_checked(found, known, NULL, &found->arrays, error));
    }
    TRY(pool_check(&found->arrays.memory, error));
    return check_units(found, origins, error);
}

status results_open(const char *path, results *found, failure *error) {
    *found = (results){.path = path_copy(path)};
    TRY(store_open(found->path.text, &found->file, NULL, error));
    return read_all(found, store_lists(&found->file, "sizes") ? KNOWN_IN_RANKING : KNOWN, error);
}

void results_close(results *found) {
    if (found->file.path)
        store_close(&found->file);
    bundle_free(&found->arrays);
}

status results_open_source(const char *source, results *found, failure *error) {
    *found = (results){0};
    file_path path;
    TRY(stored_locate(source, &path, error));
    return results_open(path.text, found, error);
}

file_path results_beside(const char *source, const char *name) {
    if (path_is_folder(source))
        return path_join(source, name);
    const char *dot = strrchr(basename(source), '.');
    const int stem = (int)(dot ? (size_t)(dot - source) : strlen(source));
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%.*s.%s", stem, source, name);
    return path_copy(path);
}

status results_check_target(const results *found, const char *path, failure *error) {
    const char *const sources[] = {found->path.text, results_text(found, "settings/data"),
                                   results_text(found, "settings/inputs")};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (source_is_file(sources[i], path))
            return REFUSE(error, "writing %s would replace %s; choose another --out", path,
                          i == 0 ? "the results" : "the data of the fit");
    return file_check_target(path, error);
}

const char *results_name(const results *found, char axis, size_t index, char joint, phrase *spare) {
    const size_t D = results_length(found, 'D');
    const bool network = strcmp(results_text(found, "@model"), "linear") == 0;
    const bool latent = strcmp(results_text(found, "@model"), "gplvm") == 0;
    if (axis == 'R') {
        axis = index < D ? 'D' : 'H';
        index -= index < D ? 0 : D;
    }
    const struct {
        char axis;
        const char *names, *word;
    } kinds[] = {{'D', "names/columns", network ? "unit" : "column"},
                 {'Q', "names/inputs",
                  latent    ? "latent"
                  : network ? "unit"
                            : "input"},
                 {'L', "names/label_columns", "label"},
                 {'H', "", "hidden"},
                 {'K', "", "factor"},
                 {'A', "size_names", "size"},
                 {'V', "rivals/names", "rival"}};
    size_t kind = 0;
    while (kind + 1 < COUNT_OF(kinds) && kinds[kind].axis != axis)
        kind++;
    const text_list names = bundle_names(&found->arrays, kinds[kind].names);
    if (index < names.count && *text_at(&names, index))
        return text_at(&names, index);
    snprintf(spare->text, sizeof spare->text, "%s%c%zu", kinds[kind].word, joint, index + 1);
    return spare->text;
}

size_t results_rows_within(const results *found, const char *const *names, double bytes) {
    double row_bytes = 1;
    for (; *names; names++) {
        const array *item = bundle_find(&found->arrays, *names);
        if (item)
            row_bytes += (double)item->width * (double)array_row_length(item);
    }
    return (size_t)fmax(1, bytes / row_bytes);
}

status results_read(const results *found, const char *const *names, row_range rows, bundle *piece,
                    failure *error) {
    for (; *names; names++)
        if (results_have(found, *names))
            TRY(read_checked(found, find_known(*names), &rows, piece, error));
    return STATUS_OK;
}
