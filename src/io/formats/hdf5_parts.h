/* Small reads from an HDF5 file. Local. A negative handle is taken as an absent object, so a
 * failed open needs no test of its own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "io/hdf5_access.h"

typedef struct {
    char text[LIMIT_NAME_BYTES + 2];
} hdf5_word;

hdf5_word hdf5_format(const char *format, ...) PRINTF_LIKE(1);

/* Empty where the attribute is absent, or is not one string. */
hdf5_word hdf5_text_attribute(hid_t object, const char *name);

/* The strings of an attribute that lists them, as pandas' column-order; none if it does not. Check
 * the pool. */
text_list hdf5_texts_attribute(hid_t object, const char *name, pool *memory);

/* False unless the attribute is exactly `count` integers, none of them negative. */
bool hdf5_extents_attribute(hid_t object, const char *name, size_t count, uint64_t *extents);

/* Up to `most` numbers of an attribute. Gives their count: 0 if it is absent, and negative if it
 * holds anything else, or more. */
int hdf5_numbers_attribute(hid_t object, const char *name, int most, double *numbers);

static inline bool hdf5_has(hid_t group, const char *name) {
    return H5Lexists(group, name, H5P_DEFAULT) > 0;
}

/* The object `other` in the same group as `name`, if that is called `own` there. */
hid_t hdf5_open_beside(hid_t file, const char *name, const char *own, const char *other);

/* Its path within its file. */
hdf5_word hdf5_name(hid_t object);

bool hdf5_is_group(hid_t object);

/* H5T_NO_CLASS for anything but a dataset. */
H5T_class_t hdf5_class(hid_t dataset);

/* Booleans are enumerations in h5py. */
static inline bool hdf5_is_numeric(H5T_class_t class) {
    return class == H5T_INTEGER || class == H5T_FLOAT || class == H5T_ENUM;
}

/* The number of dimensions, or a negative number. */
int hdf5_shape(hid_t dataset, hsize_t shape[H5S_MAX_RANK]);

/* How many elements a dataset has. */
double hdf5_elements(hid_t dataset);

/* Of a dataset with one dimension; else negative. */
int64_t hdf5_length(hid_t dataset);

/* A block of a dataset with up to three dimensions, converted to `type`. */
bool hdf5_read_block(hid_t dataset, hid_t type, const hsize_t *first, const hsize_t *count,
                     void *target);

static inline bool hdf5_read_run(hid_t dataset, hid_t type, hsize_t first, hsize_t count,
                                 void *target) {
    return hdf5_read_block(dataset, type, (hsize_t[]){first, 0, 0}, (hsize_t[]){count, 1, 1},
                           target);
}

/* As hdf5_read_block, for doubles and two counts. With `low_bits`, a 64-bit integer gives only its
 * lower half. */
bool hdf5_read_numbers(hid_t dataset, bool low_bits, const hsize_t *first, const hsize_t *count,
                       double *values);

/* Why a read failed: a compression filter that this HDF5 lacks, or else damage. */
status hdf5_refuse_unreadable(hid_t dataset, const char *path, failure *error);
