/* Names for both axes of a matrix in an HDF5 file, and labels for its observations. */
#pragma once

#include "io/formats/format.h"
#include "io/formats/hdf5_column.h"

/* A frame is a group of columns, each with an entry for every row, or column, of the matrix. */
typedef struct {
    hdf5_word frames[2];  /* of the rows and of the columns; empty for none */
    hdf5_word indexes[2]; /* the frame's column of names; empty for the one that it declares */
    bool is_headed[2];    /* the index keeps its name, as a heading */
    bool (*is_label)(hdf5_column column); /* null where there are no labels */
} hdf5_names;

/* table_allocate, with the names and labels filled in. An axis with no frame has the width
 * of names that `shape` gives it. Collective. */
status hdf5_allocate_named(const table_request *request, hid_t file, const hdf5_names *names,
                           stored_shape shape, table *out, window *mine, failure *error);
