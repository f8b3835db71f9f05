/* Cell Ranger's HDF5 files. A group holds genes x cells in compressed sparse columns, with their
 * names: the group `matrix` from version 3 on, and before that one group for each genome. */
#include <inttypes.h>

#include "io/formats/hdf5_convention.h"
#include "io/formats/tenx.h"

static bool holds_counts(hid_t group) {
    return hdf5_is_group(group) && hdf5_has(group, "barcodes") && hdf5_has(group, "indptr") &&
           hdf5_has(group, "shape");
}

static herr_t stop_at_counts(hid_t file, const char *name, const H5L_info_t *link, void *context) {
    (void)context;
    if (link->type != H5L_TYPE_HARD)
        return 0;
    const hid_t group = H5Gopen2(file, name, H5P_DEFAULT);
    const bool found = holds_counts(group);
    H5Gclose(group);
    return found;
}

static bool recognises(hid_t file, const char *path) {
    (void)path;
    return H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, stop_at_counts, NULL) > 0;
}

static const char *describe(const hdf5_place *place, hdf5_matrix *matrix) {
    const char *fault = hdf5_describe_matrix(place->object, matrix);
    if (!fault || !holds_counts(place->object))
        return fault;
    int64_t shape[2] = {-1, -1};
    const hid_t extents = H5Oopen(place->object, "shape", H5P_DEFAULT);
    if (hdf5_length(extents) == 2)
        hdf5_read_run(extents, H5T_NATIVE_INT64, 0, 2, shape);
    H5Oclose(extents);
    *matrix = (hdf5_matrix){.object = place->object,
                            .lines = (uint64_t)shape[1],
                            .line_length = (uint64_t)shape[0],
                            .starts = "indptr",
                            .indices = "indices"};
    return shape[0] < 0 || shape[1] < 0 ? "is a sparse matrix with no valid shape" : NULL;
}

static status choose_columns(const hdf5_place *place, const char *wanted, pool *memory,
                             column_subset *kept, failure *error) {
    hdf5_matrix matrix;
    if (!holds_counts(place->object) || describe(place, &matrix))
        return STATUS_OK;
    const char *path = place->request->path;
    const char *genes = hdf5_has(place->object, "features")     ? "features/name"
                        : hdf5_has(place->object, "gene_names") ? "gene_names"
                                                                : "genes";
    text_list names, types;
    TRY(hdf5_column_load(place->object, genes, LIMIT_COLUMNS, memory, &names, path, error));
    TRY(hdf5_column_load(place->object, "features/feature_type", LIMIT_COLUMNS, memory, &types,
                         path, error));
    if (names.count == 0 && !wanted)
        return STATUS_OK;
    if (names.count != matrix.line_length || (types.count && types.count != names.count))
        return REFUSE(
            error, "%s is damaged: its features have %zu entries, and the matrix %" PRIu64, path,
            names.count != matrix.line_length ? names.count : types.count, matrix.line_length);
    return tenx_choose_features(place->request, wanted, names, types, memory, kept, error);
}

static void locate_names(const hdf5_place *place, const hdf5_matrix *matrix, hdf5_names *names) {
    (void)matrix;
    if (holds_counts(place->object))
        *names =
            (hdf5_names){.frames = {hdf5_format("%s", place->name)}, .indexes = {{"barcodes"}}};
}

static void finish(const hdf5_place *place, const hdf5_matrix *matrix, table *out) {
    (void)matrix;
    (void)out;
    if (holds_counts(place->object))
        log_cells_as_rows(place->request, "a 10x matrix");
}

const hdf5_convention TENX_CONVENTION = {.recognises = recognises,
                                         .main_table = "matrix",
                                         .describe = describe,
                                         .choose_columns = choose_columns,
                                         .locate_names = locate_names,
                                         .finish = finish};
