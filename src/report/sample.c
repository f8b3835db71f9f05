#include "report/sample.h"

#include <string.h>

#include "base/numbers.h"
#include "models/shown.h"

enum { PIECE_BYTES = 4 << 20, MOST_TEXT_BYTES = 64 << 20 };

static const char *const ARRAYS[] = {"params/latent_mean", "params/latent_var", "names/rows",
                                     "names/labels", NULL};

/* Among those that the file lists, if it does, since it has the entries of no others. */
static status choose_rows(const results *fit, size_t most, pool *memory, sample *rows,
                          bundle *piece, failure *error) {
    const size_t total = results_length(fit, 'N'),
                 listed = results_have(fit, "shown/rows") ? results_length(fit, 'W') : total;
    if (listed == 0 || listed > total)
        return REFUSE(error, "%s: /shown/rows lists %zu of %zu rows", fit->path.text, listed,
                      total);
    TRY(results_read(fit, (const char *[]){"shown/rows", NULL}, (row_range){0, 1, listed}, piece,
                     error));
    const double *numbers = bundle_doubles(piece, "shown/rows");
    *rows = (sample){.count = min_size(listed, most)};
    rows->points = pool_take(memory, rows->count, sizeof *rows->points);
    TRY(pool_check(memory, error));
    for (size_t i = 0; i < rows->count; i++) {
        const size_t place = shown_row(i, rows->count, listed);
        const double row = numbers ? floor(numbers[place]) : (double)place;
        if (row >= (double)total || (i > 0 && row <= (double)rows->points[i - 1].row))
            return REFUSE(error, "%s: /shown/rows should rise, and stay below %zu", fit->path.text,
                          total);
        rows->points[i] = (sample_point){.row = (size_t)row,
                                         .place = place,
                                         .label = "",
                                         .value = NAN,
                                         .look = series_marker(0)};
    }
    return STATUS_OK;
}

void sample_shuffle(sample *rows) {
    for (size_t i = rows->count; i > 1; i--) {
        sample_point *other = &rows->points[random_bits(0, STREAM_THINNING, i, 1) % i];
        const sample_point kept = *other;
        *other = rows->points[i - 1];
        rows->points[i - 1] = kept;
    }
}

static const char *copy_texts(page *sheet, const array *item, size_t row) {
    const size_t bytes = item ? array_row_length(item) * item->width : 0;
    char *copy = pool_take(&sheet->memory, bytes + 1, 1);
    if (copy && item)
        memcpy(copy, (const char *)item->data + row * bytes, bytes);
    return copy;
}

/* mean, var: [Q] */
static void take_point(page *sheet, const bundle *piece, size_t row, double *mean, double *var,
                       sample_point *point) {
    const size_t Q = bundle_extent(piece, "params/latent_mean", 1);
    const double *vars = bundle_doubles(piece, "params/latent_var");
    point->mean =
        memcpy(mean, bundle_doubles(piece, "params/latent_mean") + row * Q, Q * sizeof *mean);
    point->var = vars ? memcpy(var, vars + row * Q, Q * sizeof *var) : var;
    point->name = copy_texts(sheet, bundle_find(piece, "names/rows"), row);
    point->labels = copy_texts(sheet, bundle_find(piece, "names/labels"), row);
}

status sample_read(page *sheet, const results *fit, sample *rows, failure *error) {
    const size_t Q = results_length(fit, 'Q'),
                 most = min_size(MOST_SHOWN_ROWS,
                                 results_rows_within(fit, ARRAYS + 2, MOST_TEXT_BYTES)),
                 piece_rows = results_rows_within(fit, ARRAYS, PIECE_BYTES);
    bundle piece = {0};
    status result = choose_rows(fit, most, &sheet->memory, rows, &piece, error);
    bundle_free(&piece);
    TRY(result);
    sample_point *points = rows->points;
    double *vars = pool_doubles(&sheet->memory, rows->count, Q);
    rows->means = pool_doubles(&sheet->memory, rows->count, Q);
    TRY(pool_check(&sheet->memory, error));
    for (size_t i = 0, end = 0; i < rows->count;) {
        const size_t first = points[i].row;
        while (end < rows->count && points[end].row - first < piece_rows)
            end++;
        piece = (bundle){0};
        result = results_read(fit, ARRAYS, (row_range){first, 1, points[end - 1].row - first + 1},
                              &piece, error);
        for (; result == STATUS_OK && i < end; i++)
            take_point(sheet, &piece, points[i].row - first, rows->means + i * Q, vars + i * Q,
                       &points[i]);
        bundle_free(&piece);
        TRY(result);
    }
    return pool_check(&sheet->memory, error);
}
