#include "report/colouring.h"

#include <string.h>

#include "base/numbers.h"
#include "report/derived.h"

enum { PIECE_BYTES = 4 << 20, MOST_SUGGESTED = 3, MOST_HINTED = 12 };

/* Nameless columns are called so, but --top-columns names them by the number alone. */
#define NUMBERED "column "

typedef struct {
    const results *fit;
    const char **labels, **columns; /* their names */
    size_t label_count, column_count;
} choices;

/* Labels the points by a label column; the one past the last is the row names. */
static void take_labels(const choices *from, size_t column, sample *rows, label_groups *groups) {
    const array *labels = bundle_find(&from->fit->arrays, "names/labels");
    for (sample_point *point = rows->points; point < rows->points + rows->count; point++)
        point->label =
            column < from->label_count ? point->labels + column * labels->width : point->name;
    palette_gather(rows, groups);
}

/* Text whose groups all get a colour; else text that repeats at all; else numbers, likewise, and
 * last any that vary. Row names count as text, and must repeat. */
static bool choose_label(const choices *from, sample *rows, label_groups *groups, size_t *chosen) {
    const size_t few = min_size(MOST_GROUPS, 3 * rows->count / 4);
    const struct {
        bool numbers;
        size_t most;
    } wishes[] = {{false, few}, {false, rows->count / 2}, {true, few}, {true, rows->count}};
    for (size_t i = 0; i < COUNT_OF(wishes); i++)
        for (*chosen = 0; *chosen <= from->label_count; ++*chosen) {
            take_labels(from, *chosen, rows, groups);
            const bool numbers = groups->are_numbers && *chosen < from->label_count;
            if (numbers == wishes[i].numbers && groups->count >= 2 &&
                groups->count <= wishes[i].most)
                return true;
        }
    return false;
}

/* `count` if it is not there. */
static size_t find_name(const char *const *names, size_t count, size_t first, const char *name) {
    while (first < count && strcmp(names[first], name) != 0)
        first++;
    return first;
}

static void suggest_names(const choices *from, const char *name, failure *error) {
    const char *offered[MOST_SUGGESTED];
    for (size_t count = 0; count < MOST_SUGGESTED; count++) {
        suggestion best = {.typed = name};
        for (size_t i = 0; i < from->label_count + from->column_count; i++) {
            const char *known =
                i < from->label_count ? from->labels[i] : from->columns[i - from->label_count];
            if (find_name(offered, count, 0, known) == count)
                suggestion_offer(&best, known);
        }
        if (!best.nearest)
            return;
        offered[count] = best.nearest;
        failure_describe(error, "%s%s '%s'", error->message,
                         count ? "," : "; the nearest:", best.nearest);
    }
}

static status refuse_name(const choices *from, const char *name, failure *error) {
    failure_describe(error, "--label %s: the fit has no label or data column of that name", name);
    suggest_names(from, name, error);
    const char *kept = results_text(from->fit, "settings/top-columns");
    failure_hint(error, "%schoose from:",
                 *kept >= '1' && *kept <= '9'
                     ? "if --top-columns left it out, fit again with --drop NAME, which keeps it "
                       "as a label. Or "
                     : "");
    const size_t listed = min_size(from->label_count, MOST_HINTED);
    for (size_t j = 0; j < listed + results_have(from->fit, "names/rows"); j++) {
        const failure before = *error;
        failure_hint(error, "%s '%.40s',", before.hint, j < listed ? from->labels[j] : "rows");
    }
    const failure before = *error;
    failure_hint(error, "%s%s a data column such as '%.40s'", before.hint,
                 listed < from->label_count ? " ...," : "",
                 from->column_count ? from->columns[0] : "");
    return STATUS_BAD_INPUT;
}

