/* A window of a compressed sparse matrix. Line i owns the entries from starts[i] to starts[i + 1],
 * each an index and a value. */
#include "base/numbers.h"
#include "io/formats/hdf5_matrix.h"
#include "io/formats/hdf5_storage.h"

enum { BUFFER_VALUES = 1 << 18 };

/* A dataset read forwards through a buffer. Doubles hold any index that can occur, exactly. */
typedef struct {
    hid_t dataset;
    int64_t length;
    double *buffer;
    uint64_t first, count;
} cursor;

typedef struct {
    const char *path;
    cursor starts, indices, data;
    hdf5_marks *marks;
} sparse_parts;

static cursor cursor_open(hid_t group, const char *name, pool *memory) {
    const hid_t dataset = H5Oopen(group, name, H5P_DEFAULT);
    return (cursor){.dataset = dataset,
                    .length = dataset < 0 ? 0 : hdf5_length(dataset), /* MATLAB omits empty parts */
                    .buffer = pool_doubles(memory, BUFFER_VALUES, 1)};
}

static status cursor_get(cursor *part, uint64_t index, double *value, const char *path,
                         failure *error) {
    if (index < part->first || index - part->first >= part->count) {
        part->first = index;
        part->count = min_size(BUFFER_VALUES, (uint64_t)part->length - index);
        if (!hdf5_read_run(part->dataset, H5T_NATIVE_DOUBLE, index, part->count, part->buffer))
            return hdf5_refuse_unreadable(part->dataset, path, error);
    }
    *value = part->buffer[index - part->first];
    return STATUS_OK;
}

static status refuse_contradiction(const sparse_parts *parts, const char *fault, failure *error) {
    return REFUSE(error, "%s holds a damaged sparse matrix: %s", parts->path, fault);
}

static bool is_index(double value, double least, double most) {
    return value >= least && value <= most && value == floor(value);
}

static status check_parts(const hdf5_matrix *matrix, sparse_parts *parts, failure *error) {
    if (hdf5_class(parts->data.dataset) == H5T_COMPOUND)
        return REFUSE(error, "%s holds a complex matrix, not one of real numbers", parts->path);
    if (parts->starts.length != (int64_t)matrix->lines + 1)
        return refuse_contradiction(parts, "its index pointers do not match its shape", error);
    double first = 0, last = 0;
    TRY(cursor_get(&parts->starts, 0, &first, parts->path, error));
    TRY(cursor_get(&parts->starts, matrix->lines, &last, parts->path, error));
    if (first != 0 || last != (double)parts->indices.length || last != (double)parts->data.length)
        return refuse_contradiction(
            parts, "its index pointers, indices and values differ in length", error);
    return STATUS_OK;
}

static status read_lines(const hdf5_matrix *matrix, sparse_parts *parts, const window *mine,
                         failure *error) {
    const char *path = parts->path;
    for (uint64_t line = mine->first[0]; window_holds(mine, 0, line) && mine->count[1]; line++) {
        double start = 0, end = 0;
        TRY(cursor_get(&parts->starts, line, &start, path, error));
        TRY(cursor_get(&parts->starts, line + 1, &end, path, error));
        if (!is_index(start, 0, end) || !is_index(end, start, (double)parts->data.length))
            return refuse_contradiction(parts, "its index pointers are out of order", error);
        for (uint64_t entry = (uint64_t)start; entry < (uint64_t)end; entry++) {
            double index = 0, value = 0;
            TRY(cursor_get(&parts->indices, entry, &index, path, error));
            if (!is_index(index, 0, (double)matrix->line_length - 1))
                return refuse_contradiction(parts, "an index lies outside its shape", error);
            if (!window_holds(mine, 1, window_place(mine, 1, (uint64_t)index)))
                continue;
            TRY(cursor_get(&parts->data, entry, &value, path, error));
            hdf5_marks_apply(parts->marks, &value, 1);
            window_add_entry(mine, line, (uint64_t)index, value);
        }
    }
    return STATUS_OK;
}

status hdf5_read_sparse(const hdf5_matrix *matrix, hdf5_marks *marks, const window *mine,
                        const table_request *request, failure *error) {
    pool scratch = {0};
    sparse_parts parts = {.path = request->path, .marks = marks};
    parts.starts = cursor_open(matrix->object, matrix->starts, &scratch);
    parts.indices = cursor_open(matrix->object, matrix->indices, &scratch);
    parts.data = cursor_open(matrix->object, "data", &scratch);
    status result = pool_check(&scratch, error);
    const cursor *all[] = {&parts.starts, &parts.indices, &parts.data};
    for (size_t i = 0; i < COUNT_OF(all) && result == STATUS_OK; i++)
        if (all[i]->length > 0)
            result = hdf5_check_storage(all[i]->dataset, marks, request, error);
    if (result == STATUS_OK)
        result = check_parts(matrix, &parts, error);
    if (result == STATUS_OK)
        result = read_lines(matrix, &parts, mine, error);
    H5Oclose(parts.starts.dataset);
    H5Oclose(parts.indices.dataset);
    H5Oclose(parts.data.dataset);
    pool_free(&scratch);
    return result;
}
