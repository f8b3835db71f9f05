/* One column of an AnnData data frame (obs or var), read as text. Local. */
#pragma once

#include "base/text.h"
#include "io/formats/hdf5_parts.h"

typedef struct {
    hid_t texts; /* one a row, or the categories; strings or numbers */
    hid_t codes; /* one a row, into the categories; negative unless categorical */
} h5ad_column;

/* The frame's index where `name` is null. `texts` is negative if there is no such column. */
h5ad_column h5ad_column_open(hid_t frame, const char *name);
void h5ad_column_close(h5ad_column column);

/* Strings or categories, not measurements. */
bool h5ad_column_is_label(h5ad_column column);

/* Negative if it is not one-dimensional. */
int64_t h5ad_column_length(h5ad_column column);

/* Where texts go: cell i * `stride` of `list`. With no width, they are only measured. */
typedef struct {
    text_list list;
    size_t stride;
    size_t longest;
} text_sink;

status h5ad_column_read(h5ad_column column, uint64_t first, size_t count, text_sink *sink,
                        const char *path, failure *error);
