/* From a source to a table: make a request, choose its reader (format_choose), and read. Private to
 * io/. Collective; all ranks return the same status. */
#pragma once

#include "io/formats/format.h"

/* For FILE or FILE:NAME. `transpose`: it holds one observation a column. The request's texts lie in
 * `memory`. */
status table_request_make(const comm *ranks, const char *source, bool transpose, const logger *log,
                          pool *memory, table_request *request, failure *error);

/* Reads into even shards, and logs the shape, the first names and any notices. A sparse file may
 * give a sparse table. Call table_free whatever the status. */
status table_read_with(table_reader *reader, const table_request *request, table *out,
                       failure *error);
