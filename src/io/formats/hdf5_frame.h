/* The data frames in an HDF5 file, as tables: obs, var and those in obsm of AnnData and MuData,
 * col_attrs and row_attrs of loom. Everything here is collective. */
#pragma once

#include "base/limits.h"
#include "io/formats/format.h"

typedef struct {
    char path[LIMIT_NAME_BYTES + 2]; /* empty for no frame */
    size_t columns_start;            /* where its columns start in the request's name */
} frame_name;

/* The frame that a request names, whole or by its columns, as in obs/batch,depth. The name of one
 * numeric dataset means that array, unless the request `prefers_columns`. */
frame_name frame_named(const table_request *request, bool prefers_columns);

/* The frame that describes the rows of the table that a request names. */
frame_name frame_of_rows(const table_request *request);

/* The full path of the table that a request names, if the file has it beside a main one: a layer,
 * raw/X or a key of obsm. */
frame_name frame_further_table(const table_request *request);

/* Numeric columns are the values, and text, categories and booleans the labels. Either may be none.
 * It is never transposed, and its infinities are not yet refused. */
status frame_read(const table_request *request, const char *frame, table *out, failure *error);
