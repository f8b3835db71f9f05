#include "io/formats/hdf5_matrix.h"

#include <string.h>

stored_shape hdf5_matrix_shape(const hdf5_matrix *matrix) {
    stored_shape shape = {.rows = matrix->by_column ? matrix->line_length : matrix->lines,
                          .columns = matrix->by_column ? matrix->lines : matrix->line_length,
                          .is_sparse = matrix->starts != NULL};
    if (shape.is_sparse) {
        const hid_t values = H5Oopen(matrix->object, "data", H5P_DEFAULT);
        shape.entries = hdf5_elements(values);
        H5Oclose(values);
    }
    return shape;
}

/* The h5sparse attributes are those of AnnData before 0.7. */
static const char *describe_scipy_sparse(hid_t group, hdf5_matrix *matrix) {
    const bool old = H5Aexists(group, "h5sparse_format") > 0;
    const hdf5_word kind = hdf5_text_attribute(group, old ? "h5sparse_format" : "encoding-type");
    matrix->by_column = strncmp(kind.text, "csc", 3) == 0;
    if (!matrix->by_column && strncmp(kind.text, "csr", 3) != 0)
        return "is a group";
    uint64_t shape[2];
    if (!hdf5_extents_attribute(group, old ? "h5sparse_shape" : "shape", 2, shape))
        return "is a sparse matrix with no valid shape";
    matrix->lines = shape[matrix->by_column];
    matrix->line_length = shape[!matrix->by_column];
    matrix->starts = "indptr";
    matrix->indices = "indices";
    return NULL;
}

const char *hdf5_describe_dense(hid_t object, hdf5_matrix *matrix) {
    *matrix = (hdf5_matrix){.object = object};
    if (hdf5_is_group(object))
        return "is a group";
    const H5T_class_t class = hdf5_class(object);
    if (!hdf5_is_numeric(class))
        return class == H5T_STRING     ? "is text"
               : class == H5T_COMPOUND ? "holds records or complex numbers"
                                       : "holds no numbers";
    hsize_t shape[H5S_MAX_RANK];
    const int dims = hdf5_shape(object, shape);
    if (dims < 1 || dims > AXES)
        return dims < 1 ? "is a scalar" : "has more than three dimensions";
    for (int axis = 0; axis < AXES; axis++)
        matrix->extents[axis] = axis < dims ? shape[axis] : 1;
    matrix->has_trials = dims == AXES;
    if (!matrix->has_trials) {
        matrix->lines = matrix->extents[0];
        matrix->line_length = matrix->extents[1];
    }
    return NULL;
}

const char *hdf5_describe_matrix(hid_t object, hdf5_matrix *matrix) {
    const char *fault = hdf5_describe_dense(object, matrix);
    return hdf5_is_group(object) ? describe_scipy_sparse(object, matrix) : fault;
}
