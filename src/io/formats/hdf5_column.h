/* One column of a data frame in an HDF5 file, read as text: a dataset, or one of AnnData's
 * encodings. Local. */
#pragma once

#include "base/text.h"
#include "io/formats/hdf5_parts.h"

typedef struct {
    hid_t texts; /* one a row, or the categories; strings or numbers */
    hid_t codes; /* one a row, into the categories; negative unless categorical */
    hid_t mask;  /* true where a row has no value; negative unless the column is nullable */
} hdf5_column;

/* The frame's index where `name` is empty. `texts` is negative if there is no such column. */
hdf5_column hdf5_column_open(hid_t frame, const char *name);
void hdf5_column_close(hdf5_column column);

/* Whether the frame's member `name` is a piece of a column, such as its codes. */
bool hdf5_column_is_piece(hid_t frame, const char *name);

/* Negative if it is not one-dimensional. */
int64_t hdf5_column_length(hdf5_column column);

/* Whether each of those rows is masked. */
status hdf5_column_read_mask(hdf5_column column, uint64_t first, size_t count, bool *lacks,
                             const char *path, failure *error);

/* Where texts go: entry i * `stride` of `list`. With no width, they are only measured. */
typedef struct {
    text_list list;
    size_t stride;
    size_t longest;
} text_sink;

/* A missing value is "". */
status hdf5_column_read(hdf5_column column, uint64_t first, size_t count, text_sink *sink,
                        const char *path, failure *error);

/* Its first `most` texts; none if there is no such column. */
status hdf5_column_load(hid_t frame, const char *name, size_t most, pool *memory, text_list *texts,
                        const char *path, failure *error);
