/* Between our arrays and HDF5's types and spaces. Private to io/; the caller closes each result. */
#pragma once

#include <hdf5.h>

#include "io/bundle.h"

static inline hid_t hdf5_type_of(const array *item) {
    if (item->type != ELEMENT_TEXT)
        return H5Tcopy(item->type == ELEMENT_DOUBLE  ? H5T_NATIVE_DOUBLE
                       : item->type == ELEMENT_FLOAT ? H5T_NATIVE_FLOAT
                                                     : H5T_NATIVE_INT64);
    const hid_t text =
        H5Tcopy(H5T_C_S1); /* fixed width: variable-length strings have no checksum */
    H5Tset_size(text, item->width);
    H5Tset_cset(text, H5T_CSET_UTF8);
    return text;
}

/* The array's shape, with `rows` rows. */
static inline hid_t hdf5_space_of(const array *item, size_t rows) {
    const hsize_t shape[ARRAY_MAX_DIMS] = {rows, item->shape[1], item->shape[2]};
    return item->dims ? H5Screate_simple((int)item->dims, shape, NULL) : H5Screate(H5S_SCALAR);
}

/* The array's shape, with `count` rows selected. */
static inline hid_t hdf5_rows_of(const array *item, global_row first, global_row step,
                                 size_t count) {
    const hid_t space = hdf5_space_of(item, item->shape[0]);
    const hsize_t start[ARRAY_MAX_DIMS] = {first}, stride[ARRAY_MAX_DIMS] = {step, 1, 1};
    const hsize_t counts[ARRAY_MAX_DIMS] = {count, item->shape[1], item->shape[2]};
    if (item->dims)
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, stride, counts, NULL);
    return space;
}
