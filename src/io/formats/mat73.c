/* MATLAB v7.3: HDF5, with arrays column by column. It is not left to matio, whose own HDF5 takes
 * file locks and has 32-bit offsets. */
#include "base/numbers.h"
#include "io/formats/hdf5_convention.h"

/* Text and objects are stored as integers too; only the class tells them from numbers. */
static const char *why_not_numbers(hid_t object) {
    static const char *const numeric[] = {"double", "single", "logical", "int8",  "uint8", "int16",
                                          "uint16", "int32",  "uint32",  "int64", "uint64"};
    const hdf5_word class = hdf5_text_attribute(object, "MATLAB_class");
    for (size_t i = 0; i < COUNT_OF(numeric); i++)
        if (strcmp(class.text, numeric[i]) == 0)
            return H5Aexists(object, "MATLAB_empty") > 0 ? "is empty" : NULL;
    return strcmp(class.text, "char") == 0     ? "is text"
           : strcmp(class.text, "struct") == 0 ? "is a struct"
           : strcmp(class.text, "cell") == 0   ? "is a cell array"
                                               : "is part of a struct array, or an object";
}

static const char *describe_sparse(hid_t group, hdf5_matrix *matrix) {
    const hid_t starts = H5Oopen(group, "jc", H5P_DEFAULT);
    const int64_t length = hdf5_length(starts);
    H5Oclose(starts);
    if (length < 1 || !hdf5_extents_attribute(group, "MATLAB_sparse", 1, &matrix->line_length))
        return "is a sparse matrix with no valid shape";
    matrix->lines = (uint64_t)length - 1;
    matrix->starts = "jc";
    matrix->indices = "ir";
    return NULL;
}

static const char *describe(const hdf5_place *place, hdf5_matrix *matrix) {
    *matrix = (hdf5_matrix){.object = place->object};
    const char *fault = why_not_numbers(place->object);
    if (!fault)
        fault = hdf5_is_group(place->object) ? describe_sparse(place->object, matrix)
                                             : hdf5_describe_dense(place->object, matrix);
    matrix->by_column = true;
    matrix->is_scalar = !fault && matrix->lines == 1 && matrix->line_length == 1;
    return fault;
}

/* #refs# and #subsystem# hold the insides of cell arrays and objects. */
static bool offers(const hdf5_place *place) {
    return *place->name != '#';
}

const hdf5_convention MAT73_CONVENTION = {
    .offers = offers, .describe = describe, .ignores_marks = true};
