#include "io/formats/hdf5_frame.h"

#include <stdio.h>

#include "base/numbers.h"
#include "io/formats/hdf5_convention.h"
#include "io/formats/hdf5_lzf.h"

/* Null if the file's convention has no frames. */
static const hdf5_convention *recognise(hid_t file, const char *path) {
    return H5AD_CONVENTION.recognises(file, path)   ? &H5AD_CONVENTION
           : LOOM_CONVENTION.recognises(file, path) ? &LOOM_CONVENTION
                                                    : NULL;
}

static bool is_frame(const hdf5_convention *convention, hid_t file, const char *name) {
    const hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    const bool is_group = hdf5_is_group(object);
    H5Oclose(object);
    return is_group && convention->is_frame(file, name);
}

static bool names_array(hid_t file, const char *frame_path, const char *name,
                        bool prefers_columns) {
    const hid_t frame = H5Oopen(file, frame_path, H5P_DEFAULT),
                object = H5Oopen(frame, name, H5P_DEFAULT);
    const bool is_array = hdf5_is_numeric(hdf5_class(object));
    const bool is_column = hdf5_length(object) >= 0 && !hdf5_column_is_piece(frame, name);
    H5Oclose(object);
    H5Oclose(frame);
    return is_array && !(prefers_columns && is_column);
}

static frame_name find_named(const hdf5_convention *convention, hid_t file, const char *name,
                             bool prefers_columns) {
    const char *start = name + strspn(name, "/"),
               *group = convention_implied_group(convention, file, start);
    for (const char *end = start; *end;) {
        end = strchrnul(end + 1, '/');
        frame_name found = {.columns_start = (size_t)(end - name) + (*end == '/')};
        snprintf(found.path, sizeof found.path, "%s%.*s", group, (int)(end - start), start);
        if (!is_frame(convention, file, found.path))
            continue;
        return names_array(file, found.path, name + found.columns_start, prefers_columns)
                   ? (frame_name){0}
                   : found;
    }
    return (frame_name){0};
}

static frame_name find_of_rows(const hdf5_convention *convention, hid_t file,
                               const table_request *request) {
    const hdf5_word name = convention_table_name(convention, file, request->name);
    hdf5_names names = {0};
    convention->locate_names(&(hdf5_place){request, file, H5I_INVALID_HID, name.text},
                             &(hdf5_matrix){.by_column = true}, &names);
    frame_name found = {0};
    if (is_frame(convention, file, names.frames[0].text))
        memcpy(found.path, names.frames[0].text, sizeof found.path);
    return found;
}

static frame_name find_further(const hdf5_convention *convention, hid_t file,
                               const table_request *request) {
    const hdf5_word name = convention_table_name(convention, file, request->name);
    frame_name found = {0};
    if (hdf5_has(file, name.text) &&
        (strcmp(basename(name.text), convention->main_table) != 0 || strstr(name.text, "raw/")))
        memcpy(found.path, name.text, sizeof found.path);
    return found;
}

typedef enum { ASK_COLUMNS, ASK_COLUMNS_FIRST, ASK_ROWS, ASK_FURTHER } question;

static frame_name ask(const table_request *request, question asked) {
    frame_name found = {0};
    if (comm_is_root(request->ranks)) {
        const hdf5_silence kept = hdf5_hush();
        const hid_t file = hdf5_open(request->path);
        const hdf5_convention *convention = recognise(file, request->path);
        if (convention)
            found = asked == ASK_ROWS ? find_of_rows(convention, file, request)
                    : asked == ASK_FURTHER
                        ? find_further(convention, file, request)
                        : find_named(convention, file, request->name, asked == ASK_COLUMNS_FIRST);
        H5Fclose(file);
        hdf5_unhush(kept);
    }
    comm_broadcast(request->ranks, &found, sizeof found);
    return found;
}

frame_name frame_named(const table_request *request, bool prefers_columns) {
    return request->name ? ask(request, prefers_columns ? ASK_COLUMNS_FIRST : ASK_COLUMNS)
                         : (frame_name){0};
}

frame_name frame_of_rows(const table_request *request) {
    return request->transpose ? (frame_name){0} : ask(request, ASK_ROWS);
}

frame_name frame_further_table(const table_request *request) {
    return request->transpose ? (frame_name){0} : ask(request, ASK_FURTHER);
}

static bool is_label(hdf5_column column) {
    const H5T_class_t class = hdf5_class(column.texts);
    return hdf5_column_length(column) >= 0 &&
           (column.codes >= 0 || class == H5T_STRING || class == H5T_ENUM);
}

/* The numeric columns of a frame. They are counted first, and then named. */
typedef struct {
    const char *index;
    int64_t rows;
    text_list names;
    size_t count, longest;
} numeric_columns;

static herr_t list_column(hid_t frame, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    numeric_columns *found = context;
    if (strlen(name) > LIMIT_NAME_BYTES || strcmp(name, found->index) == 0 ||
        hdf5_column_is_piece(frame, name))
        return 0;
    const hdf5_column column = hdf5_column_open(frame, name);
    if (found->rows < 0)
        found->rows = hdf5_column_length(column);
    if (!is_label(column) && hdf5_is_numeric(hdf5_class(column.texts)) && found->rows >= 0 &&
        hdf5_column_length(column) == found->rows) {
        if (found->count < found->names.count)
            snprintf(text_at(&found->names, found->count), found->names.width, "%s", name);
        found->count++;
        found->longest = max_size(found->longest, strlen(name));
    }
    hdf5_column_close(column);
    return 0;
}

