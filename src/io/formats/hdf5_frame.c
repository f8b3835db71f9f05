#include "io/formats/hdf5_frame.h"

#include <stdio.h>

#include "base/numbers.h"
#include "io/formats/hdf5_convention.h"
#include "io/formats/hdf5_lzf.h"

typedef struct {
    const char *name;
    const hdf5_convention *convention;
    const char *arrays[7]; /* how the names start of those whose rows it describes */
} frame_kind;

static const frame_kind FRAMES[] = {
    {"obs", &H5AD_CONVENTION, {"X", "layers/", "raw/X", "raw.X", "obs"}},
    {"var", &H5AD_CONVENTION, {"var"}},
    {"col_attrs", &LOOM_CONVENTION, {"matrix", "layers/", "col_attrs/"}},
    {"row_attrs", &LOOM_CONVENTION, {"row_attrs/"}}};

typedef enum { ASK_COLUMNS, ASK_COLUMNS_FIRST, ASK_ROWS } question;

static bool names_columns(hid_t file, hid_t frame, const frame_kind *kind, const char *name,
                          bool prefers_columns) {
    const size_t length = strlen(kind->name);
    if (!starts_with(name, kind->name) || name[length] != '/')
        return false;
    const hid_t object = H5Oopen(file, name, H5P_DEFAULT);
    const bool is_array = hdf5_is_numeric(hdf5_class(object));
    const bool is_column =
        hdf5_length(object) >= 0 && !hdf5_column_is_piece(frame, name + length + 1);
    H5Oclose(object);
    return !is_array || (prefers_columns && is_column);
}

static bool answers(hid_t file, const frame_kind *kind, const table_request *request,
                    question asked) {
    if (!kind->convention->recognises(file, request->path))
        return false;
    const char *name =
        request->name ? request->name + strspn(request->name, "/") : kind->convention->main_table;
    const hid_t frame = H5Oopen(file, kind->name, H5P_DEFAULT);
    bool found =
        asked != ASK_ROWS && names_columns(file, frame, kind, name, asked == ASK_COLUMNS_FIRST);
    for (const char *const *start = kind->arrays; asked == ASK_ROWS && *start; start++)
        found |= starts_with(name, *start) && !request->transpose;
    found &= hdf5_is_group(frame);
    H5Oclose(frame);
    return found;
}

static const char *ask(const table_request *request, question asked) {
    size_t place = 0;
    if (comm_is_root(request->ranks)) {
        const hdf5_silence kept = hdf5_hush();
        const hid_t file = hdf5_open(request->path);
        while (place < COUNT_OF(FRAMES) && !answers(file, &FRAMES[place], request, asked))
            place++;
        H5Fclose(file);
        hdf5_unhush(kept);
    }
    comm_broadcast(request->ranks, &place, sizeof place);
    return place < COUNT_OF(FRAMES) ? FRAMES[place].name : NULL;
}

const char *frame_named(const table_request *request, bool prefers_columns) {
    return request->name ? ask(request, prefers_columns ? ASK_COLUMNS_FIRST : ASK_COLUMNS) : NULL;
}

