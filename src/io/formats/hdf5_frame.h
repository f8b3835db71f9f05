/* The data frames that annotate a matrix in an HDF5 file, as tables: obs and var of AnnData,
 * col_attrs and row_attrs of loom. Everything here is collective. */
#pragma once

#include "io/formats/format.h"

/* The frame whose columns a request names, as in obs/batch,depth; else null. The name of one
 * numeric dataset means that array, unless the request `prefers_columns`. */
const char *frame_named(const table_request *request, bool prefers_columns);

/* The frame that describes the rows of the array that a request names, or null. */
const char *frame_of_rows(const table_request *request);

/* Numeric columns are the values, and text, categories and booleans the labels. Either may be none.
 * It is never transposed, and its infinities are not yet refused. */
status frame_read(const table_request *request, const char *frame, table *out, failure *error);
