#include "io/formats/hdf5_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/limits.h"
#include "base/numbers.h"

typedef struct {
    const table_request *request;
    const hdf5_names *names;
    hid_t frames[2];
    uint64_t extents[2];
    int observed;      /* the axis of the observations */
    hdf5_word *labels; /* the names of their columns; null while they are only counted */
    size_t label_count, label_room;
    pool memory;
} annotation;

static status agree(const annotation *notes, status mine, failure *error) {
    return comm_agree(notes->request->ranks, hdf5_true_cause(mine, notes->request->path, error),
                      error);
}

/* The index if `name` is null. */
static hdf5_column open_column(const annotation *notes, int axis, const char *name) {
    return hdf5_column_open(notes->frames[axis], name ? name : notes->names->indexes[axis].text);
}

/* The longest text of a column (the index if `name` is null), each rank measuring its share. */
static status measure(const annotation *notes, int axis, const char *name, size_t *longest,
                      failure *error) {
    const table_request *request = notes->request;
    const hdf5_column column = open_column(notes, axis, name);
    const shard share = comm_shard(request->ranks, notes->extents[axis]);
    text_sink sink = {0};
    status result = STATUS_OK;
    if (column.texts >= 0 && hdf5_column_length(column) != (int64_t)share.total)
        result = REFUSE(error,
                        "%s is damaged: %s of %s has %" PRId64 " entries, and the matrix %" PRIu64,
                        request->path, name ? quote_text(name).text : "the index",
                        notes->names->frames[axis].text, hdf5_column_length(column), share.total);
    else if (column.texts >= 0)
        result = hdf5_column_read(column, share.first, share.count, &sink, request->path, error);
    hdf5_column_close(column);
    TRY(agree(notes, result, error));
    *longest = SIZE_MAX - comm_least(request->ranks, SIZE_MAX - sink.longest);
    return STATUS_OK;
}

static status measure_names(const annotation *notes, int axis, size_t *width, failure *error) {
    if (!*notes->names->frames[axis].text)
        return STATUS_OK;
    size_t longest;
    TRY(measure(notes, axis, NULL, &longest, error));
    if (longest > LIMIT_NAME_BYTES)
        return REFUSE(error, "%s: a name in %s is longer than the limit of %llu bytes",
                      notes->request->path, notes->names->frames[axis].text, LIMIT_NAME_BYTES);
    *width = longest ? longest + 1 : 0;
    return STATUS_OK;
}

static bool is_label(const annotation *notes, hid_t frame, const char *name) {
    const char *index = notes->names->indexes[notes->observed].text;
    if (strlen(name) > LIMIT_NAME_BYTES || strcmp(name, "_index") == 0 ||
        strcmp(name, *index ? index : hdf5_text_attribute(frame, "_index").text) == 0 ||
        hdf5_column_is_piece(frame, name))
        return false;
    const hdf5_column column = hdf5_column_open(frame, name);
    const bool label = notes->names->is_label(column);
    hdf5_column_close(column);
    return label;
}

static herr_t list_label(hid_t frame, const char *name, const H5L_info_t *link, void *context) {
    (void)link;
    annotation *notes = context;
    if (!is_label(notes, frame, name))
        return 0;
    if (!notes->labels)
        notes->label_room++;
    else if (notes->label_count < notes->label_room)
        snprintf(notes->labels[notes->label_count++].text, sizeof(hdf5_word), "%s", name);
    return 0;
}

/* A slash in a column's name, as in CD4/CD8, puts it in a group of its own: so groups are entered.
 */
static status list_labels(annotation *notes, failure *error) {
    const hid_t frame = notes->frames[notes->observed];
    if (!notes->names->is_label || !hdf5_is_group(frame))
        return STATUS_OK;
    if (H5Lvisit(frame, H5_INDEX_NAME, H5_ITER_INC, list_label, notes) >= 0) {
        notes->labels = pool_take(&notes->memory, notes->label_room, sizeof *notes->labels);
        TRY(pool_check(&notes->memory, error));
        if (H5Lvisit(frame, H5_INDEX_NAME, H5_ITER_INC, list_label, notes) >= 0)
            return STATUS_OK;
    }
    return REFUSE(error, "%s is damaged: the columns of %s cannot be listed", notes->request->path,
                  notes->names->frames[notes->observed].text);
}

static status find_labels(annotation *notes, stored_shape *shape, failure *error) {
    const table_request *request = notes->request;
    TRY(agree(notes, list_labels(notes, error), error));
    for (size_t i = 0; i < notes->label_count; i++) {
        hdf5_word *name = &notes->labels[shape->labels];
        size_t longest;
        *name = notes->labels[i];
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
    const hdf5_column column = open_column(notes, axis, name);
    const status result = hdf5_column_read(column, mine->first[axis], mine->count[axis], &sink,
                                           notes->request->path, error);
    hdf5_column_close(column);
    return agree(notes, result, error);
}

static status annotate(annotation *notes, stored_shape shape, table *out, window *mine,
                       failure *error) {
    TRY(table_check_room(notes->request, shape, error)); /* before going through that many names */
    TRY(measure_names(notes, 0, &shape.row_name_width, error));
    TRY(measure_names(notes, 1, &shape.column_name_width, error));
    TRY(find_labels(notes, &shape, error));
    TRY(table_allocate(notes->request, shape, out, mine, error));
    if (notes->names->is_headed[notes->observed] && out->row_names.width)
        out->row_heading =
            pool_copy_text(&out->memory, notes->names->indexes[notes->observed].text);
    TRY(comm_check_pool(notes->request->ranks, &out->memory, error));
    for (int axis = 0; axis < 2; axis++)
        if (mine->names[axis].width && *notes->names->frames[axis].text)
            TRY(fill(notes, mine, axis, NULL, (text_sink){.list = mine->names[axis], .stride = 1},
                     error));
    for (size_t i = 0; i < shape.labels; i++) {
        const char *name = notes->labels[i].text;
        snprintf(text_at(&out->label_names, i), shape.label_name_width, "%s", name);
        text_sink sink = {.list = out->labels, .stride = shape.labels};
        if (out->rows.count > 0)
            sink.list.entries = text_at(&out->labels, i);
        TRY(fill(notes, mine, notes->observed, name, sink, error));
    }
    return STATUS_OK;
}

status hdf5_allocate_named(const table_request *request, hid_t file, const hdf5_names *names,
                           stored_shape shape, table *out, window *mine, failure *error) {
    annotation notes = {.request = request,
                        .names = names,
                        .extents = {shape.rows, shape.columns},
                        .observed = request->transpose};
    for (int axis = 0; axis < 2; axis++)
        notes.frames[axis] = H5Oopen(file, names->frames[axis].text, H5P_DEFAULT);
    const status result = annotate(&notes, shape, out, mine, error);
    for (int axis = 0; axis < 2; axis++)
        H5Oclose(notes.frames[axis]);
    pool_free(&notes.memory);
    return result;
}