const char *frame_of_rows(const table_request *request) {
    return ask(request, ASK_ROWS);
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

static status list_numeric(hid_t frame, const char *index, const char *source, pool *memory,
                           numeric_columns *found, failure *error) {
    const hdf5_column names = hdf5_column_open(frame, index);
    const hdf5_word declared = hdf5_text_attribute(frame, "_index");
    *found = (numeric_columns){.rows = hdf5_column_length(names),
                               .index = index            ? index
                                        : *declared.text ? declared.text
                                                         : "_index"};
    hdf5_column_close(names);
    bool listed = H5Lvisit(frame, H5_INDEX_NAME, H5_ITER_INC, list_column, found) >= 0;
    const size_t count = found->count, width = count ? found->longest + 1 : 0;
    found->names = (text_list){pool_take(memory, count, width), count, width};
    found->count = 0;
    listed = listed && found->names.cells &&
             H5Lvisit(frame, H5_INDEX_NAME, H5_ITER_INC, list_column, found) >= 0;
    found->index = NULL;
    TRY(pool_check(memory, error));
    if (!listed || found->rows < 0)
        return REFUSE(error, "%s has no columns that can be read", source);
    return STATUS_OK;
}

/* A column that may lack values is a group with a mask. `lacks` is all false for any other. */
static status read_mask(hid_t frame, const char *name, shard rows, bool *lacks, const char *path,
                        failure *error) {
    const hid_t group = H5Oopen(frame, name, H5P_DEFAULT);
    const hid_t mask = H5Oopen(group, "mask", H5P_DEFAULT);
    memset(lacks, 0, rows.count * sizeof *lacks);
    const status result =
        mask < 0 || rows.count == 0 ||
                hdf5_read_run(mask, H5T_NATIVE_HBOOL, rows.first, rows.count, lacks)
            ? STATUS_OK
            : hdf5_refuse_unreadable(mask, path, error);
    H5Oclose(mask);
    H5Oclose(group);
    return result;
}

static status read_numbers(hid_t frame, const char *name, shard rows, double *numbers,
                           const char *path, failure *error) {
    const hdf5_column column = hdf5_column_open(frame, name);
    const status result = rows.count == 0 || hdf5_read_run(column.texts, H5T_NATIVE_DOUBLE,
                                                           rows.first, rows.count, numbers)
                              ? STATUS_OK
                              : hdf5_refuse_unreadable(column.texts, path, error);
    hdf5_column_close(column);
    return result;
}

static status fill(hid_t frame, const char *path, table *out, pool *scratch, failure *error) {
    const size_t rows = out->rows.count, labels = out->label_names.count;
    double *numbers = pool_doubles(scratch, rows, 1);
    bool *lacks = pool_take(scratch, rows, sizeof *lacks);
    TRY(pool_check(scratch, error));
    for (size_t d = 0; d < out->columns; d++) {
        const char *name = text_at(&out->column_names, d);
        TRY(read_numbers(frame, name, out->rows, numbers, path, error));
        TRY(read_mask(frame, name, out->rows, lacks, path, error));
        for (size_t n = 0; n < rows; n++)
            out->values[n * out->columns + d] = lacks[n] ? NAN : numbers[n];
    }
    for (size_t i = 0; i < labels; i++) {
        TRY(read_mask(frame, text_at(&out->label_names, i), out->rows, lacks, path, error));
        for (size_t n = 0; n < rows; n++)
            if (lacks[n])
                memset(text_at(&out->labels, n * labels + i), 0, out->labels.width);
    }
    return STATUS_OK;
}

static status read_opened(const hdf5_place *place, const frame_kind *kind, table *out,
                          pool *scratch, failure *error) {
    const table_request *request = place->request;
    const comm *ranks = request->ranks;
    const hdf5_matrix no_matrix = {0};
    hdf5_names names = {0};
    kind->convention->locate_names(place, &no_matrix, &names);
    names.is_label = is_label;
    numeric_columns numeric;
    status result =
        list_numeric(place->object, names.indexes[0], out->source, &out->memory, &numeric, error);
    TRY(comm_agree(ranks, hdf5_true_cause(result, request->path, error), error));
    const stored_shape shape = {
        .rows = (uint64_t)numeric.rows, .columns = numeric.count, .may_lack_numbers = true};
    window mine;
    TRY(hdf5_allocate_named(request, place->file, &names, shape, out, &mine, error));
    out->column_names = numeric.names;
    result = fill(place->object, request->path, out, scratch, error);
    TRY(comm_agree(ranks, hdf5_true_cause(result, request->path, error), error));
    if (kind->convention->finish)
        kind->convention->finish(place, &no_matrix, out);
    return STATUS_OK;
}

status frame_read(const table_request *request, const char *frame, table *out, failure *error) {
    const frame_kind *kind = FRAMES;
    while (kind + 1 < FRAMES + COUNT_OF(FRAMES) && strcmp(kind->name, frame) != 0)
        kind++;
    char source[MESSAGE_BYTES];
    phrase prefix;
    snprintf(source, sizeof source, "%s:%s", request->path, frame);
    snprintf(prefix.text, sizeof prefix.text, "%s/", frame);
    *out = (table){0};
    out->source = pool_copy_text(&out->memory, source);
    TRY(comm_check_pool(request->ranks, &out->memory, error));
    const table_request own = {.ranks = request->ranks, .source = source, .path = request->path};
    const hdf5_silence kept = hdf5_hush();
    hdf5_register_lzf();
    const hid_t file = hdf5_open(own.path);
    const hdf5_place place = {&own, file, H5Oopen(file, frame, H5P_DEFAULT), prefix.text};
    pool scratch = {0};
    const status result = read_opened(&place, kind, out, &scratch, error);
    pool_free(&scratch);
    H5Oclose(place.object);
    H5Fclose(file);
    hdf5_unhush(kept);
    return result;
}
