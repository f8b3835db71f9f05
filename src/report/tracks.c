#include "report/tracks.h"

#include <string.h>

#include "base/numbers.h"

enum { MOST_ROWS = 7200, MOST_IN_ONE = 1500 };

static const char *const SEQUENCES[] = {"time/sequence", NULL};
static const char *const ARRAYS[] = {"time/time", "params/latent_mean", "params/latent_var", NULL};

/* Into the page's memory. */
static status read_rows(page *sheet, const results *fit, const char *const *names, size_t first,
                        size_t count, bundle *piece, failure *error) {
    *piece = (bundle){0};
    const status result = results_read(fit, names, (row_range){first, 1, count}, piece, error);
    pool_absorb(&sheet->memory, &piece->memory);
    return result;
}

/* Of the sequence that holds `row`: from its start, if that is near. */
static status find_rows(page *sheet, const results *fit, size_t row, size_t most, row_range *found,
                        double *number, bool *is_cut, failure *error) {
    const size_t first = row - min_size(row, most),
                 count = min_size(results_length(fit, 'N'), row + most + 1) - first;
    bundle piece;
    TRY(read_rows(sheet, fit, SEQUENCES, first, count, &piece, error));
    const double *sequence = bundle_doubles(&piece, SEQUENCES[0]);
    size_t begin = row - first, end = begin;
    *number = sequence[begin];
    while (begin > 0 && sequence[begin - 1] == *number)
        begin--;
    while (end < count && sequence[end] == *number)
        end++;
    *is_cut = end - begin > most;
    *found = (row_range){first + begin, 1, min_size(most, end - begin)};
    return STATUS_OK;
}

static bool look_alike(marker a, marker b) {
    return strcmp(a.fill.text, b.fill.text) == 0 && a.shape == b.shape;
}

static size_t count_tracks(const track_set *set, marker look) {
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += look_alike(set->of[i].look, look);
    return count;
}

static bool has_one_label(const sample *rows, row_range range, const sample_point *like) {
    for (const sample_point *point = rows->points; point < rows->points + rows->count; point++)
        if (point->row - range.first < range.count && !look_alike(point->look, like->look))
            return false;
    return true;
}

static status add_track(page *sheet, const results *fit, const sample *rows,
                        const sample_point *probe, size_t most, track_set *set, failure *error) {
    row_range range;
    double number;
    bool is_cut;
    TRY(find_rows(sheet, fit, probe->row, most, &range, &number, &is_cut, error));
    if (set->count > 0 && set->of[set->count - 1].sequence == number)
        return STATUS_OK;
    bundle piece;
    TRY(read_rows(sheet, fit, ARRAYS, range.first, range.count, &piece, error));
    set->of[set->count++] = (track){range.count,
                                    bundle_doubles(&piece, ARRAYS[0]),
                                    bundle_doubles(&piece, ARRAYS[1]),
                                    bundle_doubles(&piece, ARRAYS[2]),
                                    number,
                                    probe->look};
    set->are_cut |= is_cut;
    if (!has_one_label(rows, range, probe))
        set->colours.title = NULL;
    return STATUS_OK;
}

/* The rows that the latent space shows lead to the sequences, and give them their colours. */
status tracks_read(page *sheet, const results *fit, track_set *out, failure *error) {
    sample rows;
    bundle last;
    *out = (track_set){0};
    TRY(read_rows(sheet, fit, SEQUENCES, results_length(fit, 'N') - 1, 1, &last, error));
    TRY(sample_read(sheet, fit, &rows, error));
    TRY(colouring_choose(sheet, fit, sheet->label, &rows, &out->colours, error));
    out->sequences = *bundle_doubles(&last, SEQUENCES[0]) + 1;
    const size_t most =
        min_size(MOST_IN_ONE, MOST_ROWS / (size_t)fmin(MOST_TRACKS, out->sequences));
    for (size_t i = 0; i < MOST_TRACKS; i++)
        TRY(add_track(sheet, fit, &rows, &rows.points[i * rows.count / MOST_TRACKS], most, out,
                      error));
    for (size_t i = 0; !out->colours.title && i < out->count; i++)
        out->of[i].look = series_marker((int)(i % SERIES_COLOURS));
    out->colours.counts_lines = true;
    for (size_t i = 0; i < out->colours.group_count; i++)
        out->colours.groups[i].points = count_tracks(out, out->colours.groups[i].look);
    out->colours.other_points = count_tracks(out, series_marker(SERIES_OTHER));
    return STATUS_OK;
}