/* HDF5 lists PC1, PC10, PC2. This puts those that `order` has first, in its order. */
static void follow_order(const text_list *order, text_list *names, pool *scratch) {
    const text_list listed = {pool_take(scratch, names->count, names->width), names->count,
                              names->width};
    bool *is_placed = pool_take(scratch, names->count, sizeof *is_placed);
    if (scratch->failed || names->count == 0)
        return;
    memcpy(listed.entries, names->entries, names->count * names->width);
    for (size_t i = 0, next = 0; i < order->count + listed.count; i++) {
        const size_t place =
            i < order->count ? text_find(&listed, text_at(order, i)) : i - order->count;
        if (place == listed.count || is_placed[place])
            continue;
        is_placed[place] = true;
        memcpy(text_at(names, next++), text_at(&listed, place), names->width);
    }
}

static status list_numeric(hid_t frame, const char *index, const char *source, pool *memory,
                           pool *scratch, numeric_columns *found, failure *error) {
    const hdf5_column names = hdf5_column_open(frame, index);
    const hdf5_word declared = hdf5_text_attribute(frame, "_index");
    *found = (numeric_columns){.rows = hdf5_column_length(names),
                               .index = *index           ? index
                                        : *declared.text ? declared.text
                                                         : "_index"};
    hdf5_column_close(names);
    bool listed = H5Lvisit(frame, H5_INDEX_NAME, H5_ITER_INC, list_column, found) >= 0;
    const size_t count = found->count, width = count ? found->longest + 1 : 0;
    found->names = (text_list){pool_take(memory, count, width), count, width};
    found->count = 0;
    listed = listed && found->names.entries &&
             H5Lvisit(frame, H5_INDEX_NAME, H5_ITER_INC, list_column, found) >= 0;
    found->index = NULL;
    TRY(pool_check(memory, error));
    if (!listed || found->rows < 0)
        return REFUSE(error, "%s has no columns that can be read", source);
    const text_list order = hdf5_texts_attribute(frame, "column-order", scratch);
    follow_order(&order, &found->names, scratch);
    return pool_check(scratch, error);
}

static status read_column(hdf5_column column, const table_request *request, shard rows,
                          double *numbers, bool *lacks, failure *error) {
    if (rows.count > 0 &&
        !hdf5_read_numbers(column.texts, request->wants_low_bits, (hsize_t[]){rows.first, 0, 0},
                           (hsize_t[]){rows.count, 1, 1}, numbers))
        return hdf5_refuse_unreadable(column.texts, request->path, error);
    return hdf5_column_read_mask(column, rows.first, rows.count, lacks, request->path, error);
}

static status fill(const hdf5_place *place, table *out, pool *scratch, failure *error) {
    const size_t rows = out->rows.count;
    double *numbers = pool_doubles(scratch, rows, 1);
    bool *lacks = pool_take(scratch, rows, sizeof *lacks);
    TRY(pool_check(scratch, error));
    for (size_t d = 0; d < out->columns; d++) {
        const hdf5_column column = hdf5_column_open(place->object, text_at(&out->column_names, d));
        const status result = read_column(column, place->request, out->rows, numbers, lacks, error);
        hdf5_column_close(column);
        TRY(result);
        for (size_t n = 0; n < rows; n++)
            out->values[n * out->columns + d] = lacks[n] ? NAN : numbers[n];
    }
    return STATUS_OK;
}

static status read_opened(const hdf5_place *place, const char *frame, table *out, pool *scratch,
                          failure *error) {
    const table_request *request = place->request;
    const comm *ranks = request->ranks;
    const hdf5_convention *convention = recognise(place->file, request->path);
    const hdf5_matrix no_matrix = {0};
    hdf5_names names = {0};
    if (convention)
        convention->locate_names(place, &no_matrix, &names);
    names.frames[0] = hdf5_format("%s", frame);
    names.frames[1] = (hdf5_word){{0}};
    names.is_label = is_label;
    numeric_columns numeric;
    status result = list_numeric(place->object, names.indexes[0].text, out->source, &out->memory,
                                 scratch, &numeric, error);
    TRY(comm_agree(ranks, hdf5_true_cause(result, request->path, error), error));
    const stored_shape shape = {
        .rows = (uint64_t)numeric.rows, .columns = numeric.count, .may_lack_numbers = true};
    window mine;
    TRY(hdf5_allocate_named(request, place->file, &names, shape, out, &mine, error));
    out->column_names = numeric.names;
    result = fill(place, out, scratch, error);
    TRY(comm_agree(ranks, hdf5_true_cause(result, request->path, error), error));
    if (convention && convention->finish)
        convention->finish(place, &no_matrix, out);
    return STATUS_OK;
}

status frame_read(const table_request *request, const char *frame, table *out, failure *error) {
    char source[MESSAGE_BYTES];
    snprintf(source, sizeof source, "%s:%s", request->path, frame);
    *out = (table){0};
    out->source = pool_copy_text(&out->memory, source);
    TRY(comm_check_pool(request->ranks, &out->memory, error));
    const table_request own = {.ranks = request->ranks,
                               .source = source,
                               .path = request->path,
                               .wants_low_bits = request->wants_low_bits};
    const hdf5_silence kept = hdf5_hush();
    hdf5_register_lzf();
    const hid_t file = hdf5_open(own.path);
    const hdf5_word prefix = hdf5_format("%s/", frame);
    const hdf5_place place = {&own, file, H5Oopen(file, frame, H5P_DEFAULT), prefix.text};
    pool scratch = {0};
    const status result = read_opened(&place, frame, out, &scratch, error);
    pool_free(&scratch);
    H5Oclose(place.object);
    H5Fclose(file);
    hdf5_unhush(kept);
    return result;
}
