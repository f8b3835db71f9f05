/* Named arrays in memory: what an HDF5 file holds before it is written or after it is read.
 * A name is the path without its first slash ("params/ard"); "@model" is a root attribute.
 * Everything here is local. Putting a name again replaces the array. A put that runs out of memory
 * marks `memory` as failed, so check the pool once, after the last. */
#pragma once

#include <stdint.h>

#include "base/pool.h"
#include "base/shard.h"
#include "base/text.h"

typedef enum { ELEMENT_DOUBLE, ELEMENT_FLOAT, ELEMENT_INTEGER, ELEMENT_TEXT } element_type;

enum { ARRAY_MAX_DIMS = 3, ARRAY_NAME_BYTES = 96 };

typedef struct array {
    char name[ARRAY_NAME_BYTES];
    element_type type; /* integers are int64_t */
    size_t width;      /* bytes an element */
    size_t dims;       /* 0 for a scalar */
    size_t shape[ARRAY_MAX_DIMS];
    bool sharded; /* then `data` holds only `rows`, and shape[0] is rows.total */
    shard rows;
    void *data;
    struct array *next;
} array;

typedef struct {
    array *first;
    pool memory;
} bundle; /* starts as {0} */

/* Elements in one row (1 for scalars and vectors), and in `data`. */
size_t array_row_length(const array *item);
size_t array_length(const array *item);

/* These borrow `data`, which must outlive the bundle: take it from the bundle's own pool unless it
 * has a longer-lived owner. bundle_put works out `width` for numbers. */
void bundle_put(bundle *arrays, const char *name, array item);
void bundle_put_vector(bundle *arrays, const char *name, const double *data, size_t count);
void bundle_put_matrix(bundle *arrays, const char *name, const double *data, size_t rows,
                       size_t columns);
void bundle_put_integers(bundle *arrays, const char *name, const int64_t *data, size_t count);
void bundle_put_names(bundle *arrays, const char *name, text_list names); /* if there are any */

/* Sharded [rows.total, columns]; with `columns` 0, a sharded vector. */
void bundle_put_rows(bundle *arrays, const char *name, const double *data, shard rows,
                     size_t columns);
void bundle_put_row_names(bundle *arrays, const char *name, text_list names, shard rows,
                          size_t columns);

/* These copy. bundle_add_line appends one line to a text scalar. */
void bundle_put_copy(bundle *arrays, const char *name, const double *values, size_t count);
void bundle_put_number(bundle *arrays, const char *name, double value);
void bundle_put_integer(bundle *arrays, const char *name, int64_t value);
void bundle_put_text(bundle *arrays, const char *name, const char *text);
void bundle_add_line(bundle *arrays, const char *name, const char *format, ...) PRINTF_LIKE(3);

/* Where the name is absent or of another type these give null, NaN, "" and an empty list. */
const array *bundle_find(const bundle *arrays, const char *name);
const double *bundle_doubles(const bundle *arrays, const char *name);
double bundle_number(const bundle *arrays, const char *name); /* a double or an integer */
const char *bundle_text(const bundle *arrays, const char *name);
text_list bundle_names(const bundle *arrays, const char *name);

/* shape[axis], or 0 where there is no such array or axis. */
size_t bundle_extent(const bundle *arrays, const char *name, size_t axis);

void bundle_free(bundle *arrays);
