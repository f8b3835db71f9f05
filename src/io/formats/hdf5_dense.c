/* A window of a dataset, read in tiles of whole chunks so that none is inflated twice. */
#include "io/formats/hdf5_matrix.h"
#include "io/formats/hdf5_storage.h"
#include "io/formats/shape.h"

enum { TILE_VALUES = 1 << 17, TILE_CHUNKS = 1024 /* HDF5 takes memory for each */ };

/* Gives how many chunks make a tile. Where there are none, each entry counts as one. */
static size_t find_chunk(hid_t dataset, uint64_t chunk[AXES]) {
    hsize_t stored[AXES] = {1, 1, 1};
    const hid_t creation = H5Dget_create_plist(dataset);
    const bool chunked =
        H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, AXES, stored) > 0;
    H5Pclose(creation);
    size_t fitting = TILE_VALUES;
    for (int axis = 0; axis < AXES; axis++) {
        chunk[axis] = max_size(stored[axis], 1);
        fitting /= chunk[axis];
    }
    return chunked ? min_size(fitting, TILE_CHUNKS) : fitting;
}

static hsize_t reach(const window *mine, int axis, const uint64_t tile[2], hsize_t first) {
    return tile_reach(tile[axis], first, mine->first[axis] + mine->count[axis]);
}

typedef struct {
    hid_t dataset, mask;
    hdf5_marks *marks;
    bool wants_low_bits;
    double *values;
    bool *lacks;
} tile_reading;

static bool read_tile(const tile_reading *it, const hsize_t first[2], const hsize_t count[2]) {
    const size_t values = count[0] * count[1];
    if (!hdf5_read_numbers(it->dataset, it->wants_low_bits, first, count, it->values) ||
        (it->mask >= 0 && !hdf5_read_block(it->mask, H5T_NATIVE_HBOOL, first, count, it->lacks)))
        return false;
    for (size_t i = 0; it->mask >= 0 && i < values; i++)
        it->values[i] = it->lacks[i] ? NAN : it->values[i];
    hdf5_marks_apply(it->marks, it->values, values);
    for (size_t i = 0; it->marks->column_scales && i < count[0]; i++)
        hdf5_marks_scale_columns(it->marks, it->values + i * count[1], first[1], count[1]);
    return true;
}

static bool read_tiles(const tile_reading *it, const window *mine, const uint64_t tile[2]) {
    hsize_t first[AXES] = {0}, count[AXES] = {1, 1, 1};
    for (first[0] = mine->first[0]; window_holds(mine, 0, first[0]); first[0] += count[0]) {
        count[0] = reach(mine, 0, tile, first[0]);
        for (first[1] = mine->first[1]; window_holds(mine, 1, first[1]); first[1] += count[1]) {
            count[1] = reach(mine, 1, tile, first[1]);
            if (!read_tile(it, first, count))
                return false;
            for (size_t i = 0; i < count[0]; i++)
                for (size_t j = 0; j < count[1]; j++)
                    *window_entry(mine, first[0] + i, first[1] + j) = it->values[i * count[1] + j];
        }
    }
    return true;
}

status hdf5_read_dense(const hdf5_matrix *matrix, hdf5_marks *marks, const window *mine,
                       const table_request *request, failure *error) {
    TRY(hdf5_check_storage(matrix->object, marks, request, error));
    uint64_t chunk[AXES], tile[2];
    const size_t chunks = find_chunk(matrix->object, chunk);
    tile_choose(2, matrix->extents, chunk, chunks, tile);
    pool scratch = {0};
    const size_t rows = min_size(tile[0], mine->count[0]),
                 columns = min_size(tile[1], mine->count[1]);
    const tile_reading it = {matrix->object,
                             H5Oopen(matrix->object, marks->mask.text, H5P_DEFAULT),
                             marks,
                             request->wants_low_bits,
                             pool_doubles(&scratch, rows, columns),
                             pool_take(&scratch, rows, columns * sizeof(bool))};
    status result = pool_check(&scratch, error);
    if (result == STATUS_OK && !read_tiles(&it, mine, tile))
        result = hdf5_refuse_unreadable(matrix->object, request->path, error);
    H5Oclose(it.mask);
    pool_free(&scratch);
    return result;
}

static bool read_box(const void *context, const array_box *box, double *values) {
    const hdf5_matrix *matrix = context;
    const hsize_t first[] = {box->first[0], box->first[1], box->first[2]};
    const hsize_t count[] = {box->count[0], box->count[1], box->count[2]};
    return hdf5_read_block(matrix->object, H5T_NATIVE_DOUBLE, first, count, values);
}

trial_array hdf5_trial_array(const hdf5_matrix *matrix) {
    trial_array array = {.is_reversed = matrix->by_column, .read_box = read_box, .context = matrix};
    memcpy(array.extents, matrix->extents, sizeof array.extents);
    array.most_chunks = find_chunk(matrix->object, array.chunk);
    return array;
}
