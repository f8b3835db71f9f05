#include "report/export.h"

#include <string.h>

#include "base/numbers.h"
#include "io/csv_write.h"
#include "report/results.h"

enum { MOST_PARTS = 4, PIECE_BYTES = 4 << 20 };

/* Arrays side by side. It is written if the first is there, and has that one's rows. */
typedef struct {
    const char *file;
    const char *parts[MOST_PARTS + 1];
} sheet;

static const sheet SHEETS[] = {
    {"latents.csv", {"params/latent_mean", "params/latent_var", "names/labels"}},
    {"latents.csv", {"latent_mean", "latent_var", "names/labels"}},
    {"latent_mean.csv", {"params/latent_mean"}},
    {"latent_mean.csv", {"latent_mean"}},
    {"relevance.csv", {"params/ard", "information", "sensitivity", "active"}},
    {"explained.csv", {"explained"}},
    {"A.csv", {"params/A"}},
    {"row_precision.csv", {"params/row_precision"}},
    {"column_precision.csv", {"params/column_precision", "active_factors"}},
    {"hidden_units.csv", {"params/hidden_mean", "active_hidden"}},
    {"trace.csv", {"trace/objective", "trace/evaluations"}},
    {"mean.csv", {"mean"}},
    {"var.csv", {"var"}},
    {"log_density.csv", {"log_density", "names/labels"}},
    {"hidden_inputs.csv", {"hidden_inputs"}},
    {"Y.csv", {"Y"}},
    {"X.csv", {"X"}},
    {"true_latents.csv", {"truth/latents"}},
    {"true_hidden_inputs.csv", {"truth/hidden_inputs"}},
    {"true_A.csv", {"truth/A"}},
};

static char row_axis(const sheet *table) {
    return results_axes(table->parts[0])[0];
}

static size_t part_columns(const results *found, const char *part) {
    return results_have(found, part) ? array_row_length(bundle_find(&found->arrays, part)) : 0;
}

static bool is_wanted(const results *found, const sheet *table) {
    return part_columns(found, table->parts[0]) > 0 && results_length(found, row_axis(table)) > 0;
}

/* The empty corner is how pandas, R and our own reader tell that row names follow. */
static void write_header(csv_file *file, const results *found, const sheet *table) {
    csv_text(file, "");
    for (const char *const *part = table->parts; *part; part++) {
        const char axis = results_axes(*part)[1], *own_name = basename(*part);
        for (size_t j = 0; j < part_columns(found, *part); j++) {
            phrase spare;
            if (strcmp(own_name, "latent_var") == 0) {
                snprintf(spare.text, sizeof spare.text, "latent_var_%zu", j + 1);
                csv_text(file, spare.text);
            } else {
                csv_text(file, axis ? results_name(found, axis, j, '_', &spare) : own_name);
            }
        }
    }
    csv_end_row(file);
}

static void write_cells(csv_file *file, const array *item, size_t row) {
    const size_t columns = array_row_length(item);
    for (size_t cell = row * columns; cell < (row + 1) * columns; cell++)
        if (item->type == ELEMENT_TEXT)
            csv_text(file, (const char *)item->data + cell * item->width);
        else
            csv_number(file, ((const double *)item->data)[cell]);
}

static void write_piece(csv_file *file, const results *found, const sheet *table,
                        const bundle *piece, row_range rows) {
    const char axis = row_axis(table);
    const array *row_names = bundle_find(piece, "names/rows");
    for (size_t row = 0; row < rows.count; row++) {
        const size_t index = rows.first + row;
        phrase spare;
        if (row_names)
            write_cells(file, row_names, row);
        else if (axis == 'N' || axis == 'T')
            csv_number(file, (double)(index + 1));
        else
            csv_text(file, results_name(found, axis, index, '_', &spare));
        for (const char *const *part = table->parts; *part; part++)
            if (bundle_find(piece, *part))
                write_cells(file, bundle_find(piece, *part), row);
        csv_end_row(file);
    }
}

static status write_rows(csv_file *file, const results *found, const sheet *table, failure *error) {
    const char *with_names[MOST_PARTS + 2] = {"names/rows"};
    memcpy(with_names + 1, table->parts, sizeof table->parts);
    const char *const *names = row_axis(table) == 'N' ? with_names : table->parts;
    const size_t total = results_length(found, row_axis(table));
    const size_t most = results_rows_within(found, names, PIECE_BYTES);
    status result = STATUS_OK;
    for (size_t first = 0; first < total && result == STATUS_OK && !ferror(file->out.stream);
         first += most) {
        const row_range rows = {first, 1, min_size(most, total - first)};
        bundle piece = {0};
        result = results_read(found, names, rows, &piece, error);
        if (result == STATUS_OK)
            write_piece(file, found, table, &piece, rows);
        bundle_free(&piece);
    }
    return result;
}

static status write_sheet(const results *found, const sheet *table, const char *path,
                          const logger *log, failure *error) {
    csv_file file;
    TRY(csv_open(&file, path, error));
    write_header(&file, found, table);
    const status result = write_rows(&file, found, table, error);
    if (result != STATUS_OK) {
        csv_discard(&file);
        return result;
    }
    TRY(csv_commit(&file, error));
    const size_t rows = results_length(found, row_axis(table));
    size_t columns = 0;
    for (const char *const *part = table->parts; *part; part++)
        columns += part_columns(found, *part);
    log_note(log, "Wrote %s: %zu row%s x %zu column%s.", path, rows, text_plural(rows), columns,
             text_plural(columns));
    return STATUS_OK;
}

static file_path target_of(const sheet *table, const char *source, const char *folder) {
    return *folder ? path_join(folder, table->file) : results_beside(source, table->file);
}

static status write_sheets(const results *found, const char *source, const char *folder,
                           const logger *log, failure *error) {
    size_t wanted = 0;
    for (const sheet *table = SHEETS; table < SHEETS + COUNT_OF(SHEETS); table++)
        if (is_wanted(found, table)) {
            TRY(results_check_target(found, target_of(table, source, folder).text, error));
            wanted++;
        }
    if (wanted == 0) {
        failure_describe(error, "%s holds no tables to export", found->path.text);
        failure_hint(error, "give a run folder, or a file that fit, predict or simulate wrote");
        return STATUS_BAD_INPUT;
    }
    for (const sheet *table = SHEETS; table < SHEETS + COUNT_OF(SHEETS); table++)
        if (is_wanted(found, table))
            TRY(write_sheet(found, table, target_of(table, source, folder).text, log, error));
    return STATUS_OK;
}

status export_write(const char *source, const char *folder, const logger *log, failure *error) {
    results found;
    status result = results_open_source(source, &found, error);
    if (result == STATUS_OK)
        result = write_sheets(&found, source, folder, log, error);
    results_close(&found);
    return result;
}
