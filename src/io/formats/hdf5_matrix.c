#include "io/formats/hdf5_matrix.h"

#include <string.h>

#include "base/numbers.h"

/* Text and objects are stored as integers too; only the class tells them from numbers. */
static const char *why_not_matlab_numbers(hid_t object) {
    static const char *const numeric[] = {"double", "single", "logical", "int8",  "uint8", "int16",
                                          "uint16", "int32",  "uint32",  "int64", "uint64"};
    const hdf5_word class = hdf5_text_attribute(object, "MATLAB_class");
    for (size_t i = 0; i < COUNT_OF(numeric); i++)
        if (strcmp(class.text, numeric[i]) == 0)
            return H5Aexists(object, "MATLAB_empty") > 0 ? "is empty" : NULL;
    return strcmp(class.text, "char") == 0 ? "is text" : "is a struct, a cell array or an object";
}

static const char *describe_matlab_sparse(hid_t group, hdf5_matrix *matrix) {
    const hid_t starts = H5Oopen(group, "jc", H5P_DEFAULT);
    const int64_t length = hdf5_length(starts);
    H5Oclose(starts);
    if (length < 1 || !hdf5_extents_attribute(group, "MATLAB_sparse", 1, &matrix->line_cells))
        return "is a sparse matrix with no valid shape";
    matrix->lines = (uint64_t)length - 1;
    matrix->starts = "jc";
    matrix->indices = "ir";
    return NULL;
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
    matrix->line_cells = shape[!matrix->by_column];
    matrix->starts = "indptr";
    matrix->indices = "indices";
    return NULL;
}

const char *hdf5_describe_matrix(hid_t object, bool matlab, hdf5_matrix *matrix) {
    *matrix = (hdf5_matrix){.object = object, .by_column = matlab};
    const char *fault = matlab ? why_not_matlab_numbers(object) : NULL;
    if (fault)
        return fault;
    if (hdf5_is_group(object))
        return matlab ? describe_matlab_sparse(object, matrix)
                      : describe_scipy_sparse(object, matrix);
    const H5T_class_t class = hdf5_class(object);
    if (!hdf5_is_numeric(class))
        return class == H5T_STRING     ? "is text"
               : class == H5T_COMPOUND ? "holds records or complex numbers"
                                       : "holds no numbers";
    hsize_t shape[H5S_MAX_RANK];
    const int dims = hdf5_shape(object, shape);
    if (dims < 1 || dims > 2)
        return dims < 1 ? "is a scalar" : "has more than two dimensions";
    matrix->lines = shape[0];
    matrix->line_cells = dims == 2 ? shape[1] : 1;
    return NULL;
}
