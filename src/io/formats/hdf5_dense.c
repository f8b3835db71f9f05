/* A window of a dataset, read in tiles of whole chunks so that none is inflated twice. */
#include "base/numbers.h"
#include "io/formats/hdf5_matrix.h"
#include "io/formats/hdf5_storage.h"

enum { TILE_CELLS = 1 << 17, TILE_CHUNKS = 1024 /* HDF5 takes memory for each */ };

static void choose_tile(const hdf5_matrix *matrix, hsize_t tile[2]) {
    hsize_t chunk[2] = {1, 1};
    const hid_t creation = H5Dget_create_plist(matrix->object);
    const bool chunked =
        H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, 2, chunk) > 0;
    H5Pclose(creation);
    const size_t height = max_size(chunk[0], 1), width = max_size(chunk[1], 1);
    const size_t fitting = max_size(TILE_CELLS / height / width, 1);
    const size_t chunks = chunked ? min_size(fitting, TILE_CHUNKS) : fitting;
    const size_t across = min_size(chunks, (matrix->line_cells + width - 1) / width);
    tile[0] = height * (chunks / across);
    tile[1] = width * across;
}

/* From `first` to the edge of its tile or of the window. */
static hsize_t reach(const window *mine, int axis, const hsize_t tile[2], hsize_t first) {
    return min_size(tile[axis] - first % tile[axis], mine->first[axis] + mine->count[axis] - first);
}

static bool read_tiles(hid_t dataset, hdf5_marks *marks, const window *mine, const hsize_t tile[2],
                       double *cells) {
    hsize_t first[2], count[2];
    for (first[0] = mine->first[0]; window_holds(mine, 0, first[0]); first[0] += count[0]) {
        count[0] = reach(mine, 0, tile, first[0]);
        for (first[1] = mine->first[1]; window_holds(mine, 1, first[1]); first[1] += count[1]) {
            count[1] = reach(mine, 1, tile, first[1]);
            if (!hdf5_read_block(dataset, H5T_NATIVE_DOUBLE, first, count, cells))
                return false;
            hdf5_marks_apply(marks, cells, count[0] * count[1]);
            for (size_t i = 0; i < count[0]; i++)
                for (size_t j = 0; j < count[1]; j++)
                    *window_cell(mine, first[0] + i, first[1] + j) = cells[i * count[1] + j];
        }
    }
    return true;
}

status hdf5_read_dense(const hdf5_matrix *matrix, hdf5_marks *marks, const window *mine,
                       const table_request *request, failure *error) {
    TRY(hdf5_check_storage(matrix->object, marks, request, error));
    hsize_t tile[2];
    choose_tile(matrix, tile);
    pool scratch = {0};
    double *cells = pool_doubles(&scratch, min_size(tile[0], mine->count[0]),
                                 min_size(tile[1], mine->count[1]));
    status result = pool_check(&scratch, error);
    if (result == STATUS_OK && !read_tiles(matrix->object, marks, mine, tile, cells))
        result = hdf5_refuse_unreadable(matrix->object, request->path, error);
    pool_free(&scratch);
    return result;
}
