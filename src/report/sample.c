#include "report/sample.h"

#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"

enum { MOST_POINTS = 4000, PIECE_BYTES = 4 << 20, MOST_TEXT_BYTES = 64 << 20 };

static const char *const ARRAYS[] = {"params/latent_mean", "params/latent_var", "names/rows",
                                     "names/labels", NULL};

/* A fixed step would show one class alone of rows that take turns. */
static void choose_rows(size_t total, sample *rows) {
    for (size_t i = 0; i < rows->count; i++) {
        const size_t first = i * total / rows->count, end = (i + 1) * total / rows->count;
        rows->points[i].row = first + random_bits(0, STREAM_THINNING, i, 0) % (end - first);
    }
}

static void shuffle(sample *rows) {
    for (size_t i = rows->count; i > 1; i--) {
        sample_point *other = &rows->points[random_bits(0, STREAM_THINNING, i, 1) % i];
        const sample_point kept = *other;
        *other = rows->points[i - 1];
        rows->points[i - 1] = kept;
    }
}

static const char *copy_cells(page *sheet, const array *item, size_t row) {
    const size_t bytes = item ? array_row_length(item) * item->width : 0;
    char *copy = pool_take(&sheet->memory, bytes + 1, 1);
    if (copy && item)
        memcpy(copy, (const char *)item->data + row * bytes, bytes);
    return copy;
}

static void take_point(page *sheet, const bundle *piece, size_t row, const size_t *dims,
                       size_t dim_count, sample_point *point) {
    const size_t Q = bundle_extent(piece, "params/latent_mean", 1);
    const double *mean = bundle_doubles(piece, "params/latent_mean"),
                 *var = bundle_doubles(piece, "params/latent_var");
    for (size_t j = 0; j < dim_count; j++) {
        point->mean[j] = mean[row * Q + dims[j]];
        point->deviation[j] = var ? sqrt(var[row * Q + dims[j]]) : 0;
    }
    point->name = copy_cells(sheet, bundle_find(piece, "names/rows"), row);
    point->labels = copy_cells(sheet, bundle_find(piece, "names/labels"), row);
}

status sample_read(page *sheet, const results *fit, const size_t *dims, size_t dim_count,
                   sample *rows, failure *error) {
    const size_t total = results_length(fit, 'N');
    const size_t most =
        min_size(MOST_POINTS, results_rows_within(fit, ARRAYS + 2, MOST_TEXT_BYTES));
    const size_t piece_rows = results_rows_within(fit, ARRAYS, PIECE_BYTES);
    *rows = (sample){.count = min_size(total, most)};
    sample_point *points = rows->points = pool_take(&sheet->memory, rows->count, sizeof *points);
    TRY(pool_check(&sheet->memory, error));
    choose_rows(total, rows);
    for (size_t i = 0, end = 0; i < rows->count;) {
        const size_t first = points[i].row;
        while (end < rows->count && points[end].row - first < piece_rows)
            end++;
        bundle piece = {0};
        const status result = results_read(
            fit, ARRAYS, (row_range){first, 1, points[end - 1].row - first + 1}, &piece, error);
        for (; result == STATUS_OK && i < end; i++)
            take_point(sheet, &piece, points[i].row - first, dims, dim_count, &points[i]);
        bundle_free(&piece);
        TRY(result);
    }
    shuffle(rows);
    return pool_check(&sheet->memory, error);
}

/* "2" comes before "16". */
static int by_label(const void *a, const void *b) {
    return strverscmp(((const sample_group *)a)->label, ((const sample_group *)b)->label);
}

static int by_falling_size(const void *left, const void *right) {
    const sample_group *a = left, *b = right;
    return a->points == b->points ? by_label(a, b) : a->points < b->points ? 1 : -1;
}

/* Labels the points by a column; the one past the last is the row names. Returns how many groups
 * that makes, and puts them in `groups`. */
static size_t gather(const results *fit, size_t column, sample *rows, sample_group *groups) {
    const array *labels = bundle_find(&fit->arrays, "names/labels");
    const bool is_label = labels && column < results_length(fit, 'L');
    size_t labelled = 0, count = 0;
    for (sample_point *point = rows->points; point < rows->points + rows->count; point++) {
        point->label = is_label ? point->labels + column * labels->width : point->name;
        if (*point->label)
            groups[labelled++] = (sample_group){point->label, 1};
    }
    qsort(groups, labelled, sizeof *groups, by_label);
    for (size_t i = 0; i < labelled; i++)
        if (count > 0 && by_label(&groups[count - 1], &groups[i]) == 0)
            groups[count - 1].points++;
        else
            groups[count++] = groups[i];
    return count;
}

/* The first column whose groups all get a colour, else the first whose labels repeat at all. */
static bool choose_column(const results *fit, size_t columns, sample *rows, sample_group *groups,
                          size_t *chosen) {
    const size_t limits[] = {min_size(MOST_GROUPS, 3 * rows->count / 4), rows->count / 2};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        for (*chosen = 0; *chosen <= columns; ++*chosen) {
            const size_t count = gather(fit, *chosen, rows, groups);
            if (count >= 2 && count <= limits[i])
                return true;
        }
    return false;
}

static status find_column(const results *fit, const char *const *names, size_t columns,
                          const char *label, size_t *chosen, failure *error) {
    const bool has_row_names = results_have(fit, "names/rows");
    for (*chosen = 0; *chosen < columns; ++*chosen)
        if (strcmp(names[*chosen], label) == 0)
            return STATUS_OK;
    if (has_row_names && strcmp(label, "rows") == 0)
        return STATUS_OK;
    failure_describe(error, "--label %s: the data had no text column of that name", label);
    failure_hint(error, columns || has_row_names ? "choose from:" : "they had no text at all");
    for (size_t j = 0; j < columns + has_row_names; j++) {
        const failure before = *error;
        failure_hint(error, "%s%s '%s'", before.hint, j ? "," : "",
                     j < columns ? names[j] : "rows");
    }
    return STATUS_BAD_INPUT;
}

/* Past MOST_GROUPS, shapes would not help: the commonest get a colour each. */
static void keep_commonest(sample_group *groups, size_t count, sample *rows) {
    rows->group_count = count <= MOST_GROUPS ? count : SERIES_COLOURS;
    rows->other_labels = count - rows->group_count;
    qsort(groups, count, sizeof *groups, by_falling_size);
    qsort(groups, rows->group_count, sizeof *groups, by_label);
    memcpy(rows->groups, groups, rows->group_count * sizeof *groups);
    for (sample_point *point = rows->points; point < rows->points + rows->count; point++) {
        const sample_group *group = bsearch(&(sample_group){.label = point->label}, groups,
                                            rows->group_count, sizeof *groups, by_label);
        point->series = group ? (int)(group - groups) : SERIES_OTHER;
        rows->other_points += !group;
    }
}

status sample_colour(page *sheet, const results *fit, const char *label, sample *rows,
                     failure *error) {
    const size_t columns = results_have(fit, "names/labels") ? results_length(fit, 'L') : 0;
    const char **names = page_names(sheet, fit, 'L');
    sample_group *groups = pool_take(&sheet->memory, rows->count, sizeof *groups);
    TRY(pool_check(&sheet->memory, error));
    size_t chosen = 0;
    if (*label)
        TRY(find_column(fit, names, columns, label, &chosen, error));
    else if (!choose_column(fit, columns, rows, groups, &chosen))
        return STATUS_OK;
    rows->coloured_by = chosen < columns ? names[chosen] : "row name";
    keep_commonest(groups, gather(fit, chosen, rows, groups), rows);
    return STATUS_OK;
}