static status read_observed(const results *fit, size_t column, sample *rows, failure *error) {
    static const char *const names[] = {"shown/data", NULL};
    const size_t D = results_length(fit, 'D'), total = results_length(fit, 'W'),
                 most = results_rows_within(fit, names, PIECE_BYTES);
    for (size_t i = 0; i < rows->count;) {
        const size_t first = rows->points[i].place, count = min_size(most, total - first);
        bundle piece = {0};
        const status result = results_read(fit, names, (row_range){first, 1, count}, &piece, error);
        for (; result == STATUS_OK && i < rows->count && rows->points[i].place < first + count; i++)
            rows->points[i].value =
                bundle_doubles(&piece, names[0])[(rows->points[i].place - first) * D + column];
        bundle_free(&piece);
        TRY(result);
    }
    return STATUS_OK;
}

static status read_fitted(page *sheet, const results *fit, size_t column, sample *rows,
                          failure *error) {
    double *values = pool_doubles(&sheet->memory, rows->count, 1);
    TRY(pool_check(&sheet->memory, error));
    TRY(derived_fitted(fit, column, rows->means, rows->count, values, error));
    for (size_t i = 0; i < rows->count; i++)
        rows->points[i].value = values[i];
    return STATUS_OK;
}

static bool any_overflowed(const sample *rows) {
    for (size_t i = 0; i < rows->count; i++)
        if (isinf(rows->points[i].value))
            return true;
    return false;
}

static status colour_by_column(page *sheet, const choices *from, size_t column, sample *rows,
                               colouring *out, failure *error) {
    const results *fit = from->fit;
    const bool is_kept = results_have(fit, "shown/data") && results_have(fit, "shown/rows");
    if (is_kept)
        TRY(read_observed(fit, column, rows, error));
    out->is_fitted = !is_kept || any_overflowed(rows);
    if (out->is_fitted)
        TRY(read_fitted(sheet, fit, column, rows, error));
    out->is_column = true;
    out->title = from->columns[column];
    for (size_t d = column + 1; d < from->column_count; d++)
        out->namesakes += strcmp(from->columns[d], out->title) == 0;
    const char *prepared = results_text(fit, "settings/preprocess");
    const bool is_prepared = *prepared && strcmp(prepared, "none") != 0;
    snprintf(out->note.text, sizeof out->note.text, "%s%s%.40s",
             out->is_fitted ? "fitted" : "observed", is_prepared ? ", " : "",
             is_prepared ? prepared : "");
    palette_by_value(sheet, rows, out);
    return pool_check(&sheet->memory, error);
}

status colouring_choose(page *sheet, const results *fit, const char *name, sample *rows,
                        colouring *out, failure *error) {
    const choices from = {.fit = fit,
                          .labels = page_names(sheet, fit, 'L'),
                          .columns = page_names(sheet, fit, 'D'),
                          .label_count =
                              results_have(fit, "names/labels") ? results_length(fit, 'L') : 0,
                          .column_count = results_length(fit, 'D')};
    label_groups groups = {.of = pool_take(&sheet->memory, rows->count, sizeof(point_group))};
    *out = (colouring){0};
    TRY(pool_check(&sheet->memory, error));
    size_t chosen = find_name(from.labels, from.label_count, 0, name);
    if (!*name) {
        if (!choose_label(&from, rows, &groups, &chosen)) {
            for (size_t i = 0; i < rows->count; i++)
                rows->points[i].label = "";
            return STATUS_OK;
        }
    } else if (chosen < from.label_count ||
               (strcmp(name, "rows") == 0 && results_have(fit, "names/rows"))) {
        take_labels(&from, chosen, rows, &groups);
    } else {
        size_t column = find_name(from.columns, from.column_count, 0, name);
        if (column == from.column_count && strncmp(name, NUMBERED, strlen(NUMBERED)) == 0)
            column = find_name(from.columns, from.column_count, 0, name + strlen(NUMBERED));
        return column < from.column_count ? colour_by_column(sheet, &from, column, rows, out, error)
                                          : refuse_name(&from, name, error);
    }
    out->title = chosen < from.label_count ? from.labels[chosen] : "row name";
    out->hides_column =
        find_name(from.columns, from.column_count, 0, out->title) < from.column_count;
    palette_by_label(sheet, &groups, rows, out);
    return pool_check(&sheet->memory, error);
}
