/* One matrix of an HDF5 file: plain, AnnData, or MATLAB v7.3. Each rank reads its own cells.
 * v7.3 comes here and not to matio, whose own HDF5 takes file locks and has 32-bit offsets. */
#include <stdio.h>
#include <string.h>

#include "io/formats/catalogue.h"
#include "io/formats/h5ad.h"
#include "io/formats/hdf5_matrix.h"

typedef struct {
    const table_request *request;
    bool matlab, anndata;
    hid_t file, object;
    const char *name;
    hdf5_matrix matrix;
    catalogue tables;
    char passed_over[LIMIT_NAME_BYTES + 2]; /* the group whose insides are not tables, and "/" */
} hdf5_reading;

static herr_t catalogue_link(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    hdf5_reading *reading = context;
    const size_t prefix = strlen(reading->passed_over);
    if (link->type != H5L_TYPE_HARD || (reading->matlab && *name == '#') ||
        (prefix > 0 && strncmp(name, reading->passed_over, prefix) == 0))
        return 0;
    const hid_t object = H5Oopen(root, name, H5P_DEFAULT);
    hdf5_matrix matrix;
    if (!hdf5_describe_matrix(object, reading->matlab, &matrix)) {
        const stored_shape shape = hdf5_matrix_shape(&matrix);
        if (!reading->matlab || shape.rows != 1 || shape.columns != 1) /* MATLAB's scalars */
            catalogue_add(&reading->tables, name, shape.rows, shape.columns);
        if (matrix.starts)
            snprintf(reading->passed_over, sizeof reading->passed_over, "%s/", name);
    }
    H5Oclose(object);
    return object < 0 ? -1 : 0;
}

static status list_tables(hdf5_reading *reading, failure *error) {
    if (H5Lvisit(reading->file, H5_INDEX_NAME, H5_ITER_INC, catalogue_link, reading) < 0)
        return REFUSE(error, "%s is a damaged HDF5 file", reading->request->path);
    return STATUS_OK;
}

static status open_matrix(hdf5_reading *reading, failure *error) {
    const table_request *request = reading->request;
    reading->file = hdf5_open(request->path);
    if (reading->file < 0)
        return REFUSE(error, "%s is a truncated or damaged HDF5 file, or is still being written",
                      request->path);
    reading->anndata = !reading->matlab && h5ad_is_anndata(reading->file, request->path);
    reading->name = request->name;
    if (!reading->name && reading->anndata && H5Lexists(reading->file, "X", H5P_DEFAULT) > 0)
        reading->name = "X";
    if (!reading->name) {
        TRY(list_tables(reading, error));
        TRY(catalogue_expect_one(&reading->tables, request->path, error));
        reading->name = reading->tables.first;
    }
    reading->object = H5Oopen(reading->file, reading->name, H5P_DEFAULT);
    const char *fault = hdf5_describe_matrix(reading->object, reading->matlab, &reading->matrix);
    if (!fault)
        return STATUS_OK;
    TRY(list_tables(reading, error));
    if (reading->object < 0) {
        catalogue_describe_absent(&reading->tables, request->path, reading->name, error);
        return STATUS_BAD_INPUT;
    }
    failure_describe(error, "%s:%s %s, not a matrix of real numbers", request->path, reading->name,
                     fault);
    if (reading->tables.count > 0)
        failure_hint(error, "the file's tables include %s", reading->tables.list);
    return STATUS_BAD_INPUT;
}

static status read_matrix(hdf5_reading *reading, table *out, failure *error) {
    const table_request *request = reading->request;
    const hdf5_matrix *matrix = &reading->matrix;
    TRY(comm_agree(request->ranks, open_matrix(reading, error), error));
    const stored_shape shape = hdf5_matrix_shape(matrix);
    window mine;
    TRY(reading->anndata
            ? h5ad_allocate(request, reading->file, reading->name, shape, out, &mine, error)
            : table_allocate(request, shape, out, &mine, error));
    if (matrix->by_column)
        mine = window_flipped(mine);
    return comm_agree(request->ranks,
                      matrix->starts ? hdf5_read_sparse(matrix, &mine, request->path, error)
                                     : hdf5_read_dense(matrix, &mine, request->path, error),
                      error);
}

static status read_container(const table_request *request, bool matlab, table *out,
                             failure *error) {
    const hdf5_silence kept = hdf5_hush();
    hdf5_reading reading = {.request = request, .matlab = matlab, .object = H5I_INVALID_HID};
    const status result = read_matrix(&reading, out, error);
    H5Oclose(reading.object);
    H5Fclose(reading.file);
    hdf5_unhush(kept);
    return result;
}

status read_hdf5(const table_request *request, table *out, failure *error) {
    return read_container(request, false, out, error);
}

status read_mat73(const table_request *request, table *out, failure *error) {
    return read_container(request, true, out, error);
}
