#include "io/formats/h5ad.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"
#include "io/formats/h5ad_column.h"

typedef struct {
    const table_request *request;
    const char *frame_names[2]; /* that describe the stored rows and columns; "" for none */
    hid_t frames[2];
    uint64_t extents[2];
    int observed; /* the axis of the observations */
    hdf5_word *labels;
    pool memory;
} annotation;

bool h5ad_is_anndata(hid_t file, const char *path) {
    const char *extension = strrchr(path, '.');
    const bool has_frames =
        H5Lexists(file, "obs", H5P_DEFAULT) > 0 && H5Lexists(file, "var", H5P_DEFAULT) > 0;
    return strcmp(hdf5_text_attribute(file, "encoding-type").text, "anndata") == 0 ||
           (H5Lexists(file, "X", H5P_DEFAULT) > 0 &&
            (has_frames || (extension && strcmp(extension, ".h5ad") == 0)));
}

static void choose_frames(const char *name, const char *frames[2]) {
    static const struct {
        const char *prefix, *rows, *columns;
    } places[] = {
        {"layers/", "obs", "var"}, {"raw/X", "obs", "raw/var"}, {"raw.X", "obs", "raw.var"},
        {"obsm/", "obs", ""},      {"obs/", "obs", ""},         {"obsp/", "obs", "obs"},
        {"varm/", "var", ""},      {"var/", "var", ""},         {"varp/", "var", "var"}};
    name += strspn(name, "/");
    const bool main = strcmp(name, "X") == 0;
    frames[0] = main ? "obs" : "";
    frames[1] = main ? "var" : "";
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (strncmp(name, places[i].prefix, strlen(places[i].prefix)) == 0) {
            frames[0] = places[i].rows;
            frames[1] = places[i].columns;
        }
    }
}

/* The longest text of a column (the index if `name` is null), each rank measuring its share. */
static status measure(const annotation *notes, int axis, const char *name, size_t *longest,
                      failure *error) {
    const table_request *request = notes->request;
    const h5ad_column column = h5ad_column_open(notes->frames[axis], name);
    const shard share = comm_shard(request->ranks, notes->extents[axis]);
    text_sink sink = {0};
    status result = STATUS_OK;
    if (column.texts >= 0 && h5ad_column_length(column) != (int64_t)share.total)
        result = REFUSE(error,
                        "%s is damaged: %s of %s has %" PRId64 " entries, and the matrix %" PRIu64,
                        request->path, name ? quote_text(name).text : "the index",
                        notes->frame_names[axis], h5ad_column_length(column), share.total);
    else if (column.texts >= 0)
        result = h5ad_column_read(column, share.first, share.count, &sink, request->path, error);
    h5ad_column_close(column);
    TRY(comm_agree(request->ranks, result, error));
    *longest = SIZE_MAX - comm_least(request->ranks, SIZE_MAX - sink.longest);
    return STATUS_OK;
}

static status measure_names(const annotation *notes, int axis, size_t *width, failure *error) {
    size_t longest;
    TRY(measure(notes, axis, NULL, &longest, error));
    if (longest > LIMIT_NAME_BYTES)
        return REFUSE(error, "%s: a name in %s is longer than the limit of %llu bytes",
                      notes->request->path, notes->frame_names[axis], LIMIT_NAME_BYTES);
    *width = longest ? longest + 1 : 0;
    return STATUS_OK;
}

static bool is_label(hid_t frame, hsize_t position, hdf5_word *name) {
    const ssize_t length = H5Lget_name_by_idx(frame, ".", H5_INDEX_NAME, H5_ITER_INC, position,
                                              name->text, sizeof name->text, H5P_DEFAULT);
    if (length <= 0 || length >= (ssize_t)sizeof name->text || strcmp(name->text, "_index") == 0 ||
        strcmp(name->text, "__categories") == 0 ||
        strcmp(name->text, hdf5_text_attribute(frame, "_index").text) == 0)
        return false;
    const h5ad_column column = h5ad_column_open(frame, name->text);
    const bool label = h5ad_column_is_label(column);
    h5ad_column_close(column);
    return label;
}

static status find_labels(annotation *notes, stored_shape *shape, failure *error) {
    const table_request *request = notes->request;
    const hid_t frame = notes->frames[notes->observed];
    H5G_info_t members;
    if (!hdf5_is_group(frame) || H5Gget_info(frame, &members) < 0)
        members.nlinks = 0;
    notes->labels = pool_take(&notes->memory, members.nlinks, sizeof *notes->labels);
    TRY(comm_check_pool(request->ranks, &notes->memory, error));
    for (hsize_t i = 0; i < members.nlinks; i++) {
        hdf5_word *name = &notes->labels[shape->labels];
        size_t longest;
        if (!is_label(frame, i, name))
            continue;
        TRY(measure(notes, notes->observed, name->text, &longest, error));
        if (longest > LIMIT_NAME_BYTES) {
            log_note(request->log,
                     "%s: the column '%s' is not kept: it has labels of over %llu bytes",
                     request->path, name->text, LIMIT_NAME_BYTES);
            continue;
        }
        shape->labels++;
        shape->label_width = max_size(shape->label_width, longest + 1);
        shape->label_name_width = max_size(shape->label_name_width, strlen(name->text) + 1);
    }
    return STATUS_OK;
}

static status fill(const annotation *notes, const window *mine, int axis, const char *name,
                   text_sink sink, failure *error) {
    const h5ad_column column = h5ad_column_open(notes->frames[axis], name);
    const status result = h5ad_column_read(column, mine->first[axis], mine->count[axis], &sink,
                                           notes->request->path, error);
    h5ad_column_close(column);
    return comm_agree(notes->request->ranks, result, error);
}

static status annotate(annotation *notes, stored_shape shape, table *out, window *mine,
                       failure *error) {
    TRY(table_check_room(notes->request, shape, error)); /* before going through that many names */
    TRY(measure_names(notes, 0, &shape.row_name_width, error));
    TRY(measure_names(notes, 1, &shape.column_name_width, error));
    TRY(find_labels(notes, &shape, error));
    TRY(table_allocate(notes->request, shape, out, mine, error));
    for (int axis = 0; axis < 2; axis++)
        if (mine->names[axis].width)
            TRY(fill(notes, mine, axis, NULL, (text_sink){.list = mine->names[axis], .stride = 1},
                     error));
    for (size_t i = 0; i < shape.labels; i++) {
        const char *name = notes->labels[i].text;
        snprintf(text_at(&out->label_names, i), shape.label_name_width, "%s", name);
        text_sink sink = {.list = out->labels, .stride = shape.labels};
        if (out->rows.count > 0)
            sink.list.cells = text_at(&out->labels, i);
        TRY(fill(notes, mine, notes->observed, name, sink, error));
    }
    return STATUS_OK;
}

status h5ad_allocate(const table_request *request, hid_t file, const char *name, stored_shape shape,
                     table *out, window *mine, failure *error) {
    annotation notes = {
        .request = request, .extents = {shape.rows, shape.columns}, .observed = request->transpose};
    choose_frames(name, notes.frame_names);
    for (int axis = 0; axis < 2; axis++)
        notes.frames[axis] = H5Oopen(file, notes.frame_names[axis], H5P_DEFAULT);
    const status result = annotate(&notes, shape, out, mine, error);
    for (int axis = 0; axis < 2; axis++)
        H5Oclose(notes.frames[axis]);
    pool_free(&notes.memory);
    return result;
}
